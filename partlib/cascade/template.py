"""The global stage: one linear template over blocks of 2x2 cells, slid across a whole image."""

import math

import numpy as np

from partlib.arrays import Floats, Gray, Ints, Shape
from partlib.cascade import lanes
from partlib.cascade.channels import CELL, CHANNELS, cell_channels
from partlib.cascade.lanes import LANES
from partlib.cascade.linear import Readout
from partlib.compiling import kernel, kernel_step
from partlib.errors import PartlibError

OVERHANG = 0.2  # the share of a window that may lie outside the image
_LARGEST_CORRECTION = 0.35  # training shows nothing further off


def peaks(
    image: Gray, window: Shape, template: Readout, floor: float
) -> tuple[Floats, Floats, Gray]:
    """The windows where the template's score peaks above `floor`: boxes, outputs and blocks."""
    least_sum = floor / float(template.scales_[0]) - float(template.biases_[0])
    boxes, blocks = _scan(image, window, template.weights_[0], least_sum)
    return boxes, template(blocks), blocks


@kernel
def corrected(boxes: Floats, outputs: Floats) -> Floats:
    """The boxes after the two shifts and two changes of size in the last columns of `outputs`."""
    if boxes.shape != (len(outputs), 4) or outputs.shape[1] < 4:
        raise PartlibError("every box needs four corrections")
    result = np.empty((len(boxes), 4))
    for index in range(len(boxes)):
        for axis in range(2):
            low, high = boxes[index, axis], boxes[index, axis + 2]
            shift = min(max(outputs[index, axis - 4], -_LARGEST_CORRECTION), _LARGEST_CORRECTION)
            growth = min(max(outputs[index, axis - 2], -_LARGEST_CORRECTION), _LARGEST_CORRECTION)
            centre = (low + high) / 2 + shift * (high - low)
            half = np.exp(growth) * (high - low) / 2
            result[index, axis], result[index, axis + 2] = centre - half, centre + half
    return result


@kernel_step
def block_count(window: Shape) -> int:
    """How many numbers the template sees in a window."""
    return CHANNELS * (window[0] // CELL // 2) * (window[1] // CELL // 2)


@kernel_step
def crop_blocks(channels: Floats, window: Shape, features: Gray) -> None:
    """Write the blocks of one crop's channels, which are used up, to the start of `features`."""
    stride = window[1] // CELL + 1
    offsets = _block_offsets(channels, stride, window)
    _gather(_merge_blocks(channels, window[0] // CELL, stride), offsets, features)


@kernel_step
def _block_offsets(channels: Floats, stride: int, window: Shape) -> Ints:
    """Where each block of a window lies in the flattened channels, from the window's first cell."""
    offsets, tap = np.empty(block_count(window), np.int64), 0
    for channel in range(CHANNELS):
        for row in range(window[0] // CELL // 2):
            for col in range(window[1] // CELL // 2):
                offsets[tap] = channel * channels.shape[1] + 2 * (row * stride + col)
                tap += 1
    return offsets


@kernel_step
def _merge_blocks(channels: Floats, rows: int, stride: int) -> Floats:
    """Add to each cell its neighbours to the right and below, in place. Returns them flattened."""
    beside = np.empty(rows * stride, np.float32)
    below = beside[stride:]
    for channel in range(CHANNELS):
        plane = channels[channel]
        for cell in range(rows * stride):
            beside[cell] = plane[cell] + plane[cell + 1]
        for cell in range((rows - 1) * stride):
            plane[cell] = beside[cell] + below[cell]
    return channels.ravel()


@kernel_step
def _correlate(blocks: Floats, offsets: Ints, weights: Floats, count: int) -> Floats:
    """The weighted sum of the blocks of the windows at the first `count` cells."""
    sums = np.empty(count + 4 * LANES, np.float32)
    for start in range(0, count, 4 * LANES):
        first = second = third = fourth = lanes.zeros()
        for tap in range(len(offsets)):
            place, weight = start + offsets[tap], weights[tap]
            first = lanes.add_product(first, lanes.load(blocks, place), weight)
            second = lanes.add_product(second, lanes.load(blocks, place + LANES), weight)
            third = lanes.add_product(third, lanes.load(blocks, place + 2 * LANES), weight)
            fourth = lanes.add_product(fourth, lanes.load(blocks, place + 3 * LANES), weight)
        for index, total in enumerate((first, second, third, fourth)):
            lanes.store(sums, start + index * LANES, total)
    return sums


@kernel_step
def _is_peak(sums: Floats, row: int, col: int, shape: Shape, reach: Shape, stride: int) -> bool:
    own, stands_out = sums[row * stride + col], False
    for y in range(max(row - reach[0], 0), min(row + reach[0] + 1, shape[0])):
        for x in range(max(col - reach[1], 0), min(col + reach[1] + 1, shape[1])):
            if sums[y * stride + x] > own:
                return False
            stands_out |= sums[y * stride + x] < own
    return stands_out


@kernel
def _scan(image: Gray, window: Shape, weights: Floats, floor: float) -> tuple[Floats, Gray]:
    tall, wide = window[0] // CELL, window[1] // CELL
    if min(tall, wide) < 2 or len(weights) != block_count(window):
        raise PartlibError("the template is for another window")
    top, left = -math.ceil(OVERHANG * tall), -math.ceil(OVERHANG * wide)
    rows = max(-(-image.shape[0] // CELL) - 2 * top, tall)
    cols = max(-(-image.shape[1] // CELL) - 2 * left, wide)
    stride, shape = cols + 1, (rows - tall + 1, cols - wide + 1)
    channels = cell_channels(image, (CELL * top, CELL * left), (rows, cols))
    offsets = _block_offsets(channels, stride, window)
    blocks = _merge_blocks(channels, rows, stride)
    sums = _correlate(blocks, offsets, weights, (shape[0] - 1) * stride + shape[1])
    reach = max(tall // 10, 1), max(wide // 10, 1)
    places, count = np.empty(shape[0] * shape[1], np.int64), 0
    for row in range(shape[0]):
        line = sums[row * stride :]
        for col in range(shape[1]):
            if line[col] > floor and _is_peak(sums, row, col, shape, reach, stride):
                places[count] = row * stride + col
                count += 1
    boxes, features = np.empty((count, 4)), np.empty((count, len(offsets)), np.uint8)
    for index in range(count):
        x, y = CELL * (places[index] % stride + left), CELL * (places[index] // stride + top)
        boxes[index, 0], boxes[index, 1] = x, y
        boxes[index, 2], boxes[index, 3] = x + window[1], y + window[0]
        _gather(blocks[places[index] :], offsets, features[index])
    return boxes, features


@kernel_step
def _gather(blocks: Floats, offsets: Ints, features: Gray) -> None:
    for tap in range(len(offsets)):
        features[tap] = np.int32(blocks[np.uint64(offsets[tap])])
