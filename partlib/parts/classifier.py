"""The steps of section 2 in order: points, parts, features, SNoW."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np

from partlib.arrays import Bools, Floats, Gray, Ints, Shape
from partlib.classifier import WindowClassifier
from partlib.errors import PartlibError
from partlib.estimator import Shapes, learned
from partlib.parts import vocabulary
from partlib.parts.activation import PartMap
from partlib.parts.features import window_features
from partlib.parts.points import cut_patches, fit_points, foerstner, interest_points
from partlib.parts.snow import Snow
from partlib.parts.vocabulary import NO_PART, build_vocabulary, match_parts, patch_similarity
from partlib.progress import stop_if_abandoned
from partlib.search import Grid, Neighbourhood


class Points(NamedTuple):
    """The interest points of one image, from left to right."""

    places: Ints
    strengths: Floats
    patches: Gray

    def above(self, threshold: float) -> "Points":
        """Those that are stronger than `threshold`."""
        return Points._make(column[self.strengths > threshold] for column in self)


@dataclass(kw_only=True, eq=False)
class PartClassifier(WindowClassifier):
    """Describes a window by its parts and their relations, and classifies that with SNoW.

    The defaults are the paper's values where it gives them. Elsewhere they are the reading that
    fits its tables best, which is not the one that detects best.

    Parameters
    ----------
    derivative_sigma, integration_sigma, box
        As for `foerstner`.
    roundness : float
        The least that an interest point must have.
    spacing : int
        As for `interest_points`.
    relocate : bool
        Whether a point moves to the intersection or the centre that `fit_points` gives.
    significance : float
        A point is kept only if one of those two fits is this many times as close as the other.
    relative_strength : bool
        Whether strength is measured against the image's mean, or in grey levels.
    patches_per_image : float
        The least strength is set so that the vocabulary's positives average this many points.
    patch_size, max_shift, shifts
        As for `cut_patches` and `patch_similarity`.
    cluster_threshold, min_cluster_size
        As for `build_vocabulary`.
    match_fraction, match_threshold
        As for `match_parts`.
    distance_step, distance_bins, direction_bins
        The bins of `relation`. With none there are no relations.
    whole_patch : bool
        A part is in a window when its whole patch is; otherwise when its centre is.
    vocabulary_images : int
        Positives set aside to make the vocabulary; at most a third of those given.
    vocabulary_start : int or None
        The first of them, counted from the end if negative. With None, the seed draws them.
    vocabulary_negatives : int
        Negatives set aside to add their patches to it.
    training_images : int, optional
        Train on at most this many of the remaining crops of each class.
    order : {"negatives first", "positives first", "shuffled"}
        In which SNoW sees the classes. Within a class, the seed always shuffles.
    snow : Snow
    seen_parts_only : bool
        Whether parts that no training crop showed are left out of the search (footnote 6).
    fixed_neighbourhood : bool, optional
        Whether suppression's neighbourhood has one size in the original image at every scale, as
        section 2.4.2 has it, or grows with the window. Left out it is fixed, unless the classifier
        learned from scenes, whose objects may be many times the window's size.

    Attributes
    ----------
    strength_threshold_ : float
    patches_ : (n, size, size) array
        The vocabulary, grouped by part, largest part first.
    sizes_ : (parts,) array of int
        How many patches each part has.
    searched_ : (parts,) array of bool
        Which parts are looked for.
    snow_ : Snow
    """

    derivative_sigma: float = 1.0
    integration_sigma: float = 4.0
    box: bool = True
    roundness: float = 0.4
    spacing: int = 3
    relocate: bool = True
    significance: float = 1.0
    relative_strength: bool = True
    patches_per_image: float = 8.0
    patch_size: int = 13
    max_shift: int = 2
    shifts: vocabulary.Shifts = "overlap"
    cluster_threshold: float = 0.80
    min_cluster_size: int = 1
    match_fraction: float = 0.5
    match_threshold: float = 0.75
    distance_step: float = 17.0
    distance_bins: int = 5
    direction_bins: int = 4
    whole_patch: bool = True
    vocabulary_images: int = 50
    vocabulary_start: int | None = -50
    vocabulary_negatives: int = 0
    training_images: int | None = None
    order: Literal["shuffled", "negatives first", "positives first"] = "negatives first"
    snow: Snow = field(default_factory=lambda: Snow(always_on=False))
    seen_parts_only: bool = True
    fixed_neighbourhood: bool | None = None

    strength_threshold_: float = learned()
    patches_: Gray = learned()
    sizes_: Ints = learned()
    searched_: Bools = learned()
    snow_: Snow = learned()

    adjustable: ClassVar = ("step", "match_fraction", "match_threshold", "fixed_neighbourhood")

    def split(self, positive_count: int, negative_count: int) -> tuple[Ints, Ints, Ints]:
        """The seed's draw: vocabulary positives, vocabulary negatives, and the training order.

        All three index the positives followed by the negatives.
        """
        rng = np.random.default_rng(self.random_state)
        objects = rng.permutation(positive_count)
        others = positive_count + rng.permutation(negative_count)
        count, start = min(self.vocabulary_images, -(-positive_count // 3)), self.vocabulary_start
        samples = objects[:count] if start is None else np.arange(positive_count)[start:][:count]
        objects = objects[~np.isin(objects, samples)]
        extras, others = np.split(others, [self.vocabulary_negatives])
        classes = [objects[: self.training_images], others[: self.training_images]]
        training = np.concatenate(classes[::-1] if self.order == "negatives first" else classes)
        return samples, extras, rng.permutation(training) if self.order == "shuffled" else training

    def _fit(self, positives: Gray, negatives: Gray) -> None:
        crops = np.concatenate([positives, negatives])
        samples, extras, training = self.split(len(positives), len(negatives))
        self.fit_vocabulary(*([*map(self.find_points, crops[some])] for some in (samples, extras)))
        self.fit_snow(self._parts_of(crops[training]), training < len(positives))

    def fit_scenes(self, scenes: Any, window: Shape) -> Self:
        self.fixed_neighbourhood = bool(self.fixed_neighbourhood)
        return super().fit_scenes(scenes, window)

    def fit_vocabulary(self, samples: list[Points], extras: list[Points]) -> None:
        """Set the least strength by the positive `samples`, then make parts of all the patches."""
        strongest_first = -np.sort(-np.concatenate([each.strengths for each in samples]))
        if len(strongest_first) < 2:
            raise PartlibError("the positive crops have too few interest points to make parts from")
        too_weak = strongest_first[round(self.patches_per_image * len(samples)) :]
        least = self.strength_threshold_ = float(np.r_[too_weak, strongest_first[-1] / 2][0])
        patches = np.concatenate([each.above(least).patches for each in samples + extras])
        similarity = patch_similarity(patches, patches, self.max_shift, self.shifts)
        members, sizes = build_vocabulary(similarity, self.cluster_threshold, self.min_cluster_size)
        self.patches_, self.sizes_, self.searched_ = patches[members], sizes, sizes > 0

    def fit_snow(self, parts: list[Ints], labels: Bools) -> None:
        """Learn from the parts of each training crop."""
        self.snow_ = replace(self.snow).fit([window_features(p, self.bins) for p in parts], labels)
        seen = np.concatenate(parts)[:, 2]
        if self.seen_parts_only and len(seen):
            self.searched_ = np.isin(np.arange(len(self.sizes_)), seen)
            vars(self).pop("_shifted_", None)

    def find_points(self, image: Gray, threshold: float = 0.0) -> Points:
        """The interest points of a prepared image, with the patch around each."""
        stop_if_abandoned()
        scales = self.derivative_sigma, self.integration_sigma, self.box
        strength, roundness = foerstner(image, *scales)
        strength *= roundness > self.roundness
        if self.relative_strength:
            strength /= strength.mean() + 1e-12
        margin = self.patch_size // 2
        places = interest_points(strength, threshold, self.spacing, margin)
        strengths = strength[places[:, 1], places[:, 0]]
        if self.relocate or self.significance > 1:
            fitted, circularity = fit_points(image, places, *scales)
            strengths *= np.maximum(circularity, 1 / circularity) >= self.significance
            inside = np.rint(fitted).clip(margin, np.array(image.T.shape) - 1 - margin).astype(int)
            places = inside if self.relocate else places
        order = np.lexsort(places.T[::-1])
        patches = cut_patches(image, places[order], self._cut_size)
        return Points(places[order], strengths[order], patches).above(threshold)

    def find_parts(self, image: Gray) -> Ints:
        """Rows of `x, y, part` for the interest points that match a part, left to right."""
        return self._parts_of([image])[0]

    def _parts_of(self, images: Gray | list[Gray]) -> list[Ints]:
        found = [self.find_points(image, self.strength_threshold_) for image in images]
        patches = np.concatenate([each.patches for each in found])  # faster than crop by crop
        batches = np.array_split(patches, len(patches) // 512 + 1)  # to bound memory
        rule = self._shifted_, self.max_shift, self.shifts
        parts = np.concatenate([self.match(patch_similarity(batch, *rule)) for batch in batches])
        own = zip(found, np.split(parts, np.cumsum([len(f.places) for f in found])), strict=False)
        return [np.column_stack([each.places, part])[part != NO_PART] for each, part in own]

    def match(self, similarity: Floats) -> Ints:
        """Each patch's part or `NO_PART`, from its similarity to the `searched_` parts' patches."""
        sizes, numbers = self.sizes_[self.searched_], np.flatnonzero(self.searched_)
        best = match_parts(similarity, sizes, self.match_fraction, self.match_threshold)
        return np.where(best == NO_PART, NO_PART, numbers[best])

    def part_map(self, parts: Ints, grid: Grid) -> PartMap:
        """The activation map of parts that are already found."""
        return PartMap(parts, grid, self.snow_, self.bins, self.margin)

    def activation_map(self, image: Gray, grid: Grid) -> Floats:
        return self.part_map(self.find_parts(image), grid).activations

    @property
    def bins(self) -> tuple[float, int, int]:
        """The relations, as `window_features` takes them."""
        return float(self.distance_step), self.distance_bins, self.direction_bins

    @property
    def margin(self) -> int:
        """How far inside a window's edge a part's centre must be."""
        return self.patch_size // 2 if self.whole_patch else 0

    @property
    def neighbourhood(self) -> Neighbourhood:
        own, (height, width) = Neighbourhood(), self.window_
        fixed = Neighbourhood(own.width * width, own.height * height, in_pixels=True)
        return own if self.fixed_neighbourhood is False else fixed

    @property
    def _cut_size(self) -> int:
        return self.patch_size + 2 * self.max_shift * (self.shifts == "surroundings")

    @cached_property
    def _shifted_(self) -> list[Floats]:
        patches = self.patches_[self.searched_.repeat(self.sizes_)]
        return vocabulary.shifted_rows(patches, self.max_shift, self.shifts)

    def shapes(self) -> Shapes:
        if self.integration_sigma < 0:
            raise PartlibError("integration_sigma is negative")
        parts, side = (len(self.sizes_),), self._cut_size
        return {"sizes_": parts, "searched_": parts, "patches_": (self.sizes_.sum(), side, side)}
