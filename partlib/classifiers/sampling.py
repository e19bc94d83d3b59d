"""Cutting training examples out of labelled scenes."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from partlib.arrays import Bools, Floats, Gray, Shape
from partlib.base.resampling import Resampler
from partlib.boxes import areas, centres, from_centres, intersection, iou, sizes
from partlib.errors import PartlibError
from partlib.scenes import Scene
from partlib.search.suppression import Neighbourhood, suppress

NO_BACKGROUND = "the boxes leave no background to learn from; add images without objects"

_CROPS = 300, 1000  # few objects are repeated with jitter up to the first; many are cut to the last
_MINING_PIXELS = 4_000_000


def with_mirrors(crops: Gray) -> Gray:
    """Each crop followed by its mirror image."""
    return np.stack([crops, crops[:, :, ::-1]], axis=1).reshape(-1, *crops.shape[1:])


def jittered(boxes: Floats, shift: Floats, growth: float, rng: np.random.Generator) -> Floats:
    """Boxes moved by up to `shift` of their width and height, and resized by up to `growth`."""
    size = sizes(boxes) * np.exp(rng.uniform(-growth, growth, (len(boxes), 1)))
    return from_centres(centres(boxes) + rng.uniform(-1, 1, size.shape) * shift * size, size)


def is_background(boxes: Floats, scene: Scene, overlap: float = 0.35) -> Bools:
    """Which boxes frame no object and keep clear of the scene's ignored regions."""
    clear = iou(boxes, scene.boxes).max(axis=1, initial=0) < overlap
    if len(scene.ignored):
        covered = intersection(boxes, scene.ignored).max(axis=1) / areas(boxes)
        clear &= (covered < 0.5) & (iou(boxes, scene.ignored).max(axis=1) < 0.25)
    return clear


def random_windows(scene: Scene, window: Shape, count: int, rng: np.random.Generator) -> Floats:
    """Up to `count` boxes of background, of the window's shape and any size that fits."""
    frame, size = np.array(scene.image.shape[::-1]), np.array(window[::-1])
    largest = (frame / size).min()
    sized = size * min(largest, 1) * max(largest, 1) ** rng.random((count, 1)) ** 2
    corners = rng.random((count, 2)) * (frame - sized)
    boxes = np.hstack([corners, corners + sized])
    return boxes[is_background(boxes, scene)]


def cut(image: Gray, boxes: Floats, window: Shape) -> list[Gray]:
    """Each box as a crop of the window's size."""
    resampler = Resampler(image)
    return [resampler.cut(box, window) for box in boxes]


def object_crops(scenes: Sequence[Scene], window: Shape, rng: np.random.Generator) -> list[Gray]:
    """The objects, stretched to the window."""
    repeats = -(-_CROPS[0] // sum(len(scene.boxes) for scene in scenes))
    crops = []
    for scene in scenes:
        moved = jittered(np.repeat(scene.boxes, repeats - 1, axis=0), np.full(2, 0.03), 0.08, rng)
        crops += cut(scene.image, np.concatenate([scene.boxes, moved]), window)
    return _at_most(crops, _CROPS[1], rng)


def background_crops(
    scenes: Sequence[Scene], window: Shape, count: int, rng: np.random.Generator
) -> list[Gray]:
    """Random crops that show no object."""
    crops, each = [], 2 * count // len(scenes) + 1
    for scene in scenes:
        crops += cut(scene.image, random_windows(scene, window, each, rng), window)
    if not crops:
        raise PartlibError(NO_BACKGROUND)
    return _at_most(crops, count, rng)


def hardest_crops(
    scenes: Sequence[Scene],
    window: Shape,
    count: int,
    search: Callable[[Gray], tuple[Floats, Floats]],
    rng: np.random.Generator,
) -> list[Gray]:
    """The background that `search` likes best."""
    crops, activations = [], []
    for scene in up_to_pixels(scenes, _MINING_PIXELS, rng):
        boxes, values = search(scene.image)
        wrong = np.flatnonzero(is_background(boxes, scene))
        wrong = wrong[suppress(boxes[wrong], values[wrong], Neighbourhood(0.5, 0.5))][:count]
        crops += cut(scene.image, boxes[wrong], window)
        activations += values[wrong].tolist()
    return [crops[index] for index in np.argsort(activations, kind="stable")[::-1][:count]]


def up_to_pixels(
    scenes: Sequence[Scene], budget: float, rng: np.random.Generator
) -> Iterator[Scene]:
    """Scenes in random order, until they add up to `budget` pixels."""
    for index in rng.permutation(len(scenes)):
        if budget <= 0:
            return
        scene = scenes[index]
        budget -= scene.image.size
        yield scene


def _at_most(crops: list[Gray], count: int, rng: np.random.Generator) -> list[Gray]:
    return [crops[index] for index in np.sort(rng.permutation(len(crops))[:count])]
