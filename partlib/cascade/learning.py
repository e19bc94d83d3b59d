"""Fitting the cascade's stages to augmented scenes, each to the mistakes of the one before."""

import math

import numpy as np

from partlib import training
from partlib.arrays import Bools, Floats, Gray, Shape
from partlib.boxes import areas, best_overlap, centres, from_centres, sizes
from partlib.cascade.channels import CELL
from partlib.cascade.filters import describe, window_blocks
from partlib.cascade.linear import Readout, ridge, scores, support_vector_machine
from partlib.cascade.resampling import FastResampler
from partlib.cascade.template import block_count, corrected, peaks
from partlib.errors import PartlibError
from partlib.fusion import Combiner
from partlib.scenes import Scene
from partlib.search import SCALE_RATIO
from partlib.training import hard_negatives, jittered, random_windows, strongest_peaks

_TEMPLATE_PENALTY = 1.0
_VERIFIER_PENALTY = 0.5
_ALIGNMENT_PENALTY = 8.0
_MARGIN = -1.0  # background that scores lower cannot change the template
# Overlaps with an object: below the first a box is background, above the second it learns to
# align, and above the third it is the object.
_OFF_TARGET, _NEAR_TARGET, _ON_TARGET = 0.45, 0.55, 0.7

_WRONG_SIZES = 0.62, 1.6  # the object is plain to see, but not framed
_LOWEST_FLOOR = -2.0
_SAFETY = 0.4  # new objects score lower than those that the template has learned from
_STRETCH = 5


def learn_proposer(scenes: list[Scene], window: Shape, rng: np.random.Generator) -> Readout:
    """A template that tolerates half a cell and half a pyramid step, and corrections for both."""
    cell = CELL / np.array(window[::-1])
    half_step = math.log(SCALE_RATIO) / 2
    truths = [_near_window_size(scene, window) for scene in scenes]
    truth = np.concatenate(truths)
    owners = np.repeat(np.arange(len(scenes)), [len(boxes) for boxes in truths])

    def views(count: int, shift: Floats, growth: float) -> tuple[Gray, Floats]:
        targets = np.repeat(truth, count, axis=0)
        boxes = jittered(_window_shaped(targets, window), shift, growth, rng)
        groups = np.split(boxes, count * owners.searchsorted(np.arange(1, len(scenes))))
        pairs = zip(scenes, groups, strict=True)
        blocks = [window_blocks(scene.image, group, window) for scene, group in pairs]
        return np.concatenate(blocks), _corrections(boxes, targets)

    examples = [views(2, cell / 2, half_step)[0]]
    for scene in scenes[::2]:
        boxes = random_windows(scene, window, 2 + scene.image.size // 10_000, rng)
        examples.append(window_blocks(scene.image, boxes, window))
    template = _separate(examples, None)
    for share in scenes[::8], scenes[1::2]:
        scan = _scan(window, Readout.rounded(template), _MARGIN)
        false_peaks, _ = hard_negatives(share, window, FastResampler, scan)
        examples.append(np.array(false_peaks, np.uint8).reshape(-1, block_count(window)))
        template = _separate(examples, template)
    alignment = ridge(*views(3, np.maximum(cell, 0.08), 2 * half_step), _ALIGNMENT_PENALTY)
    return Readout.rounded(np.hstack([template, alignment]))


def choose_floor(scenes: list[Scene], window: Shape, template: Readout, density: float) -> float:
    """The score that `density` false peaks per megapixel pass, counting all scales.

    If the objects themselves come close to that, it is lowered to let several times as many pass.
    """
    crops = (window_blocks(each.image, _near_window_size(each, window), window) for each in scenes)
    safe = np.quantile(template(np.concatenate([*crops]))[:, 0], 0.05) - _SAFETY
    sample, scan = scenes[::8], _scan(window, template, _LOWEST_FLOOR)
    false = np.sort(hard_negatives(sample, window, FastResampler, scan)[1])[::-1]
    allowed = int(density * sum(scene.image.size for scene in sample) / 1e6)
    usual, lowest = np.append(false, _LOWEST_FLOOR).take([allowed, _STRETCH * allowed], mode="clip")
    return float(np.clip(safe, lowest, usual))


def learn_verifier(
    scenes: list[Scene],
    window: Shape,
    proposer: Readout,
    floor: float,
    filters: Floats,
    combiner: Combiner,
    rng: np.random.Generator,
) -> tuple[Readout, Combiner]:
    """Judges of the proposer's own output, and the combiner of their out-of-fold scores."""
    rows, boxes, targets, overlaps, is_clear = [], [], [], [], []
    scan = _scan(window, proposer, floor)
    for number, scene in enumerate(scenes):
        # Some of each class, in case the proposer misses objects or is never wrong.
        truth = jittered(_near_window_size(scene, window), np.full(2, 0.03), 0.05, rng)
        sure = [truth, from_centres(centres(truth), sizes(truth) * rng.choice(_WRONG_SIZES))]
        sure += [random_windows(scene, window, 2, rng)] if number % 7 == 0 else []
        found = [np.concatenate(sure)]
        rows.append(describe(scene.image, found[0], window, filters))
        for level, places, _, blocks in strongest_peaks(scene, window, FastResampler, scan):
            aligned = corrected(places, proposer(blocks))
            rows.append(describe(level.image, aligned, window, filters))
            found.append(aligned / level.scale)
        boxes.append(np.concatenate(found))
        objects = scene.boxes if len(scene.boxes) else np.zeros((1, 4))
        overlap, nearest = best_overlap(boxes[-1], objects)
        overlaps.append(overlap)
        targets.append(objects[nearest])
        is_clear.append(training.is_background(boxes[-1], scene, _OFF_TARGET))
    features, overlap = np.concatenate(rows), np.concatenate(overlaps)
    near = overlap > _NEAR_TARGET
    some = np.flatnonzero(near)[::2]  # each object is proposed several times
    moves = _corrections(np.concatenate(boxes)[some], np.concatenate(targets)[some])
    alignment = ridge(features[some], moves, _ALIGNMENT_PENALTY)
    used = np.concatenate(is_clear) | (overlap > _ON_TARGET)
    is_odd = np.repeat(np.arange(len(scenes)) % 2 == 1, [len(each) for each in boxes])
    judges, evidence = _judges(features[used], near[used], is_odd[used], block_count(window))
    verifier = Readout.rounded(np.hstack([judges, alignment]))
    return verifier, combiner.fit(evidence, near[used & is_odd])


def _judges(features: Gray, labels: Bools, held: Bools, split: int) -> tuple[Floats, Floats]:
    """One classifier of the blocks and one of the parts, and the `held` examples' scores from
    twins that did not learn from them."""
    if any(len(np.unique(labels[half])) < 2 for half in (held, ~held)):
        raise PartlibError(training.NO_BACKGROUND)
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
        raise PartlibError(training.NO_BACKGROUND)
    labels = np.arange(len(features)) < len(examples[0])
    guess = None if start is None else scores(start, features)
    return support_vector_machine(features, labels, _TEMPLATE_PENALTY, guess)


def _scan(window: Shape, template: Readout, floor: float) -> training.Scan:
    def scan(image: Gray) -> tuple[Floats, Floats, Gray]:
        boxes, outputs, blocks = peaks(image, window, template, floor)
        return boxes, outputs[:, 0], blocks

    return scan


def _near_window_size(scene: Scene, window: Shape) -> Floats:
    """The objects that can be resampled to the window without aliasing."""
    return scene.boxes[areas(scene.boxes) < 4 * window[0] * window[1]]


def _corrections(boxes: Floats, targets: Floats) -> Floats:
    """Shifts as shares of each box's size, then the logarithms of its growth."""
    shifts = (centres(targets) - centres(boxes)) / sizes(boxes)
    return np.hstack([shifts, np.log(sizes(targets) / sizes(boxes))])


def _window_shaped(boxes: Floats, window: Shape) -> Floats:
    """Boxes of the same centre and area, in the window's proportions."""
    growth = np.sqrt(sizes(boxes).prod(axis=1, keepdims=True) / math.prod(window))
    return from_centres(centres(boxes), growth * window[::-1])
