"""Results that take too long for the book's own run. Scripts in `benchmarks` compute them."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from partbook.experiments.readings import TABLES, row_errors
from partbook.experiments.statistics import Estimate, estimate, estimate_at
from partbook.experiments.trials import survey, survey_crops, try_variants
from partbook.experiments.windows import totals, window_tables
from partbook.published import CLAIMS, published_table
from partlib import PartClassifier
from partlib.datasets import multi_scale, single_scale, training_crops

CURVE_FILE = Path(__file__).with_name("specification_curve.csv")
FACES_FILE = Path(__file__).with_name("faces.json")
CURVE_SEEDS = range(2000, 2003)
SURE = 0.95
"""A high threshold that all four tables have. `sure_I` is the recall of elimination there."""

_ABLATIONS: dict[str, dict[str, float]] = {
    "no_relations": {"distance_bins": 0},
    "no_clustering": {"cluster_threshold": 2.0},
}


def measure_readings(readings: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Rows of the specification curve, for readings that find and compare patches alike."""
    whole = {str(n): PartClassifier().set_params(**each) for n, each in enumerate(readings)}
    ablated = {
        f"{n} {name}": PartClassifier().set_params(**reading, **change)
        for n, reading in enumerate(readings)
        for name, change in _ABLATIONS.items()
    }
    crops = survey_crops(whole["0"], *training_crops())
    one, many = (survey(whole["0"], each) for each in (single_scale(), multi_scale()))
    on_ablated = try_variants(ablated, CURVE_SEEDS, crops, one)[1]
    _, *on_tests = try_variants(whole, CURVE_SEEDS, crops, one, many)
    rows = []
    for n, reading in zip(whole, readings, strict=True):
        trials = {"I": on_tests[0][n], "II": on_tests[1][n]}
        runs = {
            name: [t.run(search) for t in trials[where]] for name, (where, search) in TABLES.items()
        }
        runs |= {name: [trial.run() for trial in on_ablated[f"{n} {name}"]] for name in _ABLATIONS}
        row = reading | {name: estimate(each).value for name, each in runs.items()}
        row["row_error"] = row_errors({name: runs[name] for name in TABLES}).mean()
        for where, name in ("I", "Table 3"), ("II", "Table 5"):
            row[f"sure_{where}"] = estimate_at(runs[name], SURE, "recall").value
        windows = totals({where: window_tables(each) for where, each in trials.items()})
        for where in trials:
            row[f"parts_{where}"] = windows.parts_per_window[f"Positive {where}"]
            row[f"accepted_{where}"] = windows.accuracy[f"Positive {where}"]
        rows.append(row)
    return rows


def specification_curve() -> pd.DataFrame:
    """A row for each reading, ours first: its choices, and its best F-measure in each table."""
    return pd.read_csv(CURVE_FILE)


def holds_under() -> pd.DataFrame:
    """For each reading and each main claim that it bears on, whether the mean passes the test."""
    curve = specification_curve()
    whole = curve["Table 2"]

    def matches(key: str, *tables: str) -> pd.Series:
        gaps = [abs(curve[name] - published_table(name).f_measure.max()) for name in tables]
        return pd.concat(gaps, axis=1).max(axis=1) <= CLAIMS[key].margin("suppression")

    large, collapse = CLAIMS["beats_pixels"].margin(), CLAIMS["collapse"].values["positive"]
    holds = {
        "f_one_scale": matches("f_one_scale", "Table 2", "Table 3"),
        "beats_pixels": whole - curve.pixels > large,
        "beats_neighbour": whole - curve.neighbour > large,
        "relations_help": whole > curve.no_relations,
        "clustering_helps": whole - curve.no_clustering > large,
        "f_many_scales": matches("f_many_scales", "Table 4", "Table 5"),
        "many_scales_harder": whole - curve["Table 4"] > large,
        "collapse": curve.accepted_II - curve.accepted_I < collapse / 2,
    }
    return pd.DataFrame(holds)


def robustness() -> dict[str, str]:
    """For each of those claims, under how many readings it holds, as in `most (20 of 37)`."""
    words = {}
    for key, holds in holds_under().items():
        amount = "all" if holds.all() else "most" if holds.mean() > 0.5 else "few"
        words[key] = f"{amount if holds.any() else 'none'} ({holds.sum()} of {len(holds)})"
    return words


def faces() -> Estimate:
    """The best F-measure of the part detector on the Caltech faces."""
    stored = json.loads(FACES_FILE.read_text())
    return Estimate(np.array(stored["runs"]), np.array(stored["redrawn"]))
