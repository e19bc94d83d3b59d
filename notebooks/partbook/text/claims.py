"""Answering a paper's claim, for the reader and for the replication report at once."""

from collections.abc import Mapping

from partbook.experiments.bootstrap import Estimate, Unit, spell
from partbook.published.papers import CLAIMS, PREFIXES, Claim
from partbook.text.display import publish
from partbook.text.verdicts import Verdict, above, agrees, below, jointly, same

Evidence = Estimate | Mapping[str, Estimate] | bool


def verdict(key: str, ours: Evidence) -> Verdict:
    """The verdict on a claim by the test that `published.toml` sets for it."""
    stated = CLAIMS[key]
    if isinstance(ours, Estimate | Mapping) == (stated.test == "shown"):
        wanted = "True or False" if stated.test == "shown" else "an Estimate, or a dict of them"
        raise TypeError(f"the claim {key!r} is answered with {wanted}")
    if isinstance(ours, Mapping):
        return jointly(verdict(key, part) for part in ours.values())
    if not isinstance(ours, Estimate):
        return Verdict.REPLICATED if ours else Verdict.NOT_REPLICATED
    if stated.test == "value":
        assert stated.value is not None
        return agrees(ours, stated.value, stated.margin)
    if stated.test == "same":
        return same(ours, stated.margin)
    return (above if stated.test == "above" else below)(ours, stated.bound)


def claim(key: str, ours: Evidence, note: str = "") -> None:
    """Show a claim with their value, ours and the verdict, and record that for the report.

    Args:
        key: Its name in `published.toml`.
        ours: The claim's measure; or several by name, if all must hold; or, for a claim
            that is demonstrated and not measured, whether the demonstration came out.
        note: A sentence for the report. For a demonstration, what was seen.
    """
    stated, outcome = CLAIMS[key], verdict(key, ours)
    theirs = found = rule = ""
    if isinstance(ours, Estimate | Mapping):
        parts = {"": ours} if isinstance(ours, Estimate) else ours
        found = "; ".join(f"{name}: {part}" if name else f"{part}" for name, part in parts.items())
        unit = next(iter(parts.values())).unit
        theirs, rule = _their_value(stated, unit), _rule(stated, unit)
    evidence = [f"Ours, {stated.measure}: {found}." if found else "", note]
    lines = [
        f"**Claim of {PREFIXES[stated.paper]}§{stated.section}.** {stated.text}"
        + (f" Theirs: {theirs}." if theirs else ""),
        " ".join(filter(None, evidence)),
        f"**Verdict: {outcome}**" + (f" (test: {rule})." if rule else "."),
    ]
    record = {"theirs": theirs, "ours": found, "rule": rule, "verdict": str(outcome), "note": note}
    publish("\n>\n".join(f"> {line}" for line in lines), kind="claim", name=key, **record)


def _their_value(stated: Claim, unit: Unit) -> str:
    if stated.value is None:
        return ""
    return ("over " if stated.bound == stated.value else "") + spell(stated.value, unit)


def _rule(stated: Claim, unit: Unit) -> str:
    margin = f"{100 * stated.margin:g} points" if unit else f"{stated.margin:g}"
    if stated.test == "value":
        return f"agrees, margin {margin}" if stated.margin else "equal"
    if stated.test == "same":
        return f"within {margin} of 0"
    return f"{stated.test} {spell(stated.bound, unit) if stated.bound else 0}"
