"""Boxes are `x0, y0, x1, y1`: zero-based, end-exclusive, and free to overhang their image."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from partlib.arrays import Floats, Ints
from partlib.errors import PartlibError

_BLOCK_PAIRS = 20_000


def as_boxes(xyxy: ArrayLike) -> Floats:
    """An `(n, 4)` float array from anything that lists boxes, an empty list included."""
    boxes = np.asarray(xyxy, dtype=float)
    if boxes.size == 0 or boxes.shape == (4,):
        return boxes.reshape(-1, 4)
    if boxes.ndim != 2 or boxes.shape[1] != 4:
        raise PartlibError(f"boxes must have shape (n, 4), not {boxes.shape}")
    return boxes


def centres(boxes: Floats) -> Floats:
    """The `x, y` of each box's centre."""
    return (boxes[:, :2] + boxes[:, 2:]) / 2


def sizes(boxes: Floats) -> Floats:
    """The `width, height` of each box."""
    return boxes[:, 2:] - boxes[:, :2]


def areas(boxes: Floats) -> Floats:
    """The area of each box."""
    return (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])


def from_centres(centre: Floats, size: Floats) -> Floats:
    """The boxes that have these centres and sizes."""
    return np.concatenate([centre - size / 2, centre + size / 2], axis=1)


def intersection(first: Floats, second: Floats) -> Floats:
    """The area shared by every pair, shape `(len(first), len(second))`."""
    low = np.maximum(first[:, None, :2], second[None, :, :2])
    high = np.minimum(first[:, None, 2:], second[None, :, 2:])
    extent = np.maximum(high - low, 0)
    return extent[..., 0] * extent[..., 1]


def iou(first: Floats, second: Floats) -> Floats:
    """Intersection over union of every pair; 0 where neither box has an area.

    >>> iou(as_boxes([0, 0, 4, 2]), as_boxes([2, 0, 4, 2]))
    array([[0.5]])
    """
    shared = intersection(first, second)
    return shared / np.maximum(areas(first)[:, None] + areas(second) - shared, 1e-300)


def nearby_blocks(first: Floats, second: Floats) -> Iterator[tuple[Ints, Ints]]:
    """Index pairs `(rows, columns)` of small blocks that hold every pair of boxes that touch.

    Each box of `first` is in one block. Comparing block by block takes time and memory in step
    with the boxes, where one table of all pairs would take their product.
    """
    waiting = [(np.arange(len(first)), np.arange(len(second)))]
    while waiting:
        rows, columns = waiting.pop()
        if len(rows) * len(columns) <= _BLOCK_PAIRS or len(rows) == 1:
            yield rows, columns
            continue
        widest_spread = np.ptp(first[rows], axis=0).argmax()
        others = second[columns]
        for half in np.array_split(rows[first[rows, widest_spread].argsort()], 2):
            low, high = first[half, :2].min(axis=0), first[half, 2:].max(axis=0)
            touches = ((others[:, :2] <= high) & (others[:, 2:] >= low)).all(axis=1)
            waiting.append((half, columns[touches]))


def best_overlap(
    first: Floats, second: Floats, measure: Callable[[Floats, Floats], Floats] = iou
) -> tuple[Floats, Ints]:
    """For each box of `first`, its greatest overlap with one of `second`, and which one that is.

    A box that touches none has an overlap of 0, and its index means nothing.

    >>> best_overlap(as_boxes([0, 0, 4, 2]), as_boxes([[9, 9, 10, 10], [2, 0, 4, 2]]))
    (array([0.5]), array([1]))
    """
    overlaps, partners = np.zeros(len(first)), np.zeros(len(first), int)
    for rows, columns in nearby_blocks(first, second):
        if len(columns):
            table = measure(first[rows], second[columns])
            overlaps[rows], partners[rows] = table.max(axis=1), columns[table.argmax(axis=1)]
    return overlaps, partners


@dataclass(frozen=True, eq=False, init=False)
class Detections:
    """What was found in one image, best first.

    Index it like an array: `found[found.scores > 0.9]`, `found[:3]`.

    Attributes
    ----------
    xyxy : (n, 4) array
        `x0, y0, x1, y1` in the pixels of the image as given.
    scores : (n,) array
        Confidence, from 0 to 1 when a detector gave it.
    labels : (n,) array of str
        The class of each box, or an empty name if it has none. One name may be given for all.
    classes : tuple of str
        Every class that was looked for, found here or not. Left out, those of `labels`.
    """

    xyxy: Floats
    scores: Floats
    labels: NDArray[np.str_]
    classes: tuple[str, ...]

    def __init__(
        self,
        xyxy: ArrayLike,
        scores: ArrayLike,
        labels: ArrayLike = "",
        classes: Iterable[str] = (),
    ) -> None:
        boxes, values = as_boxes(xyxy), np.asarray(scores, float).reshape(-1)
        names = np.asarray(labels, str)
        names = names if names.ndim else names.repeat(len(boxes))
        if not len(boxes) == len(values) == len(names):
            raise PartlibError(f"{len(boxes)} boxes, but {len(values)} scores, {len(names)} labels")
        classes = tuple(classes) or tuple(sorted(set(names.tolist())))
        vars(self).update(xyxy=boxes, scores=values, labels=names, classes=classes)

    @classmethod
    def empty(cls) -> Self:
        """Nothing found."""
        return cls([], [])

    def to_dict(self) -> dict[str, list[Any]]:
        """The columns `x0, y0, x1, y1, score, label`, as `pandas.DataFrame` takes them.

        >>> Detections([[0, 0, 4, 2]], [0.9], "car").to_dict()
        {'x0': [0.0], 'y0': [0.0], 'x1': [4.0], 'y1': [2.0], 'score': [0.9], 'label': ['car']}
        """
        corners = dict(zip(("x0", "y0", "x1", "y1"), self.xyxy.T.tolist(), strict=True))
        return corners | {"score": self.scores.tolist(), "label": self.labels.tolist()}

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, index: Any) -> Self:
        return type(self)(self.xyxy[index], self.scores[index], self.labels[index], self.classes)
