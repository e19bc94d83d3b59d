"""The steps of section 2 in order: points, parts, features, SNoW."""

from dataclasses import dataclass, field, replace

import numpy as np

from partlib.arrays import Floats, Gray, Ints
from partlib.classifiers.parts.features import Relations, window_features
from partlib.classifiers.parts.forstner import Forstner
from partlib.classifiers.parts.part_map import PartMap
from partlib.classifiers.parts.patches import cut_patches
from partlib.classifiers.parts.vocabulary import NO_PART, Vocabulary
from partlib.classifiers.protocol import Classifier
from partlib.classifiers.snow import Snow
from partlib.errors import PartlibError
from partlib.estimator import learned
from partlib.search.grid import Grid


@dataclass(kw_only=True, eq=False)
class PartClassifier(Classifier):
    """Describes a window by its parts and their relations, and classifies that with SNoW."""

    operator: Forstner = field(default_factory=Forstner)
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    relations: Relations = field(default_factory=Relations)
    snow: Snow = field(default_factory=Snow)
    patch_size: int = 13
    vocabulary_images: int = 50
    """Positives set aside to make the vocabulary; at most a third of those given."""
    vocabulary_negatives: int = 0
    """Negatives set aside to add their patches to it."""
    patches_per_image: float = 8.0
    """The strength threshold is set so that the vocabulary's positives average this many."""
    training_images: int | None = None
    """Train on at most this many of the remaining crops of each class."""
    whole_patch: bool = True
    """A part is in a window when its whole patch is; otherwise when its centre is."""

    vocabulary_: Vocabulary = learned()
    strength_threshold_: float = learned()
    relation_table_: Ints = learned()
    snow_: Snow = learned()

    def split(self, positive_count: int, negative_count: int) -> tuple[Ints, Ints, Ints]:
        """The seed's draw: vocabulary positives, vocabulary negatives, and the training order.

        All three index the positives followed by the negatives.
        """
        rng = np.random.default_rng(self.random_state)
        objects = rng.permutation(positive_count)
        others = positive_count + rng.permutation(negative_count)
        samples, objects = np.split(objects, [min(self.vocabulary_images, -(-positive_count // 3))])
        extras, others = np.split(others, [self.vocabulary_negatives])
        training = np.concatenate([objects[: self.training_images], others[: self.training_images]])
        return samples, extras, rng.permutation(training)

    def _fit(self, positives: Gray, negatives: Gray) -> None:
        crops = np.concatenate([positives, negatives])
        samples, extras, training = self.split(len(positives), len(negatives))
        self.strength_threshold_ = self._strength_threshold(crops[samples])
        sources = [*crops[samples], *crops[extras]]
        patches = np.concatenate([self.patches(crop, self.points(crop)) for crop in sources])
        if len(patches) < 2:
            raise PartlibError("the positive crops have too few interest points to make parts from")
        self.vocabulary_ = replace(self.vocabulary).fit(patches)
        self.relation_table_ = self.relations.table(self.window_)
        examples = [self.features(self.find_parts(crop)) for crop in crops[training]]
        self.snow_ = replace(self.snow).fit(examples, training < len(positives))

    def _strength_threshold(self, samples: Gray) -> float:
        found = [self.operator.points(crop, 0.0, self.patch_size // 2)[1] for crop in samples]
        strongest_first = np.sort(np.concatenate(found))[::-1]
        wanted = round(self.patches_per_image * len(samples))
        if wanted < len(strongest_first):
            return float(strongest_first[wanted])
        return float(strongest_first[-1]) / 2 if len(strongest_first) else 0.0

    def points(self, image: Gray) -> Ints:
        """The `x, y` of a prepared image's interest points, left to right."""
        return self.operator.points(image, self.strength_threshold_, self.patch_size // 2)[0]

    def patches(self, image: Gray, points: Ints) -> Gray:
        """The patch around each point."""
        return cut_patches(image, points, self.patch_size)

    def find_parts(self, image: Gray) -> Ints:
        """Rows of `x, y, part` for the interest points that match a part, left to right."""
        points = self.points(image)
        parts = self.vocabulary_.match(self.patches(image, points))
        return np.column_stack([points, parts])[parts != NO_PART]

    def features(self, parts: Ints) -> Ints:
        """The active features of one window that holds exactly these parts."""
        return window_features(parts, self.relation_table_)

    @property
    def margin(self) -> int:
        """How far inside a window's edge a part's centre must be."""
        return self.patch_size // 2 if self.whole_patch else 0

    def part_map(self, parts: Ints, grid: Grid) -> PartMap:
        """The activation map of parts that are already found."""
        return PartMap(parts, grid, self.margin, self.relation_table_, self.snow_)

    def activation_map(self, image: Gray, grid: Grid) -> Floats:
        return self.part_map(self.find_parts(image), grid).activations

    def erasable_map(self, image: Gray) -> PartMap:
        return self.part_map(self.find_parts(image), self.grid(image))
