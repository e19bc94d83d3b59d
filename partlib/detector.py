"""A classifier, a pyramid and a search: the whole way from an image to boxes."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from numbers import Real
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import numpy as np

from partlib import search, validation
from partlib.arrays import Floats, Ints, Pixels, Shape
from partlib.boxes import Detections, as_boxes, sizes
from partlib.classifier import Classifier, SklearnClassifier
from partlib.errors import PartlibError
from partlib.estimator import Estimator, Shapes, all_or_nothing, learned
from partlib.evaluation.matching import Evaluation, evaluate
from partlib.images import to_crops
from partlib.io.files import StrPath
from partlib.io.folders import images_under
from partlib.io.labels import Labels, quoted, read_labels
from partlib.io.pictures import ImageLike, read_image
from partlib.methods import DEFAULT_METHOD, METHODS
from partlib.model_file import MODEL_CLASSES, read_model, write_model
from partlib.parts import PartClassifier
from partlib.progress import Progress, listening, report, side_by_side
from partlib.scenes import Scene
from partlib.search import SCALE_RATIO, Level, Widths, clip_widths
from partlib.sizes import SizePrior, choose_window, least_width, window_for_crops
from partlib.training import learnable, load_scenes
from partlib.validation import UNVALIDATED_THRESHOLD, Validation

BUNDLED_MODEL = Path(__file__).parent / "cascade" / "cars.npz"

_VALIDATION_SCALES = 1.0, 1.4
_WEAK = 100  # for an image of up to a megapixel
_SAME = search.Neighbourhood(-1, -1, 0.8, veto=False, of_larger=True)  # one object, two classes

Search = Literal["suppression", "elimination"]


@dataclass(kw_only=True, eq=False)
class Detector(Estimator):
    """Finds objects in images, of one class or of several.

    A new `threshold` or `label` takes effect at once. A new value of any other parameter leaves
    the detector untrained until the next `fit`.

    Parameters
    ----------
    method : str or classifier
        `"cascade"`, `"parts"`, `"ica"` or `"fusion"`, a classifier with its own parameters, or a
        scikit-learn classifier.
    threshold : float, optional
        The least score to report. Left out, `fit` chooses it on examples that it holds out.
    mirror : bool, optional
        Whether the object's mirror image is an example too. Left out, as the classifier has it.
    random_state : int, optional
        Draws everything that training leaves to chance. Left out, the classifier's, which is 0.
    label : str
        The name of the class, if there is but one. Left out, `fit_scenes` takes the labels'.

    Attributes
    ----------
    classifier_ : Classifier
        The fitted classifier. Its `window_` is the `(height, width)` that it looks through.
    least_width_ : float
        The narrowest object that is looked for by default.
    sizes_ : SizePrior or None
        The usual size of each class. Only a cascade that learned from scenes has it.
    classes_ : tuple of str
        The names of the classes that it finds.
    threshold_ : float
        The least score that is reported: `threshold`, or else the one that `fit` chose.
    validation_ : Validation or None
        An estimate of its accuracy, if anything was held out.
    """

    method: Any = DEFAULT_METHOD
    threshold: float | None = None
    mirror: bool | None = None
    random_state: int | None = None
    label: str = ""

    classifier_: Classifier = learned()
    least_width_: float = learned()
    sizes_: SizePrior | None = learned()
    fitted_threshold_: float = learned()
    validation_: Validation | None = learned()

    adjustable: ClassVar[tuple[str, ...]] = ("threshold", "label")

    @classmethod
    def from_fitted(cls, classifier: Classifier, threshold: float = 0.0) -> Self:
        """A detector around a classifier that is already fitted."""
        detector = cls(method=classifier.untrained(), threshold=threshold)
        detector.classifier_, detector.fitted_threshold_ = classifier, threshold
        detector.least_width_, detector.validation_ = classifier.window_[1] / SCALE_RATIO, None
        detector.sizes_ = None
        return detector

    @property
    def classes_(self) -> tuple[str, ...]:
        classes = self.classifier_.classes
        return classes if len(classes) > 1 else (self.label,)

    @property
    def threshold_(self) -> float:
        fitted = self.fitted_threshold_
        return fitted if self.threshold is None else self.threshold

    @threshold_.setter
    def threshold_(self, threshold: float) -> None:
        self.threshold = threshold

    def set_params(self, **params: Any) -> Self:
        """Change parameters, and return the detector. `method__NAME` is one of the classifier's."""
        method = params.get("method", self.method)
        if isinstance(method, str) and any(name.startswith("method__") for name in params):
            params["method"] = _classifier(method)
        return super().set_params(**params)

    @all_or_nothing
    def fit(
        self,
        positives: Iterable[ImageLike] | StrPath,
        negatives: Iterable[ImageLike] | StrPath,
        progress: Progress | None = None,
    ) -> Self:
        """Learn from crops of the object and of other things.

        Parameters
        ----------
        positives : images, or a folder of them
            Each frames one object. If they share one modest size, that is the window; otherwise
            a window is chosen and they are resized.
        negatives : images, or a folder of them
            With no object. They are resized to the window.
        progress : callable, optional
            Called with the name of each step and the share of the work that is done.

        Returns
        -------
        self : Detector
        """
        classifier = self._new_classifier()
        given = [_crops(each, not classifier.general) for each in (positives, negatives)]
        window, count = window_for_crops(given[0]), len(given[0])
        frames = ((crop, np.r_[0, 0, crop.shape[1::-1]]) for crop in given[0] + given[1])
        resized = [classifier.resampler(crop).cut(frame, window) for crop, frame in frames]
        objects, others = np.split(to_crops(resized, as_gray=False), [count])
        smallest = least_width(np.array([crop.shape[1::-1] for crop in given[0]]), window)
        self.least_width_, self.sizes_ = min(smallest, window[1] / SCALE_RATIO), None

        def trial() -> Evaluation:
            seed = classifier.random_state
            *kept, held = validation.hold_out(objects, others, seed, _VALIDATION_SCALES)
            twin = Detector.from_fitted(classifier.untrained().fit(*kept))
            found = [twin.detect(image, held.widths) for image in held.images]
            return evaluate(held.truth, found)

        with listening(progress):
            return self._train(lambda: classifier.fit(objects, others), trial, composed=True)

    @all_or_nothing
    def fit_scenes(
        self, scenes: Iterable[Scene] | Labels | StrPath, progress: Progress | None = None
    ) -> Self:
        """Learn from images in which every object has a box.

        The window's shape comes from the boxes, and negatives from everything outside them.

        Parameters
        ----------
        scenes : sequence of Scene, Labels, or the path of labels
            Each image is read once.
        progress : callable, optional
            As for `fit`.

        Returns
        -------
        self : Detector
        """
        if isinstance(scenes, str | os.PathLike):
            scenes = read_labels(scenes)
        classifier = self._new_classifier()
        rng = np.random.default_rng(classifier.random_state)
        listed = _listed(scenes.scenes() if isinstance(scenes, Labels) else scenes)
        with listening(progress):
            loaded, scales = load_scenes(listed, classifier.resampler, not classifier.general, rng)
            loaded = learnable(loaded)
            window = self._measure(loaded, scales, classifier)

            def trial() -> Evaluation:
                kept, held = validation.split_scenes(loaded, rng)
                twin = Detector.from_fitted(classifier.untrained().fit_scenes(kept, window))
                twin._measure(kept, np.ones(len(kept)), classifier)
                return evaluate(held, [twin.detect(scene.image) for scene in held])

            return self._train(lambda: classifier.fit_scenes(loaded, window), trial, composed=False)

    def _measure(self, scenes: list[Scene], scales: Floats, classifier: Classifier) -> Shape:
        """Learn the objects' names and sizes, as they were before `scales`, and choose a window."""
        labels = np.concatenate([scene.labels for scene in scenes])
        if len(names := np.unique(labels).tolist()) > 1 and not classifier.general:
            remedy = "make them one with --merge, or choose one with --label"
            raise PartlibError(f"only a cascade learns several classes; {remedy}: {quoted(names)}")
        if self.label in ("", vars(self).get("_taken_label")):  # not the user's own choice
            self.label = self._taken_label = names[0] if len(names) == 1 else ""
        owners = np.repeat(np.arange(len(scenes)), [len(scene.boxes) for scene in scenes])
        shown = sizes(np.concatenate([scene.boxes for scene in scenes]))
        given = shown / scales[owners, None]
        window = choose_window(shown, labels, classifier.window_areas)
        self.least_width_, self.sizes_ = least_width(given, window, labels), None
        if classifier.general:
            pictures = [scene.area for scene in scenes] / scales**2
            self.sizes_ = SizePrior().fit(given, labels, owners, pictures)
        else:  # nothing tells it of a smaller picture
            self.least_width_ = min(self.least_width_, window[1])
        return window

    def _new_classifier(self) -> Classifier:
        classifier = _classifier(self.method)
        for name, default in ("mirror", None), ("random_state", 0):
            ours, its = getattr(self, name), getattr(classifier, name)
            if ours is not None and its not in (default, ours):
                raise PartlibError(f"{name} is {ours} here and {its} in the classifier; set one")
            setattr(classifier, name, its if ours is None else ours)
        return classifier

    def _train(
        self, learn: Callable[[], Classifier], trial: Callable[[], Evaluation], composed: bool
    ) -> Self:
        """Learn from everything, while a twin learns from most of it and is tried on the rest."""

        def try_twin() -> Evaluation | None:
            with suppress(PartlibError):  # too little is left to learn from, or to hold out
                return trial() if self.threshold is None else None
            return None

        fallback = UNVALIDATED_THRESHOLD if self.threshold is None else self.threshold
        self.fitted_threshold_, self.validation_ = _checked_threshold(fallback), None
        report("learning", 0.2)
        self.classifier_, evaluation = side_by_side(learn, try_twin)
        if evaluation is not None:
            self.fitted_threshold_ = validation.choose_threshold(evaluation)
            self.validation_ = Validation.of(evaluation, self.threshold_, composed)
        return self

    def detect(
        self,
        image: ImageLike,
        widths: Sequence[float] | None = None,
        threshold: float | None = None,
        search: Search = "suppression",
    ) -> Detections:
        """Find the objects in an image.

        Parameters
        ----------
        image : path, PIL image or array
            An array is grey, RGB or RGBA.
        widths : (least, greatest), optional
            The object widths to look for, in pixels. Left out, every size from the model's
            smallest to the image's, with sizes that were rare in training held to be less likely.
        threshold : float, optional
            The least score to report. Left out, the model's own; 0 gives the weak detections too:
            at most 100, or 100 for each megapixel, or as many as there are strong ones.
        search : {"suppression", "elimination"}
            Elimination needs a model of the `parts` method.

        Returns
        -------
        found : Detections
            Best first.
        """
        threshold = _checked_threshold(self.threshold_ if threshold is None else threshold)
        if search not in ("suppression", "elimination"):
            raise PartlibError(f"search must be 'suppression' or 'elimination', not {search!r}")
        span = None if widths is None else _checked_widths(widths)
        pixels = read_image(image, not self.classifier_.sees_colour)
        area, levels = math.prod(pixels.shape[:2]), self._levels(pixels, span)
        if search == "elimination":
            return self._eliminate(levels, span, threshold)
        _, classes, boxes, activations = self.rank(levels, None if span else area)
        scores = self.classifier_.confidence(activations)
        count = int(np.count_nonzero(scores >= threshold))
        if count > _WEAK:
            strong = int(np.sum(scores >= (min(self.threshold_, 0.5) or 0.5)))
            count = min(count, strong + max(_WEAK, _WEAK * area // 10**6, strong))
        boxes = clip_widths(boxes[:count], *span) if span else boxes[:count]
        labels = np.array(self.classes_).take(classes[:count])
        return Detections(boxes, scores[:count], labels, self.classes_)

    def rank(self, levels: Iterable[Level], area: int | None) -> tuple[Ints, Ints, Floats, Floats]:
        """Best first, what survives suppression: each one's place among all the accepted windows,
        and its class, box and activation. Given the picture's `area`, sizes count too."""
        classifier, count = self.classifier_, len(self.classes_)
        boxes, activations = classifier.score_levels(levels)
        activations = activations.reshape(-1, count)
        if self.sizes_ and area:
            activations += self.sizes_(boxes, area)
        if count == 1:  # merging would be a tenth of the time for a small picture
            kept, boxes, activations = classifier.suppress(boxes, activations.ravel())
            return kept, np.zeros(len(kept), int), boxes, activations
        found = [classifier.suppress(boxes, column.copy()) for column in activations.T]
        kept, boxes, activations = map(np.concatenate, zip(*found, strict=True))
        classes = np.arange(count).repeat([len(each[0]) for each in found])
        is_second = search.kept_and_beaten(boxes, activations, _SAME)[1] != np.arange(len(boxes))
        activations[is_second] = -np.logaddexp(0, -activations[is_second])  # under even odds
        order = (-activations).argsort(kind="stable")
        return kept[order], classes[order], boxes.take(order, axis=0), activations[order]

    def levels(self, image: ImageLike, widths: Sequence[float] | None = None) -> list[Level]:
        """The prepared and resized images that `detect` searches, largest first."""
        pixels = read_image(image, not self.classifier_.sees_colour)
        return list(self._levels(pixels, None if widths is None else _checked_widths(widths)))

    def save(self, path: StrPath) -> None:
        """Write the model as one `.npz` file, for `load_model`."""
        write_model(self, path)

    def _levels(self, pixels: Pixels, widths: Widths | None) -> Iterator[Level]:
        own, least = self.classifier_, self.least_width_
        if self.sizes_ and not widths:
            least = self.sizes_.least_width(least, own.window_, math.prod(pixels.shape[:2]))
        span = widths or (least, math.inf)
        return search.pyramid(own.prepare(pixels), own.window_, span, own.overhang, own.resampler)

    def _eliminate(
        self, levels: Iterable[Level], span: Widths | None, threshold: float
    ) -> Detections:
        classifier, maps, scales = self.classifier_, [], []
        if not isinstance(classifier, PartClassifier):
            raise PartlibError("search by elimination needs a model of the 'parts' method")
        for image, scale in levels:
            maps.append(classifier.part_map(classifier.find_parts(image), classifier.grid(image)))
            scales.append(scale)
        steps = search.eliminate(maps, scales)
        scored = ((box, classifier.confidence(np.array(value))) for box, value in steps)
        found = list(takewhile(lambda step: step[1] >= threshold, scored))
        boxes, scores = as_boxes([box for box, _ in found]), [score for _, score in found]
        return Detections(clip_widths(boxes, *span) if span else boxes, scores, self.label)

    def shapes(self) -> Shapes:
        _checked_threshold(self.threshold_)
        return {"sizes_.means_": (len(self.classes_),)} if self.sizes_ else {}


def load_model(path: StrPath | None = None) -> Detector:
    """Open a model file, or with no argument the bundled detector for side views of cars.

    Returns
    -------
    detector : Detector
    """
    detector = read_model(BUNDLED_MODEL if path is None else path, Detector)
    detector._taken_label = detector.label  # so that it gives way to the labels of a new training
    return detector


def _classifier(method: Any) -> Classifier:
    """A new, untrained classifier."""
    if isinstance(method, Classifier):
        return method.untrained()
    if isinstance(method, str) and method in METHODS:
        return MODEL_CLASSES[METHODS[method]]()
    scores = hasattr(method, "decision_function") or hasattr(method, "predict_proba")
    if scores and not isinstance(method, type):
        return SklearnClassifier(estimator=method)
    raise PartlibError(f"unknown method {method!r}; give a classifier, or {', '.join(METHODS)}")


def _listed(items: Any) -> Sequence[Any]:
    """Any collection, or a single item, as a sequence. One that reads on demand stays so."""
    if isinstance(items, Sequence):
        return items
    return list(items) if isinstance(items, Iterable) else [items]


def _crops(images: Iterable[ImageLike] | StrPath, as_gray: bool) -> list[Pixels]:
    listed = images_under(Path(images)) if isinstance(images, str | os.PathLike) else images
    crops = [read_image(image, as_gray) for image in _listed(listed)]
    if not crops or not all(crop.size for crop in crops):
        raise PartlibError("training needs both positive and negative crops, none of them empty")
    return crops


def _checked_threshold(threshold: Any) -> float:
    if not (isinstance(threshold, (float, Real)) and 0 <= float(threshold) <= 1):
        raise PartlibError(f"the threshold must be from 0 to 1, not {threshold!r}")
    return float(threshold)


def _checked_widths(widths: Sequence[float]) -> Widths:
    try:
        least, greatest = (width + 0.0 for width in widths)
    except (TypeError, ValueError):
        least = greatest = math.nan
    if not 0 < least <= greatest < math.inf:
        raise PartlibError(f"widths must be two positive numbers, the lesser first: {widths}")
    return least, greatest
