"""Detectors that see spoiled images, to find out what a kind of damage costs."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

from partbook.experiments.remembering import RememberingParts
from partlib.arrays import Gray
from partlib.detector import Detector
from partlib.search.pyramid import Level, Widths

Retouch = Callable[[Gray, Level], Gray]
"""From the equalized image and one of its levels, the pixels to search instead."""


@dataclass(kw_only=True, eq=False)
class _Retouched(RememberingParts):
    retouch: Retouch

    def levels(self, image: Gray, widths: Widths) -> Iterator[Level]:
        prepared = self.prepare(image)
        for level in super().levels(image, widths):
            yield Level(self.retouch(prepared, level), level.scale)


def retouched(detectors: Iterable[Detector], retouch: Retouch) -> list[Detector]:
    """The same trained part detectors, with every pyramid level changed after equalization."""
    known: dict[tuple[bytes, float], Gray] = {}

    def once(image: Gray, level: Level) -> Gray:
        key = image.tobytes(), level.scale
        if key not in known:
            known[key] = retouch(image, level)
        return known[key]

    result = []
    for detector in detectors:
        classifier = _Retouched(retouch=once)
        vars(classifier).update(vars(detector.classifier_))
        result.append(Detector.from_fitted(classifier))
    return result


def where_resized(retouch: Retouch) -> Retouch:
    """Spares the level that is the image itself, as any way of resizing would."""
    return lambda image, level: level.image if level.scale == 1 else retouch(image, level)


def blur(sigma: float) -> Retouch:
    """A Gaussian blur, in the level's pixels."""
    return lambda _, level: gaussian_filter(level.image, sigma, output=float).round().astype("u1")


def fade(contrast: float) -> Retouch:
    """Grey levels drawn towards the middle, keeping this share of their contrast."""
    return lambda _, level: np.rint(128 + contrast * (level.image - 128.0)).astype(np.uint8)


def nearest_pixel(image: Gray, level: Level) -> Gray:
    """The crudest resizing: each pixel of the level copies one of the image."""
    height, width = level.image.shape
    return np.array(Image.fromarray(image).resize((width, height), Image.Resampling.NEAREST))
