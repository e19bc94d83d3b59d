"""γ, the learned function that merges several activations into one (2002 paper, section 4.2)."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from partlib.arrays import Bools, Floats
from partlib.base.kernel import kernel
from partlib.errors import PartlibError
from partlib.estimator import Estimator, learned


def spreads(activations: Floats) -> Floats:
    """What to divide each member's activations by, so that the loudest does not drown the rest.

    They are never centred, because 0 is where a member changes its mind.
    """
    return np.where(np.ptp(activations, axis=0) > 0, activations.std(axis=0), 1)


@dataclass(kw_only=True, eq=False)
class Combiner(Estimator):
    """A polynomial in the members' activations that is positive for the object.

    >>> corners = np.array([[-1.0, -1], [1, 1], [-1, 1], [1, -1]])
    >>> Combiner(degree=2).fit(corners, [1, 1, 0, 0])(corners) > 0
    array([ True,  True, False, False])
    """

    degree: int = 2
    """1 or 2."""
    learner: Literal["perceptron", "logistic"] = "perceptron"
    """The paper's perceptron, or logistic regression, whose output is log-odds."""
    epochs: int = 100
    """How often a perceptron goes through the examples."""
    penalty: float = 1.0
    """Logistic regression's weight decay, on activations scaled to unit variance."""
    random_state: int = 0
    """Draws the order in which a perceptron sees the examples."""

    form_: Floats = learned()
    """Upper triangular. γ is `v @ form_ @ v`, where `v` is 1 followed by the activations."""

    def fit(self, activations: ArrayLike, labels: ArrayLike) -> Self:
        """Learn from finite activations of shape `(n, members)`, and labels of 0 or 1."""
        if self.degree not in (1, 2):
            raise PartlibError(f"the combiner's degree must be 1 or 2, not {self.degree}")
        if self.learner not in ("perceptron", "logistic"):
            raise PartlibError(f"the learner must be 'perceptron' or 'logistic': {self.learner!r}")
        values = np.asarray(activations, float)
        size = values.shape[1] + 1
        spread = np.r_[1, spreads(values)]
        inputs = np.insert(values, 0, 1, axis=1) / spread
        first, second = (index[1:] for index in np.triu_indices(size))
        if self.degree == 1:
            first, second = first[first == 0], second[first == 0]
        terms = inputs[:, first] * inputs[:, second]
        learn = self._perceptron if self.learner == "perceptron" else self._logistic
        form = np.zeros((size, size))
        form[np.r_[0, first], np.r_[0, second]] = learn(terms, np.asarray(labels, bool))
        self.form_ = form / np.outer(spread, spread)
        return self

    def _perceptron(self, terms: Floats, labels: Bools) -> Floats:
        from sklearn.linear_model import Perceptron

        model = Perceptron(max_iter=self.epochs, tol=None, random_state=self.random_state)
        model.fit(terms, labels)
        return np.r_[model.intercept_, model.coef_[0]]

    def _logistic(self, terms: Floats, labels: Bools) -> Floats:
        # Not scikit-learn's, whose import would be a quarter of `partlib train` on a small set.
        from scipy.optimize import minimize
        from scipy.special import expit

        signed = np.insert(terms, 0, 1, axis=1) * np.where(labels, 1, -1)[:, None]
        decay = self.penalty * (np.arange(signed.shape[1]) > 0)

        def loss(weights: Floats) -> tuple[float, Floats]:
            margins = signed @ weights
            value = np.logaddexp(0, -margins).sum() + decay @ weights**2 / 2
            return value, decay * weights - expit(-margins) @ signed

        return minimize(loss, np.zeros(len(decay)), jac=True, tol=1e-8).x

    def __call__(self, activations: Floats) -> Floats:
        """The fused activation of each row of an `(n, members)` array."""
        return _quadratic_form(activations, self.form_)


@kernel
def _quadratic_form(activations: Floats, form: Floats) -> Floats:
    members = len(form) - 1
    if activations.shape[1] != members:
        raise ValueError("the combiner was fitted to another number of members")
    fused = np.empty(len(activations))
    for row in range(len(activations)):
        total = form[0, 0]
        for first in range(1, members + 1):
            slope = form[0, first]
            for second in range(first, members + 1):
                slope += form[first, second] * activations[row, second - 1]
            total += slope * activations[row, first - 1]
        fused[row] = total
    return fused
