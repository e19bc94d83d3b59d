"""Drawings of the 2004 paper's definitions, and of ours."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.patches import FancyBboxPatch, Rectangle, Wedge

from partbook.experiments.statistics import Estimate
from partbook.figures.style import BLUE, GREY, SKY, VERMILION, WIDTH
from partlib.arrays import Bools, Floats
from partlib.boxes import centres, sizes
from partlib.parts.features import relation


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


def plot_relations(bins: tuple[float, int, int], reach: tuple[int, int]) -> None:
    """Each relation's cell with its number, and how far down and across a window reaches."""
    ax = plt.subplots(figsize=(WIDTH, 5))[1]
    step, distances, directions = bins
    turn, radius = 180 / directions, step * distances
    for ring, sector in np.ndindex(distances, directions):
        start, shade = sector * turn - 90, (SKY, 0.2 + 0.35 * ((ring + sector) % 2))
        ax.add_patch(Wedge((0, 0), (ring + 1) * step, start, start + turn, width=step, fc=shade))
        middle = (ring + 0.6) * step * np.exp(1j * np.radians(start + turn / 2))
        number = relation(round(middle.real), round(middle.imag), bins)
        ax.text(middle.real, middle.imag, str(number), ha="center", va="center", size=9)
    limit = Rectangle((0, -reach[0]), reach[1], 2 * reach[0], fill=False, ec=VERMILION, ls="--")
    ax.add_patch(limit)
    ax.plot(0, 0, "o", c="black", clip_on=False)
    ax.set(xlabel="Pixels to the right", ylabel="Pixels down", aspect=1)
    ax.set(xlim=(0, max(radius, reach[1]) + 3), ylim=(radius, -radius))


def plot_criterion(truth: Floats, windows: Floats, is_correct: Bools) -> None:
    """One true box of shape `(1, 4)`, its ellipse, and the centres of windows around it."""
    ax = plt.subplots(figsize=(WIDTH, 3.8))[1]
    (width, height), (x, y) = sizes(truth)[0], (centres(windows) - centres(truth)).T
    turn = np.linspace(0, 2 * np.pi, 200)
    frame = Rectangle((-width / 2, -height / 2), width, height, fill=False, label="true window")
    ax.add_patch(frame)
    ax.plot(width / 4 * np.cos(turn), height / 4 * np.sin(turn), c=VERMILION, label="ellipse")
    ax.scatter(x[is_correct], y[is_correct], 12, BLUE, label="correct centre", zorder=3)
    ax.scatter(x[~is_correct], y[~is_correct], 2, "0.6", label="false centre")
    ax.set(xlabel="$j - j^*$ (pixels across)", ylabel="$i - i^*$ (pixels down)", aspect=1)
    ax.invert_yaxis()
    ax.figure.legend(loc="outside lower center", ncols=4, handlelength=1.5)


def plot_uncertainty(ours: Estimate, theirs: float, label: str) -> None:
    """The runs behind an estimate of a share, their spread, its interval, and a published value."""
    ax = plt.subplots(figsize=(WIDTH, 2.3))[1]
    ax.plot(100 * ours.runs, np.linspace(-0.2, 0.2, len(ours.runs)), "o", c=BLUE, mfc="none")
    for row, ends in enumerate([ours.spread, (ours.low, ours.high)], 1):
        ax.plot(np.multiply(100, ends), [row, row], c=BLUE, ls="-", lw=2)
        ax.plot(100 * ours.value, row, "o", c=BLUE)
    ax.axvline(100 * theirs, c=VERMILION, ls="--", label="the paper's one run")
    ax.set_yticks(range(3), ["our runs", "spread of single runs", "interval of the mean"])
    ax.set(xlabel=f"{label} (%)", ylim=(2.5, -0.5))
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1))
