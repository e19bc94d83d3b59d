"""Many variants of the 2004 detector, on work that is done once and passed on.

Interest points depend only on the operator, so a `Survey` serves every seed. Variants of one seed
mostly draw the same vocabulary patches, so `try_variants` compares those with the images once.
"""

from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from partbook.experiments.runs import Run
from partlib import Detections, PartClassifier
from partlib.arrays import Floats, Gray, Ints
from partlib.datasets import Benchmark
from partlib.parts import NO_PART, PartMap, Points, patch_similarity, shifted_rows
from partlib.search import Grid, eliminate, pyramid, suppress

_BATCH = 512  # patches compared at a time, so that they stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Survey:
    """The interest points, however weak, of the training crops or of a test set's pyramids."""

    points: list[Points]
    """For each crop, or each level of each image."""
    shapes: list[tuple[int, ...]]
    images: Ints
    scales: Floats
    benchmark: Benchmark | None = None
    positives: int = 0
    """Of crops, this many come first and show a car."""


def survey_crops(classifier: PartClassifier, positives: Gray, negatives: Gray) -> Survey:
    """What the classifier's operator finds in the training crops."""
    crops = classifier.prepare_crops([*positives, *negatives])
    points, shapes = [*map(classifier.find_points, crops)], [crop.shape for crop in crops]
    return Survey(points, shapes, np.arange(len(crops)), np.ones(len(crops)), None, len(positives))


def survey(classifier: PartClassifier, benchmark: Benchmark, window: tuple = (40, 100)) -> Survey:
    """What the classifier's operator finds on every level of a test set."""
    found = [
        (classifier.find_points(level), level.shape, number, scale)
        for number, image in enumerate(benchmark.images)
        for level, scale in pyramid(classifier.prepare(image), window, benchmark.widths)
    ]
    points, shapes, images, scales = zip(*found, strict=True)
    return Survey([*points], [*shapes], np.array(images), np.array(scales), benchmark)


@dataclass(frozen=True, eq=False)
class Trial:
    """A trained classifier, and the parts that it finds in a survey."""

    classifier: PartClassifier
    survey: Survey
    parts: list[Ints]

    @cached_property
    def maps(self) -> list[PartMap]:
        """The activation map of each crop or level."""
        window, step = self.classifier.window_, self.classifier.step
        grids = {shape: Grid.over(shape, window, step) for shape in set(self.survey.shapes)}
        pairs = zip(self.parts, self.survey.shapes, strict=True)
        return [self.classifier.part_map(parts, grids[shape]) for parts, shape in pairs]

    def run(self, search: str = "suppression") -> Run:
        """What `Detector.detect` finds in each image of the test set, with no threshold."""
        assert self.survey.benchmark is not None
        found = []
        for image in range(len(self.survey.benchmark.images)):
            levels = np.flatnonzero(self.survey.images == image)
            maps, scales = [self.maps[level] for level in levels], self.survey.scales[levels]
            boxes, activations = getattr(self, f"_{search}")(maps, scales)
            found.append(Detections(boxes, self.classifier.confidence(np.array(activations))))
        return Run.of(self.survey.benchmark, found)

    def _suppression(self, maps: list[PartMap], scales: Floats) -> tuple[Floats, Floats]:
        by_level, values = zip(*(each.grid.above(each.activations) for each in maps), strict=True)
        boxes = np.concatenate([each / scale for each, scale in zip(by_level, scales, strict=True)])
        kept = suppress(boxes, np.concatenate(values), self.classifier.neighbourhood)
        return boxes[kept], np.concatenate(values)[kept]

    def _elimination(self, maps: list[PartMap], scales: Floats) -> tuple[list, list]:
        steps = list(eliminate([_erasable(each) for each in maps], [*scales]))
        return [box for box, _ in steps], [activation for _, activation in steps]


def try_variants(
    variants: Mapping[str, PartClassifier], seed: int, crops: Survey, *test_sets: Survey
) -> dict[str, list[Trial]]:
    """Train each variant with one seed, and give its trial on the crops and on each test set.

    The variants must find and compare patches as the surveys' classifier does.
    """
    fitted = {name: replace(each, random_state=seed) for name, each in variants.items()}
    orders = {}
    for name, classifier in fitted.items():
        *sources, orders[name] = classifier.split(
            crops.positives, len(crops.points) - crops.positives
        )
        classifier.window_ = crops.shapes[0]
        classifier.fit_vocabulary(*([crops.points[n] for n in some] for some in sources))
    on_crops, *on_tests = (_Comparison(each, fitted.values()) for each in (crops, *test_sets))
    trials = {}
    for name, classifier in fitted.items():
        parts = on_crops.parts(classifier)
        classifier.fit_snow([parts[n] for n in orders[name]], orders[name] < crops.positives)
        trials[name] = [Trial(classifier, crops, parts)]
        trials[name] += [
            Trial(classifier, each.survey, each.parts(classifier)) for each in on_tests
        ]
    return trials


class _Comparison:
    """The similarity of a survey's patches to all that are in some classifiers' vocabularies."""

    def __init__(self, survey: Survey, classifiers: Iterable[PartClassifier]) -> None:
        first, *_ = classifiers = list(classifiers)
        pool = {patch.tobytes(): patch for each in classifiers for patch in each.patches_}
        self.survey, self._columns = survey, {key: column for column, key in enumerate(pool)}
        points = Points(*map(np.concatenate, zip(*survey.points, strict=True)))
        owners = np.repeat(np.arange(len(survey.points)), [len(p.places) for p in survey.points])
        least = min(each.strength_threshold_ for each in classifiers)
        self._points, self._owners = points.above(least), owners[points.strengths > least]
        rule = first.max_shift, first.shifts
        references = shifted_rows(np.array([*pool.values()]), *rule)
        batches = np.array_split(self._points.patches, len(self._owners) // _BATCH + 1)
        self._similarity = np.vstack([patch_similarity(q, references, *rule) for q in batches])

    def parts(self, classifier: PartClassifier) -> list[Ints]:
        searched = classifier.patches_[classifier.searched_.repeat(classifier.sizes_)]
        similarity = self._similarity.take([self._columns[p.tobytes()] for p in searched], axis=1)
        rows = similarity.max(axis=1) > classifier.match_threshold  # no mean beats its best term
        rows = np.flatnonzero(rows & (self._points.strengths > classifier.strength_threshold_))
        numbers = classifier.match(similarity[rows])
        rows, numbers = rows[numbers != NO_PART], numbers[numbers != NO_PART]
        starts = self._owners[rows].searchsorted(np.arange(1, len(self.survey.points)))
        return np.split(np.column_stack([self._points.places[rows], numbers]), starts)


def _erasable(part_map: PartMap) -> PartMap:
    spare = copy(part_map)
    spare.activations = part_map.activations.copy()
    return spare
