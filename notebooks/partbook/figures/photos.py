"""Plots of pictures: boxes, patches and activation maps. Tag their cells `photo`."""

import math
from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike
from skimage.util import montage

from partbook.experiments.runs import Run
from partbook.figures.style import BOXES, WIDTH, YELLOW
from partlib import drawing, show
from partlib.arrays import Floats, Gray, Ints
from partlib.search import Grid

_OUTLINE = [withStroke(linewidth=3.2, foreground="black")]
_TALLEST = 4.2  # inches


def panels(rows: int, columns: int, shape: tuple[int, ...]) -> list[Axes]:
    """Axes, row by row, for titled images of one shape that together fill the page's width."""
    height = rows * (min(WIDTH / columns * shape[0] / shape[1], _TALLEST) + 0.32)
    return list(plt.subplots(rows, columns, figsize=(WIDTH, height), squeeze=False)[1].flat)


def plot_image(image: Gray, title: str = "", *, ax: Axes | None = None) -> Axes:
    """`partlib.show` with a title, and by default in a figure of the page's width."""
    ax = show(image, ax=ax or panels(1, 1, image.shape)[0])
    ax.set_title(title)
    return ax


def draw_boxes(
    ax: Axes, boxes: ArrayLike, kind: str = "correct", names: Sequence[str] = ()
) -> None:
    """Boxes that are `"correct"` (solid), `"false"` (broken) or `"missed"` (dotted)."""
    colour, dashes = BOXES[kind]
    drawing.draw_boxes(ax, boxes, names, color=colour, linestyle=dashes)


def mark_points(ax: Axes, points: Ints, marker: str = "+", size: float = 9) -> None:
    """Mark the pixels at rows of `x, y`."""
    x, y = points[:, :2].T + 0.5
    ax.plot(x, y, marker, c=YELLOW, mfc="none", ms=size, mew=1.5, path_effects=_OUTLINE)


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
    box_legend(figure)


def box_legend(figure: Figure) -> None:
    """The three kinds of box, under the figure."""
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
    plot_image(sheet.astype(np.uint8), ax=ax or plt.subplots(figsize=(WIDTH, height))[1])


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
