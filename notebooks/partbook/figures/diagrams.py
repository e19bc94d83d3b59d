"""Drawings of the 2004 paper's definitions."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.patches import FancyBboxPatch, Rectangle

from partbook.figures.style import BLUE, GREY, SKY, VERMILION, WIDTH
from partlib.arrays import Floats, Ints
from partlib.boxes import centres, sizes
from partlib.evaluation.criteria import UNACCEPTED, Criterion
from partlib.search import Grid


def plot_stages(stages: Mapping[str, tuple[str, str, str]]) -> None:
    """Boxes from left to right: for each title, what goes in, what is done and what comes out."""
    ax = plt.subplots(figsize=(WIDTH, 2.5))[1]
    arrow = {"arrowstyle": "-|>", "color": GREY, "shrinkA": 0, "shrinkB": 0}
    for x, (title, (given, work, result)) in enumerate(stages.items()):
        box = FancyBboxPatch((x - 0.38, -0.4), 0.76, 0.8, boxstyle="round,pad=0.03")
        box.set(facecolor=(SKY, 0.2), edgecolor=BLUE, linestyle="-")
        ax.add_patch(box)
        ax.text(x, 0.25, f"{x + 1}. {title}", ha="center", va="center", weight="bold", size=9)
        ax.text(x, -0.12, work, ha="center", va="center", size=9)
        ax.text(x, 0.72, given, ha="center", va="bottom", style="italic", size=9)
        ax.text(x, -0.72, result, ha="center", va="top", style="italic", size=9)
        ax.annotate("", (x, 0.44), (x, 0.68), arrowprops=arrow)
        ax.annotate("", (x, -0.68), (x, -0.44), arrowprops=arrow)
        if x:
            ax.annotate("", (x - 0.41, 0), (x - 0.59, 0), arrowprops=arrow)
    ax.set(xlim=(-0.45, len(stages) - 0.55), ylim=(-1.05, 1.05))
    ax.set_axis_off()


def plot_relations(table: Ints, reach: tuple[int, int]) -> None:
    """A `Relations.table` with each bin's number, and how far down and across a window reaches."""
    ax = plt.subplots(figsize=(3.9, 5.6))[1]
    half = len(table) // 2
    dy, dx = np.mgrid[-half : half + 1, : table.shape[1]]
    shown = np.hypot(dx, dy) <= half
    shades = np.where(shown, (table + table // 4) % 2, np.nan)
    ax.pcolormesh(dx, dy, shades, cmap="Blues", vmin=-0.4, vmax=2.6)
    for relation in np.unique(table):
        inside = shown & (table == relation)
        ax.text(dx[inside].mean(), dy[inside].mean(), relation, ha="center", va="center", size=9)
    limit = Rectangle((0, -reach[0]), reach[1], 2 * reach[0], fill=False, ec=VERMILION, ls="--")
    ax.add_patch(limit)
    ax.plot(0, 0, "o", c="black", clip_on=False)
    ax.set(xlabel="Pixels to the right", ylabel="Pixels down", aspect=1, ylim=(half, -half))


def plot_criterion(criterion: Criterion, truth: Floats, grid: Grid) -> None:
    """One true window, the centres of a grid's windows, and those that the criterion accepts."""
    ax = plt.subplots(figsize=(6, 3.1))[1]
    (width, height), origin = sizes(truth)[0], centres(truth)[0]
    x, y = (centres(grid.boxes()) - origin).T
    accepted = criterion(grid.boxes(), truth)[:, 0] > UNACCEPTED
    turn = np.linspace(0, 2 * np.pi, 200)
    frame = Rectangle((-width / 2, -height / 2), width, height, fill=False, label="true window")
    ax.add_patch(frame)
    ax.plot(width / 4 * np.cos(turn), height / 4 * np.sin(turn), c=VERMILION, label="ellipse")
    ax.scatter(x[accepted], y[accepted], 12, BLUE, label="correct centre", zorder=3)
    ax.scatter(x[~accepted], y[~accepted], 2, "0.6", label="false centre")
    ax.set(xlabel="$j - j^*$ (pixels across)", ylabel="$i - i^*$ (pixels down)", aspect=1)
    ax.invert_yaxis()
    ax.figure.legend(loc="outside lower center", ncols=4, handlelength=1.5)
