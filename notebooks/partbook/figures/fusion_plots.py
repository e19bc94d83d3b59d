"""The drawings that only the fusion chapters need."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from partbook.figures.photos import draw_boxes, plot_activations, plot_image, plot_mosaic
from partbook.figures.style import BLUE, COLOURS, DASHES, GREY, MARKERS, VERMILION, WIDTH
from partlib.arrays import Bools, Floats, Gray
from partlib.datasets import Benchmark
from partlib.fusion import FusionClassifier, fit_gaussians
from partlib.search import Resampler


def plot_clouds(clouds: Mapping[str, Floats]) -> None:
    """Each pair of signals, with the first against the second."""
    axes = plt.subplots(1, len(clouds), figsize=(WIDTH, 2.4), sharex=True, sharey=True)[1]
    for ax, (title, pair) in zip(axes, clouds.items(), strict=True):
        ax.scatter(*(pair / pair.std(axis=1, keepdims=True)), s=3, c=BLUE, alpha=0.5, lw=0)
        ax.set(title=title, xlabel="First signal", xlim=(-6, 6), ylim=(-6, 6), aspect="equal")
    axes[0].set_ylabel("Second signal")


def plot_sheets(sheets: Mapping[str, tuple[Floats | Gray, int]], height: float) -> None:
    """Mosaics side by side. Each title has its tiles and how many stand in a row."""
    axes = plt.subplots(1, len(sheets), figsize=(WIDTH, height))[1]
    for ax, (title, (tiles, columns)) in zip(axes, sheets.items(), strict=True):
        plot_mosaic(tiles, columns, ax=ax)
        ax.set_title(title)


def plot_rounds(boosting: tuple, features: Floats, labels: Bools, rounds: list[int]) -> None:
    """The chosen feature in each of these rounds: weighted histograms, Gaussians and threshold."""
    figure, axes = plt.subplots(1, len(rounds), figsize=(WIDTH, 2.7), sharey=True)
    for ax, number in zip(axes, rounds, strict=True):
        margins = np.where(labels, 1, -1) * boosting.activations(features, number - 1)
        weights = np.exp(-margins) / np.where(labels, labels.sum(), (~labels).sum())
        weights /= weights.sum()
        chosen = boosting.features_[number - 1]
        values = features[:, chosen]
        edges, x = (np.linspace(values.min(), values.max(), count) for count in (25, 200))
        gaussians = fit_gaussians(values[:, None], labels, weights)
        looks = ("other crops", VERMILION, "--"), ("cars", BLUE, "-")
        for label, (name, colour, dashes) in enumerate(looks):
            share, mean, variance = (each[label, 0] for each in gaussians)
            own = labels == label
            ax.hist(values[own], edges, weights=weights[own], color=colour, alpha=0.3)
            density = np.exp(-((x - mean) ** 2) / (2 * variance)) / np.sqrt(2 * np.pi * variance)
            ax.plot(x, share * density * (edges[1] - edges[0]), c=colour, ls=dashes, label=name)
        ax.axvline(boosting.thresholds_[number - 1], c="black", ls=":", label="threshold")
        title = f"Round {number}: error {boosting.errors_[number - 1]:.0%}"
        ax.set(title=title, xlabel=f"Feature {chosen}")
    axes[0].set_ylabel("Weight")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)


def plot_shares(
    x: Floats, lines: Mapping[str, Floats], xlabel: str, ylabel: str, marked: bool = False
) -> None:
    """Lines of percentages."""
    ax = plt.subplots(figsize=(5.5, 3.2))[1]
    for marker, (name, values) in zip(MARKERS, lines.items(), strict=False):
        ax.plot(x, values, label=name, marker=marker if marked else None)
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.grid(True)
    ax.legend()


def plot_planes(
    planes: Mapping[str, tuple[Floats, Mapping[str, FusionClassifier]]], labels: Bools
) -> None:
    """For each title, crops by their two activations, and the line on which each γ is 0."""
    figure, axes = plt.subplots(1, len(planes), figsize=(WIDTH, 3.9), sharex=True, sharey=True)
    everything = np.concatenate([activations for activations, _ in planes.values()])
    x, y = np.meshgrid(*np.linspace(everything.min(axis=0) - 2, everything.max(axis=0) + 2, 300).T)
    for ax, (title, (activations, fusions)) in zip(axes, planes.items(), strict=True):
        keys = [
            ax.scatter(*activations[labels].T, s=9, c=BLUE, lw=0, alpha=0.6, label="cars"),
            ax.scatter(*activations[~labels].T, 12, VERMILION, marker="x", lw=0.6, label="others"),
        ]
        looks = zip(("black", GREY, *COLOURS), DASHES, fusions.items(), strict=False)
        for colour, dashes, (name, fusion) in looks:
            gamma = fusion.combiner_(np.column_stack([x.ravel(), y.ravel()])).reshape(x.shape)
            ax.contour(x, y, gamma, [0], colors=colour, linestyles=[dashes], linewidths=1.4)
            keys.append(Line2D([], [], c=colour, ls=dashes, label=f"{name} γ = 0"))
        ax.set(title=title, xlabel="Global activation α₁")
    axes[0].set_ylabel("Local activation α₂")
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys))


def plot_three_maps(fusion: FusionClassifier, image: Gray, truth: Floats) -> None:
    """An image with its true boxes, both members' maps, and the fused one."""
    figure, axes = plt.subplots(2, 2, figsize=(WIDTH, WIDTH * len(image) / image.shape[1] + 0.2))
    draw_boxes(plot_image(image, "Image and true windows", ax=axes[0, 0]), truth)
    image = fusion.prepare(image)
    grid = fusion.grid(image)
    maps = [*member_maps(fusion.members_, image, grid).transpose(2, 0, 1)]
    maps.append(fusion.signed_map(image, grid))
    titles = "Global, α₁", "Local, α₂", "Fused, γ(α₁, α₂)"
    for ax, title, values in zip(axes.flat[1:], titles, map(rejected_as_zero, maps), strict=True):
        mesh = plot_activations(image, grid, values, title, limits=(0, values.max()), ax=ax)
        figure.colorbar(mesh, ax=ax, label="Activation", shrink=0.8)


def object_crops(benchmark: Benchmark, chosen: Bools) -> Gray:
    """The true windows of the chosen objects, at the size of the first."""
    places = [(i, box) for i, boxes in enumerate(benchmark.truth) for box in boxes]
    x0, y0, x1, y1 = places[0][1].astype(int)
    wanted = (places[index] for index in np.flatnonzero(chosen))
    return np.stack(
        [Resampler(benchmark.images[i]).cut(box, (y1 - y0, x1 - x0)) for i, box in wanted]
    )
