"""Intervals by a paired bootstrap over test images.

A set of a given size is always redrawn in the same ways. So the difference of two estimates
on one test set is paired, while estimates on sets of different sizes are independent.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from operator import attrgetter
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from partbook.experiments.runs import Runs, evaluations
from partlib.arrays import Floats
from partlib.evaluation.curves import Counts, Curve
from partlib.evaluation.matching import Evaluation

RESAMPLES = 1000
LEVEL = 0.95

Unit = Literal["%", "points", ""]


def spell(value: float, unit: Unit, suffix: bool = True) -> str:
    """A share as a percentage, a difference of shares as signed points, or a plain number.

    >>> spell(0.7708, "%"), spell(-0.004, "points"), spell(147802, ""), spell(8.276, "")
    ('77.1%', '−0.4 points', '147,802', '8.28')
    """
    if unit == "%":
        text = f"{100 * value:z.1f}" + "%" * suffix
    elif unit == "points":
        text = f"{100 * value:+z.1f}" + " points" * suffix
    else:
        text = f"{value:z,.0f}" if value == round(value) or abs(value) >= 100 else f"{value:z.2f}"
    return text.replace("-", "−")


@dataclass(frozen=True, eq=False)
class Estimate:
    """A value and what it becomes in each redraw. Prints as `77.1% (72.4 to 81.6)`."""

    value: float
    redrawn: Floats
    unit: Unit = "%"

    @property
    def low(self) -> float:
        """The interval's lower end."""
        return float(np.quantile(self.redrawn, (1 - LEVEL) / 2, method="inverted_cdf"))

    @property
    def high(self) -> float:
        """The interval's upper end."""
        return float(np.quantile(self.redrawn, (1 + LEVEL) / 2, method="inverted_cdf"))

    @property
    def short(self) -> str:
        """The value without its interval."""
        return spell(self.value, self.unit)

    def __sub__(self, other: "Estimate") -> "Estimate":
        unit: Unit = "points" if self.unit else ""
        return Estimate(self.value - other.value, self.redrawn - other.redrawn, unit)

    def __repr__(self) -> str:
        if len(self.redrawn) == 1:
            return self.short
        low, high = (spell(end, self.unit, suffix=False) for end in (self.low, self.high))
        return f"{self.short} ({low} to {high})"


def exact(value: float, unit: Unit = "") -> Estimate:
    """A value that leaves nothing to chance, such as a count of windows."""
    return Estimate(float(value), np.array([value], float), unit)


def over_seeds(values: ArrayLike, unit: Unit = "") -> Estimate:
    """For what involves no test image: the mean over seeds, with their range as the interval."""
    values = np.asarray(values, float)
    return Estimate(float(values.mean()), values, unit)


@cache
def image_weights(images: int) -> Floats:
    """How often each image is drawn, a row per redraw, under a first row that is the set itself."""
    drawn = np.random.default_rng(images).integers(images, size=(RESAMPLES, images))
    counts = [np.bincount(row, minlength=images) for row in drawn]
    weights = np.vstack([np.ones(images), *counts])
    weights.flags.writeable = False
    return weights


def from_weighted(values: ArrayLike, unit: Unit = "%") -> Estimate:
    """From a statistic for each row of `image_weights`, in one row per seed if there are seeds."""
    mean = np.atleast_2d(np.asarray(values, float)).mean(axis=0)
    return Estimate(float(mean[0]), mean[1:], unit)


def ratio(counts: ArrayLike, totals: ArrayLike, unit: Unit = "%") -> Estimate:
    """`counts.sum() / totals.sum()` for arrays of shape `(images,)` or `(seeds, images)`."""
    above, below = np.broadcast_arrays(np.asarray(counts, float), np.asarray(totals, float))
    weights = image_weights(above.shape[-1]).T
    return from_weighted((above @ weights) / np.maximum(below @ weights, 1e-12), unit)


def estimate(runs: Runs, measure: str | Callable[[Curve], float] = "best_f_measure") -> Estimate:
    """The mean over seeds of a measure of the whole curve: a `Curve` property, or a function."""
    take = attrgetter(measure) if isinstance(measure, str) else measure
    return from_weighted([[*map(take, _corner_curves(each))] for each in evaluations(runs)])


def estimate_at(runs: Runs, threshold: float, measure: str = "f_measure") -> Estimate:
    """The mean over seeds of `recall`, `precision` or `f_measure` at one threshold."""
    counts = (_redrawn_counts(each, np.array([threshold])) for each in evaluations(runs))
    return from_weighted([getattr(each, measure)[:, 0] for each in counts])


def highest_recall(curve: Curve) -> float:
    """Recall with no threshold."""
    return float(curve.recall.max(initial=0))


def precision_at_highest_recall(curve: Curve) -> float:
    """Precision at the highest threshold that reaches the highest recall."""
    return float(curve.precision[curve.correct.argmax()]) if len(curve.correct) else 0.0


def _corner_curves(evaluation: Evaluation) -> Iterator[Curve]:
    """Each redraw's curve, without the thresholds inside a stretch of false detections."""
    whole = evaluation.curve()
    rises = np.diff(whole.correct, prepend=0) > 0
    thresholds = whole.thresholds[rises | np.append(rises, True)[1:]]
    counts = _redrawn_counts(evaluation, thresholds)
    for objects, correct, false in zip(counts.objects, counts.correct, counts.false, strict=True):
        yield Curve(objects[0], correct, false, thresholds)


def _redrawn_counts(evaluation: Evaluation, thresholds: Floats) -> Counts:
    """Arrays of shape `(redraws, thresholds)`, for thresholds in falling order."""
    images = len(evaluation.objects)
    first_passed = np.searchsorted(-thresholds, -evaluation.scores)
    tally = np.zeros((2, images, len(thresholds) + 1))
    np.add.at(tally, (evaluation.is_correct.astype(int), evaluation.images, first_passed), 1)
    weights = image_weights(images)
    false, correct = weights @ tally.cumsum(axis=2)[..., :-1]
    return Counts((weights @ evaluation.objects)[:, None], correct, false)
