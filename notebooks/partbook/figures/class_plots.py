"""Plots for a detector of several classes."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.ticker import PercentFormatter

from partbook.figures.photos import box_legend, draw_boxes, panels, plot_image
from partbook.figures.style import COLOURS, DASHES, MARKERS, WIDTH
from partlib import Detections, Scene, drawing, evaluate
from partlib.evaluation import Evaluation


def plot_labels(scenes: Sequence[Scene]) -> None:
    """Pictures side by side, with each true box and its class. Tag the cell `photo`."""
    for ax, scene in zip(panels(1, len(scenes), scenes[0].image.shape), scenes, strict=True):
        with plt.rc_context({"font.size": 7}):
            drawing.draw_boxes(plot_image(scene.image, ax=ax), scene.boxes, scene.labels.tolist())


def plot_errors(scenes: Sequence[Scene], found: Sequence[Detections], threshold: float) -> None:
    """Pictures in pairs, with the class written on each mistake. Tag the cell `photo`."""
    kept = [each[each.scores >= threshold] for each in found]
    axes = panels(len(scenes) // 2, 2, scenes[0].image.shape)
    matches = evaluate(scenes, kept).matches
    for ax, scene, ours, taken in zip(axes, scenes, kept, matches, strict=True):
        false = ours[taken < 0]
        missed = np.delete(np.arange(len(scene.boxes)), taken[taken >= 0])
        draw_boxes(plot_image(scene.image, ax=ax), ours.xyxy[taken >= 0])
        with plt.rc_context({"font.size": 7}):
            draw_boxes(ax, scene.boxes[missed], "missed", scene.labels[missed].tolist())
            draw_boxes(ax, false.xyxy, "false", false.labels.tolist())
    box_legend(plt.gcf())


def plot_precision_recall(result: Evaluation, threshold: float) -> None:
    """Each class's curve, with a marker at the threshold."""
    _, ax = plt.subplots(figsize=(WIDTH, 3.6))
    looks = zip(result.classes.items(), COLOURS, DASHES, MARKERS, strict=False)
    for (name, each), colour, dashes, marker in looks:
        curve, counts = each.curve(), each.at(threshold)
        label = f"{name}, AP {each.average_precision:.0%}"
        ax.plot(curve.recall, curve.precision, c=colour, ls=dashes, lw=1.8, label=label)
        ax.plot(counts.recall, counts.precision, marker, c=colour, mfc="white", mew=1.5, zorder=3)
    ax.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1.02), ylim=(0, 1.03))
    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_formatter(PercentFormatter(1))
    ax.grid(True)
    ax.legend(loc="lower left")
