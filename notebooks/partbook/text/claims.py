"""Answering a paper's claim, for the reader and for the replication report at once."""

from collections.abc import Mapping

import numpy as np

from partbook.experiments.statistics import Estimate, format_value
from partbook.published.papers import CLAIMS, PREFIXES
from partbook.text.display import publish
from partbook.text.tables import markdown_table
from partbook.text.verdicts import Verdict, jointly, judge

Evidence = Estimate | Mapping[str, Estimate] | bool | None


def verdict(key: str, ours: Evidence) -> Verdict:
    """The verdict on a claim by the test that `published.toml` sets for it."""
    stated, parts = CLAIMS[key], _parts(ours)
    if stated.test == "untestable":
        return Verdict.UNTESTABLE
    is_shown = isinstance(ours, bool | np.bool_)
    if not (is_shown if stated.test == "shown" else parts and {*stated.values} <= {*parts}):
        wanted = "True or False" if stated.test == "shown" else f"estimates of {[*stated.values]}"
        raise TypeError(f"the claim {key!r} is answered with {wanted}")
    if is_shown:
        return Verdict.REPLICATED if ours else Verdict.NOT_REPLICATED
    return jointly(judge(stated, each, part)[0] for part, each in parts.items())


def claim(key: str, ours: Evidence = None, note: str = "") -> None:
    """Show a claim with their value, ours and the verdict, and record that for the report.

    Parameters
    ----------
    key : str
        Its name in `published.toml`.
    ours : Estimate, dict of them, or bool
        The claim's measure; or several by name, if all must hold; or, for a claim that is
        demonstrated and not measured, whether the demonstration came out.
    note : str
        A sentence for the report: what was seen, or why it cannot be tested.
    """
    stated, outcome, parts = CLAIMS[key], verdict(key, ours), _parts(ours)
    is_number = stated.test in ("value", "at least")
    found = {n: each.with_spread if is_number else f"{each}" for n, each in parts.items()}
    theirs = {n: format_value(value, parts[n].unit) for n, value in stated.values.items()}
    rule = "; ".join({judge(stated, each, part)[1]: None for part, each in parts.items()})
    blocks = [
        f"**Claim of {PREFIXES[stated.paper]}§{stated.section}.** {stated.text}",
        f"We measure {stated.measure}.{_compared(theirs, found)}" if found else "",
        note,
        f"**Verdict: {outcome}**" + (f" (test: {rule})." if rule else "."),
    ]
    lines = "\n\n".join(filter(None, blocks)).split("\n")
    record = {"theirs": _listed(theirs), "ours": _listed(found), "rule": rule, "note": note}
    quoted = "\n".join(f"> {line}".rstrip() for line in lines)
    publish(quoted, kind="claim", name=key, verdict=str(outcome), **record)


def _compared(theirs: Mapping[str, str], ours: Mapping[str, str]) -> str:
    """Their values, if any, and ours: sentences for one value, and a table for several."""
    sides = {name: side for name, side in {"Theirs": theirs, "Ours": ours}.items() if side}
    if "" in ours:
        return "".join(f" {name} is {side['']}." for name, side in sides.items())
    rows = [[part, *(side.get(part, "") for side in sides.values())] for part in ours]
    return "\n\n" + markdown_table(["", *sides], rows)


def _parts(ours: Evidence) -> Mapping[str, Estimate]:
    return {"": ours} if isinstance(ours, Estimate) else ours if isinstance(ours, Mapping) else {}


def _listed(parts: Mapping[str, str]) -> str:
    return "; ".join(f"{name}: {text}" if name else text for name, text in parts.items())
