"""Linear models on byte features, rounded to small whole numbers so that every machine agrees."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from partlib.base.arrays import Bools, Floats, Gray
from partlib.base.estimator import Estimator, learned
from partlib.base.kernel import summing_kernel

_CHUNK = 4096
_NEWTON_STEPS = 25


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


@summing_kernel
def _read(features: Gray, weights: Floats, scales: Floats, biases: Floats) -> Floats:
    result = np.empty((len(features), len(weights)))
    for index in range(len(features)):
        for output in range(len(weights)):
            total = np.float32(0)
            for feature in range(weights.shape[1]):
                total += weights[output, feature] * np.float32(features[index, feature])
            result[index, output] = np.float64(total + biases[output]) * scales[output]
    return result


def ridge(features: Gray, targets: Floats, penalty: float) -> Floats:
    """Least squares, shape `(features + 1, targets)`. `penalty` is in total feature variances."""
    gram, moment = _empty_equations(features, targets)
    _accumulate(gram, moment, features, targets, 1)
    return _solve(gram, moment, penalty * _variance(features))


def support_vector_machine(
    features: Gray, labels: Bools, penalty: float, start: Floats | None = None
) -> Floats:
    """The minimum of the squared hinge loss, shape `(features + 1, 1)`.

    Each Newton step is a ridge regression on the examples inside the margin, and only those
    that cross it are added or taken away. scikit-learn's solver would take most of the
    training time, and stop at a point that differs between versions.
    """
    signs, strength = np.where(labels, 1.0, -1.0)[:, None], penalty * _variance(features)
    inside = np.zeros(len(labels), bool)
    gram, moment = _empty_equations(features, signs)
    coefficients = start
    for step in range(_NEWTON_STEPS):
        if coefficients is None:  # begin with a sample of each class
            now = np.zeros(len(labels), bool)
            for members in np.flatnonzero(labels), np.flatnonzero(~labels):
                now[members[:: len(members) // 1000 + 1]] = True
        else:
            now = (signs * Readout.rounded(coefficients)(features) < 1).ravel()
            if step > 0 and (now != inside).sum() <= inside.sum() // 20:
                break
        for change, rows in (1, now & ~inside), (-1, inside & ~now):
            _accumulate(gram, moment, features[rows], signs[rows], change)
        inside, coefficients = now, _solve(gram, moment, strength)
    assert coefficients is not None
    return coefficients


def _variance(features: Gray) -> float:
    return float(features[:: len(features) // 2000 + 1].var(axis=0).sum()) + 1


def _accumulate(gram: Floats, moment: Floats, features: Gray, targets: Floats, sign: int) -> None:
    """Add these examples to the normal equations, or take them away."""
    # Single precision is twice as fast, and exact while sums stay under 2**24.
    at_once = min(_CHUNK, 2**24 // int(features.max(initial=1)) ** 2)
    for start in range(0, len(features), at_once):
        chunk = features[start : start + at_once]
        rows = np.ones((len(chunk), len(gram)), np.float32)
        rows[:, :-1] = chunk
        gram += (rows.T @ rows) if sign > 0 else -(rows.T @ rows)
        moment += sign * (targets[start : start + at_once].T @ rows).T


def _empty_equations(features: Gray, targets: Floats) -> tuple[Floats, Floats]:
    size = features.shape[1] + 1
    return np.zeros((size, size)), np.zeros((size, targets.shape[1]))


def _solve(gram: Floats, moment: Floats, strength: float) -> Floats:
    from scipy.linalg import cho_factor, cho_solve

    system = gram.copy()
    system.flat[:: len(gram) + 1] += np.append(np.full(len(gram) - 1, strength), 1e-3)  # bias last
    factor = cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
    return cho_solve(factor, moment, check_finite=False)
