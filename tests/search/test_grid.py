import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from partlib.datasets.uiuc import multi_scale, single_scale
from partlib.evaluation.criteria import UNACCEPTED
from partlib.search import Grid, pyramid

WINDOW, STEP = (40, 100), (2, 5)


@given(st.integers(40, 200), st.integers(100, 300), st.integers(1, 9), st.integers(1, 9))
def test_even_steps_end_with_a_window_at_the_far_edge(height, width, down, across):
    grid = Grid.over((height, width), WINDOW, (down, across))
    assert grid.rows.tolist() == [*range(0, height - 40, down), height - 40]
    assert grid.cols.tolist() == [*range(0, width - 100, across), width - 100]
    assert grid.shape[0] == math.ceil((height - 40) / down) + 1


@pytest.mark.parametrize("shape", [(39, 100), (40, 99), (1, 1), (0, 0)])
def test_an_image_smaller_than_the_window_has_none(shape):
    assert Grid.over(shape, WINDOW, STEP).boxes().shape == (0, 4)


def test_boxes_follow_the_flattened_map():
    grid = Grid.over((41, 105), WINDOW, STEP)
    expected = [[0, 0, 100, 40], [5, 0, 105, 40], [0, 1, 100, 41], [5, 1, 105, 41]]
    assert grid.boxes().tolist() == expected
    assert grid.boxes(np.array([2, 1])).tolist() == [expected[2], expected[1]]


def test_crops_are_the_pixels_of_the_boxes():
    image = np.random.default_rng(0).integers(256, size=(47, 113), dtype=np.uint8)
    grid = Grid.over(image.shape, WINDOW, STEP)
    expected = [image[y0:y1, x0:x1] for x0, y0, x1, y1 in grid.boxes().astype(int)]
    assert np.array_equal(np.concatenate([*grid.crops(image, at_once=7)]), expected)


def test_the_papers_window_counts_on_test_set_i(database):
    benchmark = single_scale()
    fits = [
        benchmark.criterion(Grid.over(image.shape, WINDOW, STEP).boxes(), truth)
        for image, truth in zip(benchmark.images, benchmark.truth, strict=True)
    ]
    assert sum(map(len, fits)) == 147_802
    assert sum((each > UNACCEPTED).any(axis=1).sum() for each in fits) == 13_469


def test_the_papers_window_count_on_test_set_ii(database):
    benchmark = multi_scale()
    levels = [
        level for image in benchmark.images for level in pyramid(image, WINDOW, benchmark.widths)
    ]
    assert sum(math.prod(Grid.over(e.image.shape, WINDOW, STEP).shape) for e in levels) == 989_106
