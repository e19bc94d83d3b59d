"""The activation map of the parts found in an image (section 2.4.1)."""

import math

import numpy as np

from partlib.arrays import Floats, Ints, Shape
from partlib.base.kernel import kernel
from partlib.classifiers.parts.features import window_features
from partlib.classifiers.snow import Snow, target_sums
from partlib.search.grid import Grid


class PartMap:
    """Classifies every window from one list of parts, and keeps up as parts are erased.

    `parts` has rows of `x, y, part`, left to right. A part is in a window when its centre is
    `margin` or more from each edge. A window with no part in it is rejected.
    """

    def __init__(self, parts: Ints, grid: Grid, margin: int, relations: Ints, snow: Snow) -> None:
        self.parts, self.grid = parts, grid
        self._margin, self._relations, self._snow = margin, relations, snow
        self.activations = self._classify(grid.rows, grid.cols)

    def erase(self, box: Floats) -> slice:
        """Remove the parts inside `box`, update the map, and return the rows that changed."""
        left, top, right, bottom = (math.floor(edge + 0.5) for edge in box.tolist())
        inner = left + self._margin, top + self._margin, right - self._margin, bottom - self._margin
        before = len(self.parts)
        self.parts = _outside(self.parts, *inner)
        if len(self.parts) == before:
            return slice(0, 0)
        height, width = self.grid.window
        rows = slice(*self.grid.rows.searchsorted([top - height, bottom]))
        cols = slice(*self.grid.cols.searchsorted([left - width, right]))
        self.activations[rows, cols] = self._classify(self.grid.rows[rows], self.grid.cols[cols])
        return rows

    def _classify(self, tops: Ints, lefts: Ints) -> Floats:
        snow, geometry = self._snow, (tops, lefts, self.grid.window, self._margin)
        weights = snow.features_, snow.weights_, snow.bias_
        return snow.activations(window_sums(self.parts, *geometry, self._relations, *weights))


@kernel
def _outside(parts: Ints, left: int, top: int, right: int, bottom: int) -> Ints:
    kept, count = np.empty_like(parts), 0
    for part in parts:
        if not (left <= part[0] < right and top <= part[1] < bottom):
            kept[count, 0], kept[count, 1], kept[count, 2] = part[0], part[1], part[2]
            count += 1
    return kept[:count]


@kernel
def window_sums(
    parts: Ints,
    tops: Ints,
    lefts: Ints,
    window: Shape,
    margin: int,
    relations: Ints,
    features: Ints,
    weights: Floats,
    bias: Floats,
) -> Floats:
    """SNoW's two sums for each window, computed anew only where the set of parts changes."""
    sums = np.zeros((len(tops), len(lefts), 2))
    band = np.empty_like(parts)
    reach = (
        np.searchsorted(parts[:, 0], lefts[0]),
        np.searchsorted(parts[:, 0], lefts[-1] + window[1]),
    )
    nearby = parts[reach[0] : reach[1]]
    for row, top in enumerate(tops):
        count = 0
        for part in nearby:
            if top + margin <= part[1] < top + window[0] - margin:
                band[count, 0], band[count, 1], band[count, 2] = part[0], part[1], part[2]
                count += 1
        first = last = 0
        no = yes = 0.0
        for col, left in enumerate(lefts):
            previous = first, last
            while first < count and band[first, 0] < left + margin:
                first += 1
            while last < count and band[last, 0] < left + window[1] - margin:
                last += 1
            if first < last:
                if (first, last) != previous:
                    active = window_features(band[first:last], relations)
                    no, yes = target_sums(active, features, weights, bias)
                sums[row, col, 0], sums[row, col, 1] = no, yes
    return sums
