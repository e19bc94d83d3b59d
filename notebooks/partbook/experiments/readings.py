"""Readings of what the 2004 paper leaves open, and how far each is from the paper's tables."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from partbook.experiments.runs import Runs, evaluations
from partbook.experiments.trials import Trial
from partbook.experiments.windows import totals, window_tables
from partbook.published import count_table, published_table
from partlib.arrays import Floats
from partlib.evaluation.curves import Counts

# Parameters of `PartClassifier`. The first group decides a survey, which the second can share.
FINDING: dict[str, list[Any]] = {
    "derivative_sigma": [0.7, 1.0, 1.4, 2.0],
    "integration_sigma": [1.5, 2.0, 2.5, 3.0, 4.0],
    "box": [False, True],
    "roundness": [0.2, 0.3, 0.4, 0.5, 0.6, 0.75],
    "spacing": [2, 3, 4, 5, 6],
    "relocate": [False, True],
    "significance": [1.0, 1.2, 1.5],
    "relative_strength": [False, True],
    "shifts": ["overlap", "zeros", "surroundings"],
}
LEARNING: dict[str, list[Any]] = {
    "vocabulary_start": [None, 0, -50],
    "distance_step": [13.0, 17.0, 19.5, 26.0],
    "whole_patch": [True, False],
    "order": ["shuffled", "negatives first", "positives first"],
    "snow__always_on": [False, True],
    "snow__cycles": [1, 2, 3, 5],
    "snow__eligibility": [1, 2],
}
TABLES = {
    "Table 2": ("I", "suppression"),
    "Table 3": ("I", "elimination"),
    "Table 4": ("II", "suppression"),
    "Table 5": ("II", "elimination"),
}

_FEWEST_DETECTIONS = 20  # a precision that rests on fewer is mostly luck


def counts_at(name: str, runs: Runs) -> Counts:
    """Our counts at the thresholds of one of Tables 2 to 5, shape `(seeds, thresholds)`."""
    rows = [[each.at(t) for t in published_table(name).index] for each in evaluations(runs)]
    correct, false = np.array([[(n.correct, n.false) for n in row] for row in rows]).transpose(
        2, 0, 1
    )
    return Counts(rows[0][0].objects, correct, false)


def mean_table(name: str, runs: Runs, negative_windows: int | None = None) -> pd.DataFrame:
    """Our version of one of Tables 2 to 5, from counts that are averaged over the seeds."""
    counts = counts_at(name, runs)
    means = Counts(counts.objects, counts.correct.mean(axis=0), counts.false.mean(axis=0))
    return count_table(means, negative_windows).set_index(published_table(name).index)


def row_errors(runs: Mapping[str, Runs]) -> Floats:
    """The gaps in recall and in precision between the rows of the named tables and ours."""
    gaps = []
    for name, each in runs.items():
        ours, theirs = mean_table(name, each), published_table(name)
        is_firm = theirs["correct"] + theirs["false"] >= _FEWEST_DETECTIONS
        gaps += [ours.recall - theirs.recall, (ours.precision - theirs.precision)[is_firm]]
    return np.abs(np.concatenate(gaps))


def misfit(on_crops: Sequence[Trial], on_set_i: Sequence[Trial]) -> dict[str, float]:
    """How far a reading is from every published row about the training crops and test set I.

    Each of the three errors is a mean absolute gap. Their `total` counts each row once.
    """
    tables = "Table 2", "Table 3"
    runs = {name: [trial.run(TABLES[name][1]) for trial in on_set_i] for name in tables}
    ours = totals({"train": window_tables(on_crops), "test I": window_tables(on_set_i)})
    theirs = published_table("Table 6").join(published_table("Table 7").accuracy).loc[ours.index]
    points = ours.points_per_window / theirs.points_per_window - 1
    errors = {
        "rows": row_errors(runs).mean(),
        "table_6": np.abs([points, ours.matched - theirs.matched]).mean(),
        "table_7": np.abs(ours.accuracy - theirs.accuracy).mean(),
    }
    weights = sum(len(published_table(name)) for name in tables), len(ours), len(ours)
    return errors | {"total": np.average([*errors.values()], weights=weights)}


def draw(choices: Mapping[str, list[Any]], names: Iterable[str], rng: np.random.Generator) -> dict:
    """A random value for each of the named parameters."""
    return {name: choices[name][rng.integers(len(choices[name]))] for name in names}
