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


@given(seeds, sides, sides, sides, sides, st.floats(-30, 50), st.floats(-30, 50), st.floats(1, 60))
def test_bilinear_agrees_with_scipy(seed, height, width, rows, cols, x0, y0, side):
    image = noise(seed, height, width)
    y, x = np.meshgrid(
        (np.arange(rows) + 0.5) / rows, (np.arange(cols) + 0.5) / cols, indexing="ij"
    )
    places = y0 + side * y - 0.5, x0 + side * x - 0.5
    expected = ndimage.map_coordinates(image.astype(float), places, order=1, mode="nearest")
    assert bilinear(image, x0, y0, x0 + side, y0 + side, (rows, cols)) == pytest.approx(
        expected, abs=1.6
    )


@given(seeds, sides, sides, sides, sides, st.floats(-30, 50), st.floats(1, 200), st.floats(1, 200))
def test_the_fast_resampler_cuts_what_the_plain_one_does(seed, height, width, rows, cols, at, w, h):
    image, box = noise(seed, height, width), (at, -at / 2, at + w, h - at / 2)
    fast, plain = (kind(image).cut(box, (rows, cols)) for kind in (FastResampler, Resampler))
    assert fast == pytest.approx(plain.astype(int), abs=2)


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
