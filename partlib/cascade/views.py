"""Labelled pictures, cut into the views that the cascade learns from."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from PIL import Image

from partlib.arrays import Floats, Ints, Shape
from partlib.boxes import areas, centres, from_centres, intersection, sizes
from partlib.cascade.channels import EDGES
from partlib.cascade.filters import describe
from partlib.cascade.resampling import FastResampler
from partlib.cascade.template import Layout
from partlib.progress import stop_if_abandoned
from partlib.scenes import Scene
from partlib.search import SCALE_RATIO
from partlib.sizes import least_width, window_shaped

BACKGROUND_PER_VIEW = 12_000  # pixels
SCALES = 1.0, 1.4  # of an object against the window: wider than one step of the pyramid

_VIEWS_PER_OBJECT = 14
_VIEWS = 360, 2400  # the fewest and most views of objects, whatever their number
_LONGEST_SIDE = 400  # of a wide view, so that one large image is not all that is seen
_SURROUNDINGS = 0.6  # added to each side of a close view, in shorter sides of the object
_TILT = 9  # degrees
_STRETCH = 0.06


def from_scenes(
    scenes: Sequence[Scene], window: Shape, mirror: bool, rng: Generator
) -> list[Scene]:
    """Close views of the objects, then wide views in which the smallest just fill the window."""
    owners = np.repeat(np.arange(len(scenes)), [len(scene.boxes) for scene in scenes])
    boxes = np.concatenate([scene.boxes for scene in scenes])
    labels = np.concatenate([scene.labels for scene in scenes])
    order, views = view_order(labels, rng), []
    for owner in np.unique(owners[order]):
        scene, resampler = scenes[owner], FastResampler(scenes[owner].image)
        for box in boxes[order[owners[order] == owner]]:
            view = _view(scene, resampler, *_around(box, window, rng), rng)
            views.append(_tilted(view, rng.uniform(-_TILT, _TILT)) if rng.random() < 0.5 else view)
    zoom = window[1] / least_width(sizes(boxes), window, labels)
    views += _wide_views(scenes, zoom, len(views) * BACKGROUND_PER_VIEW, rng)
    turns = mirror and has_no_upright(scenes, rng)
    for index, view in enumerate(views):
        for _ in range(rng.integers(4) * turns):
            view = view.transposed().mirrored()
        views[index] = view.mirrored() if mirror and rng.random() < 0.5 else view
    return views


def view_order(labels: ArrayLike, rng: Generator) -> Ints:
    """Which object each view shows. Rare classes get more than their share."""
    _, classes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    total = np.clip(len(classes) * _VIEWS_PER_OBJECT, *_VIEWS)
    shares = np.ceil(total * np.sqrt(counts) / np.sqrt(counts).sum()).astype(int)
    members = (rng.permutation(np.flatnonzero(classes == each)) for each in range(len(counts)))
    return np.concatenate([*map(np.resize, members, shares)])


def has_no_upright(scenes: Sequence[Scene], rng: Generator) -> bool:
    """Whether a quarter turn changes each class's mean edges by hardly more than chance."""
    objects = [(s.image, *each) for s in scenes for each in zip(s.boxes, s.labels, strict=True)]
    drawn = [objects[index] for index in rng.permutation(len(objects))[:200]]
    layout, whole = Layout.of((32, 32), 0, EDGES), np.array([[0.0, 0, 32, 32]])
    crops = [FastResampler(image).cut(box, layout.window) for image, box, _ in drawn]
    seen = [[describe(each, whole, layout)[0] for each in (c, np.rot90(c))] for c in crops]
    changes, labels = np.diff(np.array(seen, float), axis=1), np.array([row[2] for row in drawn])
    groups = [changes[labels == name] for name in np.unique(labels)]
    explained = np.mean([len(each) * (each.mean(axis=0) ** 2).sum() for each in groups])
    return len(drawn) >= 50 and explained < 1.8 * changes.var(axis=0).sum()


def _around(box: Floats, window: Shape, rng: Generator) -> tuple[Floats, float]:
    """A frame around an object, and the zoom that shows it at about the window's size."""
    (shaped,) = window_shaped(box[None], window)
    size = shaped[2:] - shaped[:2]
    extra = size.min() * _SURROUNDINGS * rng.uniform(0.7, 1.3, 4)
    frame = np.r_[np.minimum(box, shaped)[:2] - extra[:2], np.maximum(box, shaped)[2:] + extra[2:]]
    return frame, window[1] / size[0] * np.exp(rng.uniform(*np.log(SCALES)))


def _view(
    scene: Scene, resampler: FastResampler, frame: Floats, zoom: float, rng: Generator
) -> Scene:
    """What lies in a frame, slightly stretched, with the most central object first.

    An object that the frame cuts is ignored.
    """
    stop_if_abandoned()
    limits = np.tile(scene.image.shape[1::-1], 2)
    frame, stretch = frame.clip(0, limits), np.exp(rng.uniform(-_STRETCH, _STRETCH))
    extent = frame[2:] - frame[:2]
    size = np.ceil(extent * zoom * [stretch, 1 / stretch]).astype(int)
    image = resampler.cut(frame, (int(size[1]), int(size[0])))
    boxes = np.concatenate([scene.boxes, scene.ignored])
    shown = intersection(boxes, frame[None])[:, 0] / np.maximum(areas(boxes.clip(0, limits)), 1e-9)
    boxes = (boxes - np.tile(frame[:2], 2)) * np.tile(size / extent, 2)
    whole = np.flatnonzero(shown[: len(scene.boxes)] > 0.85)
    whole = whole[np.abs(centres(boxes[whole]) - size / 2).sum(axis=1).argsort(kind="stable")]
    # A little of an object is background, but any of an ignored region stays ignored.
    is_ignored = shown > np.repeat([0.3, 0], [len(scene.boxes), len(scene.ignored)])
    is_ignored[whole] = False
    return Scene(image, boxes[whole], boxes[is_ignored], scene.labels[whole])


def _tilted(scene: Scene, degrees: float) -> Scene:
    """The scene turned about its middle. Each box is taken to hold an ellipse."""
    height, width = scene.image.shape[:2]
    rim = max(height, width) // 10 + 2  # repeated pixels, to fill the corners that turning uncovers
    frame, shape = (-rim, -rim, width + rim, height + rim), (height + 2 * rim, width + 2 * rim)
    picture = Image.fromarray(FastResampler(scene.image).cut(frame, shape))
    image = np.asarray(picture.rotate(degrees, Image.Resampling.BILINEAR))[rim:-rim, rim:-rim]
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    turn, middle = np.array([[cos, -sin], [sin, cos]]), np.array([width, height]) / 2
    boxes, ignored = (
        from_centres((centres(each) - middle) @ turn + middle, np.sqrt(sizes(each) ** 2 @ turn**2))
        for each in (scene.boxes, scene.ignored)
    )
    return Scene(image, boxes, ignored, scene.labels)


def _wide_views(
    scenes: Sequence[Scene], zoom: float, budget: float, rng: Generator
) -> Iterator[Scene]:
    """Pieces of the scenes, up to `budget` pixels. Once all are seen twice, most are turned.

    A turned object may or may not still be the object, so its box is ignored.
    """
    twice, spent = 2 * sum(scene.area for scene in scenes) * zoom**2, 0
    for index in np.resize(rng.permutation(len(scenes)), int(budget / BACKGROUND_PER_VIEW)):
        scene, own = scenes[int(index)], zoom * SCALE_RATIO ** rng.uniform(-1, 0)
        whole = np.array(scene.image.shape[1::-1])
        size = np.minimum(whole, _LONGEST_SIDE / own)
        corner = rng.uniform(-size / 4, whole - size * 3 / 4).clip(0, whole - size)
        view = _view(scene, FastResampler(scene.image), np.r_[corner, corner + size], own, rng)
        if spent > twice and rng.random() < 0.6:
            pixels = 255 - view.image if rng.random() < 0.3 else view.image
            view = Scene(pixels, np.empty(0), np.concatenate([view.boxes, view.ignored]))
            for _ in range(rng.integers(1, 4)):
                view = view.transposed().mirrored()
        yield view
        if (spent := spent + view.area) > budget:
            return
