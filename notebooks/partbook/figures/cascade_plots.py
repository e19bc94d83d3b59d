"""Figures of the cascade's channels, parts and speed."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.ticker import FormatStrFormatter, NullFormatter, PercentFormatter

from partbook.figures.photos import draw_boxes, plot_image
from partbook.figures.style import BLUE, GREY, VERMILION, WIDTH
from partlib.arrays import Floats, Gray
from partlib.cascade import CascadeClassifier, Layout, Network, peaks
from partlib.cascade.explanation import weigh

_ARROWS = "→↘↓↙←↖↑↗"
_ARROW_STYLE = {"angles": "xy", "scale_units": "xy", "scale": 1, "width": 0.005, "minlength": 0}


def plot_channels(crop: Gray, channels: Floats) -> None:
    """A crop among its eight channels, each placed in its own direction."""
    _, axes = plt.subplots(3, 3, figsize=(WIDTH, 3.7))
    plot_image(crop, "the crop", ax=axes[1, 1])
    places = (1, 2), (2, 2), (2, 1), (2, 0), (1, 0), (0, 0), (0, 1), (0, 2)
    for plane, arrow, place in zip(channels, _ARROWS, places, strict=True):
        plot_image(
            np.minimum(170 * plane, 255).astype(np.uint8), f"brighter {arrow}", ax=axes[place]
        )


def plot_templates(templates: Mapping[str, Network], mean_crop: Floats, image: Gray) -> None:
    """Each template's positive weights as arrows, over the windows that it accepts in an image."""
    window = mean_crop.shape
    ratios = [window[0] / window[1], image.shape[0] / image.shape[1]]
    size = WIDTH, WIDTH / len(templates) * sum(ratios) + 0.7
    axes = plt.subplots(2, len(templates), figsize=size, height_ratios=ratios)[1]
    rows, cols = np.indices((window[0] // 8, window[1] // 8))
    for (above, below), (title, template) in zip(axes.T, templates.items(), strict=True):
        plot_image((mean_crop / 2 + 127).astype(np.uint8), title, ax=above)
        weights = template.weights_[0].reshape(8, *rows.shape).clip(0)
        for turn, lengths in enumerate(5 * np.minimum(weights / np.quantile(weights, 0.97), 1)):
            right, down = lengths * np.cos(turn * np.pi / 4), lengths * np.sin(turn * np.pi / 4)
            above.quiver(8 * cols + 4, 8 * rows + 4, right, down, color=BLUE, **_ARROW_STYLE)
        draw_boxes(plot_image(image, ax=below), peaks(image, Layout.of(window), template, 0.0)[0])


def plot_steps(classifier: CascadeClassifier, image: Gray, threshold: float) -> None:
    """One image's peaks, the same after alignment, and those that the combiner accepts."""
    boxes, activations = classifier.score_windows(image)
    steps = {
        "1. peaks of the template": peaks(
            image, classifier.layout, classifier.templates_, classifier.floor_
        )[0],
        "2. aligned": classifier.propose(image)[0],
        "3. verified": boxes[classifier.confidence(activations) >= threshold],
    }
    _, axes = plt.subplots(1, 3, figsize=(WIDTH, WIDTH / 3 * image.shape[0] / image.shape[1] + 0.5))
    for ax, (title, shown) in zip(axes, steps.items(), strict=True):
        draw_boxes(plot_image(image, title, ax=ax), shown)


def part_portraits(classifier: CascadeClassifier, crops: Gray) -> Gray:
    """For each part, the mean of the patches where it voted most, with the strongest part first."""
    height, width = classifier.window_
    weighed = [weigh(classifier, crop, np.array([0.0, 0, width, height])) for crop in crops]
    numbers, votes = weighed[0].part_numbers, np.mean([each.part_votes for each in weighed], axis=0)
    portraits = []
    for part in np.argsort(-np.bincount(numbers, np.maximum(votes, 0)), kind="stable"):
        place = np.flatnonzero(numbers == part)[votes[numbers == part].argmax()]
        patches = []
        for each in sorted(weighed, key=lambda each: -each.part_votes[place])[: len(crops) // 4]:
            x0, y0, x1, y1 = each.part_boxes[place].astype(int)
            patches.append(each.crop[y0:y1, x0:x1])
        portraits.append(np.mean(patches, axis=0))
    return np.array(portraits).astype(np.uint8)


def plot_accuracy_against_time(
    recalls: Mapping[str, Mapping[str, float]], seconds: Mapping[str, Mapping[str, float]]
) -> None:
    """A panel per test set, with a named point per detector."""
    _, axes = plt.subplots(1, len(seconds), figsize=(WIDTH, 3.2), sharey=True)
    for ax, (test_set, times) in zip(axes, seconds.items(), strict=True):
        for name, time in times.items():
            is_peer = name.startswith("HOG")
            colour, marker = (VERMILION, "s") if is_peer else (GREY, "o")
            if name == "cascade":
                colour, marker = BLUE, "*"
            point = 1000 * time, recalls[test_set][name]
            ax.plot(*point, marker, c=colour, ms=13 if marker == "*" else 6)
            rise = -13 if name in ("HOG, stride 8", "2002 ICA", "2004 parts") else 8
            ax.annotate(name, point, (0, rise), textcoords="offset points", ha="center", size=8.5)
        ax.set(xscale="log", xlabel="Milliseconds per image", title=f"On {test_set}")
        ax.xaxis.set(major_formatter=FormatStrFormatter("%g"), minor_formatter=NullFormatter())
        ax.margins(x=0.15)
        ax.grid(True)
    axes[0].set(ylabel="Recall at equal error", ylim=(0.6, 1.05), yticks=np.arange(0.6, 1.01, 0.1))
    axes[0].yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
