"""Choosing the operating point on held-out examples, and reporting how it did there."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from partlib.arrays import Floats
from partlib.estimator import Estimator
from partlib.evaluation.matching import Evaluation

UNVALIDATED_THRESHOLD = 0.9
_PRIOR_OBJECTS = 20  # it takes this many held-out objects to outweigh that value
_EDGE = 1e-9


@dataclass(kw_only=True, eq=False)
class Validation(Estimator):
    """How a twin of the model, trained without the held-out examples, did on them.

    The threshold was chosen on the same examples, so `correct` and `false` flatter a little.
    """

    images: int
    objects: int
    correct: int
    false: int
    average_precision: float
    """At an intersection over union of 0.5."""
    composed: bool
    """Whether the images were pasted together from crops."""

    @classmethod
    def of(cls, evaluation: Evaluation, threshold: float, composed: bool) -> Self:
        """The summary of an evaluation at a threshold."""
        counts = evaluation.at(threshold)
        return cls(
            images=len(evaluation.objects),
            objects=counts.objects,
            correct=counts.correct,
            false=counts.false,
            average_precision=evaluation.curve().average_precision,
            composed=composed,
        )


def choose_threshold(evaluation: Evaluation) -> float:
    """The middle, in log-odds, of the thresholds that come within a point of the best F-measure.

    The best threshold itself sits on the edge of one example, where the next one falls off.
    With few objects to go by, the choice leans toward `UNVALIDATED_THRESHOLD`.
    """
    curve = evaluation.curve()
    if curve.best_f_measure == 0:
        return UNVALIDATED_THRESHOLD
    log_odds = _log_odds(curve.thresholds)
    # Each count holds down to the next score; the last one, down to a clear "no".
    log_odds = np.append(log_odds, -abs(log_odds[-1]))
    good = np.flatnonzero(curve.f_measure >= curve.best_f_measure - 0.01)
    high, low = log_odds[good[0]], log_odds[good[-1] + 1]
    usual = _log_odds(UNVALIDATED_THRESHOLD)
    chosen = np.average([(low + high) / 2, usual], weights=[curve.objects, _PRIOR_OBJECTS])
    return float(1 / (1 + np.exp(-round(chosen, 2))))


def _log_odds(scores: ArrayLike) -> Floats:
    inside = np.clip(scores, _EDGE, 1 - _EDGE)
    return np.log(inside / (1 - inside))
