"""One window's score taken apart: which blocks and which parts it came from."""

from dataclasses import dataclass

import numpy as np

from partlib.arrays import Floats, Gray, Ints
from partlib.base.resampling import bilinear
from partlib.classifiers.cascade.channels import CELL, CHANNELS, cell_channels
from partlib.classifiers.cascade.classifier import CascadeClassifier
from partlib.classifiers.cascade.filters import REGION, SPAN, region_starts, responses
from partlib.classifiers.cascade.template import block_count


@dataclass(frozen=True, eq=False)
class Evidence:
    """Votes are in log-odds. All of them, with `prior`, add up to the fused activation."""

    crop: Gray
    """What was judged, at the window's size."""
    block_votes: Floats
    """One per block of 8x8 pixels, shape `(rows, columns)`."""
    part_votes: Floats
    """One per part and region."""
    part_numbers: Ints
    part_boxes: Floats
    """Where in the crop each part responded most."""
    prior: float
    """The activation before any vote."""

    @property
    def activation(self) -> float:
        """The fused log-odds."""
        return float(self.prior + self.block_votes.sum() + self.part_votes.sum())


def weigh(classifier: CascadeClassifier, image: Gray, box: Floats) -> Evidence:
    """The evidence in one proposed box. The classifier's combiner must be linear."""
    window, verifier = classifier.window_, classifier.verifier_
    intercept, *slopes = classifier.combiner_.form_[0]
    worth = slopes * verifier.scales_[:2].astype(float)
    votes = worth @ verifier.weights_[:2] * classifier.describe(image, box[None])[0]
    blocks, parts = np.split(votes, [block_count(window)])
    x0, y0, x1, y1 = box
    crop = bilinear(image, x0, y0, x1, y1, window)
    corners = _best_places(crop, classifier.parts_.panels)
    return Evidence(
        crop,
        blocks.reshape(CHANNELS, window[0] // CELL // 2, -1).sum(axis=0),
        parts,
        np.arange(len(parts)) % classifier.parts_.count,
        CELL * np.hstack([corners, corners + SPAN]).astype(float),
        float(intercept + worth @ verifier.biases_[:2]),
    )


def _best_places(crop: Gray, panels: Floats) -> Ints:
    """The `x, y` of each part's best cell in each region, in the order of `describe`."""
    rows, cols = crop.shape[0] // CELL, crop.shape[1] // CELL
    channels, shape = cell_channels(crop, (0, 0), (rows, cols)), (rows, cols + 1, panels.shape[2])
    answers = np.dstack([np.resize(responses(channels, (rows, cols), p), shape) for p in panels])
    answers = answers[: rows - SPAN + 1, : cols - SPAN + 1]
    corners = []
    for top in region_starts(rows):
        for left in region_starts(cols):
            region = answers[top : top + REGION, left : left + REGION]
            y, x = np.divmod(region.reshape(-1, region.shape[2]).argmax(axis=0), region.shape[1])
            corners.append(np.column_stack([left + x, top + y]))
    return np.concatenate(corners)
