import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from partlib.classifiers.parts.forstner import Forstner

Y, X = np.mgrid[:61, :71]


def drawing(is_bright):
    return np.where(is_bright, 220, 30).astype(np.uint8)


def noise(seed, shape=(40, 60)):
    return np.random.default_rng(seed).integers(256, size=shape, dtype=np.uint8)


def gaussian(values, sigma, order=0):
    return ndimage.gaussian_filter(values.astype(float), sigma, order, mode="nearest", truncate=3)


def strongest(operator, image):
    points, strengths = operator.points(image, 1.0, 6)
    return points[[strengths.argmax()]]


@given(st.integers(0, 99), st.integers(1, 30), st.integers(1, 30), st.sampled_from([0.7, 1.0, 2.0]))
def test_gradients_equal_scipys(seed, height, width, sigma):
    image = noise(seed, (height, width))
    gx, gy = Forstner(derivative_sigma=sigma).gradients(image)
    np.testing.assert_allclose(gx, gaussian(image, sigma, (0, 1)), atol=1e-3)
    np.testing.assert_allclose(gy, gaussian(image, sigma, (1, 0)), atol=1e-3)


@pytest.mark.parametrize(("sigma", "least"), [(3.0, 0.4), (1.0, 0.75)])
def test_strength_follows_the_formula(sigma, least):
    image = noise(0)
    gx, gy = gaussian(image, 1, (0, 1)), gaussian(image, 1, (1, 0))
    xx, xy, yy = gaussian(gx * gx, sigma), gaussian(gx * gy, sigma), gaussian(gy * gy, sigma)
    determinant, trace = xx * yy - xy**2, xx + yy
    expected = np.where(4 * determinant / trace**2 > least, determinant / trace, 0)
    found = Forstner(integration_sigma=sigma, roundness=least).strength(image)
    np.testing.assert_allclose(found, expected, rtol=1e-3)


@given(st.integers(0, 99), st.integers(1, 4), st.integers(0, 8), st.floats(0, 150))
def test_points_are_the_local_maxima_from_left_to_right(seed, spacing, margin, threshold):
    image, operator = noise(seed), Forstner(spacing=spacing)
    strength = operator.strength(image)
    is_point = strength == ndimage.maximum_filter(strength, 2 * spacing + 1, mode="nearest")
    is_point &= strength.astype(float) > threshold
    is_point &= np.pad(np.ones(np.subtract(image.shape, 2 * margin), bool), margin)
    points, strengths = operator.points(image, threshold, margin)
    np.testing.assert_array_equal(points, np.argwhere(is_point.T))
    np.testing.assert_array_equal(strengths, strength.T[is_point.T])


@pytest.mark.parametrize(
    ("is_bright", "place", "is_circle"),
    [
        pytest.param((X > 40) & (Y > 25), (40.5, 25.5), False, id="corner"),
        pytest.param((X > 40) ^ (Y > 25), (40.5, 25.5), False, id="chequer"),
        pytest.param((abs(X - 40) < 2) | (abs(Y - 25) < 2), (40, 25), False, id="crossing"),
        pytest.param(np.hypot(X - 40, Y - 25) < 4, (40, 25), True, id="disc"),
        pytest.param(np.hypot(X - 40, Y - 25) > 4, (40, 25), True, id="hole"),
        pytest.param(abs(np.hypot(X - 40, Y - 25) - 3.5) < 1, (40, 25), True, id="ring"),
    ],
)
def test_a_planted_shape_is_found_located_and_named(is_bright, place, is_circle):
    image = drawing(is_bright)
    point = strongest(Forstner(), image)
    fitted, kinds = Forstner().fit_points(image, point)
    assert np.abs(point - place).max() <= 2.5
    assert np.abs(fitted - place).max() < 0.5
    assert kinds.tolist() == [is_circle]
    assert np.abs(strongest(Forstner(relocate=True), image) - place).max() <= 0.5


def test_a_plateau_gives_one_point():
    assert len(Forstner().points(drawing((X > 40) ^ (Y > 25)), 1.0, 6)[0]) == 1


@pytest.mark.parametrize("relocate", [False, True])
@pytest.mark.parametrize(
    "image",
    [drawing(X >= 0), drawing(X > 30), drawing(Y % 8 < 4), noise(0, (5, 5))],
    ids=["flat", "edge", "stripes", "tiny"],
)
def test_no_points_without_room_or_two_directions(image, relocate):
    points, strengths = Forstner(relocate=relocate).points(image, 0.0, 6)
    assert points.shape == (0, 2)
    assert len(strengths) == 0


def test_the_border_makes_no_points():
    assert len(Forstner().points(drawing(X >= 0), 0.0, 0)[0]) == 0


@given(st.integers(0, 20))
def test_relocated_points_leave_room_for_their_patch(seed):
    points, _ = Forstner(relocate=True).points(noise(seed), 0.0, 6)
    assert len(points)
    assert ((points >= 6) & (points <= (53, 33))).all()
