"""A classifier, a pyramid and a search: the whole way from an image to boxes."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from partlib.arrays import Floats, Gray
from partlib.base.progress import Progress, listening, report
from partlib.boxes import Detections, areas, as_boxes, sizes
from partlib.classifiers.protocol import Classifier, Crops
from partlib.datasets.validation import hold_out, split_scenes
from partlib.errors import PartlibError
from partlib.estimator import Estimator, learned
from partlib.evaluation.matching import Evaluation, evaluate
from partlib.images import to_gray
from partlib.io.files import StrPath
from partlib.methods import DEFAULT_METHOD, classifier_class
from partlib.model_file import read_model, write_model
from partlib.scenes import Scene
from partlib.search.averaging import averaged
from partlib.search.elimination import eliminate
from partlib.search.pyramid import Level, Widths, clip_widths
from partlib.search.suppression import contest
from partlib.training.loading import load_scenes
from partlib.training.threads import side_by_side
from partlib.training.threshold import UNVALIDATED_THRESHOLD, Validation, choose_threshold
from partlib.training.window import choose_window, least_width, window_sized

BUNDLED_MODEL = Path(__file__).with_name("cars.npz")

_FEWEST_CROPS = 10  # of each class, for a fifth of them to be worth holding out
_VALIDATION_SCALES = 1.0, 1.4

Search = Literal["suppression", "elimination"]


@dataclass(kw_only=True, eq=False)
class Detector(Estimator):
    """Finds one kind of object in images."""

    method: str | Classifier = DEFAULT_METHOD
    """`"cascade"`, `"parts"`, `"ica"` or `"fusion"`, or a classifier with its own parameters."""
    threshold: float | None = None
    """The least score to report. Left out, `fit` chooses it on examples that it holds out."""
    mirror: bool | None = None
    """Whether the object's mirror image is an example too. Left out it is, except that the
    papers' methods take crops as they are."""
    random_state: int = 0
    """Draws everything that training leaves to chance."""
    label: str = ""
    """The name of the class, if it has one."""

    classifier_: Classifier = learned()
    """The fitted classifier. Its `window_` is the `(height, width)` that it looks through."""
    least_width_: float = learned()
    """The narrowest object that is looked for by default. It is about the window's width."""
    threshold_: float = learned()
    """The model's own operating point."""
    validation_: Validation | None = learned()
    """An estimate of its accuracy, or `None` if nothing was held out."""

    @classmethod
    def from_fitted(cls, classifier: Classifier, threshold: float = 0.0) -> Self:
        """A detector around a classifier that is already fitted."""
        seed = classifier.random_state
        detector = cls(method=replace(classifier), threshold=threshold, random_state=seed)
        detector.classifier_, detector.threshold_ = classifier, threshold
        detector.least_width_ = classifier.window_[1] / classifier.scale_ratio
        detector.validation_ = None
        return detector

    def fit(self, positives: Crops, negatives: Crops, progress: Progress | None = None) -> Self:
        """Learn from crops of the object and of other things.

        Args:
            positives: Images that each frame one object. If they share one modest size, that is
                the window; otherwise a window is chosen and they are resized.
            negatives: Images with no object, resized to the window.
            progress: Called with the name of each step and the share of the work that is done.
        """
        objects, others = window_sized(positives, negatives)
        classifier = self._new_classifier(self.mirror)

        def trial() -> Evaluation | None:
            if min(len(objects), len(others)) < _FEWEST_CROPS:
                return None
            *kept, held = hold_out(objects, others, self.random_state, _VALIDATION_SCALES)
            twin = Detector.from_fitted(replace(classifier).fit(*kept))
            return evaluate(held.truth, [twin.detect(image, held.widths) for image in held.images])

        self.least_width_ = objects.shape[2] / classifier.scale_ratio
        with listening(progress):
            return self._train(lambda: classifier.fit(objects, others), trial, composed=True)

    def fit_scenes(self, scenes: Sequence[Scene], progress: Progress | None = None) -> Self:
        """Learn from images in which every object has a box.

        The window's shape comes from the boxes, and negatives from everything outside them.

        Args:
            scenes: The images with their boxes. Each is read once.
            progress: As for `fit`.
        """
        rng = np.random.default_rng(self.random_state)
        classifier = self._new_classifier(self.mirror is not False)
        with listening(progress):
            loaded = load_scenes(scenes, rng)
            boxes = np.concatenate([scene.boxes for scene in loaded])
            window = choose_window(sizes(boxes))
            self.least_width_ = least_width(areas(boxes), window, classifier.scale_ratio)

            def trial() -> Evaluation | None:
                kept, held = split_scenes(loaded, rng)
                if not held:
                    return None
                twin = Detector.from_fitted(replace(classifier).fit_scenes(kept, window))
                twin.least_width_ = self.least_width_
                found = [twin.detect(scene.image) for scene in held]
                ignored = [scene.ignored for scene in held]
                return evaluate([scene.boxes for scene in held], found, ignored=ignored)

            return self._train(lambda: classifier.fit_scenes(loaded, window), trial, composed=False)

    def _new_classifier(self, mirror: bool | None) -> Classifier:
        classifier = (
            classifier_class(self.method)() if isinstance(self.method, str) else self.method
        )
        mirror = classifier.mirror if mirror is None else mirror
        return replace(classifier, mirror=mirror, random_state=self.random_state)

    def _train(
        self,
        learn: Callable[[], Classifier],
        trial: Callable[[], Evaluation | None],
        composed: bool,
    ) -> Self:
        """Learn from everything, while a twin learns from most of it and is tried on the rest."""
        report("learning", 0.2)
        if self.threshold is not None:
            self.classifier_, self.threshold_, self.validation_ = learn(), self.threshold, None
            return self
        self.classifier_, evaluation = side_by_side(learn, trial)
        self.threshold_, self.validation_ = UNVALIDATED_THRESHOLD, None
        if evaluation is not None:
            self.threshold_ = choose_threshold(evaluation)
            self.validation_ = Validation.of(evaluation, self.threshold_, composed)
        return self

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
        span = None if widths is None else _checked(widths)
        run = self._suppress if search == "suppression" else self._eliminate
        boxes, scores = run(self._levels(to_gray(image), span), threshold)
        return Detections(clip_widths(boxes, *span) if span else boxes, scores)

    def levels(self, image: ArrayLike, widths: Sequence[float] | None = None) -> list[Level]:
        """The prepared and resized images that `detect` searches, largest first."""
        return list(self._levels(to_gray(image), None if widths is None else _checked(widths)))

    def save(self, path: StrPath) -> None:
        """Write the model as one `.npz` file, for `load_model`."""
        self._check_fitted()
        write_model(self, path)

    def _check_fitted(self) -> None:
        if not hasattr(self, "threshold_"):
            raise PartlibError("this detector is not trained: call fit, or use load_model")

    def _levels(self, image: Gray, widths: Widths | None) -> Iterator[Level]:
        if widths is None:
            height, width = self.classifier_.window_
            if image.shape[0] < height or image.shape[1] < width:
                return iter(())
            widths = self.least_width_, 2 * image.shape[1]  # the pyramid ends with the image
        return self.classifier_.levels(image, widths)

    def _suppress(self, levels: Iterator[Level], threshold: float) -> tuple[Floats, Floats]:
        classifier = self.classifier_
        boxes, activations = classifier.search(levels)
        kept, beaten_by = contest(boxes, activations, classifier.neighbourhood)
        scores = classifier.confidence(activations[kept])
        strong = np.count_nonzero(scores >= threshold)
        if classifier.averages_boxes:
            return averaged(boxes, activations, kept[:strong], beaten_by), scores[:strong]
        return boxes[kept[:strong]], scores[:strong]

    def _eliminate(self, levels: Iterator[Level], threshold: float) -> tuple[Floats, Floats]:
        classifier, stack = self.classifier_, list(levels)
        maps = [classifier.erasable_map(level.image) for level in stack]
        steps = eliminate(maps, [level.scale for level in stack])
        scored = ((box, classifier.confidence(np.array(value))) for box, value in steps)
        found = list(takewhile(lambda step: step[1] >= threshold, scored))
        # A detection is reached only by thresholds that let every earlier one through.
        scores = np.minimum.accumulate([score for _, score in found])
        return as_boxes([box for box, _ in found]), scores


def _checked(widths: Sequence[float]) -> Widths:
    try:
        least, greatest = map(float, widths)
    except (TypeError, ValueError):
        least = greatest = math.nan
    if not 0 < least <= greatest < math.inf:
        raise PartlibError(f"widths must be two positive numbers, the lesser first: {widths}")
    return least, greatest


def load_model(path: StrPath | None = None) -> Detector:
    """Open a model file, or with no argument the bundled detector for side views of cars."""
    if path is None:
        return read_model(BUNDLED_MODEL, Detector).set_params(label="car")
    return read_model(path, Detector)
