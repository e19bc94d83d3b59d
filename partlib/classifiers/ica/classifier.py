"""The steps of section 2 in order: basis images, normalized dot products, AdaBoost."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from partlib.arrays import Floats, Gray, Shape
from partlib.classifiers.boosting import AdaBoost
from partlib.classifiers.ica.basis import Basis
from partlib.classifiers.ica.correlation import Correlator
from partlib.classifiers.signed import SignedClassifier
from partlib.errors import PartlibError
from partlib.estimator import learned
from partlib.search.grid import REJECTED, Grid


@dataclass(kw_only=True, eq=False)
class IcaClassifier(SignedClassifier):
    """Compares a whole window with each basis image, and classifies the results with AdaBoost."""

    step: Shape = (2, 4)
    basis: Basis = field(default_factory=Basis)
    boosting: AdaBoost = field(default_factory=AdaBoost)

    basis_: Basis = learned()
    boosting_: AdaBoost = learned()

    def _fit(self, positives: Gray, negatives: Gray) -> None:
        from threadpoolctl import threadpool_limits

        vars(self).pop("correlator", None)
        self.basis_ = replace(self.basis, random_state=self.random_state).fit(positives)
        labels = np.arange(len(positives) + len(negatives)) < len(positives)
        with threadpool_limits(1, "blas"):  # many small products, which threads only slow down
            features = [self.basis_.features(crops) for crops in (positives, negatives)]
            self.boosting_ = replace(self.boosting).fit(np.concatenate(features), labels)
        if len(self.boosting_.votes_) == 0:
            raise PartlibError("no feature tells the positive crops from the negative ones")
        self._calibrate(self.boosting_.activations(features[0]))

    @cached_property
    def correlator(self) -> Correlator:
        """Computes the features of all the windows of an image."""
        return Correlator(self.basis_.images_, self.step)

    def signed_map(self, image: Gray, grid: Grid) -> Floats:
        activations = np.full(grid.shape, REJECTED)
        for places, features in self.correlator.features(image, grid):
            activations.flat[places] = self.boosting_.activations(features)
        return activations
