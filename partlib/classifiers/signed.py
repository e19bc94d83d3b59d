"""Classifiers that say how strongly they reject a window, as well as how strongly they accept."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from partlib.arrays import Floats, Gray
from partlib.classifiers.protocol import Classifier
from partlib.estimator import learned
from partlib.search.grid import REJECTED, Grid

_TYPICAL_LOG_ODDS = 3.0


@dataclass(kw_only=True, eq=False)
class SignedClassifier(Classifier):
    """Accepts the windows whose activation is above 0. A subclass writes `signed_map`."""

    typical_: float = learned()
    """The activation of a typical training positive, which `_fit` sets by `_calibrate`."""

    @abstractmethod
    def signed_map(self, image: Gray, grid: Grid) -> Floats:
        """Every window's activation, negative ones too; `REJECTED` if there is nothing to judge."""

    def activation_map(self, image: Gray, grid: Grid) -> Floats:
        activations = self.signed_map(image, grid)
        return np.where(activations > 0, activations, REJECTED)

    def _calibrate(self, positive_activations: Floats) -> None:
        self.typical_ = float(np.median(np.abs(positive_activations))) or 1.0

    def confidence(self, activations: Floats) -> Floats:
        """Scores on which a typical training positive gets 0.95.

        The scale of a vote or of a perceptron differs from fit to fit, and a threshold that was
        chosen on one fit has to suit another.
        """
        return super().confidence(activations * (_TYPICAL_LOG_ODDS / self.typical_))
