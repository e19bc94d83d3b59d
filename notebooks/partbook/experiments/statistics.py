"""Two kinds of uncertainty: how single runs differ, and how well their mean is known.

A paper's *number* came from one run on the same images as ours, so it is judged against the
*spread* of our runs. A claimed *effect* is about the method, so it is judged by an *interval*
from a bootstrap that redraws both the seeds and the test images. A given number of images or of
seeds is always redrawn in the same ways, which makes the difference of two estimates paired.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
import scipy
from numpy.typing import ArrayLike

from partbook.experiments.runs import Runs, evaluations
from partlib.arrays import Floats
from partlib.evaluation.curves import Counts
from partlib.evaluation.matching import Evaluation

RESAMPLES = 1000
LEVEL = 0.95

Unit = Literal["%", "points", ""]
Measure = Callable[[Counts], Floats]
"""From counts with thresholds along the last axis, highest first, to one value for each curve."""


def format_value(value: float, unit: Unit, suffix: bool = True) -> str:
    """A share as a percentage, a difference of shares as signed points, or a plain number.

    >>> format_value(0.7708, "%"), format_value(-0.004, "points"), format_value(147802, "")
    ('77.1%', '−0.4 points', '147,802')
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
    """A measure of each run, and their mean in each redraw. Prints with the mean's interval."""

    runs: Floats
    redrawn: Floats
    unit: Unit = "%"

    @property
    def value(self) -> float:
        """The mean over the runs."""
        return float(self.runs.mean())

    @property
    def low(self) -> float:
        """The lower end of the mean's interval."""
        return float(np.quantile(self.redrawn, (1 - LEVEL) / 2, method="inverted_cdf"))

    @property
    def high(self) -> float:
        """The upper end of the mean's interval."""
        return float(np.quantile(self.redrawn, (1 + LEVEL) / 2, method="inverted_cdf"))

    @property
    def spread(self) -> tuple[float, float]:
        """Where one more run on the same images will fall: Student's prediction interval."""
        count = len(self.runs)
        if count == 1:
            return self.value, self.value
        deviation = self.runs.std(ddof=1) * np.sqrt(1 + 1 / count)
        reach = scipy.stats.t.ppf((1 + LEVEL) / 2, count - 1) * deviation
        ends = np.clip([self.value - reach, self.value + reach], *_RANGES[self.unit])
        return float(ends[0]), float(ends[1])

    @property
    def short(self) -> str:
        """The mean alone."""
        return format_value(self.value, self.unit)

    @property
    def with_spread(self) -> str:
        """As in `77.1% (single runs 72.4 to 81.6)`."""
        return self._with(*self.spread, "single runs ")

    def __repr__(self) -> str:
        return self._with(self.low, self.high)

    def __sub__(self, other: "Estimate") -> "Estimate":
        unit: Unit = "points" if self.unit else ""
        return Estimate(self.runs - other.runs, self.redrawn - other.redrawn, unit)

    def _with(self, low: float, high: float, kind: str = "") -> str:
        ends = [format_value(end, self.unit, suffix=False) for end in (low, high)]
        return self.short if ends[0] == ends[1] else f"{self.short} ({kind}{' to '.join(ends)})"


_RANGES = {"%": (0, 1), "points": (-1, 1), "": (-np.inf, np.inf)}


@cache
def redraws(count: int, of: Literal["images", "seeds"] = "images") -> Floats:
    """How often each one is drawn, a row for each redraw, under a first row of ones."""
    rng = np.random.default_rng([count, len(of)])
    weights = np.vstack([np.ones(count), rng.multinomial(count, [1 / count] * count, RESAMPLES)])
    weights.flags.writeable = False
    return weights


def from_redraws(values: ArrayLike, unit: Unit = "%") -> Estimate:
    """From a statistic of shape `(seeds, rows of redraws(images))`."""
    by_seed = np.asarray(values, float)
    means = np.vecdot(redraws(len(by_seed), "seeds"), by_seed.T) / len(by_seed)
    return Estimate(by_seed[:, 0], means[1:], unit)


def over_seeds(values: ArrayLike, unit: Unit = "") -> Estimate:
    """For a value of each seed that involves no test image."""
    return from_redraws(np.repeat(np.reshape(values, (-1, 1)), RESAMPLES + 1, axis=1), unit)


def exact(value: float, unit: Unit = "") -> Estimate:
    """A value that leaves nothing to chance, such as a count of windows."""
    return over_seeds([value], unit)


def ratio(counts: ArrayLike, totals: ArrayLike, unit: Unit = "%") -> Estimate:
    """`counts.sum() / totals.sum()` of each seed, for arrays of shape `(seeds, images)`."""
    above, below = np.broadcast_arrays(np.atleast_2d(counts), totals)
    weights = redraws(above.shape[-1]).T
    return from_redraws((above @ weights) / np.maximum(below @ weights, 1e-12), unit)


def best_f_measure(counts: Counts) -> Floats:
    """The highest F-measure at any threshold."""
    return counts.f_measure.max(axis=-1, initial=0)


def highest_recall(counts: Counts) -> Floats:
    """Recall with no threshold."""
    return counts.recall.max(axis=-1, initial=0)


def precision_at_highest_recall(counts: Counts) -> Floats:
    """Precision at the highest threshold that reaches the highest recall."""
    is_highest = counts.correct == counts.correct.max(axis=-1, keepdims=True, initial=0)
    return (counts.precision * is_highest).max(axis=-1, initial=0)


def equal_error_recall(counts: Counts) -> Floats:
    """Recall at as many detections as there are objects, as `Curve.equal_error_recall`."""
    reported, recall = (
        np.insert(n, 0, 0, -1) for n in (counts.correct + counts.false, counts.recall)
    )
    return np.array([*map(np.interp, counts.objects[:, 0], reported, recall)])


def estimate(runs: Runs, measure: Measure = best_f_measure) -> Estimate:
    """A measure of the whole curve, for one run of each seed."""
    return from_redraws([measure(_redrawn(each, _corners(each))) for each in evaluations(runs)])


def estimate_at(runs: Runs, threshold: float, measure: str = "f_measure") -> Estimate:
    """`recall`, `precision` or `f_measure` at one threshold, for one run of each seed."""
    counts = (_redrawn(each, np.array([threshold])) for each in evaluations(runs))
    return from_redraws([getattr(each, measure)[:, 0] for each in counts])


def _corners(evaluation: Evaluation) -> Floats:
    """The curve's thresholds, without those inside a stretch of false detections."""
    whole = evaluation.curve()
    rises = np.diff(whole.correct, prepend=0) > 0
    return whole.thresholds[rises | np.append(rises, True)[1:]]


def _redrawn(evaluation: Evaluation, thresholds: Floats) -> Counts:
    """Arrays of shape `(redraws, thresholds)`, for thresholds in falling order."""
    images = len(evaluation.objects)
    first_passed = np.searchsorted(-thresholds, -evaluation.scores)
    tally = np.zeros((2, images, len(thresholds) + 1))
    np.add.at(tally, (evaluation.is_correct.astype(int), evaluation.images, first_passed), 1)
    false, correct = redraws(images) @ tally.cumsum(axis=2)[..., :-1]
    return Counts((redraws(images) @ evaluation.objects)[:, None], correct, false)
