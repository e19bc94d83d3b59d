# %% [markdown]
# # Many scales, and inside the detector
#
# In test set II the cars vary in size, and the paper's results fall sharply. Do ours? And which
# stage is to blame: the interest operator, the matching of parts, or the classifier?
#
# Test set II played no part in choosing [our reading of the paper](10_readings.ipynb), so what we
# get on it is a prediction. It is not a perfectly blind one: the first leads of that search came
# from trials that had seen both test sets.

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from partbook.experiments import (
    SEEDS,
    TABLES,
    estimate,
    exact,
    highest_recall,
    row_errors,
    survey,
    survey_crops,
    totals,
    try_variants,
    window_mean,
    window_tables,
)
from partbook.figures import plot_curves, plot_gallery, plot_histograms, use_style
from partbook.published import PAPER, published_table
from partbook.text import caption, claim, say, table, threshold_table
from partlib import PartClassifier
from partlib.datasets import multi_scale, single_scale, training_crops

use_style()

# %% [markdown]
# ## Many scales (§3.4.4)
#
# The twenty detectors of [the last chapter](07_results.ipynb) now also search test set II, through
# the six levels of the [pyramid](05_search.ipynb), and are judged by the ellipsoid. We keep a table
# of every window too, for the second half of the chapter.

# %% tags=["slow"]
paper = PartClassifier()
surveys = {
    "train": survey_crops(paper, *training_crops()),
    "test I": survey(paper, single_scale()),
    "test II": survey(paper, multi_scale()),
}
tried = try_variants({"paper": paper}, SEEDS, *surveys.values())
trials = {name: each["paper"] for name, each in zip(surveys, tried, strict=True)}
windows = {name: window_tables(each) for name, each in trials.items()}
runs = {
    name: [trial.run(search) for trial in trials[f"test {where}"]]
    for name, (where, search) in TABLES.items()
}
many = {"suppression": runs["Table 4"], "elimination": runs["Table 5"]}

# %% tags=["hide-input"]
is_positive = windows["test II"][0].positive
negatives = (~is_positive).sum()
counted = {"all": exact(len(is_positive)), "positive": exact(is_positive.sum())}
claim(
    "windows_ii",
    counted,
    "We count the windows that the authors' evaluator would accept. The paper does not say how it "
    "rounded, and we do not reach its positive count exactly.",
)

# %% tags=["hide-input"]
best_f = {search: estimate(each) for search, each in many.items()}
published = {"suppression": published_table("Table 4"), "elimination": published_table("Table 5")}
plot_curves(many, published)
plt.legend(loc="upper left")
caption(
    "Fig. 13",
    f"""Both searches on test set II. The curves are ours and the points are the paper's. Our best
    F-measure averages {best_f["suppression"].short} with suppression and
    {best_f["elimination"].short} with elimination.""",
)

# %% tags=["hide-input"]
threshold_table(
    "Table 4", "Neighbourhood suppression on test set II", many["suppression"], negatives
)

# %% tags=["hide-input"]
threshold_table(
    "Table 5", "Repeated part elimination on test set II", many["elimination"], negatives
)

# %% tags=["hide-input"]
claim("f_many_scales", best_f)
claim("many_scales_harder", estimate(runs["Table 2"]) - best_f["suppression"])

# %% tags=["hide-input"]
recall = {search: estimate(each, highest_recall) for search, each in many.items()}
claim("highest_recall_ii", recall)
claim("elimination_recall_ii", recall["elimination"] - recall["suppression"])
claim("searches_alike_ii", best_f["elimination"] - best_f["suppression"])

# %% tags=["photo", "hide-input"]
threshold = PAPER["gallery_threshold_ii"]
shown = many["suppression"][0].at(threshold)
plot_gallery(shown, shown.perfect_images()[:9])
caption(
    "Fig. 14",
    f"""Some of the {len(shown.perfect_images())} images of test set II in which our first seed,
    with suppression at a threshold of {threshold}, finds every car and nothing else.""",
)

# %% tags=["photo", "hide-input"]
plot_gallery(shown, shown.flawed_images()[:9])
caption(
    "Fig. 15",
    f"""Nine of the other {len(shown.flawed_images())} images, with our false detections in broken
    lines and missed cars in dotted ones. The criterion is strict: a box on a real car is false
    if its place or size is too far off.""",
)

# %% [markdown]
# ### How close are we over all four tables?
#
# The best F-measure is one point of a table. The *row error* looks at them all: it is the mean gap,
# in points, between the paper's recall and precision and ours, at the same thresholds. It leaves
# out a precision that rests on fewer than 20 detections.

# %% tags=["hide-input"]
rows = {
    name: {
        "our best F-measure": estimate(each).value,
        "the paper's": published_table(name).f_measure.max(),
        "row error": 100 * row_errors({name: each}).mean(),
    }
    for name, each in runs.items()
}
table(rows, formats={"our best F-measure": ".1%", "the paper's": ".1%", "row error": ".1f"})
gap = np.mean([abs(row["our best F-measure"] - row["the paper's"]) for row in rows.values()])
say(f"""Over the four tables, our best F-measure is on average {100 * gap:.1f} points from the
    paper's, and the row error is {100 * row_errors(runs).mean():.1f} points.""")

# %% [markdown]
# The prediction holds for the best F-measure better than for the rows: at the higher thresholds of
# Tables 4 and 5, our detector finds more cars than the paper's, and makes more false detections.
#
# ## Single windows (§4)
#
# To find the stage that is to blame, the paper sets the search aside and looks at single windows:
# how many interest points they hold, how many of those become parts, and what the classifier then
# says. A test window is *positive* if it lies in a car's [ellipse or
# ellipsoid](06_evaluation.ipynb), and *negative* if not.

# %% tags=["hide-input"]
ours, theirs = totals(windows), published_table("Table 6")
caption(
    "Table 6",
    """Interest points and parts in each kind of window: our mean over the seeds, and the paper's
    in parentheses. Windows overlap, so one interest point is counted many times. *Matched* is the
    share of the points that match a part.""",
)
table(ours[["windows", "points", "parts"]], theirs)
table(ours[["points_per_window", "parts_per_window", "matched"]], theirs)

# %% [markdown]
# ### The interest operator (§4.1)
#
# Does the first stage give the later ones enough to work with? A car with two interest points can
# have two parts at most. The histograms pool our first five seeds.

# %% tags=["hide-input"]
pooled = {name: pd.concat(tables[:5]) for name, tables in windows.items()}
plot_histograms(pooled, "points", np.arange(17) - 0.5, "Interest points")
per_window = ours.points_per_window
caption(
    "Fig. 16",
    f"""Our interest points per window; the last bar includes all higher counts. In test set I a
    positive window averages {per_window["Positive test I"]:.1f} and a negative one
    {per_window["Negative test I"]:.1f}. The negative training crops average
    {per_window["Negative train"]:.1f}, so they are busier than ordinary background.""",
)

# %% tags=["hide-input"]
tests, has_many = ["test I", "test II"], f"points >= {PAPER['many_points']}"
claim("positives_with_many", {n: window_mean(windows[n], has_many, "positive") for n in windows})
claim(
    "negatives_with_few", {n: window_mean(windows[n], f"~({has_many})", "~positive") for n in tests}
)

# %% [markdown]
# ### Part matching (§4.2)
#
# The vocabulary was made from cars, so it should recognize more of a car's patches than of other
# things'. That makes it a second filter, before any learning.

# %% tags=["hide-input"]
plot_histograms(pooled, "parts", np.arange(13) - 0.5, "Parts")
per_window = ours.parts_per_window
caption(
    "Fig. 17",
    f"""Our parts per window; the last bar includes all higher counts. Positive windows average
    {per_window["Positive train"]:.1f} in training, {per_window["Positive test I"]:.1f} in test set
    I and {per_window["Positive test II"]:.1f} in test set II.""",
)

# %% tags=["hide-input"]
kinds = {"positive": "positive", "negative": "~positive"}
usual = {kind: "{} <= parts <= {}".format(*PAPER[f"usual_parts_{kind}"]) for kind in kinds}
claim(
    "usual_parts", {k: window_mean(windows["train"], usual[k], among) for k, among in kinds.items()}
)

# %% tags=["hide-input"]
matched = {
    f"{kind} {name}": window_mean(each, "parts", among, per="points")
    for kind, among in kinds.items()
    for name, each in windows.items()
}
parts = {name: window_mean(each, "parts", "positive", unit="") for name, each in windows.items()}
claim("matched_shares", matched)
claim("parts_alike", parts["test I"] - parts["train"])

# %% [markdown]
# ### The classifier (§4.3)
#
# Last comes SNoW's own decision, with no threshold and no search. It is right if it accepts a
# positive window or rejects a negative one.

# %% tags=["hide-input"]
accuracy = {
    name: {kind: window_mean(each, "accepted == positive", among) for kind, among in kinds.items()}
    for name, each in windows.items()
}
spreads = [accuracy[name][kind].spread for kind in kinds for name in windows]
ours["our single runs"] = [f"{low:.1%} to {high:.1%}" for low, high in spreads]
caption(
    "Table 7",
    "The classifier on each kind of window: our mean over seeds, and the paper's in parentheses.",
)
table(ours[["windows", "right", "accuracy", "our single runs"]], published_table("Table 7"))


# %% tags=["hide-input"]
def change(before, after):
    return {kind: accuracy[after][kind] - accuracy[before][kind] for kind in kinds}


claim("accuracy_train", accuracy["train"])
claim("accuracy_i", accuracy["test I"])
claim("like_training", change("train", "test I"))

# %% [markdown]
# The classifier accepts tens of thousands of negative windows, and yet makes a usable detector.
# That is because the search and the threshold use the *size* of the activation. An accepted window
# is a *true positive* if it is positive and a *false positive* if not, and what matters is that the
# true ones score higher.

# %% tags=["hide-input"]
accepted = {name: each[each.accepted] for name, each in pooled.items()}
names = "true positives", "false positives"
plot_histograms(accepted, "activation", np.linspace(0, 1, 21), "Activation", names)
true, false = (
    {name: window_mean(windows[name], "activation", f"accepted & {among}").value for name in tests}
    for among in kinds.values()
)
caption(
    "Fig. 18",
    f"""Our activations of the accepted windows. True positives average {true["test I"]:.2f} in test
    set I and {true["test II"]:.2f} in test set II, and false ones {false["test I"]:.2f} and
    {false["test II"]:.2f}.""",
)

# %% [markdown]
# The paper ends with a puzzle. In test set II its classifier accepts few of the positive windows,
# is less sure of those, and no longer scores them above the false ones. These are three views of
# one anomaly, so we count them as one claim.

# %% tags=["hide-input"]
claim("collapse", change("test I", "test II"))
odds = {name: (~each.positive).sum() / each.positive.sum() for name, each in accepted.items()}
say(f"""Why, then, is our own detector so much worse over many scales? Mostly, the competition
    changes. For each true positive it has {odds["test I"]:.0f} false ones in test set I, and
    {odds["test II"]:.0f} in test set II. [The chapter on readings](10_readings.ipynb) asks whether
    any reading of the paper gives its collapse.""")

# %% [markdown]
# ## Things to try
#
# What does a car need in order to be accepted? Group the positive windows of test set I by their
# number of parts.
#
# <details><summary>Answer</summary>
#
# ```python
# print(pooled["test I"].query("positive").groupby("parts").accepted.mean())
# ```
#
# The share starts at zero and climbs steeply over the first few parts. A window with no part is
# always lost, and no later stage can bring it back.
#
# </details>
#
# Next: [what held](09_conclusions.ipynb).
