"""The cascade's compiled loops against plain NumPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage
from sklearn.linear_model import Ridge
from sklearn.svm import LinearSVC

from partlib import PartlibError
from partlib.cascade.channels import cell_channels
from partlib.cascade.filters import describe, region_starts, window_blocks
from partlib.cascade.learning import _corrections
from partlib.cascade.linear import Readout, ridge, support_vector_machine
from partlib.cascade.resampling import bilinear
from partlib.cascade.template import block_count, corrected, peaks

seeds, sides = st.integers(0, 99), st.integers(12, 130)


def texture(seed, *shape):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(128, 200, shape), 1.2)
    return noise.clip(0, 255).astype(np.uint8)


def cell_planes(image):
    rows, cols = len(image) // 4, image.shape[1] // 4
    flat = cell_channels(image, (0, 0), (rows, cols))[:, : rows * (cols + 1)]
    return flat.reshape(8, rows, cols + 1)[:, :, :cols]


def slow_channels(image):
    padded = np.pad(image.astype(float), 1, "edge")
    gx, gy = padded[1:-1, 2:] - padded[1:-1, :-2], padded[2:, 1:-1] - padded[:-2, 1:-1]
    rows, cols, planes = len(image) // 4, image.shape[1] // 4, []
    for angle in np.arange(8) * np.pi / 4:
        along = gx * np.cos(angle) + gy * np.sin(angle)
        share = np.maximum(along - np.abs(gy * np.cos(angle) - gx * np.sin(angle)), 0)
        planes.append(share[: 4 * rows, : 4 * cols].reshape(rows, 4, cols, 4).sum(axis=(1, 3)))
    around = ndimage.uniform_filter(np.sum(planes, axis=0), 3, mode="nearest")
    return 21 * np.sqrt(np.array(planes) / (around + 32))


def slow_blocks(planes):
    return sliding_window_view(planes, (2, 2), (1, 2)).sum(axis=(3, 4))


@given(seeds, sides, st.integers(12, 400))
def test_channels(seed, height, width):
    image = texture(seed, height, width)
    assert np.abs(cell_planes(image) - slow_channels(image)).max() < 0.501


@given(seeds, st.integers(12, 60), st.integers(12, 60))
def test_blocks_and_parts_of_a_box(seed, height, width):
    image, box = texture(seed, height, width), np.array([[0.0, 0, width, height]])
    filters = np.random.default_rng(seed).integers(-20, 21, (73, 64)).astype(np.float32)
    planes = cell_planes(image)
    patches = sliding_window_view(planes, (8, 3, 3))[0]
    answers = patches.reshape(*patches.shape[:2], 72) @ filters[:-1] + filters[-1]
    tops, lefts = region_starts(height // 4), region_starts(width // 4)
    best = np.array([answers[y : y + 4, x : x + 4].max(axis=(0, 1)) for y in tops for x in lefts])
    blocks = slow_blocks(planes)[:, ::2, ::2].ravel()
    found = describe(image, box, image.shape, filters)[0]
    assert found.tolist() == [*blocks, *np.clip(best // 16, 0, 127).ravel()]
    assert window_blocks(image, box, image.shape)[0].tolist() == blocks.tolist()


@given(st.integers(3, 80))
def test_regions_cover_every_position(cells):
    covered = {start + step for start in region_starts(cells) for step in range(4)}
    assert covered >= set(range(cells - 2))


@settings(max_examples=30)
@given(seeds, st.integers(6, 20), st.integers(10, 60))
def test_peaks_are_those_of_the_window_by_window_score(seed, rows, cols):
    window, image = (24, 40), texture(seed, 4 * rows, 4 * cols)
    weights = np.random.default_rng(seed).normal(size=(block_count(window) + 1, 1))
    template = Readout.rounded(weights)
    blocks = slow_blocks(cell_planes(np.pad(image, 8, "edge")))  # a fifth of a window, in cells
    views = sliding_window_view(blocks, (8, 5, 9))[0][..., ::2, ::2]
    features = views.reshape(-1, block_count(window)).astype(np.uint8)
    scores = template(features).reshape(views.shape[:2])
    floor = np.median(scores) + 1e-6
    is_peak = (scores == ndimage.maximum_filter(scores, 3, mode="nearest")) & (scores > floor)
    boxes, _, found = peaks(image, window, template, floor)
    assert boxes[:, [1, 0]].tolist() == (4 * np.argwhere(is_peak) - 8).tolist()
    assert np.array_equal(found, features[is_peak.ravel()])


@given(seeds)
def test_corrections_move_a_box_onto_its_target(seed):
    box = np.array([[10.0, 20, 110, 60]])
    target = box + np.random.default_rng(seed).uniform(-4, 4, 4)
    assert corrected(box, _corrections(box, target)) == pytest.approx(target)


IMAGE, BOX, FILTERS = texture(0, 40, 40), np.array([[0.0, 0, 30, 30]]), np.ones((73, 32), "f4")
TEMPLATE = Readout.rounded(np.ones((block_count((24, 24)) + 1, 5)))


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (describe, (IMAGE, BOX, (24, 24), FILTERS[:36])),
        (describe, (IMAGE, BOX, (24, 24), FILTERS[:, :5].copy())),
        (describe, (IMAGE, BOX, (8, 24), FILTERS)),
        (describe, (IMAGE, BOX * np.nan, (24, 24), FILTERS)),
        (describe, (IMAGE, -BOX, (24, 24), FILTERS)),
        (describe, (IMAGE[:0], BOX, (24, 24), FILTERS)),
        (peaks, (IMAGE, (24, 32), TEMPLATE, 0)),
        (peaks, (IMAGE, (-24, -24), TEMPLATE, 0)),
        (peaks, (IMAGE[:0], (24, 24), TEMPLATE, 0)),
        (TEMPLATE, (IMAGE,)),
        (corrected, (BOX, np.zeros((2, 4)))),
        (corrected, (BOX, np.zeros((1, 3)))),
        (bilinear, (IMAGE, 0.0, 0.0, np.inf, 9.0, (4, 4))),
        (bilinear, (IMAGE, 0.0, 0.0, 9.0, 9.0, (4, 0))),
        (cell_channels, (IMAGE, (0, 0), (-1, 3))),
    ],
)
def test_kernels_refuse_what_would_take_them_out_of_bounds(function, arguments):
    with pytest.raises(PartlibError):
        function(*arguments)


@pytest.mark.parametrize("corner", [(10**9, 10**9), (-(10**9), 10**9), (10**9, -(10**9))])
def test_far_outside_the_image_there_are_no_edges(corner):
    assert not cell_channels(IMAGE, corner, (1, 3))[:, :3].any()


@pytest.mark.parametrize("count", [30, 400], ids=["fewer examples than features", "more"])
def test_solvers_agree_with_scikit_learn(count):
    rng = np.random.default_rng(0)
    features = rng.integers(256, size=(count, 50), dtype=np.uint8)
    values = (features - 128.0) @ rng.normal(size=50) + rng.normal(0, 200, count)
    strength = 2 * (features.var(axis=0).sum() + 1)
    theirs = Ridge(strength).fit(features / 1, values)
    ours = ridge(features, values[:, None], penalty=2)[:, 0]
    assert ours == pytest.approx([*theirs.coef_, theirs.intercept_])
    machine = LinearSVC(C=0.5 / strength, intercept_scaling=1e4, dual=False, tol=1e-10)
    expected = machine.fit(features - 128.0, values > 0).decision_function(features - 128.0)
    ours = support_vector_machine(features, values > 0, penalty=2)[:, 0]
    assert features @ ours[:-1] + ours[-1] == pytest.approx(expected, abs=0.1)
