"""Neighbourhood suppression (2004 paper, section 2.4), at one scale or across many."""

from typing import Any, NamedTuple

import numpy as np

from partlib.arrays import Floats, Ints
from partlib.compiling import compiled, kernel_step

_SOFTNESS = 3.0  # in averaging, a window this much weaker than the best counts 1/e as much
_CLOSE = 0.25  # as a share of the best window's sides: an edge further off frames something else

_Reach = tuple[float, float, bool, bool]  # `width`, `height`, `in_pixels` and `of_larger`


class Neighbourhood(NamedTuple):
    """Which other windows are a window's neighbours. The defaults are the paper's 71 by 81."""

    width: float = 71 / 100
    """Of the rectangle that neighbours' centres lie in, as a share of the window's width.
    A negative one holds no centre, so that only `overlap` counts."""
    height: float = 81 / 40
    """The same for its height."""
    overlap: float = 1.0
    """Windows that share more than this much of the smaller one are neighbours too."""
    veto: bool = True
    """Whether a window that was itself suppressed still rules out weaker neighbours."""
    in_pixels: bool = False
    """Whether `width` and `height` are pixels, and so the same for windows of every size."""
    of_larger: bool = False
    """Whether `overlap` is a share of the larger window, so that neighbours are of like size."""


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
    return kept_and_beaten(boxes, activations, neighbourhood)[0]


def suppress_and_average(
    boxes: Floats, activations: Floats, neighbourhood: Neighbourhood
) -> tuple[Ints, Floats, Floats]:
    """What `suppress` keeps, each averaged with the similar boxes it beat, and their weight."""
    kept, beaten_by = kept_and_beaten(boxes, activations, neighbourhood)
    means, weights = boxes.astype(float), np.zeros(len(boxes))
    _average(boxes, activations, beaten_by, means, weights)
    return kept, means.take(kept, axis=0), weights.take(kept)


@compiled
def clip_widths(boxes: Floats, least: float, greatest: float) -> Floats:
    """Grow or shrink boxes about their centres until their widths are in a range."""
    result = np.empty((len(boxes), 4))
    for index in range(len(boxes)):
        width = boxes[index, 2] - boxes[index, 0]
        growth = (min(max(width, least), greatest) / width - 1) / 2
        for edge in range(4):
            own, opposite = boxes[index, edge], boxes[index, edge - 2]
            result[index, edge] = own + growth * (own - opposite)
    return result


def kept_and_beaten(boxes: Floats, activations: Floats, rule: Neighbourhood) -> tuple[Ints, Ints]:
    """The windows that are kept, and for every window the one that beat it, or else itself."""
    best_first = (-activations).argsort(kind="stable")
    reach = float(rule.width), float(rule.height), rule.in_pixels, rule.of_larger
    beaten_by = _visit_in_order(boxes, best_first, reach, float(rule.overlap), rule.veto)
    return best_first[beaten_by[best_first] == best_first], beaten_by


@compiled
def _visit_in_order(boxes: Floats, order: Ints, reach: _Reach, overlap: float, veto: bool) -> Ints:
    # Comparing all pairs would take n² steps. So each tile of the image keeps a chain of the
    # windows visited so far that reach into it, and a window meets only those of its own tiles.
    lefts, rights, cols = _tiles(boxes, np.int64(0), reach)  # a plain 0 would compile it twice
    tops, bottoms, rows = _tiles(boxes, np.int64(1), reach)
    beaten_by, links = np.empty(len(boxes), np.int64), 1
    for window in range(len(boxes)):
        beaten_by[window] = window
        links += (rights[window] - lefts[window]) * (bottoms[window] - tops[window])
    newest = np.empty(rows * cols, np.int64)
    for tile in range(rows * cols):
        newest[tile] = 0  # link 0 ends every chain
    member, older = np.empty(links, np.int64), np.empty(links, np.int64)
    for window in order:
        for row in range(tops[window], bottoms[window]):
            for tile in range(row * cols + lefts[window], row * cols + rights[window]):
                link = newest[tile]
                while link and beaten_by[window] == window:
                    rival, link = member[link], older[link]
                    is_kept = beaten_by[rival] == rival
                    suppresses = is_kept and _is_near(boxes, rival, window, reach, overlap)
                    if suppresses or (veto and _is_near(boxes, window, rival, reach, overlap)):
                        beaten_by[window] = rival
        if veto or beaten_by[window] == window:
            for row in range(tops[window], bottoms[window]):
                for tile in range(row * cols + lefts[window], row * cols + rights[window]):
                    links -= 1
                    member[links], older[links], newest[tile] = window, newest[tile], links
    return beaten_by


@kernel_step
def _extent(side: float, axis: int, reach: _Reach) -> float:
    """The neighbourhood's length along an axis, for a window with this side."""
    return (reach[1] if axis else reach[0]) * (1.0 if reach[2] else side)


@kernel_step
def _is_near(boxes: Floats, own: int, other: int, reach: _Reach, overlap: float) -> bool:
    """Whether window `other` is in the neighbourhood of window `own`."""
    is_centred, shared, own_area, other_area = True, 1.0, 1.0, 1.0
    for axis in range(2):
        low, high = boxes[own, axis], boxes[own, axis + 2]
        start, stop = boxes[other, axis], boxes[other, axis + 2]
        is_centred &= abs(start + stop - low - high) <= _extent(high - low, axis, reach)
        shared *= max(min(high, stop) - max(low, start), 0.0)
        own_area, other_area = own_area * (high - low), other_area * (stop - start)
    area = max(own_area, other_area) if reach[3] else min(own_area, other_area)
    return is_centred or (overlap < 1 and shared > overlap * area)


@compiled
def _tiles(boxes: Floats, axis: Any, reach: _Reach) -> tuple[Ints, Ints, int]:
    """Along one axis: the range of tiles that each window reaches, and the number of tiles."""
    low, high, side = np.inf, -np.inf, 0.0
    for window in range(len(boxes)):
        start, stop = boxes[window, axis], boxes[window, axis + 2]
        low, high, side = min(low, start), max(high, stop), side + (stop - start) / len(boxes)
    tile = max(max(side, _extent(side, axis, reach)), (high - low) / 1024) + 1e-9
    firsts, ends = np.empty(len(boxes), np.int64), np.empty(len(boxes), np.int64)
    for window in range(len(boxes)):
        start, stop = boxes[window, axis], boxes[window, axis + 2]
        extra = max(_extent(stop - start, axis, reach) - (stop - start), 0.0) / 2
        firsts[window] = int((max(start - extra, low) - low) / tile)
        ends[window] = int((min(stop + extra, high) - low) / tile) + 1
    return firsts, ends, int(max(high - low, 0.0) / tile) + 1


@compiled
def _average(
    boxes: Floats, activations: Floats, beaten_by: Ints, means: Floats, others: Floats
) -> None:
    """Pull each kept window's row of `means` toward the similar windows that it beat."""
    for window in range(len(boxes)):
        best = beaten_by[window]
        is_close = best != window
        for edge in range(4):
            side = boxes[best, edge % 2 + 2] - boxes[best, edge % 2]
            is_close &= abs(boxes[window, edge] - boxes[best, edge]) <= _CLOSE * side
        if is_close:
            weight = np.exp((activations[window] - activations[best]) / _SOFTNESS)
            others[best] += weight
            for edge in range(4):
                pull = boxes[window, edge] - means[best, edge]
                means[best, edge] += pull * weight / (1 + others[best])
