"""From an interval to a verdict."""

from collections.abc import Iterable
from enum import StrEnum

from partbook.experiments.bootstrap import Estimate


class Verdict(StrEnum):
    """What the evidence says of a claim."""

    REPLICATED = "replicated"
    NOT_REPLICATED = "not replicated"
    TOO_CLOSE = "too close to call"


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
    """Holds if their value is in our interval or within the margin of our value.

    Fails if it is further than the margin from the whole interval, on either side.
    """
    holds = ours.low <= theirs <= ours.high or abs(ours.value - theirs) <= margin
    return _verdict(holds, not ours.low - margin <= theirs <= ours.high + margin)


def jointly(verdicts: Iterable[Verdict]) -> Verdict:
    """A claim of several parts holds if all do, and fails if any does."""
    seen = set(verdicts)
    return _verdict(seen == {Verdict.REPLICATED}, Verdict.NOT_REPLICATED in seen)
