"""The variants of chapters 10 to 12 differ from the library in the one way that each names."""

import numpy as np
import pytest

from partbook.experiments.peaks import (
    equals_never_veto,
    first_of_plateau,
    fixed_neighbourhood,
    run_rules,
    within_plateau,
)
from partbook.experiments.readings import FixedVocabulary, SortedExamples, TiesAccepted
from partbook.experiments.remembering import RememberingParts
from partbook.experiments.retouching import fade, retouched, where_resized
from partbook.experiments.runs import run, train
from partlib.boxes import Detections
from partlib.classifiers.parts.classifier import PartClassifier
from partlib.classifiers.parts.forstner import Forstner
from partlib.classifiers.parts.vocabulary import Vocabulary
from partlib.datasets.benchmark import Benchmark
from partlib.datasets.uiuc import multi_scale, training_crops
from partlib.search.grid import REJECTED


@pytest.fixture(scope="module")
def crops(database):
    return tuple(each[:120] for each in training_crops())


@pytest.fixture(scope="module")
def scenes(database):
    whole = multi_scale()
    return Benchmark("a few", whole.images[:4], whole.truth[:4], whole.widths, whole.criterion)


def assert_same(first, second):
    assert sum(map(len, first.found)) > 0
    for one, other in zip(first.found, second.found, strict=True):
        np.testing.assert_allclose(one.xyxy, other.xyxy, atol=1e-9)
        np.testing.assert_array_equal(one.scores, other.scores)


def windows(corners, scores, size=(100, 40)):
    return Detections(np.hstack([corners, np.add(corners, size)]), scores)


def test_remembering_never_mixes_up_variants_or_seeds(crops, scenes):
    for settings in (
        {},
        {"patches_per_image": 6},
        {"operator": Forstner(relocate=True)},
        {"vocabulary": Vocabulary(match_threshold=0.8)},
        {"vocabulary": Vocabulary(cluster_threshold=1.1)},
    ):
        plain = train(PartClassifier(**settings), [0, 1], crops)
        shared = train(RememberingParts(**settings), [0, 1], crops)
        for one, other in zip(plain, shared, strict=True):
            assert_same(run(one, scenes), run(other, scenes))


def test_the_first_of_a_plateau_is_what_the_library_reports(crops, scenes):
    detectors = train(RememberingParts(), [0], crops)
    (ours,) = run_rules({"first": first_of_plateau}, detectors, scenes)["first"]
    assert_same(ours, run(detectors[0], scenes))


def test_retouching_reaches_the_search_and_changes_nothing_else(crops, scenes):
    detectors = train(RememberingParts(), [0], crops)
    assert_same(run(*retouched(detectors, fade(1)), scenes), run(*detectors, scenes))
    assert not any(map(len, run(*retouched(detectors, fade(0)), scenes).found))
    (flattened,) = retouched(detectors, where_resized(fade(0)))
    levels = flattened.levels(scenes.images[0], scenes.widths)
    assert [level.scale for level in levels if np.ptp(level.image)] == [1]


def test_a_detection_moves_within_its_own_plateau_only():
    plateau = windows([[0, 0], [10, 0], [0, 8], [10, 8], [300, 0]], [0.9] * 5)
    assert within_plateau(0.5, 1)(plateau).xyxy[:, :2].tolist() == [[5, 8], [300, 0]]


def test_to_the_letter_a_wide_plateau_is_reported_twice():
    wide = windows([[0, 0], [30, 0], [60, 0], [90, 0]], [0.9, 0.9, 0.9, 0.8])
    assert first_of_plateau(wide).xyxy[:, 0].tolist() == [0]
    assert equals_never_veto(wide).xyxy[:, 0].tolist() == [0, 60]


def test_a_fixed_neighbourhood_does_not_grow_with_the_window():
    large = windows([[0, 0], [50, 0]], [0.9, 0.8], size=(200, 80))
    assert len(first_of_plateau(large)) == 1
    assert len(fixed_neighbourhood(np.array([100, 40]))(large)) == 2


def test_a_fixed_vocabulary_is_left_out_of_training():
    samples, _, training = FixedVocabulary(numbers=range(500, 550)).split(550, 500)
    assert samples.tolist() == [*range(500, 550)]
    assert sorted(training) == [*range(500), *range(550, 1050)]


@pytest.mark.parametrize("first", ["positives", "negatives"])
def test_sorting_keeps_the_examples(first):
    training = SortedExamples(first=first).split(550, 500)[2]
    assert sorted(training) == sorted(PartClassifier().split(550, 500)[2])
    assert set(training[:500] < 550) == {first == "positives"}


def test_a_tie_is_accepted():
    sums = np.array([[0.0, 0.0], [1.0, 0.5]])
    assert TiesAccepted().activations(sums).tolist() == [-4, REJECTED]
