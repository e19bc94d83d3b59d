"""Corrections that move a box onto an object: two shifts and two changes of size."""

import numpy as np

from partlib.arrays import Floats
from partlib.base.kernel import kernel
from partlib.boxes import centres, sizes

_LARGEST = 0.35  # training shows nothing further off


def corrections(boxes: Floats, targets: Floats) -> Floats:
    """Shifts as shares of each box's size, then the logarithms of its growth."""
    shifts = (centres(targets) - centres(boxes)) / sizes(boxes)
    return np.hstack([shifts, np.log(sizes(targets) / sizes(boxes))])


@kernel
def corrected(boxes: Floats, outputs: Floats) -> Floats:
    """The boxes after the corrections in the last four columns of `outputs`."""
    result = np.empty_like(boxes)
    for index in range(len(boxes)):
        for axis in range(2):
            low, high = boxes[index, axis], boxes[index, axis + 2]
            shift = min(max(outputs[index, axis - 4], -_LARGEST), _LARGEST)
            growth = min(max(outputs[index, axis - 2], -_LARGEST), _LARGEST)
            centre, half = (
                (low + high) / 2 + shift * (high - low),
                np.exp(growth) * (high - low) / 2,
            )
            result[index, axis], result[index, axis + 2] = centre - half, centre + half
    return result
