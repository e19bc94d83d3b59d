"""When a detection counts as having found an object.

A criterion gives, for every detection and true box, how well the detection fits: 0 or more
if it is accepted, and `UNACCEPTED` if not. Among equal fits the first true box is taken.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from partlib.arrays import Floats, Ints
from partlib.boxes import centres, iou, nearby_blocks, sizes

UNACCEPTED = -1.0
_BATCH = 2000  # detections at a time, which bounds the memory even if all boxes lie in one heap

Criterion = Callable[[Floats, Floats], Floats]


def whole_pixels(values: Floats) -> Floats:
    """Round half up, as the database's integer coordinates need."""
    return np.floor(values + 0.5)


@dataclass(frozen=True)
class Ellipse:
    """Equation 1 of the 2004 paper: the centre lies in an ellipse around the true one."""

    tolerance: float = 0.25
    """The half axes, as a share of the true width and height."""

    def __call__(self, found: Floats, truth: Floats) -> Floats:
        offsets = whole_pixels(centres(found)[:, None] - centres(truth))
        distance = (offsets**2 / (self.tolerance * sizes(truth)) ** 2).sum(axis=2)
        return np.where(distance <= 1, 0.0, UNACCEPTED)


@dataclass(frozen=True)
class Ellipsoid:
    """Equation 2: the same with the width as a third axis, in the authors' integer arithmetic."""

    tolerance: float = 0.25

    def __call__(self, found: Floats, truth: Floats) -> Floats:
        offsets = _centre_and_width(found)[:, None] - _centre_and_width(truth)
        axes = self.tolerance * sizes(truth)[:, [0, 1, 0]]
        return np.where((offsets**2 / axes**2).sum(axis=2) <= 1, 0.0, UNACCEPTED)


def _centre_and_width(boxes: Floats) -> Floats:
    size = sizes(boxes)
    width = whole_pixels(size[:, :1])
    # The addition keeps a height that was written with two decimals on the right side of a pixel.
    half = np.floor(size * width / np.maximum(size[:, :1], 1e-9) / 2 + 0.05)
    return np.hstack([whole_pixels(boxes[:, :2]) + half, width])


@dataclass(frozen=True)
class Overlap:
    """Intersection over union is at least `least`. The best-overlapping true box is taken."""

    least: float = 0.5

    def __call__(self, found: Floats, truth: Floats) -> Floats:
        overlap = iou(found, truth)
        return np.where(overlap >= self.least, overlap, UNACCEPTED)


CRITERIA: dict[str, Criterion] = {"iou": Overlap(), "ellipse": Ellipse(), "ellipsoid": Ellipsoid()}


def accepting_boxes(
    found: Floats, truth: Floats, criterion: Criterion
) -> Iterator[tuple[int, Ints]]:
    """Each detection that some true boxes accept, in order, with those boxes, best fit first.

    Only boxes that lie near each other are compared.
    """
    margin = _reach(criterion) * (sizes(truth) + 1) + 2  # two pixels allow for rounding
    surroundings = truth + np.hstack([-margin, margin])
    for start in range(0, len(found), _BATCH):
        batch, accepting = found[start : start + _BATCH], {}
        for rows, columns in nearby_blocks(batch, surroundings):
            fits = criterion(batch[rows], truth[columns])
            accepted = fits > UNACCEPTED
            for row in np.flatnonzero(accepted.any(axis=1)):
                best_first = np.argsort(-fits[row, accepted[row]], kind="stable")
                accepting[start + rows[row]] = columns[accepted[row]][best_first]
        yield from sorted(accepting.items())


def _reach(criterion: Criterion) -> float:
    """How far outside a true box an accepted detection can lie, as a share of the box's size."""
    if isinstance(criterion, Ellipse | Ellipsoid):
        return criterion.tolerance
    return 0 if isinstance(criterion, Overlap) and criterion.least > 0 else np.inf
