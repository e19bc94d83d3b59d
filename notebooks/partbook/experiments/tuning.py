"""The same tuning for the part detector and for the baseline that shares its learner."""

from typing import TypeVar

import numpy as np

from partbook.experiments.runs import run, train
from partlib import PartClassifier
from partlib.datasets import training_crops
from partlib.parts import PixelClassifier
from partlib.validation import hold_out

CYCLES = 2, 5, 10
_SPLITS = range(2)

Tuned = TypeVar("Tuned", PartClassifier, PixelClassifier)


def tuned_on_validation(classifier: Tuned) -> tuple[Tuned, dict[int, float]]:
    """The classifier with its best number of passes, and the best F-measure that each gives.

    They are tried on scenes pasted together from held-out training crops.
    """
    crops = training_crops()
    splits = [hold_out(*crops, random_state=seed) for seed in _SPLITS]
    scores = {}
    for cycles in CYCLES:
        variant = classifier.untrained().set_params(snow__cycles=cycles)
        runs = [run(train(variant, [0], split[:2])[0], split[2]) for split in splits]
        scores[cycles] = float(np.mean([each.evaluation.curve().best_f_measure for each in runs]))
    best = max(scores, key=scores.__getitem__)
    return classifier.untrained().set_params(snow__cycles=best), scores
