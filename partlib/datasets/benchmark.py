"""A set of images to measure a detector on."""

from collections.abc import Sequence
from dataclasses import dataclass

from partlib.arrays import Floats, Gray
from partlib.boxes import Detections
from partlib.evaluation.criteria import Criterion
from partlib.evaluation.matching import Evaluation, evaluate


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
