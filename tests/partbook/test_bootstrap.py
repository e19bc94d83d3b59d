from operator import attrgetter

import numpy as np
import pytest

from partbook.experiments import bootstrap
from partbook.experiments.bootstrap import (
    estimate,
    estimate_at,
    exact,
    image_weights,
    over_seeds,
    ratio,
)
from partbook.experiments.runs import Run
from partlib import Detections
from partlib.datasets.benchmark import Benchmark
from partlib.evaluation.criteria import Ellipse

MEASURES = [
    *map(attrgetter, ["best_f_measure", "equal_error_recall", "average_precision"]),
    bootstrap.highest_recall,
    bootstrap.precision_at_highest_recall,
]
PLACES = np.array([[0, 0, 100, 40]]) + 200 * np.arange(5)[:, None]


def made_up_run(seed, images=12):
    """Up to two objects an image, and detections with many tied scores."""
    rng = np.random.default_rng(seed)
    truth = [PLACES[: number % 3] for number in range(images)]
    boxes = [PLACES[rng.random(5) < 0.6] for _ in truth]
    found = [Detections(each, rng.integers(30, size=len(each)) / 30) for each in boxes]
    return Run.of(Benchmark("made up", [], truth, (100, 100), Ellipse()), found)


def redrawn(run, weights):
    drawn = np.repeat(np.arange(len(weights)), weights.astype(int))
    benchmark = Benchmark("", [], [run.benchmark.truth[n] for n in drawn], (100, 100), Ellipse())
    return benchmark.evaluate([run.found[n] for n in drawn])


@pytest.mark.parametrize("measure", MEASURES)
def test_estimate_equals_evaluating_each_redrawn_set(measure):
    runs = [made_up_run(seed) for seed in range(3)]
    fast = estimate(runs, measure)
    slow = [
        np.mean([measure(redrawn(run, weights).curve()) for run in runs])
        for weights in image_weights(12)[:20]
    ]
    np.testing.assert_allclose([fast.value, *fast.redrawn[:19]], slow)


def test_estimate_at_counts_a_score_equal_to_the_threshold():
    run = made_up_run(0)
    threshold = run.evaluation.scores[10]
    slow = [redrawn(run, weights).at(threshold).precision for weights in image_weights(12)[1:20]]
    np.testing.assert_allclose(estimate_at(run, threshold, "precision").redrawn[:19], slow)


def test_differences_are_paired():
    run = made_up_run(0)
    assert estimate(run).high - estimate(run).low > 0.1
    assert str(estimate(run) - estimate(run)) == "+0.0 points (+0.0 to +0.0)"


@pytest.mark.parametrize("measure", MEASURES)
def test_a_run_with_no_detections_scores_zero(measure):
    assert estimate(made_up_run(0).at(2), measure).high == 0


def test_the_interval_of_a_share_is_the_binomial_one():
    share = ratio(np.arange(400) < 120, 1)
    half = 1.96 * np.sqrt(0.3 * 0.7 / 400)
    assert (share.low, share.high) == pytest.approx((0.3 - half, 0.3 + half), abs=0.006)


def test_estimates_without_test_images():
    assert str(over_seeds([270, 260, 290, 280, 275])) == "275 (260 to 290)"
    assert str(exact(147802)) == "147,802"


def test_perfect_images_have_every_object_and_nothing_else():
    benchmark = Benchmark("", [], [PLACES[:1]] * 3 + [PLACES[:0]], (100, 100), Ellipse())
    run = Run.of(benchmark, [Detections(PLACES[:n], [0.9, 0.2][:n]) for n in (0, 1, 2, 0)])
    assert (run.perfect_images(), run.flawed_images()) == ([1, 3], [0, 2])
    assert run.at(0.5).perfect_images() == [1, 2, 3]
