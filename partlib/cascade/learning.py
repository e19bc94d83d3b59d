"""Fitting the cascade's stages to augmented scenes, each to the mistakes of the one before."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.random import Generator

from partlib.arrays import Bools, Bytes, Floats, Ints, Pixels, Shape
from partlib.boxes import best_overlap, centres, sizes
from partlib.cascade.filters import describe, spherical_k_means
from partlib.cascade.network import Network
from partlib.cascade.resampling import FastResampler
from partlib.cascade.template import OVERHANG, Layout, peaks
from partlib.classifier import joined
from partlib.errors import PartlibError
from partlib.scenes import Scene
from partlib.search import SCALE_RATIO, Level, pyramid
from partlib.sizes import in_windows, window_shaped
from partlib.training import NO_BACKGROUND, is_background, jittered, random_windows

if TYPE_CHECKING:
    from partlib.cascade.classifier import CascadeClassifier

_LOWEST = -7.0  # log-odds at which nothing is worth a second look
_NEAR = 0.35  # a box that overlaps every object less is plainly background
_PIXELS_PER_EXAMPLE = 900  # of each kind, so that no busy scene fills the training set
_MOST_EXAMPLES = 45_000  # of each kind
_PEAKS_PER_PROPOSAL = 32
_STRETCH = 24  # how many times as many boxes a floor may let pass, for the sake of the objects


class Recipe(NamedTuple):
    """How a cascade learns. The defaults suit pictures of objects that vary."""

    templates: int
    hidden: int
    """The verifier's hidden units. The aligner has a third as many."""
    safety: float
    """By how much, in log-odds, new objects may score lower than those that were learned."""
    clutter: float = 1
    """How many times the usual number of false proposals its scenes are allowed."""
    degraded: float = 0.45
    """The share of scenes that may get defects. Photographs bring their own, unlike collages."""
    dropout: float = 0.4
    jitter: float = 0.3
    """How far the verifier's own examples of an object are off, as a share of its sides."""
    framing: tuple[float, float] = 0.4, 0.7
    """Between these overlaps with an object, a box goes from being background to being it."""
    near: float = _NEAR
    """The overlap with an object from which a box learns the way to it."""


class Stage(NamedTuple):
    """How a stage comes by its boxes."""

    layout: Layout
    find: Callable[[Pixels], tuple[Any, ...]]
    """From an image: boxes, their scores and, if that costs nothing, their blocks."""
    filters: Floats | None = None
    """The parts that it sees. Without any, its boxes are peaks, which have the window's shape."""


class Examples(NamedTuple):
    """Boxes to learn from."""

    features: Bytes
    overlaps: Floats
    """With the nearest object."""
    labels: np.ndarray
    corrections: Floats


def learn_templates(scenes: list[Scene], layout: Layout, recipe: Recipe, rng: Generator) -> Network:
    """A template for each group of objects that look alike."""
    window, objects, others = layout.window, [], []
    for scene in scenes:
        boxes = window_shaped(_at_window_size(scene, window), window).repeat(2, axis=0)
        boxes = jittered(boxes, 2 / np.array(window[::-1]), math.log(SCALE_RATIO) / 2, rng)
        objects.append(describe(scene.image, boxes, layout))
    for scene in scenes[::3]:
        boxes = random_windows(scene, window, 3 + scene.area // 3_000, rng)
        others.append(describe(scene.image, boxes, layout))
    positives = rng.permutation(np.concatenate(objects))
    centred = positives - positives.mean(axis=0)
    groups = (centred @ spherical_k_means(centred, recipe.templates).T).argmax(axis=1)
    is_own = groups[:, None] == np.unique(groups)

    def separate() -> Network:
        features = np.concatenate([positives, *others])
        if len(features) == len(positives):
            raise PartlibError(NO_BACKGROUND)
        chances = np.pad(is_own * 1.0, ((0, len(features) - len(positives)), (0, 0)))
        return Network().fit(features, chances, rng)

    mined = _examples(scenes[1::5], _peak_stage(layout, separate(), -3), recipe, rng)
    others.append(mined.features[mined.overlaps < 0.3])
    return separate()


def learn_aligner(
    cascade: "CascadeClassifier", scenes: list[Scene], recipe: Recipe, rng: Generator
) -> None:
    """Set the templates' floor, then learn which of their peaks to keep and how to move them."""
    stage = partial(_peak_stage, cascade.layout, cascade.templates_)
    density = _PEAKS_PER_PROPOSAL * cascade.proposals
    cascade.floor_ = _floor(scenes[::10], stage(_LOWEST), density, 1 + recipe.safety)
    # A third stays unseen, so that the verifier meets the mistakes that new pictures will bring.
    seen = [scene for number, scene in enumerate(scenes) if number % 3]
    features, overlaps, _, corrections = _examples(seen, stage(cascade.floor_), recipe, rng)
    chances = np.clip((overlaps[:, None] - _NEAR) / 0.3, 0, 1)
    cascade.aligner_ = Network().fit(
        features, chances, rng, corrections, recipe.hidden // 3, 5, recipe.dropout
    )


def learn_verifier(
    cascade: "CascadeClassifier", scenes: list[Scene], recipe: Recipe, rng: Generator
) -> None:
    """Learn to judge what the first stage proposes: as a whole, by its parts, and by both."""
    stage = Stage(cascade.layout, cascade.propose, cascade.filters_)
    cascade.second_floor_ = _LOWEST
    floor = _floor(scenes[::9], stage, recipe.clutter * cascade.proposals, recipe.safety)
    cascade.second_floor_ = floor - 1.5  # in new pictures, the aligner is less sure
    features, overlaps, labels, corrections = _examples(scenes, stage, recipe, rng)
    cascade.second_floor_ = floor
    is_class = labels[:, None] == np.array(cascade.classes_)
    chances = is_class * np.interp(overlaps, recipe.framing, (0, 1))[:, None]
    held = len(features) // 20  # γ learns from boxes that its members have not learned from
    blocks = features[held:, : cascade.layout.blocks]
    cascade.judge_ = Network().fit(blocks, chances[held:], rng, epochs=1)
    settings = recipe.hidden, 6, recipe.dropout
    cascade.verifier_ = Network().fit(
        features[held:], chances[held:], rng, corrections[held:], *settings
    )
    evidence = cascade.weigh(features[:held])[0].reshape(-1, 2)
    cascade.combiner_ = replace(cascade.combiner).fit(evidence, chances[:held].ravel() > 0.5)


def _peak_stage(layout: Layout, templates: Network, floor: float) -> Stage:
    return Stage(layout, partial(peaks, layout=layout, templates=templates, floor=floor))


def _scan(scene: Scene, stage: Stage) -> tuple[Floats, Floats, Callable[[Bools], Bytes]]:
    """A stage's boxes on every level of a scene, their scores, and a way to see some of them."""
    layout, widths = stage.layout, (stage.layout.window[1], math.inf)
    levels = [*pyramid(scene.image, layout.window, widths, OVERHANG, FastResampler)]
    whole = Level(scene.image, 1)  # for a scene that is smaller than the window
    found: list[Any] = [(image, scale, *stage.find(image)) for image, scale in levels or [whole]]

    def see(is_chosen: Bools) -> Bytes:
        rows = []
        for image, _, boxes, _, *blocks in found:
            own, is_chosen = is_chosen[: len(boxes)], is_chosen[len(boxes) :]
            seen = blocks[0][own] if blocks else describe(image, boxes[own], layout, stage.filters)
            rows.append(seen)
        return np.concatenate(rows)

    return *joined([(scale, boxes, scores) for _, scale, boxes, scores, *_ in found]), see


def _examples(scenes: list[Scene], stage: Stage, recipe: Recipe, rng: Generator) -> Examples:
    """Some of what a stage finds, near objects and away from them, in random order."""
    rows, pixels = [], max(_PIXELS_PER_EXAMPLE, sum(s.area for s in scenes) // _MOST_EXAMPLES)
    for number, scene in enumerate(scenes):
        boxes, scores, see = _scan(scene, stage)
        sure = _near_objects(scene, stage, recipe.jitter, rng)
        if number % 7 == 0:  # in case the stage before is never wrong
            sure = np.vstack([sure, random_windows(scene, stage.layout.window, 2, rng)])
        overlaps, nearest = _judged(every := np.concatenate([boxes, sure]), scene, stage)
        is_chosen = ~np.isnan(overlaps)
        likeliest = np.argsort(-scores - 1.5 * rng.gumbel(size=len(scores)))
        for is_kind in overlaps > _NEAR, overlaps <= _NEAR:
            ranked = likeliest[is_kind[likeliest]]
            is_chosen[ranked[scene.area // pixels + 4 :]] = False
        of_found, of_sure = np.split(is_chosen, [len(boxes)])
        seen = see(of_found), describe(scene.image, sure[of_sure], stage.layout, stage.filters)
        every, overlaps, nearest = every[is_chosen], overlaps[is_chosen], nearest[is_chosen]
        corrections = _corrections(every, np.vstack([scene.boxes, [0, 0, 1, 1]])[nearest])
        corrections[overlaps <= recipe.near] = np.nan
        labels = np.append(scene.labels, "")[nearest]
        rows.append((np.concatenate(seen), overlaps, labels, corrections))
    order = rng.permutation(sum(len(row[0]) for row in rows))
    examples = Examples(*(np.concatenate(column)[order] for column in zip(*rows, strict=True)))
    if (examples.overlaps > _NEAR).all():
        raise PartlibError(NO_BACKGROUND)
    return examples


def _near_objects(scene: Scene, stage: Stage, jitter: float, rng: Generator) -> Floats:
    """Some boxes around objects, in case the stage before misses them."""
    boxes = _at_window_size(scene, stage.layout.window)
    if stage.filters is None:
        return jittered(window_shaped(boxes, stage.layout.window), np.full(2, 0.12), 0.15, rng)
    boxes = boxes.repeat(3, axis=0)
    reach = np.tile(sizes(boxes), 2) * rng.uniform(0, jitter, (len(boxes), 1))
    return boxes + reach * rng.uniform(-1, 1, boxes.shape)


def _judged(boxes: Floats, scene: Scene, stage: Stage) -> tuple[Floats, Ints]:
    """Each box's best overlap with an object, or NaN in an ignored region, and that object."""
    is_peak = stage.filters is None
    objects = window_shaped(scene.boxes, stage.layout.window) if is_peak else scene.boxes
    overlaps, nearest = best_overlap(boxes, objects)
    if len(scene.ignored):
        overlaps[(overlaps < 0.5) & ~is_background(boxes, scene, math.inf)] = np.nan
    return overlaps, nearest


def _floor(scenes: list[Scene], stage: Stage, density: float, safety: float) -> float:
    """The score that `density` false boxes per megapixel pass, counting all scales.

    If the objects come within `safety` of that, it is lowered to let several times as many pass.
    """
    false, true = [], []
    for scene in scenes:
        boxes, scores, _ = _scan(scene, stage)
        overlaps, nearest = _judged(boxes, scene, stage)
        best = np.full(len(scene.boxes), _LOWEST)
        np.maximum.at(best, nearest[overlaps > 0.5], scores[overlaps > 0.5])
        false.append(scores[overlaps < 0.5])
        true.append(best[best > _LOWEST])
    allowed = int(density * sum(scene.area for scene in scenes) / 1e6)
    ranked = np.append(np.sort(np.concatenate(false))[::-1], _LOWEST)
    usual, lowest = ranked.take([allowed, _STRETCH * allowed], mode="clip")
    safe = np.quantile(np.append(np.concatenate(true), usual), 0.02) - safety
    return float(np.clip(safe, lowest, usual))


def _at_window_size(scene: Scene, window: Shape) -> Floats:
    """Up to two objects that can be resampled to the window without blur or aliasing."""
    scale = in_windows(sizes(scene.boxes), window)
    return scene.boxes[(scale > 0.9) & (scale < 2)][:2]


def _corrections(boxes: Floats, targets: Floats) -> Floats:
    """Shifts as shares of each box's size, then the logarithms of its growth."""
    shifts = (centres(targets) - centres(boxes)) / sizes(boxes)
    return np.hstack([shifts, np.log(sizes(targets) / sizes(boxes))])
