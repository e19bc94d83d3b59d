"""A detector on a test set, once or for each seed."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

from partlib.arrays import Gray
from partlib.boxes import Detections
from partlib.classifier import Classifier
from partlib.datasets import Benchmark
from partlib.datasets.uiuc import training_crops
from partlib.detector import Detector, Search
from partlib.evaluation.matching import Evaluation

_FIRST_SEED = int(os.environ.get("PARTLIB_FIRST_SEED", "1000"))
SEEDS = range(_FIRST_SEED, _FIRST_SEED + 20)
"""No choice in the book was made with these. Set the variable to see another twenty."""


@dataclass(frozen=True, eq=False)
class Run:
    """Everything that one detector found in a test set, and how that was judged."""

    benchmark: Benchmark
    found: list[Detections]
    evaluation: Evaluation

    @classmethod
    def of(cls, benchmark: Benchmark, found: Iterable[Detections]) -> "Run":
        """Judge detections that are already made, one set per image."""
        found = list(found)
        return cls(benchmark, found, benchmark.evaluate(found))

    def at(self, threshold: float) -> "Run":
        """The same run without the detections that score less."""
        return Run.of(self.benchmark, (each[each.scores >= threshold] for each in self.found))

    def perfect_images(self) -> list[int]:
        """The images in which every object is found and nothing else."""
        pairs = zip(self.evaluation.matches, self.evaluation.objects, strict=True)
        return [n for n, (taken, count) in enumerate(pairs) if sorted(taken) == [*range(count)]]

    def flawed_images(self) -> list[int]:
        """The images with a miss or a false detection."""
        return sorted({*range(len(self.found))} - {*self.perfect_images()})


Runs = Iterable[Run | Evaluation] | Run | Evaluation
"""One result per seed, or a single one where nothing is left to chance."""


def evaluations(runs: Runs) -> list[Evaluation]:
    """The evaluation of each run."""
    several = [runs] if isinstance(runs, Run | Evaluation) else runs
    return [each.evaluation if isinstance(each, Run) else each for each in several]


def train(
    method: str | Classifier, seeds: Iterable[int] = SEEDS, crops: tuple[Gray, Gray] | None = None
) -> list[Detector]:
    """One detector per seed, fitted on the database's training crops unless others are given."""
    crops = crops or training_crops()
    return [Detector(method=method, threshold=0, random_state=seed).fit(*crops) for seed in seeds]


def run(detector: Detector, benchmark: Benchmark, search: Search = "suppression") -> Run:
    """Search every image with no threshold, as a full curve needs."""
    found = (detector.detect(image, benchmark.widths, 0, search) for image in benchmark.images)
    return Run.of(benchmark, found)
