"""Holding examples out of training, and choosing the threshold on them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from partlib.arrays import Floats, Gray, Ints
from partlib.cascade.collage import collages
from partlib.datasets import Benchmark
from partlib.estimator import Estimator
from partlib.evaluation.criteria import Ellipse, Ellipsoid
from partlib.evaluation.matching import Evaluation
from partlib.scenes import Scene

UNVALIDATED_THRESHOLD = 0.9
_PRIOR_OBJECTS = 20  # it takes this many held-out objects to outweigh that value
_EDGE = 1e-9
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


@dataclass(kw_only=True, eq=False)
class Validation(Estimator):
    """How a twin of the model, trained without the held-out examples, did on them.

    The threshold was chosen on the same examples, so `correct` and `false` flatter a little.
    """

    images: int
    objects: int
    correct: int
    false: int
    average_precision: float
    """At an intersection over union of 0.5."""
    composed: bool
    """Whether the images were pasted together from crops."""

    @classmethod
    def of(cls, evaluation: Evaluation, threshold: float, composed: bool) -> Self:
        """The summary of an evaluation at a threshold."""
        counts = evaluation.at(threshold)
        return cls(
            images=len(evaluation.objects),
            objects=counts.objects,
            correct=counts.correct,
            false=counts.false,
            average_precision=evaluation.curve().average_precision,
            composed=composed,
        )


def choose_threshold(evaluation: Evaluation) -> float:
    """The middle, in log-odds, of the thresholds that come within a point of the best F-measure.

    The best threshold itself sits on the edge of one example, where the next one falls off.
    With few objects to go by, the choice leans toward `UNVALIDATED_THRESHOLD`.
    """
    curve = evaluation.curve()
    if curve.best_f_measure == 0:
        return UNVALIDATED_THRESHOLD
    log_odds = _log_odds(curve.thresholds)
    # Each count holds down to the next score; the last one, down to a clear "no".
    log_odds = np.append(log_odds, -abs(log_odds[-1]))
    good = np.flatnonzero(curve.f_measure >= curve.best_f_measure - 0.01)
    high, low = log_odds[good[0]], log_odds[good[-1] + 1]
    usual = _log_odds(UNVALIDATED_THRESHOLD)
    chosen = np.average([(low + high) / 2, usual], weights=[curve.objects, _PRIOR_OBJECTS])
    return float(1 / (1 + np.exp(-round(chosen, 2))))


def _log_odds(scores: ArrayLike) -> Floats:
    inside = np.clip(scores, _EDGE, 1 - _EDGE)
    return np.log(inside / (1 - inside))
