"""Classifiers that say how strongly they reject a window, as well as how strongly they accept."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from partlib.base.arrays import Floats, Gray
from partlib.classifiers.protocol import Classifier
from partlib.search.grid import REJECTED, Grid


@dataclass(kw_only=True, eq=False)
class SignedClassifier(Classifier):
    """Accepts the windows whose activation is above 0. A subclass writes `signed_map`."""

    @abstractmethod
    def signed_map(self, image: Gray, grid: Grid) -> Floats:
        """Every window's activation, negative ones too; `REJECTED` if there is nothing to judge."""

    def activation_map(self, image: Gray, grid: Grid) -> Floats:
        activations = self.signed_map(image, grid)
        return np.where(activations > 0, activations, REJECTED)
