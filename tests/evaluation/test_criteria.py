import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from partlib.evaluation import UNACCEPTED, Ellipse, Ellipsoid, Overlap


def window(row, col, width=100):
    return np.array([[col, row, col + width, row + 0.4 * width]])


def accepts(criterion, found, truth):
    return criterion(found, truth).item() > UNACCEPTED


@pytest.mark.parametrize("criterion", [Ellipse(), Ellipsoid()])
@pytest.mark.parametrize(
    ("down", "across", "expected"),
    [
        (0, 0, True),
        (10, 0, True),
        (0, -25, True),
        (-6, 20, True),
        (8, 15, True),
        (11, 0, False),
        (0, 26, False),
        (10, 1, False),
        (8, 16, False),
    ],
)
def test_the_ellipse_includes_its_boundary(criterion, down, across, expected):
    assert accepts(criterion, window(down - 3, across - 9), window(-3, -9)) == expected


@pytest.mark.parametrize(("width", "expected"), [(148, 0), (150, 1), (250, 1), (252, 0)])
def test_the_ellipsoid_allows_a_quarter_of_the_true_width(width, expected):
    concentric = window(40 - int(0.2 * width), 100 - width // 2, width)
    assert accepts(Ellipsoid(), concentric, window(0, 0, 200)) == expected


@settings(max_examples=300)
@given(st.integers(-25, 25), st.integers(-50, 50), st.integers(-45, 45), st.integers(83, 217))
def test_the_ellipsoid_is_equation_2_on_truncated_centres(row, col, wider, true_width):
    width = true_width + wider
    down = row + width // 5 - true_width // 5
    across = col + width // 2 - true_width // 2
    # Equation 2 times (true_width / 4)² * 4 * 16, so that it is in whole numbers.
    excess = 400 * down**2 + 64 * across**2 + 64 * wider**2 - 4 * true_width**2
    if excess != 0:
        found, truth = window(row, col, width), window(0, 0, true_width)
        assert accepts(Ellipsoid(), found, truth) == (excess < 0)


@pytest.mark.parametrize("criterion", [Ellipse, Ellipsoid])
def test_a_larger_tolerance_accepts_more(criterion):
    assert not accepts(criterion(), window(0, 50), window(0, 0))
    assert accepts(criterion(0.5), window(0, 50), window(0, 0))


def test_overlap_gives_the_iou_from_its_least_upwards():
    found = np.array([[0, 0, 10, 10], [0, 0, 10, 5], [0, 0, 10, 4], [20, 20, 30, 30]], float)
    assert Overlap()(found, found[:1]).ravel().tolist() == [1, 0.5, UNACCEPTED, UNACCEPTED]


@pytest.mark.parametrize("criterion", [Ellipse(), Ellipsoid(), Overlap()])
@pytest.mark.parametrize("shape", [(0, 0), (0, 2), (3, 0), (3, 2)])
def test_one_row_per_detection_and_one_column_per_object(criterion, shape):
    found, truth = (np.repeat(window(0, 0), count, axis=0) for count in shape)
    assert criterion(found, truth).shape == shape
