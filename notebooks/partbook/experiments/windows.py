"""What the part classifier sees in every window, as in Tables 6 and 7 of the 2004 paper.

A table of windows has one row each, with the columns:

- `image`: the number of its test image or training crop;
- `scale`: the pyramid level's;
- `object`: the first true box whose ellipse or ellipsoid it lies in, or -1;
- `positive`: whether there is one;
- `points`, `parts`: how many interest points and vocabulary parts it holds;
- `accepted`: whether the classifier calls it an object;
- `activation`: SNoW's, from 0 to 1, and 0 if it is not accepted.
"""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from partbook.experiments.bootstrap import Estimate, Unit, from_weighted, image_weights, ratio
from partbook.published.papers import with_part_ratios
from partlib.arrays import Gray, Ints
from partlib.classifiers.parts.classifier import PartClassifier
from partlib.datasets import Benchmark
from partlib.datasets.uiuc import training_crops
from partlib.detector import Detector
from partlib.evaluation.criteria import UNACCEPTED
from partlib.search.grid import REJECTED, Grid


def part_classifier(detector: Detector) -> PartClassifier:
    """The fitted classifier of a part detector."""
    assert isinstance(detector.classifier_, PartClassifier)
    return detector.classifier_


def window_labels(detector: Detector, benchmark: Benchmark) -> pd.DataFrame:
    """The columns `image`, `scale`, `object` and `positive`, which no training changes."""
    pieces = []
    for number, (image, truth) in enumerate(zip(benchmark.images, benchmark.truth, strict=True)):
        for level in detector.levels(image, benchmark.widths):
            boxes = detector.classifier_.grid(level.image).boxes() / level.scale
            fits = benchmark.criterion(boxes, truth) > UNACCEPTED
            first = np.full(len(boxes), -1)
            for index in reversed(range(len(truth))):
                first[fits[:, index]] = index
            same = {"image": np.full(len(boxes), number), "scale": np.full(len(boxes), level.scale)}
            pieces.append(same | {"object": first, "positive": first >= 0})
    return _joined(pieces)


def benchmark_windows(
    detector: Detector, benchmark: Benchmark, labels: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Every window that a part detector visits in a test set. Seeds can share their `labels`."""
    classifier = part_classifier(detector)
    levels = (
        each for image in benchmark.images for each in detector.levels(image, benchmark.widths)
    )
    contents = _joined(window_contents(classifier, level.image) for level in levels)
    return (window_labels(detector, benchmark) if labels is None else labels).join(contents)


def crop_windows(detector: Detector, positives: Gray, negatives: Gray) -> pd.DataFrame:
    """Crops as windows, numbered with the positives first."""
    classifier = part_classifier(detector)
    crops = classifier.prepare_crops([*positives, *negatives])
    numbers = np.arange(len(crops))
    positive = numbers < len(positives)
    labels = {"image": numbers, "scale": 1.0, "object": positive - 1, "positive": positive}
    return pd.DataFrame(labels).join(_joined(window_contents(classifier, crop) for crop in crops))


def training_windows(detector: Detector, crops: tuple[Gray, Gray] | None = None) -> pd.DataFrame:
    """The crops that SNoW was trained on: those of the database, unless others are given."""
    positives, negatives = crops or training_crops()
    used = np.sort(part_classifier(detector).split(len(positives), len(negatives))[2])
    is_positive = used < len(positives)
    return crop_windows(
        detector, positives[used[is_positive]], negatives[used[~is_positive] - len(positives)]
    )


def window_contents(classifier: PartClassifier, image: Gray) -> dict[str, np.ndarray]:
    """`points`, `parts`, `accepted` and `activation` for the windows of one prepared image."""
    grid, points = classifier.grid(image), classifier.points(image)
    parts = classifier.find_parts(image)
    activations = classifier.part_map(parts, grid).activations.ravel()
    return {
        "points": _count_inside(points, grid, classifier.margin),
        "parts": _count_inside(parts, grid, classifier.margin),
        "accepted": activations > REJECTED,
        "activation": classifier.confidence(activations),
    }


def per_image(windows: pd.DataFrame, values: ArrayLike) -> np.ndarray:
    """The sum over each image's windows of a value for every row."""
    return np.bincount(windows["image"], np.asarray(values, float))


def window_mean(
    tables: Iterable[pd.DataFrame], of: str, among: str, unit: Unit = "%", per: str | None = None
) -> Estimate:
    """The mean of one pandas expression over the windows where another holds, with its interval.

    `window_mean(one_table_per_seed, of="accepted", among="positive")` is a row of Table 7.
    With `per`, the sum is divided by that expression's sum, not by the number of windows.
    """
    sums, counts = [], []
    for windows in tables:
        chosen = np.asarray(windows.eval(among))
        sums.append(per_image(windows, np.asarray(windows.eval(of)) * chosen))
        counts.append(per_image(windows, np.asarray(windows.eval(per)) * chosen if per else chosen))
    return ratio(sums, counts, unit)


def separation(tables: Iterable[pd.DataFrame]) -> Estimate:
    """The chance that a true positive window outscores a false one. A tie counts as half."""
    chances = []
    for windows in tables:
        count, accepted = windows["image"].max() + 1, windows[windows["accepted"]]
        true, false = accepted[accepted["positive"]], accepted[~accepted["positive"]]
        images, activations = true["image"].to_numpy(), true["activation"].to_numpy()
        # By the image of the negative window, then of the positive one.
        wins, pairs = np.zeros((2, count, count))
        for image, rivals in false.groupby("image")["activation"]:
            ranked = np.sort(rivals)
            beaten = ranked.searchsorted(activations) + ranked.searchsorted(activations, "right")
            wins[image] = np.bincount(images, beaten / 2, count)
            pairs[image] = np.bincount(images, minlength=count) * len(ranked)
        weights = image_weights(int(count))
        won, played = (((weights @ each) * weights).sum(axis=1) for each in (wins, pairs))
        chances.append(won / played)
    return from_weighted(chances)


def totals(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The columns of Tables 6 and 7: each set's positive windows, then each set's negative ones."""
    rows = {}
    for kind, is_positive in (("Positive", True), ("Negative", False)):
        for name, windows in tables.items():
            chosen = windows[windows["positive"] == is_positive]
            right = (chosen["accepted"] == is_positive).sum()
            sums = chosen[["points", "parts"]].sum()
            rows[f"{kind} {name}"] = {"windows": len(chosen), **sums, "right": right}
    frame = pd.DataFrame.from_dict(rows, orient="index").rename_axis("kind")
    return with_part_ratios(frame).assign(accuracy=frame.right / frame.windows)


def _count_inside(points: Ints, grid: Grid, margin: int) -> Ints:
    down, across = points[:, 1] - grid.rows[:, None], points[:, 0] - grid.cols[:, None]
    in_rows = (down >= margin) & (down < grid.window[0] - margin)
    in_cols = (across >= margin) & (across < grid.window[1] - margin)
    return (in_rows.astype(np.float32) @ in_cols.T.astype(np.float32)).astype(np.int32).ravel()


def _joined(pieces: Iterable[dict[str, np.ndarray]]) -> pd.DataFrame:
    pieces = list(pieces)
    return pd.DataFrame({name: np.concatenate([p[name] for p in pieces]) for name in pieces[0]})
