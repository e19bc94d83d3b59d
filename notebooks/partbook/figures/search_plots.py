"""Pictures of activation maps, and of the two searches at work on them."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.patches import Rectangle

from partbook.figures.part_plots import mark_points, panels
from partbook.figures.photos import draw_boxes, plot_activations, plot_image
from partbook.figures.style import GREEN
from partlib import WindowClassifier
from partlib.arrays import Floats, Gray, Ints
from partlib.boxes import centres
from partlib.search import Grid, Level


def plot_map_to_boxes(image: Gray, grid: Grid, scores: Floats, least: float, boxes: Floats) -> None:
    """An image, its activation map, the map above a threshold, and the detections."""
    axes = panels(2, 2, image.shape)
    plot_image(image, "image", ax=axes[0])
    _colour_bar(plot_activations(image, grid, scores, "activation map", ax=axes[1]), axes)
    strong = np.where(scores >= least, scores, 0)
    plot_activations(image, grid, strong, f"after a threshold of {least}", ax=axes[2])
    draw_boxes(plot_image(image, "detections", ax=axes[3]), boxes)


def plot_suppression(
    classifier: WindowClassifier, image: Gray, scores: Floats, kept: Floats
) -> None:
    """Before each detection and at the end: the map, less the neighbourhoods used up so far."""
    grid, left = classifier.grid(image), scores.copy()
    size = np.multiply(classifier.neighbourhood[:2], grid.window[::-1])
    axes = panels(1, len(kept) + 1, image.shape)
    for step, (ax, centre) in enumerate(zip(axes, centres(kept), strict=False), 1):
        plot_activations(image, grid, left, f"detection {step}", ax=ax)
        draw_boxes(ax, kept[step - 1])
        ax.add_artist(Rectangle(centre - size / 2, *size, fill=False, ec=GREEN, ls="--", lw=2))
        left.flat[(np.abs(centres(grid.boxes()) - centre) <= size / 2).all(axis=1)] = 0
    _colour_bar(plot_activations(image, grid, left, "what remains", ax=axes[-1]), axes)


def plot_elimination(image: Gray, grid: Grid, steps: Sequence[tuple[Ints, Floats, Floats]]) -> None:
    """A column for each step's `parts, map, box`: the parts that are left, over their map."""
    axes = panels(2, len(steps), image.shape)
    for step, (parts, scores, box) in enumerate(steps):
        above, below = axes[step], axes[len(steps) + step]
        mark_points(plot_image(image, f"parts left: {len(parts)}", ax=above), parts, "s", 4)
        draw_boxes(above, box)
        mesh = plot_activations(image, grid, scores, f"highest: {scores.max():.3f}", ax=below)
    _colour_bar(mesh, axes)


def plot_pyramid(
    classifier: WindowClassifier, levels: Sequence[Level], maps: Sequence[Floats]
) -> None:
    """Each level's map at its true size, with its best window."""
    height, width = levels[0].image.shape
    axes = panels(-(-len(levels) // 2), 2, (height, width))
    for ax, level, scores in zip(axes, levels, maps, strict=False):
        grid = classifier.grid(level.image)
        mesh = plot_activations(level.image, grid, scores, f"scale {level.scale:.2f}", ax=ax)
        draw_boxes(ax, grid.boxes()[scores.argmax()] if scores.any() else [])
        ax.set(xlim=(0, width), ylim=(height, 0))
        ax.title.set(x=0, ha="left")
    _colour_bar(mesh, axes)


def _colour_bar(mesh: QuadMesh, axes: list[Axes]) -> None:
    plt.gcf().colorbar(mesh, ax=axes, label="Activation", shrink=0.8, fraction=0.03)
