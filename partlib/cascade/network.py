"""A small network on byte features, in whole numbers so that every machine agrees."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from partlib.arrays import Bytes, Floats, Weights
from partlib.cascade.tune import T
from partlib.compiling import kernel
from partlib.errors import PartlibError
from partlib.estimator import Estimator, Shapes, learned
from partlib.progress import stop_if_abandoned

_BATCH = T["batch"]
_FEWEST_STEPS = 200
_RATE, _DECAY, _DROPOUT = T["rate"], T["decay"], T["drop"]
_MEMORY = 0.99  # of the running mean of each weight's squared gradient
_HUBER = 0.4  # a larger error in a correction pulls no harder


@dataclass(kw_only=True, eq=False)
class Network(Estimator):
    """Linear functions of a feature vector, to each of which some hidden units add.

    Attributes
    ----------
    weights_ : (outputs + hidden, features) array of int8
    scales_, biases_ : (outputs + hidden,) arrays
        A row's sum is `scale * (weights @ features + bias)`.
    mixing_ : (hidden, outputs) array
        What a hidden unit adds to each output, as a multiple of its sum, if that is positive.
    """

    weights_: Weights = learned()
    scales_: Floats = learned()
    biases_: Floats = learned()
    mixing_: Floats = learned()

    def __call__(self, features: Bytes) -> Floats:
        """Shape `(n, outputs)`. Any further features than it learned from are left out."""
        return _outputs(features, self.weights_, self.scales_, self.biases_, self.mixing_)

    def slopes(self, features: Bytes) -> Floats:
        """How much each output grows with each feature, at one example.

        As long as no hidden unit turns on or off, the outputs are exactly linear.
        """
        count, weights = self.mixing_.shape[1], self.weights_.astype(float)
        is_on = (weights @ features[: weights.shape[1]] + self.biases_ > 0)[count:]
        return np.hstack([np.eye(count), self.mixing_.T * is_on]) * self.scales_ @ weights

    def fit(
        self,
        features: Bytes,
        chances: Floats,
        rng: np.random.Generator,
        corrections: Floats | None = None,
        hidden: int = 0,
        epochs: float = 4,
    ) -> Self:
        """Learn by gradient descent to give the log-odds of `chances`, and then `corrections`.

        Both have a row for each example, and NaN where any answer will do.
        """
        # scikit-learn's networks cannot learn both at once, and give other weights on another
        # processor. Here every product is of rounded numbers, so its sums are exact in any order.
        scores = chances.shape[1]
        targets = chances if corrections is None else np.hstack([chances, T["reg"] * corrections])
        count, sample = targets.shape[1], features[:: len(features) // 2000 + 1]
        mean, spread = np.rint(sample.mean(axis=0)).astype(np.float32), sample.std(axis=0)
        unit = (1 / (spread + spread.mean() / 2 + 0.1)).astype(np.float32)[:, None]
        first = np.zeros((len(mean), count + hidden), np.float32)
        first[:, count:] = rng.normal(0, len(mean) ** -0.5, (len(mean), hidden))
        mixing = rng.normal(0, 0.02, (hidden, count)).astype(np.float32)
        biases = np.zeros(count + hidden, np.float32)
        biases[:scores] = scipy.special.logit(chances.mean(axis=0).clip(1e-3, 0.9))
        rates = _RATE * (1000 / len(mean)) ** 0.5 / 2, _RATE * 2, _RATE * 4
        squares = [np.zeros_like(each) for each in (first, mixing, biases)]
        steps = max(int(epochs * len(features) / _BATCH), _FEWEST_STEPS)
        rounds = [
            rng.permutation(len(features)) for _ in range(steps * _BATCH // len(features) + 1)
        ]
        for step, batch in enumerate(np.concatenate(rounds)[: steps * _BATCH].reshape(steps, -1)):
            stop_if_abandoned()
            inputs = features[batch] - mean
            sums = inputs @ _rounded(first * unit) + biases
            is_on = (sums[:, count:] > 0) & (rng.random((_BATCH, hidden), np.float32) > _DROPOUT)
            units, mix = _rounded(sums[:, count:] * is_on), _rounded(mixing)
            outputs = (sums[:, :count] + units @ mix).astype(float)
            outputs[:, :scores] = scipy.special.expit(against_the_rest(outputs[:, :scores]))
            errors = np.nan_to_num(outputs - targets[batch])
            errors[:, scores:] = errors[:, scores:].clip(-_HUBER, _HUBER)
            errors = _rounded(errors).astype(np.float32)
            blame = np.hstack([errors, _rounded(errors @ mix.T * is_on)])
            gradients = inputs.T @ blame, units.T @ errors, blame.sum(axis=0)
            pace = min((step + 1) / 30, 1) * (1 - step / steps)
            trust = (1 - _MEMORY ** (step + 1)) ** 0.5
            for weights, gradient, square, rate in zip(
                (first, mixing, biases), gradients, squares, rates, strict=True
            ):
                square *= _MEMORY
                square += (1 - _MEMORY) * gradient * gradient
                weights *= 1 - _DECAY * pace * _RATE * 10 if weights is not biases else 1
                weights -= np.float32(rate * pace * trust) * gradient / (np.sqrt(square) + 1e-3)
        weights, gain = (first * unit).T.astype(float), np.ones(count + hidden)
        gain[scores:count] = 1 / T["reg"]
        scales = np.maximum(np.abs(weights).max(axis=1), 1e-12) / 127
        self.weights_ = np.ascontiguousarray(np.rint(weights / scales[:, None]), np.int8)
        self.scales_ = (scales * gain).astype(np.float32)
        self.biases_ = np.rint(biases / scales - self.weights_ @ mean).astype(np.float32)
        self.mixing_ = (mixing * (1 - _DROPOUT) * gain[:count]).astype(np.float32)
        return self

    def shapes(self) -> Shapes:
        if not (self.scales_ > 0).all():
            raise PartlibError("its weights are out of range")
        rows = sum(self.mixing_.shape)
        return {"weights_": (rows, -1), "scales_": (rows,), "biases_": (rows,), "mixing_": (-1, -1)}


def against_the_rest(scores: Floats) -> Floats:
    """From each class's log-odds against the background, to those against all other answers."""
    if scores.shape[1] == 1:
        return scores
    odds = np.exp(scores.clip(-60, 60))
    return scores - np.log1p(odds @ (1 - np.eye(scores.shape[1])))


def _rounded(values: Floats) -> Floats:
    """To the nearest multiple of a power of two, of which the largest value holds up to 256."""
    step = 2.0 ** (int(np.frexp(np.abs(values).max(initial=1e-6))[1]) - 8)
    return np.rint(values / step) * step


@kernel
def _outputs(
    features: Bytes, weights: Weights, scales: Floats, biases: Floats, mixing: Floats
) -> Floats:
    (rows, used), (hidden, count) = weights.shape, mixing.shape
    if features.shape[1] < used or not rows == len(scales) == len(biases) == hidden + count:
        raise PartlibError("the weights are for another number of features")
    result, wide = np.empty((len(features), count)), np.int32
    totals = np.empty(rows + 4, np.int64)
    for index in range(len(features)):
        own = features[index]
        for row in range(0, rows, 4):  # four rows share each feature that is loaded
            a, b = weights[row], weights[min(row + 1, rows - 1)]
            c, d = weights[min(row + 2, rows - 1)], weights[min(row + 3, rows - 1)]
            first = second = third = fourth = wide(0)  # Numba widens; narrow lanes are faster
            for tap in range(used):
                first, second = wide(first + a[tap] * wide(own[tap])), wide(second + b[tap] * wide(own[tap]))
                third, fourth = wide(third + c[tap] * wide(own[tap])), wide(fourth + d[tap] * wide(own[tap]))
            totals[row], totals[row + 1], totals[row + 2], totals[row + 3] = first, second, third, fourth
        for row in range(rows):
            value = (totals[row] + np.float64(biases[row])) * scales[row]
            if row < count:
                result[index, row] = value
            elif value > 0:
                for output in range(count):
                    result[index, output] += value * mixing[row - count, output]
    return result
