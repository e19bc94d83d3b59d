"""The fusion chapters' experiments. A member's maps are computed once, and then fused at will."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from partbook.experiments.runs import Run
from partbook.experiments.statistics import Estimate, ratio
from partbook.experiments.trials import Trial
from partlib import Detections, IcaClassifier, WindowClassifier
from partlib.arrays import Bools, Floats, Gray
from partlib.correlation import unit_rows, window_correlations
from partlib.datasets import Benchmark
from partlib.evaluation import Criterion
from partlib.fusion import Combiner, FixedRule, fuse
from partlib.search import REJECTED, Grid, Neighbourhood, suppress


@dataclass(frozen=True, eq=False)
class Evidence:
    """One classifier's activations: of each training crop, and of a test set at one scale."""

    of_crops: Floats
    maps: list[Floats]
    grids: list[Grid]
    benchmark: Benchmark
    accepts_above: float = 0.0

    @classmethod
    def of(cls, classifier: WindowClassifier, crops: Gray, benchmark: Benchmark) -> "Evidence":
        """The plain way, for any classifier. The crops are prepared already."""
        of_crops = [classifier.activation_map(crop, classifier.grid(crop)) for crop in crops]
        images = [*map(classifier.prepare, benchmark.images)]
        grids = [*map(classifier.grid, images)]
        maps = [*map(classifier.activation_map, images, grids)]
        return cls(np.ravel(of_crops), maps, grids, benchmark, classifier.accepts_above)

    def run(self) -> Run:
        """The detections that `Detector` makes, in the same order, scored by their activations."""
        found = []
        for values, grid in zip(self.maps, self.grids, strict=True):
            boxes, activations = grid.above(values, self.accepts_above)
            kept = suppress(boxes, activations, Neighbourhood())
            found.append(Detections(boxes[kept], activations[kept]))
        return Run.of(self.benchmark, found)


def ica_evidence(
    classifiers: Sequence[IcaClassifier], crops: Gray, benchmark: Benchmark
) -> list[Evidence]:
    """`Evidence.of` each classifier, with every window normalized once for all of them."""
    bases = [unit_rows(each.images_) for each in classifiers]
    stacked, ends = np.concatenate(bases).astype(np.float32), np.cumsum([*map(len, bases)])[:-1]

    def votes(features: Floats) -> Floats:
        pairs = zip(classifiers, np.split(features, ends, axis=1), strict=True)
        return np.array([classifier.vote(own) for classifier, own in pairs])

    images = [*map(classifiers[0].prepare, benchmark.images)]
    grids, maps = [*map(classifiers[0].grid, images)], []
    for image, grid in zip(images, grids, strict=True):
        batches = map(votes, window_correlations(image, grid, stacked))
        maps.append(np.hstack([*batches]).reshape(-1, *grid.shape))
    of_crops = votes(unit_rows(crops, np.float32) @ stacked.T)
    return [
        Evidence(own, [each[number] for each in maps], grids, benchmark)
        for number, own in enumerate(of_crops)
    ]


def part_evidence(on_crops: Trial, on_test_set: Trial) -> Evidence:
    """`Evidence.of` a part classifier, from its two trials in `try_variants`.

    The crops must be given to that as a test set too. The trial that trains on them still sees
    the parts that the finished classifier leaves out.
    """
    assert on_test_set.survey.benchmark is not None
    of_crops = np.ravel([each.activations for each in on_crops.maps])
    maps, grids = zip(*((each.activations, each.grid) for each in on_test_set.maps), strict=True)
    return Evidence(of_crops, [*maps], [*grids], on_test_set.survey.benchmark, REJECTED)


def fused_evidence(
    members: Sequence[Evidence], combiner: Combiner | FixedRule, labels: Bools
) -> Evidence:
    """Fit a copy of the combiner to the members' activations of the crops, and fuse their maps."""
    activations = np.nan_to_num(np.column_stack([each.of_crops for each in members]), neginf=0)
    gamma = replace(combiner).fit(activations, labels)
    maps = [fuse(maps, gamma) for maps in zip(*(each.maps for each in members), strict=True)]
    return Evidence(gamma(activations), maps, members[0].grids, members[0].benchmark)


def rejudged(run: Run, criterion: Criterion) -> Run:
    """The same detections under another criterion."""
    return Run.of(replace(run.benchmark, criterion=criterion), run.found)


def at_best(run: Run) -> Run:
    """A run at the threshold of its best F-measure."""
    return run.at(run.evaluation.curve().best_threshold)


def cars_found(run: Run) -> Bools:
    """For each object of the test set in order, whether it was found."""
    pairs = zip(run.evaluation.matches, run.evaluation.objects, strict=True)
    return np.concatenate([np.isin(np.arange(count), taken) for taken, count in pairs])


def share_rescued(found: Bools, by_other: Bools, benchmark: Benchmark) -> Estimate:
    """Of the objects that one detector misses, the share that another finds.

    Both arrays have a row of `cars_found` for each seed.
    """
    in_image = np.eye(len(benchmark.truth)).repeat([*map(len, benchmark.truth)], axis=0)
    return ratio((~found & by_other) @ in_image, ~found @ in_image)
