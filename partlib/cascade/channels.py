"""How much edge runs in each of 8 directions, in cells of 4x4 pixels.

Both stages look at nothing else. The channels of `rows` by `cols` cells are one array of shape
`(8, size)`, with cell `(row, col)` at `row * (cols + 1) + col`. Flat planes let each step be one
long loop. The spare column and the `_SLACK` at the end may be read, but mean nothing.
"""

import numpy as np

from partlib.arrays import Floats, Gray, Shape
from partlib.cascade.lanes import LANES
from partlib.compiling import kernel, kernel_step
from partlib.errors import PartlibError

CELL = 4
CHANNELS = 8

_SLACK = 4 * LANES
_RUN = 1024  # pixel columns summed at a time; a constant, so that LLVM sees the outputs are apart
_QUIET = 2.0 * CELL**2  # a gradient of 2 grey levels is as likely noise as an edge
_UNIT = 21.0  # a cell holds at most 9 times its surroundings' mean, so values end at 3 * 21


@kernel
def cell_channels(image: Gray, corner: Shape, cells: Shape) -> Floats:
    """Whole numbers from 0 to 63 for the cells that start at pixel `corner`, a `(top, left)`.

    Each is the square root of the cell's gradient in one direction over the mean gradient of
    the 3x3 cells around it. Outside the image, its edge pixels are repeated.
    """
    rows, cols = cells
    if image.size == 0 or rows < 1 or cols < 1:
        raise PartlibError("the image is smaller than a cell")
    size = rows * (cols + 1)
    channels = _direction_sums(_pixel_rows(image, corner, cells), size)
    gains = _gains(channels, rows, cols)
    for channel in range(CHANNELS):
        plane = channels[channel]
        for cell in range(size):
            plane[cell] = np.floor(np.sqrt(plane[cell] * gains[cell]) + np.float32(0.5))
    return channels


@kernel_step
def _pixel_rows(image: Gray, corner: Shape, cells: Shape) -> Gray:
    """Six planes: the row above each row of cells, its own four rows, and the row below."""
    (height, width), stride = image.shape, CELL * (cells[1] + 1)
    planes = np.empty((CELL + 2, cells[0] * stride + 2), np.uint8)
    first = corner[1] - 1
    before = min(max(-first, 0), stride)
    inside = max(min(width - first, stride) - before, 0)
    for plane in range(CELL + 2):
        for row in range(cells[0]):
            y = min(max(corner[0] + CELL * row + plane - 1, 0), height - 1)
            target = planes[plane, row * stride :]
            middle, after = target[before:], target[before + inside :]
            source = image[y, first + before :]
            for x in range(before):
                target[x] = image[y, 0]
            for x in range(inside):
                middle[x] = source[x]
            for x in range(stride - before - inside):
                after[x] = image[y, width - 1]
    return planes


@kernel_step
def _direction_sums(planes: Gray, size: int) -> Floats:
    """Split each gradient between its two nearest directions, and add them up over each cell."""
    sums = np.zeros((CHANNELS, size + _SLACK), np.float32)
    columns = np.empty(CHANNELS * _RUN, np.int16)
    small, zero = np.int16, np.int16(0)  # Numba widens every result; narrow lanes are faster
    for start in range(0, size * CELL, _RUN):
        count = min(_RUN, size * CELL - start)
        columns[:] = 0
        for row in range(CELL):
            above, below = planes[row, start:], planes[row + 2, start:]
            here = planes[row + 1, start:]
            for x in range(count):
                right = small(small(here[x + 2]) - small(here[x]))
                down = small(small(below[x + 1]) - small(above[x + 1]))
                left, up = small(-right), small(-down)
                across, along = max(right, left), max(down, up)
                columns[x] += max(small(right - along), zero)
                columns[x + _RUN] += max(min(right, down), zero)
                columns[x + 2 * _RUN] += max(small(down - across), zero)
                columns[x + 3 * _RUN] += max(min(left, down), zero)
                columns[x + 4 * _RUN] += max(small(left - along), zero)
                columns[x + 5 * _RUN] += max(min(left, up), zero)
                columns[x + 6 * _RUN] += max(small(up - across), zero)
                columns[x + 7 * _RUN] += max(min(right, up), zero)
        for channel in range(CHANNELS):
            length = np.float32(np.sqrt(2) if channel % 2 else 1)
            own, target = columns[channel * _RUN :], sums[channel, start // CELL :]
            for cell in range(count // CELL):
                x = CELL * cell
                target[cell] = small(own[x] + own[x + 1] + own[x + 2] + own[x + 3]) * length
    return sums


@kernel_step
def _gains(sums: Floats, rows: int, cols: int) -> Floats:
    """What each cell is multiplied by. Cells past the border count as copies of the nearest."""
    stride = cols + 1
    total, upright = np.zeros(rows * stride, np.float32), np.empty(cols + 2, np.float32)
    for channel in range(CHANNELS):
        for cell in range(rows * stride):
            total[cell] += sums[channel, cell]
    around = np.zeros(rows * stride, np.float32)
    for row in range(rows):
        above, below = total[max(row - 1, 0) * stride :], total[min(row + 1, rows - 1) * stride :]
        here, target = total[row * stride :], around[row * stride :]
        for col in range(cols):
            upright[col + 1] = above[col] + here[col] + below[col]
        upright[0], upright[cols + 1] = upright[1], upright[cols]
        for col in range(cols):
            target[col] = upright[col] + upright[col + 1] + upright[col + 2]
    for cell in range(rows * stride):
        around[cell] = np.float32(9 * _UNIT**2) / (around[cell] + np.float32(9 * _QUIET))
    return around
