import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from partlib.boxes import centres, sizes
from partlib.errors import PartlibError
from partlib.search.pyramid import clip_widths, level_scales, pyramid

width_ranges = st.tuples(st.floats(20, 900), st.floats(20, 900)).map(sorted)


def test_the_papers_levels():
    assert level_scales(100, (100, 100), 1.2) == [1]
    assert level_scales(100, (83, 217), 1.2) == pytest.approx(1.2 ** np.arange(1, -5, -1))


@given(width_ranges, st.sampled_from([1.1, 1.2, 1.5]))
def test_every_width_in_the_range_is_within_half_a_step_of_a_level(widths, ratio):
    sought = 100 / np.array(level_scales(100, widths, ratio))
    assert (np.diff(sought) >= 0).all()
    assert widths[0] - 1e-9 <= sought[0] <= sought[-1] <= widths[1] + 1e-9
    steps = np.abs(np.log(np.linspace(*widths)[:, None] / sought)) / np.log(ratio)
    assert steps.min(axis=1).max() <= 0.5 + 1e-9


def test_sizes_are_rounded_and_the_pyramid_ends_below_the_window():
    image = np.zeros((75, 203), np.uint8)
    levels = list(pyramid(image, [1.2, 1, 0.7, 0.5, 0.4], (40, 100)))
    assert [level.image.shape for level in levels] == [(90, 244), (75, 203), (53, 142)]
    assert [level.scale for level in levels] == [1.2, 1, 0.7]
    assert levels[1].image is image


@given(st.floats(0.15, 2.5), st.integers(60, 240), st.integers(60, 140))
def test_a_place_on_a_level_divided_by_its_scale_is_the_original_place(scale, x, y):
    rows, cols = np.mgrid[:201, :303] + 0.5
    blob = np.rint(255 * np.exp(-((cols - x) ** 2 + (rows - y) ** 2) / 200)).astype(np.uint8)
    (level,) = pyramid(blob, [scale], (1, 1))
    centre = (np.array(ndimage.center_of_mass(level.image)) + 0.5) / scale
    np.testing.assert_allclose(centre, (y, x), atol=0.25)


def test_a_level_past_the_size_limit_is_refused():
    with pytest.raises(PartlibError, match="raise the smallest width"):
        next(pyramid(np.zeros((1000, 1000), np.uint8), [100.0], (40, 100)))


@given(width_ranges, st.floats(1, 2000))
def test_clipping_keeps_centre_and_shape(widths, width):
    box = np.array([[-7, 30, width - 7, 30 + 0.4 * width]])
    clipped = clip_widths(box, *widths)
    np.testing.assert_allclose(centres(clipped), centres(box), atol=1e-9)
    np.testing.assert_allclose(sizes(clipped)[0], np.clip(width, *widths) * np.array([1, 0.4]))
