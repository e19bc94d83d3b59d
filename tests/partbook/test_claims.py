import numpy as np
import pytest

from partbook.experiments.statistics import Estimate, exact
from partbook.text.claims import claim, verdict
from partbook.text.display import RECORD_TYPE

YES, NO, CLOSE = "replicated", "not replicated", "too close to call"


def between(low, high, unit="%"):
    """A mean whose interval is this."""
    return Estimate(np.array([low + high]) / 200, np.array([low, high]) / 100, unit)


def runs(mean, deviation):
    """Twenty runs, whose mean is known exactly, for both searches."""
    values = (mean + deviation * np.resize([-1, 1], 20)) / 100
    return dict.fromkeys(["suppression", "elimination"], Estimate(values, np.array([mean / 100])))


@pytest.mark.parametrize(
    ("key", "ours", "expected"),
    [
        ("relations_help", between(1, 5), YES),
        ("relations_help", between(-1, 5), CLOSE),
        ("relations_help", between(-5, 0), NO),
        ("clustering_helps", between(4, 9), YES),
        ("clustering_helps", between(1, 9), CLOSE),
        ("clustering_helps", between(1, 3), NO),
        ("negative_parts_useless", between(-3, 9), YES),
        ("negative_parts_useless", between(-5, 1), CLOSE),
        ("negative_parts_useless", between(-9, -5), NO),
        ("searches_alike_i", between(-2, 2), YES),
        ("searches_alike_i", between(-5, 2), CLOSE),
        ("searches_alike_i", between(-6, -4), NO),
        ("f_one_scale", runs(65, 8), YES),
        ("f_one_scale", runs(75, 0), YES),
        ("f_one_scale", runs(72, 1), CLOSE),
        ("f_one_scale", runs(65, 1), NO),
        ("f_one_scale", runs(90, 1), NO),
        ("negatives_with_few", {"test I": exact(0.99, "%"), "test II": exact(0.73, "%")}, YES),
        ("negatives_with_few", {"test I": exact(0.99, "%"), "test II": exact(0.6, "%")}, NO),
        ("part_count", exact(280), YES),
        ("part_count", exact(295), NO),
        ("threshold_is_best", {"a": between(1, 2), "b": between(2, 3)}, YES),
        ("threshold_is_best", {"a": between(1, 2), "b": between(-2, 3)}, CLOSE),
        ("threshold_is_best", {"a": between(-3, -2), "b": between(-2, 3)}, NO),
        ("fusion_table", between(1, 2), "cannot be tested"),
        ("roc_flatters", np.True_, YES),
        ("roc_flatters", False, NO),
    ],
)
def test_verdicts(key, ours, expected):
    assert verdict(key, ours) == expected


@pytest.mark.parametrize(
    ("key", "ours"),
    [
        ("relations_help", True),
        ("relations_help", 0.1),
        ("roc_flatters", exact(1)),
        ("f_one_scale", exact(1)),
    ],
)
def test_evidence_of_the_wrong_kind_is_refused(key, ours):
    with pytest.raises(TypeError, match=key):
        verdict(key, ours)


def test_the_reader_sees_what_the_report_gets(shown):
    claim("many_scales_harder", between(-3, 1, "points"), "A note.")
    record, text = shown[0][RECORD_TYPE], shown[0]["text/markdown"]
    expected = {
        "theirs": "+33.7 points",
        "ours": "−1.0 points (−3.0 to +1.0)",
        "verdict": NO,
        "note": "A note.",
    }
    assert expected.items() <= record.items()
    assert all(value in text for value in expected.values())


def test_several_values_stand_in_a_table(shown):
    claim("negatives_with_few", {"test I": exact(0.5, "%"), "test II": exact(0.7, "%")})
    assert "> | test II | 75.0% | 70.0% |\n>\n> **Verdict" in shown[0]["text/markdown"]
