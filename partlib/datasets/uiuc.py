"""The UIUC Image Database for Car Detection, by Agarwal, Awan and Roth."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from partlib.arrays import Floats, Gray
from partlib.boxes import Detections
from partlib.datasets.download import database_folder
from partlib.evaluation.criteria import Criterion, Ellipse, Ellipsoid
from partlib.evaluation.matching import Evaluation, evaluate
from partlib.io.formats import read_locations
from partlib.io.pictures import read_image


@dataclass(frozen=True, eq=False)
class Benchmark:
    """Test images with their true boxes, and the terms on which they are searched and judged."""

    name: str
    images: list[Gray]
    truth: list[Floats]
    widths: tuple[float, float]
    criterion: Criterion

    def evaluate(self, found: Sequence[Detections]) -> Evaluation:
        """Judge one set of detections per image."""
        return evaluate(self.truth, found, self.criterion)

    def run(self, detector: Any, **options: Any) -> Evaluation:
        """Search every image with no threshold, as a full curve needs, and judge the results.

        The options go to the detector's `detect`.
        """
        found = [detector.detect(image, self.widths, 0, **options) for image in self.images]
        return self.evaluate(found)


def training_crops() -> tuple[Gray, Gray]:
    """The 550 cars and 500 other crops, each 40 high and 100 wide."""
    folder = database_folder() / "TrainImages"
    return np.stack(_read(folder, "pos", 550)), np.stack(_read(folder, "neg", 500))


def single_scale() -> Benchmark:
    """Test set I: 170 images with 200 cars of about the training size."""
    return _benchmark("I", "", (100, 100), Ellipse())


def multi_scale() -> Benchmark:
    """Test set II: 108 images with 139 cars of 0.8 to 2 times the training size."""
    return _benchmark("II", "_Scale", (83, 217), Ellipsoid())


def _benchmark(name: str, suffix: str, widths: tuple[int, int], criterion: Criterion) -> Benchmark:
    folder = database_folder()
    truth = list(read_locations(folder / f"trueLocations{suffix}.txt").values())
    images = _read(folder / f"TestImages{suffix}", "test", len(truth))
    return Benchmark(f"test set {name}", images, truth, widths, criterion)


def _read(folder: Path, stem: str, count: int) -> list[Gray]:
    return [read_image(folder / f"{stem}-{number}.pgm") for number in range(count)]
