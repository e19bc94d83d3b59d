"""The cascade's compiled loops against plain NumPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from partlib import PartlibError
from partlib.cascade.channels import COLOURS, EDGES, GREYS, cell_channels
from partlib.cascade.filters import describe, regions
from partlib.cascade.learning import _corrections
from partlib.cascade.network import Network
from partlib.cascade.resampling import bilinear
from partlib.cascade.template import Layout, corrected, peaks

counts, depths = st.sampled_from([EDGES, GREYS, COLOURS]), st.sampled_from([(), (3,)])
margins, NO_FRAME = st.sampled_from([0, 4, 8]), (np.inf, np.inf)
seeds, sides = st.integers(0, 99), st.integers(12, 130)


def texture(seed, *shape):
    noise = np.random.default_rng(seed).normal(128, 200, shape)
    return ndimage.gaussian_filter(noise, 1.2, axes=(0, 1)).clip(0, 255).astype(np.uint8)


def padded(image, margin):
    return np.pad(image, [(margin, margin)] * 2 + [(0, 0)] * (image.ndim - 2), "edge")


def cell_planes(image, count):
    rows, cols = len(image) // 4, image.shape[1] // 4
    flat = cell_channels(image[None], (0, 0), (rows, cols), count)[0, :, : rows * (cols + 1)]
    return flat.reshape(count, rows, cols + 1)[:, :, :cols]


def cell_sums(plane):
    rows, cols = len(plane) // 4, plane.shape[1] // 4
    return plane[: 4 * rows, : 4 * cols].reshape(rows, 4, cols, 4).sum(axis=(1, 3))


def slow_channels(image):
    """All the channels, before edges are rounded and the rest are rounded down."""
    colours = np.broadcast_to(np.atleast_3d(image), (*image.shape[:2], 3)).astype(float)
    grey = padded(np.floor(colours @ [77, 150, 29] / 256 + 0.5), 1)
    gx, gy = grey[1:-1, 2:] - grey[1:-1, :-2], grey[2:, 1:-1] - grey[:-2, 1:-1]
    planes = []
    for angle in np.arange(8) * np.pi / 4:
        along = gx * np.cos(angle) + gy * np.sin(angle)
        share = np.maximum(along - np.abs(gy * np.cos(angle) - gx * np.sin(angle)), 0)
        planes.append(cell_sums(share))
    total = np.sum(planes, axis=0)
    edges = 21 * np.sqrt(planes / (ndimage.uniform_filter(total, 3, mode="nearest") + 32))
    red, green, blue = (cell_sums(colours[..., colour]) for colour in range(3))
    hues = 2 * (red - green), 2 * (green - red), 2 * blue - red - green, red + green - 2 * blue
    tones = np.sqrt(2 * total), (red + green + blue) / 48 / 4, *np.sqrt(np.maximum(hues, 0))
    return np.array([*edges, *np.minimum(tones, 63.5)])


def linear(weights):
    network, rows = Network(), len(weights)
    network.weights_, network.mixing_ = weights.astype("i1"), np.empty((0, rows), "f4")
    network.scales_ = np.linspace(0.01, 0.02, rows, dtype="f4")
    network.biases_ = np.rint(-60.0 * weights.sum(axis=1)).astype("f4")
    return network


def slow_blocks(planes):
    return sliding_window_view(planes, (2, 2), (1, 2)).sum(axis=(3, 4))


@given(seeds, sides, st.integers(12, 400), depths, counts)
def test_channels(seed, height, width, depth, count):
    image = texture(seed, height, width, *depth)
    found, expected = cell_planes(image, count), slow_channels(image)[:count]
    expected[EDGES:] -= 0.5  # these are rounded down
    assert np.abs(found - expected).max() < 0.501


def test_the_strongest_edges_and_hues_stay_in_range():
    image = np.random.default_rng(0).choice(np.uint8([0, 255]), (12, 12, 3))
    planes = cell_planes(image.repeat(6, axis=0).repeat(6, axis=1), COLOURS)
    assert (planes.min(), planes.max()) == (0, 63)


@given(seeds, sides, sides, counts)
def test_a_grey_picture_has_the_same_channels_in_three_colours(seed, height, width, count):
    image = texture(seed, height, width)
    planes = cell_planes(image, count)
    assert np.array_equal(planes, cell_planes(np.dstack([image] * 3), count))
    assert not planes[GREYS:].any()


@settings(max_examples=50)
@given(seeds, st.integers(12, 60), st.integers(12, 60), depths, counts, margins)
def test_blocks_parts_and_shape_of_a_box(seed, height, width, depth, count, margin):
    image, box = texture(seed, height, width, *depth), np.array([[0.0, 0, width, height]])
    layout = Layout.of((height, width), margin, count)
    filters = np.random.default_rng(seed).integers(-20, 21, (9 * count + 1, 64)).astype("f4")
    planes = cell_planes(padded(image, margin), count)
    patches = sliding_window_view(planes, (count, 3, 3))[0]
    answers = patches.reshape(*patches.shape[:2], -1) @ filters[:-1] + filters[-1]
    best = np.array([answers[y : y + 4, x : x + 4].max((0, 1)) for y, x in regions(layout.cells)])
    blocks = slow_blocks(planes)[:, ::2, ::2].ravel()
    *found, shape = describe(image, box, layout, filters)[0].tolist()
    assert found == [*blocks, *np.clip(best // 16, 0, 127).ravel()]
    assert shape == pytest.approx(128 + 48 * np.log(width / height), abs=1)
    assert describe(image, box, layout)[0].tolist() == blocks.tolist()


@pytest.mark.parametrize("depth", [(), (3,)])
def test_a_box_is_described_the_same_alone_and_among_many(depth):
    rng, image, layout = (
        np.random.default_rng(0),
        texture(0, 60, 90, *depth),
        Layout.of((24, 32), 8, COLOURS),
    )
    corners = rng.uniform(-20, 70, (70, 2))
    boxes = np.hstack([corners, corners + rng.uniform(10, 50, (70, 2))])
    filters = rng.integers(-20, 21, (9 * COLOURS + 1, 32)).astype("f4")
    alone = np.concatenate([describe(image, box[None], layout, filters) for box in boxes])
    assert np.array_equal(describe(image, boxes, layout, filters), alone)
    assert describe(image, boxes[:0], layout, filters).shape == (0, alone.shape[1])


@given(st.integers(3, 80), st.integers(3, 80))
def test_regions_cover_every_position(rows, cols):
    covered = np.zeros((rows - 2, cols - 2), bool)
    for y, x in regions((rows, cols)):
        covered[y : y + 4, x : x + 4] = True
    assert covered.all()


@settings(max_examples=40)
@given(seeds, st.integers(6, 20), st.integers(10, 60), depths, counts, margins, st.integers(1, 4))
def test_peaks_are_those_of_the_window_by_window_score(
    seed, rows, cols, depth, count, margin, many
):
    layout, image = Layout.of((24, 40), margin, count), texture(seed, 4 * rows, 4 * cols, *depth)
    templates = linear(np.random.default_rng(seed).integers(-127, 128, (many, layout.blocks)))
    blocks = slow_blocks(cell_planes(padded(image, 8 + margin), count))  # 8 is the overhang
    views = sliding_window_view(blocks, (count, 5 + margin // 2, 9 + margin // 2))[0][..., ::2, ::2]
    features = views.reshape(-1, layout.blocks).astype(np.uint8)
    scores = templates(features).max(axis=1).reshape(views.shape[:2])
    floor = np.median(scores) + 1e-6
    is_peak = (scores == ndimage.maximum_filter(scores, 3, mode="nearest")) & (scores > floor)
    boxes, heights, found = peaks(image, layout, templates, floor)
    assert boxes[:, [1, 0]].tolist() == (4 * np.argwhere(is_peak) - 8).tolist()
    assert (boxes[:, 2:] - boxes[:, :2] == (40, 24)).all()
    assert np.array_equal(heights, scores[is_peak])
    assert np.array_equal(found, features[is_peak.ravel()])


@given(seeds)
def test_corrections_move_a_box_onto_its_target(seed):
    box = np.array([[10.0, 20, 110, 60]])
    target = box + np.random.default_rng(seed).uniform(-4, 4, 4)
    assert corrected(box, _corrections(box, target), 0.35, NO_FRAME) == pytest.approx(target)


@given(seeds, st.floats(0.1, 1), st.sampled_from([NO_FRAME, (100.0, 60.0)]))
def test_corrections_are_limited_and_boxes_end_at_the_frame(seed, most, frame):
    rng = np.random.default_rng(seed)
    middle, size = rng.uniform(-20, 120, (30, 2)), rng.uniform(5, 80, (30, 2))
    boxes, outputs = np.hstack([middle - size / 2, middle + size / 2]), rng.normal(0, 0.5, (30, 6))
    shift, growth = np.hsplit(outputs[:, 2:].clip(-most, most), 2)
    middle, size = middle + shift * size, size * np.exp(growth)
    free = np.hstack([middle - size / 2, middle + size / 2])
    inside = free.clip(0, frame * 2)
    is_cut = (inside[:, 2:] - inside[:, :2] > size / 4) & np.isfinite(frame)
    expected = np.where(np.tile(is_cut, 2), inside, free)
    assert np.allclose(corrected(boxes, outputs, most, frame), expected)


IMAGE, BOX, FILTERS = texture(0, 40, 40), np.array([[0.0, 0, 30, 30]]), np.ones((73, 32), "f4")
LAYOUT = Layout.of((24, 24))
TEMPLATE = linear(np.ones((5, LAYOUT.blocks)))


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (describe, (IMAGE, BOX, LAYOUT, FILTERS[:36])),
        (describe, (IMAGE, BOX, LAYOUT, FILTERS[:, :5].copy())),
        (describe, (IMAGE, BOX, Layout.of((8, 24)), FILTERS)),
        (describe, (IMAGE, BOX, Layout.of((24, 24), 0, COLOURS), FILTERS)),
        (describe, (IMAGE, BOX * np.nan, LAYOUT, FILTERS)),
        (describe, (IMAGE, -BOX, LAYOUT, FILTERS)),
        (describe, (IMAGE[:0], BOX, LAYOUT, FILTERS)),
        (peaks, (IMAGE, Layout.of((24, 32)), TEMPLATE, 0.0)),
        (peaks, (IMAGE, Layout.of((24, 24), 8), TEMPLATE, 0.0)),
        (peaks, (IMAGE, Layout.of((-24, -24)), TEMPLATE, 0.0)),
        (peaks, (IMAGE, LAYOUT, linear(np.ones((0, LAYOUT.blocks))), 0.0)),
        (peaks, (IMAGE[:0], LAYOUT, TEMPLATE, 0.0)),
        (TEMPLATE, (IMAGE,)),
        (corrected, (BOX, np.zeros((2, 4)), 1.0, NO_FRAME)),
        (corrected, (BOX, np.zeros((1, 3)), 1.0, NO_FRAME)),
        (bilinear, (IMAGE, np.array([[0, 0, np.inf, 9]]), (4, 4))),
        (bilinear, (IMAGE, BOX, (4, 0))),
        (cell_channels, (IMAGE[None], (0, 0), (-1, 3))),
        (cell_channels, (IMAGE[None], (0, 0), (3, 3), EDGES + 1)),
    ],
)
def test_kernels_refuse_what_would_take_them_out_of_bounds(function, arguments):
    with pytest.raises(PartlibError):
        function(*arguments)


@pytest.mark.parametrize("corner", [(10**9, 10**9), (-(10**9), 10**9), (10**9, -(10**9))])
def test_far_outside_the_image_there_are_no_edges(corner):
    planes = cell_channels(IMAGE[None], corner, (1, 3), COLOURS)[0, :, :3]
    nearest = IMAGE[-(corner[0] > 0), -(corner[1] > 0)]
    assert planes.T.tolist() == [[0] * (EDGES + 1) + [nearest // 4] + [0] * 4] * 3
