"""Pairing detections with objects, one each (2004 paper, section 3.2)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from partlib.arrays import Bools, Floats, Ints
from partlib.boxes import Detections, areas, as_boxes, best_overlap, intersection
from partlib.errors import PartlibError
from partlib.evaluation.criteria import CRITERIA, Criterion, accepting_boxes
from partlib.evaluation.curves import Counts, Curve
from partlib.scenes import Scene

FALSE, IGNORED = -1, -2
_BLANK = np.zeros((1, 1), np.uint8)
_USAGE = "evaluate takes Labels, scenes or each image's boxes, and then a list of Detections"


def match(found: Floats, truth: Floats, criterion: Criterion) -> Ints:
    """For each detection in the order given, the free true box that it takes, or `FALSE`."""
    taken = np.full(len(found), FALSE)
    is_free = np.ones(len(truth), bool)
    for detection, accepting in accepting_boxes(found, truth, criterion):
        free = accepting[is_free[accepting]]
        if len(free):
            taken[detection] = free[0]
            is_free[free[0]] = False
    return taken


class TrueBoxes(list[Floats]):
    """Each image's boxes, in a list that also says how their file's format judges detections."""

    criterion = "iou"
    difficult = False
    """Whether ignored boxes are single objects, as in Pascal VOC, and not regions."""
    labels: Sequence[Any] = ()
    """Each image's array of class names. An ignored region with no name is so for every class."""


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The verdict on every detection in a set of images. `at` and `curve` pool all classes."""

    matches: list[Ints]
    """Per image and detection, the index of its true box, `FALSE` or `IGNORED`."""
    objects: Ints
    """How many objects each image holds."""
    scores: Floats
    """Of all detections that count, best first."""
    is_correct: Bools
    """For each of `scores`."""
    images: Ints
    """Which image each of `scores` is from."""
    classes: dict[str, "Evaluation"] = field(default_factory=dict)
    """Where there are several classes, the evaluation of each one that has objects."""

    @property
    def average_precision(self) -> float:
        """COCO's measure: the mean over `classes` or, with one class, that of the curve."""
        each = self.classes.values() or [self]
        return sum(one.curve().average_precision for one in each) / len(each)

    def at(self, threshold: float = -np.inf) -> Counts:
        """The counts when detections scoring less than `threshold` are dropped."""
        verdicts = self.is_correct[self.scores >= threshold]
        return Counts(int(self.objects.sum()), int(verdicts.sum()), int((~verdicts).sum()))

    def curve(self, image_weights: Ints | None = None) -> Curve:
        """The counts at every threshold. A bootstrap passes how often it drew each image."""
        weights = np.ones_like(self.objects) if image_weights is None else image_weights
        counted = weights[self.images]
        ends = np.flatnonzero(np.diff(self.scores, append=-np.inf))
        correct = np.cumsum(counted * self.is_correct)[ends]
        false = np.cumsum(counted)[ends] - correct
        return Curve(int(weights @ self.objects), correct, false, self.scores[ends])


def evaluate(
    truth: Any,
    found: Iterable[Detections],
    criterion: Criterion | str | None = None,
    ignored: Sequence[ArrayLike] | None = None,
) -> Evaluation:
    """Judge the detections of many images, each image's from its best score down.

    Parameters
    ----------
    truth : Labels, list of Scene, or list of (n, 4) arrays
        Each image's true boxes. `Labels` bring their own criterion, and they and scenes their
        ignored regions and classes. A detection finds only an object of its class; plain boxes
        have none, and suit any. Where each side has one class, its two names may differ.
    found : list of Detections
        One for each image, in the same order.
    criterion : Overlap, Ellipse, Ellipsoid, or {"iou", "ellipse", "ellipsoid"}, optional
        Left out, the 2004 paper's for the UIUC database's labels, and otherwise `Overlap(0.5)`.
    ignored : list of (n, 4) arrays, optional
        Each image's regions in which a false detection does not count, provided that half of it
        lies in one (with `Overlap`, its `least` share, as in COCO). Pascal VOC's difficult
        objects excuse only a detection that matches them.

    Returns
    -------
    Evaluation
        Its `at` gives the counts at a threshold, and its `curve` those at all thresholds.
        `average_precision` is the mean over classes, and `classes` has each one's evaluation.

    Examples
    --------
    >>> found = Detections([[0, 0, 10, 9], [50, 0, 60, 10]], [0.9, 0.4])
    >>> evaluate([[[0, 0, 10, 10]]], [found]).at(0.3)
    Counts(objects=1, correct=1, false=1)
    """
    classes_for = getattr(truth, "classes_for", None)
    if classes_for:  # Labels
        truth, ignored = truth.boxes, truth.ignored if ignored is None else ignored
    rule = _criterion(criterion or getattr(truth, "criterion", "iou"))
    try:
        # No image is kept, since `Labels.scenes` may have more than fit in memory.
        scenes = [
            replace(s, image=_BLANK) if isinstance(s, Scene) else Scene(_BLANK, s) for s in truth
        ]
        listed: list[Detections] = [found] if isinstance(found, Detections) else list(found)
    except (TypeError, ValueError) as error:
        raise PartlibError(f"{_USAGE}: {error}") from None
    if not all(isinstance(each, Detections) for each in listed):
        raise PartlibError(_USAGE)
    regions = [s.ignored for s in scenes] if ignored is None else list(map(as_boxes, ignored))
    for name, count in ("detections", len(listed)), ("ignored regions", len(regions)):
        if count != len(scenes):
            raise PartlibError(f"truth for {len(scenes)} images, but {name} for {count}")
    names = getattr(truth, "labels", ()) or [scene.labels for scene in scenes]
    region_names = getattr(ignored, "labels", ()) or [np.full(len(each), "") for each in regions]
    ours = sorted({name for each in names for name in each.tolist()})
    theirs = {name for each in listed for name in each.classes}
    owners = classes_for(theirs) if classes_for else _same_classes(theirs, ours or [""])
    difficult = getattr(ignored, "difficult", False)
    matches, counted_as = [np.full(len(each), IGNORED) for each in listed], []
    for index, each in enumerate(listed):
        order = np.argsort(-each.scores, kind="stable")
        counted_as.append(owner := np.array(list(map(owners.get, each.labels)), object))
        for name in set(owner) - {None}:
            rows, own = order[owner[order] == name], np.flatnonzero(names[index] == name)
            boxes, excusing = (
                each.xyxy[rows],
                regions[index][np.isin(region_names[index], (name, ""))],
            )
            taken = np.append(own, FALSE)[
                match(boxes, scenes[index].boxes[own], rule)
            ]  # FALSE is -1
            if len(excusing):
                taken[(taken == FALSE) & _excused(boxes, excusing, rule, difficult)] = IGNORED
            matches[index][rows] = taken
    result = _gathered(matches, listed, list(map(len, names)))
    for name in ours if len({*ours, *owners.values()}) > 1 else ():
        its = [np.where(c == name, m, IGNORED) for c, m in zip(counted_as, matches, strict=True)]
        result.classes[name] = _gathered(its, listed, [np.sum(each == name) for each in names])
    return result


def _same_classes(theirs: set[str], ours: list[str]) -> dict[str, str]:
    if ours == [""] or len(ours) == len(theirs) == 1:
        return dict.fromkeys(theirs, ours[0])
    if "" in theirs - set(ours):
        raise PartlibError("there are several classes, so every detection needs a label")
    return {name: name for name in theirs}


def _gathered(matches: list[Ints], found: list[Detections], objects: list[int]) -> Evaluation:
    verdicts = np.concatenate([np.empty(0, int), *matches])
    scores = np.concatenate([np.empty(0), *(detections.scores for detections in found)])
    images = np.repeat(np.arange(len(found)), [len(detections) for detections in found])
    order = np.flatnonzero(verdicts != IGNORED)
    order = order[np.argsort(-scores[order], kind="stable")]
    return Evaluation(
        matches, np.array(objects, int), scores[order], verdicts[order] >= 0, images[order]
    )


def _excused(found: Floats, ignored: Floats, criterion: Criterion, difficult: bool) -> Bools:
    if difficult:
        accepted = [detection for detection, _ in accepting_boxes(found, ignored, criterion)]
        return np.isin(np.arange(len(found)), accepted)
    covered, _ = best_overlap(found, ignored, intersection)
    return (covered > 0) & (covered >= areas(found) * getattr(criterion, "least", 0.5))


def _criterion(choice: Criterion | str) -> Criterion:
    rule = CRITERIA.get(choice.lower()) if isinstance(choice, str) else choice
    if not callable(rule) or isinstance(rule, type):
        raise PartlibError(f"{choice!r} is no criterion; give Overlap(0.5) or one of {[*CRITERIA]}")
    return rule
