import tracemalloc
from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from partlib import Scene
from partlib.boxes import Detections
from partlib.errors import PartlibError
from partlib.evaluation import (
    FALSE,
    IGNORED,
    UNACCEPTED,
    Ellipse,
    Ellipsoid,
    Overlap,
    evaluate,
    match,
)

lefts = st.lists(st.integers(0, 120), max_size=5)
scored = st.lists(st.tuples(st.integers(0, 120), st.sampled_from([0.1, 0.5, 0.7, 1.0])), max_size=6)
image_sets = st.lists(st.tuples(lefts, scored), max_size=5)


def windows(lefts):
    return np.array([[x, 0, x + 100, 40] for x in lefts], float).reshape(-1, 4)


def detections(pairs):
    return Detections(windows(x for x, _ in pairs), [score for _, score in pairs])


def judge(images):
    truth, found = [windows(t) for t, _ in images], [detections(f) for _, f in images]
    return evaluate(truth, found, Ellipse())


@given(lefts, lefts)
def test_each_detection_takes_the_first_free_object_that_accepts_it(found, truth):
    expected = []
    for x in found:
        free = (n for n, true in enumerate(truth) if abs(x - true) <= 25 and n not in expected)
        expected.append(next(free, FALSE))
    assert match(windows(found), windows(truth), Ellipse()).tolist() == expected


def test_by_overlap_the_closest_free_object_is_taken():
    assert match(windows([20, 20, 20]), windows([0, 21]), Overlap()).tolist() == [1, 0, FALSE]


def test_of_two_detections_of_one_object_the_higher_score_is_correct():
    assert judge([([0], [(0, 0.5), (20, 0.9)])]).matches[0].tolist() == [FALSE, 0]


def test_images_without_objects_or_detections_count():
    assert astuple(judge([([], [(0, 0.5)]), ([0], []), ([], [])]).at()) == (1, 0, 1)


@given(image_sets)
def test_each_point_of_the_curve_equals_judging_only_what_passes_its_threshold(images):
    evaluation = judge(images)
    curve = evaluation.curve()
    assert curve.thresholds.tolist() == sorted({s for _, f in images for _, s in f}, reverse=True)
    for threshold, *counts in zip(curve.thresholds, curve.correct, curve.false, strict=True):
        passed = [(truth, [f for f in found if f[1] >= threshold]) for truth, found in images]
        assert astuple(judge(passed).at()) == (curve.objects, *counts)
        assert astuple(evaluation.at(threshold)) == (curve.objects, *counts)


@given(image_sets.filter(len), st.integers(0, 99))
def test_a_weight_counts_an_image_that_many_times(images, seed):
    weights = np.random.default_rng(seed).integers(1, 4, len(images))
    repeated = [images[n] for n in np.repeat(np.arange(len(images)), weights)]
    np.testing.assert_equal(astuple(judge(images).curve(weights)), astuple(judge(repeated).curve()))


def test_an_ignored_region_excuses_only_false_detections_that_lie_half_in_it():
    found = detections([(0, 0.9), (250, 0.8), (251, 0.7)])
    evaluation = evaluate([windows([0])], [found], ignored=[[[0, 0, 300, 40]]])
    assert evaluation.matches[0].tolist() == [0, IGNORED, FALSE]
    assert astuple(evaluation.at()) == (1, 1, 1)


def test_a_detection_finds_only_an_object_of_its_class():
    scene = Scene(np.eye(9), windows([0, 200, 400]), labels=["cat", "dog", "dog"])
    found = Detections(
        windows([400, 0, 0, 200]), [0.9, 0.8, 0.7, 0.6], ["dog", "dog", "cat", "owl"]
    )
    result = evaluate([scene], [found])
    assert result.matches[0].tolist() == [2, FALSE, 0, FALSE]
    assert astuple(result.at()) == (3, 2, 2)
    assert {name: astuple(each.at()) for name, each in result.classes.items()} == {
        "cat": (1, 1, 0),
        "dog": (2, 1, 1),
    }
    assert result.average_precision == pytest.approx((1 + 51 / 101) / 2)
    assert evaluate([scene.boxes], [found]).at().correct == 3
    with pytest.raises(PartlibError, match="needs a label"):
        evaluate([scene], [detections([(0, 1)])])


def test_the_only_class_may_go_by_two_names():
    scene = Scene(np.eye(9), windows([0]), labels="vehicle")
    for classes, expected in (["car"], 1), (["car", "vehicle"], 0):
        result = evaluate([scene], [Detections(scene.boxes, [1], "car", classes)])
        assert result.at().correct == result.average_precision == expected


def test_lists_of_different_lengths_are_refused():
    with pytest.raises(PartlibError, match="truth for 1 images, but detections for 0"):
        evaluate([windows([0])], [])


def scattered(rng, count, side):
    corners = rng.uniform(0, side, (count, 2))
    return np.hstack([corners, corners + rng.uniform(8, 30, (count, 2))])


def by_distance(found, truth):
    return np.maximum(200 - np.abs(found[:, None, 0] - truth[:, 0]), UNACCEPTED)


@pytest.mark.parametrize(
    "criterion", [Overlap(0.2), Overlap(0), Ellipse(), Ellipse(3), Ellipsoid(2), by_distance]
)
def test_comparing_only_nearby_boxes_equals_comparing_all(criterion):
    rng = np.random.default_rng(0)
    found, truth = scattered(rng, 2500, 600), scattered(rng, 700, 600)
    fits, expected = criterion(found, truth), []
    for row in fits:
        expected.append(row.argmax() if row.max() > UNACCEPTED else FALSE)
        if expected[-1] != FALSE:
            fits[:, expected[-1]] = UNACCEPTED
    assert max(expected) >= 0
    assert match(found, truth, criterion).tolist() == expected


def test_a_crowded_image_takes_little_memory():
    truth = scattered(np.random.default_rng(0), 5000, 4000)
    found = Detections(truth.repeat(6, axis=0), np.linspace(1, 0, 30_000))
    tracemalloc.start()
    counts = evaluate([truth], [found], ignored=[truth + 5000]).at()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert astuple(counts) == (5000, 5000, 25_000)
    assert peak < 30e6


def test_a_criterion_may_be_named():
    truth, found = [windows([0])], [Detections([[45, 15, 55, 25]], [1])]
    assert [evaluate(truth, found, name).at().correct for name in ("iou", "ellipse")] == [0, 1]


@pytest.mark.parametrize(
    "slip",
    [
        {"truth": "test.csv"},
        {"found": "found.csv"},
        {"found": [windows([0])]},
        {"criterion": 0.5},
        {"criterion": "box"},
        {"criterion": Ellipse},
        {"ignored": []},
    ],
)
def test_slips_are_explained(slip):
    with pytest.raises(PartlibError):
        evaluate(**{"truth": [windows([0])], "found": [detections([])], **slip})


@given(image_sets, st.sampled_from([0.5, 0.7, 1.0]))
def test_a_threshold_lowers_the_measures_only_of_a_curve_that_is_marked(images, threshold):
    whole = judge(images).curve()
    cut = judge(
        [(truth, [f for f in found if f[1] >= threshold]) for truth, found in images]
    ).curve()
    for name in ("average_precision", "equal_error_recall", "best_f_measure"):
        assert getattr(cut, name) <= getattr(whole, name) + 1e-12
        if not cut.may_be_cut:
            assert getattr(cut, name) == pytest.approx(getattr(whole, name))
