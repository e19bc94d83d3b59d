"""The two papers' own numbers and claims, read from `published.toml`."""

import tomllib
from dataclasses import dataclass
from importlib.resources import files
from typing import Any, Literal

import pandas as pd

from partlib.evaluation.curves import Counts

_DATA = tomllib.loads(
    files("partbook.published").joinpath("published.toml").read_text(encoding="utf-8")
)

PAPER: dict[str, Any] = _DATA["paper"]
CONTENTS: dict[str, dict[str, Any]] = _DATA["contents"]
PREFIXES = {"paper": "", "fusion": "Fusion "}
"""What stands before the name of each paper's sections, equations, figures and tables."""


def published_table(name: str) -> pd.DataFrame:
    """`"Table 2"` to `"Table 7"` or `"Fusion Table 1"`, indexed by its first column."""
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
    test: Literal["value", "same", "above", "below", "shown"]
    value: float | None = None
    bound: float = 0.0
    margin: float = 0.03


def _look_up(place: str | list[Any]) -> float:
    if isinstance(place, str):
        return PAPER[place]
    name, row, column = place
    return float(published_table(name).loc[row, column])


def _claim(paper: str, entry: dict[str, Any]) -> Claim:
    if "value" in entry:
        entry["value"] = _look_up(entry["value"])
    if "minus" in entry:
        entry["value"] -= _look_up(entry.pop("minus"))
    if entry.get("bound") == "value":
        entry["bound"] = entry["value"]
    return Claim(paper=paper, **entry)


CLAIMS = {
    key: _claim(paper, entry)
    for paper, entries in _DATA["claims"].items()
    for key, entry in entries.items()
}
