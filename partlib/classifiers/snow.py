"""SNoW, the Sparse Network of Winnows, as its version 3.0.3 learns by default."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from partlib.arrays import Floats, Ints
from partlib.base.kernel import kernel
from partlib.estimator import Estimator, learned
from partlib.search.grid import REJECTED


@dataclass(kw_only=True, eq=False)
class Snow(Estimator):
    """Two Winnow units over sparse binary features: target 0 for "no" and target 1 for "yes".

    An example is the array of its active features' ids, which may be any integers.
    """

    promotion: float = 1.25
    demotion: float = 0.8
    threshold: float = 4.0
    initial_weight: float = 1.0
    cycles: int = 2
    eligibility: int = 2
    """How often a target must see a feature with its own label before linking it."""
    always_on: bool = True
    """Whether every example also has one constant feature."""

    features_: Ints = learned()
    """The sorted ids of the features that either target linked."""
    weights_: Floats = learned()
    """Shape `(len(features_), 2)`; 0 where that target has no link."""
    bias_: Floats = learned()
    """Each target's weight for the always-on feature."""

    def fit(self, examples: Sequence[Ints], labels: ArrayLike) -> Self:
        """Learn from examples in the order given. Labels are 0 or 1."""
        ids, columns = np.unique(np.concatenate(examples).astype(np.int64), return_inverse=True)
        ends = np.cumsum([len(example) for example in examples])
        if self.always_on:
            columns, ends = np.insert(columns, ends, len(ids)), ends + np.arange(1, len(ends) + 1)
        starts = np.concatenate([[0], ends])
        weights = np.zeros((len(ids) + 1, 2))
        rule = self.promotion, self.demotion, self.threshold, self.initial_weight
        for target in (0, 1):
            is_own = np.asarray(labels) == target
            winnow(
                weights[:, target], columns, starts, is_own, *rule, self.cycles, self.eligibility
            )
        linked = weights[:-1].any(axis=1)
        self.features_, self.weights_, self.bias_ = ids[linked], weights[:-1][linked], weights[-1]
        return self

    def sums(self, examples: Sequence[Ints]) -> Floats:
        """Each target's total weight for each example, shape `(n, 2)`."""
        learnt = self.features_, self.weights_, self.bias_
        return np.array([target_sums(np.asarray(ids, np.int64), *learnt) for ids in examples])

    def activations(self, sums: Floats) -> Floats:
        """How far "yes" is past its threshold where it beats "no", else `REJECTED`.

        The logistic function of this is the activation that SNoW reports.
        """
        no, yes = sums[..., 0], sums[..., 1]
        return np.where(yes > no, yes - self.threshold, REJECTED)


@kernel
def winnow(
    weights: Floats,
    columns: Ints,
    starts: Ints,
    is_own: Ints,
    promotion: float,
    demotion: float,
    threshold: float,
    initial_weight: float,
    cycles: int,
    eligibility: int,
) -> None:
    """Train one target in place. Example `i` has the features `columns[starts[i]:starts[i+1]]`."""
    seen = np.zeros(len(weights), np.int64)
    for cycle in range(cycles):
        for example in range(len(is_own)):
            active = columns[starts[example] : starts[example + 1]]
            total = 0.0
            for feature in active:
                if cycle == 0 and is_own[example]:
                    seen[feature] += 1
                    if seen[feature] == eligibility:
                        weights[feature] = initial_weight
                total += weights[feature]
            if (total >= threshold) != is_own[example]:
                for feature in active:
                    weights[feature] *= promotion if is_own[example] else demotion


@kernel
def target_sums(active: Ints, features: Ints, weights: Floats, bias: Floats) -> tuple[float, float]:
    """The "no" and "yes" totals of one example."""
    no, yes = bias[0], bias[1]
    for feature in active:
        place = np.searchsorted(features, feature)
        if place < len(features) and features[place] == feature:
            no += weights[place, 0]
            yes += weights[place, 1]
    return no, yes
