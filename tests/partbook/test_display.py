import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from partbook.experiments.statistics import exact
from partbook.figures.photos import plot_activations
from partbook.text.display import caption, show_source
from partbook.text.tables import table
from partlib.evaluation.curves import Curve
from partlib.parts import window_features
from partlib.search import Grid


def test_a_caption_follows_its_figure(shown):
    plt.plot([0, 1])
    caption("Fig. 7", "A line.")
    assert shown[0]["image/png"].startswith(b"\x89PNG")
    assert shown[1]["text/markdown"] == "**Fig. 7.** A line."
    assert not plt.get_fignums()


def test_source_of_kernels_and_properties(shown):
    show_source(window_features, Curve.best_f_measure)
    assert "\ndef window_features(" in shown[0]["text/markdown"]
    assert "\ndef best_f_measure(" in shown[0]["text/markdown"]


def test_table_puts_theirs_beside_ours_and_each_best_in_bold(shown):
    ours = {"a|b": {"recall": 0.5, "false": 1200}, "c": {"recall": 0.25, "false": 3}}
    table(ours, pd.DataFrame({"recall": [0.9, 0.1]}, ["c", "a|b"]), best=["recall"], index="run")
    assert shown[0]["text/markdown"].replace("\xa0", " ").splitlines() == [
        "| Run | Recall | False |",
        "| :-- | --: | --: |",
        r"| a\|b | **50.0%** (10.0%) | 1,200 |",
        "| c | 25.0% (**90.0%**) | 3 |",
    ]


def test_table_ranks_estimates_by_value(shown):
    table({"a": {"F": exact(9)}, "b": {"F": exact(10)}}, best=["F"])
    assert shown[0]["text/markdown"].endswith("| a | 9 |\n| b | **10** |")


def test_activations_lie_at_the_centres_of_their_windows():
    grid = Grid.over((60, 150), (40, 100), (2, 5))
    mesh = plot_activations(np.zeros((60, 150), np.uint8), grid, np.zeros(grid.shape))
    corners = mesh.get_coordinates()
    plt.close()
    assert ((corners[3, 4] + corners[4, 5]) / 2).tolist() == [4 * 5 + 50, 3 * 2 + 20]
