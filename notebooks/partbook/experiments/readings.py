"""Other readings of what the 2004 paper leaves unsaid about training. Each changes one step."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from partbook.experiments.remembering import RememberingParts
from partlib.arrays import Floats, Gray, Ints
from partlib.classifiers.snow import Snow
from partlib.search.grid import REJECTED


@dataclass(kw_only=True, eq=False)
class FixedVocabulary(RememberingParts):
    """Makes the vocabulary from the positives given by number; the seed only orders the rest."""

    numbers: Sequence[int]

    def split(self, positive_count: int, negative_count: int) -> tuple[Ints, Ints, Ints]:
        samples, extras, training = super().split(positive_count, negative_count)
        everything = np.random.default_rng(self.random_state).permutation(np.r_[samples, training])
        return np.array(self.numbers), extras, everything[~np.isin(everything, self.numbers)]


@dataclass(kw_only=True, eq=False)
class SortedExamples(RememberingParts):
    """Shows SNoW all of one class and then all of the other."""

    first: Literal["positives", "negatives"]

    def split(self, positive_count: int, negative_count: int) -> tuple[Ints, Ints, Ints]:
        samples, extras, training = super().split(positive_count, negative_count)
        is_later = (training < positive_count) != (self.first == "positives")
        return samples, extras, training[is_later.argsort(kind="stable")]


@dataclass(kw_only=True, eq=False)
class Unequalized(RememberingParts):
    """Takes images as they come."""

    def prepare(self, image: Gray) -> Gray:
        return image


@dataclass(kw_only=True, eq=False)
class TiesAccepted(Snow):
    """Says "yes" when the two targets tie, as they do for a window with no part."""

    def activations(self, sums: Floats) -> Floats:
        no, yes = sums[..., 0], sums[..., 1]
        return np.where(yes >= no, yes - self.threshold, REJECTED)
