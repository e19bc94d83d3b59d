"""Many small matrix products with one fixed right-hand side.

BLAS rearranges that side anew for every product, and wakes its threads. For the few rows of one
image's patches, this costs as much as the arithmetic.
"""

import numpy as np

from partlib.arrays import Floats
from partlib.base import lanes
from partlib.base.kernel import kernel
from partlib.base.lanes import LANES


def column_panels(matrix: Floats) -> Floats:
    """The columns in groups of `LANES`, each group contiguous, the last filled up with zeros."""
    padded = np.pad(matrix, ((0, 0), (0, -matrix.shape[1] % LANES)))
    return np.ascontiguousarray(padded.reshape(len(matrix), -1, LANES).swapaxes(0, 1), np.float32)


@kernel
def multiply(rows: Floats, panels: Floats) -> Floats:
    """`rows @ matrix`, with the zero columns that `column_panels(matrix)` added."""
    count, width = len(rows), len(panels) * LANES
    result = np.empty((count + 3) * width, np.float32)
    for panel in range(len(panels)):
        columns = panels[panel].ravel()
        for top in range(0, count, 4):
            a, b = rows[top], rows[min(top + 1, count - 1)]
            c, d = rows[min(top + 2, count - 1)], rows[min(top + 3, count - 1)]
            first = second = third = fourth = lanes.zeros()
            for inner in range(rows.shape[1]):
                factors = lanes.load(columns, inner * LANES)
                first = lanes.add_product(first, factors, a[inner])
                second = lanes.add_product(second, factors, b[inner])
                third = lanes.add_product(third, factors, c[inner])
                fourth = lanes.add_product(fourth, factors, d[inner])
            for index, total in enumerate((first, second, third, fourth)):
                lanes.store(result, (top + index) * width + panel * LANES, total)
    return result[: count * width].reshape(count, width)
