"""What the part classifier sees in every window, as in Tables 6 and 7 of the 2004 paper.

A table of windows has one row each, with the columns:

- `image`: the number of its test image or training crop;
- `positive`: whether it shows a car, by the test set's criterion;
- `points`, `parts`: how many interest points and vocabulary parts it holds;
- `accepted`: whether the classifier calls it a car;
- `activation`: SNoW's, from 0 to 1, and 0 if it is not accepted.
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from partbook.experiments.statistics import Estimate, Unit, ratio
from partbook.experiments.trials import Trial
from partbook.published import with_part_ratios
from partlib.arrays import Bools, Ints
from partlib.evaluation.criteria import UNACCEPTED
from partlib.parts import window_features
from partlib.search import REJECTED, Grid


def positive_windows(trial: Trial) -> Bools:
    """Which windows of a test set lie in a car's ellipse or ellipsoid. No seed changes that."""
    survey, benchmark = trial.survey, trial.survey.benchmark
    assert benchmark is not None
    levels = zip(survey.grids(trial.classifier), survey.scales, survey.images, strict=True)
    fits = (
        benchmark.criterion(grid.boxes() / scale, benchmark.truth[n]) for grid, scale, n in levels
    )
    return np.concatenate([(each > UNACCEPTED).any(axis=1) for each in fits])


def window_tables(trials: Sequence[Trial]) -> list[pd.DataFrame]:
    """For each seed, the crops that SNoW was trained on, or every window of a test set."""
    if trials[0].survey.benchmark is None:
        return [*map(_crop_table, trials)]
    positive = positive_windows(trials[0])
    return [_test_table(trial, positive) for trial in trials]


def _crop_table(trial: Trial) -> pd.DataFrame:
    classifier, crops = trial.classifier, trial.survey
    used = np.sort(classifier.split(crops.positives, len(crops.points) - crops.positives)[2])
    sums = classifier.snow_.sums([window_features(trial.parts[n], classifier.bins) for n in used])
    is_known = (sums != classifier.snow_.bias_).any(axis=1)
    activations = np.where(is_known, classifier.snow_.activations(sums), REJECTED)
    points = [(crops.points[n].strengths > classifier.strength_threshold_).sum() for n in used]
    parts = [len(trial.parts[n]) for n in used]
    return _table(trial, np.arange(len(used)), used < crops.positives, points, parts, activations)


def _test_table(trial: Trial, positive: Bools) -> pd.DataFrame:
    least, margin = trial.classifier.strength_threshold_, trial.classifier.margin
    levels = list(zip(trial.survey.points, trial.maps, strict=True))
    points = [_count_inside(each.above(least).places, level.grid, margin) for each, level in levels]
    parts = [_count_inside(level.parts, level.grid, margin) for level in trial.maps]
    activations = [level.activations.ravel() for level in trial.maps]
    images = trial.survey.images.repeat([*map(len, parts)])
    counts = np.concatenate(points), np.concatenate(parts)
    return _table(trial, images, positive, *counts, np.concatenate(activations))


def _table(
    trial: Trial, images: Ints, positive: Bools, *contents: Sequence | np.ndarray
) -> pd.DataFrame:
    points, parts, activations = map(np.asarray, contents)
    frame = pd.DataFrame({"image": images, "points": points, "parts": parts}, dtype=np.int16)
    scores = trial.classifier.confidence(activations).astype(np.float32)
    return frame.assign(positive=positive, accepted=activations > REJECTED, activation=scores)


def _count_inside(points: Ints, grid: Grid, margin: int) -> Ints:
    down, across = points[:, 1] - grid.rows[:, None], points[:, 0] - grid.cols[:, None]
    in_rows = (down >= margin) & (down < grid.window[0] - margin)
    in_cols = (across >= margin) & (across < grid.window[1] - margin)
    return (in_rows.astype(np.float32) @ in_cols.T.astype(np.float32)).astype(np.int16).ravel()


def window_mean(
    tables: Iterable[pd.DataFrame], of: str, among: str, unit: Unit = "%", per: str | None = None
) -> Estimate:
    """The mean of one pandas expression over the windows where another holds.

    `window_mean(one_table_per_seed, of="accepted", among="positive")` is a row of Table 7.
    With `per`, the sum is divided by that expression's sum, not by the number of windows.
    """
    sums, counts = [], []
    for windows in tables:
        chosen, images = windows[windows.eval(among)], int(windows["image"].max()) + 1
        sums.append(np.bincount(chosen["image"], chosen.eval(of).astype(float), images))
        counts.append(np.bincount(chosen["image"], chosen[per] if per else None, images))
    return ratio(sums, counts, unit)


def totals(tables: Mapping[str, Sequence[pd.DataFrame]]) -> pd.DataFrame:
    """Tables 6 and 7 as means over the seeds: each set's positive windows, then its negatives."""
    rows = {}
    for kind, is_positive in (("Positive", True), ("Negative", False)):
        for name, seeds in tables.items():
            chosen = [windows[windows["positive"] == is_positive] for windows in seeds]
            sums = [
                [len(w), w.points.sum(), w.parts.sum(), (w.accepted == w.positive).sum()]
                for w in chosen
            ]
            rows[f"{kind} {name}"] = np.mean(sums, axis=0).round().astype(int)
    frame = pd.DataFrame.from_dict(rows, "index", columns=["windows", "points", "parts", "right"])
    return with_part_ratios(frame.rename_axis("kind")).assign(accuracy=frame.right / frame.windows)
