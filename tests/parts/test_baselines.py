"""The two baselines' maps against classifying each window on its own."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from partlib.detector import Detector
from partlib.parts import (
    NeighbourClassifier,
    PixelClassifier,
)
from partlib.search import REJECTED

BASELINES = [PixelClassifier, NeighbourClassifier]


def noise(seed, *shape):
    return np.random.default_rng(seed).integers(256, size=shape, dtype=np.uint8)


def windows(image, grid):
    return [image[y0:y1, x0:x1] for x0, y0, x1, y1 in grid.boxes().astype(int)]


@settings(max_examples=20)
@given(st.integers(0, 99), st.sampled_from([2, 5, 16]))
def test_the_pixel_map_equals_snow_on_each_window(seed, ranges):
    crops, image = noise(seed, 80, 6, 9), noise(seed + 1, 21, 33)
    classifier = PixelClassifier(ranges=ranges).fit(crops[:40], crops[40:])
    grid, snow = classifier.grid(image), classifier.snow_
    expected = snow.activations(snow.sums([*map(classifier.features, windows(image, grid))]))
    np.testing.assert_allclose(classifier.activation_map(image, grid).ravel(), expected, atol=1e-9)


def test_each_pixel_is_one_feature_of_sixteen():
    crop = np.array([[0, 15], [16, 255]], np.uint8)
    assert PixelClassifier().features(crop).tolist() == [0, 16, 32 + 1, 48 + 15]


@pytest.mark.parametrize(("window", "shape"), [((6, 9), (90, 140)), ((40, 100), (47, 118))])
def test_the_neighbour_map_equals_correlating_each_window(window, shape):
    crops, image = noise(0, 10, *window), noise(1, *shape)
    classifier = NeighbourClassifier().fit(crops[:4], crops[4:])
    grid, rows = classifier.grid(image), classifier.prepare_crops(crops).reshape(10, -1)
    each = np.array([np.corrcoef(w.ravel(), rows)[0, 1:] for w in windows(image, grid)])
    expected = np.where(each.argmax(axis=1) < 4, each.max(axis=1), REJECTED)
    assert 0 < np.isfinite(expected).mean() < 1
    np.testing.assert_allclose(classifier.activation_map(image, grid).ravel(), expected, atol=1e-5)


def test_the_neighbour_rejects_a_flat_window():
    classifier = NeighbourClassifier().fit(noise(0, 3, 6, 9), noise(1, 3, 6, 9))
    flat = np.full((6, 9), 99, np.uint8)
    activations = classifier.activation_map(flat, classifier.grid(flat))[0]
    assert activations.tolist() == [REJECTED]
    assert classifier.confidence(activations).tolist() == [0]


@pytest.mark.parametrize("baseline", BASELINES)
def test_a_baseline_finds_a_planted_object_through_the_common_search(baseline):
    target, image = noise(0, 12, 20), noise(1, 40, 70)
    image[10:22, 25:45] = target
    detector = Detector.from_fitted(baseline().fit([target] * 30, noise(2, 30, 12, 20)))
    assert detector.detect(image, (20, 20)).xyxy[0].tolist() == [25, 10, 45, 22]
    assert len(detector.detect(image[:5, :5], (20, 20))) == 0
