"""γ, the learned function that merges several activations into one (section 4.2)."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import scipy
from numpy.typing import ArrayLike

from partlib.arrays import Bools, Floats
from partlib.compiling import compiled
from partlib.estimator import Estimator, Shapes, learned


def polynomial_terms(activations: Floats, degree: int = 2) -> Floats:
    """The inputs on which a linear learner learns a polynomial: 1, each α, and each product.

    >>> polynomial_terms(np.array([[2, 3]]))
    array([[1, 2, 3, 4, 6, 9]])
    """
    inputs = np.insert(activations, 0, 1, axis=1)
    first, second = np.triu_indices(inputs.shape[1])
    return inputs if degree == 1 else inputs[:, first] * inputs[:, second]


@compiled
def perceptron(terms: Floats, labels: Bools, epochs: int, rng: np.random.Generator) -> Floats:
    """Learn weights whose sum has each example's sign, by adding in the examples that it misses.

    Parameters
    ----------
    terms : (n, k) array
    labels : (n,) array of bool
    epochs : int
        How often it goes through the examples.
    rng : numpy.random.Generator
        Draws their order.

    Returns
    -------
    weights : (k,) array
    """
    weights = np.zeros(terms.shape[1])
    for _ in range(epochs):
        for example in np.argsort(rng.random(len(terms))):
            sign = 1 if labels[example] else -1
            if sign * (weights * terms[example]).sum() <= 0:
                weights += sign * terms[example]
    return weights


def _logistic_regression(terms: Floats, labels: Bools, penalty: float) -> Floats:
    # Not scikit-learn's, whose import would be a quarter of `partlib train` on a small set.
    signed = terms * np.where(labels, 1, -1)[:, None]
    decay = penalty * (np.arange(terms.shape[1]) > 0)

    def loss(weights: Floats) -> tuple[float, Floats]:
        margins = signed @ weights
        value = np.logaddexp(0, -margins).sum() + decay @ weights**2 / 2
        return value, decay * weights - scipy.special.expit(-margins) @ signed

    return scipy.optimize.minimize(loss, np.zeros(len(decay)), jac=True, tol=1e-8).x


def _spreads(activations: Floats) -> Floats:
    """What to divide each member's activations by, so that the loudest does not drown the rest.

    They are never centred, because 0 is where a member changes its mind.
    """
    return np.where(np.ptp(activations, axis=0) > 0, activations.std(axis=0), 1)


@dataclass(kw_only=True, eq=False)
class Combiner(Estimator):
    """A polynomial in the members' activations that is positive for the object.

    Parameters
    ----------
    degree : {1, 2}
    learner : {"perceptron", "logistic"}
        The paper's perceptron, or logistic regression, whose output is log-odds.
    epochs : int
        As for `perceptron`.
    penalty : float
        Logistic regression's weight decay, on activations scaled to unit variance.
    random_state : int
        Draws the order in which a perceptron sees the examples.

    Attributes
    ----------
    form_ : (members + 1, members + 1) array
        Upper triangular. γ is `v @ form_ @ v`, where `v` is 1 followed by the activations.

    Examples
    --------
    >>> corners = np.array([[-1.0, -1], [1, 1], [-1, 1], [1, -1]])
    >>> Combiner(degree=2).fit(corners, [1, 1, 0, 0])(corners) > 0
    array([ True,  True, False, False])
    """

    degree: Literal[1, 2] = 2
    learner: Literal["perceptron", "logistic"] = "perceptron"
    epochs: int = 100
    penalty: float = 1.0
    random_state: int = 0

    form_: Floats = learned()

    def fit(self, activations: ArrayLike, labels: ArrayLike) -> Self:
        """Learn from finite activations of shape `(n, members)`, and labels of 0 or 1."""
        values, labels = np.asarray(activations, float), np.asarray(labels, bool)
        spreads = np.r_[1, _spreads(values)]
        terms = polynomial_terms(values / spreads[1:], self.degree)
        if self.learner == "perceptron":
            weights = perceptron(
                terms, labels, self.epochs, np.random.default_rng(self.random_state)
            )
        else:
            weights = _logistic_regression(terms, labels, self.penalty)
        form = np.zeros((len(spreads), len(spreads)))
        first, second = np.triu_indices(len(spreads))
        form[first[: len(weights)], second[: len(weights)]] = weights
        self.form_ = form / np.outer(spreads, spreads)
        return self

    def __call__(self, activations: Floats) -> Floats:
        """Equation 7: the fused activation of each row of an `(n, members)` array."""
        constant, linear, quadratic = self.form_[0, 0], self.form_[0, 1:], self.form_[1:, 1:]
        slopes = linear + activations @ quadratic if self.degree == 2 else linear
        return constant + np.vecdot(slopes, activations)

    def shapes(self) -> Shapes:
        return {"form_": (len(self.form_), len(self.form_))}


@dataclass(kw_only=True, eq=False)
class FixedRule(Estimator):
    """A merger that learns nothing, to measure a learned γ against.

    It squashes each member's activation into 0..1, and takes their mean, product or maximum. The
    result is shifted to be 0 where every member's activation is.
    """

    rule: Literal["mean", "product", "maximum"] = "mean"

    spreads_: Floats = learned()

    def fit(self, activations: ArrayLike, labels: ArrayLike | None = None) -> Self:
        """Measure each member's spread. The labels are not used."""
        self.spreads_ = _spreads(np.asarray(activations, float))
        return self

    def __call__(self, activations: Floats) -> Floats:
        """The fused activation of each row of an `(n, members)` array."""
        merge = getattr(np, {"product": "prod", "maximum": "max"}.get(self.rule, self.rule))
        squashed = scipy.special.expit(activations / self.spreads_)
        return merge(squashed, axis=1) - merge(np.full(len(self.spreads_), 0.5))

    def shapes(self) -> Shapes:
        return {"spreads_": (-1,)}
