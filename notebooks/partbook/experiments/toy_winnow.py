"""One Winnow unit on its own, watched as it learns."""

from collections.abc import Iterator

import numpy as np

from partlib.arrays import Bools, Floats
from partlib.classifiers.snow import Snow, winnow


def winnow_steps(examples: Bools, labels: Bools) -> Iterator[tuple[Floats, bool]]:
    """After each row of `examples`: the weights, and whether the row was a mistake.

    The rule is SNoW's own, with every feature linked from the start and none always on.
    """
    snow = Snow()
    rule = snow.promotion, snow.demotion, snow.threshold, snow.initial_weight
    weights = np.full(examples.shape[1], snow.initial_weight)
    for example, label in zip(examples, labels, strict=True):
        active, before = np.flatnonzero(example), weights.copy()
        winnow(weights, active, np.array([0, len(active)]), np.array([label]), *rule, 1, 0)
        yield weights.copy(), bool((weights != before).any())
