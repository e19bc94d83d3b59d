"""Pairing detections with objects, one each (2004 paper, section 3.2)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from partlib.arrays import Bools, Floats, Ints
from partlib.boxes import Detections, areas, as_boxes, intersection
from partlib.errors import PartlibError
from partlib.evaluation.criteria import UNACCEPTED, Criterion, Overlap
from partlib.evaluation.curves import Counts, Curve

FALSE, IGNORED = -1, -2


def match(found: Floats, truth: Floats, criterion: Criterion) -> Ints:
    """For each detection in the order given, the free true box that it takes, or `FALSE`."""
    taken = np.full(len(found), FALSE)
    fits = criterion(found, truth)
    for index in np.flatnonzero((fits > UNACCEPTED).any(axis=1)):
        best = fits[index].argmax()
        if fits[index, best] > UNACCEPTED:
            taken[index], fits[:, best] = best, UNACCEPTED
    return taken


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


def evaluate(
    truth: Sequence[ArrayLike],
    found: Sequence[Detections],
    criterion: Criterion | None = None,
    ignored: Sequence[ArrayLike] | None = None,
) -> Evaluation:
    """Judge the detections of many images, each image's from its best score down.

    Args:
        truth: Each image's true boxes.
        found: Each image's detections.
        criterion: `Ellipse()`, `Ellipsoid()` or, if left out, `Overlap(0.5)`.
        ignored: Each image's regions in which a false detection does not count, provided
            that half of it lies in one (with `Overlap`, its `least` share, as in COCO).
    """
    if len(truth) != len(found):
        raise PartlibError(f"truth for {len(truth)} images, but detections for {len(found)}")
    true_boxes = [as_boxes(boxes) for boxes in truth]
    matches: list[Ints] = []
    for image, detections in enumerate(found):
        order = np.argsort(-detections.scores, kind="stable")
        taken = np.empty_like(order)
        taken[order] = match(detections.xyxy[order], true_boxes[image], criterion or Overlap())
        if ignored is not None:
            covered = intersection(detections.xyxy, as_boxes(ignored[image])).max(axis=1, initial=0)
            enough = areas(detections.xyxy) * getattr(criterion, "least", 0.5)
            taken[(taken == FALSE) & (covered > 0) & (covered >= enough)] = IGNORED
        matches.append(taken)
    verdicts = np.concatenate([np.empty(0, int), *matches])
    scores = np.concatenate([np.empty(0), *(detections.scores for detections in found)])
    images = np.repeat(np.arange(len(found)), [len(detections) for detections in found])
    order = np.argsort(-scores, kind="stable")
    order = order[verdicts[order] != IGNORED]
    objects = np.array([len(boxes) for boxes in true_boxes], int)
    return Evaluation(matches, objects, scores[order], verdicts[order] >= 0, images[order])
