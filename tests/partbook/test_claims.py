import numpy as np
import pytest

from partbook.experiments.bootstrap import Estimate, exact
from partbook.text.claims import claim, verdict
from partbook.text.display import RECORD_TYPE

YES, NO, CLOSE = "replicated", "not replicated", "too close to call"


def between(low, high, unit="%"):
    return Estimate((low + high) / 200, np.array([low, high]) / 100, unit)


@pytest.mark.parametrize(
    ("key", "ours", "expected"),
    [
        ("relations_help", between(1, 5), YES),
        ("relations_help", between(-1, 5), CLOSE),
        ("relations_help", between(-5, 0), NO),
        ("negative_parts_useless", between(-9, 2), YES),
        ("negative_parts_useless", between(2, 4), CLOSE),
        ("negative_parts_useless", between(4, 6), NO),
        ("searches_alike_i", between(-2, 2), YES),
        ("searches_alike_i", between(-4, 2), CLOSE),
        ("searches_alike_i", between(-6, -4), NO),
        ("f_suppression_i", between(60, 78), YES),
        ("f_suppression_i", between(75, 76), YES),
        ("f_suppression_i", between(68, 76), CLOSE),
        ("f_suppression_i", between(60, 70), NO),
        ("f_suppression_i", between(85, 95), NO),
        ("positives_with_many_i", between(60, 70), NO),
        ("windows_i", exact(147802), YES),
        ("windows_i", exact(147803), NO),
        ("lower_threshold_hurts", {"a": between(1, 2), "b": between(2, 3)}, YES),
        ("lower_threshold_hurts", {"a": between(1, 2), "b": between(-2, 3)}, CLOSE),
        ("lower_threshold_hurts", {"a": between(-3, -2), "b": between(-2, 3)}, NO),
        ("roc_flatters", np.True_, YES),
        ("roc_flatters", False, NO),
    ],
)
def test_verdicts(key, ours, expected):
    assert verdict(key, ours) == expected


@pytest.mark.parametrize(
    ("key", "ours"), [("relations_help", True), ("relations_help", 0.1), ("roc_flatters", exact(1))]
)
def test_evidence_of_the_wrong_kind_is_refused(key, ours):
    with pytest.raises(TypeError, match=key):
        verdict(key, ours)


def test_the_reader_sees_what_the_report_gets(shown):
    claim("f_suppression_i", between(60, 70), "A note.")
    record, text = shown[0][RECORD_TYPE], shown[0]["text/markdown"]
    expected = {"theirs": "77.1%", "ours": "65.0% (60.0 to 70.0)", "verdict": NO, "note": "A note."}
    assert expected.items() <= record.items()
    assert all(value in text for value in expected.values())
