"""Fitting the cascade's stages to practice scenes, each to the mistakes of the one before."""

import math
from collections.abc import Iterator

import numpy as np

from partlib.base.arrays import Floats, Gray, Shape
from partlib.base.boxes import centres, from_centres, iou, sizes
from partlib.base.errors import PartlibError
from partlib.base.scenes import Scene
from partlib.classifiers.cascade.alignment import corrected, corrections
from partlib.classifiers.cascade.channels import CELL
from partlib.classifiers.cascade.filters import PartFilters, describe
from partlib.classifiers.cascade.linear import Readout, ridge, support_vector_machine
from partlib.classifiers.cascade.template import block_count, peaks, window_blocks
from partlib.classifiers.combiner import Combiner
from partlib.classifiers.protocol import Classifier
from partlib.classifiers.sampling import cut, is_background, jittered, random_windows
from partlib.search.pyramid import level_scales, pyramid

_TEMPLATE_PENALTY = 1.0
_PARTS_PENALTY = 1.0
_ALIGNMENT_PENALTY = 1.0
_MINING_FLOOR = -1.0
_PER_LEVEL = 40  # the most mistakes taken from one level of one scene
_ON_TARGET, _OFF_TARGET = 0.7, 0.45  # a box in between teaches neither class
_PART_CROPS = 400


def learn_proposer(scenes: list[Scene], window: Shape, rng: np.random.Generator) -> Readout:
    """A template that tolerates half a cell and half a pyramid step, and corrections for both."""
    cell = CELL / np.array(window[::-1])
    half_step = math.log(Classifier.scale_ratio) / 2
    objects, displaced, moves, background = [], [], [], []
    for scene in scenes:
        truth = _at_window_scale(scene, window)
        framed = _window_shaped(truth, window)
        near = jittered(np.repeat(framed, 2, axis=0), cell / 2, half_step, rng)
        far = jittered(np.repeat(framed, 3, axis=0), np.maximum(cell, 0.08), 2 * half_step, rng)
        others = random_windows(scene, window, 1 + scene.image.size // 20_000, rng)
        blocks = window_blocks(scene.image, np.concatenate([near, far, others]), window)
        objects.append(blocks[: len(near)])
        displaced.append(blocks[len(near) : len(near) + len(far)])
        background.append(blocks[len(near) + len(far) :])
        moves.append(corrections(far, np.repeat(truth, 3, axis=0)))
    template = _separate(objects, background, _TEMPLATE_PENALTY)
    for share in scenes[::8], scenes[1::2]:
        readout = Readout.rounded(template)
        for scene in share:
            for _, scale, boxes, blocks in _mine(scene, window, readout):
                background.append(blocks[is_background(boxes / scale, scene)])
        template = _separate(objects, background, _TEMPLATE_PENALTY, template)
    alignment = ridge(np.concatenate(displaced), np.concatenate(moves), _ALIGNMENT_PENALTY)
    return Readout.rounded(np.hstack([template, alignment]))


def learn_parts(
    parts: PartFilters, scenes: list[Scene], window: Shape, rng: np.random.Generator
) -> PartFilters:
    """Parts from a sample of the objects."""
    shown = [scene for scene in scenes if len(scene.boxes)]
    drawn = (shown[index] for index in rng.permutation(len(shown))[:_PART_CROPS])
    return parts.fit([cut(scene.image, scene.boxes[:1], window)[0] for scene in drawn], rng)


def learn_verifier(
    scenes: list[Scene],
    window: Shape,
    proposer: Readout,
    parts: PartFilters,
    combiner: Combiner,
    rng: np.random.Generator,
) -> tuple[Readout, Combiner]:
    """Judges of the proposer's own output, and the combiner of their out-of-fold scores."""
    rows, verdicts, moves, folds = [], [], [], []
    for number, scene in enumerate(scenes):
        truth = _at_window_scale(scene, window)
        stand_ins = (
            jittered(truth, np.full(2, 0.03), 0.05, rng),
            random_windows(scene, window, 1, rng),
        )
        boxes = [np.concatenate(stand_ins)]
        rows.append(describe(scene.image, boxes[0], window, parts.filters_))
        for image, scale, found, blocks in _mine(scene, window, proposer):
            aligned = corrected(found, proposer(blocks))
            rows.append(describe(image, aligned, window, parts.filters_))
            boxes.append(aligned / scale)
        found = np.concatenate(boxes)
        overlaps = iou(found, np.concatenate([scene.boxes, np.zeros((1, 4))]))
        nearest = np.concatenate([scene.boxes, [[0, 0, 1, 1]]])[overlaps.argmax(axis=1)]
        verdicts.append(
            np.where(is_background(found, scene, _OFF_TARGET), 0, overlaps.max(axis=1) - 1e-9)
        )
        moves.append(corrections(found, nearest))
        folds.append(np.full(len(found), number % 2))
    features, overlap = np.concatenate(rows), np.concatenate(verdicts)
    is_close = overlap > _OFF_TARGET + 0.1
    alignment = ridge(features[is_close], np.concatenate(moves)[is_close], _ALIGNMENT_PENALTY)
    is_clear = (overlap == 0) | (overlap > _ON_TARGET)
    features, labels, fold = (
        features[is_clear],
        overlap[is_clear] > 0,
        np.concatenate(folds)[is_clear],
    )
    judges, evidence = np.zeros((len(alignment), 2)), np.empty((len(labels), 2))
    split = block_count(window)
    for member, columns in enumerate((np.s_[:split], np.s_[split : features.shape[1]])):
        own, judge = np.ascontiguousarray(features[:, columns]), None
        for held in fold == 0, fold == 1:
            judge = support_vector_machine(own[~held], labels[~held], _PARTS_PENALTY / 2, judge)
            evidence[held, member] = Readout.rounded(judge)(own[held])[:, 0]
        judge = support_vector_machine(own, labels, _PARTS_PENALTY, judge)
        judges[columns, member], judges[-1, member] = judge[:-1, 0], judge[-1, 0]
    return Readout.rounded(np.hstack([judges, alignment])), combiner.fit(evidence, labels)


def _at_window_scale(scene: Scene, window: Shape) -> Floats:
    """The objects that can be resampled to the window without aliasing."""
    return scene.boxes[sizes(scene.boxes).prod(axis=1) < 4 * math.prod(window)]


def _window_shaped(boxes: Floats, window: Shape) -> Floats:
    """Boxes of the same centre and area, in the window's proportions."""
    growth = np.sqrt(sizes(boxes).prod(axis=1, keepdims=True) / math.prod(window))
    return from_centres(centres(boxes), growth * window[::-1])


def _mine(
    scene: Scene, window: Shape, template: Readout
) -> Iterator[tuple[Gray, float, Floats, Gray]]:
    """Each level's image and scale, and the boxes and blocks of the template's best peaks there."""
    widths = window[1] / Classifier.scale_ratio, max(scene.image.shape[1], window[1])
    for level in pyramid(
        scene.image, level_scales(window[1], widths, Classifier.scale_ratio), window
    ):
        boxes, blocks = peaks(level.image, window, template, _MINING_FLOOR)
        if len(boxes) > _PER_LEVEL:
            best = np.argsort(-template(blocks)[:, 0], kind="stable")[:_PER_LEVEL]
            boxes, blocks = boxes[best], blocks[best]
        if len(boxes):
            yield level.image, level.scale, boxes, blocks


def _separate(
    objects: list[Gray], background: list[Gray], penalty: float, start: Floats | None = None
) -> Floats:
    features, count = np.concatenate(objects + background), sum(map(len, objects))
    if count == len(features):
        raise PartlibError(
            "the boxes leave no background to learn from; add images without objects"
        )
    return support_vector_machine(features, np.arange(len(features)) < count, penalty, start)
