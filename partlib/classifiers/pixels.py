"""A baseline of the 2004 paper (section 3.4.2): the same learner, on pixels in place of parts."""

from dataclasses import dataclass, field, replace

import numpy as np

from partlib.arrays import Floats, Gray, Ints
from partlib.base.kernel import kernel
from partlib.classifiers.protocol import Classifier
from partlib.classifiers.snow import Snow
from partlib.estimator import learned
from partlib.search.grid import Grid


@dataclass(kw_only=True, eq=False)
class PixelClassifier(Classifier):
    """SNoW with one binary feature for each place in the window and each range of intensity."""

    ranges: int = 16
    snow: Snow = field(default_factory=Snow)

    snow_: Snow = learned()
    weights_: Floats = learned()
    """SNoW's weights by feature id, with zeros for the features that it never linked."""

    def features(self, crop: Gray) -> Ints:
        """The active features of a prepared crop: one for each pixel."""
        return np.arange(crop.size) * self.ranges + self._range_of(crop).ravel()

    def _fit(self, positives: Gray, negatives: Gray) -> None:
        crops = np.concatenate([positives, negatives])
        order = np.random.default_rng(self.random_state).permutation(len(crops))
        examples = [self.features(crop) for crop in crops[order]]
        self.snow_ = replace(self.snow).fit(examples, order < len(positives))
        self.weights_ = np.zeros((positives[0].size * self.ranges, 2))
        self.weights_[self.snow_.features_] = self.snow_.weights_

    def activation_map(self, image: Gray, grid: Grid) -> Floats:
        weights = self.weights_.reshape(*self.window_, self.ranges, 2)
        sums = _window_sums(self._range_of(image), grid.rows, grid.cols, weights)
        return self.snow_.activations(sums + self.snow_.bias_)

    def _range_of(self, image: Gray) -> Gray:
        return (image.astype(int) * self.ranges // 256).astype(np.uint8)


@kernel
def _window_sums(ranges: Gray, tops: Ints, lefts: Ints, weights: Floats) -> Floats:
    """Both sums of every window, a row of weights at a time so that it stays in the cache."""
    sums = np.zeros((len(tops), len(lefts), 2))
    for y, table in enumerate(weights):
        for row, top in enumerate(tops):
            for col, left in enumerate(lefts):
                line, no, yes = ranges[top + y, left:], 0.0, 0.0
                for x in range(len(table)):
                    no += table[x, line[x], 0]
                    yes += table[x, line[x], 1]
                sums[row, col, 0] += no
                sums[row, col, 1] += yes
    return sums
