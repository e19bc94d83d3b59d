"""The global stage: linear templates over blocks of 2x2 cells, slid across a whole image."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from partlib.arrays import Bytes, Floats, Ints, Pixels, Shape, Weights
from partlib.cascade import lanes
from partlib.cascade.channels import CELL, EDGES, paired_channels
from partlib.cascade.lanes import LANES
from partlib.cascade.network import Network
from partlib.compiling import kernel, kernel_step
from partlib.errors import PartlibError

OVERHANG = 0.2  # the share of a window that may lie outside the image


class Layout(NamedTuple):
    """What is seen of a box. `Layout.of` makes one."""

    window: Shape
    """The size that the box is given."""
    margin: int
    """How many pixels around the window are seen too."""
    channels: int
    cells: Shape
    """The rows and columns of cells in the window and its margin."""
    blocks: int
    """How many numbers a template sees."""

    @staticmethod
    @lru_cache
    def of(window: Shape, margin: int = 0, channels: int = EDGES) -> "Layout":
        rows, cols = ((side + 2 * margin) // CELL for side in window)
        return Layout(window, margin, channels, (rows, cols), channels * (rows // 2) * (cols // 2))


def peaks(
    image: Pixels, layout: Layout, templates: Network, floor: float
) -> tuple[Floats, Floats, Bytes]:
    """The windows where the best template's score peaks above `floor`: boxes, scores and blocks."""
    window, margin, count, cells, _ = layout
    tall, wide = window[0] // CELL, window[1] // CELL
    if min(tall, wide) < 2 or margin < 0:
        raise PartlibError("the window is smaller than a block")
    top, left = math.ceil(OVERHANG * tall), math.ceil(OVERHANG * wide)
    down = max(-(-image.shape[0] // CELL) + 2 * top - tall, 0)
    across = max(-(-image.shape[1] // CELL) + 2 * left - wide, 0)
    corner, stride = (-CELL * top - margin, -CELL * left - margin), across + cells[1] + 1
    pairs = paired_channels(image[None], corner, (down + cells[0], stride - 1), count)
    blocks, offsets = pairs.ravel(), merge_blocks(pairs, stride, cells)
    weights = templates.weights_, templates.scales_, templates.biases_
    scores = _correlate(blocks, offsets, *weights, down * stride + across + 1)
    places, boxes = _peaks(scores, floor, (down + 1, across + 1), stride, window, (top, left))
    features = np.empty((len(places), layout.blocks), np.uint8)
    gather(blocks, places, offsets, features)
    return boxes, scores.take(places), features


@kernel
def corrected(boxes: Floats, outputs: Floats, most: float, frame: tuple[float, float]) -> Floats:
    """The boxes after the two shifts and two changes of size in the last columns of `outputs`.

    None counts for more than `most`. Boxes are cut to a `frame` of this width and height, unless
    it is infinite or little would be left.
    """
    if len(boxes) != len(outputs) or boxes.shape[1] != 4 or outputs.shape[1] < 4:
        raise PartlibError("every box needs four corrections")
    result = np.empty((len(boxes), 4))
    for index in range(len(boxes)):
        for axis in range(2):
            low, high = boxes[index, axis], boxes[index, axis + 2]
            shift = min(max(outputs[index, axis - 4], -most), most)
            growth = min(max(outputs[index, axis - 2], -most), most)
            centre = (low + high) / 2 + shift * (high - low)
            half = math.exp(growth) * (high - low) / 2
            low, high = centre - half, centre + half
            if frame[axis] < np.inf and min(high, frame[axis]) - max(low, 0.0) > half / 2:
                low, high = max(low, 0.0), min(high, frame[axis])
            result[index, axis], result[index, axis + 2] = low, high
    return result


@kernel
def merge_blocks(pairs: Ints, stride: int, cells: Shape) -> Ints:
    """Add to each cell its neighbours to the right and below, in place.

    Returns where each block of a window of `cells` then lies, from the window's first cell, with
    a row for each pair of channels.
    """
    images, count, size = pairs.shape
    beside = np.empty(size, np.int32)
    below = beside[stride:]
    for index in range(images):
        for pair in range(count):
            plane = pairs[index, pair]
            for cell in range(size - 1):
                beside[cell] = plane[cell] + plane[cell + 1]
            for cell in range(size - 1 - stride):
                plane[cell] = beside[cell] + below[cell]
    rows, cols = cells[0] // 2, cells[1] // 2
    offsets = np.empty((count, rows * cols), np.int64)
    for pair in range(count):
        for row in range(rows):
            for col in range(cols):
                offsets[pair, row * cols + col] = pair * size + 2 * (row * stride + col)
    return offsets


@kernel
def gather(blocks: Ints, places: Ints, offsets: Ints, features: Bytes) -> None:
    """Write the blocks of the window at each place to the start of its row of `features`."""
    pairs, area = offsets.shape
    for index in range(len(places)):
        for pair in range(pairs):
            for tap in range(area):
                both = blocks[np.uint64(places[index] + offsets[pair, tap])]
                features[index, np.uint64(2 * pair * area + tap)] = both & 255
                features[index, np.uint64((2 * pair + 1) * area + tap)] = both >> 16


@kernel
def _correlate(
    blocks: Ints, offsets: Ints, weights: Weights, scales: Floats, biases: Floats, count: int
) -> Floats:
    """The best template's score for the windows at the first `count` cells."""
    (pairs, area), taps = offsets.shape, offsets.size
    if weights.shape[1] != 2 * taps or not 0 < len(weights) == len(scales) == len(biases):
        raise PartlibError("the template is for another window")
    paired = np.empty(len(weights) * taps, np.int32)
    for line in range(len(weights) * pairs):
        own = weights[line // pairs, line % pairs * 2 * area :]
        for tap in range(area):
            paired[line * area + tap] = own[tap] & 0xFFFF | own[area + tap] << 16
    scores, sums = np.empty(count + 4 * LANES), np.empty(4 * LANES, np.int32)
    for start in range(0, count, 4 * LANES):
        best = scores[start:]
        for row in range(len(weights)):
            first = second = third = fourth = lanes.zeros()
            for tap in range(taps):
                place, weight = start + offsets.flat[tap], lanes.spread(paired, row * taps + tap)
                first = lanes.add_products(first, lanes.load(blocks, place), weight)
                second = lanes.add_products(second, lanes.load(blocks, place + LANES), weight)
                third = lanes.add_products(third, lanes.load(blocks, place + 2 * LANES), weight)
                fourth = lanes.add_products(fourth, lanes.load(blocks, place + 3 * LANES), weight)
            lanes.store(sums, 0, first)
            lanes.store(sums, LANES, second)
            lanes.store(sums, 2 * LANES, third)
            lanes.store(sums, 3 * LANES, fourth)
            for cell in range(min(4 * LANES, count - start)):
                score = np.float64(np.float32(sums[cell]) + biases[row]) * scales[row]
                best[cell] = max(score, best[cell]) if row else score
    return scores


@kernel_step
def _is_peak(scores: Floats, row: int, col: int, shape: Shape, reach: Shape, stride: int) -> bool:
    own, stands_out = scores[row * stride + col], False
    for y in range(max(row - reach[0], 0), min(row + reach[0] + 1, shape[0])):
        for x in range(max(col - reach[1], 0), min(col + reach[1] + 1, shape[1])):
            if scores[y * stride + x] > own:
                return False
            stands_out |= scores[y * stride + x] < own
    return stands_out


@kernel
def _peaks(
    scores: Floats, floor: float, shape: Shape, stride: int, window: Shape, overhang: Shape
) -> tuple[Ints, Floats]:
    """The place of each peak in a map of scores, and its box."""
    reach = max(window[0] // CELL // 10, 1), max(window[1] // CELL // 10, 1)
    places, count = np.empty(shape[0] * shape[1], np.int64), 0
    for row in range(shape[0]):
        line, last = scores[row * stride :], shape[1] - 1
        for col in range(shape[1]):
            # Most places lose to one beside them, which takes no branch to see.
            is_high = line[col] >= max(line[max(col - 1, 0)], line[min(col + 1, last)])
            if is_high & (line[col] > floor) and _is_peak(scores, row, col, shape, reach, stride):
                places[count], count = row * stride + col, count + 1
    boxes = np.empty((count, 4))
    for index in range(count):
        x = CELL * (places[index] % stride - overhang[1])
        y = CELL * (places[index] // stride - overhang[0])
        boxes[index, 0], boxes[index, 1] = x, y
        boxes[index, 2], boxes[index, 3] = x + window[1], y + window[0]
    return places[:count], boxes
