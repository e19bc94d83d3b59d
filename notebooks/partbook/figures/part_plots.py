"""Pictures of interest points, parts and features."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
from scipy.cluster.hierarchy import dendrogram, linkage

from partbook.figures.photos import draw_boxes, mark_points, panels, plot_image
from partbook.figures.style import BLUE, SKY, VERMILION, WIDTH, YELLOW
from partlib import PartClassifier
from partlib.arrays import Bools, Floats, Gray, Ints, Shape
from partlib.parts import NO_RELATION, relation

Feature = tuple[int, int, int, int]


def pasted(patches: Gray, points: Ints, shape: tuple[int, ...]) -> Gray:
    """A blank image with each patch centred on its point."""
    canvas = np.full(shape, 200, np.uint8)
    for patch, (x, y) in zip(patches, points[:, :2], strict=True):
        half = len(patch) // 2
        canvas[y - half : y + half + 1, x - half : x + half + 1] = patch
    return canvas


def first_patches(classifier: PartClassifier) -> Gray:
    """One patch to stand for each part."""
    return classifier.patches_[classifier.sizes_.cumsum() - classifier.sizes_]


def plot_gradients(drawings: Mapping[str, Gray], gradients: Sequence[Floats], side: int) -> None:
    """Square drawings, each over the gradients `gx, gy` in a square at its centre."""
    axes = plt.subplots(2, len(drawings), figsize=(WIDTH, 4.2), height_ratios=[2, 3])[1]
    reach = 1.15 * np.abs(gradients).max()
    for (above, below), name, gradient in zip(axes.T, drawings, gradients, strict=True):
        start = (len(drawings[name]) - side) // 2
        stop = start + side
        draw_boxes(plot_image(drawings[name], name, ax=above), [start, start, stop, stop])
        below.scatter(*np.array(gradient)[:, start:stop, start:stop], 14, BLUE, alpha=0.6)
        below.set(xlabel="$g_x$", xlim=(-reach, reach), ylim=(reach, -reach), aspect=1)
        below.grid(True)
    axes[1, 0].set_ylabel("$g_y$")


def plot_interest_points(rows: Sequence[tuple[Gray, Ints, Bools, Gray]]) -> None:
    """For each `crop, points, is_circle, patches`: the crop, its points by kind, their patches."""
    axes = iter(panels(len(rows), 3, rows[0][0].shape))
    for crop, points, is_circle, patches in rows:
        plot_image(crop, "(a) crop", ax=next(axes))
        ax = plot_image(crop, "(b) interest points", ax=next(axes))
        mark_points(ax, points[~is_circle], "+")
        mark_points(ax, points[is_circle], "o")
        plot_image(pasted(patches, points, crop.shape), "(c) patches", ax=next(axes))


def plot_tree(similarity: Floats, threshold: float) -> None:
    """The dendrogram of average-link clustering, and the cut that makes parts of it."""
    ax = plt.subplots(figsize=(WIDTH, 3.4))[1]
    tree = linkage(1 - similarity[np.triu_indices(len(similarity), 1)], method="average")
    links = dendrogram(tree, no_plot=True)
    distances = np.array(links["dcoord"])
    is_made = distances[:, 1] < 1 - threshold
    for some, colour, width in (is_made, BLUE, 1.0), (~is_made, "0.7", 0.5):
        ax.plot(
            np.array(links["icoord"])[some].T, 1 - distances[some].T, c=colour, lw=width, ls="-"
        )
    ax.axhline(threshold, c=VERMILION, ls="--", label=f"the cut at {threshold:.2f}")
    ax.set(xticks=[], xlabel="Patches", ylabel="Similarity at which clusters merge")
    ax.set_ylim(1, 0.98 - distances.max())
    ax.margins(x=0.01)
    ax.legend(loc="upper right")


def plot_clusters(parts: Sequence[Gray]) -> None:
    """The patches of each part in a row."""
    size, longest = parts[0].shape[1], max(map(len, parts))
    pitch = size + 2
    sheet = np.full((len(parts) * pitch, longest * pitch), 255, np.uint8)
    for row, patches in enumerate(parts):
        for col, patch in enumerate(patches):
            sheet[row * pitch :, col * pitch :][:size, :size] = patch
    ax = panels(1, 1, sheet.shape)[0]
    ax.imshow(sheet, vmin=0, vmax=255)
    ax.set_yticks(
        np.arange(len(parts)) * pitch + size / 2, [f"part {n}" for n in range(len(parts))]
    )
    ax.set(xticks=[], frame_on=False)
    ax.tick_params(length=0)


def plot_part_detection(classifier: PartClassifier, crops: Mapping[str, tuple[Gray, Ints]]) -> None:
    """For each `crop, parts`: the crop, its patches, and a member of each of those parts."""
    axes = iter(panels(len(crops), 3, next(iter(crops.values()))[0].shape))
    for name, (crop, parts) in crops.items():
        points, _, patches = classifier.find_points(crop, classifier.strength_threshold_)
        members = first_patches(classifier)[parts[:, 2]]
        plot_image(crop, name, ax=next(axes))
        plot_image(pasted(patches, points, crop.shape), f"patches: {len(points)}", ax=next(axes))
        plot_image(pasted(members, parts, crop.shape), f"parts: {len(parts)}", ax=next(axes))


def plot_pairs(crop: Gray, parts: Ints) -> None:
    """A crop with the number of each part, and a line for each pair."""
    ax = plot_image(crop)
    for pair in combinations(parts[:, :2] + 0.5, 2):
        ax.plot(*np.transpose(pair), c=SKY, ls="-", lw=1.8)
    label = {"boxstyle": "round,pad=0.2", "fc": YELLOW, "ec": "black"}
    for x, y, part in parts:
        ax.text(x + 0.5, y + 0.5, part, ha="center", va="center", bbox=label)


def plot_features(classifier: PartClassifier, features: Sequence[Feature], window: Shape) -> None:
    """Each feature in a window of its own. A pair stands at the middle of its relation's bin."""
    down, across = np.subtract(window, classifier.patch_size)
    offsets = np.argwhere(np.ones((across, 2 * down - 1))) - [0, down - 1]
    relations = np.array([relation(dx, dy, classifier.bins) for dx, dy in offsets])
    for ax, feature in zip(panels(len(features) // 4, 4, window), features, strict=True):
        part, other, number, _ = feature
        offset = [0, 0] if number == NO_RELATION else offsets[relations == number].mean(axis=0)
        points = (np.divide(window[::-1], 2) + np.outer([-0.5, 0.5], offset)).astype(int)
        picture = pasted(first_patches(classifier)[[part, other]], points, window)
        plot_image(picture, feature_name(feature), ax=ax)


def feature_name(feature: Feature) -> str:
    """A feature `part, other part, relation, occurrence` in the paper's notation, as TeX.

    >>> feature_name((3, 7, 12, 1))
    '$R_{12}^{(1)}(P_{3}, P_{7})$'
    """
    part, other, number, occurrence = feature
    if number == NO_RELATION:
        return f"$P_{{{part}}}^{{({occurrence})}}$"
    return f"$R_{{{number}}}^{{({occurrence})}}(P_{{{part}}}, P_{{{other}}})$"
