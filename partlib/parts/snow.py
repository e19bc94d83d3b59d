"""SNoW, the Sparse Network of Winnows (section 2.3), as its version 3.0.3 learns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from partlib.arrays import Bools, Floats, Ints
from partlib.compiling import compiled
from partlib.estimator import Estimator, Shapes, learned
from partlib.search import REJECTED


def winnow(
    examples: Sequence[Ints],
    labels: Bools,
    feature_count: int,
    promotion: float = 1.25,
    demotion: float = 0.8,
    threshold: float = 4.0,
    initial_weight: float = 1.0,
    cycles: int = 2,
    eligibility: int = 2,
) -> Floats:
    """Learn a weight for each feature, by multiplying the active ones after every mistake.

    Parameters
    ----------
    examples : sequence of arrays of int
        Each lists its active features, which are numbered from 0. They are taken in this order.
    labels : (n,) array of bool
    feature_count : int
    promotion, demotion, threshold, initial_weight : float
        The defaults are those of the paper's footnote 4.
    cycles : int
        How often it goes through the examples.
    eligibility : int
        A feature has no weight until the first cycle has met it in this many positive examples.

    Returns
    -------
    weights : (feature_count,) array

    Examples
    --------
    >>> winnow([np.array([0, 1]), np.array([0, 2])], [True, True], 3, cycles=1)
    array([1.25, 0.  , 0.  ])
    """
    weights, seen = np.zeros(feature_count), np.zeros(feature_count, int)
    for cycle in range(cycles):
        for active, is_positive in zip(examples, labels, strict=True):
            if cycle == 0 and is_positive:
                seen[active] += 1
                weights[active[seen[active] == eligibility]] = initial_weight
            if (weights[active].sum() >= threshold) != is_positive:
                weights[active] *= promotion if is_positive else demotion
    return weights


@dataclass(kw_only=True, eq=False)
class Snow(Estimator):
    """Two Winnows in competition: target 0 learns "no", and target 1 learns "yes".

    An example is the array of its active features' ids, which may be any integers.

    Parameters
    ----------
    promotion, demotion, threshold, initial_weight, cycles, eligibility
        As for `winnow`.
    always_on : bool
        Whether every example also has one constant feature.

    Attributes
    ----------
    features_ : (n,) array of int
        The sorted ids of the features that have a weight in either target.
    weights_ : (n, 2) array
    bias_ : (2,) array
        Each target's weight for the constant feature.
    """

    promotion: float = 1.25
    demotion: float = 0.8
    threshold: float = 4.0
    initial_weight: float = 1.0
    cycles: int = 2
    eligibility: int = 2
    always_on: bool = True

    features_: Ints = learned()
    weights_: Floats = learned()
    bias_: Floats = learned()

    def fit(self, examples: Sequence[Ints], labels: ArrayLike) -> Self:
        """Learn from examples in the order given. Labels are 0 or 1."""
        ids = np.unique(np.concatenate(examples).astype(np.int64))
        constant = np.full(int(self.always_on), len(ids))
        numbered = [np.concatenate([ids.searchsorted(each), constant]) for each in examples]
        rule = {name: value for name, value in self.get_params().items() if name != "always_on"}
        targets = [winnow(numbered, np.equal(labels, n), len(ids) + 1, **rule) for n in (0, 1)]
        weights = np.column_stack(targets)
        has_weight = weights[:-1].any(axis=1)
        self.features_, self.weights_ = ids[has_weight], weights[:-1][has_weight]
        self.bias_ = weights[-1]
        return self

    def sums(self, examples: Sequence[Ints]) -> Floats:
        """Each target's total weight for each example, shape `(n, 2)`."""
        learnt = self.features_, self.weights_
        return self.bias_ + [target_sums(np.asarray(each, np.int64), *learnt) for each in examples]

    def activations(self, sums: Floats) -> Floats:
        """How far "yes" is past its threshold where it beats "no", and else `REJECTED`.

        The logistic function of this is the activation that SNoW reports.
        """
        no, yes = sums[..., 0], sums[..., 1]
        return np.where(yes > no, yes - self.threshold, REJECTED)

    def shapes(self) -> Shapes:
        return {"features_": (-1,), "weights_": (len(self.features_), 2), "bias_": (2,)}


@compiled
def target_sums(active: Ints, features: Ints, weights: Floats) -> tuple[float, float]:
    """The total weight of one example's features, for "no" and for "yes"."""
    no = yes = 0.0
    for feature in active:
        place = np.searchsorted(features, feature)
        if place < len(features) and features[place] == feature:
            no, yes = no + weights[place, 0], yes + weights[place, 1]
    return no, yes
