"""Incremental elimination against recomputing every map after every detection."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from partlib import Detector, PartClassifier
from partlib.datasets import multi_scale, training_crops
from partlib.parts import PartMap, Snow, window_features
from partlib.search import REJECTED, Grid, eliminate

WINDOW, MARGIN, BINS = (12, 20), 2, (4.0, 5, 4)


def scatter(rng, count, shape):
    rows = rng.integers([shape[1], shape[0], 4], size=(count, 3))
    return np.array(sorted(rows.tolist()), np.int64).reshape(-1, 3)


@pytest.fixture(scope="module")
def make_map():
    """Part 0 speaks for the object, and part 3 against it."""
    rng = np.random.default_rng(0)
    windows = [scatter(rng, count % 6, WINDOW) for count in range(300)]
    labels = [(parts[:, 2] == 0).sum() > (parts[:, 2] == 3).sum() for parts in windows]
    snow = Snow().fit([window_features(parts, BINS) for parts in windows], labels)
    snow.bias_[:] = 0  # so that many windows are accepted
    return partial(PartMap, margin=MARGIN, bins=BINS, snow=snow)


def slow_eliminate(make_map, parts, grids, scales, margin):
    found, levels = [], list(zip(grids, scales, strict=True))
    boxes = np.concatenate([grid.boxes() / scale for grid, scale in levels])
    while True:
        maps = map(make_map, parts, grids)
        activations = np.concatenate([each.activations.ravel() for each in maps])
        if activations.max() == REJECTED:
            return found
        box = boxes[activations.argmax()]
        found.append((box.tolist(), min([activations.max(), *(value for _, value in found)])))
        for level, scale in enumerate(scales):
            edges, places = np.floor(box * scale + 0.5), parts[level][:, :2]
            is_inside = (places >= edges[:2] + margin) & (places < edges[2:] - margin)
            parts[level] = parts[level][~is_inside.all(axis=1)]


def fast_eliminate(make_map, parts, grids, scales):
    steps = eliminate([*map(make_map, parts, grids)], scales)
    return [(box.tolist(), activation) for box, activation in steps]


@settings(max_examples=60)
@given(st.integers(0, 999), st.integers(0, 60), st.sampled_from([[1], [1.2, 1, 1 / 1.2, 0.48]]))
def test_incremental_equals_recomputing(make_map, seed, count, scales):
    rng, shapes = np.random.default_rng(seed), [(round(41 * s), round(73 * s)) for s in scales]
    parts = [scatter(rng, count, shape) for shape in shapes]
    case = make_map, parts, [Grid.over(shape, WINDOW, (2, 5)) for shape in shapes], scales
    assert fast_eliminate(*case) == slow_eliminate(*case, MARGIN)


def test_each_group_of_parts_gives_one_detection(make_map):
    parts = np.array([[10, 8, 0], [14, 9, 0], [60, 30, 0], [64, 31, 0]])
    found = fast_eliminate(make_map, [parts], [Grid.over((41, 73), WINDOW, (2, 5))], [1])
    assert [box for box, _ in found] == [[0, 0, 20, 12], [50, 22, 70, 34]]


def test_no_maps_give_no_detections():
    assert list(eliminate([], [])) == []


def test_on_real_pyramids(database):
    classifier, benchmark = PartClassifier().fit(*training_crops()), multi_scale()
    detector = Detector.from_fitted(classifier)
    for image in benchmark.images[:3]:
        levels = detector.levels(image, benchmark.widths)
        parts = [classifier.find_parts(level.image) for level in levels]
        grids = [classifier.grid(level.image) for level in levels]
        case = classifier.part_map, parts, grids, [level.scale for level in levels]
        found = fast_eliminate(*case)
        assert found
        assert found == slow_eliminate(*case, classifier.margin)
        # One run with no threshold stands for a run at each threshold.
        everything = detector.detect(image, benchmark.widths, 0, "elimination")
        for threshold in (0.3, 0.85):
            some = detector.detect(image, benchmark.widths, threshold, "elimination")
            assert some.xyxy.tolist() == everything[everything.scores >= threshold].xyxy.tolist()
