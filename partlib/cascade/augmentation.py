"""The scenes that the cascade learns from: the training data, varied as the world varies it."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from PIL import Image, ImageFilter

from partlib.arrays import Floats, Gray, Ints, Shape
from partlib.boxes import areas, centres, intersection, sizes
from partlib.cascade.resampling import FastResampler, bilinear
from partlib.compiling import kernel, kernel_step
from partlib.progress import stop_if_abandoned
from partlib.scenes import Scene
from partlib.training import up_to_pixels

_VIEWS_PER_OBJECT = 10
_VIEWS = 450, 2200  # the fewest and most views of objects, whatever their number
_BACKGROUND_PER_VIEW = 12_000  # pixels
_LONGEST_SIDE = 1200  # of a piece of background, so that one large image is not all that is seen
_SCALES = 1.0, 1.4  # of an object against the window: wider than one step of the pyramid
_SURROUNDINGS = 0.8  # added to both sides of a close view, in shorter sides of the object
_TILT = 9  # degrees
_FEATHER = 0.12  # seams fade over this share of a crop's shorter side, so they give nothing away
_PAIRED = 0.4  # how often a second object stands next to the first in a collage


def from_crops(positives: Gray, negatives: Gray, rng: np.random.Generator) -> list[Scene]:
    """Collages of the crops, and patchworks of the negatives as they are, upturned and inverted."""
    order = _view_order(len(positives), rng)
    scenes = list(collages(positives[order], negatives, rng, _SCALES))
    tiles = np.concatenate([negatives, negatives[:, ::-1], 255 - negatives])
    count = len(order) * _BACKGROUND_PER_VIEW // 300**2
    return scenes + [Scene(patchwork(tiles, (300, 300), rng), np.empty(0)) for _ in range(count)]


def from_scenes(
    scenes: Sequence[Scene], window: Shape, mirror: bool, rng: np.random.Generator
) -> list[Scene]:
    """Close views of the objects, then whole images as they are and turned every way."""
    owners = np.repeat(np.arange(len(scenes)), [len(scene.boxes) for scene in scenes])
    order = np.sort(_view_order(len(owners), rng))
    views = []
    for owner in np.unique(owners[order]):
        scene, resampler = scenes[owner], FastResampler(scenes[owner].image)
        for index in order[owners[order] == owner] - np.searchsorted(owners, owner):
            view = _close_view(scene, resampler, index, window, rng)
            views.append(view.mirrored() if mirror and rng.random() < 0.5 else view)
    # If the views had to be enlarged, so is the background, or blur alone would tell them apart.
    typical = np.median(np.concatenate([areas(scene.boxes) for scene in scenes]))
    zoom = min(float(np.sqrt(np.prod(window) / typical)), 4)
    budget = len(views) * _BACKGROUND_PER_VIEW / max(zoom, 1) ** 2
    side = int(_LONGEST_SIDE / max(zoom, 1))
    others = _backgrounds([piece for each in scenes for piece in _pieces(each, side)], budget, rng)
    return views + [each.scaled(zoom, FastResampler) if zoom > 1 else each for each in others]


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


@kernel_step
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


def degrade(scene: Scene, window: Shape, rng: np.random.Generator) -> Scene:
    """The scene with a random choice of defects."""
    stop_if_abandoned()
    image, boxes, ignored = scene.image, scene.boxes, scene.ignored
    zoom = min(sizes(boxes)[0, 0] / window[1], _SCALES[1]) if len(boxes) else 1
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
    return Scene(image, boxes, ignored)


def gamma(image: Gray, power: float) -> Gray:
    """Darken (above 1) or brighten the middle greys."""
    return _clipped(255 * (np.arange(256) / 255) ** power)[image]


def contrast(image: Gray, gain: float) -> Gray:
    """Scale the grey levels about the middle one."""
    return _clipped(128 + gain * (np.arange(256) - 128))[image]


def blur(image: Gray, sigma: float) -> Gray:
    """Gaussian blur."""
    return np.array(Image.fromarray(image).filter(ImageFilter.GaussianBlur(float(sigma))))


def noise(image: Gray, sigma: float, rng: np.random.Generator) -> Gray:
    """Add Gaussian noise of `sigma` grey levels."""
    return _clipped(image + np.float32(sigma) * rng.standard_normal(image.shape, np.float32))


def occlude(image: Gray, boxes: Floats, share: float, rng: np.random.Generator) -> Gray:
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


def _clipped(values: Floats) -> Gray:
    return (values + 0.5).clip(0, 255).astype(np.uint8)


def _view_order(objects: int, rng: np.random.Generator) -> Ints:
    """Which object each view shows; all are shown equally often."""
    return np.resize(rng.permutation(objects), np.clip(objects * _VIEWS_PER_OBJECT, *_VIEWS))


def _close_view(
    scene: Scene, resampler: FastResampler, index: int, window: Shape, rng: np.random.Generator
) -> Scene:
    """One object and its surroundings at about the window's size, slightly tilted and stretched."""
    stop_if_abandoned()
    (size,), (centre,) = sizes(scene.boxes[[index]]), centres(scene.boxes[[index]])
    zoom = np.sqrt(np.prod(window) / size.prod()) * np.exp(rng.uniform(*np.log(_SCALES)))
    frame = np.ceil(zoom * (size + _SURROUNDINGS * size.min())).astype(int)
    corner = centre - (frame / 2 + rng.uniform(-2, 2, 2)) / zoom
    stretch = np.exp(rng.uniform(-0.05, 0.05) * np.array([1, -1]))
    middle, reach = corner + frame / 2 / zoom, frame / 2 / zoom * stretch
    pixels = resampler.cut((*(middle - reach), *(middle + reach)), (int(frame[1]), int(frame[0])))
    boxes = (np.concatenate([scene.boxes, scene.ignored]) - [*corner, *corner]) * zoom
    rim = frame.max() // 10 + 2  # of repeated pixels, to fill the corners that turning uncovers
    picture = Image.fromarray(np.pad(pixels, rim, "edge"))
    picture = picture.rotate(_TILT * rng.triangular(-1, 0, 1), Image.Resampling.BILINEAR)
    image = np.asarray(picture)[rim:-rim, rim:-rim]
    is_near = ((boxes[:, :2] < 2 * frame) & (boxes[:, 2:] > -frame)).all(axis=1)
    return Scene(image, boxes[index], boxes[is_near & (np.arange(len(boxes)) != index)])


def _pieces(scene: Scene, side: int) -> Iterator[Scene]:
    """The scene cut into pieces of at most `side` pixels each way. A cut object is ignored."""
    rows, cols = (np.linspace(0, n, -(-n // side) + 1).astype(int) for n in scene.image.shape)
    if len(rows) == len(cols) == 2:
        yield scene
        return
    for top, bottom in pairwise(rows):
        for left, right in pairwise(cols):
            frame = np.array([[left, top, right, bottom]], float)
            share = intersection(scene.boxes, frame)[:, 0] / areas(scene.boxes)
            ignored = np.concatenate([scene.boxes[(share > 0) & (share < 0.9)], scene.ignored])
            shift = frame[:, [0, 1, 0, 1]]
            pixels = scene.image[top:bottom, left:right]
            yield Scene(pixels, scene.boxes[share >= 0.9] - shift, ignored - shift)


def _backgrounds(
    scenes: Sequence[Scene], budget: float, rng: np.random.Generator
) -> Iterator[Scene]:
    """The scenes, then their quarter turns, mirror images and negatives, up to `budget` pixels.

    A turned object may or may not still be the object, so its box is ignored.
    """
    for turn in range(16):
        for scene in up_to_pixels(scenes, budget, rng):
            budget -= scene.image.size
            if turn:
                hidden = np.concatenate([scene.boxes, scene.ignored])
                scene = Scene(255 - scene.image if turn & 8 else scene.image, np.empty(0), hidden)
                for _ in range(turn % 4):
                    scene = scene.transposed().mirrored()
                scene = scene.mirrored() if turn & 4 else scene
            yield scene
