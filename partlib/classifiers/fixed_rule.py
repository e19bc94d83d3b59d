"""Ways to merge activations without learning, against which a learned γ is measured."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from partlib.arrays import Floats
from partlib.classifiers.combiner import spreads
from partlib.errors import PartlibError
from partlib.estimator import Estimator, learned

_RULES: dict[str, Callable[..., Floats]] = {"mean": np.mean, "product": np.prod, "maximum": np.max}


@dataclass(kw_only=True, eq=False)
class FixedRule(Estimator):
    """Squashes each member's activation into 0..1, then takes the mean, product or maximum.

    The result is shifted to be 0 where every member's activation is.
    """

    rule: Literal["mean", "product", "maximum"] = "mean"

    spreads_: Floats = learned()

    def fit(self, activations: ArrayLike, labels: ArrayLike | None = None) -> Self:
        """Measure each member's spread. The labels are not used."""
        if self.rule not in _RULES:
            raise PartlibError(f"unknown rule {self.rule!r}; choose from {', '.join(_RULES)}")
        self.spreads_ = spreads(np.asarray(activations, float))
        return self

    def __call__(self, activations: Floats) -> Floats:
        """The fused activation of each row of an `(n, members)` array."""
        merge = _RULES[self.rule]
        logistic = (1 + np.tanh(activations / self.spreads_ / 2)) / 2
        return merge(logistic, axis=1) - merge(np.full(len(self.spreads_), 0.5))
