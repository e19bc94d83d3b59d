"""Plots of what Winnow and SNoW learn."""

import matplotlib.pyplot as plt

from partbook.figures.style import BLUE, VERMILION, WIDTH
from partlib.arrays import Bools, Floats


def plot_weights(history: Floats, relevant: int, threshold: float) -> None:
    """Weights of shape `(examples, features)` over time. The first few features are relevant."""
    ax = plt.subplots(figsize=(WIDTH, 3.6))[1]
    ax.plot(history[:, relevant:], c="0.7", ls="-", lw=0.6)[0].set_label("the other features")
    ax.plot(history[:, :relevant], c=BLUE, ls="-", lw=2)[0].set_label("those that matter")
    ax.axhline(threshold, c=VERMILION, ls="--", label="threshold")
    ax.set_yscale("log", base=2)
    ax.yaxis.set_major_formatter("{x:g}")
    ax.set(xlabel="Examples seen", ylabel="Weight (logarithmic scale)")
    ax.figure.legend(loc="outside upper center", ncols=3)


def plot_sums(car_sums: Floats, other_sums: Floats, is_car: Bools) -> None:
    """Each crop at the sums of SNoW's two targets."""
    ax = plt.subplots(figsize=(WIDTH, 3.8))[1]
    ax.scatter(car_sums[is_car], other_sums[is_car], 14, fc="none", ec=BLUE, label="cars")
    ax.scatter(car_sums[~is_car], other_sums[~is_car], 14, VERMILION, marker="x", label="others")
    ax.axline((0, 0), (1, 1), c="black", ls="-", lw=1, label="equal sums")
    ax.set(xlabel="Sum of the car target", ylabel="Sum of the other target")
    ax.figure.legend(loc="outside upper center", ncols=3)
