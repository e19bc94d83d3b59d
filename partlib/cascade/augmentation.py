"""Scenes pasted together from crops, and the defects that training gives any scene."""

from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageFilter

from partlib.arrays import Floats, Pixels, Shape
from partlib.boxes import sizes
from partlib.cascade.resampling import FastResampler
from partlib.cascade.views import BACKGROUND_PER_VIEW, SCALES, view_order
from partlib.compiling import kernel, kernel_step
from partlib.images import to_gray
from partlib.progress import stop_if_abandoned
from partlib.scenes import Scene

_FEATHER = 0.12  # seams fade over this share of a crop's shorter side, so they give nothing away
_PAIRED = 0.4  # how often a second object stands next to the first in a collage


def from_crops(positives: Pixels, negatives: Pixels, rng: np.random.Generator) -> list[Scene]:
    """Collages of the crops, and patchworks of the negatives as they are, upturned and inverted."""
    order = view_order(np.zeros(len(positives)), rng)
    scenes = list(collages(positives[order], negatives, rng, SCALES))
    tiles = np.concatenate([negatives, negatives[:, ::-1], 255 - negatives])
    count = len(order) * BACKGROUND_PER_VIEW // 300**2
    return scenes + [Scene(patchwork(tiles, (300, 300), rng), np.empty(0)) for _ in range(count)]


def collages(
    positives: Pixels,
    negatives: Pixels,
    rng: np.random.Generator,
    scales: tuple[float, float] = (1.0, 1.0),
) -> Iterator[Scene]:
    """Scenes that show each positive once, alone or beside another, on a patchwork of negatives.

    Objects are `scales` times their size in the crops, and some hang over the scene's edge.
    """
    window = np.array(positives.shape[2:0:-1])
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


def _as_seen(crop: Pixels, rng: np.random.Generator) -> Pixels:
    """A crop as a photograph would show it: a little off in size and place, and less contrasty."""
    height, width = crop.shape[:2]
    half = np.array([width, height]) / 2
    centre, reach = half + rng.uniform(-0.5, 0.5, 2), half * rng.uniform(0.95, 1.05)
    return _fade(
        FastResampler(crop).cut(np.r_[centre - reach, centre + reach], (height, width)), rng
    )


def _fade(crop: Pixels, rng: np.random.Generator) -> Pixels:
    """A piece of a photograph seldom spans all its grey levels, as an equalized crop does."""
    contrast = rng.uniform(0.65, 1)
    return (crop * contrast + rng.uniform(0, 255 * (1 - contrast))).astype(np.uint8)


def patchwork(crops: Pixels, shape: Shape, rng: np.random.Generator) -> Pixels:
    """An image covered in rows of random crops, some mirrored and some enlarged."""
    canvas = np.full((*shape, *crops.shape[3:]), 128, np.uint8)
    top = -int(rng.integers(crops.shape[1]))
    while top < shape[0]:
        zoom = 1 + rng.random() ** 2
        height, width = int(crops.shape[1] * zoom), int(crops.shape[2] * zoom)
        for left in range(-int(rng.integers(width)), shape[1], width):
            crop = crops[rng.integers(len(crops)), :, :: 1 if rng.random() < 0.5 else -1]
            _paste(canvas, _fade(crop, rng), left, top, width, height)
        top += height
    return canvas


@kernel_step
def _ramp(length: int, margin: int) -> Floats:
    """Opacity along a crop with its margins: rising through the margin, then 1."""
    inward = np.arange(length + 2 * margin)
    return np.minimum((np.minimum(inward, inward[::-1]) + 1) / (margin + 2), 1.0)


def _paste(canvas: Pixels, crop: Pixels, left: int, top: int, width: int, height: int) -> None:
    """Draw a crop at this place and size. Its edges, drawn outwards, fade into the canvas."""
    sized = FastResampler(crop).cut((0, 0, crop.shape[1], len(crop)), (height, width))
    _blend(canvas.reshape(*canvas.shape[:2], -1), sized.reshape(height, width, -1), left, top)


@kernel
def _blend(canvas: Pixels, sized: Pixels, left: int, top: int) -> None:
    height, width, depth = sized.shape
    margin = int(_FEATHER * min(width, height))
    down, across = _ramp(height, margin), _ramp(width, margin)
    for y in range(max(-margin, -top), min(height + margin, canvas.shape[0] - top)):
        source, row = sized[min(max(y, 0), height - 1)], canvas[top + y]
        for x in range(max(-margin, -left), min(width + margin, canvas.shape[1] - left)):
            opacity = down[y + margin] * across[x + margin]
            for colour in range(depth):
                new, old = source[min(max(x, 0), width - 1), colour], row[left + x, colour]
                row[left + x, colour] = int(opacity * new + (1 - opacity) * old + 0.5)


def degrade(scene: Scene, window: Shape, rng: np.random.Generator) -> Scene:
    """The scene with a random choice of defects."""
    stop_if_abandoned()
    image, boxes, ignored = scene.image, scene.boxes, scene.ignored
    zoom = min(sizes(boxes)[0, 0] / window[1], SCALES[1]) if len(boxes) else 1
    if image.ndim == 3 and rng.random() < 0.33:
        image = to_gray(image)
    if image.ndim == 3 and rng.random() < 0.6:
        image = _clipped(rng.uniform(0.92, 1.08, 3).astype(np.float32) * image)
    if rng.random() < 0.3:
        image = occlude(image, boxes, rng.uniform(0.05, 0.25), rng)
    if rng.random() < 0.4:
        image = blur(image, zoom * rng.uniform(0.4, 1.4))
    if rng.random() < 0.4:
        image = gamma(image, 2 ** rng.uniform(-1, 1))
    if rng.random() < 0.3:
        image = contrast(image, rng.uniform(0.25, 1))
    if rng.random() < 0.3:
        image = noise(image, rng.uniform(2, 10), rng)
    if len(boxes) and rng.random() < 0.1:  # the frame cuts off the outermost object
        cut = int(rng.uniform(0, 0.22) * sizes(boxes)[:, 0].min())
        if rng.random() < 0.5:
            image = image[:, : max(int(boxes[:, 2].max()) - cut, 1)]
        else:
            left = min(max(int(boxes[:, 0].min()) + cut, 0), image.shape[1] - 1)
            image, shift = image[:, left:], np.array([left, 0, left, 0])
            boxes, ignored = boxes - shift, ignored - shift
    return Scene(image, boxes, ignored, scene.labels)


def gamma(image: Pixels, power: float) -> Pixels:
    """Darken (above 1) or brighten the middle greys."""
    return _clipped(255 * (np.arange(256) / 255) ** power).take(image)


def contrast(image: Pixels, gain: float) -> Pixels:
    """Scale the grey levels about the middle one."""
    return _clipped(128 + gain * (np.arange(256) - 128)).take(image)


def blur(image: Pixels, sigma: float) -> Pixels:
    """Gaussian blur."""
    return np.array(Image.fromarray(image).filter(ImageFilter.GaussianBlur(float(sigma))))


def noise(image: Pixels, sigma: float, rng: np.random.Generator) -> Pixels:
    """Add Gaussian noise of `sigma` grey levels."""
    return _clipped(image + np.float32(sigma) * rng.standard_normal(image.shape, np.float32))


def occlude(image: Pixels, boxes: Floats, share: float, rng: np.random.Generator) -> Pixels:
    """Hide `share` of each box's longer side behind a bar of one random grey."""
    result = image.copy()
    for box in boxes:
        axis = int(box[3] - box[1] > box[2] - box[0])
        bar, length = box.copy(), box[axis + 2] - box[axis]
        bar[axis] += rng.uniform(0, 1 - share) * length
        bar[axis + 2] = bar[axis] + share * length
        left, top, right, bottom = np.maximum(np.rint(bar), 0).astype(int)
        result[top:bottom, left:right] = rng.integers(256)
    return result


def _clipped(values: Floats) -> Pixels:
    return (values + 0.5).clip(0, 255).astype(np.uint8)
