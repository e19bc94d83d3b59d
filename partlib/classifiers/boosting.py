"""AdaBoost over thresholds on single features (2002 paper, section 2.2)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from partlib.arrays import Bools, Floats, Ints
from partlib.base.kernel import kernel
from partlib.errors import PartlibError
from partlib.estimator import Estimator, learned

_DECIMALS = 12  # errors that agree this far are equal, so rounding noise never picks the winner


def crossing(shares: Floats, means: Floats, variances: Floats) -> Floats:
    """Where two Gaussians, scaled by their shares, are equally high. Axis 0 is the class.

    Of two crossings, it is the one nearer the midpoint of the means; with none, that midpoint.

    >>> crossing(np.array([0.5, 0.5]), np.array([1.0, 5.0]), np.array([2.0, 2.0]))
    array(3.)
    """
    middle, half_gap = (means[0] + means[1]) / 2, (means[1] - means[0]) / 2
    # A class with no spread becomes a very narrow Gaussian.
    no, yes = 1 / np.maximum(variances, 1e-8 * half_gap**2 + 1e-60)
    # Equal logarithms give a x² + 2 b x + c = 0, with x measured from the midpoint.
    a, b = no - yes, half_gap * (no + yes)
    c = a * half_gap**2 + np.log(yes / no) + 2 * np.log(shares[1] / shares[0])
    discriminant = b * b - a * c
    # This form of the smaller root also holds for equal variances, where a is 0.
    divisor = b + np.copysign(np.sqrt(np.maximum(discriminant, 0)), b)
    crosses = (discriminant >= 0) & (divisor != 0)
    return np.where(crosses, middle - c / np.where(crosses, divisor, 1), middle)


def fit_gaussians(
    features: Floats, labels: Bools, weights: Floats
) -> tuple[Floats, Floats, Floats]:
    """Each class's share of the weight, and its weighted mean and variance for each feature."""
    by_class = np.stack([weights * ~labels, weights * labels])
    shares = by_class.sum(axis=1, keepdims=True)
    means = by_class @ features / shares
    return shares, means, np.maximum(by_class @ features**2 / shares - means**2, 0)


def gaussian_rules(features: Floats, labels: Bools, weights: Floats) -> tuple[Floats, Floats]:
    """Each feature's threshold, and its polarity: 1 if objects lie above it, else -1."""
    shares, means, variances = fit_gaussians(features, labels, weights)
    return crossing(shares, means, variances), np.where(means[1] >= means[0], 1.0, -1.0)


def _stump_rules(features: Floats, labels: Bools) -> Callable[[Floats], tuple[Floats, Floats]]:
    """The same by trying every threshold. Sorting once serves all rounds."""
    order = np.argsort(features.T, axis=1, kind="stable")
    values = np.take_along_axis(features.T, order, axis=1)
    cuts, is_gap = (values[:, :-1] + values[:, 1:]) / 2, np.diff(values) > 0

    def rules(weights: Floats) -> tuple[Floats, Floats]:
        below = np.where(labels, weights, -weights)[order[:, :-1]].cumsum(axis=1)
        edges = (0.5 - weights[~labels].sum() - below) * is_gap
        best = np.arange(len(cuts)), np.abs(edges).round(_DECIMALS).argmax(axis=1)
        return cuts[best], np.where(edges[best] >= 0, 1.0, -1.0)

    return rules


@dataclass(kw_only=True, eq=False)
class AdaBoost(Estimator):
    """A weighted vote of rules, each of which compares one feature with a threshold."""

    rounds: int = 200
    """At most this many: it stops when no rule does better than chance."""
    rule: Literal["gaussian", "stump"] = "gaussian"
    """A threshold is where the classes' Gaussians cross, or wherever the error is least."""

    features_: Ints = learned()
    """The feature that each round chose."""
    thresholds_: Floats = learned()
    votes_: Floats = learned()
    """Each round's weight, times its polarity."""
    errors_: Floats = learned()
    """Each round's weighted error."""

    def fit(self, features: ArrayLike, labels: ArrayLike) -> Self:
        """Learn from features of shape `(n, features)`, and labels that include 0 and 1."""
        features, labels = np.asarray(features, float), np.asarray(labels, bool)
        propose = self._proposer(features, labels)
        weights = 0.5 / np.where(labels, labels.sum(), (~labels).sum())  # half to each class
        is_spent, rounds = np.zeros(features.shape[1], bool), []
        for _ in range(self.rounds):
            thresholds, polarities = propose(weights)
            is_wrong = ((features > thresholds) == (polarities > 0)) != labels[:, None]
            errors = np.where(is_spent, 0.5, weights @ is_wrong).round(_DECIMALS)
            best = errors.argmin()
            if errors[best] >= 0.5:
                break
            # A faultless rule would get an infinite vote and win every later round. It is charged
            # half an example and retired, so that other features still rank the windows.
            is_spent[best] = errors[best] == 0
            error = errors[best] or 0.5 / len(labels)
            vote = np.log((1 - error) / error) / 2
            weights = weights * np.exp(np.where(is_wrong[:, best], vote, -vote))
            weights /= weights.sum()
            rounds.append((best, thresholds[best], polarities[best] * vote, errors[best]))
        chosen, self.thresholds_, self.votes_, self.errors_ = np.reshape(rounds, (-1, 4)).T.copy()
        self.features_ = chosen.astype(np.int64)
        return self

    def _proposer(
        self, features: Floats, labels: Bools
    ) -> Callable[[Floats], tuple[Floats, Floats]]:
        if labels.all() or not labels.any():
            raise PartlibError("boosting needs both positive and negative examples")
        if self.rule == "stump":
            return _stump_rules(features, labels)
        if self.rule != "gaussian":
            raise PartlibError(f"the rule must be 'gaussian' or 'stump', not {self.rule!r}")
        return partial(gaussian_rules, features, labels)

    def activations(self, features: Floats, rounds: int | None = None) -> Floats:
        """Equation 4 for each row, after this many rounds or all. Its sign is equation 3."""
        first = slice(rounds)
        rules = self.features_[first], self.thresholds_[first], self.votes_[first]
        return _tally(np.ascontiguousarray(features.T), *rules)


@kernel
def _tally(by_feature: Floats, chosen: Ints, thresholds: Floats, votes: Floats) -> Floats:
    totals = np.zeros(by_feature.shape[1])
    for index in range(len(chosen)):
        if not 0 <= chosen[index] < len(by_feature):
            raise ValueError("boosting was fitted to more features than it was given")
        values, threshold, vote = by_feature[chosen[index]], thresholds[index], votes[index]
        for row in range(len(totals)):
            totals[row] += vote if values[row] > threshold else -vote
    return totals
