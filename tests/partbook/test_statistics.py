import numpy as np
import pytest
from scipy.special import expit

from partbook.experiments import Run, estimate, estimate_at, exact, over_seeds, ratio, statistics
from partbook.experiments.statistics import redraws
from partlib import Detections
from partlib.datasets import Benchmark
from partlib.evaluation import Ellipse

# Each measure of many curves at once, and the same for one curve.
MEASURES = {
    statistics.best_f_measure: lambda curve: curve.best_f_measure,
    statistics.equal_error_recall: lambda curve: curve.equal_error_recall,
    statistics.highest_recall: lambda curve: curve.recall[-1],
    statistics.precision_at_highest_recall: lambda curve: curve.precision[curve.correct.argmax()],
}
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
        np.average([MEASURES[measure](redrawn(run, images).curve()) for run in runs], weights=seeds)
        for images, seeds in zip(redraws(12)[:20], redraws(3, "seeds"), strict=False)
    ]
    np.testing.assert_allclose([fast.value, *fast.redrawn[:19]], slow)


def test_estimate_at_counts_a_score_equal_to_the_threshold():
    run = made_up_run(0)
    threshold = run.evaluation.scores[10]
    slow = [redrawn(run, weights).at(threshold).precision for weights in redraws(12)[1:20]]
    np.testing.assert_allclose(estimate_at(run, threshold, "precision").redrawn[:19], slow)


def test_differences_are_paired():
    run = made_up_run(0)
    assert estimate(run).high - estimate(run).low > 0.1
    assert str(estimate(run) - estimate(run)) == "+0.0 points"


@pytest.mark.parametrize("measure", MEASURES)
def test_a_run_with_no_detections_scores_zero(measure):
    assert estimate(made_up_run(0).at(2), measure).high == 0


def test_the_interval_of_a_share_is_the_binomial_one():
    share = ratio(np.arange(400) < 120, 1)
    half = 1.96 * np.sqrt(0.3 * 0.7 / 400)
    assert (share.low, share.high) == pytest.approx((0.3 - half, 0.3 + half), abs=0.006)


def test_estimates_without_test_images():
    assert over_seeds([270, 260, 290, 280, 275]).with_spread == "275 (single runs 241 to 309)"
    assert str(exact(147802)) == "147,802"


@pytest.mark.parametrize("law", ["normal", "uniform", "gumbel"])
def test_the_spread_covers_one_more_run(law):
    runs = getattr(np.random.default_rng(0), law)(size=(1000, 21))
    spreads = np.array([over_seeds(each[:20]).spread for each in runs])
    covered = np.mean((spreads[:, 0] <= runs[:, 20]) & (runs[:, 20] <= spreads[:, 1]))
    assert 0.93 <= covered <= (0.97 if law == "normal" else 0.995)


@pytest.mark.parametrize(("seed_luck", "image_luck"), [(0.5, 0), (0, 1), (0.3, 0.7)])
def test_the_interval_covers_the_true_effect(seed_luck, image_luck):
    """Two methods find each image's object by chance, and each has lucky seeds and easy images."""
    rng = np.random.default_rng(0)

    def chances(skill, seeds, images):
        return expit(
            skill + rng.normal(0, seed_luck, (seeds, 1)) + rng.normal(0, image_luck, images)
        )

    truth = np.mean(
        [chances(1, 300, 300).mean() - chances(0.6, 300, 300).mean() for _ in range(30)]
    )
    covered = []
    for _ in range(200):
        better, worse = (ratio(rng.random((20, 80)) < chances(s, 20, 80), 1) for s in (1, 0.6))
        covered.append((better - worse).low <= truth <= (better - worse).high)
    assert 0.92 <= np.mean(covered) <= 0.995


def test_perfect_images_have_every_object_and_nothing_else():
    benchmark = Benchmark("", [], [PLACES[:1]] * 3 + [PLACES[:0]], (100, 100), Ellipse())
    run = Run.of(benchmark, [Detections(PLACES[:n], [0.9, 0.2][:n]) for n in (0, 1, 2, 0)])
    assert (run.perfect_images(), run.flawed_images()) == ([1, 3], [0, 2])
    assert run.at(0.5).perfect_images() == [1, 2, 3]
