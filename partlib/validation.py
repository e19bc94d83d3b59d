"""Holding examples out of training, and choosing the threshold on them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from partlib.arrays import Gray, Ints
from partlib.cascade.augmentation import collages
from partlib.datasets import Benchmark
from partlib.errors import PartlibError
from partlib.estimator import Estimator
from partlib.evaluation.criteria import Ellipse, Ellipsoid
from partlib.evaluation.matching import Evaluation
from partlib.scenes import Scene

UNVALIDATED_THRESHOLD = 0.9
_PRIOR_OBJECTS = 20  # it takes this many held-out objects to outweigh that value
_EDGE = 1e-9
_HELD_OUT_SHARE = 0.2
_FEWEST_CROPS = 10  # of each class, for a fifth of them to be worth holding out
_RUN = 10  # neighbours in a collection are often frames of one video, so they are held out together


def split_off(count: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Indices to train on, and about a fifth to hold out, in runs of consecutive examples."""
    runs = np.arange(count) // max(min(_RUN, count // 25), 1)
    drawn = rng.permutation(runs[-1] + 1)[: round(_HELD_OUT_SHARE * (runs[-1] + 1))]
    is_held = np.isin(runs, drawn)
    return np.flatnonzero(~is_held), np.flatnonzero(is_held)


def split_scenes(scenes: list[Scene], rng: np.random.Generator) -> tuple[list[Scene], list[Scene]]:
    """Scenes to train on and to hold out. Both have objects, and the first have every class."""
    shown = [scene for scene in scenes if len(scene.boxes)]
    if len(shown) < 3:
        raise PartlibError("too few images have objects to hold any out")
    kept, held = [], []
    for group in filter(None, [shown, [scene for scene in scenes if not len(scene.boxes)]]):
        keep, hold = split_off(len(group), rng)
        kept += [group[index] for index in keep]
        held += [group[index] for index in hold]
    known = {name for scene in kept for name in scene.labels}
    kept += [scene for scene in held if not known.issuperset(scene.labels)]
    held = [scene for scene in held if known.issuperset(scene.labels)]
    if not any(len(scene.boxes) for scene in held):
        raise PartlibError("every image is needed to learn its classes")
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
    if min(len(positives), len(negatives)) < _FEWEST_CROPS:
        raise PartlibError("there are too few crops to hold any out")
    rng = np.random.default_rng(random_state)
    kept_positives, held_positives = split_off(len(positives), rng)
    kept_negatives, held_negatives = split_off(len(negatives), rng)
    objects = positives[np.tile(held_positives, repeats)]
    scenes = list(collages(objects, negatives[held_negatives], rng, scales))
    images, truth = [scene.image for scene in scenes], [scene.boxes for scene in scenes]
    widths = scales[0] * positives.shape[2], scales[1] * positives.shape[2]
    criterion = Ellipse() if scales[0] == scales[1] else Ellipsoid()
    validation = Benchmark("validation scenes", images, truth, widths, criterion)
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
    """At an intersection over union of 0.5, as the mean over classes."""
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
            average_precision=evaluation.average_precision,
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
    log_odds = scipy.special.logit(curve.thresholds.clip(_EDGE, 1 - _EDGE))
    # Each count holds down to the next score; the last one, down to a clear "no".
    log_odds = np.append(log_odds, -abs(log_odds[-1]))
    good = np.flatnonzero(curve.f_measure >= curve.best_f_measure - 0.01)
    high, low = log_odds[good[0]], log_odds[good[-1] + 1]
    usual = scipy.special.logit(UNVALIDATED_THRESHOLD)
    chosen = np.average([(low + high) / 2, usual], weights=[curve.objects, _PRIOR_OBJECTS])
    return float(scipy.special.expit(round(chosen, 2)))
