"""Tests of a detector away from the database's small, clean, equalized pictures."""

from collections.abc import Callable
from dataclasses import replace
from io import BytesIO

import numpy as np
from PIL import Image

from partbook.experiments.runs import Run
from partlib.arrays import Floats, Gray
from partlib.boxes import centres, iou, sizes
from partlib.cascade import augmentation
from partlib.cascade.augmentation import degrade
from partlib.datasets import Benchmark
from partlib.evaluation.criteria import Overlap
from partlib.scenes import Scene
from partlib.validation import hold_out

Change = Callable[[Gray, Floats, np.random.Generator], Gray]

CHANGES: dict[str, Change] = {
    "unchanged": lambda image, *_: image,
    "gamma 0.4": lambda image, *_: augmentation.gamma(image, 0.4),
    "gamma 2.5": lambda image, *_: augmentation.gamma(image, 2.5),
    "contrast 15%": lambda image, *_: augmentation.contrast(image, 0.15),
    "blur, σ 1.5 pixels": lambda image, *_: augmentation.blur(image, 1.5),
    "noise, σ 20 levels": lambda image, _, rng: augmentation.noise(image, 20, rng),
    "JPEG quality 10": lambda image, *_: _jpeg(image, 10),
    "30% of each car hidden": lambda image, boxes, rng: augmentation.occlude(
        image, boxes, 0.3, rng
    ),
}


def _jpeg(image: Gray, quality: int) -> Gray:
    file = BytesIO()
    Image.fromarray(image).save(file, "JPEG", quality=quality)
    return np.array(Image.open(file))


def changed_sets(benchmark: Benchmark) -> dict[str, Benchmark]:
    """The test set under each of `CHANGES`, and mirrored."""
    sets = {}
    for name, change in CHANGES.items():
        rng, pairs = np.random.default_rng(0), zip(benchmark.images, benchmark.truth, strict=True)
        sets[name] = replace(benchmark, images=[change(*pair, rng) for pair in pairs])
    mirrors = [*map(Scene.mirrored, map(Scene, benchmark.images, benchmark.truth))]
    images, truth = [each.image for each in mirrors], [each.boxes for each in mirrors]
    return sets | {"mirrored": replace(benchmark, images=images, truth=truth)}


def mosaic(benchmark: Benchmark, width: int = 1920, height: int = 1080) -> Benchmark:
    """One frame that holds, in rows, as many of the set's images as fit, in order."""
    frame, truth = np.full((height, width), 128, np.uint8), []
    left = top = bottom = 0
    for image, boxes in zip(benchmark.images, benchmark.truth, strict=True):
        rows, cols = image.shape
        if left + cols > width:
            left, top = 0, bottom
        if top + rows <= height:
            frame[top : top + rows, left : left + cols] = image
            truth.append(boxes + np.array([left, top, left, top]))
            left, bottom = left + cols, max(bottom, top + rows)
    return replace(benchmark, name="the mosaic", images=[frame], truth=[np.concatenate(truth)])


def degraded_validation(positives: Gray, negatives: Gray) -> tuple[Gray, Gray, Benchmark]:
    """As `hold_out`, with cars of many sizes and every scene given random defects."""
    kept_positives, kept_negatives, clean = hold_out(positives, negatives, 0, (0.9, 1.8), repeats=3)
    rng, window = np.random.default_rng(0), (positives.shape[1], positives.shape[2])
    scenes = [degrade(scene, window, rng) for scene in map(Scene, clean.images, clean.truth)]
    images, truth = [scene.image for scene in scenes], [scene.boxes for scene in scenes]
    validation = replace(clean, images=images, truth=truth, criterion=Overlap())
    return kept_positives, kept_negatives, validation


def box_fit(run: Run) -> dict[str, str | float]:
    """How many objects whose boxes touch another's are found, and how well correct boxes fit."""
    pairs, crowded = [], []
    for taken, each, truth in zip(
        run.evaluation.matches, run.found, run.benchmark.truth, strict=True
    ):
        pairs.append((each.xyxy[taken >= 0], truth[taken[taken >= 0]]))
        touching = np.flatnonzero((iou(truth, truth) > 0).sum(axis=1) > 1)
        crowded += np.isin(touching, taken).tolist()
    found, true = map(np.concatenate, zip(*pairs, strict=True))
    right, down = np.median((centres(found) - centres(true)) / sizes(true), axis=0)
    return {
        "touching cars found": f"{sum(crowded)} of {len(crowded)}",
        "overlap": float(np.median(np.diag(iou(found, true)))),
        "offset right": right,
        "offset up": -down,
        "width": float(np.median(sizes(found)[:, 0] / sizes(true)[:, 0])),
    }
