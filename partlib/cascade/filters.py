"""The local stage's parts: small filters on the channels, each allowed to move a little."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from partlib.arrays import Bytes, Floats, Ints, Pixels, Shape
from partlib.cascade import lanes
from partlib.cascade.channels import cell_channels, paired_channels
from partlib.cascade.lanes import LANES
from partlib.cascade.resampling import bilinear
from partlib.cascade.template import Layout, gather, merge_blocks
from partlib.compiling import kernel
from partlib.errors import PartlibError
from partlib.scenes import Scene

SPAN = 3  # a part covers 3x3 cells
REGION = 4  # and its best response is taken over 4x4 positions

_AREA = SPAN * SPAN
_OBJECTS = 300
_SAMPLES = 12_000
_ROUNDS = 8
_SHRINK = 4  # halvings from a response to a feature, which is then kept under 128
_AT_ONCE = 32  # boxes, so that their channels stay in the processor's cache


def learn_filters(
    scenes: Sequence[Scene], layout: Layout, count: int, rng: np.random.Generator
) -> Floats:
    """The patterns that recur on the object: cluster centres of its whitened channel patches.

    Their shape is `(taps + 1, count)`, in whole numbers. The last tap is the part's offset.
    """
    shown = [scene for scene in scenes if len(scene.boxes)]
    drawn = (shown[index] for index in rng.permutation(len(shown))[:_OBJECTS])
    crops = (cut(scene.image, scene.boxes[:1], layout)[0] for scene in drawn)
    patches = np.concatenate([np.concatenate(cell_patches(each, layout)) for each in crops])
    patches = patches[rng.integers(len(patches), size=_SAMPLES)].astype(float)
    mean = patches.mean(axis=0)
    variances, axes = np.linalg.eigh(np.cov(patches.T))
    whitening = axes / np.sqrt(variances + variances.mean() / 2 + 1e-3) @ axes.T
    filters = whitening @ spherical_k_means((patches - mean) @ whitening, count).T
    filters = np.rint(filters * 63 / max(np.abs(filters).max(), 1e-9))
    # A part counts as present from a little above its usual response.
    offsets = np.rint(-mean @ filters - (patches @ filters).std(axis=0) / 2)
    return np.vstack([filters, offsets]).astype(np.float32)


def spherical_k_means(points: Floats, count: int) -> Floats:
    """Unit vectors that the points lie along. The points come shuffled, so the first ones seed."""
    centres = points[:count]
    for _ in range(_ROUNDS):
        centres = centres / np.maximum(np.linalg.norm(centres, axis=1, keepdims=True), 1e-9)
        is_nearest = (points @ centres.T).argmax(axis=1) == np.arange(len(centres))[:, None]
        centres = centres + is_nearest @ points
    return centres / np.maximum(np.linalg.norm(centres, axis=1, keepdims=True), 1e-9)


def cut(image: Pixels, boxes: Floats, layout: Layout) -> Pixels:
    """Each box at the window's size, with the margin around it."""
    (height, width), margin = layout.window, layout.margin
    if margin:
        extra = (boxes[:, 2:] - boxes[:, :2]) * (margin / width, margin / height)
        boxes = np.hstack([boxes[:, :2] - extra, boxes[:, 2:] + extra])
    return bilinear(image, boxes, (height + 2 * margin, width + 2 * margin))


def cell_patches(crop: Pixels, layout: Layout) -> Ints:
    """What a filter sees at each position in a crop, in the shape `(rows, columns, taps)`."""
    (rows, cols), count = layout.cells, layout.channels
    flat = cell_channels(crop[None], (0, 0), (rows, cols), count)[0, :, : rows * (cols + 1)]
    planes = flat.reshape(count, rows, cols + 1)[:, :, :cols]
    patches = sliding_window_view(planes, (count, SPAN, SPAN))[0]
    return patches.reshape(*patches.shape[:2], -1)


@cache
def regions(cells: Shape) -> Ints:
    """The first `row, column` of each region. They overlap, and cover the positions evenly."""
    rooms = (max(side - SPAN + 1 - REGION, 0) for side in cells)
    rows, cols = (np.linspace(0, room, -(-room // (REGION - 1)) + 1) + 0.5 + 1e-9 for room in rooms)
    return np.array([(row, col) for row in rows for col in cols], np.int64)


def describe(image: Pixels, boxes: Floats, layout: Layout, filters: Floats | None = None) -> Bytes:
    """One row for each box: its blocks and then, with `filters`, its parts and its shape.

    The parts are ordered `(region, part)`, and each is its best response in the region, or 0.
    """
    cells, width = layout.cells, layout.blocks
    if filters is not None:
        taps, count = filters.shape
        if taps != layout.channels * _AREA + 1 or count % LANES or min(cells) < SPAN:
            raise PartlibError("the parts do not fit the window")
        width += count * len(regions(cells)) + 1
    features = np.empty((len(boxes), width), np.uint8)
    for start in range(0, len(boxes), _AT_ONCE):
        some, rows = boxes[start : start + _AT_ONCE], features[start : start + _AT_ONCE]
        pairs = paired_channels(cut(image, some, layout), (0, 0), cells, layout.channels)
        if filters is not None:
            _pool_parts(pairs, cells, filters, regions(cells), some, rows)
        offsets = merge_blocks(pairs, cells[1] + 1, cells)
        gather(pairs.ravel(), np.arange(0, pairs.size, pairs.size // len(some)), offsets, rows)
    return features


@kernel
def _pool_parts(
    pairs: Ints, cells: Shape, filters: Floats, corners: Ints, boxes: Floats, parts: Bytes
) -> None:
    """Fill the end of each row of `parts`."""
    (_, planes, size), count, stride = pairs.shape, filters.shape[1], cells[1] + 1
    rows, cols, taps = cells[0] - SPAN + 1, cells[1] - SPAN + 1, planes * _AREA
    paired = np.empty((taps + 1) * count, np.int32)
    for tap in range(taps):
        even, target = tap + tap // _AREA * _AREA, paired[tap * count :]
        for part in range(count):
            low, high = np.int32(filters[even, part]), np.int32(filters[even + _AREA, part])
            target[part] = low & 0xFFFF | high << 16
    for part in range(count):
        paired[taps * count + part] = filters[2 * taps, part]
    answers = np.empty((cells[0] * stride + 4) * LANES, np.int32)
    pooled = np.empty(count * len(corners), np.int32)
    for index in range(len(pairs)):
        for part in range(0, count, LANES):
            for row in range(rows):
                for cell in range(row * stride, row * stride + cols, 4):
                    a = b = c = d = lanes.load(paired, taps * count + part)
                    for plane in range(planes):
                        for y in range(SPAN):
                            start = (index * planes + plane) * size + y * stride + cell
                            for x in range(SPAN):
                                place = (plane * _AREA + y * SPAN + x) * count + part
                                weights, at = lanes.load(paired, place), start + x
                                a = lanes.add_products(a, weights, lanes.spread(pairs, at))
                                b = lanes.add_products(b, weights, lanes.spread(pairs, at + 1))
                                c = lanes.add_products(c, weights, lanes.spread(pairs, at + 2))
                                d = lanes.add_products(d, weights, lanes.spread(pairs, at + 3))
                    lanes.store(answers, cell * LANES, a)
                    lanes.store(answers, (cell + 1) * LANES, b)
                    lanes.store(answers, (cell + 2) * LANES, c)
                    lanes.store(answers, (cell + 3) * LANES, d)
            for region in range(len(corners)):
                top, left, best = corners[region, 0], corners[region, 1], lanes.zeros()
                for y in range(top, min(top + REGION, rows)):
                    for x in range(left, min(left + REGION, cols)):
                        best = lanes.maximum(best, lanes.load(answers, (y * stride + x) * LANES))
                lanes.store(pooled, region * count + part, best)
        target = parts[index, parts.shape[1] - len(pooled) - 1 :]
        for place in range(len(pooled)):
            target[place] = min(pooled[place] >> _SHRINK, 127)
        aspect = (boxes[index, 2] - boxes[index, 0]) / (boxes[index, 3] - boxes[index, 1])
        target[len(pooled)] = min(max(int(128.3 + 48 * math.log(aspect)), 0), 255)
