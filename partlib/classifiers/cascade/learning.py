"""Fitting the cascade's stages to practice scenes, each to the mistakes of the one before."""

import math
from collections.abc import Callable

import numpy as np

from partlib.arrays import Bools, Floats, Gray, Shape
from partlib.boxes import centres, from_centres, iou, sizes
from partlib.classifiers.cascade.alignment import corrected, corrections
from partlib.classifiers.cascade.channels import CELL
from partlib.classifiers.cascade.linear import Readout, ridge, scores, support_vector_machine
from partlib.classifiers.cascade.mining import false_peaks, mine, near_window_size
from partlib.classifiers.cascade.template import block_count, window_blocks
from partlib.classifiers.combiner import Combiner
from partlib.classifiers.protocol import Classifier
from partlib.classifiers.sampling import NO_BACKGROUND, is_background, jittered, random_windows
from partlib.errors import PartlibError
from partlib.scenes import Scene

_TEMPLATE_PENALTY = 1.0
_VERIFIER_PENALTY = 0.5
_ALIGNMENT_PENALTY = 8.0
_MARGIN = -1.0  # background that scores lower cannot change the template
# Overlaps with an object: below the first a box is background, above the second it learns to
# align, and above the third it is the object.
_OFF_TARGET, _NEAR_TARGET, _ON_TARGET = 0.45, 0.55, 0.7

_WRONG_SIZES = 0.62, 1.6  # the object is plain to see, but not framed

Describe = Callable[[Gray, Floats], Gray]


def learn_proposer(scenes: list[Scene], window: Shape, rng: np.random.Generator) -> Readout:
    """A template that tolerates half a cell and half a pyramid step, and corrections for both."""
    cell = CELL / np.array(window[::-1])
    half_step = math.log(Classifier.scale_ratio) / 2
    truths = [near_window_size(scene, window) for scene in scenes]
    truth = np.concatenate(truths)
    owners = np.repeat(np.arange(len(scenes)), [len(boxes) for boxes in truths])

    def views(count: int, shift: Floats, growth: float) -> tuple[Gray, Floats]:
        targets = np.repeat(truth, count, axis=0)
        boxes = jittered(_window_shaped(targets, window), shift, growth, rng)
        groups = np.split(boxes, count * owners.searchsorted(np.arange(1, len(scenes))))
        pairs = zip(scenes, groups, strict=True)
        blocks = [window_blocks(scene.image, group, window) for scene, group in pairs]
        return np.concatenate(blocks), corrections(boxes, targets)

    examples = [views(2, cell / 2, half_step)[0]]
    for scene in scenes[::2]:
        boxes = random_windows(scene, window, 2 + scene.image.size // 10_000, rng)
        examples.append(window_blocks(scene.image, boxes, window))
    template = _separate(examples, None)
    for share in scenes[::8], scenes[1::2]:
        examples.append(false_peaks(share, window, Readout.rounded(template), _MARGIN))
        template = _separate(examples, template)
    alignment = ridge(*views(3, np.maximum(cell, 0.08), 2 * half_step), _ALIGNMENT_PENALTY)
    return Readout.rounded(np.hstack([template, alignment]))


def learn_verifier(
    scenes: list[Scene],
    window: Shape,
    proposer: Readout,
    floor: float,
    describe: Describe,
    combiner: Combiner,
    rng: np.random.Generator,
) -> tuple[Readout, Combiner]:
    """Judges of the proposer's own output, and the combiner of their out-of-fold scores."""
    rows, boxes, targets, overlaps, is_clear = [], [], [], [], []
    for number, scene in enumerate(scenes):
        # Some of each class, in case the proposer misses objects or is never wrong.
        truth = jittered(near_window_size(scene, window), np.full(2, 0.03), 0.05, rng)
        sure = [truth, from_centres(centres(truth), sizes(truth) * rng.choice(_WRONG_SIZES))]
        sure += [random_windows(scene, window, 2, rng)] if number % 7 == 0 else []
        found = [np.concatenate(sure)]
        rows.append(describe(scene.image, found[0]))
        for level, peaks, blocks in mine(scene, window, proposer, floor):
            aligned = corrected(peaks, proposer(blocks))
            rows.append(describe(level.image, aligned))
            found.append(aligned / level.scale)
        boxes.append(np.concatenate(found))
        objects = scene.boxes if len(scene.boxes) else np.zeros((1, 4))
        overlap = iou(boxes[-1], objects)
        overlaps.append(overlap.max(axis=1))
        targets.append(objects[overlap.argmax(axis=1)])
        is_clear.append(is_background(boxes[-1], scene, _OFF_TARGET))
    features, overlap = np.concatenate(rows), np.concatenate(overlaps)
    near = overlap > _NEAR_TARGET
    some = np.flatnonzero(near)[::2]  # each object is proposed several times
    moves = corrections(np.concatenate(boxes)[some], np.concatenate(targets)[some])
    alignment = ridge(features[some], moves, _ALIGNMENT_PENALTY)
    used = np.concatenate(is_clear) | (overlap > _ON_TARGET)
    is_odd = np.repeat(np.arange(len(scenes)) % 2 == 1, [len(each) for each in boxes])
    judges, evidence = _judges(features[used], near[used], is_odd[used], block_count(window))
    return Readout.rounded(np.hstack([judges, alignment])), combiner.fit(
        evidence, near[used & is_odd]
    )


def _judges(features: Gray, labels: Bools, held: Bools, split: int) -> tuple[Floats, Floats]:
    """One classifier of the blocks and one of the parts, and the `held` examples' scores from
    twins that did not learn from them."""
    if any(len(np.unique(labels[half])) < 2 for half in (held, ~held)):
        raise PartlibError(NO_BACKGROUND)
    judges, evidence = np.zeros((features.shape[1] + 1, 2)), np.empty((held.sum(), 2))
    guess = None
    for member, columns in enumerate((slice(split), slice(split, features.shape[1]))):
        own = np.ascontiguousarray(features[:, columns])
        twin = support_vector_machine(own[~held], labels[~held], _VERIFIER_PENALTY / 2, guess)
        estimates = scores(twin, own)
        judge = support_vector_machine(own, labels, _VERIFIER_PENALTY, estimates)
        evidence[:, member], guess = estimates[held], scores(judge, own[~held])
        judges[columns, member], judges[-1, member] = judge[:-1, 0], judge[-1, 0]
    return judges, evidence


def _separate(examples: list[Gray], start: Floats | None) -> Floats:
    """The template that tells the first group of examples from all the others."""
    features = np.concatenate(examples)
    if len(features) == len(examples[0]):
        raise PartlibError(NO_BACKGROUND)
    labels = np.arange(len(features)) < len(examples[0])
    guess = None if start is None else scores(start, features)
    return support_vector_machine(features, labels, _TEMPLATE_PENALTY, guess)


def _window_shaped(boxes: Floats, window: Shape) -> Floats:
    """Boxes of the same centre and area, in the window's proportions."""
    growth = np.sqrt(sizes(boxes).prod(axis=1, keepdims=True) / math.prod(window))
    return from_centres(centres(boxes), growth * window[::-1])
