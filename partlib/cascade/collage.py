"""Scenes pasted together from crops, for when crops are all there is to learn or validate on."""

from collections.abc import Iterator

import numpy as np

from partlib.arrays import Floats, Gray, Shape
from partlib.cascade.resampling import bilinear
from partlib.compiling import kernel
from partlib.progress import stop_if_abandoned
from partlib.scenes import Scene

_FEATHER = 0.12  # seams fade over this share of a crop's shorter side, so they give nothing away
_PAIRED = 0.4  # how often a second object stands next to the first


def collages(
    positives: Gray,
    negatives: Gray,
    rng: np.random.Generator,
    scales: tuple[float, float] = (1.0, 1.0),
) -> Iterator[Scene]:
    """Scenes that show each positive once, alone or beside another, on a patchwork of negatives.

    Objects are `scales` times their size in the crops, and some hang over the scene's edge.
    """
    window = np.array(positives.shape[:0:-1])
    waiting = list(rng.permutation(len(positives)))
    while waiting:
        stop_if_abandoned()
        count = 2 if len(waiting) > 1 and rng.random() < _PAIRED else 1
        size = np.rint(window * np.exp(rng.uniform(*np.log(scales))))
        frame = np.rint(size * [count + 0.2, 1.2] + 1.6 * size.min())
        canvas = patchwork(negatives, (int(frame[1]), int(frame[0])), rng)
        pitch = size * rng.uniform([0.85, -0.3], [1.2, 0.3])
        room = frame - size - [pitch[0] * (count - 1), 0]
        corner = rng.uniform([-0.12 * size[0], 0.3 * size[1]], room + size * [0.12, -0.3])
        corners = np.rint(corner + np.arange(count)[:, None] * pitch)
        for left, top in corners[np.argsort(corners[:, 1])]:  # the lower one is in front
            crop = _as_seen(positives[waiting.pop()], rng)
            _paste(canvas, crop, int(left), int(top), int(size[0]), int(size[1]))
        yield Scene(canvas, np.hstack([corners, corners + size]))


def _as_seen(crop: Gray, rng: np.random.Generator) -> Gray:
    """A crop as a photograph would show it: a little off in size and place, and less contrasty."""
    height, width = crop.shape
    half = np.array([width, height]) / 2
    centre, reach = half + rng.uniform(-0.5, 0.5, 2), half * rng.uniform(0.95, 1.05)
    (x0, y0), (x1, y1) = centre - reach, centre + reach
    return _fade(bilinear(crop, x0, y0, x1, y1, (height, width)), rng)


def _fade(crop: Gray, rng: np.random.Generator) -> Gray:
    """A piece of a photograph seldom spans all its grey levels, as an equalized crop does."""
    contrast = rng.uniform(0.65, 1)
    return (crop * contrast + rng.uniform(0, 255 * (1 - contrast))).astype(np.uint8)


def patchwork(crops: Gray, shape: Shape, rng: np.random.Generator) -> Gray:
    """An image covered in rows of random crops, some mirrored and some enlarged."""
    canvas = np.full(shape, 128, np.uint8)
    top = -int(rng.integers(crops.shape[1]))
    while top < shape[0]:
        zoom = 1 + rng.random() ** 2
        height, width = int(crops.shape[1] * zoom), int(crops.shape[2] * zoom)
        for left in range(-int(rng.integers(width)), shape[1], width):
            crop = crops[rng.integers(len(crops)), :, :: 1 if rng.random() < 0.5 else -1]
            _paste(canvas, _fade(crop, rng), left, top, width, height)
        top += height
    return canvas


@kernel
def _ramp(length: int, margin: int) -> Floats:
    """Opacity along a crop with its margins: rising through the margin, then 1."""
    inward = np.arange(length + 2 * margin)
    return np.minimum((np.minimum(inward, inward[::-1]) + 1) / (margin + 2), 1.0)


@kernel
def _paste(canvas: Gray, crop: Gray, left: int, top: int, width: int, height: int) -> None:
    """Draw a crop at this place and size. Its edges, drawn outwards, fade into the canvas."""
    sized = bilinear(crop, 0.0, 0.0, float(crop.shape[1]), float(crop.shape[0]), (height, width))
    margin = int(_FEATHER * min(width, height))
    down, across = _ramp(height, margin), _ramp(width, margin)
    for y in range(max(-margin, -top), min(height + margin, canvas.shape[0] - top)):
        source, row = sized[min(max(y, 0), height - 1)], canvas[top + y]
        for x in range(max(-margin, -left), min(width + margin, canvas.shape[1] - left)):
            opacity = down[y + margin] * across[x + margin]
            pixel = source[min(max(x, 0), width - 1)]
            row[left + x] = int(opacity * pixel + (1 - opacity) * row[left + x] + 0.5)
