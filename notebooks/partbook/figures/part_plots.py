"""Pictures of interest points, parts and features. All but the tree show photographs."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from scipy.cluster.hierarchy import dendrogram

from partbook.figures.photos import plot_image
from partbook.figures.style import BLUE, SKY, VERMILION, WIDTH, YELLOW
from partlib import PartClassifier
from partlib.arrays import Floats, Gray, Ints

Feature = tuple[int, int, int, int]

_OUTLINE = [withStroke(linewidth=3.2, foreground="black")]


def panels(rows: int, columns: int, shape: tuple[int, ...]) -> list[Axes]:
    """Axes, row by row, for titled images of one shape that together fill the page's width."""
    height = rows * (WIDTH / columns * shape[0] / shape[1] + 0.32)
    return list(plt.subplots(rows, columns, figsize=(WIDTH, height), squeeze=False)[1].flat)


def mark_points(ax: Axes, points: Ints, marker: str = "+", size: float = 9) -> None:
    """Mark the pixels at rows of `x, y`."""
    x, y = points[:, :2].T + 0.5
    ax.plot(x, y, marker, c=YELLOW, mfc="none", ms=size, mew=1.5, path_effects=_OUTLINE)


def pasted(patches: Sequence[Gray] | Gray, points: Ints, shape: tuple[int, ...]) -> Gray:
    """A blank image with each patch centred on its point."""
    canvas = np.full(shape, 200, np.uint8)
    for patch, (x, y) in zip(patches, points[:, :2], strict=True):
        half = len(patch) // 2
        canvas[y - half : y + half + 1, x - half : x + half + 1] = patch
    return canvas


def plot_interest_points(classifier: PartClassifier, crops: Gray) -> None:
    """For each prepared crop: itself, its points by kind, and their patches."""
    axes = iter(panels(len(crops), 3, crops.shape[1:]))
    for crop in crops:
        points = classifier.points(crop)
        is_circle = classifier.operator.fit_points(crop, points)[1]
        plot_image(crop, "(a) crop", ax=next(axes))
        ax = plot_image(crop, "(b) interest points", ax=next(axes))
        mark_points(ax, points[~is_circle], "+")
        mark_points(ax, points[is_circle], "o")
        patches = pasted(classifier.patches(crop, points), points, crop.shape)
        plot_image(patches, "(c) patches", ax=next(axes))


def plot_part_detection(classifier: PartClassifier, crops: Gray, names: Sequence[str]) -> None:
    """For each prepared crop: itself, its patches, and a member of each part that they match."""
    axes = iter(panels(len(crops), 3, crops.shape[1:]))
    for crop, name in zip(crops, names, strict=True):
        points, parts = classifier.points(crop), classifier.find_parts(crop)
        own = pasted(classifier.patches(crop, points), points, crop.shape)
        members = [classifier.vocabulary_.part(part)[0] for part in parts[:, 2]]
        plot_image(crop, name, ax=next(axes))
        plot_image(own, f"patches: {len(points)}", ax=next(axes))
        plot_image(pasted(members, parts, crop.shape), f"parts: {len(parts)}", ax=next(axes))


def plot_pairs(crop: Gray, parts: Ints) -> None:
    """A crop with the number of each part, and a line for each pair."""
    ax = plot_image(crop, ax=plt.subplots(figsize=(6, 2.5))[1])
    for index, (x, y, part) in enumerate(parts):
        for u, v, _ in parts[index + 1 :]:
            ax.plot([x + 0.5, u + 0.5], [y + 0.5, v + 0.5], c=SKY, ls="-", lw=1.3)
        label = {"boxstyle": "round,pad=0.2", "fc": YELLOW, "ec": "black"}
        ax.text(x + 0.5, y + 0.5, part, ha="center", va="center", bbox=label)


def plot_clusters(vocabulary: PartClassifier, count: int) -> None:
    """The largest parts, one to a row."""
    size, longest = vocabulary.patches_.shape[1], len(vocabulary.part(0))
    pitch = size + 2
    sheet = np.full((count * pitch, longest * pitch), 255, np.uint8)
    for row in range(count):
        for col, patch in enumerate(vocabulary.part(row)):
            sheet[row * pitch :, col * pitch :][:size, :size] = patch
    ax = plt.subplots(figsize=(min(WIDTH, 0.36 * longest + 0.8), 0.36 * count + 0.2))[1]
    ax.imshow(sheet, vmin=0, vmax=255)
    ax.set_yticks(np.arange(count) * pitch + size / 2, [f"part {n}" for n in range(count)])
    ax.set(xticks=[], frame_on=False)
    ax.tick_params(length=0)


def plot_tree(tree: Floats, threshold: float) -> None:
    """A `Vocabulary.merge_tree` on an axis of similarity, and the cut that makes parts of it."""
    ax = plt.subplots(figsize=(WIDTH, 3.4))[1]
    links = dendrogram(tree, no_plot=True)
    for places, distances in zip(links["icoord"], links["dcoord"], strict=True):
        colour, width = (BLUE, 1.0) if distances[1] < 1 - threshold else ("0.7", 0.5)
        ax.plot(places, 1 - np.array(distances), c=colour, lw=width, ls="-")
    ax.axhline(threshold, c=VERMILION, ls="--", label=f"the cut at {threshold:.2f}")
    ax.set(xticks=[], xlabel="Patches", ylabel="Similarity at which clusters merge")
    ax.set_ylim(1, 0.98 - tree[:, 2].max())
    ax.margins(x=0.01)
    ax.legend(loc="upper right")


def plot_features(classifier: PartClassifier, features: Sequence[Feature], columns: int) -> None:
    """Each feature in a window of its own. A pair stands at the middle of its relation's bin."""
    window, table, margin = classifier.window_, classifier.relation_table_, classifier.margin
    table = table[2 * margin : len(table) - 2 * margin, : window[1] - 2 * margin]
    axes = panels(len(features) // columns, columns, window)
    for ax, feature in zip(axes, features, strict=True):
        parts, offset = [feature.part], np.zeros(2)
        if feature.relation >= 0:
            down, across = np.nonzero(table == feature.relation)
            offset = np.array([across.mean(), down.mean() - len(table) // 2])
            parts.append(feature.other)
        points = (np.array(window[::-1]) / 2 + np.outer([-0.5, 0.5], offset)).astype(int)
        members = [classifier.vocabulary_.part(part)[0] for part in parts]
        plot_image(pasted(members, points[: len(parts)], window), ax=ax)
        ax.set_title(feature_name(feature))


def feature_name(feature: Feature) -> str:
    """A feature in the paper's notation, as TeX.

    >>> feature_name(Feature(part=3, other=7, relation=12, occurrence=1))
    '$R_{12}^{(1)}(P_{3}, P_{7})$'
    """
    part, other, relation, occurrence = feature
    if relation < 0:
        return f"$P_{{{part}}}^{{({occurrence})}}$"
    return f"$R_{{{relation}}}^{{({occurrence})}}(P_{{{part}}}, P_{{{other}}})$"
