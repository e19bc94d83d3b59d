"""Histograms over the tables of `partbook.experiments.windows`."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter

from partbook.figures.style import BLUE, VERMILION, WIDTH
from partlib.arrays import Floats


def plot_histograms(
    tables: Mapping[str, pd.DataFrame],
    column: str,
    edges: Floats,
    label: str,
    kinds: tuple[str, str] = ("positive windows", "negative windows"),
) -> None:
    """A panel per table: how a column is spread over its positive and its negative windows."""
    figure, axes = plt.subplots(1, len(tables), figsize=(WIDTH, 2.9), sharey=True)
    for ax, (name, windows) in zip(axes, tables.items(), strict=True):
        values = np.clip(windows[column], edges[0], edges[-1])
        positive, negative = (
            np.histogram(values[chosen], edges)[0] / chosen.sum()
            for chosen in (windows["positive"], ~windows["positive"])
        )
        ax.stairs(positive, edges, fill=True, color=BLUE, alpha=0.45, label=kinds[0])
        ax.stairs(negative, edges, color=VERMILION, lw=1.6, ls="-", label=kinds[1])
        ax.set(title=name, xlabel=label)
        ax.locator_params("x", nbins=4, steps=[1, 2, 5, 10])
        ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes[0].set_ylabel("Share of that kind")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
