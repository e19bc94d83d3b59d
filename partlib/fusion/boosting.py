"""AdaBoost over thresholds on single features (section 2.2)."""

from collections.abc import Callable

import numpy as np

from partlib.arrays import Bools, Floats, Ints
from partlib.errors import PartlibError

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


def stump_rules(features: Floats, labels: Bools, weights: Floats) -> tuple[Floats, Floats]:
    """As `gaussian_rules`, but by trying every threshold, which is the usual way in boosting."""
    order = np.argsort(features.T)
    values = np.take_along_axis(features.T, order, axis=1)
    below = np.where(labels, weights, -weights)[order[:, :-1]].cumsum(axis=1)
    edges = (0.5 - weights[~labels].sum() - below) * (np.diff(values) > 0)
    each, best = np.arange(len(values)), np.abs(edges).round(_DECIMALS).argmax(axis=1)
    thresholds = (values[each, best] + values[each, best + 1]) / 2
    return thresholds, np.where(edges[each, best] >= 0, 1.0, -1.0)


def adaboost(
    features: Floats,
    labels: Bools,
    rounds: int = 200,
    rules: Callable[[Floats, Bools, Floats], tuple[Floats, Floats]] = gaussian_rules,
) -> tuple[Ints, Floats, Floats]:
    """Choose one rule in each round, and shift weight to the examples that it gets wrong.

    Parameters
    ----------
    features : (n, k) array
    labels : (n,) array of bool
    rounds : int
        At most this many: it stops when no rule does better than chance.
    rules : callable
        Proposes a threshold and a polarity for every feature, given the examples' weights.

    Returns
    -------
    chosen : (rounds,) array of int
        Each round's feature.
    thresholds : (rounds,) array
    votes : (rounds,) array
        Each round's weight, times its polarity.

    Examples
    --------
    >>> features = np.array([[0.1], [0.2], [0.8], [0.9]])
    >>> rules = adaboost(features, np.array([False, False, True, True]))
    >>> vote(features, *rules) > 0
    array([False, False,  True,  True])
    """
    if labels.all() or not labels.any():
        raise PartlibError("boosting needs both positive and negative examples")
    weights = 0.5 / np.where(labels, labels.sum(), (~labels).sum())  # half to each class
    is_spent, taken = np.zeros(features.shape[1], bool), []
    for _ in range(rounds):
        thresholds, polarities = rules(features, labels, weights)
        is_wrong = ((features > thresholds) == (polarities > 0)) != labels[:, None]
        errors = np.where(is_spent, 0.5, weights @ is_wrong).round(_DECIMALS)
        best = errors.argmin()
        if errors[best] >= 0.5:
            break
        # A faultless rule would get an infinite vote and win every later round. It is charged
        # half an example and retired, so that other features still rank the windows.
        is_spent[best] = errors[best] == 0
        error = errors[best] or 0.5 / len(labels)
        weight = np.log((1 - error) / error) / 2
        weights = weights * np.exp(np.where(is_wrong[:, best], weight, -weight))
        weights /= weights.sum()
        taken.append((best, thresholds[best], polarities[best] * weight))
    chosen, thresholds, votes = np.reshape(taken, (-1, 3)).T
    return chosen.astype(int), thresholds, votes


def vote(features: Floats, chosen: Ints, thresholds: Floats, votes: Floats) -> Floats:
    """Equation 4: the weighted vote of the rules on each row. Its sign is equation 3."""
    return np.where(features[:, chosen] > thresholds, votes, -votes).sum(axis=1)
