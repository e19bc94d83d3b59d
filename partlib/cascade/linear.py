"""Linear models on byte features, rounded to small whole numbers so that every machine agrees."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from partlib.arrays import Bools, Floats, Gray
from partlib.compiling import kernel
from partlib.errors import PartlibError
from partlib.estimator import Estimator, Shapes, learned
from partlib.progress import stop_if_abandoned

_NEWTON_STEPS = 25
_FIRST_SAMPLE = 300  # of a class that has no example inside the margin yet


@dataclass(kw_only=True, eq=False)
class Readout(Estimator):
    """Several linear functions of one feature vector."""

    weights_: Floats = learned()
    """Shape `(outputs, features)`, whole numbers from -127 to 127."""
    scales_: Floats = learned()
    biases_: Floats = learned()

    @classmethod
    def rounded(cls, coefficients: Floats) -> Self:
        """From shape `(features + 1, outputs)`, whose last row is the bias."""
        readout, weights = cls(), coefficients[:-1].T
        scales = np.maximum(np.abs(weights).max(axis=1), 1e-12) / 127
        readout.weights_ = np.ascontiguousarray(np.rint(weights / scales[:, None]), np.float32)
        # Single precision drops the last bits, which depend on the linear algebra library.
        readout.scales_ = scales.astype(np.float32)
        readout.biases_ = np.rint(coefficients[-1] / scales).astype(np.float32)
        return readout

    def __call__(self, features: Gray) -> Floats:
        """Shape `(n, outputs)`."""
        return _read(features, self.weights_, self.scales_, self.biases_)

    def shapes(self) -> Shapes:
        if not ((self.scales_ > 0).all() and (np.abs(self.weights_) <= 127).all()):
            raise PartlibError("its weights are out of range")
        outputs = len(self.weights_)
        return {"weights_": (outputs, -1), "scales_": (outputs,), "biases_": (outputs,)}


@partial(kernel, fastmath=True)  # sums of whole numbers are exact in any order
def _read(features: Gray, weights: Floats, scales: Floats, biases: Floats) -> Floats:
    if features.shape[1] != weights.shape[1] or not len(weights) == len(scales) == len(biases):
        raise PartlibError("the weights are for another number of features")
    result = np.empty((len(features), len(weights)))
    for index in range(len(features)):
        for output in range(len(weights)):
            total = np.float32(0)
            for feature in range(weights.shape[1]):
                total += weights[output, feature] * np.float32(features[index, feature])
            result[index, output] = np.float64(total + biases[output]) * scales[output]
    return result


def scores(coefficients: Floats, features: Gray) -> Floats:
    """One linear function of each example, as its `Readout` will compute it."""
    return Readout.rounded(coefficients)(features)[:, 0]


def ridge(features: Gray, targets: Floats, penalty: float) -> Floats:
    """Least squares, shape `(features + 1, targets)`. `penalty` is in total feature variances."""
    return _least_squares(features, targets, penalty * _variance(features))


def support_vector_machine(
    features: Gray, labels: Bools, penalty: float, guess: Floats | None = None
) -> Floats:
    """The minimum of the squared hinge loss, shape `(features + 1, 1)`.

    Each Newton step is a ridge regression on the examples inside the margin, until those hardly
    change. scikit-learn's solver would take most of the training time, and stop at a point that
    differs between versions. A `guess` at each example's score saves the first, largest steps.
    """
    signs, strength = np.where(labels, 1.0, -1.0)[:, None], penalty * _variance(features)
    inside = np.zeros(len(labels), bool) if guess is None else signs[:, 0] * guess < 1
    for members in np.flatnonzero(labels), np.flatnonzero(~labels):
        if not inside[members].any():
            inside[members[:: len(members) // _FIRST_SAMPLE + 1]] = True
    for _ in range(_NEWTON_STEPS):
        stop_if_abandoned()
        coefficients = _least_squares(features[inside], signs[inside], strength)
        before, inside = inside, signs[:, 0] * scores(coefficients, features) < 1
        if (before != inside).sum() <= before.sum() // 40 or not inside.any():
            break
    return coefficients


def _variance(features: Gray) -> float:
    return float(features[:: len(features) // 500 + 1].var(axis=0).sum()) + 1


def _least_squares(features: Gray, targets: Floats, strength: float) -> Floats:
    """Ridge regression with a free bias, solved for the examples or the features: the fewer."""
    # Not scikit-learn's `Ridge`, whose import would be a quarter of training on a small set.
    mean, offset = features.mean(axis=0), targets.mean(axis=0)
    centred, is_wide = features - mean, len(features) < features.shape[1]
    system = centred @ centred.T if is_wide else centred.T @ centred
    system.flat[:: len(system) + 1] += strength
    if is_wide:
        weights = centred.T @ np.linalg.solve(system, targets - offset)
    else:
        weights = np.linalg.solve(system, centred.T @ (targets - offset))
    return np.vstack([weights, offset - mean @ weights])
