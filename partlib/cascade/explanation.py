"""A figure that says why the cascade reported a box."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from partlib.arrays import Floats, Ints, Pixels
from partlib.cascade.channels import CELL
from partlib.cascade.classifier import CascadeClassifier
from partlib.cascade.filters import REGION, SPAN, cell_patches, cut, regions
from partlib.cascade.template import Layout
from partlib.detector import Detector
from partlib.drawing import draw_boxes, show
from partlib.errors import PartlibError
from partlib.io.pictures import ImageLike, read_image

_FOR, _AGAINST = "#0072b2", "#d55e00"
_PARTS_SHOWN = 8


@dataclass(frozen=True, eq=False)
class Evidence:
    """Votes are in log-odds. All of them, with `prior`, add up to the fused activation."""

    crop: Pixels
    """What was judged, at the window's size, with its margin."""
    block_votes: Floats
    """One per block of 8x8 pixels, shape `(rows, columns)`."""
    part_votes: Floats
    """One per part and region."""
    part_numbers: Ints
    part_boxes: Floats
    """Where in the crop each part responded most."""
    prior: float
    """The activation before any vote, given the box's shape and size and its neighbours."""

    @property
    def activation(self) -> float:
        """The fused log-odds."""
        return float(self.prior + self.block_votes.sum() + self.part_votes.sum())


def explain(
    detector: Detector, image: ImageLike, rank: int = 0, widths: Sequence[float] | None = None
) -> Figure:
    """Plot one detection with its global evidence, the parts that voted, and the fused score.

    Parameters
    ----------
    detector : Detector
        A model of the `cascade` method.
    image, widths
        As for `Detector.detect`.
    rank : int
        Which detection, counting from the best as 0. Those under the threshold count too.

    Returns
    -------
    figure : matplotlib.figure.Figure
    """
    found = detector.detect(image, widths, threshold=0)
    if not 0 <= rank < len(found):
        raise PartlibError(f"there is no detection of rank {rank}: the image has {len(found)}")
    evidence = evidence_for(detector, image, rank, widths)
    title = f"The detection: {found.labels[rank]}".removesuffix(": ")
    figure, axes = plt.subplots(2, 2, figsize=(7.5, 4.8), layout="constrained")
    show(image, found.xyxy[rank], ax=axes[0, 0]).set_title(title, parse_math=False)
    _plot_sum(axes[0, 1], evidence, found.scores[rank])
    _plot_blocks(axes[1, 0], evidence)
    _plot_parts(axes[1, 1], evidence)
    return figure


def evidence_for(
    detector: Detector, image: ImageLike, rank: int, widths: Sequence[float] | None = None
) -> Evidence:
    """The evidence behind the detection of this rank."""
    classifier: Any = detector.classifier_
    is_whole = isinstance(classifier, CascadeClassifier) and classifier.stop_after == "fusion"
    if not is_whole or classifier.combiner_.degree != 1:
        raise PartlibError("only a whole 'cascade' model with a linear combiner can be explained")
    levels, (height, width, *_) = detector.levels(image, widths), read_image(image).shape
    places, classes, _, activations = detector.rank(levels, None if widths else height * width)
    chosen, leaders, _ = classifier.shortlist(levels)
    judged = [
        (at.image, box) for at, own, _ in chosen for box in classifier.verify(at.image, own)[2]
    ]
    level_image, box = judged[leaders[places[rank]]]
    evidence = weigh(classifier, level_image, box, classes[rank])
    return replace(evidence, prior=evidence.prior + activations[rank] - evidence.activation)


def weigh(classifier: CascadeClassifier, image: Pixels, box: Floats, number: int = 0) -> Evidence:
    """The evidence in one box for the class of this number. The combiner must be linear."""
    layout, features = classifier.layout, classifier.describe(image, box[None])
    votes = np.zeros(features.shape[1])
    members = classifier.judge_, classifier.verifier_
    for worth, member in zip(classifier.combiner_.form_[0, 1:], members, strict=True):
        slopes = member.slopes(features[0])[number]
        votes[: len(slopes)] += worth * slopes * features[0, : len(slopes)]
    blocks, parts = np.split(votes[:-1], [layout.blocks])
    (crop,) = cut(image, box[None], layout)
    corners = _best_places(crop, layout, classifier.filters_)
    return Evidence(
        crop,
        blocks.reshape(layout.channels, layout.cells[0] // 2, -1).sum(axis=0),
        parts,
        np.arange(len(parts)) % classifier.parts,
        CELL * np.hstack([corners, corners + SPAN]).astype(float),
        float(classifier.combiner_(classifier.weigh(features)[0])[0, number] - votes[:-1].sum()),
    )


def _best_places(crop: Pixels, layout: Layout, filters: Floats) -> Ints:
    """The `x, y` of each part's best cell in each region, in the order of `describe`."""
    answers, corners = cell_patches(crop, layout) @ filters[:-1], []
    for top, left in regions(layout.cells):
        region = answers[top : top + REGION, left : left + REGION]
        y, x = np.divmod(region.reshape(-1, region.shape[2]).argmax(axis=0), region.shape[1])
        corners.append(np.column_stack([left + x, top + y]))
    return np.concatenate(corners)


def _plot_sum(ax: Axes, evidence: Evidence, score: float) -> None:
    names = "prior", "+ global", "+ parts", "= fused"
    terms = evidence.prior, evidence.block_votes.sum(), evidence.part_votes.sum()
    values = np.array([*terms, evidence.activation])
    starts = np.r_[0, values.cumsum()[:2], 0]
    bars = ax.barh(names, values, left=starts, color=np.where(values > 0, _FOR, _AGAINST))
    ax.bar_label(bars, [f"{value:+.1f}" for value in values], padding=3)
    ax.axvline(0, color="0.3", lw=1, ls="-")
    ax.use_sticky_edges = False
    ax.margins(x=0.25)
    ax.invert_yaxis()
    ax.set(xlabel="Log-odds", title=f"Fused score {score:.4f}")


def _plot_blocks(ax: Axes, evidence: Evidence) -> None:
    show(evidence.crop // 2 + 127, ax=ax).set_title("Global evidence: for (+), against (−)")
    votes = evidence.block_votes
    y, x = (np.indices(votes.shape) + 0.5) * 2 * CELL
    size = 130 * np.abs(votes) / max(np.abs(votes).max(), 1e-9)
    for chosen, marker, colour in (votes > 0, "+", _FOR), (votes < 0, "_", _AGAINST):
        ax.scatter(x[chosen], y[chosen], size[chosen], colour, marker=marker, linewidths=2)


def _plot_parts(ax: Axes, evidence: Evidence) -> None:
    """Parts that answer in one place are shown as one, under the sum of their votes."""
    show(evidence.crop, ax=ax).set_title("Where parts voted most", pad=16)
    boxes, place = np.unique(evidence.part_boxes, axis=0, return_inverse=True)
    votes = np.bincount(place.ravel(), evidence.part_votes)
    shown: list[Floats] = []
    for index in np.argsort(-votes, kind="stable"):
        box = boxes[index]
        apart = all(np.abs(box - other).max() >= box[2] - box[0] for other in shown)
        if apart and votes[index] > 0 and len(shown) < _PARTS_SHOWN:
            shown.append(box)
            draw_boxes(ax, box, [f"{votes[index]:+.1f}"], linewidth=1)
