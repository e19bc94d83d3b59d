"""Choosing the window's size and shape from the examples."""

import numpy as np

from partlib.arrays import Floats, Gray, Shape
from partlib.base.resampling import Resampler
from partlib.classifiers.protocol import Crops
from partlib.errors import PartlibError
from partlib.images import to_gray

_AREAS = 1000, 4000  # pixels: less shows too little, and more only costs time
_SHORTEST_SIDE = 24
_MULTIPLE = 8


def choose_window(sizes: Floats) -> Shape:
    """For objects of these `width, height`: their usual shape, at about the small ones' size.

    >>> choose_window(np.array([[37, 37], [45, 44], [90, 90]]))
    (40, 40)
    """
    aspect = np.clip(np.median(sizes[:, 0] / sizes[:, 1]), 1 / 10, 10)
    area = np.clip(np.quantile(sizes.prod(axis=1), 0.1), *_AREAS)
    sides = np.sqrt(area * aspect ** np.array([-1, 1]))
    sides *= max(_SHORTEST_SIDE / sides.min(), 1)
    height, width = (int(side) for side in np.rint(sides / _MULTIPLE) * _MULTIPLE)
    return height, width


def least_width(areas: Floats, window: Shape, ratio: float) -> float:
    """Where a search should start for objects of these areas.

    That is one pyramid step under the window, lower if some are smaller still, and at the window
    itself if all are far larger.
    """
    smallest = np.sqrt(np.quantile(areas, 0.02) / (window[0] * window[1]))
    return float(window[1] * (1 if smallest > ratio**2 else np.clip(smallest, 1 / 4, 1 / ratio)))


def window_sized(positives: Crops, negatives: Crops) -> tuple[Gray, Gray]:
    """Both classes at one size: the positives' own, if they share one that suits a window."""
    objects, others = ([to_gray(crop) for crop in crops] for crops in (positives, negatives))
    if not objects or not others or any(crop.size == 0 for crop in objects + others):
        raise PartlibError("training needs both positive and negative crops, none of them empty")
    shapes, first = np.array([crop.shape for crop in objects]), objects[0]
    suits = min(first.shape) >= _SHORTEST_SIDE and first.size <= 2 * _AREAS[1]
    window = (
        first.shape if suits and (shapes == first.shape).all() else choose_window(shapes[:, ::-1])
    )
    return _resized(objects, window), _resized(others, window)


def _resized(crops: list[Gray], window: Shape) -> Gray:
    return np.stack([Resampler(crop).resize(window) for crop in crops])
