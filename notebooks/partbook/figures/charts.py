"""Plots of results: curves and intervals."""

from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from partbook.experiments.runs import Runs, evaluations
from partbook.experiments.statistics import LEVEL, Estimate
from partbook.figures.style import BLUE, COLOURS, DASHES, GREY, MARKERS, WIDTH


def plot_curves(
    runs: Mapping[str, Runs],
    published: Mapping[str, pd.DataFrame] | None = None,
    *,
    negative_windows: int | None = None,
    widest: float = 1,
    ax: Axes | None = None,
) -> None:
    """Recall against 1 − precision: the first seed bold, the others faint.

    Args:
        runs: Each curve's name, and its runs.
        published: Rows of `published_table`, drawn as points in the colour of the same name.
        negative_windows: If given, the horizontal axis is the false-positive rate: a ROC curve.
        widest: Where the axis of 1 − precision ends.
        ax: Left out, a new figure.
    """
    ax, published = ax or plt.subplots(figsize=(WIDTH, 4))[1], published or {}
    for place, name in enumerate({**runs, **published}):
        colour, dashes, marker = (each[place % len(each)] for each in (COLOURS, DASHES, MARKERS))
        for seed, evaluation in enumerate(evaluations(runs.get(name, []))):
            curve = evaluation.curve()
            x = curve.false / negative_windows if negative_windows else 1 - curve.precision
            if seed == 0:
                ax.plot(x, curve.recall, c=colour, ls=dashes, lw=1.8, label=name, zorder=3)
            else:
                ax.plot(x, curve.recall, c=colour, ls="-", lw=0.7, alpha=0.3)
        if name in published:
            points = published[name]
            x = points["false_positive_rate"] if negative_windows else 1 - points["precision"]
            look: dict[str, Any] = {
                "marker": marker,
                "facecolor": "white",
                "edgecolor": colour,
                "clip_on": False,
            }
            ax.scatter(x, points["recall"], 28, label=f"{name}, published", zorder=4, **look)
    ax.set(ylabel="Recall", ylim=(0, 1.01))
    if negative_windows:
        ax.set(xlabel="False-positive rate", xlim=(0, None))
    else:
        ax.set(xlabel="1 − precision", xlim=(-0.01, widest))
    ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.grid(True)
    ax.legend(loc="lower right")


def plot_intervals(
    estimates: Mapping[str, Estimate],
    label: str,
    published: Mapping[str, float] | None = None,
    *,
    ax: Axes | None = None,
) -> None:
    """Each estimate as a dot on its interval, top to bottom. Differences get a line at zero."""
    ax = ax or plt.subplots(figsize=(WIDTH, 0.9 + 0.3 * len(estimates)))[1]
    unit = next(iter(estimates.values())).unit
    scale = 100 if unit else 1
    for row, each in enumerate(estimates.values()):
        ax.plot([scale * each.low, scale * each.high], [row, row], c=BLUE, ls="-", lw=2)
        ax.plot(scale * each.value, row, "o", c=BLUE)
    if published:
        rows = [[*estimates].index(name) for name in published]
        values = [scale * value for value in published.values()]
        ax.plot(values, rows, "D", c="black", mfc="white", label="published")
        # Above the axes, where its marker cannot be taken for a value.
        ax.legend(loc="lower right", bbox_to_anchor=(1, 1))
    if unit == "points":
        ax.axvline(0, c=GREY, lw=1, ls="-")
    ax.set_yticks(range(len(estimates)), [*estimates])
    ax.set_ylim(len(estimates) - 0.5, -0.5)
    ax.set_xlabel(f"{label} ({unit}), with {LEVEL:.0%} interval" if unit else label)
    ax.grid(True, axis="x")


def plot_specifications(
    results: Mapping[str, pd.Series], published: list[float], marks: Mapping[str, pd.Series]
) -> None:
    """Readings in the order of the first result, over their choices. Reading 0 is ringed."""
    order = next(iter(results.values())).sort_values(kind="stable").index
    _, (upper, lower) = plt.subplots(2, sharex=True, figsize=(WIDTH, 5.6), height_ratios=[3, 2])
    looks = zip(results.items(), published, COLOURS, MARKERS, DASHES, strict=False)
    for (name, values), theirs, colour, marker, dashes in looks:
        upper.plot(values[order].to_numpy(), marker, c=colour, ms=4, label=name)
        upper.axhline(theirs, c=colour, ls=dashes, lw=1, label=f"{name}, published")
    ours = [values[0] for values in results.values()]
    upper.plot(
        [order.get_loc(0)] * len(ours), ours, "o", c="black", mfc="none", ms=10, label="ours"
    )
    upper.set(ylabel="Best F-measure", ylim=(0, 1))
    upper.yaxis.set_major_formatter(PercentFormatter(1))
    upper.legend(loc="upper left", ncols=3)
    for row, has in enumerate(marks.values()):
        places = has[order].to_numpy().nonzero()[0]
        lower.plot(places, [row] * len(places), "o", c=GREY, ms=4)
    lower.set_yticks(range(len(marks)), [*marks])
    lower.set(xticks=[], xlabel="Readings, in rising order", ylim=(len(marks) - 0.5, -0.5))
    lower.grid(True, axis="y")
