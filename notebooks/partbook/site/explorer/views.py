"""What the explorer shows, computed for every position of its slider at once.

The slider has at most 255 *stops*, thresholds in rising order, numbered from 0. A detection
or a point of the map is stored as its *reach*, the count of stops that it passes. It shows at
the stops numbered less than that.
"""

import zlib
from base64 import b64encode
from typing import Any, NamedTuple

import numpy as np

from partbook.experiments.runs import Run, run, train
from partlib.arrays import Floats, Gray, Ints
from partlib.datasets.benchmark import Benchmark
from partlib.detector import BUNDLED_MODEL, Detector, load_model
from partlib.evaluation.curves import Curve
from partlib.methods import DEFAULT_METHOD, METHODS
from partlib.search.grid import REJECTED

MAP_CELL = 2
"""The side of a map's cell, in pixels of the image."""


def all_detectors() -> dict[str, Detector]:
    """Every registered method with seed 0. The default method is the bundled model."""
    bundled = {DEFAULT_METHOD: load_model()} if BUNDLED_MODEL.exists() else {}
    return {name: bundled.get(name) or train(name, [0])[0] for name in METHODS}


class Results(NamedTuple):
    """One detector on one test set."""

    slider: dict[str, Any]
    views: list[dict[str, Any]]


def explore(detector: Detector, benchmark: Benchmark) -> Results:
    """Run a detector, and work out everything that the slider can show of it."""
    result = run(detector, benchmark)
    curve = result.evaluation.curve()
    thresholds = curve.thresholds[stop_places(curve)]
    numbers = range(len(benchmark.images))
    return Results(_slider(curve), [_view(detector, result, n, thresholds) for n in numbers])


def stop_places(curve: Curve) -> Ints:
    """The points of a curve that the slider stops at: closest together where it bends."""
    reported = curve.correct + curve.false
    bend = min(1.5 * curve.objects, reported[-1])
    wanted = np.r_[np.linspace(1, bend, 70), np.geomspace(bend, reported[-1], 30)]
    places = np.minimum(reported.searchsorted(wanted), len(reported) - 1)
    return np.unique(np.r_[places, curve.f_measure.argmax()])[::-1]


def _slider(curve: Curve) -> dict[str, Any]:
    """The whole test set's results: the curve, and the measures at each stop."""
    places = stop_places(curve)
    return {
        "curve": {
            "x": (1 - curve.precision).round(4).tolist(),
            "y": curve.recall.round(4).tolist(),
        },
        "best": int(curve.f_measure[places].argmax()),
        "stops": [
            {
                "threshold": _spell(curve.thresholds[place]),
                "recall": float(curve.recall[place]),
                "precision": float(curve.precision[place]),
                "f": float(curve.f_measure[place]),
            }
            for place in places
        ],
    }


def _view(detector: Detector, result: Run, number: int, thresholds: Floats) -> dict[str, Any]:
    """One image's detections and map, for a slider that stops at these thresholds."""
    found, image = result.found[number], result.benchmark.images[number]
    scores = peak_scores(detector, image, result.benchmark.widths)
    return {
        "boxes": found.xyxy.round(1).tolist(),
        "reach": thresholds.searchsorted(found.scores, "right").tolist(),
        "matches": result.evaluation.matches[number].tolist(),
        "map": pack(thresholds.searchsorted(scores, "right").astype(np.uint8)),
    }


def peak_scores(detector: Detector, image: Gray, widths: tuple[float, float]) -> Floats:
    """For each cell of the image, the score of the window centred there, at its best scale."""
    classifier = detector.classifier_
    peaks = np.full([side // MAP_CELL for side in image.shape], REJECTED)
    for level in detector.levels(image, widths):
        grid = classifier.grid(level.image)
        if 0 in grid.shape:  # a level that only overhanging windows fit
            continue
        activations = classifier.activation_map(level.image, grid)
        nearest = []
        for cells, starts, side, step in zip(
            peaks.shape, (grid.rows, grid.cols), grid.window, classifier.step, strict=True
        ):
            # Cells beyond the outermost windows fall on a border of rejected ones.
            centres = np.r_[starts[0] - step, starts, starts[-1] + step] + side / 2
            places = (np.arange(cells) + 0.5) * MAP_CELL * level.scale
            nearest.append(((centres[1:] + centres[:-1]) / 2).searchsorted(places))
        bordered = np.pad(activations, 1, constant_values=REJECTED)
        peaks = np.maximum(peaks, bordered[np.ix_(*nearest)])
    return classifier.confidence(peaks)


def pack(pixels: Gray) -> dict[str, Any]:
    """Bytes in the form that `explorer.js` unpacks."""
    return {"shape": pixels.shape, "bytes": b64encode(zlib.compress(pixels.tobytes())).decode()}


def _spell(threshold: float) -> str:
    """With three digits that count, however near it is to 0 or 1."""
    return f"{threshold:.{2 - int(np.floor(np.log10(max(min(threshold, 1 - threshold), 1e-9))))}f}"
