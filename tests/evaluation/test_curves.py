import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from partlib.evaluation import Counts, Curve


def curve_of(verdicts, objects):
    """For detections with falling scores, each right (1) or wrong (0)."""
    verdicts = np.array(verdicts, int)
    return Curve(
        objects, verdicts.cumsum(), (1 - verdicts).cumsum(), 1 / (np.arange(len(verdicts)) + 1)
    )


def test_a_row_of_the_papers_table_2():
    counts = Counts(objects=200, correct=153, false=44)
    found = counts.recall, counts.precision, counts.f_measure, counts.false_positive_rate(134_333)
    assert found == pytest.approx((0.765, 0.7766, 0.7708, 0.00033), abs=5e-5)


@given(st.integers(1, 99), st.integers(0, 99), st.integers(0, 99))
def test_f_measure_is_the_harmonic_mean(correct, missed, false):
    counts = Counts(correct + missed, correct, false)
    assert counts.f_measure == pytest.approx(2 / (1 / counts.recall + 1 / counts.precision))


def test_nothing_out_of_nothing_is_zero():
    counts, curve = Counts(0, 0, 0), curve_of([], 5)
    assert (counts.recall, counts.precision, counts.f_measure) == (0, 0, 0)
    assert (curve.best_f_measure, curve.equal_error_recall, curve.average_precision) == (0, 0, 0)
    assert curve.best_threshold == 1


def test_a_curve_worked_by_hand():
    curve = curve_of([1, 1, 0, 1, 0, 0], objects=4)
    assert curve.best_f_measure == 0.75
    assert curve.best_threshold == 1 / 4
    assert curve.equal_error_recall == 0.75
    assert curve.average_precision == pytest.approx((51 + 25 * 0.75) / 101)


def test_of_equally_good_thresholds_the_highest_is_best():
    assert curve_of([1, 0, 0, 1], objects=2).best_threshold == 1


def test_equal_error_inside_a_tie_and_past_the_end():
    tied = Curve(4, np.array([2, 4]), np.array([0, 2]), np.array([0.9, 0.5]))
    assert tied.equal_error_recall == 0.75
    assert curve_of([1, 0], objects=4).equal_error_recall == 0.25


@given(st.lists(st.integers(0, 1), min_size=1, max_size=30), st.integers(1, 5))
def test_summaries_follow_their_definitions(verdicts, missed):
    objects = sum(verdicts) + missed
    curve = curve_of(verdicts, objects)
    levels = np.linspace(0, 1, 101)
    precisions = [curve.precision[curve.recall >= level].max(initial=0) for level in levels]
    assert curve.average_precision == pytest.approx(np.mean(precisions))
    assert curve.equal_error_recall == pytest.approx(sum(verdicts[:objects]) / objects)
    assert curve.best_f_measure >= curve.equal_error_recall - 1e-12
