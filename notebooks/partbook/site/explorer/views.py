"""What the explorer shows, computed for every position of its slider at once.

The slider has at most 255 *stops*, thresholds in rising order, numbered from 0. A detection
or a point of the map is stored as its *reach*, the count of stops that it passes. It shows at
the stops numbered less than that.
"""

import zlib
from base64 import b64encode
from typing import Any

import numpy as np

from partbook.site.explorer.searches import Search
from partlib.arrays import Floats, Gray, Ints, Shape
from partlib.boxes import centres, sizes
from partlib.datasets import Benchmark
from partlib.evaluation.curves import Curve

MAP_CELL = 2
"""The side of a map's cell, in pixels of the image."""


def explore(
    searches: list[Search], benchmark: Benchmark
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """Everything that the slider can show of one detector: the whole set, and each image."""
    evaluation = benchmark.evaluate([each.found for each in searches])
    curve = evaluation.curve()
    thresholds = curve.thresholds[stop_places(curve)]
    views, flawless = [], []
    for search, image, truth, matches in zip(
        searches, benchmark.images, benchmark.truth, evaluation.matches, strict=True
    ):
        found = search.found
        reach, window_reach = (
            thresholds.searchsorted(scores, "right") for scores in (found.scores, search.scores)
        )
        on_car = benchmark.criterion(search.windows, truth) >= 0
        # The boxes are painted too, since the cascade moves them once more after scoring them.
        painted = np.r_[search.windows, found.xyxy], np.r_[window_reach, reach]
        views.append(
            {
                "boxes": found.xyxy.round(1).tolist(),
                "scores": [*map(_spell, found.scores)],
                "reasons": search.reasons,
                "reach": reach.tolist(),
                "matches": matches.tolist(),
                "carReach": (on_car * window_reach[:, None]).max(axis=0, initial=0).tolist(),
                "map": pack(paint(*painted, search.spot, image.shape)),
            }
        )
        # An image has no mistake from the stop that drops its last false box to the one
        # that drops its first correct one.
        correct = reach[matches >= 0]
        until = correct.min(initial=len(thresholds)) if len(correct) == len(truth) else 0
        flawless.append([int(reach[matches < 0].max(initial=0)), int(until)])
    return _slider(curve) | {"flawless": flawless}, views


def paint(windows: Floats, values: Ints, spot: tuple[float, float], shape: Shape) -> Gray:
    """A map with each window's value around its centre, and the highest where several meet.

    `spot` is the width and height of what a window paints, as shares of its own.
    """
    limits = np.array(shape[::-1]) // MAP_CELL
    firsts, lasts = (
        ((centres(windows) + side * sizes(windows) * spot) // MAP_CELL).clip(0, limits - 1)
        for side in (-0.5, 0.499)
    )
    cells = np.zeros(limits[::-1], np.uint8)
    for offset in np.ndindex(*(lasts - firsts).max(axis=0, initial=0).astype(int) + 1):
        x, y = np.minimum(firsts + offset, lasts).astype(int).T
        np.maximum.at(cells, (y, x), values.astype(np.uint8))
    return cells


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


def pack(pixels: Gray) -> dict[str, Any]:
    """Bytes in the form that `explorer.js` unpacks."""
    return {"shape": pixels.shape, "bytes": b64encode(zlib.compress(pixels.tobytes())).decode()}


def _spell(threshold: float) -> str:
    """With three digits that count, however near it is to 0 or 1."""
    return f"{threshold:.{2 - int(np.floor(np.log10(max(min(threshold, 1 - threshold), 1e-9))))}f}"
