"""The drawings that only the fusion chapters and the last one need."""

from collections.abc import Callable, Mapping

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from partbook.figures.photos import draw_boxes, plot_activations, plot_image, plot_mosaic
from partbook.figures.style import BLUE, GREY, VERMILION, WIDTH
from partlib.arrays import Bools, Floats, Gray, Ints
from partlib.datasets import Benchmark
from partlib.evaluation import Criterion
from partlib.fusion import fit_gaussians, vote
from partlib.search import Grid, Resampler


def plot_clouds(clouds: Mapping[str, Floats]) -> None:
    """Each pair of signals, with the first against the second."""
    axes = plt.subplots(1, len(clouds), figsize=(WIDTH, 2.4), sharex=True, sharey=True)[1]
    for ax, (title, pair) in zip(axes, clouds.items(), strict=True):
        ax.scatter(*(pair / pair.std(axis=1, keepdims=True)), s=3, c=BLUE, alpha=0.5, lw=0)
        ax.set(title=title, xlabel="First signal", xlim=(-6, 6), ylim=(-6, 6), aspect="equal")
    axes[0].set_ylabel("Second signal")


def plot_objective(degrees: Floats, heights: Floats) -> None:
    """The infomax objective at each rotation, on a scale that lets a flat one look flat."""
    ax = plt.subplots(figsize=(WIDTH, 2.4))[1]
    ax.plot(degrees, heights)
    middle, reach = (heights.max() + heights.min()) / 2, max(0.6 * np.ptp(heights), 0.02)
    ax.set(xlabel="Rotation of the principal components (degrees)", ylabel="Objective L")
    ax.set(xlim=degrees[[0, -1]], ylim=(middle - reach, middle + reach))
    ax.grid(True)


def plot_sheets(sheets: Mapping[str, tuple[Floats | Gray, int]], height: float) -> None:
    """Mosaics side by side. Each title has its tiles and how many stand in a row."""
    axes = plt.subplots(1, len(sheets), figsize=(WIDTH, height))[1]
    for ax, (title, (tiles, columns)) in zip(axes, sheets.items(), strict=True):
        plot_mosaic(tiles, columns, ax=ax)
        ax.set_title(title)


def plot_rounds(
    rules: tuple[Ints, Floats, Floats], features: Floats, labels: Bools, rounds: list[int]
) -> None:
    """The chosen feature in each of these rounds: weighted histograms, Gaussians and threshold."""
    figure, axes = plt.subplots(1, len(rounds), figsize=(WIDTH, 2.7), sharey=True)
    for ax, number in zip(axes, rounds, strict=True):
        chosen, threshold, weight = (each[number - 1] for each in rules)
        earlier = slice(number - 1)
        so_far = vote(features, rules[0][earlier], rules[1][earlier], rules[2][earlier])
        weights = np.where(labels, np.exp(-so_far) / labels.sum(), np.exp(so_far) / (~labels).sum())
        weights /= weights.sum()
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
        ax.axvline(threshold, c="black", ls=":", label="threshold")
        error = weights[(weight * (values - threshold) > 0) != labels].sum()
        title = f"Round {number}: error {error:.0%}"
        ax.set(title=title, xlabel=f"Feature {chosen}")
    axes[0].set_ylabel("Weight")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)


def plot_shares(x: Floats, lines: Mapping[str, Floats], xlabel: str, ylabel: str) -> None:
    """Lines of percentages."""
    ax = plt.subplots(figsize=(WIDTH, 2.8))[1]
    for name, values in lines.items():
        ax.plot(x, values, label=name)
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.grid(True)
    ax.legend()


def plot_lift(values: Floats, labels: Bools, weights: Floats) -> None:
    """Examples on a line, and on a parabola with the line where `weights @ (1, a, a²)` is 0."""
    line, plane = plt.subplots(1, 2, figsize=(WIDTH, 2.8), sharex=True)[1]
    _scatter_classes(line, np.column_stack([values, np.zeros(len(values))]), labels, size=30)
    _scatter_classes(plane, np.column_stack([values, values**2]), labels, size=30)
    ends = np.array([values.min(), values.max()])
    plane.plot(ends, -(weights[0] + weights[1] * ends) / weights[2], c="black", ls="-")
    line.set(title="One input", xlabel="a", yticks=[])
    line.spines["left"].set_visible(False)
    line.legend()
    plane.set(title="Lifted to two", xlabel="a", ylabel="a²")


def plot_plane(activations: Floats, labels: Bools, gamma: Callable[[Floats], Floats]) -> None:
    """Crops by their two activations, over the region in which γ is positive."""
    ax = plt.subplots(figsize=(WIDTH, 3.8))[1]
    x, y = np.meshgrid(*np.linspace(activations.min(0) - 2, activations.max(0) + 2, 300).T)
    heights = gamma(np.column_stack([x.ravel(), y.ravel()])).reshape(x.shape)
    ax.contourf(x, y, heights, [0, np.inf], colors=[BLUE], alpha=0.1)
    ax.contour(x, y, heights, [0], colors="black", linewidths=1.4)
    _scatter_classes(ax, activations, labels, size=10)
    ax.plot([], [], c="black", ls="-", label="γ = 0")
    ax.set(xlabel="Global activation α₁", ylabel="Local activation α₂")
    ax.legend(loc="upper left")


def _scatter_classes(ax: Axes, points: Floats, labels: Bools, size: float) -> None:
    x, y = points.T
    ax.scatter(x[labels], y[labels], s=size, c=BLUE, lw=0, alpha=0.7, label="cars")
    ax.scatter(x[~labels], y[~labels], s=size, c=VERMILION, marker="x", lw=0.8, label="others")


def plot_maps(image: Gray, boxes: Floats, grid: Grid, maps: Mapping[str, Floats]) -> None:
    """An image with its detections, and one or three maps. What is below 0 is drawn as 0."""
    rows = (len(maps) + 1) // 2
    size = WIDTH, rows * (0.42 * WIDTH * len(image) / image.shape[1] + 0.4)
    figure, axes = plt.subplots(rows, 2, figsize=size)
    draw_boxes(plot_image(image, "Image and detections", ax=axes.flat[0]), boxes)
    for ax, (title, values) in zip(axes.flat[1:], maps.items(), strict=True):
        mesh = plot_activations(image, grid, values, title, limits=(0, values.max()), ax=ax)
        figure.colorbar(mesh, ax=ax, label="Activation", shrink=0.8)


def plot_tolerated(criteria: Mapping[str, Criterion], size: tuple[int, int]) -> None:
    """How far each of two criteria lets a box of the true `(width, height)` be shifted."""
    ax = plt.subplots(figsize=(WIDTH, 3.2))[1]
    x, y = np.meshgrid(*(np.linspace(-0.4 * side, 0.4 * side, 400) for side in size))
    truth = np.array([[0.0, 0.0, *size]])
    shifted = truth + np.tile(np.column_stack([x.ravel(), y.ravel()]), 2)
    looks = (BLUE, "-"), (VERMILION, "--")
    for (name, criterion), (colour, dashes) in zip(criteria.items(), looks, strict=True):
        is_accepted = criterion(shifted, truth).reshape(x.shape) >= 0
        ax.contour(x, y, is_accepted, [0.5], colors=colour, linestyles=dashes)
        ax.plot([], [], c=colour, ls=dashes, label=name)
    ax.plot(0, 0, "+", c=GREY)
    ax.set(xlabel="Shift across (pixels)", ylabel="Shift down (pixels)", aspect="equal")
    ax.legend(loc="upper right")


def object_crops(benchmark: Benchmark, chosen: Bools) -> Gray:
    """The true windows of the chosen objects, at the size of the first."""
    places = [(i, box) for i, boxes in enumerate(benchmark.truth) for box in boxes]
    x0, y0, x1, y1 = places[0][1].astype(int)
    wanted = (places[index] for index in np.flatnonzero(chosen))
    return np.stack(
        [Resampler(benchmark.images[i]).cut(box, (y1 - y0, x1 - x0)) for i, box in wanted]
    )
