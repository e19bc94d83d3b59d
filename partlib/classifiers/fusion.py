"""Any classifiers merged into one, window by window (2002 paper, section 4)."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from partlib.arrays import Floats, Gray, Ints, Shape
from partlib.classifiers.combiner import Combiner
from partlib.classifiers.fixed_rule import FixedRule
from partlib.classifiers.ica.classifier import IcaClassifier
from partlib.classifiers.parts.classifier import PartClassifier
from partlib.classifiers.protocol import Classifier
from partlib.classifiers.signed import SignedClassifier
from partlib.errors import PartlibError
from partlib.estimator import learned
from partlib.search.grid import REJECTED, Grid

_RUNS_PER_FOLD = 10  # neighbours are often frames of one video, so they share a fold


def member_maps(members: Sequence[Classifier], image: Gray, grid: Grid) -> Floats:
    """The members' maps along a last axis, with negative activations where a member has them."""
    maps = [
        member.signed_map(image, grid)
        if isinstance(member, SignedClassifier)
        else member.activation_map(image, grid)
        for member in members
    ]
    return np.stack(maps, axis=-1)


def rejected_as_zero(activations: Floats) -> Floats:
    """The second case of equation 6."""
    return np.where(activations == REJECTED, 0.0, activations)


def crop_activations(members: Sequence[Classifier], crops: Gray) -> Floats:
    """What γ is given for each prepared crop, shape `(n, members)`."""
    from threadpoolctl import threadpool_limits

    grid = members[0].grid(crops[0])
    with threadpool_limits(1, "blas"):  # many small products, which threads only slow down
        activations = [member_maps(members, crop, grid)[0, 0] for crop in crops]
    return rejected_as_zero(np.array(activations))


@dataclass(kw_only=True, eq=False)
class FusionClassifier(SignedClassifier):
    """Fits its members, then learns a function γ of their activations (equation 7)."""

    step: Shape = (2, 4)
    members: Sequence[Classifier] = field(
        default_factory=lambda: (IcaClassifier(), PartClassifier())
    )
    """They are fitted with this classifier's step and seed."""
    combiner: Combiner | FixedRule = field(default_factory=Combiner)
    folds: int = 1
    """With 1, γ learns from the crops that the members learned from, as in the paper.
    With more, each crop is judged by members that were fitted without its fold."""

    members_: tuple[Classifier, ...] = learned()
    combiner_: Combiner | FixedRule = learned()
    training_activations_: Floats = learned()
    """What γ learned from: a row for each positive, then for each negative."""

    def _fit(self, positives: Gray, negatives: Gray) -> None:
        if not self.members:
            raise PartlibError("fusion needs at least one member")
        self.members_ = self._fit_members(positives, negatives)
        crops = np.concatenate([positives, negatives])
        self.training_activations_ = (
            self.out_of_fold(positives, negatives, self.folds)
            if self.folds > 1
            else crop_activations(self.members_, crops)
        )
        self.combiner_ = self.fit_combiner(
            self.combiner, self.training_activations_, len(positives)
        )
        self._calibrate(self.combiner_(self.training_activations_[: len(positives)]))

    def fit_combiner(
        self, combiner: Combiner | FixedRule, activations: Floats, positive_count: int
    ) -> Combiner | FixedRule:
        """A copy of `combiner`, fitted with this seed to rows that start with the positives."""
        seed = {"random_state": self.random_state} if isinstance(combiner, Combiner) else {}
        labels = np.arange(len(activations)) < positive_count
        return replace(combiner).set_params(**seed).fit(activations, labels)

    def _fit_members(self, positives: Gray, negatives: Gray) -> tuple[Classifier, ...]:
        return tuple(
            replace(member, step=self.step, random_state=self.random_state).fit_prepared(
                positives, negatives
            )
            for member in self.members
        )

    def out_of_fold(self, positives: Gray, negatives: Gray, folds: int) -> Floats:
        """The activations of prepared positives, then negatives, from members new to each."""
        if min(len(positives), len(negatives)) < folds:
            raise PartlibError(f"{folds} folds need at least {folds} crops of each kind")
        crops = np.concatenate([positives, negatives])
        labels = np.arange(len(crops)) < len(positives)
        fold_of = np.concatenate([_deal(len(positives), folds), _deal(len(negatives), folds)])
        activations = np.empty((len(crops), len(self.members)))
        for fold in range(folds):
            held = fold_of == fold
            members = self._fit_members(crops[labels & ~held], crops[~labels & ~held])
            activations[held] = crop_activations(members, crops[held])
        return activations

    def signed_map(self, image: Gray, grid: Grid) -> Floats:
        maps = member_maps(self.members_, image, grid).reshape(-1, len(self.members_))
        fused = self.combiner_(rejected_as_zero(maps))
        fused[(maps == REJECTED).all(axis=1)] = REJECTED  # γ(0, 0) may well be positive
        return fused.reshape(grid.shape)


def _deal(count: int, folds: int) -> Ints:
    """Each example's fold, dealt in runs of consecutive ones."""
    return np.arange(count) // max(count // (folds * _RUNS_PER_FOLD), 1) % folds
