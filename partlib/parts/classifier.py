"""The steps of section 2 in order: points, parts, features, SNoW."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

from partlib.arrays import Floats, Gray, Ints
from partlib.classifier import WindowClassifier
from partlib.errors import PartlibError
from partlib.estimator import Shapes, learned
from partlib.parts.activation import PartMap
from partlib.parts.features import Bins, window_features
from partlib.parts.points import cut_patches, fit_points, foerstner, interest_points
from partlib.parts.snow import Snow
from partlib.parts.vocabulary import (
    NO_PART,
    build_vocabulary,
    match_parts,
    patch_similarity,
    shifted_rows,
)
from partlib.search import Grid


@dataclass(kw_only=True, eq=False)
class PartClassifier(WindowClassifier):
    """Describes a window by its parts and their relations, and classifies that with SNoW."""

    derivative_sigma: float = 1.0
    integration_sigma: float = 3.0
    roundness: float = 0.4
    spacing: int = 2
    relocate: bool = False
    patches_per_image: float = 8.0
    patch_size: int = 13
    max_shift: int = 2
    cluster_threshold: float = 0.80
    min_cluster_size: int = 1
    match_fraction: float = 0.5
    match_threshold: float = 0.75
    distance_step: float = 17.0
    distance_bins: int = 5
    direction_bins: int = 4
    whole_patch: bool = True
    vocabulary_images: int = 50
    vocabulary_negatives: int = 0
    training_images: int | None = None
    order: Literal["shuffled", "negatives first", "positives first"] = "shuffled"
    snow: Snow = field(default_factory=Snow)

    strength_threshold_: float = learned()
    patches_: Gray = learned()
    sizes_: Ints = learned()
    snow_: Snow = learned()

    adjustable: ClassVar[tuple[str, ...]] = ("step", "match_fraction", "match_threshold")

    def split(self, positive_count: int, negative_count: int) -> tuple[Ints, Ints, Ints]:
        """The seed's draw: vocabulary positives, vocabulary negatives, and the training order.

        All three index the positives followed by the negatives.
        """
        rng = np.random.default_rng(self.random_state)
        objects = rng.permutation(positive_count)
        others = positive_count + rng.permutation(negative_count)
        samples, objects = np.split(objects, [min(self.vocabulary_images, -(-positive_count // 3))])
        extras, others = np.split(others, [self.vocabulary_negatives])
        objects, others = objects[: self.training_images], others[: self.training_images]
        orders = {
            "shuffled": rng.permutation(np.r_[objects, others]),
            "negatives first": np.r_[others, objects],
            "positives first": np.r_[objects, others],
        }
        return samples, extras, orders[self.order]

    def _fit(self, positives: Gray, negatives: Gray) -> None:
        crops = np.concatenate([positives, negatives])
        samples, extras, training = self.split(len(positives), len(negatives))
        self.fit_vocabulary(crops[samples], crops[extras])
        examples = [window_features(self.find_parts(crop), self.bins) for crop in crops[training]]
        self.snow_ = replace(self.snow).fit(examples, training < len(positives))

    def fit_vocabulary(self, samples: Gray, extras: Gray) -> None:
        """Set the least strength by the positive `samples`, then make parts of all the crops."""
        strengths = np.sort(np.concatenate([self.points(crop, 0.0)[1] for crop in samples]))
        wanted = round(self.patches_per_image * len(samples))
        self.strength_threshold_ = float(
            np.r_[strengths[:1] / 2, strengths, 0][max(len(strengths) - wanted, 0)]
        )
        patches = np.concatenate([self.find_patches(crop)[1] for crop in [*samples, *extras]])
        if len(patches) < max(2, self.min_cluster_size):
            raise PartlibError("the positive crops have too few interest points to make parts from")
        similarity = patch_similarity(patches, patches, self.max_shift)
        members, self.sizes_ = build_vocabulary(
            similarity, self.cluster_threshold, self.min_cluster_size
        )
        self.patches_ = patches[members]

    def points(self, image: Gray, threshold: float) -> tuple[Ints, Floats]:
        """The `x, y` and the strength of a prepared image's interest points, left to right."""
        scales, margin = (self.derivative_sigma, self.integration_sigma), self.patch_size // 2
        strength, roundness = foerstner(image, *scales)
        points = interest_points(
            strength * (roundness > self.roundness), threshold, self.spacing, margin
        )
        strengths = strength[points[:, 1], points[:, 0]]
        if self.relocate:
            places = np.rint(fit_points(image, points, *scales)[0])
            points = places.clip(margin, np.array(image.T.shape) - 1 - margin).astype(int)
        order = np.lexsort(points.T[::-1])
        return points[order], strengths[order]

    def find_patches(self, image: Gray) -> tuple[Ints, Gray]:
        """The interest points of a prepared image, and the patch around each."""
        points = self.points(image, self.strength_threshold_)[0]
        return points, cut_patches(image, points, self.patch_size)

    def find_parts(self, image: Gray) -> Ints:
        """Rows of `x, y, part` for the interest points that match a part, left to right."""
        points, patches = self.find_patches(image)
        batches = np.array_split(patches, len(patches) // 512 + 1)  # to bound memory
        parts = np.concatenate([self.match(batch) for batch in batches])
        return np.column_stack([points, parts])[parts != NO_PART]

    def match(self, patches: Gray) -> Ints:
        """The part that each patch counts as, or `NO_PART`."""
        similarity = patch_similarity(patches, self._shifted_, self.max_shift)
        return match_parts(similarity, self.sizes_, self.match_fraction, self.match_threshold)

    def part_map(self, parts: Ints, grid: Grid) -> PartMap:
        """The activation map of parts that are already found."""
        return PartMap(parts, grid, self.snow_, self.bins, self.margin)

    def activation_map(self, image: Gray, grid: Grid) -> Floats:
        return self.part_map(self.find_parts(image), grid).activations

    @property
    def bins(self) -> Bins:
        """The relations, as `window_features` takes them."""
        return float(self.distance_step), self.distance_bins, self.direction_bins

    @property
    def margin(self) -> int:
        """How far inside a window's edge a part's centre must be."""
        return self.patch_size // 2 if self.whole_patch else 0

    @cached_property
    def _shifted_(self) -> list[Floats]:
        return shifted_rows(self.patches_, self.max_shift)

    def shapes(self) -> Shapes:
        return {"sizes_": (-1,), "patches_": (self.sizes_.sum(), self.patch_size, self.patch_size)}
