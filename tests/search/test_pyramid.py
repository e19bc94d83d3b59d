import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from partlib import PartlibError
from partlib.search import Resampler, pyramid

WINDOW = 4, 10
width_ranges = st.tuples(st.floats(5, 90), st.floats(5, 90)).map(sorted)


def scales(widths, shape=(50, 120)):
    return [level.scale for level in pyramid(np.zeros(shape, np.uint8), WINDOW, widths)]


def test_the_papers_levels():
    assert scales((10, 10)) == [1]
    assert scales((8.3, 21.7)) == pytest.approx(1.2 ** np.arange(1, -5, -1))


@given(width_ranges)
def test_every_width_in_the_range_is_within_half_a_step_of_a_level(widths):
    sought = 10 / np.array(scales(widths))
    assert (np.diff(sought) >= 0).all()
    assert widths[0] - 1e-9 <= sought[0] <= sought[-1] <= widths[1] + 1e-9
    steps = np.abs(np.log(np.linspace(*widths)[:, None] / sought)) / np.log(1.2)
    assert steps.min(axis=1).max() <= 0.5 + 1e-9


def test_sizes_are_rounded_and_the_pyramid_ends_below_the_window():
    image = np.zeros((60, 203), np.uint8)
    levels = list(pyramid(image, (40, 100), (83, np.inf)))
    assert [level.image.shape for level in levels] == [(72, 244), (60, 203), (50, 169), (42, 141)]
    assert levels[1].image is image


@given(st.integers(6, 60), st.integers(6, 60), st.integers(24, 64), st.integers(24, 64))
def test_an_image_is_searched_if_the_smallest_object_fits(height, width, tall, wide):
    least = wide * min(height / tall, width / wide)
    levels = list(pyramid(np.zeros((height, width), np.uint8), (tall, wide), (least, np.inf)))
    assert levels
    assert all(np.greater_equal(level.image.shape, (tall, wide)).all() for level in levels)


@given(st.floats(0.15, 2.5), st.integers(60, 240), st.integers(60, 140))
def test_a_place_on_a_level_divided_by_its_scale_is_the_original_place(scale, x, y):
    rows, cols = np.mgrid[:201, :303] + 0.5
    blob = np.rint(255 * np.exp(-((cols - x) ** 2 + (rows - y) ** 2) / 200)).astype(np.uint8)
    centre = (np.array(ndimage.center_of_mass(Resampler(blob).rescale(scale))) + 0.5) / scale
    np.testing.assert_allclose(centre, (y, x), atol=0.25)


def test_a_level_past_the_size_limit_is_refused():
    with pytest.raises(PartlibError, match="raise the smallest width"):
        next(pyramid(np.zeros((1000, 1000), np.uint8), (40, 100), (1, 1)))
