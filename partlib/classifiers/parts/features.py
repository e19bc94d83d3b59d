"""From the parts in a window to its binary features (sections 2.2.2 and 2.2.3)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from partlib.arrays import Ints, Shape
from partlib.base.kernel import kernel
from partlib.estimator import Estimator

NO_RELATION = -1
_FIELD = 1 << 15  # a feature id packs its four fields as digits in this base


@dataclass(kw_only=True, eq=False)
class Relations(Estimator):
    """Bins for where one part lies from another. With no bins there are no relations."""

    distance_bins: int = 5
    distance_step: float = 17.0
    """The width of a distance bin in pixels. The last bin has no upper end."""
    direction_bins: int = 4
    """Over the half turn from straight up to straight down, since parts go left to right."""

    def table(self, window: Shape) -> Ints:
        """The relation of a part `dx` right of and `dy` below another, at `[height + dy, dx]`.

        A relation's number is `distance_bin * direction_bins + direction_bin`.
        """
        height, width = window
        dy, dx = np.mgrid[-height : height + 1, : width + 1]
        if self.distance_bins == 0 or self.direction_bins == 0:
            return np.full(dx.shape, NO_RELATION)
        # The small addition settles offsets that lie exactly on a boundary.
        distance = (np.hypot(dx, dy) / self.distance_step + 1e-9).astype(int)
        direction = ((np.arctan2(dy, dx) / np.pi + 0.5) * self.direction_bins + 1e-9).astype(int)
        distance = np.minimum(distance, self.distance_bins - 1)
        return distance * self.direction_bins + np.minimum(direction, self.direction_bins - 1)


class Feature(NamedTuple):
    """What a feature id stands for. A part on its own has `NO_RELATION`, and `other` is `part`."""

    part: int
    other: int
    relation: int
    occurrence: int
    """Counted from 1."""


def decode_feature(feature_id: int) -> Feature:
    """The meaning of an id from `window_features`."""
    part, other, relation, occurrence = map(int, np.unravel_index(feature_id, (_FIELD,) * 4))
    return Feature(part, other, relation + NO_RELATION, occurrence + 1)


@kernel
def window_features(parts: Ints, relations: Ints) -> Ints:
    """The sorted ids of the active features, given rows of `x, y, part` from left to right."""
    height = len(relations) // 2
    ids = np.empty(len(parts) * (len(parts) + 1) // 2, np.int64)
    count = 0
    for first in range(len(parts)):
        for second in range(first, len(parts)):
            relation = NO_RELATION
            if second > first:
                dx, dy = parts[second, 0] - parts[first, 0], parts[second, 1] - parts[first, 1]
                relation = relations[height + dy, dx]
                if relation == NO_RELATION:
                    continue
            pair = parts[first, 2] * _FIELD + parts[second, 2]
            ids[count] = (pair * _FIELD + relation - NO_RELATION) * _FIELD
            count += 1
    ids = ids[:count]
    ids.sort()
    for index in range(1, count):
        if ids[index] // _FIELD == ids[index - 1] // _FIELD:
            ids[index] = ids[index - 1] + 1  # the next occurrence of the same thing
    return ids
