"""What a classifier needs from examples: a window, images of a workable size, and negatives."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from partlib.arrays import Bools, Floats, Gray, Shape
from partlib.boxes import areas, best_overlap, centres, from_centres, intersection, sizes
from partlib.errors import PartlibError
from partlib.images import to_crops
from partlib.progress import report
from partlib.scenes import Scene
from partlib.search import SCALE_RATIO, Level, Resampler, pyramid

NO_BACKGROUND = "the boxes leave no background to learn from; add images without objects"
MAX_TRAINING_PIXELS = 500_000_000

_WINDOW_AREAS = 1000, 4000  # pixels: less shows too little, and more only costs time
_SHORTEST_SIDE = 24
_SIDE_MULTIPLE = 8
_AMPLE_PIXELS = 500_000
_AMPLE_OBJECT_AREA = 96**2  # more than twice the largest window
_PEAKS_PER_LEVEL = 60  # so that one large, busy image cannot fill the training set

Crops = Sequence[ArrayLike] | Gray
Scan = Callable[[Gray], tuple[Floats, Floats, Gray]]
"""From an image, the peaks of a classifier: their boxes, their scores and what it saw in each."""


def choose_window(sizes: Floats) -> Shape:
    """For objects of these `width, height`: their usual shape, at about the small ones' size.

    >>> choose_window(np.array([[37, 37], [45, 44], [90, 90]]))
    (40, 40)
    """
    aspect = np.clip(np.median(sizes[:, 0] / sizes[:, 1]), 1 / 10, 10)
    area = np.clip(np.quantile(sizes.prod(axis=1), 0.1), *_WINDOW_AREAS)
    sides = np.sqrt(area * aspect ** np.array([-1, 1]))
    sides *= max(_SHORTEST_SIDE / sides.min(), 1)
    height, width = (int(side) for side in np.rint(sides / _SIDE_MULTIPLE) * _SIDE_MULTIPLE)
    return height, width


def least_width(sizes: Floats, window: Shape) -> float:
    """Where a search should start for objects of these `width, height`.

    That is one pyramid step under the window, lower if some are smaller still, and at the window
    itself if all are far larger.
    """
    smallest = np.quantile((sizes / window[::-1]).min(axis=1), 0.02)
    share = 1 if smallest > SCALE_RATIO**2 else np.clip(smallest, 1 / 4, 1 / SCALE_RATIO)
    return float(window[1] * share)


def window_for_crops(crops: Sequence[Gray]) -> Shape:
    """The crops' own size if they share one that suits a window, and otherwise a chosen one."""
    (height, width), *others = shapes = [crop.shape for crop in crops]
    suits = min(height, width) >= _SHORTEST_SIDE and height * width <= 2 * _WINDOW_AREAS[1]
    if suits and set(others) <= {(height, width)}:
        return height, width
    return choose_window(np.array(shapes)[:, ::-1])


def load_scenes(
    scenes: Sequence[Scene], resampler: type[Resampler], rng: np.random.Generator
) -> tuple[list[Scene], Floats]:
    """The scenes, no larger than training can use, and the sizes of their objects as given.

    Past `MAX_TRAINING_PIXELS` they are a random sample, still in their order.
    """
    loaded: dict[int, Scene] = {}
    object_sizes: list[Floats] = []
    pixels = 0
    for index in rng.permutation(len(scenes)).tolist():
        report("reading images", 0.2 * len(loaded) / len(scenes))
        if not isinstance(scene := scenes[index], Scene):
            raise PartlibError(f"expected Scene(image, boxes), not {type(scene).__name__}")
        object_sizes.append(sizes(scene.boxes))
        if not (scene.image.size and ((object_sizes[-1] > 0) & (object_sizes[-1] < np.inf)).all()):
            raise PartlibError("every training image and box must have a width and a height")
        smallest = areas(scene.boxes).min(initial=np.inf)
        scale = math.sqrt(max(_AMPLE_PIXELS / scene.image.size, _AMPLE_OBJECT_AREA / smallest))
        loaded[index] = scene.scaled(scale, resampler) if scale < 1 else scene
        pixels += loaded[index].image.size
        if pixels > MAX_TRAINING_PIXELS:
            break
    if not any(map(len, object_sizes)):
        raise PartlibError("there are no boxes to learn from")
    return [loaded[index] for index in sorted(loaded)], np.concatenate(object_sizes)


def stack_crops(positives: Crops, negatives: Crops) -> tuple[Gray, Gray]:
    """Crops of one size, in any accepted form, as two `(n, height, width)` arrays."""
    if len(positives) == 0 or len(negatives) == 0:
        raise PartlibError("training needs both positive and negative crops")
    crops = to_crops([*positives, *negatives])
    return crops[: len(positives)], crops[len(positives) :]


def with_mirrors(crops: Gray) -> Gray:
    """Each crop followed by its mirror image."""
    return np.stack([crops, crops[:, :, ::-1]], axis=1).reshape(-1, *crops.shape[1:])


def jittered(boxes: Floats, shift: Floats, growth: float, rng: np.random.Generator) -> Floats:
    """Boxes moved by up to `shift` of their width and height, and resized by up to `growth`."""
    size = sizes(boxes) * np.exp(rng.uniform(-growth, growth, (len(boxes), 1)))
    return from_centres(centres(boxes) + rng.uniform(-1, 1, size.shape) * shift * size, size)


def is_background(boxes: Floats, scene: Scene, overlap: float = 0.35) -> Bools:
    """Which boxes frame no object and keep clear of the scene's ignored regions."""
    clear = best_overlap(boxes, scene.boxes)[0] < overlap
    if len(scene.ignored):
        covered = best_overlap(boxes, scene.ignored, intersection)[0] / areas(boxes)
        clear &= (covered < 0.5) & (best_overlap(boxes, scene.ignored)[0] < 0.25)
    return clear


def random_windows(scene: Scene, window: Shape, count: int, rng: np.random.Generator) -> Floats:
    """Up to `count` boxes of background, of the window's shape and any size that fits."""
    frame, size = np.array(scene.image.shape[::-1]), np.array(window[::-1])
    largest = (frame / size).min()
    sized = size * min(largest, 1) * max(largest, 1) ** rng.random((count, 1)) ** 2
    corners = rng.random((count, 2)) * (frame - sized)
    boxes = np.hstack([corners, corners + sized])
    return boxes[is_background(boxes, scene)]


def up_to_pixels(
    scenes: Sequence[Scene], budget: float, rng: np.random.Generator
) -> Iterator[Scene]:
    """Scenes in random order, until they add up to `budget` pixels."""
    for index in rng.permutation(len(scenes)):
        if budget <= 0:
            return
        budget -= scenes[index].image.size
        yield scenes[index]


def strongest_peaks(
    scene: Scene, window: Shape, resampler: type[Resampler], scan: Scan
) -> Iterator[tuple[Level, Floats, Floats, Gray]]:
    """Each level of a scene that has peaks, with the best of what `scan` gives for it."""
    widths = window[1] / SCALE_RATIO, max(scene.image.shape[1], window[1])
    for level in pyramid(scene.image, window, widths, resampler=resampler):
        boxes, scores, examples = scan(level.image)
        most = max(_PEAKS_PER_LEVEL, level.image.size // 2000)
        best = np.argsort(-scores, kind="stable")[:most] if len(boxes) > most else slice(None)
        if len(boxes):
            yield level, boxes[best], scores[best], examples[best]


def hard_negatives(
    scenes: Iterable[Scene], window: Shape, resampler: type[Resampler], scan: Scan
) -> tuple[list[Gray], Floats]:
    """The peaks that are no object: what the classifier saw in each, and its score."""
    examples: list[Gray] = []
    scores: list[float] = []
    for scene in scenes:
        for level, boxes, values, seen in strongest_peaks(scene, window, resampler, scan):
            is_false = is_background(boxes / level.scale, scene)
            examples.extend(seen[is_false])
            scores.extend(values[is_false])
    return examples, np.array(scores)
