"""Placing a detection where the windows that it suppressed agree, not where the best one lies."""

import numpy as np

from partlib.arrays import Floats, Ints
from partlib.base.kernel import kernel

_SOFTNESS = 3.0  # a window this much weaker than the best counts 1/e as much
_CLOSE = 0.25  # as a share of the best window's sides: an edge further off frames something else


@kernel
def averaged(boxes: Floats, activations: Floats, kept: Ints, beaten_by: Ints) -> Floats:
    """Each kept box as the weighted mean of itself and the similar boxes that it beat."""
    sums, weights = boxes.copy(), np.ones(len(boxes))
    for index, best in enumerate(beaten_by):
        is_close = best != index
        for edge in range(4):
            side = boxes[best, edge % 2 + 2] - boxes[best, edge % 2]
            is_close &= abs(boxes[index, edge] - boxes[best, edge]) <= _CLOSE * side
        if is_close:
            weight = np.exp((activations[index] - activations[best]) / _SOFTNESS)
            weights[best] += weight
            for edge in range(4):
                sums[best, edge] += weight * boxes[index, edge]
    result = np.empty((len(kept), 4))
    for place, index in enumerate(kept):
        for edge in range(4):
            result[place, edge] = sums[index, edge] / weights[index]
    return result
