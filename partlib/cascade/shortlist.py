"""Which proposals to verify. In a crowded picture, those that are alike share one verdict."""

import math
from typing import NamedTuple

import numpy as np

from partlib.arrays import Floats, Ints
from partlib.classifier import joined
from partlib.search import Level, Neighbourhood, kept_and_beaten

_CROWD = 128  # fewer proposals are all verified, which is a little more accurate
_PIXELS_PER_VERDICT = 4000  # searching this many takes as long as verifying one box
_ALIKE = Neighbourhood(-1, -1, overlap=0.65, veto=False, of_larger=True)

Proposals = list[tuple[Level, Floats, Floats]]
"""Each level, with boxes on it and their scores."""


class Shortlist(NamedTuple):
    """The proposals to verify, and how the others follow them."""

    chosen: Proposals
    leaders: Ints
    """For every proposal, which of the chosen ones stands for it."""
    lags: Floats
    """By how much it scored less than that one."""


def shortlist(proposed: Proposals, may_share: bool) -> Shortlist:
    """All proposals, or only the best of each group if verifying would take most of the time."""
    boxes, scores = joined([(level.scale, boxes, scores) for level, boxes, scores in proposed])
    pixels = sum(math.prod(level.image.shape[:2]) for level, _, _ in proposed)
    if not may_share or len(boxes) <= max(_CROWD, pixels / _PIXELS_PER_VERDICT):
        return Shortlist(proposed, np.arange(len(boxes)), np.zeros(len(boxes)))
    _, leaders = kept_and_beaten(boxes, scores, _ALIKE)
    leads = leaders == np.arange(len(boxes))
    by_level = np.split(leads, np.cumsum([len(own) for _, own, _ in proposed[:-1]], dtype=int))
    chosen = [
        (level, own_boxes[is_chosen], own_scores[is_chosen])
        for (level, own_boxes, own_scores), is_chosen in zip(proposed, by_level, strict=True)
    ]
    return Shortlist(chosen, leads.cumsum()[leaders] - 1, scores[leaders] - scores)
