import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from partlib.cascade.resampling import FastResampler, bilinear
from partlib.search import Resampler

sides, seeds = st.integers(1, 40), st.integers(0, 99)


def noise(seed, *shape):
    return np.random.default_rng(seed).integers(256, size=shape, dtype=np.uint8)


def slow_bilinear(plane, box, rows, cols):
    x0, y0, x1, y1 = box
    y, x = np.meshgrid(
        (np.arange(rows) + 0.5) / rows, (np.arange(cols) + 0.5) / cols, indexing="ij"
    )
    places = y0 + (y1 - y0) * y - 0.5, x0 + (x1 - x0) * x - 0.5
    return ndimage.map_coordinates(plane.astype(float), places, order=1, mode="nearest")


corners, lengths = st.floats(-30, 50), st.floats(1, 60)
batches = st.lists(st.tuples(corners, corners, lengths, lengths), max_size=3)


@given(seeds, sides, sides, sides, sides, batches, st.sampled_from([(), (3,)]))
def test_bilinear_agrees_with_scipy(seed, height, width, rows, cols, batch, depth):
    image = noise(seed, height, width, *depth)
    boxes = np.array([[x, y, x + w, y + h] for x, y, w, h in batch]).reshape(-1, 4)
    found = bilinear(image, boxes, (rows, cols))
    assert found.shape == (len(boxes), rows, cols, *depth)
    for crop, box in zip(found, boxes, strict=True):
        expected = [slow_bilinear(plane.T, box, rows, cols) for plane in np.atleast_3d(image).T]
        assert np.abs(np.atleast_3d(crop) - np.dstack(expected)).max() <= 1.6


@given(seeds, sides, sides, st.floats(0.1, 2))
def test_each_colour_is_resized_as_a_grey_picture_is(seed, height, width, scale):
    image = noise(seed, height + 9, width + 9, 3)
    planes = [FastResampler(image[..., colour].copy()).rescale(scale) for colour in range(3)]
    assert np.array_equal(FastResampler(image).rescale(scale), np.dstack(planes))


@given(seeds, sides, sides, sides, sides, st.floats(-30, 50), st.floats(1, 200), st.floats(1, 200))
def test_the_fast_resampler_cuts_what_the_plain_one_does(seed, height, width, rows, cols, at, w, h):
    image, box = noise(seed, height, width), (at, -at / 2, at + w, h - at / 2)
    fast, plain = (kind(image).cut(box, (rows, cols)) for kind in (FastResampler, Resampler))
    assert fast.shape == plain.shape
    assert np.abs(fast - plain.astype(int)).max() <= 2


@pytest.mark.parametrize("resampler", [Resampler, FastResampler])
@given(seeds, sides, sides)
def test_halving_averages_blocks(resampler, seed, height, width):
    image = noise(seed, height, width)
    even = np.pad(image, ((0, height % 2), (0, width % 2)), "edge")
    expected = even.reshape(len(even) // 2, 2, -1, 2).mean(axis=(1, 3))
    assert np.array_equal(resampler(image).rescale(0.5), np.floor(expected + 0.5))


@pytest.mark.parametrize("resampler", [Resampler, FastResampler])
def test_shrinking_far_does_not_alias(resampler):
    stripes = np.tile(np.array([0, 255], np.uint8), (90, 60))
    assert resampler(stripes).rescale(1 / 7) == pytest.approx(128, abs=1)
