"""Running a template over practice scenes, to see what the next stage will be shown."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from partlib.arrays import Floats, Gray, Shape
from partlib.boxes import areas
from partlib.classifiers.cascade.linear import Readout
from partlib.classifiers.cascade.template import peaks, window_blocks
from partlib.classifiers.protocol import Classifier
from partlib.classifiers.sampling import is_background
from partlib.scenes import Scene
from partlib.search.pyramid import Level, level_scales, pyramid

_LOWEST_FLOOR = -2.0
_SAFETY = 0.4  # new objects score lower than those that the template has learned from
_STRETCH = 5
_MOST_PER_LEVEL = 60  # so that one large, busy image cannot fill the training set


class Peaks(NamedTuple):
    """Windows on one level, in that level's pixels."""

    level: Level
    boxes: Floats
    blocks: Gray


def mine(scene: Scene, window: Shape, template: Readout, floor: float) -> Iterator[Peaks]:
    """The template's best peaks on each level that has any."""
    ratio = Classifier.scale_ratio
    widths = window[1] / ratio, max(scene.image.shape[1], window[1])
    for level in pyramid(scene.image, level_scales(window[1], widths, ratio), window):
        boxes, blocks = peaks(level.image, window, template, floor)
        most = max(_MOST_PER_LEVEL, level.image.size // 2000)
        if len(boxes) > most:
            best = np.argsort(-template(blocks)[:, 0], kind="stable")[:most]
            boxes, blocks = boxes[best], blocks[best]
        if len(boxes):
            yield Peaks(level, boxes, blocks)


def false_peaks(scenes: Sequence[Scene], window: Shape, template: Readout, floor: float) -> Gray:
    """The blocks of the peaks that are no object."""
    rows = [np.empty((0, template.weights_.shape[1]), np.uint8)]
    for scene in scenes:
        if found := list(mine(scene, window, template, floor)):
            boxes = np.concatenate([each.boxes / each.level.scale for each in found])
            rows.append(
                np.concatenate([each.blocks for each in found])[is_background(boxes, scene)]
            )
    return np.concatenate(rows)


def near_window_size(scene: Scene, window: Shape) -> Floats:
    """The objects that can be resampled to the window without aliasing."""
    return scene.boxes[areas(scene.boxes) < 4 * window[0] * window[1]]


def choose_floor(
    scenes: Sequence[Scene], window: Shape, template: Readout, density: float
) -> float:
    """The score that `density` false peaks per megapixel pass, counting all scales.

    If the objects themselves come close to that, it is lowered to let several times as many pass.
    """
    crops = (window_blocks(each.image, near_window_size(each, window), window) for each in scenes)
    safe = np.quantile(template(np.concatenate([*crops]))[:, 0], 0.05) - _SAFETY
    sample = scenes[::8]
    false = np.sort(template(false_peaks(sample, window, template, _LOWEST_FLOOR))[:, 0])[::-1]
    allowed = int(density * sum(scene.image.size for scene in sample) / 1e6)
    usual, lowest = np.append(false, _LOWEST_FLOOR).take([allowed, _STRETCH * allowed], mode="clip")
    return float(np.clip(safe, lowest, usual))
