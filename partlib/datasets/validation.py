"""Validation scenes, made from held-out training crops, on which choices are settled."""

import numpy as np

from partlib.arrays import Gray, Ints
from partlib.base.collage import collages
from partlib.datasets.benchmark import Benchmark
from partlib.evaluation.criteria import Ellipse, Ellipsoid
from partlib.scenes import Scene

HELD_OUT_SHARE = 0.2
_RUN = 10  # neighbours in a collection are often frames of one video, so they are held out together


def split_off(count: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Indices to train on, and about a fifth to hold out, in runs of consecutive examples."""
    runs = np.arange(count) // max(min(_RUN, count // 25), 1)
    drawn = rng.permutation(runs[-1] + 1)[: round(HELD_OUT_SHARE * (runs[-1] + 1))]
    is_held = np.isin(runs, drawn)
    return np.flatnonzero(~is_held), np.flatnonzero(is_held)


def split_scenes(scenes: list[Scene], rng: np.random.Generator) -> tuple[list[Scene], list[Scene]]:
    """Scenes to train on and to hold out. Both have objects, or else nothing is held out."""
    kept: list[Scene] = []
    held: list[Scene] = []
    for has_objects in True, False:
        group = [scene for scene in scenes if bool(len(scene.boxes)) == has_objects]
        if has_objects and len(group) < 3:
            return scenes, []
        if group:
            keep, hold = split_off(len(group), rng)
            kept += [group[index] for index in keep]
            held += [group[index] for index in hold]
    return kept, held


def hold_out(
    positives: Gray,
    negatives: Gray,
    random_state: int = 0,
    scales: tuple[float, float] = (1.0, 1.0),
    repeats: int = 2,
) -> tuple[Gray, Gray, Benchmark]:
    """The positives and negatives left to train on, and scenes composed from the others.

    Each held-out positive appears `repeats` times, at `scales` times its own size.
    """
    rng = np.random.default_rng(random_state)
    kept_positives, held_positives = split_off(len(positives), rng)
    kept_negatives, held_negatives = split_off(len(negatives), rng)
    objects = positives[np.tile(held_positives, repeats)]
    scenes = list(collages(objects, negatives[held_negatives], rng, scales))
    width = positives.shape[2]
    validation = Benchmark(
        "validation scenes",
        [scene.image for scene in scenes],
        [scene.boxes for scene in scenes],
        (scales[0] * width, scales[1] * width),
        Ellipse() if scales[0] == scales[1] else Ellipsoid(),
    )
    return positives[kept_positives], negatives[kept_negatives], validation
