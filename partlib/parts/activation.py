"""The activation map of the parts found in an image (section 2.4.1)."""

import numpy as np

from partlib.arrays import Floats, Ints, Shape
from partlib.compiling import compiled
from partlib.parts.features import BINS, window_features
from partlib.parts.snow import Snow, target_sums
from partlib.search import REJECTED, Grid


@compiled
def window_sums(
    parts: Ints, tops: Ints, lefts: Ints, size: Shape, bins: tuple, features: Ints, weights: Floats
) -> Floats:
    """SNoW's two sums for the parts in each of a grid of rectangles.

    Parameters
    ----------
    parts : (n, 3) array of int
        Rows of `x, y, part`, from left to right.
    tops, lefts : arrays of int
    size : (height, width)
        The rectangles in which a part's centre must lie.
    bins : tuple
        As for `window_features`.
    features, weights : arrays
        What SNoW has learned.

    Returns
    -------
    sums : (len(tops), len(lefts), 2) array
        For "no" and for "yes", without the constant feature.
    """
    sums = np.zeros((len(tops), len(lefts), 2))
    for row, top in enumerate(tops):
        band = parts[(top <= parts[:, 1]) & (parts[:, 1] < top + size[0])]
        firsts = np.searchsorted(band[:, 0], lefts)
        lasts = np.searchsorted(band[:, 0], lefts + size[1])
        for col in range(len(lefts)):
            # Most steps of the window leave the same parts in it.
            if col == 0 or firsts[col] != firsts[col - 1] or lasts[col] != lasts[col - 1]:
                active = window_features(band[firsts[col] : lasts[col]], bins)
                no, yes = target_sums(active, features, weights)
            sums[row, col, 0], sums[row, col, 1] = no, yes
    return sums


class PartMap:
    """The activation of every window of an image, which keeps up as parts are erased.

    Parameters
    ----------
    parts : (n, 3) array of int
        Rows of `x, y, part`, from left to right.
    grid : Grid
    snow : Snow
        Already fitted.
    bins : tuple
        As for `window_features`.
    margin : int
        A part is in a window when its centre is this far from each edge, or further.

    Attributes
    ----------
    activations : array of shape `grid.shape`
        As `Snow.activations` gives them.
    """

    def __init__(self, parts: Ints, grid: Grid, snow: Snow, bins: tuple = BINS, margin: int = 6):
        self.parts, self.grid, self.snow, self.bins, self.margin = parts, grid, snow, bins, margin
        self.activations = self._classify(parts, grid.rows, grid.cols)

    def erase(self, box: Floats) -> slice:
        """Remove the parts inside `box`, update the map, and return the rows that changed."""
        left, top, right, bottom = np.floor(box + 0.5).astype(int).tolist()
        x, y, margin = self.parts[:, 0], self.parts[:, 1], self.margin
        inside = (left + margin <= x) & (x < right - margin)
        inside &= (top + margin <= y) & (y < bottom - margin)
        if not inside.any():
            return slice(0, 0)
        height, width = self.grid.window
        nearby = self.parts[~inside & (left - width <= x) & (x < right + width)]
        rows = slice(*self.grid.rows.searchsorted([top - height, bottom]))
        cols = slice(*self.grid.cols.searchsorted([left - width, right]))
        tops, lefts = self.grid.rows[rows], self.grid.cols[cols]
        self.activations[rows, cols] = self._classify(nearby, tops, lefts)
        self.parts = self.parts[~inside]
        return rows

    def _classify(self, parts: Ints, tops: Ints, lefts: Ints) -> Floats:
        snow, margin, (height, width) = self.snow, self.margin, self.grid.window
        inner = tops + margin, lefts + margin, (height - 2 * margin, width - 2 * margin)
        sums = window_sums(parts, *inner, self.bins, snow.features_, snow.weights_)
        # A window with no part that SNoW knows is rejected, or erasing might never end.
        return np.where(sums.any(axis=-1), snow.activations(sums + snow.bias_), REJECTED)
