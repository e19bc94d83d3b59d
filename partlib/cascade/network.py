"""A small network on byte features, in whole numbers so that every machine agrees."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from partlib.arrays import Bytes, Floats, Weights
from partlib.cascade import lanes
from partlib.cascade.lanes import LANES
from partlib.compiling import kernel
from partlib.errors import PartlibError
from partlib.estimator import Estimator, Shapes, learned
from partlib.progress import stop_if_abandoned

_BATCH = 256
_FEWEST_STEPS = 150
_DECAY = 0.0025  # the share of each weight that a step takes away
_MEMORY = 0.99  # of the running mean of each weight's squared gradient
_GAIN = 4.0  # corrections are small numbers, and count this many times
_STRONGEST_PULL = 0.4  # of an error in a correction, so that a sloppy label does little harm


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
        features, weights = np.ascontiguousarray(features), np.ascontiguousarray(self.weights_)
        if (lack := 2 * LANES - weights.shape[1]) > 0:  # the kernel reads that many at a time
            zeros = (0, 0), (0, lack)
            features, weights = np.pad(features, zeros), np.pad(weights, zeros)
        return _outputs(features, weights, self.scales_, self.biases_, self.mixing_)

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
        dropout: float = 0.0,
    ) -> Self:
        """Learn by gradient descent: each class's log-odds against background, then `corrections`.

        Parameters
        ----------
        features : (n, features) array of uint8
        chances : (n, classes) array
            How far each example is one of each class. What is left of 1 is background.
        rng : numpy.random.Generator
        corrections : (n, k) array, optional
            Further numbers to predict, with NaN where any will do.
        hidden : int
            How many hidden units. With none, this is logistic regression.
        epochs : float
            How often it goes through the examples.
        dropout : float
            The share of hidden units that sit out each example, so that none is relied on.
        """
        # scikit-learn's networks cannot learn both at once, and give other weights on another
        # processor. Here every product is of rounded numbers, so its sums are exact in any order.
        targets = chances if corrections is None else np.hstack([chances, _GAIN * corrections])
        classes, count = chances.shape[1], targets.shape[1]
        sample = features[:: len(features) // 2000 + 1]
        mean, spread = np.rint(sample.mean(axis=0)).astype(np.float32), sample.std(axis=0)
        unit = (1 / (spread + spread.mean() / 2 + 0.1)).astype(np.float32)[:, None]
        first = np.zeros((len(mean), count + hidden), np.float32)
        first[:, count:] = rng.normal(0, len(mean) ** -0.5, (len(mean), hidden))
        mixing = rng.normal(0, 0.02, (hidden, count)).astype(np.float32)
        biases = np.zeros(count + hidden, np.float32)
        biases[:classes] = scipy.special.logit(chances.mean(axis=0).clip(1e-3, 0.9))
        steps = max(int(epochs * len(features) / _BATCH), _FEWEST_STEPS)
        order = np.resize(rng.permutation(len(features)), (steps, _BATCH))
        descents = (
            _Descent(first, 0.08 / len(mean) ** 0.5, _DECAY, steps),
            _Descent(mixing, 0.01, _DECAY, steps),
            _Descent(biases, 0.02, 0, steps),
        )
        for batch in order:
            stop_if_abandoned()
            inputs = features[batch] - mean
            sums = inputs @ _rounded(first * unit) + biases
            is_on = (sums[:, count:] > 0) & (rng.random((_BATCH, hidden), np.float32) > dropout)
            units, mix = _rounded(sums[:, count:] * is_on), _rounded(mixing)
            errors = _errors(sums[:, :count] + units @ mix, targets[batch], classes)
            blame = np.hstack([errors, _rounded(errors @ mix.T * is_on)])
            gradients = inputs.T @ blame, units.T @ errors, blame.sum(axis=0)
            for descent, gradient in zip(descents, gradients, strict=True):
                descent.step(gradient)
        weights, gains = (first * unit).T.astype(float), np.ones(count + hidden)
        gains[classes:count] = 1 / _GAIN
        scales = np.maximum(np.abs(weights).max(axis=1), 1e-6) / 127
        self.weights_ = np.ascontiguousarray(np.rint(weights / scales[:, None]), np.int8)
        self.scales_ = (scales * gains).astype(np.float32)
        self.biases_ = np.rint(biases / scales - self.weights_ @ mean).astype(np.float32)
        self.mixing_ = (mixing * (1 - dropout) * gains[:count]).astype(np.float32)
        return self

    def shapes(self) -> Shapes:
        if not (self.scales_ > 0).all():
            raise PartlibError("its weights are out of range")
        rows = sum(self.mixing_.shape)
        return {"weights_": (rows, -1), "scales_": (rows,), "biases_": (rows,), "mixing_": (-1, -1)}


class _Descent:
    """RMSprop on an array, in place. Its pace rises quickly, and falls to 0 at the last step."""

    def __init__(self, weights: Floats, rate: float, decay: float, steps: int) -> None:
        self.weights, self.rate, self.decay, self.steps = weights, rate, decay, steps
        self.squares, self.done = np.zeros_like(weights), 0

    def step(self, gradient: Floats) -> None:
        pace = min((self.done + 1) / 30, 1) * (1 - self.done / self.steps)
        self.done += 1
        self.squares *= _MEMORY
        self.squares += (1 - _MEMORY) * gradient * gradient
        gradient *= self.rate * pace * (1 - _MEMORY**self.done) ** 0.5
        gradient /= np.sqrt(self.squares) + 1e-3
        self.weights *= 1 - self.decay * pace
        self.weights -= gradient


def _errors(outputs: Floats, targets: Floats, classes: int) -> Floats:
    """The gradient of the cross-entropy of the classes, and of Huber's loss of the rest."""
    chances = scipy.special.expit(against_the_rest(outputs[:, :classes].astype(float)))
    misses = np.nan_to_num(outputs - targets)[:, classes:].clip(-_STRONGEST_PULL, _STRONGEST_PULL)
    return _rounded(np.hstack([chances - targets[:, :classes], misses])).astype(np.float32)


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
    result, totals = np.empty((len(features), count)), np.empty(rows + 4, np.int64)
    for index in range(len(features)):
        for row in range(0, rows, 4):  # four rows share each feature that is loaded
            a, b = row * used, min(row + 1, rows - 1) * used
            c, d = min(row + 2, rows - 1) * used, min(row + 3, rows - 1) * used
            first = second = third = fourth = lanes.zeros()
            for stop in range(used, 0, -2 * LANES):
                tap, run = max(stop - 2 * LANES, 0), 2 * LANES
                own = lanes.load_bytes(features, index * features.shape[1] + tap, stop - tap)
                first = lanes.add_products(first, own, lanes.load_bytes(weights, a + tap, run))
                second = lanes.add_products(second, own, lanes.load_bytes(weights, b + tap, run))
                third = lanes.add_products(third, own, lanes.load_bytes(weights, c + tap, run))
                fourth = lanes.add_products(fourth, own, lanes.load_bytes(weights, d + tap, run))
            totals[row], totals[row + 1] = lanes.total(first), lanes.total(second)
            totals[row + 2], totals[row + 3] = lanes.total(third), lanes.total(fourth)
        for row in range(rows):
            total = (totals[row] + np.float64(biases[row])) * scales[row]
            if row < count:
                result[index, row] = total
            elif total > 0:
                for output in range(count):
                    result[index, output] += total * mixing[row - count, output]
    return result
