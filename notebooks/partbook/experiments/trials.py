"""Many variants of the 2004 detector, on work that is done once and passed on.

Interest points depend only on the operator, so a `Survey` serves every seed. Variants
and its seeds draw many of the same vocabulary patches, so `try_variants` compares each with the
images once.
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
from partlib.parts import NO_PART, PartMap, Points, patch_similarity, vocabulary
from partlib.search import Grid, eliminate, pyramid, suppress

_BATCH = 2048  # patches compared at a time, to bound memory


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

    def grids(self, classifier: PartClassifier) -> list[Grid]:
        """The windows that a classifier visits in each crop or level."""
        known = {
            each: Grid.over(each, classifier.window_, classifier.step) for each in {*self.shapes}
        }
        return [known[shape] for shape in self.shapes]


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
        pairs = zip(self.parts, self.survey.grids(self.classifier), strict=True)
        return [self.classifier.part_map(parts, grid) for parts, grid in pairs]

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
    variants: Mapping[str, PartClassifier], seeds: Iterable[int], crops: Survey, *test_sets: Survey
) -> list[dict[str, list[Trial]]]:
    """Train each variant with each seed, and try it on the crops and then on each test set.

    The crops are matched before training drops the unseen parts, which can matter only for the
    crops that it left out. The variants must find and compare patches as the surveys did.
    """
    seeds, counts = list(seeds), (crops.positives, len(crops.points) - crops.positives)
    classifiers = [replace(each, random_state=seed) for each in variants.values() for seed in seeds]
    for classifier in classifiers:
        classifier.window_ = (crops.shapes[0][0], crops.shapes[0][1])
        sources = classifier.split(*counts)[:2]
        classifier.fit_vocabulary(*([crops.points[n] for n in some] for some in sources))
    trials = [_match(classifiers, crops)]
    for trial in trials[0]:
        order = trial.classifier.split(*counts)[2]
        trial.classifier.fit_snow([trial.parts[n] for n in order], order < crops.positives)
    trials += [_match(classifiers, each) for each in test_sets]
    starts = dict(zip(variants, range(0, len(classifiers), len(seeds)), strict=True))
    return [{name: each[n : n + len(seeds)] for name, n in starts.items()} for each in trials]


def _match(classifiers: list[PartClassifier], survey: Survey) -> list[Trial]:
    """What each classifier's `find_parts` gives throughout a survey."""
    searched = [each.patches_[each.searched_.repeat(each.sizes_)] for each in classifiers]
    pool, columns = np.unique(np.concatenate(searched), axis=0, return_inverse=True)
    own_columns = np.split(columns.ravel(), np.cumsum([*map(len, searched)])[:-1])
    rule = classifiers[0].max_shift, classifiers[0].shifts
    references = vocabulary.shifted_rows(pool, *rule)
    places, strengths, patches = map(np.concatenate, zip(*survey.points, strict=True))
    numbers = np.full((len(classifiers), len(places)), NO_PART, np.int16)
    strong = np.flatnonzero(strengths > min(each.strength_threshold_ for each in classifiers))
    for batch in np.array_split(strong, len(strong) // _BATCH + 1):
        by_reference = patch_similarity(patches[batch], references, *rule).T.copy()
        for classifier, own, found in zip(classifiers, own_columns, numbers, strict=True):
            similarity = by_reference[own]
            could_match = similarity.max(axis=0) > classifier.match_threshold
            chosen = could_match & (strengths[batch] > classifier.strength_threshold_)
            found[batch[chosen]] = classifier.match(similarity[:, chosen].T)
    ends = np.cumsum([len(each.places) for each in survey.points])[:-1]
    trials = []
    for classifier, found in zip(classifiers, numbers, strict=True):
        matched = np.flatnonzero(found != NO_PART)
        parts = np.column_stack([places[matched], found[matched]])
        trials.append(Trial(classifier, survey, np.split(parts, matched.searchsorted(ends))))
    return trials


def _erasable(part_map: PartMap) -> PartMap:
    spare = copy(part_map)
    spare.activations = part_map.activations.copy()
    return spare
