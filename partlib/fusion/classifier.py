"""The global classifier (section 2), and any classifiers merged into one (section 4)."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal

import numpy as np
from threadpoolctl import threadpool_limits

from partlib.arrays import Floats, Gray, Ints, Shape
from partlib.classifier import WindowClassifier
from partlib.correlation import unit_rows, window_correlations
from partlib.errors import PartlibError
from partlib.estimator import Shapes, learned
from partlib.fusion.boosting import adaboost, gaussian_rules, stump_rules, vote
from partlib.fusion.combiner import Combiner, FixedRule
from partlib.fusion.ica import Basis, basis_images
from partlib.parts import PartClassifier
from partlib.progress import stop_if_abandoned
from partlib.search import REJECTED, Grid

_TYPICAL_LOG_ODDS = 3.0
_RUNS_PER_FOLD = 10  # neighbours are often frames of one video, so they share a fold


@dataclass(kw_only=True, eq=False)
class _SignedClassifier(WindowClassifier):
    """Its map also says how strongly it rejects a window, which it does at 0 and below."""

    step: Shape = (2, 4)

    typical_: float = learned()
    """The activation of a typical training positive."""

    accepts_above: ClassVar[float] = 0.0

    def _calibrate(self, positive_activations: Floats) -> None:
        self.typical_ = float(np.median(np.abs(positive_activations))) or 1.0

    def confidence(self, activations: Floats) -> Floats:
        """Scores on which a typical training positive gets 0.95.

        The scale of a vote or of a perceptron differs from fit to fit, and a threshold that was
        chosen on one fit has to suit another.
        """
        return super().confidence(activations * (_TYPICAL_LOG_ODDS / self.typical_))


@dataclass(kw_only=True, eq=False)
class IcaClassifier(_SignedClassifier):
    """Compares a whole window with each basis image, and classifies the results with AdaBoost.

    Parameters
    ----------
    basis, components
        The kind and the number of images; see `basis_images`.
    sample_size : int
        How many positive crops are drawn to learn them from.
    rounds : int
        As for `adaboost`.
    rule : {"gaussian", "stump"}
        A threshold is where the classes' Gaussians cross, or wherever the error is least.

    Attributes
    ----------
    images_ : (components, height, width) array
    chosen_, thresholds_, votes_ : (rounds,) arrays
        What `adaboost` returned.
    """

    basis: Basis = "infomax"
    components: int = 50
    sample_size: int = 200
    rounds: int = 200
    rule: Literal["gaussian", "stump"] = "gaussian"

    images_: Floats = learned()
    chosen_: Ints = learned()
    thresholds_: Floats = learned()
    votes_: Floats = learned()

    @threadpool_limits.wrap(1, "blas")  # sums in one order, whatever the number of cores
    def _fit(self, positives: Gray, negatives: Gray) -> None:
        rng = np.random.default_rng(self.random_state)
        sample = positives[rng.permutation(len(positives))[: self.sample_size]]
        self.images_ = basis_images(sample, self.components, rng, self.basis)
        stop_if_abandoned()
        features = unit_rows(np.concatenate([positives, negatives])) @ unit_rows(self.images_).T
        labels = np.arange(len(features)) < len(positives)
        rules = gaussian_rules if self.rule == "gaussian" else stump_rules
        self.chosen_, self.thresholds_, self.votes_ = adaboost(features, labels, self.rounds, rules)
        if len(self.votes_) == 0:
            raise PartlibError("no feature tells the positive crops from the negative ones")
        self._calibrate(self.vote(features[labels]))

    def vote(self, features: Floats) -> Floats:
        """The activation for each row of features. A flat window has none, and is rejected."""
        votes = vote(features, self.chosen_, self.thresholds_, self.votes_)
        return np.where(features.any(axis=1), votes, REJECTED)

    def activation_map(self, image: Gray, grid: Grid) -> Floats:
        batches = window_correlations(image, grid, self.images_.reshape(len(self.images_), -1))
        return np.concatenate([self.vote(features) for features in batches]).reshape(grid.shape)

    def shapes(self) -> Shapes:
        if not np.isin(self.chosen_, range(len(self.images_))).all():
            raise PartlibError("a rule is about a basis image that the model lacks")
        rounds = dict.fromkeys(("chosen_", "thresholds_", "votes_"), (len(self.votes_),))
        return {"images_": (-1, *self.window_), **rounds}


@dataclass(kw_only=True, eq=False)
class FusionClassifier(_SignedClassifier):
    """Fits its members, then learns a function γ of their activations (equation 7).

    Parameters
    ----------
    members : sequence of WindowClassifier
        They see this classifier's windows, and its seed is added to theirs.
    combiner : Combiner or FixedRule
    folds : int
        With 1, γ learns from the crops that the members learned from, as in the paper.
        With more, each crop is judged by members that were fitted without its fold.

    Attributes
    ----------
    members_, combiner_
        Fitted copies.
    training_activations_ : (crops, members) array
        What γ learned from: a row for each positive, then for each negative.
    """

    members: Sequence[WindowClassifier] = field(
        default_factory=lambda: (IcaClassifier(), PartClassifier())
    )
    combiner: Combiner | FixedRule = field(default_factory=Combiner)
    folds: int = 1

    members_: tuple[WindowClassifier, ...] = learned()
    combiner_: Combiner | FixedRule = learned()
    training_activations_: Floats = learned()

    def _fit(self, positives: Gray, negatives: Gray) -> None:
        if not self.members or min(len(positives), len(negatives)) < self.folds:
            raise PartlibError(
                f"fusion needs a member, and {self.folds} or more crops of each kind"
            )
        for member in self.members:
            if member.step not in (self.step, type(member).step) or not member.equalized:
                raise PartlibError("set `step` and `equalized` on the fusion, not on its members")
        crops = np.concatenate([positives, negatives])
        labels = np.arange(len(crops)) < len(positives)
        self.members_ = self._fit_members(positives, negatives)
        fold_of = np.concatenate([self._deal(len(positives)), self._deal(len(negatives))])
        activations = np.empty((len(crops), len(self.members)))
        for held in (fold_of == fold for fold in range(self.folds)):
            others = crops[labels & ~held], crops[~labels & ~held]
            members = self._fit_members(*others) if self.folds > 1 else self.members_
            activations[held] = [_crop_activations(members, crop) for crop in crops[held]]
        self.training_activations_ = _rejected_as_zero(activations)
        combiner = replace(self.combiner)
        if isinstance(combiner, Combiner):
            combiner.random_state += self.random_state
        self.combiner_ = combiner.fit(self.training_activations_, labels)
        self._calibrate(self.combiner_(self.training_activations_[labels]))

    def _fit_members(self, positives: Gray, negatives: Gray) -> tuple[WindowClassifier, ...]:
        seeded = (
            replace(member, step=self.step, random_state=self.random_state + member.random_state)
            for member in self.members
        )
        return tuple(member.fit_prepared(positives, negatives, member.mirror) for member in seeded)

    def _deal(self, count: int) -> Ints:
        """Each example's fold, dealt in runs of consecutive ones."""
        return np.arange(count) // max(count // (self.folds * _RUNS_PER_FOLD), 1) % self.folds

    def activation_map(self, image: Gray, grid: Grid) -> Floats:
        maps = [member.activation_map(image, grid) for member in self.members_]
        return fuse(maps, self.combiner_)

    def shapes(self) -> Shapes:
        self.combiner_(self.training_activations_)  # fails unless γ is of this many members
        if {member.window_ for member in self.members_} != {self.window_}:
            raise PartlibError("its members do not share one window")
        return {"training_activations_": (-1, len(self.members_))}


def fuse(maps: Sequence[Floats], combiner: Combiner | FixedRule) -> Floats:
    """Merge activation maps of one shape, window by window (equation 7).

    A window that every member rejects stays rejected, since γ(0, 0) may well be positive.
    """
    activations = np.stack(maps, axis=-1).reshape(-1, len(maps))
    fused = combiner(_rejected_as_zero(activations))
    fused[(activations == REJECTED).all(axis=1)] = REJECTED
    return fused.reshape(maps[0].shape)


def _rejected_as_zero(activations: Floats) -> Floats:
    """The second case of equation 6."""
    return np.where(activations == REJECTED, 0.0, activations)


def _crop_activations(members: Sequence[WindowClassifier], crop: Gray) -> list[float]:
    stop_if_abandoned()
    return [member.activation_map(crop, member.grid(crop)).item() for member in members]
