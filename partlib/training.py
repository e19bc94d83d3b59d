"""What a classifier needs from examples: images of a workable size, and negatives."""

import logging
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from partlib.arrays import Bools, Floats, Gray, Shape
from partlib.boxes import areas, best_overlap, centres, from_centres, intersection, sizes
from partlib.errors import PartlibError
from partlib.images import to_crops, to_gray
from partlib.progress import report
from partlib.scenes import Scene
from partlib.search import Resampler

NO_BACKGROUND = "the boxes leave no background to learn from; add images without objects"
MAX_TRAINING_BYTES = 500_000_000
FEWEST_EXAMPLES = 5

_SLIP = 4  # pixels: among far larger boxes, one this small is a stray click
_AMPLE_PIXELS = 500_000
_AMPLE_OBJECT_AREA = 96**2  # more than twice the largest window

Crops = Sequence[ArrayLike] | Gray


def load_scenes(
    scenes: Sequence[Scene], resampler: type[Resampler], as_gray: bool, rng: np.random.Generator
) -> tuple[list[Scene], Floats]:
    """The scenes, no larger than training can use, and the factor by which each was resized.

    Past `MAX_TRAINING_BYTES` they are a random sample, still in their order.
    """
    loaded: dict[int, tuple[Scene, float]] = {}
    used = 0
    for index in rng.permutation(len(scenes)).tolist():
        report("reading images", 0.2 * len(loaded) / len(scenes))
        if not isinstance(scene := scenes[index], Scene):
            raise PartlibError(f"expected Scene(image, boxes), not {type(scene).__name__}")
        if not (scene.area and ((sizes(scene.boxes) > 0) & (sizes(scene.boxes) < np.inf)).all()):
            raise PartlibError("every training image and box must have a width and a height")
        if ((scene.boxes[:, :2] >= scene.image.shape[1::-1]) | (scene.boxes[:, 2:] <= 0)).any():
            raise PartlibError(f"a box lies wholly outside its image, in scene {index}")
        scene = replace(scene, image=to_gray(scene.image)) if as_gray else scene
        smallest = areas(scene.boxes).min(initial=np.inf)
        scale = min(math.sqrt(max(_AMPLE_PIXELS / scene.area, _AMPLE_OBJECT_AREA / smallest)), 1)
        loaded[index] = scene.scaled(scale, resampler), scale
        used += loaded[index][0].image.size
        if used > MAX_TRAINING_BYTES:
            break
    if not any(len(scene.boxes) for scene, _ in loaded.values()):
        raise PartlibError("there are no boxes to learn from")
    kept, scales = zip(*map(loaded.get, sorted(loaded)), strict=True)
    return list(kept), np.array(scales)


def learnable(scenes: list[Scene]) -> list[Scene]:
    """The scenes, with slips of the mouse and classes that are too rare to learn made ignored."""
    usual = np.median(np.concatenate([sizes(scene.boxes) for scene in scenes]))
    scenes = [_ignoring(s, sizes(s.boxes).max(axis=1) < min(_SLIP, usual / 4)) for s in scenes]
    counts = Counter(str(name) for scene in scenes for name in scene.labels)
    rare = [
        name for name in sorted(counts) if counts[name] < min(FEWEST_EXAMPLES, max(counts.values()))
    ]
    for name in rare:
        problem = f"it has {counts[name]} of the {FEWEST_EXAMPLES} examples that a class needs"
        logging.getLogger("partlib").warning(f"Left out the class {name!r}: {problem}.")
    return [_ignoring(scene, np.isin(scene.labels, rare)) for scene in scenes]


def _ignoring(scene: Scene, is_out: Bools) -> Scene:
    ignored = np.vstack([scene.ignored, scene.boxes[is_out]])
    return Scene(scene.image, scene.boxes[~is_out], ignored, scene.labels[~is_out])


def stack_crops(positives: Crops, negatives: Crops, as_gray: bool = True) -> tuple[Gray, Gray]:
    """Crops of one size, in any accepted form, as two `(n, height, width)` arrays."""
    if len(positives) == 0 or len(negatives) == 0:
        raise PartlibError("training needs both positive and negative crops")
    crops = to_crops([*positives, *negatives], as_gray)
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
    frame, size = np.array(scene.image.shape[1::-1]), np.array(window[::-1])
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
        budget -= scenes[index].area
        yield scenes[index]
