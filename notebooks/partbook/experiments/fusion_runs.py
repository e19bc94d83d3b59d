"""The fusion chapters' experiments, arranged so that variants share their slow steps."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from partbook.experiments.runs import Run
from partbook.experiments.statistics import Estimate, estimate
from partlib.arrays import Bools
from partlib.evaluation.criteria import Ellipse
from partlib.evaluation.curves import Curve


def standing(difference: Estimate) -> str:
    """What a paired difference's interval says, to the digits that are printed."""
    low, high = round(difference.low, 3), round(difference.high, 3)
    return "better" if low > 0 else "worse" if high < 0 else "too close to call"


def against(
    runs: Mapping[str, list[Run]], reference: str
) -> tuple[dict[str, Estimate], dict[str, dict[str, Any]]]:
    """Each variant's best F-measure minus the reference's, and a table that shows them."""
    scores = {name: estimate(each) for name, each in runs.items()}
    changes = {name: each - scores[reference] for name, each in scores.items() if name != reference}
    rows: dict[str, dict[str, Any]] = {}
    for name, score in scores.items():
        change = changes.get(name)
        rows[name] = {
            "best F-measure": score,
            "difference": change,
            "verdict": standing(change) if change else "reference",
        }
    return changes, rows


def rejudged(runs: list[Run], tolerance: float) -> list[Curve]:
    """The curves of the same detections under an ellipse of another size."""
    lenient = replace(runs[0].benchmark, criterion=Ellipse(tolerance))
    return [lenient.evaluate(each.found).curve() for each in runs]


def at_best(run: Run) -> Run:
    """A run at the threshold of its best F-measure."""
    return run.at(run.evaluation.curve().best_threshold)


def cars_found(run: Run) -> Bools:
    """For each object of the test set in order, whether it was found."""
    pairs = zip(run.evaluation.matches, run.evaluation.objects, strict=True)
    return np.concatenate([np.isin(np.arange(count), taken) for taken, count in pairs])


def shared_false_detections(run: Run, other: Run) -> Bools:
    """For each false detection, whether the other run has one that the criterion calls the same."""
    shared = []
    for image in range(len(run.found)):
        own, theirs = (r.found[image].xyxy[r.evaluation.matches[image] < 0] for r in (run, other))
        shared.append((run.benchmark.criterion(own, theirs) >= 0).any(axis=1))
    return np.concatenate(shared)
