"""Neighbourhood suppression (2004 paper, section 2.4), at one scale or across many."""

from typing import NamedTuple

import numpy as np

from partlib.arrays import Floats, Ints
from partlib.boxes import sizes
from partlib.compiling import compiled

_SOFTNESS = 3.0  # in averaging, a window this much weaker than the best counts 1/e as much
_CLOSE = 0.25  # as a share of the best window's sides: an edge further off frames something else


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
    in_pixels: bool = False
    """Whether `width` and `height` are pixels, and so the same for windows of every size."""


def suppress(boxes: Floats, activations: Floats, neighbourhood: Neighbourhood) -> Ints:
    """Keep the windows that are higher than all their neighbours.

    Of equal activations the one listed first counts as higher, so a plateau is one detection.

    Parameters
    ----------
    boxes : (n, 4) array
        The accepted windows of all levels, in the pixels of the original image.
    activations : (n,) array
    neighbourhood : Neighbourhood

    Returns
    -------
    kept : (k,) array of int
        Indices of `boxes`, best first.

    Examples
    --------
    >>> boxes = np.array([[0, 0, 100, 40], [30, 0, 130, 40], [90, 0, 190, 40]], float)
    >>> suppress(boxes, np.array([0.6, 0.9, 0.7]), Neighbourhood())
    array([1, 2])
    """
    return _kept_and_beaten(boxes, activations, neighbourhood)[0]


def suppress_and_average(
    boxes: Floats, activations: Floats, neighbourhood: Neighbourhood
) -> tuple[Ints, Floats]:
    """What `suppress` keeps, and each one's box as a mean with the similar ones that it beat."""
    kept, beaten_by = _kept_and_beaten(boxes, activations, neighbourhood)
    return kept, _average(boxes, activations, beaten_by)[kept]


def _kept_and_beaten(
    boxes: Floats, activations: Floats, neighbourhood: Neighbourhood
) -> tuple[Ints, Ints]:
    """The windows that are kept, and for every window the one that beat it, or else itself."""
    width, height, overlap, veto, in_pixels = neighbourhood
    extents = (np.ones((len(boxes), 2)) if in_pixels else sizes(boxes)) * (width, height)
    best_first = (-activations).argsort(kind="stable")
    beaten_by = _visit_best_first(boxes, extents, best_first, float(overlap), veto)
    return best_first[beaten_by[best_first] == best_first], beaten_by


@compiled
def _visit_best_first(
    boxes: Floats, extents: Floats, best_first: Ints, overlap: float, veto: bool
) -> Ints:
    # Comparing all pairs would take n² steps. So each tile of the image keeps a chain of the
    # windows visited so far that reach into it, and a window meets only those of its own tiles.
    spans, rows, cols, links = _tiles(boxes, extents)
    newest = np.full((rows, cols), -1)
    member, older = np.empty(links, np.int64), np.empty(links, np.int64)
    beaten_by = np.arange(len(boxes))
    for window in best_first:
        left, top, right, bottom = spans[window]
        for row in range(top, bottom):
            for col in range(left, right):
                link = newest[row, col]
                while link >= 0 and beaten_by[window] == window:
                    rival, link = member[link], older[link]
                    is_kept = beaten_by[rival] == rival
                    suppresses = is_kept and _is_near(boxes, extents, rival, window, overlap)
                    if suppresses or (veto and _is_near(boxes, extents, window, rival, overlap)):
                        beaten_by[window] = rival
        if veto or beaten_by[window] == window:
            for row in range(top, bottom):
                for col in range(left, right):
                    links -= 1
                    member[links], older[links], newest[row, col] = window, newest[row, col], links
    return beaten_by


@compiled
def _is_near(boxes: Floats, extents: Floats, own: int, other: int, overlap: float) -> bool:
    """Whether window `other` is in the neighbourhood of window `own`."""
    is_centred, shared, own_area, other_area = True, 1.0, 1.0, 1.0
    for axis in range(2):
        low, high = boxes[own, axis], boxes[own, axis + 2]
        start, stop = boxes[other, axis], boxes[other, axis + 2]
        is_centred &= abs(start + stop - low - high) <= extents[own, axis]
        shared *= max(min(high, stop) - max(low, start), 0.0)
        own_area, other_area = own_area * (high - low), other_area * (stop - start)
    return is_centred or (overlap < 1 and shared > overlap * min(own_area, other_area))


@compiled
def _tiles(boxes: Floats, extents: Floats) -> tuple[Ints, int, int, int]:
    """The range of tiles that each window touches, their rows and columns, and all the touches."""
    spans, counts = np.empty((len(boxes), 4), np.int64), np.ones(2, np.int64)
    for axis in range(2):
        low, high, total = np.inf, -np.inf, 0.0
        for box, extent in zip(boxes, extents[:, axis]):  # noqa: B905 (Numba has no `strict`)
            low, high = min(low, box[axis]), max(high, box[axis + 2])
            total += max(extent, box[axis + 2] - box[axis])
        tile = max(total / max(len(boxes), 1), (high - low) / 1024, 1e-9)
        for window, box in enumerate(boxes):
            extra = max(extents[window, axis] - (box[axis + 2] - box[axis]), 0) / 2
            spans[window, axis] = int((max(box[axis] - extra, low) - low) / tile)
            spans[window, axis + 2] = int((min(box[axis + 2] + extra, high) - low) / tile) + 1
            counts[axis] = max(counts[axis], spans[window, axis + 2])
    touches = 0
    for left, top, right, bottom in spans:
        touches += (right - left) * (bottom - top)
    return spans, counts[1], counts[0], touches


@compiled
def _average(boxes: Floats, activations: Floats, beaten_by: Ints) -> Floats:
    means, weights = boxes.copy(), np.ones(len(boxes))
    for window, best in enumerate(beaten_by):
        is_close = best != window
        for edge in range(4):
            side = boxes[best, edge % 2 + 2] - boxes[best, edge % 2]
            is_close &= abs(boxes[window, edge] - boxes[best, edge]) <= _CLOSE * side
        if is_close:
            weight = np.exp((activations[window] - activations[best]) / _SOFTNESS)
            weights[best] += weight
            for edge in range(4):
                pull = boxes[window, edge] - means[best, edge]
                means[best, edge] += pull * weight / weights[best]
    return means
