import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from partlib.parts import (
    PartClassifier,
    fit_points,
    foerstner,
    interest_points,
)

Y, X = np.mgrid[:61, :71]
READING = {"derivative_sigma": 1, "integration_sigma": 3, "box": False, "roundness": 0.4}
READING |= {"spacing": 2, "relocate": False, "significance": 1, "relative_strength": False}


def drawing(is_bright):
    return np.where(is_bright, 220, 30).astype(np.uint8)


def noise(seed, shape=(40, 60)):
    return np.random.default_rng(seed).integers(256, size=shape, dtype=np.uint8)


def gaussian(values, sigma, order=0):
    return ndimage.gaussian_filter(values.astype(float), sigma, order, mode="nearest", truncate=3)


def strongest(image, **parameters):
    places, strengths, _ = PartClassifier(**READING | parameters).find_points(image, 1.0)
    return places[[strengths.argmax()]]


@pytest.mark.parametrize("box", [False, True])
def test_strength_and_roundness_follow_from_the_eigenvalues(box):
    image = noise(0)
    g = np.stack([gaussian(image, 1, (0, 1)), gaussian(image, 1, (1, 0))])
    y, x = np.mgrid[-20:20, -30:30]
    weights = (abs(x) <= 3) & (abs(y) <= 3) if box else np.exp(-(x**2 + y**2) / 8)
    small, large = np.linalg.eigvalsh(np.einsum("iyx,jyx,yx", g, g, weights / weights.sum()))
    strength, roundness = (each[20, 30] for each in foerstner(image, 1, 2, box))
    assert strength == pytest.approx(1 / (1 / small + 1 / large), rel=0.01)
    assert roundness == pytest.approx(1 - ((large - small) / (large + small)) ** 2, rel=0.01)


@given(st.integers(0, 99), st.integers(1, 4), st.integers(0, 8), st.floats(0, 1))
def test_points_are_the_local_maxima_from_left_to_right(seed, spacing, margin, threshold):
    strength = np.random.default_rng(seed).random((25, 30))
    padded, side = np.pad(strength, spacing), 2 * spacing + 1
    expected = [
        [x, y]
        for x in range(margin, 30 - margin)
        for y in range(margin, 25 - margin)
        if threshold < strength[y, x] == padded[y : y + side, x : x + side].max()
    ]
    assert interest_points(strength, threshold, spacing, margin).tolist() == expected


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
    point = strongest(image)
    fitted, circularity = fit_points(image, point)
    assert np.abs(point - place).max() <= 2.5
    assert np.abs(fitted - place).max() < 0.5
    assert (circularity > 1).tolist() == [is_circle]
    assert np.abs(strongest(image, relocate=True) - place).max() <= 0.5


def test_a_plateau_gives_one_point():
    assert len(interest_points(foerstner(drawing((X > 40) ^ (Y > 25)))[0], 1.0)) == 1


@pytest.mark.parametrize("relocate", [False, True])
@pytest.mark.parametrize(
    "image",
    [drawing(X >= 0), drawing(X > 30), drawing(Y % 8 < 4), noise(0, (5, 5))],
    ids=["flat", "edge", "stripes", "tiny"],
)
def test_no_points_without_room_or_two_directions(image, relocate):
    points, strengths, _ = PartClassifier(relocate=relocate).find_points(image)
    assert points.shape == (0, 2)
    assert len(strengths) == 0


def test_the_border_makes_no_points():
    assert len(interest_points(foerstner(drawing(X >= 0))[0], 0.0, margin=0)) == 0


@given(st.integers(0, 20))
def test_relocated_points_leave_room_for_their_patch(seed):
    points = PartClassifier(**READING | {"relocate": True}).find_points(noise(seed)).places
    assert len(points)
    assert ((points >= 6) & (points <= (53, 33))).all()


def test_a_relative_strength_ignores_contrast():
    classifier = PartClassifier(**READING | {"relative_strength": True})
    dim, bright = (classifier.find_points(noise(0) // 4 * gain) for gain in (1, 4))
    assert dim.strengths == pytest.approx(bright.strengths, rel=1e-3)


def test_the_significance_test_keeps_a_corner_and_drops_most_of_noise():
    plain, strict = (PartClassifier(**READING | {"significance": ratio}) for ratio in (1, 2))
    assert len(strict.find_points(drawing((X > 40) & (Y > 25)), 1.0).places) == 1
    assert len(strict.find_points(noise(0)).places) < len(plain.find_points(noise(0)).places) / 2
