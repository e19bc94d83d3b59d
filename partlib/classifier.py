"""What a detector asks of a classifier, and the papers' way of providing it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import scipy
import skimage
from numpy.random import Generator

from partlib import training
from partlib.arrays import Floats, Gray, Ints, Shape
from partlib.errors import PartlibError
from partlib.estimator import Estimator, all_or_nothing, learned
from partlib.images import to_crops, to_gray
from partlib.progress import report
from partlib.scenes import Scene
from partlib.search import (
    REJECTED,
    SCALE_RATIO,
    Grid,
    Level,
    Neighbourhood,
    Resampler,
    pyramid,
    suppress,
)
from partlib.sizes import WINDOW_AREAS
from partlib.training import Crops, jittered, random_windows, with_mirrors

_LOGISTIC_LIMIT = 16.0
_CROPS = 300, 1000  # few objects are repeated with jitter up to the first; many are cut to the last
_MINING_PIXELS = 4_000_000
_PEAKS_PER_LEVEL = 60  # so that one large, busy image cannot fill the training set


def equalize(image: Gray) -> Gray:
    """Histogram equalization, which the papers apply to every image (2004 paper, §2.3).

    Each grey level goes to the middle of its ranks, so an equalized image stays as it is.

    >>> equalize(np.array([[10, 11, 12, 13]], np.uint8))
    array([[ 32,  96, 159, 223]], dtype=uint8)
    """
    counts, _ = skimage.exposure.histogram(image, source_range="dtype")
    middle_ranks = (counts.cumsum() - counts / 2) / image.size
    return (255 * middle_ranks + 0.5).astype(np.uint8).take(image)


def joined(found: list[tuple[float, Floats, Floats]]) -> tuple[Floats, Floats]:
    """From each level's scale, boxes and scores, all the boxes at scale 1 and all the scores."""
    found = found or [(1.0, np.empty((0, 4)), np.empty(0))]
    boxes = np.concatenate([boxes / scale for scale, boxes, _ in found])
    return boxes, np.concatenate([scores for _, _, scores in found], dtype=float)


@dataclass(kw_only=True, eq=False)
class Classifier(Estimator, ABC):
    """Scores the windows of one image at one scale. The detector does the rest.

    Parameters
    ----------
    mirror : bool, optional
        Whether the object's mirror image is an example of it too. Left out it is, except that
        the papers' methods take crops as they are.
    random_state : int
        Draws everything that training leaves to chance.
    """

    mirror: bool | None = None
    random_state: int = 0

    window_: Shape = learned()

    resampler: ClassVar[type[Resampler]] = Resampler
    overhang: ClassVar[float] = 0.0
    """The share of a window that may lie outside the image."""
    general: ClassVar[bool] = False
    """Whether it learns colour and several classes, and gives log-odds that a prior may add to."""
    window_areas: ClassVar[tuple[int, int]] = WINDOW_AREAS
    """The least and the most pixels of a window that is chosen for it."""

    @abstractmethod
    def fit(self, positives: Crops, negatives: Crops) -> Self:
        """Learn from crops of the object and of other things, all of the window's size."""

    @abstractmethod
    def fit_scenes(self, scenes: Sequence[Scene], window: Shape) -> Self:
        """Learn from images in which every object has a box."""

    @abstractmethod
    def score_windows(self, image: Gray) -> tuple[Floats, Floats]:
        """The `(n, 4)` boxes that it accepts in a prepared image, and their `(n,)` activations.

        With several classes, the activations have a column for each.
        """

    def score_levels(self, levels: Iterable[Level]) -> tuple[Floats, Floats]:
        """The same for a whole pyramid, with the boxes in the pixels of the original image."""
        return joined([(scale, *self.score_windows(image)) for image, scale in levels])

    def prepare(self, image: Gray) -> Gray:
        """What is done once to a whole image or crop, before it is resized."""
        return image

    @property
    def classes(self) -> tuple[str, ...]:
        """The names of the classes that it tells apart."""
        return ("",)

    @property
    def sees_colour(self) -> bool:
        """Whether it is given images in their colours. Otherwise they are grey."""
        return False

    @property
    def neighbourhood(self) -> Neighbourhood:
        """Which windows compete to be one detection."""
        return Neighbourhood()

    def suppress(self, boxes: Floats, activations: Floats) -> tuple[Ints, Floats, Floats]:
        """Which windows of a class are detections, best first, and their boxes and activations."""
        kept = suppress(boxes, activations, self.neighbourhood)
        return kept, boxes[kept], activations[kept]

    def confidence(self, activations: Floats) -> Floats:
        """Activations as scores from 0 to 1, by the logistic function; `REJECTED` gives 0.

        Far out, where the logistic function would round into ties, the activation grows
        only logarithmically.
        """
        if np.abs(activations).max(initial=0) <= _LOGISTIC_LIMIT:
            return 1 / (1 + np.exp(-activations))
        near = np.minimum(np.maximum(activations, -_LOGISTIC_LIMIT), _LOGISTIC_LIMIT)
        beyond = np.copysign(np.log1p(np.abs(activations - near)), near)
        return 1 / (1 + np.exp(-near - beyond))


@dataclass(kw_only=True, eq=False)
class WindowClassifier(Classifier):
    """A classifier that learns from crops and visits every window of a grid, as in both papers.

    A subclass writes `_fit` and `activation_map`, and keeps what it learns in attributes whose
    names end in `_`.

    Parameters
    ----------
    step : (down, across)
        How far the window moves, in pixels.
    equalized : bool
        Whether every image and crop is first equalized.
    """

    step: Shape = (2, 5)
    equalized: bool = True

    adjustable: ClassVar[tuple[str, ...]] = ("step",)
    accepts_above: ClassVar[float] = REJECTED

    @abstractmethod
    def _fit(self, positives: Gray, negatives: Gray) -> None:
        """Learn from prepared crops of shape `(n, *window_)`."""

    @abstractmethod
    def activation_map(self, image: Gray, grid: Grid) -> Floats:
        """The activation of each window of a prepared image, or `REJECTED`; shape `grid.shape`."""

    def prepare(self, image: Gray) -> Gray:
        return equalize(image) if self.equalized and image.size else image

    def prepare_crops(self, crops: Crops) -> Gray:
        """Crops in any accepted form as one array, each prepared on its own."""
        return np.stack([self.prepare(crop) for crop in to_crops(crops)])

    def grid(self, image: Gray) -> Grid:
        """The windows that it visits in an image."""
        return Grid.over(image.shape, self.window_, self.step)

    def score_windows(self, image: Gray) -> tuple[Floats, Floats]:
        grid = self.grid(image)
        return grid.above(self.activation_map(image, grid), self.accepts_above)

    def fit(self, positives: Crops, negatives: Crops) -> Self:
        objects, others = map(self.prepare_crops, training.stack_crops(positives, negatives))
        return self.fit_prepared(objects, others, self.mirror)

    @all_or_nothing
    def fit_prepared(self, positives: Gray, negatives: Gray, mirror: bool | None) -> Self:
        """`fit` for crops that are prepared already, or were cut from a prepared image."""
        self.window_ = positives.shape[1], positives.shape[2]
        self._fit(*(with_mirrors(each) if mirror else each for each in (positives, negatives)))
        return self

    @all_or_nothing
    def fit_scenes(self, scenes: Sequence[Scene], window: Shape) -> Self:
        """Learn from labelled images: first against random background, then against mistakes."""
        rng, mirror = np.random.default_rng(self.random_state), self.mirror is not False
        # Whole images are prepared, as in detection, so that crops keep their true contrast.
        scenes = [replace(scene, image=self.prepare(to_gray(scene.image))) for scene in scenes]
        repeats = (_CROPS[0] - 1) // sum(len(scene.boxes) for scene in scenes)
        objects = [
            np.r_[each, jittered(each.repeat(repeats, axis=0), np.full(2, 0.03), 0.08, rng)]
            for each in (scene.boxes for scene in scenes)
        ]
        positives = _sample_crops(scenes, objects, window, _CROPS[1], rng)
        tries = 2 * len(positives) // len(scenes) + 1
        background = [random_windows(scene, window, tries, rng) for scene in scenes]
        negatives = _sample_crops(scenes, background, window, len(positives), rng)
        self.fit_prepared(positives, negatives, mirror)
        report("finding its mistakes", 0.4)
        some = training.up_to_pixels(scenes, _MINING_PIXELS, rng)
        mistakes = [mistake for scene in some for mistake in self._mistakes(scene)]
        worst = [crop for _, crop in sorted(mistakes, key=lambda each: -each[0])[: len(positives)]]
        report("learning from them", 0.7)
        return self.fit_prepared(positives, np.array([*negatives, *worst]), mirror)

    def _mistakes(self, scene: Scene) -> Iterator[tuple[float, Gray]]:
        """The activation and the crop of the strongest peaks that are no object, at every scale."""
        widths = self.window_[1] / SCALE_RATIO, max(scene.image.shape[1], self.window_[1])
        for image, scale in pyramid(scene.image, self.window_, widths, resampler=self.resampler):
            boxes, activations = self.score_windows(image)
            kept = suppress(boxes, activations, Neighbourhood(0.5, 0.5, veto=False))
            kept = kept[: max(_PEAKS_PER_LEVEL, image.size // 2000)]
            for index in kept[training.is_background(boxes[kept] / scale, scene)]:
                x0, y0, x1, y1 = boxes[index].astype(int)
                yield activations[index], image[y0:y1, x0:x1].copy()


def _sample_crops(
    scenes: Sequence[Scene], boxes: list[Floats], window: Shape, count: int, rng: Generator
) -> Gray:
    """At most `count` of the scenes' boxes, in random order, stretched to the window."""
    starts = np.cumsum([0, *map(len, boxes)])
    if starts[-1] == 0:
        raise PartlibError(training.NO_BACKGROUND)
    is_drawn, crops = rng.permutation(starts[-1]) < count, []
    for scene, own, drawn in zip(scenes, boxes, np.split(is_drawn, starts[1:-1]), strict=True):
        resampler = Resampler(scene.image)
        crops += [resampler.cut(box, window) for box in own[drawn]]
    return rng.permutation(np.array(crops))


@dataclass(kw_only=True, eq=False)
class SklearnClassifier(WindowClassifier):
    """Slides any scikit-learn classifier over an image.

    Parameters
    ----------
    estimator : object
        It has `fit`, and `decision_function` or `predict_proba`. A copy is trained.
    features : callable, optional
        From an `(n, height, width)` array of `uint8` crops to an `(n, features)` array.
        Left out, the features are the pixels, from 0 to 1.
    """

    estimator: Any
    features: Callable[[Gray], Floats] | None = None

    estimator_: Any = learned()

    def _fit(self, positives: Gray, negatives: Gray) -> None:
        self.estimator_ = deepcopy(self.estimator)
        params = self.estimator.get_params() if hasattr(self.estimator, "get_params") else {}
        for name, seed in params.items():
            if name.endswith("random_state") and seed is None:
                self.estimator_.set_params(**{name: self.random_state})
        labels = np.repeat([1, 0], [len(positives), len(negatives)])
        self.estimator_.fit(self._describe(np.concatenate([positives, negatives])), labels)

    def activation_map(self, image: Gray, grid: Grid) -> Floats:
        batches = [self._log_odds(self._describe(crops)) for crops in grid.crops(image, 2048)]
        return np.concatenate(batches).reshape(grid.shape)

    def _describe(self, crops: Gray) -> Floats:
        return self.features(crops) if self.features else crops.reshape(len(crops), -1) / 255

    def _log_odds(self, features: Floats) -> Floats:
        if hasattr(self.estimator_, "decision_function"):
            return self.estimator_.decision_function(features)
        chances = self.estimator_.predict_proba(features)[:, 1].astype(float)
        return scipy.special.logit(np.minimum(chances, 1 - 1e-15))
