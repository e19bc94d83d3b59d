"""Bringing labelled images into memory, no larger than training can use."""

import math
from collections.abc import Sequence

import numpy as np

from partlib.base.progress import report
from partlib.boxes import areas, sizes
from partlib.errors import PartlibError
from partlib.scenes import Scene

MAX_TRAINING_PIXELS = 500_000_000
_AMPLE_PIXELS = 500_000
_AMPLE_OBJECT_AREA = 96**2  # more than twice the largest window


def load_scenes(scenes: Sequence[Scene], rng: np.random.Generator) -> list[Scene]:
    """The scenes, shrunk and in their order. Past `MAX_TRAINING_PIXELS`, a random sample."""
    loaded: dict[int, Scene] = {}
    pixels = 0
    for index in rng.permutation(len(scenes)).tolist():
        report("reading images", 0.2 * len(loaded) / len(scenes))
        loaded[index] = _shrunk(scenes[index])
        pixels += loaded[index].image.size
        if pixels > MAX_TRAINING_PIXELS:
            break
    if not any(len(scene.boxes) for scene in loaded.values()):
        raise PartlibError("there are no boxes to learn from")
    return [loaded[index] for index in sorted(loaded)]


def _shrunk(scene: Scene) -> Scene:
    if scene.image.size == 0 or not (
        np.isfinite(scene.boxes).all() and (sizes(scene.boxes) > 0).all()
    ):
        raise PartlibError("every training image and box must have a width and a height")
    smallest = areas(scene.boxes).min(initial=np.inf)
    scale = math.sqrt(max(_AMPLE_PIXELS / scene.image.size, _AMPLE_OBJECT_AREA / smallest))
    return scene.scaled(scale) if scale < 1 else scene
