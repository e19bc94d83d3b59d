"""Pictures of activation maps, and of the two searches at work on them."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.patches import Rectangle

from partbook.figures.part_plots import first_patches, pasted
from partbook.figures.photos import (
    draw_boxes,
    mark_points,
    panels,
    plot_activations,
    plot_image,
    plot_mosaic,
)
from partbook.figures.style import GREEN
from partlib import PartClassifier
from partlib.arrays import Floats, Gray, Ints
from partlib.boxes import centres
from partlib.search import Grid, Level, Neighbourhood


def plot_idea(classifier: PartClassifier, scene: Gray, boxes: Floats) -> None:
    """From a scene to its detections in six steps, lettered large enough for a phone."""
    image, known = classifier.prepare(scene), first_patches(classifier)
    points = classifier.find_points(image, classifier.strength_threshold_).places
    parts, grid = classifier.find_parts(image), classifier.grid(image)
    activations = classifier.confidence(classifier.activation_map(image, grid))
    axes = panels(3, 2, (scene.shape[0] + 10, scene.shape[1]))
    plot_image(scene, "1. A scene", ax=axes[0])
    mark_points(plot_image(scene, "2. Its interest points", ax=axes[1]), points, size=11)
    plot_mosaic(known[:32], columns=8, ax=axes[2])
    axes[2].set_title("3. Parts learned from cars")
    plot_image(pasted(known[parts[:, 2]], parts, image.shape), "4. Those found here", ax=axes[3])
    plot_activations(scene, grid, activations, "5. Where they make a car", ax=axes[4])
    draw_boxes(plot_image(scene, "6. The peaks, as boxes", ax=axes[5]), boxes)
    for ax in axes:
        ax.title.set_fontsize(17)


def plot_map_to_boxes(image: Gray, grid: Grid, scores: Floats, least: float, boxes: Floats) -> None:
    """An image, its activation map, the map above a threshold, and the detections."""
    axes = panels(2, 2, image.shape)
    plot_image(image, "image", ax=axes[0])
    _colour_bar(plot_activations(image, grid, scores, "activation map", ax=axes[1]), axes)
    strong = np.where(scores >= least, scores, 0)
    plot_activations(image, grid, strong, f"after a threshold of {least}", ax=axes[2])
    draw_boxes(plot_image(image, "detections", ax=axes[3]), boxes)


def plot_suppression(
    image: Gray, grid: Grid, scores: Floats, kept: Floats, neighbourhood: Neighbourhood
) -> None:
    """The map with each detection and its neighbourhood in pixels, and the map without those."""
    size, left = np.array([neighbourhood.width, neighbourhood.height]), scores.copy()
    axes = panels(1, 2, image.shape)
    plot_activations(image, grid, scores, "detections and their neighbourhoods", ax=axes[0])
    draw_boxes(axes[0], kept)
    for centre in centres(kept):
        axes[0].add_artist(Rectangle(centre - size / 2, *size, fill=False, ec=GREEN, ls="--", lw=2))
        left.flat[(np.abs(centres(grid.boxes()) - centre) <= size / 2).all(axis=1)] = 0
    _colour_bar(plot_activations(image, grid, left, "what lies outside them", ax=axes[1]), axes)


def plot_elimination(image: Gray, grid: Grid, steps: Sequence[tuple[Floats, Ints, Floats]]) -> None:
    """A row for each step's `box, parts, map`: the parts that are left, beside their map."""
    axes = panels(len(steps), 2, image.shape)
    for left, right, (box, parts, scores) in zip(axes[::2], axes[1::2], steps, strict=True):
        mark_points(plot_image(image, f"parts left: {len(parts)}", ax=left), parts, "s", 6)
        draw_boxes(left, box)
        mesh = plot_activations(image, grid, scores, f"highest: {scores.max():.3f}", ax=right)
    _colour_bar(mesh, axes)


def plot_pyramid(levels: Sequence[Level], grids: Sequence[Grid], maps: Sequence[Floats]) -> None:
    """Each level's map at its true size, with its best window."""
    height, width = levels[0].image.shape
    axes = panels(-(-len(levels) // 3), 3, (height, width))
    for ax in axes:
        ax.set_axis_off()
    for ax, level, grid, scores in zip(axes, levels, grids, maps, strict=False):
        mesh = plot_activations(level.image, grid, scores, f"scale {level.scale:.2f}", ax=ax)
        draw_boxes(ax, grid.boxes()[scores.argmax()] if scores.any() else [])
        ax.set(xlim=(0, width), ylim=(height, 0))
        ax.title.set(x=0, ha="left")
    _colour_bar(mesh, axes)


def _colour_bar(mesh: QuadMesh, axes: list[Axes]) -> None:
    plt.gcf().colorbar(mesh, ax=axes, label="Activation", shrink=0.8, fraction=0.03)
