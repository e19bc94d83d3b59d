"""The measures of section 3.3 of the 2004 paper, at one threshold and over all of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from partlib.arrays import Floats

_WEAK_SCORE = 0.01


@dataclass(frozen=True, eq=False)
class Counts:
    """Correct and false detections: numbers at one threshold, or arrays along a curve.

    A ratio of nothing to nothing is 0.

    >>> float(Counts(objects=4, correct=3, false=1).f_measure)
    0.75
    """

    objects: Any
    correct: Any
    false: Any

    @property
    def recall(self) -> Any:
        """The share of the objects that were found (equations 3 and 5)."""
        return self.correct / np.maximum(self.objects, 1)

    @property
    def precision(self) -> Any:
        """The share of the detections that are correct (equation 6)."""
        return self.correct / np.maximum(self.correct + self.false, 1)

    @property
    def f_measure(self) -> Any:
        """The harmonic mean of recall and precision (equation 8)."""
        return 2 * self.correct / np.maximum(self.objects + self.correct + self.false, 1)

    def false_positive_rate(self, negative_windows: int) -> Any:
        """False detections per negative window searched (equation 4)."""
        return self.false / negative_windows


@dataclass(frozen=True, eq=False)
class Curve(Counts):
    """The counts at every distinct score, from the highest threshold to the lowest."""

    thresholds: Floats

    @property
    def best_f_measure(self) -> float:
        """The highest F-measure at any threshold."""
        return float(self.f_measure.max(initial=0))

    @property
    def best_threshold(self) -> float:
        """The highest threshold that reaches the best F-measure."""
        return float(self.thresholds[self.f_measure.argmax()]) if len(self.thresholds) else 1.0

    @property
    def equal_error_recall(self) -> float:
        """Recall where it equals precision, at as many detections as there are objects.

        Tied scores are crossed in a straight line. A curve that ends sooner gives its last recall.
        """
        reported, recall = np.r_[0, self.correct + self.false], np.r_[0, self.recall]
        return float(np.interp(self.objects, reported, recall))

    @property
    def average_precision(self) -> float:
        """COCO's measure, the best precision at or past each of 101 recalls, averaged."""
        envelope = np.r_[np.maximum.accumulate(self.precision[::-1])[::-1], 0]
        return float(envelope[self.recall.searchsorted(np.linspace(0, 1, 101))].mean())

    @property
    def may_be_cut(self) -> bool:
        """Whether a threshold may have kept weak detections out, and so lowered the measures.

        It has not if every object was found, or if some detection scores 0.01 or less.
        """
        is_complete = self.correct.max(initial=0) == self.objects
        return not is_complete and bool(self.thresholds.min(initial=1) > _WEAK_SCORE)
