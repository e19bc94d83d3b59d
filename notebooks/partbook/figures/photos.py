"""Plots of pictures: boxes, patches and activation maps. Tag their cells `photo`."""

import math
from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike
from skimage.util import montage

from partbook.experiments.runs import Run
from partbook.figures.style import BOXES, WIDTH
from partlib.arrays import Floats, Gray
from partlib.boxes import as_boxes
from partlib.search import Grid

_OUTLINE = [withStroke(linewidth=3.2, foreground="black")]


def plot_image(image: Gray, title: str = "", *, ax: Axes | None = None) -> Axes:
    """An image on axes in box coordinates: pixel `(0, 0)` spans 0 to 1 each way."""
    height, width = image.shape
    ax = ax or plt.subplots(figsize=(4.5, 4.5 * height / width + 0.3))[1]
    ax.imshow(image, cmap="gray", vmin=0, vmax=255, extent=(0, width, height, 0))
    ax.set_title(title)
    ax.set_axis_off()
    return ax


def draw_boxes(ax: Axes, boxes: ArrayLike, kind: str = "correct") -> None:
    """Boxes that are `"correct"` (solid), `"false"` (broken) or `"missed"` (dotted)."""
    colour, dashes = BOXES[kind]
    for x0, y0, x1, y1 in as_boxes(boxes):
        box = Rectangle((x0, y0), x1 - x0, y1 - y0, fill=False, ec=colour, ls=dashes, lw=1.8)
        box.set(path_effects=_OUTLINE, clip_on=False, in_layout=False)
        ax.add_artist(box)


def plot_detections(run: Run, number: int, *, ax: Axes | None = None) -> None:
    """One test image with its correct and false detections, and the objects that were missed."""
    ax = plot_image(run.benchmark.images[number], f"image {number}", ax=ax)
    taken, boxes = run.evaluation.matches[number], run.found[number].xyxy
    draw_boxes(ax, np.delete(run.benchmark.truth[number], taken[taken >= 0], axis=0), "missed")
    draw_boxes(ax, boxes[taken < 0], "false")
    draw_boxes(ax, boxes[taken >= 0], "correct")


def plot_gallery(run: Run, numbers: Sequence[int], columns: int = 3) -> None:
    """`plot_detections` for several images, over one legend. Pass `run.at(threshold)`."""
    rows = max(math.ceil(len(numbers) / columns), 1)
    size = WIDTH, rows * (0.62 * WIDTH / columns + 0.25) + 0.3
    figure, axes = plt.subplots(rows, columns, figsize=size, squeeze=False)
    for ax in axes.flat:
        ax.set_axis_off()
    for ax, number in zip(axes.flat, numbers, strict=False):
        plot_detections(run, number, ax=ax)
    keys = [
        Line2D([], [], color=colour, ls=dashes, lw=1.8, label=kind, path_effects=[*_OUTLINE])
        for kind, (colour, dashes) in BOXES.items()
    ]
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys))


def plot_mosaic(patches: ArrayLike, columns: int = 25, *, ax: Axes | None = None) -> None:
    """Equal-sized patches in rows. Unless they are 8-bit, each is stretched from black to white."""
    tiles = np.asarray(patches)
    if tiles.dtype != np.uint8:
        tiles = tiles - tiles.min(axis=(1, 2), keepdims=True)
        tiles = 255 * tiles / np.maximum(tiles.max(axis=(1, 2), keepdims=True), 1e-12)
    shape = math.ceil(len(tiles) / columns), columns
    sheet = montage(tiles, fill=255, grid_shape=shape, padding_width=1 + tiles.shape[2] // 50)
    height = WIDTH * sheet.shape[0] / sheet.shape[1] + 0.1
    plot_image(sheet, ax=ax or plt.subplots(figsize=(WIDTH, height))[1])


def plot_activations(
    image: Gray,
    grid: Grid,
    values: Floats,
    title: str = "",
    *,
    limits: tuple[float, float] = (0, 1),
    ax: Axes | None = None,
) -> QuadMesh:
    """Each window's value at its centre, over the paled image. Returns what a colour bar needs."""
    ax = plot_image(image // 3 + 170, title, ax=ax)
    edges = []
    for starts, side in zip((grid.rows, grid.cols), grid.window, strict=True):
        centres = starts + side / 2
        edges.append(np.r_[centres[0] - 1, (centres[1:] + centres[:-1]) / 2, centres[-1] + 1])
    low, high = limits
    mesh = ax.pcolormesh(
        *edges[::-1], np.clip(values, low, high), cmap="magma", vmin=low, vmax=high
    )
    ax.set(xlim=(0, image.shape[1]), ylim=(image.shape[0], 0))
    return mesh
