"""From an estimate to a verdict."""

from collections.abc import Iterable
from enum import StrEnum

from partbook.experiments.statistics import Estimate, format_value
from partbook.published.papers import Claim


class Verdict(StrEnum):
    """What the evidence says of a claim."""

    REPLICATED = "replicated"
    NOT_REPLICATED = "not replicated"
    TOO_CLOSE = "too close to call"
    UNTESTABLE = "cannot be tested"


def _verdict(holds: bool, fails: bool) -> Verdict:
    return Verdict.REPLICATED if holds else Verdict.NOT_REPLICATED if fails else Verdict.TOO_CLOSE


def above(ours: Estimate, bound: float = 0.0) -> Verdict:
    """Holds if the whole interval is above the bound, and fails if none of it is."""
    return _verdict(ours.low > bound, ours.high <= bound)


def below(ours: Estimate, bound: float = 0.0) -> Verdict:
    """Holds if the whole interval is below the bound, and fails if none of it is."""
    return _verdict(ours.high < bound, ours.low >= bound)


def same(difference: Estimate, margin: float) -> Verdict:
    """Holds if the whole interval is within the margin of zero, and fails if none of it is."""
    low, high = difference.low, difference.high
    return _verdict(-margin <= low and high <= margin, low > margin or high < -margin)


def agrees(ours: Estimate, theirs: float, margin: float) -> Verdict:
    """Holds if their one run is in the spread of ours, or within the margin of our mean.

    Fails if it is further than the margin from the whole spread, on either side.
    """
    low, high = ours.spread
    holds = low <= theirs <= high or abs(ours.value - theirs) <= margin
    return _verdict(holds, not low - margin <= theirs <= high + margin)


def judge(stated: Claim, ours: Estimate, part: str = "") -> tuple[Verdict, str]:
    """The verdict on one part of a claim, and its test in words."""
    margin, theirs = stated.margin(part), stated.values.get(part, 0.0)
    size = format_value(margin, "points" if ours.unit else "").removeprefix("+")
    bound = format_value(stated.bound, ours.unit) if stated.bound else "0"
    return {
        "value": (agrees(ours, theirs, margin), "theirs must be in our spread, or near our mean"),
        "at least": (
            agrees(ours, max(theirs, ours.value), margin),
            "ours must reach theirs, or nearly",
        ),
        "above": (above(ours, stated.bound), f"our interval must be above {bound}"),
        "below": (below(ours, stated.bound), f"our interval must be below {bound}"),
        "large": (above(ours, margin), f"our interval must be above {size}"),
        "no loss": (above(ours, -margin), f"our interval must be above −{size}"),
        "same": (same(ours, margin), f"our interval must be within {size} of 0"),
        "untestable": (Verdict.UNTESTABLE, ""),
    }[stated.test]


def jointly(verdicts: Iterable[Verdict]) -> Verdict:
    """A claim of several parts holds if all do, and fails if any does."""
    seen = set(verdicts)
    return _verdict(seen == {Verdict.REPLICATED}, Verdict.NOT_REPLICATED in seen)
