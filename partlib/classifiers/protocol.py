"""What a detector asks of a classifier."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from partlib.arrays import Floats, Gray, Shape
from partlib.base.equalization import equalize
from partlib.base.progress import report
from partlib.classifiers.sampling import background_crops, hardest_crops, object_crops, with_mirrors
from partlib.errors import PartlibError
from partlib.estimator import Estimator, learned
from partlib.images import to_crops
from partlib.scenes import Scene
from partlib.search.elimination import ErasableMap
from partlib.search.grid import REJECTED, Grid
from partlib.search.pyramid import Level, Widths, level_scales, pyramid
from partlib.search.suppression import Neighbourhood

Crops = Sequence[ArrayLike] | Gray

_LOGISTIC_LIMIT = 16.0


@dataclass(kw_only=True, eq=False)
class Classifier(Estimator, ABC):
    """Gives every window of an image an activation: the higher, the more like the object.

    A subclass writes `_fit` and `activation_map`; the rest defaults to the 2004 paper's ways.
    """

    step: Shape = (2, 5)
    """How far the window moves, down and across."""
    mirror: bool = False
    """Whether the object's mirror image is an example of it too."""
    random_state: int = 0

    window_: Shape = learned()

    scale_ratio: ClassVar[float] = 1.2
    neighbourhood: ClassVar[Neighbourhood] = Neighbourhood()
    averages_boxes: ClassVar[bool] = False
    """Whether a detection's box is averaged with the similar ones that it suppressed."""
    overhang: ClassVar[float] = 0.0
    """The share of a window that may lie outside the image."""

    @abstractmethod
    def _fit(self, positives: Gray, negatives: Gray) -> None:
        """Learn from prepared crops of shape `(n, *window_)`."""

    @abstractmethod
    def activation_map(self, image: Gray, grid: Grid) -> Floats:
        """The activation of each window of a prepared image, or `REJECTED`; shape `grid.shape`."""

    def fit(self, positives: Crops, negatives: Crops) -> Self:
        """Learn from crops of the object and of other things, all of the window's size."""
        if len(positives) == 0 or len(negatives) == 0:
            raise PartlibError("training needs both positive and negative crops")
        crops = self.prepare_crops([*positives, *negatives])
        return self.fit_prepared(crops[: len(positives)], crops[len(positives) :])

    def fit_prepared(self, positives: Gray, negatives: Gray) -> Self:
        """`fit` for crops that are prepared already, or were cut from a prepared image."""
        self.window_ = positives.shape[1], positives.shape[2]
        self._fit(*(with_mirrors(each) if self.mirror else each for each in (positives, negatives)))
        return self

    def fit_scenes(self, scenes: Sequence[Scene], window: Shape) -> Self:
        """Learn from labelled images: first against random background, then against mistakes."""
        rng = np.random.default_rng(self.random_state)
        # Whole images are prepared, as in detection, so that crops keep their true contrast.
        scenes = [replace(scene, image=self.prepare(scene.image)) for scene in scenes]
        positives = np.array(object_crops(scenes, window, rng))
        negatives = background_crops(scenes, window, len(positives), rng)
        self.fit_prepared(positives, np.array(negatives))
        report("finding its mistakes", 0.4)

        def search(image: Gray) -> tuple[Floats, Floats]:
            return self.search(self.levels(image, (window[1], max(window[1], image.shape[1]))))

        negatives += hardest_crops(scenes, window, len(positives), search, rng)
        report("learning from them", 0.7)
        return self.fit_prepared(positives, np.array(negatives))

    def levels(self, image: Gray, widths: Widths) -> Iterator[Level]:
        """The prepared image at every scale that objects of these widths call for."""
        height, width = self.window_
        if image.shape[1] < widths[0] or image.shape[0] < widths[0] * height / width:
            return iter(())
        inside = math.ceil(height * (1 - self.overhang)), math.ceil(width * (1 - self.overhang))
        return pyramid(self.prepare(image), level_scales(width, widths, self.scale_ratio), inside)

    def search(self, levels: Iterable[Level]) -> tuple[Floats, Floats]:
        """The candidates of all levels, with their boxes in the original image's pixels."""
        all_boxes: list[Floats] = [np.empty((0, 4))]
        all_activations: list[Floats] = [np.empty(0)]
        for level in levels:
            boxes, activations = self.candidates(level.image)
            all_boxes.append(boxes / level.scale)
            all_activations.append(activations)
        return np.concatenate(all_boxes), np.concatenate(all_activations)

    def prepare(self, image: Gray) -> Gray:
        """What is done once to a whole image or crop before anything else."""
        return equalize(image)

    def prepare_crops(self, crops: Crops) -> Gray:
        """Crops in any accepted form as one array, each prepared on its own."""
        return np.stack([self.prepare(crop) for crop in to_crops(crops)])

    def grid(self, image: Gray) -> Grid:
        """The windows that this classifier visits in an image."""
        return Grid.over(image.shape, self.window_, self.step)

    def activations(self, crops: Crops) -> Floats:
        """The activation of each window-sized crop."""
        prepared = self.prepare_crops(crops)
        grid = self.grid(prepared[0])
        return np.array([self.activation_map(crop, grid).item() for crop in prepared])

    def candidates(self, image: Gray) -> tuple[Floats, Floats]:
        """The boxes and activations of a prepared image's windows that are not rejected."""
        grid = self.grid(image)
        activations = self.activation_map(image, grid).ravel()
        accepted = np.flatnonzero(activations > REJECTED)
        return grid.boxes(accepted), activations[accepted]

    def erasable_map(self, image: Gray) -> ErasableMap:
        """The activation map in the form that repeated part elimination needs."""
        raise PartlibError("search by elimination needs a model of the 'parts' method")

    def confidence(self, activations: Floats) -> Floats:
        """Activations as scores in [0, 1], by the logistic function; `REJECTED` gives 0.

        Far out, where the logistic function would round into ties, the activation grows
        only logarithmically.
        """
        near = np.minimum(np.maximum(activations, -_LOGISTIC_LIMIT), _LOGISTIC_LIMIT)
        beyond = np.copysign(np.log1p(np.abs(activations - near)), near)
        return 1 / (1 + np.exp(-near - beyond))
