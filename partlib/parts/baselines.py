"""The two plainer classifiers that the paper compares its own with (section 3.4.2)."""

from dataclasses import dataclass, field, replace

import numpy as np

from partlib.arrays import Floats, Gray, Ints
from partlib.classifier import WindowClassifier
from partlib.compiling import compiled
from partlib.correlation import unit_rows, window_correlations
from partlib.estimator import Shapes, learned
from partlib.parts.snow import Snow
from partlib.search import REJECTED, Grid


@dataclass(kw_only=True, eq=False)
class PixelClassifier(WindowClassifier):
    """SNoW with one binary feature for each place in the window and each range of intensity.

    Parameters
    ----------
    ranges : int
        Into how many ranges the grey levels are cut.
    snow : Snow
    """

    ranges: int = 16
    snow: Snow = field(default_factory=Snow)

    snow_: Snow = learned()

    def features(self, crop: Gray) -> Ints:
        """The active features of a prepared crop: one for each pixel."""
        return np.arange(crop.size) * self.ranges + crop.ravel().astype(int) * self.ranges // 256

    def _fit(self, positives: Gray, negatives: Gray) -> None:
        crops = np.concatenate([positives, negatives])
        order = np.random.default_rng(self.random_state).permutation(len(crops))
        examples = [self.features(crop) for crop in crops[order]]
        self.snow_ = replace(self.snow).fit(examples, order < len(positives))

    def activation_map(self, image: Gray, grid: Grid) -> Floats:
        weights = np.zeros((*self.window_, self.ranges, 2))
        weights.reshape(-1, 2)[self.snow_.features_] = self.snow_.weights_
        sums = _pixel_sums(image.astype(int) * self.ranges // 256, grid.rows, grid.cols, weights)
        return self.snow_.activations(sums + self.snow_.bias_)


@compiled
def _pixel_sums(ranges: Ints, tops: Ints, lefts: Ints, weights: Floats) -> Floats:
    sums = np.zeros((len(tops), len(lefts), 2))
    for y, table in enumerate(weights):  # a row at a time, so that it stays in the cache
        for row, top in enumerate(tops):
            for col, left in enumerate(lefts):
                no, yes = sums[row, col, 0], sums[row, col, 1]
                for x, value in enumerate(ranges[top + y, left : left + len(table)]):
                    no, yes = no + table[x, value, 0], yes + table[x, value, 1]
                sums[row, col, 0], sums[row, col, 1] = no, yes
    return sums


@dataclass(kw_only=True, eq=False)
class NeighbourClassifier(WindowClassifier):
    """Accepts a window if the training crop that correlates best with it is a positive.

    The activation is that normalized correlation.
    """

    crops_: Floats = learned()
    """A row of pixels for each training crop, the negatives first so that a tie goes to them."""
    negative_count_: int = learned()

    def _fit(self, positives: Gray, negatives: Gray) -> None:
        self.crops_ = np.array([crop.ravel() for crop in [*negatives, *positives]], np.float32)
        self.negative_count_ = len(negatives)

    def activation_map(self, image: Gray, grid: Grid) -> Floats:
        batches = [
            np.where(each.argmax(axis=1) >= self.negative_count_, each.max(axis=1), REJECTED)
            for each in window_correlations(image, grid, unit_rows(self.crops_, np.float32))
        ]
        return np.concatenate(batches).reshape(grid.shape)

    def confidence(self, activations: Floats) -> Floats:
        return np.clip((activations + 1) / 2, 0, 1)

    def shapes(self) -> Shapes:
        return {"crops_": (-1, self.window_[0] * self.window_[1])}
