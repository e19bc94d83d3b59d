"""Pairing detections with objects, one each (2004 paper, section 3.2)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from partlib.arrays import Bools, Floats, Ints
from partlib.boxes import Detections, areas, as_boxes, best_overlap, intersection
from partlib.errors import PartlibError
from partlib.evaluation.criteria import CRITERIA, Criterion, accepting_boxes
from partlib.evaluation.curves import Counts, Curve

FALSE, IGNORED = -1, -2
_USAGE = "evaluate takes Labels or a list of each image's boxes, and then a list of Detections"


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


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The verdict on every detection in a set of images."""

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


def pooled(classes: list[Evaluation]) -> Evaluation:
    """The verdicts on several classes in the same images as one, without their `matches`."""
    scores = np.concatenate([each.scores for each in classes])
    is_correct = np.concatenate([each.is_correct for each in classes])
    images = np.concatenate([each.images for each in classes])
    order = np.argsort(-scores, kind="stable")
    objects = np.sum([each.objects for each in classes], axis=0)
    return Evaluation([], objects, scores[order], is_correct[order], images[order])


def evaluate(
    truth: Any,
    found: Iterable[Detections],
    criterion: Criterion | str | None = None,
    ignored: Sequence[ArrayLike] | None = None,
) -> Evaluation:
    """Judge the detections of many images, each image's from its best score down.

    Parameters
    ----------
    truth : Labels, or list of (n, 4) arrays
        Each image's true boxes. `Labels` bring their own criterion and ignored regions.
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

    Examples
    --------
    >>> found = Detections([[0, 0, 10, 9], [50, 0, 60, 10]], [0.9, 0.4])
    >>> evaluate([[[0, 0, 10, 10]]], [found]).at(0.3)
    Counts(objects=1, correct=1, false=1)
    """
    if isinstance(getattr(truth, "boxes", None), TrueBoxes):  # Labels
        truth, ignored = truth.boxes, truth.ignored if ignored is None else ignored
    rule = _criterion(criterion or getattr(truth, "criterion", "iou"))
    try:
        true_boxes = [as_boxes(boxes) for boxes in truth]
        found = [found] if isinstance(found, Detections) else list(found)
    except (TypeError, ValueError) as error:
        raise PartlibError(f"{_USAGE}: {error}") from None
    if not all(isinstance(each, Detections) for each in found):
        raise PartlibError(_USAGE)
    regions = [as_boxes([])] * len(true_boxes) if ignored is None else list(map(as_boxes, ignored))
    for name, count in ("detections", len(found)), ("ignored regions", len(regions)):
        if count != len(true_boxes):
            raise PartlibError(f"truth for {len(true_boxes)} images, but {name} for {count}")
    difficult = getattr(ignored, "difficult", False)
    matches: list[Ints] = []
    for detections, boxes, excusing in zip(found, true_boxes, regions, strict=True):
        order = np.argsort(-detections.scores, kind="stable")
        taken = np.empty_like(order)
        if len(detections):
            taken[order] = match(detections.xyxy[order], boxes, rule)
        if len(excusing):
            excused = _excused(detections.xyxy, excusing, rule, difficult)
            taken[(taken == FALSE) & excused] = IGNORED
        matches.append(taken)
    verdicts = np.concatenate([np.empty(0, int), *matches])
    scores = np.concatenate([np.empty(0), *(detections.scores for detections in found)])
    images = np.repeat(np.arange(len(found)), [len(detections) for detections in found])
    order = np.argsort(-scores, kind="stable")
    order = order[verdicts[order] != IGNORED]
    objects = np.array([len(boxes) for boxes in true_boxes], int)
    return Evaluation(matches, objects, scores[order], verdicts[order] >= 0, images[order])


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
