"""Neighbourhood suppression (2004 paper, section 2.4), at one scale or across many."""

from typing import NamedTuple

import numpy as np

from partlib.arrays import Floats, Ints
from partlib.base.kernel import kernel


class Neighbourhood(NamedTuple):
    """Which other windows are a window's neighbours. The defaults are the paper's 71 by 81."""

    width: float = 71 / 100
    """Of the rectangle that neighbours' centres lie in, as a share of the window's width."""
    height: float = 81 / 40
    """The same for its height."""
    overlap: float = 1.0
    """Windows that share more than this much of the smaller one are neighbours too."""
    veto: bool = True
    """Whether a window that was itself suppressed still rules out weaker neighbours."""


def suppress(boxes: Floats, activations: Floats, neighbourhood: Neighbourhood) -> Ints:
    """The indices of the windows that beat their neighbours, best first.

    Of equal activations the one listed first counts as higher, so a plateau is one detection.

    >>> boxes = np.array([[0, 0, 100, 40], [30, 0, 130, 40], [90, 0, 190, 40]], float)
    >>> suppress(boxes, np.array([0.6, 0.9, 0.7]), Neighbourhood())
    array([1, 2])
    """
    return contest(boxes, activations, neighbourhood)[0]


def contest(boxes: Floats, activations: Floats, neighbourhood: Neighbourhood) -> tuple[Ints, Ints]:
    """What `suppress` returns, and for every window the one that beat it, or else itself."""
    if len(boxes) == 0:
        return np.empty(0, np.int64), np.empty(0, np.int64)
    order = (-activations).argsort(kind="stable")
    width, height, overlap, veto = neighbourhood
    return _sweep(boxes, order, float(width), float(height), float(overlap), veto)


@kernel
def _are_neighbours(
    own: Floats, other: Floats, width: float, height: float, overlap: float
) -> bool:
    """Whether `other` is in the neighbourhood of `own`."""
    own_width, own_height = own[2] - own[0], own[3] - own[1]
    if (
        abs(other[0] + other[2] - own[0] - own[2]) <= width * own_width
        and abs(other[1] + other[3] - own[1] - own[3]) <= height * own_height
    ):
        return True
    across = max(min(own[2], other[2]) - max(own[0], other[0]), 0.0)
    down = max(min(own[3], other[3]) - max(own[1], other[1]), 0.0)
    smaller = min(own_width * own_height, (other[2] - other[0]) * (other[3] - other[1]))
    return overlap < 1 and across * down > overlap * smaller


@kernel
def _buckets(boxes: Floats, width: float, height: float) -> tuple[Ints, int, int]:
    """Tile the plane, and give the range of tiles that each window or its neighbourhood touches."""
    spans = np.empty((len(boxes), 4), np.int32)
    counts = [0, 0]
    for axis, share in enumerate((max(width, 1.0), max(height, 1.0))):
        low, high, total = np.inf, -np.inf, 0.0
        for box in boxes:
            low, high = min(low, box[axis]), max(high, box[axis + 2])
            total += box[axis + 2] - box[axis]
        tile = max(share * total / len(boxes), (high - low) / 1024, 1e-9)
        counts[axis] = int((high - low) / tile) + 1
        for index, box in enumerate(boxes):
            extra = (share - 1) / 2 * (box[axis + 2] - box[axis])
            spans[index, axis] = int((max(box[axis] - extra, low) - low) / tile)
            spans[index, axis + 2] = int((min(box[axis + 2] + extra, high) - low) / tile) + 1
    return spans, counts[1], counts[0]


@kernel
def _sweep(
    boxes: Floats,
    order: Ints,
    width: float,
    height: float,
    overlap: float,
    veto: bool,
) -> tuple[Ints, Ints]:
    """Visit windows from the best down, comparing each with earlier ones in its own tiles only."""
    spans, tile_rows, tile_cols = _buckets(boxes, width, height)
    links = 0
    for span in spans:
        links += (span[2] - span[0]) * (span[3] - span[1])
    # Each tile heads a linked list of the windows visited so far.
    head = np.full((tile_rows, tile_cols), -1, np.int64)
    member, following = np.empty(links, np.int32), np.empty(links, np.int64)
    kept, beaten_by = np.empty(len(boxes), np.int64), np.empty(len(boxes), np.int64)
    links = count = rival = 0
    for index in order:
        own, span, beaten = boxes[index], spans[index], False
        for row in range(span[1], span[3]):
            for col in range(span[0], span[2]):
                link = head[row, col]
                while link >= 0 and not beaten:
                    rival = member[link]
                    if beaten_by[rival] == rival:
                        beaten = _are_neighbours(boxes[rival], own, width, height, overlap)
                    if veto and not beaten:
                        beaten = _are_neighbours(own, boxes[rival], width, height, overlap)
                    link = following[link]
        beaten_by[index] = rival if beaten else index
        if not beaten:
            kept[count] = index
            count += 1
        if veto or not beaten:
            for row in range(span[1], span[3]):
                for col in range(span[0], span[2]):
                    member[links], following[links] = index, head[row, col]
                    head[row, col] = links
                    links += 1
    return kept[:count], beaten_by
