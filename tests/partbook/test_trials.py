"""The experiments' shared work against the library's own, unshared detector."""

from dataclasses import replace

import numpy as np
import pytest

from partbook.experiments import (
    measure_readings,
    positive_windows,
    row_errors,
    run,
    specification_curve,
    survey,
    survey_crops,
    totals,
    train,
    try_variants,
    window_mean,
    window_tables,
)
from partbook.experiments.readings import FINDING, LEARNING
from partbook.published import PAPER, published_table
from partlib import PartClassifier
from partlib.datasets import multi_scale, single_scale, training_crops

VARIANTS = {
    "paper": PartClassifier(),
    "other": PartClassifier(vocabulary_start=None, vocabulary_negatives=20, cluster_threshold=0.7),
}


@pytest.fixture(scope="module")
def crops(database):
    cars, others = training_crops()
    return cars[-200:], others[:150]


@pytest.fixture(scope="module")
def trials(crops):
    whole = multi_scale()
    some = replace(whole, images=whole.images[:4], truth=whole.truth[:4])
    surveys = survey_crops(VARIANTS["paper"], *crops), survey(VARIANTS["paper"], some)
    return try_variants(VARIANTS, [3, 4], *surveys)


@pytest.mark.parametrize("name", VARIANTS)
def test_a_trial_finds_exactly_what_the_detector_does(crops, trials, name):
    (detector,), trial = train(VARIANTS[name], [4], crops), trials[1][name][1]
    for search in "suppression", "elimination":
        expected = run(detector, trial.survey.benchmark, search).found
        assert sum(map(len, expected)) > 4
        assert [f.to_dict() for f in trial.run(search).found] == [f.to_dict() for f in expected]


def test_counts_equal_looking_into_each_window(trials):
    trial = trials[1]["paper"][0]
    boxes, table = trial.maps[0].grid.boxes()[:, None], window_tables([trial])[0]
    points = trial.survey.points[0].above(trial.classifier.strength_threshold_).places
    for name, xy in {"points": points, "parts": trial.parts[0][:, :2]}.items():
        holds_patch = ((xy - 6 >= boxes[..., :2]) & (xy + 7 <= boxes[..., 2:])).all(axis=2)
        np.testing.assert_array_equal(table[name][: len(boxes)], holds_patch.sum(axis=1))


def test_means_agree_with_the_totals_which_leave_out_the_vocabulary(trials):
    tables = window_tables(trials[0]["paper"][:1])
    table = totals({"train": tables})
    rejected = window_mean(tables, of="~accepted", among="~positive")
    matched = window_mean(tables, of="parts", among="positive", per="points")
    assert table.windows.tolist() == [150, 150]
    assert rejected.value == pytest.approx(table.accuracy["Negative train"])
    assert matched.value == pytest.approx(table.matched["Positive train"])


def test_the_window_counts_are_exactly_the_papers(trials):
    trial = trials[0]["paper"][0]
    one, many = (
        positive_windows(replace(trial, survey=survey(trial.classifier, each)))
        for each in (single_scale(), multi_scale())
    )
    assert (len(one), len(many)) == (PAPER["windows_i"], PAPER["windows_ii"])
    assert one.sum() == published_table("Table 6").windows["Positive test I"]


def test_the_row_error_leaves_out_precisions_of_few_detections(trials):
    nothing = trials[1]["paper"][0].run().at(2)
    theirs = published_table("Table 4")
    expected = [*theirs.recall, *theirs.precision[:7]]
    assert row_errors({"Table 4": nothing}) == pytest.approx(expected)


def test_the_stored_specification_curve_starts_with_todays_reading(database):
    ours = PartClassifier().get_params()
    (row,) = measure_readings([{name: ours[name] for name in FINDING | LEARNING}])
    assert specification_curve().loc[0, [*row]].to_dict() == pytest.approx(row, abs=1e-3)
