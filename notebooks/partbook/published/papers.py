"""The two papers' own numbers and claims, read from `published.toml`."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import pandas as pd

from partlib.evaluation.curves import Counts

_DATA = tomllib.loads(
    files("partbook.published").joinpath("published.toml").read_text(encoding="utf-8")
)

PAPER: dict[str, Any] = _DATA["paper"]
CONTENTS: dict[str, dict[str, Any]] = _DATA["contents"]
MARGIN_SHARE = 1 / 20
"""The one rule for every margin: this share of the published quantity."""
PREFIXES = {"paper": "", "fusion": "Fusion "}
"""What stands before the name of each paper's sections, equations, figures and tables."""


def published_table(name: str) -> pd.DataFrame:
    """`"Table 2"` to `"Table 7"` or `"Fusion Table 1"`, indexed by its first column."""
    return _table(name).copy()


@cache
def _table(name: str) -> pd.DataFrame:
    entry = _DATA["tables"][name]
    frame = pd.DataFrame(entry["rows"], columns=entry["columns"]).set_index(entry["columns"][0])
    if name == "Table 6":
        return with_part_ratios(frame)
    windows = published_table("Table 6").windows
    if name == "Table 7":
        frame.insert(0, "windows", windows)
        return frame.assign(accuracy=frame.right / windows)
    counts = Counts(PAPER[entry["objects"]], frame["correct"], frame["false"])
    return count_table(counts, windows.get(entry.get("negatives")))


def with_part_ratios(frame: pd.DataFrame) -> pd.DataFrame:
    """Add the ratios of Table 6 to counts of `windows`, `points` and `parts`."""
    return frame.assign(
        points_per_window=frame.points / frame.windows,
        parts_per_window=frame.parts / frame.windows,
        matched=frame.parts / frame.points,
    )


def count_table(counts: Counts, negative_windows: int | None = None) -> pd.DataFrame:
    """The columns of Tables 2 to 5, from counts that are arrays or series."""
    names = "correct", "false", "recall", "precision", "f_measure"
    frame = pd.DataFrame({name: getattr(counts, name) for name in names})
    if negative_windows is not None:
        frame["false_positive_rate"] = counts.false_positive_rate(negative_windows)
    return frame


@dataclass(frozen=True, kw_only=True)
class Claim:
    """Something that a paper says, and how the book judges it. See `published.toml`."""

    paper: str
    section: str
    text: str
    gist: str = ""
    measure: str
    test: str
    bound: float = 0.0
    values: dict[str, float]
    """Theirs, for each part of the claim. A claim of one part has one, with an empty name."""
    scales: dict[str, float]
    """The published quantity that each part is about: for a difference, its first term."""

    def margin(self, part: str = "") -> float:
        """What is too small to matter. With no number of its own, a claim is about F-measure."""
        return MARGIN_SHARE * self.scales.get(part, published_table("Table 2").f_measure.max())


def _look_up(places: Any) -> dict[str, float]:
    named = places if isinstance(places, dict) else {"": places}
    return {
        part: PAPER[at] if isinstance(at, str) else float(published_table(at[0]).loc[at[1], at[2]])
        for part, at in named.items()
    }


def _claim(paper: str, entry: dict[str, Any]) -> Claim:
    scales, minus = _look_up(entry.pop("value", {})), _look_up(entry.pop("minus", {}))
    values = {part: value - minus.get(part, 0) for part, value in scales.items()}
    return Claim(paper=paper, values=values, scales=scales, **entry)


CLAIMS = {
    key: _claim(paper, entry)
    for paper, entries in _DATA["claims"].items()
    for key, entry in entries.items()
}
