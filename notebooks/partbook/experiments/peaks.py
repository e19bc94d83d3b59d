"""Other readings of neighbourhood suppression. Each turns accepted windows into detections."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np

from partbook.experiments.runs import Run
from partlib.arrays import Floats
from partlib.boxes import Detections, centres, from_centres, intersection, sizes
from partlib.datasets.benchmark import Benchmark
from partlib.detector import Detector
from partlib.search.suppression import Neighbourhood, suppress

Rule = Callable[[Detections], Detections]

_PAPERS = Neighbourhood()


def accepted_windows(detector: Detector, benchmark: Benchmark) -> list[Detections]:
    """For each image, every window that the classifier accepts, in the order of the scan."""
    classifier = detector.classifier_
    searched = (
        classifier.search(detector.levels(image, benchmark.widths)) for image in benchmark.images
    )
    return [Detections(boxes, classifier.confidence(values)) for boxes, values in searched]


def run_rules(
    rules: Mapping[str, Rule], detectors: Iterable[Detector], benchmark: Benchmark
) -> dict[str, list[Run]]:
    """Each rule's run for each detector. The windows are classified once."""
    seeds = [accepted_windows(detector, benchmark) for detector in detectors]
    return {
        name: [Run.of(benchmark, map(rule, windows)) for windows in seeds]
        for name, rule in rules.items()
    }


def first_of_plateau(windows: Detections) -> Detections:
    """The library's rule: of equal activations, the first in the scan counts as the higher."""
    return windows[suppress(windows.xyxy, windows.scores, _PAPERS)]


def within_plateau(across: float, down: float) -> Rule:
    """The same detections, moved to a place in their plateau: 0 is its start and 1 its end."""

    def rule(windows: Detections) -> Detections:
        found = first_of_plateau(windows)
        is_level = found.scores[:, None] == windows.scores
        in_plateau = is_level & (intersection(found.xyxy, windows.xyxy) > 0)
        corners = [windows.xyxy[members] for members in in_plateau]
        share = np.array([across, down, across, down])
        moved = [each.min(axis=0) + share * np.ptp(each, axis=0) for each in corners]
        return Detections(np.array(moved), found.scores)

    return rule


def equals_never_veto(windows: Detections) -> Detections:
    """The paper to the letter, at one scale: only a strictly higher neighbour rules one out."""
    places, reach = centres(windows.xyxy), sizes(windows.xyxy) * _PAPERS[:2] / 2
    is_beaten = windows.scores[:, None] < windows.scores
    for axis in (0, 1):
        is_beaten &= abs(places[:, axis, None] - places[:, axis]) <= reach[:, axis, None]
    peaks = windows[~is_beaten.any(axis=1)]
    return peaks[suppress(peaks.xyxy, peaks.scores, _PAPERS._replace(veto=False))]


def fixed_neighbourhood(window_size: Floats) -> Rule:
    """Every level has the neighbourhood of a window of this `width, height` in the original."""

    def rule(windows: Detections) -> Detections:
        alike = from_centres(centres(windows.xyxy), window_size)
        return windows[suppress(alike, windows.scores, _PAPERS)]

    return rule
