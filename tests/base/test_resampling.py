import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from partlib.base.equalization import equalize
from partlib.base.products import column_panels, multiply
from partlib.base.resampling import Resampler, bilinear, halve, tilted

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


@given(seeds, sides, sides)
def test_halving_averages_blocks(seed, height, width):
    image = noise(seed, height, width)
    even = np.pad(image, ((0, height % 2), (0, width % 2)), "edge")
    expected = even.reshape(len(even) // 2, 2, -1, 2).mean(axis=(1, 3))
    assert np.array_equal(halve(image), np.floor(expected + 0.5))


@given(seeds, sides, sides, st.floats(-0.5, 0.5))
def test_tilting_agrees_with_scipy(seed, height, width, angle):
    image = noise(seed, height, width)
    expected = ndimage.rotate(image / 1, np.degrees(angle), reshape=False, order=1, mode="nearest")
    assert tilted(image, angle) == pytest.approx(expected, abs=3)


def test_shrinking_far_does_not_alias():
    stripes = np.tile(np.array([0, 255], np.uint8), (90, 60))
    assert Resampler(stripes).rescale(1 / 7) == pytest.approx(128, abs=1)


@given(seeds, sides, sides, st.integers(1, 80))
def test_small_products_equal_numpy(seed, rows, inner, cols):
    left, right = noise(seed, rows, inner).astype("f4"), noise(seed + 1, inner, cols).astype("f4")
    assert np.array_equal(multiply(left, column_panels(right))[:, :cols], left @ right)


@given(seeds)
def test_equalization_depends_only_on_the_order_of_grey_levels(seed):
    image = noise(seed, 30, 30) // 4
    assert np.array_equal(equalize(image), equalize(3 * image + 20))
    assert equalize(image).mean() == pytest.approx(127.5, abs=0.5)
