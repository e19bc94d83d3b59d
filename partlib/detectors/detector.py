"""A classifier, a pyramid and a search: the whole way from an image to boxes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from partlib.base.arrays import Floats, Gray
from partlib.base.boxes import Detections, as_boxes
from partlib.base.errors import PartlibError
from partlib.base.estimator import Estimator, learned
from partlib.base.files import StrPath
from partlib.base.images import to_gray
from partlib.classifiers.protocol import Classifier, Crops
from partlib.classifiers.registry import DEFAULT_METHOD, classifier_class
from partlib.detectors.model_file import read_model, write_model
from partlib.search.elimination import eliminate
from partlib.search.pyramid import Level, Widths, clip_widths, level_scales, pyramid
from partlib.search.suppression import suppress

BUNDLED_MODEL = Path(__file__).with_name("cars.npz")

Search = Literal["suppression", "elimination"]


@dataclass(kw_only=True, eq=False)
class Detector(Estimator):
    """Finds one kind of object in images."""

    method: str | Classifier = DEFAULT_METHOD
    """`"cascade"`, `"parts"`, `"ica"` or `"fusion"`, or a classifier with its own parameters."""
    threshold: float | None = None
    """The least score to report. Left out, `fit` chooses it on examples that it holds out."""
    random_state: int = 0
    """Draws everything that training leaves to chance."""

    classifier_: Classifier = learned()
    threshold_: float = learned()

    @classmethod
    def from_fitted(cls, classifier: Classifier, threshold: float = 0.0) -> Self:
        """A detector around a classifier that is already fitted."""
        seed = classifier.random_state
        detector = cls(method=replace(classifier), threshold=threshold, random_state=seed)
        detector.classifier_, detector.threshold_ = classifier, threshold
        return detector

    def fit(self, positives: Crops, negatives: Crops) -> Self:
        """Learn from crops of the object and of other things. Their size becomes the window's."""
        self.classifier_ = self._new_classifier().fit(positives, negatives)
        self.threshold_ = 0.85 if self.threshold is None else self.threshold
        return self

    def _new_classifier(self) -> Classifier:
        if isinstance(self.method, str):
            return classifier_class(self.method)(random_state=self.random_state)
        return replace(self.method, random_state=self.random_state)

    def detect(
        self,
        image: ArrayLike,
        widths: Sequence[float] | None = None,
        threshold: float | None = None,
        search: Search = "suppression",
    ) -> Detections:
        """Find the objects in an image, best first.

        Args:
            image: Grey, RGB or RGBA; `uint8`, `uint16`, or float in 0..1.
            widths: The least and greatest object width to look for, in pixels. Left out,
                every size from about the window's to the image's.
            threshold: The least score to report. Left out, the model's own; 0 gives every
                detection that survives the search.
            search: `"suppression"`, or `"elimination"` for a model of the `parts` method.
        """
        self._check_fitted()
        threshold = self.threshold_ if threshold is None else threshold
        if not 0 <= threshold <= 1:
            raise PartlibError(f"the threshold must be from 0 to 1, not {threshold}")
        if search not in ("suppression", "elimination"):
            raise PartlibError(f"search must be 'suppression' or 'elimination', not {search!r}")
        gray = to_gray(image)
        span = self._width_range(gray, widths)
        run = self._suppress if search == "suppression" else self._eliminate
        boxes, scores = run(self._pyramid(gray, span), threshold)
        return Detections(clip_widths(boxes, span), scores)

    def levels(self, image: ArrayLike, widths: Sequence[float] | None = None) -> list[Level]:
        """The prepared and resized images that `detect` searches, largest first."""
        gray = to_gray(image)
        return list(self._pyramid(gray, self._width_range(gray, widths)))

    def save(self, path: StrPath) -> None:
        """Write the model as one `.npz` file, for `load_model`."""
        self._check_fitted()
        write_model(self, path)

    def _check_fitted(self) -> None:
        if not hasattr(self, "threshold_"):
            raise PartlibError("this detector is not trained: call fit, or use load_model")

    def _width_range(self, image: Gray, widths: Sequence[float] | None) -> Widths:
        if widths is None:
            smallest = self.classifier_.window_[1] / self.classifier_.scale_ratio
            return smallest, max(2.0 * image.shape[1], smallest)
        if np.shape(widths) != (2,) or not 0 < widths[0] <= widths[1] < math.inf:
            raise PartlibError(f"widths must be two positive numbers, the lesser first: {widths}")
        return widths[0], widths[1]

    def _pyramid(self, image: Gray, widths: Widths) -> Iterator[Level]:
        classifier = self.classifier_
        height, width = classifier.window_
        inside = 1 - classifier.overhang
        scales = level_scales(width, widths, classifier.scale_ratio)
        if image.size == 0:
            return iter(())
        least = math.ceil(height * inside), math.ceil(width * inside)
        return pyramid(classifier.prepare(image), scales, least)

    def _suppress(self, levels: Iterator[Level], threshold: float) -> tuple[Floats, Floats]:
        all_boxes, all_activations = [np.empty((0, 4))], [np.empty(0)]
        for level in levels:
            boxes, activations = self.classifier_.candidates(level.image)
            all_boxes.append(boxes / level.scale)
            all_activations.append(activations)
        boxes, activations = np.concatenate(all_boxes), np.concatenate(all_activations)
        scores = self.classifier_.confidence(activations)
        if threshold > 0:  # weak windows never suppress strong ones, so they can go first
            strong = scores >= threshold
            boxes, activations, scores = boxes[strong], activations[strong], scores[strong]
        kept = suppress(boxes, activations, self.classifier_.neighbourhood)
        return boxes[kept], scores[kept]

    def _eliminate(self, levels: Iterator[Level], threshold: float) -> tuple[Floats, Floats]:
        classifier, stack = self.classifier_, list(levels)
        maps = [classifier.erasable_map(level.image) for level in stack]
        steps = eliminate(maps, [level.scale for level in stack])
        scored = ((box, classifier.confidence(np.array(value))) for box, value in steps)
        found = list(takewhile(lambda step: step[1] >= threshold, scored))
        # A detection is reached only by thresholds that let every earlier one through.
        scores = np.minimum.accumulate([score for _, score in found])
        return as_boxes([box for box, _ in found]), scores


def load_model(path: StrPath | None = None) -> Detector:
    """Open a model file, or with no argument the bundled detector for side views of cars."""
    return read_model(BUNDLED_MODEL if path is None else path, Detector)
