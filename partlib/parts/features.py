"""From the parts in a window to its binary features (sections 2.2.2 and 2.2.3)."""

import math

import numpy as np

from partlib.arrays import Ints
from partlib.compiling import compiled

NO_RELATION = -1
BINS = 17.0, 5, 4
"""The width of a distance bin in pixels, the number of those bins, and of directions."""

_BASE = 1 << 15  # a feature's id has four digits in this base


@compiled
def relation(dx: int, dy: int, bins: tuple = BINS) -> int:
    """The number of the relation with a part that is `dx` to the right and `dy` below (§2.2.2).

    The last distance bin has no upper end. Directions cover the half turn from straight up to
    straight down, because parts are taken from left to right.

    >>> relation(40, 0)
    10
    """
    step, distances, directions = bins
    # The small addition settles offsets that lie exactly on a boundary.
    distance = int(math.hypot(dx, dy) / step + 1e-9)
    direction = int((math.atan2(dy, dx) / math.pi + 0.5) * directions + 1e-9)
    return min(distance, distances - 1) * directions + min(direction, directions - 1)


@compiled
def window_features(parts: Ints, bins: tuple = BINS) -> Ints:
    """The active features of a window: one for each part, and one for each pair (§2.2.3).

    Parameters
    ----------
    parts : (n, 3) array of int
        Rows of `x, y, part`, from left to right.
    bins : (step, distances, directions)
        With no bins there are no relations.

    Returns
    -------
    features : array of int
        Their ids, which `decode_feature` explains.

    Examples
    --------
    >>> two_wheels = np.array([[20, 30, 7], [80, 30, 7]])
    >>> [decode_feature(each) for each in window_features(two_wheels)]
    [(7, 7, -1, 1), (7, 7, -1, 2), (7, 7, 14, 1)]
    """
    found = [_feature_id(part, part, NO_RELATION) for part in parts[:, 2]]
    for first, (x, y, part) in enumerate(parts if bins[1] and bins[2] else parts[:0]):
        for other_x, other_y, other in parts[first + 1 :]:
            found.append(_feature_id(part, other, relation(other_x - x, other_y - y, bins)))
    found.sort()
    for index in range(1, len(found)):
        if found[index] // _BASE == found[index - 1] // _BASE:
            found[index] = found[index - 1] + 1  # the next occurrence of the same thing
    return np.array(found)


@compiled
def _feature_id(part: int, other: int, relation: int) -> int:
    return ((part * _BASE + other) * _BASE + relation + 1) * _BASE


def decode_feature(feature: int) -> tuple[int, int, int, int]:
    """What an id stands for: `part, other part, relation, occurrence`.

    A part on its own has `NO_RELATION` with itself. Occurrences are counted from 1.
    """
    part, other, relation, occurrence = map(int, np.unravel_index(feature, (_BASE,) * 4))
    return part, other, relation - 1, occurrence + 1
