"""A baseline of the 2004 paper (section 3.4.2): the nearest training crop decides."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from partlib.arrays import Floats, Gray
from partlib.classifiers.protocol import Classifier
from partlib.estimator import learned
from partlib.search.grid import REJECTED, Grid

_BATCH = 1024  # windows at a time, to bound memory on a large image
# This many products of two values in -128..127 add up exactly in float32, in any order. So the
# result does not depend on BLAS or its threads.
_EXACT_TERMS = 2**24 // 128**2


@dataclass(kw_only=True, eq=False)
class NeighbourClassifier(Classifier):
    """Accepts a window if the training crop that correlates best with it is a positive.

    The activation is that normalized correlation. A flat window is rejected.
    """

    crops_: Floats = learned()
    """One row of pixels per training crop, less 128, the negatives first."""
    totals_: Floats = learned()
    lengths_: Floats = learned()
    negative_count_: int = learned()

    def _fit(self, positives: Gray, negatives: Gray) -> None:
        self.crops_, self.totals_, self.lengths_ = _rows(np.concatenate([negatives, positives]))
        self.negative_count_ = len(negatives)

    def correlations(self, windows: Gray) -> Floats:
        """The normalized correlation of every window with every training crop; 0 if one is flat."""
        rows, totals, lengths = _rows(windows)
        products = np.outer(totals / -rows.shape[1], self.totals_)
        for start in range(0, rows.shape[1], _EXACT_TERMS):
            pixels = slice(start, start + _EXACT_TERMS)
            products += rows[:, pixels] @ self.crops_[:, pixels].T
        products /= lengths[:, None]
        products /= self.lengths_
        return products

    def activation_map(self, image: Gray, grid: Grid) -> Floats:
        lefts, tops = grid.boxes()[:, :2].astype(int).T
        activations = np.empty(len(tops))
        for start in range(0, len(tops), _BATCH):
            batch = slice(start, start + _BATCH)
            windows = sliding_window_view(image, self.window_)[tops[batch], lefts[batch]]
            correlations = self.correlations(windows)
            # The first of equals wins, so a tie goes to the negatives.
            is_positive = correlations.argmax(axis=1) >= self.negative_count_
            activations[batch] = np.where(is_positive, correlations.max(axis=1), REJECTED)
        return activations.reshape(grid.shape)

    def confidence(self, activations: Floats) -> Floats:
        """Correlations from -1..1 to 0..1; `REJECTED` gives 0."""
        return np.clip((activations + 1) / 2, 0, 1)


def _rows(crops: Gray) -> tuple[Floats, Floats, Floats]:
    """Each crop as a row less 128, its sum, and its length about its mean (infinite if flat)."""
    rows = np.subtract(crops.reshape(len(crops), -1), 128, dtype=np.float32)
    totals, squares = np.zeros((2, len(rows)))
    for start in range(0, rows.shape[1], _EXACT_TERMS):
        some = rows[:, start : start + _EXACT_TERMS]
        totals += some.sum(axis=1)
        squares += np.einsum("ij,ij->i", some, some)
    spread = squares - totals / rows.shape[1] * totals
    return rows, totals, np.sqrt(np.where(spread > 0, spread, np.inf))
