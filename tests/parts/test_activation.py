"""The fast activation map against classifying each window on its own."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from partlib.datasets.uiuc import single_scale, training_crops
from partlib.parts import (
    PartClassifier,
    PartMap,
    Snow,
    window_features,
)
from partlib.search import REJECTED, Grid

WINDOW, IMAGE = (12, 20), (27, 48)
BINS = 4.0, 5, 4
GRID = Grid.over(IMAGE, WINDOW, (2, 5))


def scatter(seed, count, shape):
    rows = np.random.default_rng(seed).integers([shape[1], shape[0], 4], size=(count, 3))
    return np.array(sorted(rows.tolist()), np.int64).reshape(-1, 3)


@pytest.fixture(scope="module")
def snow():
    windows = [scatter(seed, seed % 6, WINDOW) for seed in range(300)]
    labels = [(parts[:, 2] == 0).sum() > (parts[:, 2] == 3).sum() for parts in windows]
    snow = Snow().fit([window_features(parts, BINS) for parts in windows], labels)
    snow.bias_[:] = 0, 0.1  # so that many windows are accepted, and an empty one would be
    return snow


def is_inside(parts, box, margin):
    return ((parts[:, :2] >= box[:2] + margin) & (parts[:, :2] < box[2:] - margin)).all(axis=1)


def slow_map(parts, grid, margin, bins, snow):
    held = [parts[is_inside(parts, box, margin)] for box in grid.boxes()]
    sums = snow.sums([window_features(each, bins) for each in held])
    is_known = (sums != snow.bias_).any(axis=1)
    return np.where(is_known, snow.activations(sums), REJECTED).reshape(grid.shape)


@given(st.integers(0, 999), st.integers(0, 30), st.integers(0, 3))
def test_the_map_equals_each_window_on_its_own(snow, seed, count, margin):
    parts = scatter(seed, count, IMAGE)
    expected = slow_map(parts, GRID, margin, BINS, snow)
    np.testing.assert_array_equal(PartMap(parts, GRID, snow, BINS, margin).activations, expected)


corners = st.tuples(st.integers(-15, 50), st.integers(-10, 30))
extents = st.tuples(st.integers(1, 40), st.integers(1, 25))


@settings(max_examples=60)
@given(st.integers(0, 999), st.integers(0, 3), st.lists(st.tuples(corners, extents), max_size=4))
def test_erasing_equals_starting_again_without_those_parts(snow, seed, margin, erasures):
    parts = scatter(seed, 30, IMAGE)
    part_map = PartMap(parts, GRID, snow, BINS, margin)
    for corner, extent in erasures:
        box, before = np.r_[corner, np.add(corner, extent)], part_map.activations.copy()
        rows = part_map.erase(box + 0.3)
        parts = parts[~is_inside(parts, box, margin)]
        np.testing.assert_array_equal(part_map.parts, parts)
        before[rows] = part_map.activations[rows]
        np.testing.assert_array_equal(before, part_map.activations)
        np.testing.assert_array_equal(before, slow_map(parts, GRID, margin, BINS, snow))


@pytest.mark.parametrize("whole_patch", [True, False])
def test_on_real_images(database, whole_patch):
    classifier = PartClassifier(whole_patch=whole_patch).fit(*training_crops())
    learnt = classifier.margin, classifier.bins, classifier.snow_
    for image in map(classifier.prepare, single_scale().images[:3]):
        grid = classifier.grid(image)
        found = classifier.activation_map(image, grid)
        assert (found > REJECTED).any()
        np.testing.assert_array_equal(found, slow_map(classifier.find_parts(image), grid, *learnt))
