"""What each cell of 4x4 pixels holds: its edges in 8 directions, and perhaps its tone and colour.

Every stage looks at nothing else. The channels of `n` images of `rows` by `cols` cells are one
array of shape `(n, channels, size)`, with cell `(row, col)` at `row * (cols + 1) + col`. Flat
planes let each step be one long loop. The spare column and the `_SLACK` at the end may be read,
but mean nothing. The kernels take channels in pairs, as `lanes` multiplies them.
"""

import numpy as np

from partlib.arrays import Floats, Gray, Ints, Pixels, Shape
from partlib.cascade.lanes import LANES
from partlib.compiling import kernel
from partlib.errors import PartlibError

CELL = 4
EDGES, GREYS, COLOURS = 8, 10, 14
"""How many channels there are: edges alone, with roughness and brightness, and with four hues."""

_SLACK = 4 * LANES
_RUN = 1088  # pixel columns summed at a time; a constant, so that LLVM sees the outputs are apart
_QUIET = 2.0 * CELL**2  # a gradient of 2 grey levels is as likely noise as an edge
_UNIT = 21.0  # a cell holds at most 9 times its surroundings' mean, so values end at 3 * 21
_DIAGONAL = 2**0.5
_HUES = (2, -2, 0), (-2, 2, 0), (-1, -1, 2), (1, 1, -2)  # as weights of red, green and blue


def cell_channels(images: Pixels, corner: Shape, cells: Shape, count: int = EDGES) -> Ints:
    """Whole numbers from 0 to 63 for the cells that start at pixel `corner`, a `(top, left)`.

    An edge channel is the square root of the cell's gradient in one direction over the mean
    gradient of the 3x3 cells around it. Outside an image, its edge pixels are repeated.
    """
    pairs = paired_channels(images, corner, cells, count)
    return np.stack([pairs & 0xFFFF, pairs >> 16], axis=2).reshape(len(images), count, -1)


def paired_channels(images: Pixels, corner: Shape, cells: Shape, count: int) -> Ints:
    """The same in half as many planes, with each odd channel in the upper 16 bits."""
    rows, cols = cells
    if not images.size or rows < 1 or cols < 1 or count not in (EDGES, GREYS, COLOURS):
        raise PartlibError("there must be pixels, cells, and a known number of channels")
    channels = np.zeros((len(images), count, rows * (cols + 1) + _SLACK), np.float32)
    greys = _greys(images.ravel()).reshape(images.shape[:3]) if images.ndim == 4 else images
    _direction_sums(_pixel_rows(greys, corner, cells), channels)
    if count > EDGES:
        samples = images.reshape(*images.shape[:2], -1)
        _add_tones(samples, greys.shape[2], corner, cells, channels)
    return _normalized_pairs(channels, rows, cols)


@kernel
def _greys(samples: Pixels) -> Gray:
    """The brightness of pixels whose red, green and blue follow each other."""
    greys, small = np.empty(len(samples) // 3, np.uint8), np.uint16
    for x in range(len(greys)):
        red, green, blue = samples[3 * x], samples[3 * x + 1], samples[3 * x + 2]
        greys[x] = small(77 * red + 150 * green + 29 * blue + 128) >> 8
    return greys


@kernel
def _pixel_rows(images: Gray, corner: Shape, cells: Shape) -> Gray:
    """Six planes: the row above each row of cells, its own four rows, and the row below."""
    (count, height, width), stride = images.shape, CELL * (cells[1] + 1)
    planes = np.empty((count, CELL + 2, cells[0] * stride + 2), np.uint8)
    first = corner[1] - 1
    before = min(max(-first, 0), stride)
    inside = max(min(width - first, stride) - before, 0)
    for index in range(count):
        for plane in range(CELL + 2):
            for row in range(cells[0]):
                y = min(max(corner[0] + CELL * row + plane - 1, 0), height - 1)
                target = planes[index, plane, row * stride :]
                middle, after = target[before:], target[before + inside :]
                source = images[index, y, first + before :]
                leftmost, rightmost = images[index, y, 0], images[index, y, width - 1]
                for x in range(before):
                    target[x] = leftmost
                for x in range(inside):
                    middle[x] = source[x]
                for x in range(stride - before - inside):
                    after[x] = rightmost
    return planes


@kernel
def _direction_sums(planes: Gray, sums: Floats) -> None:
    """Split each gradient between its two nearest directions, and add them up over each cell."""
    columns, length = np.empty(EDGES * _RUN, np.int16), planes.shape[2] - 2
    small, zero = np.int16, np.int16(0)  # Numba widens every result; narrow lanes are faster
    one, two = np.uint64(1), np.uint64(2)  # an unsigned index needs no check for its sign
    for index in range(len(planes)):
        for start in range(0, length, _RUN):
            count = min(_RUN, length - start)
            pixels = planes[index]
            for x in range(count):
                e = se = s = sw = w = nw = n = ne = zero
                at = np.uint64(start + x)
                for row in range(CELL):
                    right = small(small(pixels[row + 1, at + two]) - small(pixels[row + 1, at]))
                    down = small(small(pixels[row + 2, at + one]) - small(pixels[row, at + one]))
                    left, up = small(-right), small(-down)
                    across, along = max(right, left), max(down, up)
                    e = small(e + max(small(right - along), zero))
                    se = small(se + max(min(right, down), zero))
                    s = small(s + max(small(down - across), zero))
                    sw = small(sw + max(min(left, down), zero))
                    w = small(w + max(small(left - along), zero))
                    nw = small(nw + max(min(left, up), zero))
                    n = small(n + max(small(up - across), zero))
                    ne = small(ne + max(min(right, up), zero))
                columns[x], columns[x + _RUN], columns[x + 2 * _RUN] = e, se, s
                columns[x + 3 * _RUN], columns[x + 4 * _RUN], columns[x + 5 * _RUN] = sw, w, nw
                columns[x + 6 * _RUN], columns[x + 7 * _RUN] = n, ne
            for channel in range(min(EDGES, sums.shape[1])):  # a constant would be unrolled
                gain = np.float32(_DIAGONAL if channel % 2 else 1)
                own, target = columns[channel * _RUN :], sums[index, channel, start // CELL :]
                for cell in range(count // CELL):
                    x = CELL * cell
                    target[cell] = small(own[x] + own[x + 1] + own[x + 2] + own[x + 3]) * gain


@kernel
def _normalized_pairs(channels: Floats, rows: int, cols: int) -> Ints:
    """Divide edges by those around them. Cells past the border count as copies of the nearest."""
    stride, size, edges = cols + 1, rows * (cols + 1), min(EDGES, channels.shape[1])
    total, gains = np.empty(size, np.float32), np.empty(size, np.float32)
    upright = np.empty(cols + 3, np.float32)
    pairs = np.empty((len(channels), channels.shape[1] // 2, channels.shape[2]), np.int32)
    for index in range(len(channels)):
        for cell in range(size):
            total[cell] = 0
        for channel in range(edges):
            for cell in range(size):
                total[cell] += channels[index, channel, cell]
        for row in range(rows):
            above, below = (
                total[max(row - 1, 0) * stride :],
                total[min(row + 1, rows - 1) * stride :],
            )
            here, target = total[row * stride :], gains[row * stride :]
            for col in range(cols):
                upright[col + 1] = above[col] + here[col] + below[col]
            upright[0], upright[cols + 1], upright[cols + 2] = upright[1], upright[cols], 0
            for col in range(stride):
                target[col] = upright[col] + upright[col + 1] + upright[col + 2]
        for cell in range(size):
            gains[cell] = np.float32(9 * _UNIT * _UNIT) / (gains[cell] + np.float32(9 * _QUIET))
        for pair in range(pairs.shape[1]):
            for cell in range(size):
                low, high = channels[index, 2 * pair, cell], channels[index, 2 * pair + 1, cell]
                if 2 * pair < edges:
                    low = np.sqrt(low * gains[cell]) + np.float32(0.5)
                    high = np.sqrt(high * gains[cell]) + np.float32(0.5)
                pairs[index, pair, cell] = np.int32(low) | np.int32(high) << 16
    return pairs


@kernel
def _add_tones(images: Pixels, width: int, corner: Shape, cells: Shape, channels: Floats) -> None:
    """Each cell's roughness and brightness, then how red, green, blue and yellow it is."""
    (count, height, length), stride = images.shape, cells[1] + 1
    depth, size, single = length // width, cells[0] * stride, np.float32
    upright, means = np.empty(length, np.uint16), np.empty((3, size), np.float32)
    columns = np.empty((CELL, stride), np.uint32)
    for x in range(CELL * stride):
        columns[x % CELL, x // CELL] = depth * min(max(corner[1] + x, 0), width - 1)
    for index in range(count):
        for row in range(cells[0]):
            for x in range(length):
                upright[x] = 0
            for y in range(corner[0] + CELL * row, corner[0] + CELL * (row + 1)):
                source = images[index, min(max(y, 0), height - 1)]
                for x in range(length):
                    upright[x] += source[x]
            for colour in range(3):
                own, target = upright[min(colour, depth - 1) :], means[colour, row * stride :]
                for col in range(stride):
                    left = own[columns[0, col]] + own[columns[1, col]]
                    target[col] = single(left + own[columns[2, col]] + own[columns[3, col]])
        planes, red, green, blue = channels[index], means[0], means[1], means[2]
        for channel in range(EDGES):
            for cell in range(size):
                planes[EDGES, cell] += planes[channel, cell]
        for cell in range(size):
            planes[EDGES, cell] = min(
                np.floor(np.sqrt(planes[EDGES, cell] * single(2))), single(63)
            )
        for cell in range(size):
            planes[EDGES + 1, cell] = np.floor(
                (red[cell] + green[cell] + blue[cell]) * single(1 / 192)
            )
        for hue in range(len(planes) - GREYS):
            r, g, b = _HUES[hue]
            for cell in range(size):
                excess = single(r) * red[cell] + single(g) * green[cell] + single(b) * blue[cell]
                planes[GREYS + hue, cell] = np.floor(
                    np.sqrt(min(max(excess, single(0)), single(63 * 63)))
                )
