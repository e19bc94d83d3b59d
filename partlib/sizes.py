"""What the labels say about the sizes of objects: which window suits them, and which are usual."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from partlib.arrays import Floats, Ints, Pixels, Shape
from partlib.boxes import areas, centres, from_centres, sizes
from partlib.errors import PartlibError
from partlib.estimator import Estimator, Shapes, learned
from partlib.search import SCALE_RATIO

WINDOW_AREAS = 1000, 4000  # pixels: less shows too little, and more only costs time
_SHORTEST_SIDE = 24
_SIDE_MULTIPLE = 8
_ROOM = 1.4  # how much smaller than the smallest example an object may be
_LEAST_SPREAD = 0.1  # of the logarithm of a size
_DOUBT = 1.8  # adds to that spread, over the square root of the number of pictures
_WORST = 5.0  # log-odds, so that a plain enough object is found at any size
_RAREST = 2.3  # spreads under the usual size, which leaves out one object in a hundred
_ENOUGH_PICTURES = 20


def choose_window(sizes: Floats, labels: ArrayLike = "", bounds: Shape = WINDOW_AREAS) -> Shape:
    """For objects of these `width, height`: their usual shape, at about the small ones' size.

    >>> choose_window(np.array([[37, 37], [45, 44], [90, 90]]))
    (40, 40)
    """
    aspect = np.clip(np.median(sizes[:, 0] / sizes[:, 1]), 1 / 10, 10)
    area = np.clip(_low(sizes.prod(axis=1), labels, 0.1), *bounds)
    sides = np.sqrt(area * aspect ** np.array([-1, 1]))
    sides *= max(_SHORTEST_SIDE / sides.min(), 1)
    height, width = (int(side) for side in np.rint(sides / _SIDE_MULTIPLE) * _SIDE_MULTIPLE)
    return height, width


def window_for_crops(crops: Sequence[Pixels]) -> Shape:
    """The crops' own size if they share one that suits a window, and otherwise a chosen one."""
    (height, width), *others = shapes = [crop.shape[:2] for crop in crops]
    suits = min(height, width) >= _SHORTEST_SIDE and height * width <= 2 * WINDOW_AREAS[1]
    if suits and set(others) <= {(height, width)}:
        return height, width
    return choose_window(np.array(shapes)[:, ::-1])


def in_windows(sizes: Floats, window: Shape) -> Floats:
    """How many times the window's size each `width, height` is. Turning hardly changes that."""
    return np.sqrt(((sizes / window[::-1]) ** 2).sum(axis=1) / 2)


def window_shaped(boxes: Floats, window: Shape) -> Floats:
    """Boxes of the same centres and about the same size, in the window's proportions."""
    return from_centres(centres(boxes), in_windows(sizes(boxes), window)[:, None] * window[::-1])


def least_width(sizes: Floats, window: Shape, labels: ArrayLike = "") -> float:
    """Where a search should start for objects of these `width, height`.

    That is one pyramid step under the window, lower if some are smaller still, and higher if all
    are far larger.
    """
    smallest = _low(in_windows(sizes, window), labels, 0.02)
    return float(window[1] * max(smallest / _ROOM, np.clip(smallest, 1 / 4, 1 / SCALE_RATIO)))


def _low(values: Floats, labels: ArrayLike, share: float) -> float:
    """A low quantile of the class that has the lowest, since a rare class counts as much."""
    names = np.broadcast_to(labels, len(values))
    return min(float(np.quantile(values[names == name], share)) for name in np.unique(names))


@dataclass(kw_only=True, eq=False)
class SizePrior(Estimator):
    """Lowers the log-odds of boxes whose size is unusual for their class.

    A picture of another size may be a resized one, or show more or less of the world. So a box is
    judged by whichever suits it better: its size in pixels, or its share of the picture.

    Attributes
    ----------
    means_, spreads_ : (classes,) arrays
        Of the logarithm of a box's side, in a picture of the usual size.
    picture_ : float
        The usual side of a picture. A side is the square root of an area.
    is_relative_ : bool
        Whether objects were seen to grow with their pictures. Then only the share counts.
    """

    means_: Floats = learned()
    spreads_: Floats = learned()
    picture_: float = learned()
    is_relative_: bool = learned()

    def fit(self, sizes: Floats, labels: np.ndarray, owners: Ints, picture_areas: Floats) -> Self:
        """Learn from each object's `width, height`, its class, and the number of its picture."""
        self.picture_ = float(np.sqrt(np.median(picture_areas)))
        sides = np.log(sizes.prod(axis=1)) / 2
        shares = sides - np.log(self.zoom(picture_areas[owners]))
        is_varied = len(np.unique(picture_areas)) >= _ENOUGH_PICTURES
        self.is_relative_ = bool(is_varied and shares.std() < 0.85 * sides.std())
        values = shares if self.is_relative_ else sides
        members = [labels == name for name in np.unique(labels)]
        doubts = np.array([_DOUBT**2 / len(np.unique(owners[each])) for each in members])
        variances = [values[each].var() for each in members] + doubts + _LEAST_SPREAD**2
        self.means_ = np.array([np.median(values[each]) for each in members], np.float32)
        self.spreads_ = np.sqrt(variances).astype(np.float32)
        return self

    def zoom(self, picture_area: ArrayLike) -> Floats:
        """How many times the usual picture's side this one's is."""
        return np.sqrt(np.maximum(picture_area, 1)) / self.picture_

    def least_width(self, usual: float, window: Shape, picture_area: int) -> float:
        """Where to start searching this picture, if one of the usual size starts at `usual`."""
        zoom = float(self.zoom(picture_area))
        if self.is_relative_:  # smaller boxes would cost most of the time, and stand no chance
            side = np.exp(self.means_ - _RAREST * self.spreads_).min() * zoom
            return max(float(side) * (window[1] / window[0]) ** 0.5, min(usual, window[1] / 2))
        return min(usual, max(usual * zoom, window[1] / 2))  # a small picture may be a shrunk one

    def __call__(self, boxes: Floats, picture_area: int) -> Floats:
        """What to add to the log-odds of each box and class."""
        in_pixels = np.log(areas(boxes))[:, None] / 2 - self.means_
        as_share = np.abs(in_pixels - np.log(self.zoom(picture_area)))
        off = as_share if self.is_relative_ else np.minimum(as_share, np.abs(in_pixels))
        return -np.minimum((off / self.spreads_) ** 2 / 2, _WORST)

    def shapes(self) -> Shapes:
        if not (self.spreads_ > 0).all():
            raise PartlibError("the model is damaged: its sizes have no spread")
        return {"means_": (-1,), "spreads_": self.means_.shape}
