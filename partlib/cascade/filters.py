"""The local stage's parts: small filters on the channels, each allowed to move a little."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from partlib.arrays import Floats, Gray, Shape
from partlib.cascade import lanes
from partlib.cascade.channels import CELL, CHANNELS, cell_channels
from partlib.cascade.lanes import LANES
from partlib.cascade.resampling import FastResampler, bilinear
from partlib.cascade.template import block_count, crop_blocks
from partlib.compiling import kernel, kernel_step
from partlib.errors import PartlibError
from partlib.scenes import Scene

SPAN = 3  # a part covers 3x3 cells
REGION = 4  # and its best response is taken over 4x4 positions
TAPS = CHANNELS * SPAN * SPAN

_OBJECTS = 300
_SAMPLES = 12_000
_ROUNDS = 8
_SHRINK = 1 / 16  # from a response to a feature, which is then kept under 128


def learn_filters(
    scenes: Sequence[Scene], window: Shape, count: int, rng: np.random.Generator
) -> Floats:
    """The patterns that recur on the object: cluster centres of its whitened channel patches.

    Their shape is `(TAPS + 1, count)`, in whole numbers. The last tap is the part's offset.
    """
    shown = [scene for scene in scenes if len(scene.boxes)]
    drawn = (shown[index] for index in rng.permutation(len(shown))[:_OBJECTS])
    crops = (FastResampler(scene.image).cut(scene.boxes[0], window) for scene in drawn)
    patches = np.concatenate([cell_patches(crop).reshape(-1, TAPS) for crop in crops])
    patches = patches[rng.integers(len(patches), size=_SAMPLES)].astype(float)
    mean = patches.mean(axis=0)
    variances, axes = np.linalg.eigh(np.cov(patches.T))
    whitening = axes / np.sqrt(variances + variances.mean() / 2 + 1e-3) @ axes.T
    centres = _spherical_k_means((patches - mean) @ whitening, count)
    filters = whitening @ centres.T
    filters = np.rint(filters * 63 / max(np.abs(filters).max(), 1e-9))
    # A part counts as present from a little above its usual response.
    offsets = np.rint(-mean @ filters - (patches @ filters).std(axis=0) / 2)
    return np.vstack([filters, offsets]).astype(np.float32)


def cell_patches(image: Gray) -> Floats:
    """What a filter sees at each position in an image, in the shape `(rows, columns, TAPS)`."""
    rows, cols = image.shape[0] // CELL, image.shape[1] // CELL
    flat = cell_channels(image, (0, 0), (rows, cols))[:, : rows * (cols + 1)]
    planes = flat.reshape(CHANNELS, rows, cols + 1)[:, :, :cols]
    patches = sliding_window_view(planes, (CHANNELS, SPAN, SPAN))[0]
    return patches.reshape(*patches.shape[:2], TAPS)


def _spherical_k_means(points: Floats, count: int) -> Floats:
    """Unit vectors that the points lie along. The points come shuffled, so the first ones seed."""
    centres = points[:count]
    for _ in range(_ROUNDS):
        centres = centres / np.maximum(np.linalg.norm(centres, axis=1, keepdims=True), 1e-9)
        is_nearest = (points @ centres.T).argmax(axis=1) == np.arange(count)[:, None]
        centres = centres + is_nearest @ points
    return centres / np.maximum(np.linalg.norm(centres, axis=1, keepdims=True), 1e-9)


@kernel_step
def region_starts(cells: int) -> list[int]:
    """The first position of each region along an axis. Regions overlap and cover it evenly."""
    room = max(cells - SPAN + 1 - REGION, 0)
    gaps = -(-room // (REGION - 1))
    return [(2 * gap * room + gaps) // max(2 * gaps, 1) for gap in range(gaps + 1)]


@kernel_step
def _responses(channels: Floats, cells: Shape, filters: Floats, part: int) -> Floats:
    """The response of `LANES` parts, from `part` on, flattened from `(cell, part)`."""
    stride, count = cells[1] + 1, filters.shape[1]
    flat, weights = channels.ravel(), filters.ravel()[part:]
    result = np.empty((cells[0] * stride + 4) * LANES, np.float32)
    for row in range(cells[0] - SPAN + 1):
        for cell in range(row * stride, row * stride + cells[1] - SPAN + 1, 4):
            first = second = third = fourth = lanes.load(weights, TAPS * count)
            for channel in range(CHANNELS):
                for y in range(SPAN):
                    start = np.uint64(channel * channels.shape[1] + y * stride + cell)
                    for x in range(SPAN):
                        tap = lanes.load(weights, ((channel * SPAN + y) * SPAN + x) * count)
                        first = lanes.add_product(first, tap, flat[start + np.uint64(x)])
                        second = lanes.add_product(second, tap, flat[start + np.uint64(x + 1)])
                        third = lanes.add_product(third, tap, flat[start + np.uint64(x + 2)])
                        fourth = lanes.add_product(fourth, tap, flat[start + np.uint64(x + 3)])
            for index, total in enumerate((first, second, third, fourth)):
                lanes.store(result, (cell + index) * LANES, total)
    return result


@kernel
def describe(image: Gray, boxes: Floats, window: Shape, filters: Floats) -> Gray:
    """One row per box, resampled to the window: its blocks, then its parts.

    The parts are ordered `(region row, region column, part)`, and each is its best
    response in the region, or 0.
    """
    cells = window[0] // CELL, window[1] // CELL
    count, blocks = filters.shape[1], block_count(window)
    if len(filters) != TAPS + 1 or count % LANES or min(cells[0], cells[1]) < SPAN:
        raise PartlibError("the parts do not fit the window")
    stride, tops, lefts = cells[1] + 1, region_starts(cells[0]), region_starts(cells[1])
    pooled = np.empty(count * len(tops) * len(lefts), np.float32)
    features = np.empty((len(boxes), blocks + len(pooled)), np.uint8)
    for index in range(len(boxes)):
        x0, y0, x1, y1 = boxes[index]
        corner: Any = np.int64(0), np.int64(0)  # constants would compile a second `cell_channels`
        channels = cell_channels(bilinear(image, x0, y0, x1, y1, window), corner, cells)
        for part in range(0, count, LANES):
            answers, place = _responses(channels, cells, filters, part), part
            for top in tops:
                for left in lefts:
                    best = lanes.zeros()
                    for y in range(top, min(top + REGION, cells[0] - SPAN + 1)):
                        for x in range(left, min(left + REGION, cells[1] - SPAN + 1)):
                            answer = lanes.load(answers, (y * stride + x) * LANES)
                            best = lanes.maximum(best, answer)
                    lanes.store(pooled, place, best)
                    place += count
        parts = features[index, blocks:]
        for place in range(len(pooled)):
            parts[place] = min(np.int32(pooled[place] * np.float32(_SHRINK)), np.int32(127))
        crop_blocks(channels, window, features[index])
    return features


def window_blocks(image: Gray, boxes: Floats, window: Shape) -> Gray:
    """The blocks alone of each box, resampled to the window."""
    return describe(image, boxes, window, np.empty((TAPS + 1, 0), np.float32))


def region_count(window: Shape) -> int:
    """In how many regions of a window each part is looked for."""
    return len(region_starts(window[0] // CELL)) * len(region_starts(window[1] // CELL))
