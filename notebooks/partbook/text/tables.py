"""Tables as Markdown text, with the papers' values in parentheses beside ours."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from partbook.experiments.readings import counts_at, mean_table
from partbook.experiments.runs import Runs
from partbook.published.papers import published_table
from partbook.text.display import caption, publish

_HEADINGS = {
    "f_measure": "F-measure",
    "false_positive_rate": "False-positive rate",
    "kind": "Windows of",
    "right": "Classified rightly",
}
_FORMATS = {
    **dict.fromkeys(["recall", "precision", "f_measure", "matched", "accuracy"], ".1%"),
    "false_positive_rate": ".4%",
    "threshold": "g",
}


def markdown_table(
    headings: Sequence[str], rows: Iterable[Sequence[str]], right: Collection[int] = ()
) -> str:
    """A pipe table. The columns numbered in `right` are aligned to the right."""
    rule = ["--:" if column in right else ":--" for column in range(len(headings))]
    cells = (
        [" ".join(c.split("\n")).replace("|", r"\|") for c in row]
        for row in [headings, rule, *rows]
    )
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def table(
    ours: pd.DataFrame | Mapping[Any, Mapping[str, Any]],
    theirs: pd.DataFrame | None = None,
    *,
    formats: Mapping[str, str] | str | None = None,
    best: Collection[str] = (),
    index: str = "",
) -> None:
    """Show a table.

    Args:
        ours: A data frame, or `{row: {column: value}}`. Values may be text or estimates.
        theirs: Published values under the same row and column names, shown in parentheses.
        formats: A format such as `".1%"`, for all floats or by column. The columns of
            `published_table` have their own.
        best: The columns whose highest value is bold.
        index: The first column's heading, if not the index's name.
    """
    frame = ours if isinstance(ours, pd.DataFrame) else _from_rows(ours)
    cells = _cells(frame, formats, best)
    if theirs is not None:
        for (row, column), text in _cells(theirs, formats, best).items():
            if (row, column) in cells:
                cells[row, column] += f"\N{NO-BREAK SPACE}({text})"
    names = [index or frame.index.name or "", *frame.columns]
    rows = [
        [_spell(row, _FORMATS.get(names[0], "g")), *(cells[row, name] for name in frame.columns)]
        for row in frame.index
    ]
    worded = [any(isinstance(value, str) for value in frame[name]) for name in frame.columns]
    right = [column + 1 for column, is_text in enumerate(worded) if not is_text]
    publish(markdown_table([_heading(str(name)) for name in names], rows, right))


def threshold_table(name: str, subject: str, runs: Runs, negative_windows: int) -> None:
    """One of Tables 2 to 5, under a caption that names its `subject` and says how to read it."""
    caption(
        name,
        f"""{subject}. Our counts are means over the seeds, beside the least and greatest of our
        runs. The paper's values are in parentheses, and each side's best is bold.""",
    )
    ours, theirs = mean_table(name, runs, negative_windows), published_table(name)
    counts, shown = counts_at(name, runs), {}
    for column in "correct", "false":
        by_row = zip(getattr(counts, column).T, theirs[column], strict=True)
        shown[column] = [f"{n.mean():,.0f}\N{NO-BREAK SPACE}({other:,})" for n, other in by_row]
        shown[f"{column}, our range"] = [
            f"{n.min()}–{n.max():,}" for n in getattr(counts, column).T
        ]
    table(pd.DataFrame(shown, theirs.index))
    table(
        ours.drop(columns=["correct", "false"]), theirs, best=["recall", "precision", "f_measure"]
    )


def _from_rows(rows: Mapping[Any, Mapping[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame([*map(dict, rows.values())], index=[*rows], dtype=object)


def _cells(
    frame: pd.DataFrame, formats: Mapping[str, str] | str | None, best: Collection[str]
) -> dict[tuple[Any, str], str]:
    default = formats if isinstance(formats, str) else ".2f"
    chosen = {**_FORMATS, **(formats if isinstance(formats, Mapping) else {})}
    cells = {}
    for name, column in frame.items():
        ranks = column.map(lambda value: getattr(value, "value", value))
        for row, value in column.items():
            text = _spell(value, chosen.get(name, default))
            cells[row, name] = f"**{text}**" if name in best and ranks[row] == ranks.max() else text
    return cells


def _spell(value: Any, float_format: str) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Integral) and not float_format.endswith("%"):
        return f"{value:,}"
    if isinstance(value, Real):
        return "" if pd.isna(value) else format(value, float_format).replace("-", "−")
    return "" if value is None else str(value)


def _heading(name: str) -> str:
    return _HEADINGS.get(name, name[:1].upper() + name[1:].replace("_", " "))
