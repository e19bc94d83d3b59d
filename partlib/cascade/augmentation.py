"""The scenes that the cascade learns from: the training data, varied as the world varies it."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageFilter

from partlib.arrays import Floats, Gray, Ints, Shape
from partlib.boxes import areas, centres, from_centres, intersection, sizes
from partlib.cascade.channels import cell_channels
from partlib.cascade.resampling import FastResampler, bilinear
from partlib.compiling import kernel, kernel_step
from partlib.progress import stop_if_abandoned
from partlib.scenes import Scene
from partlib.search import SCALE_RATIO
from partlib.sizes import least_width, window_shaped
from partlib.cascade.tune import T
from partlib.images import to_gray

_VIEWS_PER_OBJECT = T["vpo"]
_VIEWS = 450, T["views"]  # the fewest and most views of objects, whatever their number
_BACKGROUND_PER_VIEW = T["bg"]  # pixels
_LONGEST_SIDE = T.get(
    "side", 400
)  # of a piece of background, so that one large image is not all that is seen
_SCALES = 1.0, 1.4  # of an object against the window: wider than one step of the pyramid
_SURROUNDINGS = T["sur"]  # added to both sides of a close view, in shorter sides of the object
_TILT = T["tilt"]  # degrees
_FEATHER = 0.12  # seams fade over this share of a crop's shorter side, so they give nothing away
_PAIRED = 0.4  # how often a second object stands next to the first in a collage


def from_crops(positives: Gray, negatives: Gray, rng: np.random.Generator) -> list[Scene]:
    """Collages of the crops, and patchworks of the negatives as they are, upturned and inverted."""
    order = _view_order(np.zeros(len(positives)), rng)
    scenes = list(collages(positives[order], negatives, rng, _SCALES))
    tiles = np.concatenate([negatives, negatives[:, ::-1], 255 - negatives])
    count = len(order) * _BACKGROUND_PER_VIEW // 300**2
    return scenes + [Scene(patchwork(tiles, (300, 300), rng), np.empty(0)) for _ in range(count)]


def from_scenes(
    scenes: Sequence[Scene], window: Shape, mirror: bool, rng: np.random.Generator
) -> list[Scene]:
    """Close views of the objects, then wide views of the images as they are and turned every way."""
    owners = np.repeat(np.arange(len(scenes)), [len(scene.boxes) for scene in scenes])
    boxes = np.concatenate([scene.boxes for scene in scenes])
    labels = np.concatenate([scene.labels for scene in scenes])
    order, views = _view_order(labels, rng), []
    for owner in np.unique(owners[order]):
        scene, resampler = scenes[owner], FastResampler(scenes[owner].image)
        for box in boxes[order[owners[order] == owner]]:
            frame, zoom = _around(box, window, rng)
            views.append(_view(scene, resampler, frame, zoom, rng))
    zoom = window[1] / least_width(sizes(boxes), window, labels)
    views += _wide_views(scenes, window, zoom, len(views) * _BACKGROUND_PER_VIEW, rng)
    turns = 0 if not mirror or not T.get("turns", 1) else _has_no_upright(scenes, rng)
    if T.get("v"):
        print("turns", turns)
    if turns:
        views = [
            view.transposed() if rng.random() < 0.5 and window[0] == window[1] else view
            for view in views
        ]
        views = [
            view.transposed().mirrored().transposed() if rng.random() < 0.5 else view
            for view in views
        ]
    return [view.mirrored() if mirror and rng.random() < 0.5 else view for view in views]


def _has_no_upright(scenes: Sequence[Scene], rng: np.random.Generator) -> bool:
    """Whether the objects' mean edges differ from those upside down by no more than chance."""
    objects = [(scene, box) for scene in scenes for box in scene.boxes]
    drawn = (objects[index] for index in rng.permutation(len(objects))[:200])
    crops = np.stack(
        [to_gray(FastResampler(scene.image).cut(box, (16, 16))) for scene, box in drawn]
    )
    upright, upturned = (
        cell_channels(each.copy(), (0, 0), (4, 4))[..., :20].reshape(-1, 8, 4, 5)[..., :4]
        for each in (crops, np.rot90(crops, axes=(1, 2)))
    )
    change = upright - upturned
    ratio = len(crops) * (change.mean(axis=0) ** 2).sum() / (change.var(axis=0).sum() + 1e-9)
    if T.get("v"):
        print("upright", ratio, len(crops))
    return len(crops) >= 30 and ratio < 1.5 + len(crops) / 200


def collages(
    positives: Gray,
    negatives: Gray,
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


def _as_seen(crop: Gray, rng: np.random.Generator) -> Gray:
    """A crop as a photograph would show it: a little off in size and place, and less contrasty."""
    height, width = crop.shape[:2]
    half = np.array([width, height]) / 2
    centre, reach = half + rng.uniform(-0.5, 0.5, 2), half * rng.uniform(0.95, 1.05)
    return _fade(
        FastResampler(crop).cut(np.r_[centre - reach, centre + reach], (height, width)), rng
    )


def _fade(crop: Gray, rng: np.random.Generator) -> Gray:
    """A piece of a photograph seldom spans all its grey levels, as an equalized crop does."""
    contrast = rng.uniform(0.65, 1)
    return (crop * contrast + rng.uniform(0, 255 * (1 - contrast))).astype(np.uint8)


def patchwork(crops: Gray, shape: Shape, rng: np.random.Generator) -> Gray:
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


def _paste(canvas: Gray, crop: Gray, left: int, top: int, width: int, height: int) -> None:
    """Draw a crop at this place and size. Its edges, drawn outwards, fade into the canvas."""
    (sized,) = bilinear(crop, np.array([[0.0, 0.0, crop.shape[1], len(crop)]]), (height, width))
    _blend(canvas.reshape(*canvas.shape[:2], -1), sized.reshape(height, width, -1), left, top)


@kernel
def _blend(canvas: Gray, sized: Gray, left: int, top: int) -> None:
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
    zoom = min(sizes(boxes)[0, 0] / window[1], _SCALES[1]) if len(boxes) else 1
    if image.ndim == 3 and rng.random() < T["grey"]:
        image = to_gray(image)
    if image.ndim == 3 and rng.random() < T.get("cast", 0.3):
        image = _clipped(image * rng.uniform(0.92, 1.08, 3).astype(np.float32))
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


def gamma(image: Gray, power: float) -> Gray:
    """Darken (above 1) or brighten the middle greys."""
    return _clipped(255 * (np.arange(256) / 255) ** power).take(image)


def contrast(image: Gray, gain: float) -> Gray:
    """Scale the grey levels about the middle one."""
    return _clipped(128 + gain * (np.arange(256) - 128)).take(image)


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


def _view_order(labels: ArrayLike, rng: np.random.Generator) -> Ints:
    """Which object each view shows. Rare classes get more than their share."""
    _, classes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    total = np.clip(len(classes) * _VIEWS_PER_OBJECT, *_VIEWS)
    shares = np.ceil(total * np.sqrt(counts) / np.sqrt(counts).sum()).astype(int)
    members = (rng.permutation(np.flatnonzero(classes == each)) for each in range(len(counts)))
    return np.concatenate([*map(np.resize, members, shares)])


def _around(box: Floats, window: Shape, rng: np.random.Generator) -> tuple[Floats, float]:
    """A frame around an object, and the zoom that shows it at about the window's size."""
    (shaped,) = window_shaped(box[None], window)
    size = shaped[2:] - shaped[:2]
    extra = size.min() * _SURROUNDINGS * rng.uniform(0.7, 1.3, 4)
    frame = np.r_[np.minimum(box, shaped)[:2] - extra[:2], np.maximum(box, shaped)[2:] + extra[2:]]
    return frame, window[1] / size[0] * np.exp(rng.uniform(*np.log(_SCALES)))


def _view(
    scene: Scene, resampler: FastResampler, frame: Floats, zoom: float, rng: np.random.Generator
) -> Scene:
    """What lies in a frame, slightly tilted and stretched. An object that it cuts is ignored."""
    stop_if_abandoned()
    limits = np.tile(scene.image.shape[1::-1], 2)
    frame = frame.clip(0, limits)
    size = np.ceil(
        (frame[2:] - frame[:2]) * zoom * np.exp(rng.uniform(-0.06, 0.06) * np.array([1, -1]))
    ).astype(int)
    boxes = np.concatenate([scene.boxes, scene.ignored])
    shown = intersection(boxes, frame[None])[:, 0] / np.maximum(areas(boxes.clip(0, limits)), 1e-9)
    boxes = (boxes - np.tile(frame[:2], 2)) * np.tile(size / (frame[2:] - frame[:2]), 2)
    image = resampler.cut(frame, (int(size[1]), int(size[0])))
    if size.max() < 300 and rng.random() < 0.5:
        angle = rng.uniform(-_TILT, _TILT)
        rim = size.max() // 10 + 2  # of repeated pixels, to fill the corners that turning uncovers
        picture = Image.fromarray(
            bilinear(image, np.r_[-rim, -rim, size + rim][None] + 0.0, tuple(size[::-1] + 2 * rim))[
                0
            ]
        )
        image = np.asarray(picture.rotate(angle, Image.Resampling.BILINEAR))[rim:-rim, rim:-rim]
        cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
        turn = np.array([[cos, -sin], [sin, cos]])
        # Each box is taken to hold an ellipse.
        boxes = from_centres(
            (centres(boxes) - size / 2) @ turn + size / 2, np.sqrt(sizes(boxes) ** 2 @ turn**2)
        )
    is_object = (np.arange(len(boxes)) < len(scene.boxes)) & (shown > 0.85)
    objects = np.flatnonzero(is_object)
    objects = objects[
        np.argsort(np.abs(centres(boxes[objects]) - size / 2).sum(axis=1), kind="stable")
    ]
    return Scene(
        image,
        boxes[objects],
        boxes[~is_object & (shown > T.get("cutig", 0.3))],
        scene.labels[objects],
    )


def _wide_views(
    scenes: Sequence[Scene], window: Shape, zoom: float, budget: float, rng: np.random.Generator
) -> Iterator[Scene]:
    """Pieces of the scenes, up to `budget` pixels. If that is several times all, some are turned.

    A turned object may or may not still be the object, so its box is ignored.
    """
    once = sum(scene.area for scene in scenes) * zoom**2
    spent = 0
    while True:
        for scene in map(scenes.__getitem__, rng.permutation(len(scenes))):
            if spent > budget:
                return
            own = zoom * SCALE_RATIO ** rng.uniform(-1, 0)
            whole = np.array(scene.image.shape[1::-1])
            size = np.minimum(whole, _LONGEST_SIDE / own)
            corner = rng.uniform(-size / 4, whole - size * 3 / 4).clip(0, whole - size)
            view = _view(scene, FastResampler(scene.image), np.r_[corner, corner + size], own, rng)
            if spent > 2 * once and rng.random() < 0.6:
                hidden = np.concatenate([view.boxes, view.ignored])
                view = Scene(255 - view.image if rng.random() < 0.3 else view.image, [], hidden)
                for _ in range(rng.integers(1, 4)):
                    view = view.transposed().mirrored()
            spent += max(view.area, _BACKGROUND_PER_VIEW)
            yield view
