# %% [markdown]
# # Inside the detector (§4)
#
# [The results](07_results.ipynb) are much worse over many scales than at one. Which stage is to
# blame? The paper sets the search aside and looks at single windows: how many interest points they
# hold, how many of those become parts, and what the classifier then says.
#
# A test window is *positive* if it lies in a car's [ellipse or ellipsoid](06_evaluation.ipynb), and
# *negative* if not. We list every window of the training set and of both test sets, for each of
# five seeds. Tables and histograms show seed 0.

# %% tags=["hide-input"]
import numpy as np

from partbook.experiments import (
    RememberingParts,
    benchmark_windows,
    separation,
    totals,
    train,
    training_windows,
    window_labels,
    window_mean,
)
from partbook.figures import plot_histograms, use_style
from partbook.published import PAPER, published_table
from partbook.text import caption, claim, say, table
from partlib.datasets.uiuc import multi_scale, single_scale, training_crops

use_style()

# %%
crops = training_crops()
detectors = train(RememberingParts(), crops=crops)

windows = {"train": [training_windows(detector, crops) for detector in detectors]}
for name, test_set in {"test I": single_scale(), "test II": multi_scale()}.items():
    labels = window_labels(detectors[0], test_set)
    windows[name] = [benchmark_windows(detector, test_set, labels) for detector in detectors]

first = {name: tables[0] for name, tables in windows.items()}
ours = totals(first)

# %%
theirs = published_table("Table 6")
caption("Table 6", "Interest points and parts in each kind of window, the paper's in parentheses.")
table(ours[["windows", "points", "parts"]], theirs)
table(ours[["points_per_window", "parts_per_window", "matched"]], theirs)

# %% tags=["hide-input"]
say(f"""Windows overlap, so one interest point is counted many times. The last column is the share
    of the points that match a part. Our {ours.windows["Positive test II"]:,} positive windows in
    test set II are near the paper's {theirs.windows["Positive test II"]:,} but not equal to them;
    all windows together agree exactly.""")

# %% [markdown]
# ## The interest operator (§4.1)
#
# Does the first stage give the later ones enough to work with? A car with two interest points can
# have two parts at most.

# %%
plot_histograms(first, "points", np.arange(17) - 0.5, "Interest points")
per_window = ours.points_per_window
caption(
    "Fig. 16",
    f"""Interest points per window; the last bar includes all higher counts. In test set I a
    positive window averages {per_window["Positive test I"]:.1f} and a negative one
    {per_window["Negative test I"]:.1f}. The negative training crops average
    {per_window["Negative train"]:.1f}, so they are busier than ordinary background.""",
)

# %%
many, few = f"points >= {PAPER['many_points']}", f"points < {PAPER['many_points']}"
claim("positives_with_many_train", window_mean(windows["train"], of=many, among="positive"))
claim("positives_with_many_i", window_mean(windows["test I"], of=many, among="positive"))
claim("positives_with_many_ii", window_mean(windows["test II"], of=many, among="positive"))
claim("negatives_with_few_i", window_mean(windows["test I"], of=few, among="~positive"))
claim("negatives_with_few_ii", window_mean(windows["test II"], of=few, among="~positive"))

# %% [markdown]
# ## Part matching (§4.2)
#
# The vocabulary was made from cars, so it should recognize more of a car's patches than of other
# things'. That makes it a second filter, before any learning.

# %%
plot_histograms(first, "parts", np.arange(13) - 0.5, "Parts")
per_window = ours.parts_per_window
caption(
    "Fig. 17",
    f"""Parts per window; the last bar includes all higher counts. Positive windows average
    {per_window["Positive train"]:.1f} in training, {per_window["Positive test I"]:.1f} in test set
    I and {per_window["Positive test II"]:.1f} in test set II.""",
)

# %%
matched = {
    kind: {name: window_mean(each, "parts", kind, per="points") for name, each in windows.items()}
    for kind in ("positive", "~positive")
}
parts = {name: window_mean(each, "parts", "positive", unit="") for name, each in windows.items()}
claim("matched_in_positives", matched["positive"])
claim("matched_in_negatives", matched["~positive"])
claim("parts_alike", parts["test I"] - parts["train"])

# %% tags=["hide-input"]
say(f"""The filter works in the direction that the paper describes: in test set I it passes
    {matched["positive"]["test I"].short} of the points in positive windows and
    {matched["~positive"]["test I"].short} in negative ones. But ours passes more of both at the
    same threshold, so our points or our similarity differ from theirs in some way that the paper
    does not record. Our positive test windows also hold fewer parts than the training crops, as
    windows that are mostly off centre might; the paper's did not.""")

# %% [markdown]
# ## The classifier (§4.3)
#
# Last comes SNoW's own decision, with no threshold and no search. It is right if it accepts a
# positive window or rejects a negative one.

# %%
theirs = published_table("Table 7")
caption("Table 7", "The classifier on each kind of window, with the paper's values in parentheses.")
table(ours[["windows", "right", "accuracy"]], theirs)

# %%
accepts = {name: window_mean(each, "accepted", "positive") for name, each in windows.items()}
claim("accuracy_positive_train", accepts["train"])
claim("accuracy_positive_i", accepts["test I"])
claim("accuracy_positive_ii", accepts["test II"])
claim("accuracy_drop", accepts["test I"] - accepts["test II"])

# %%
rejects = {name: window_mean(each, "~accepted", "~positive") for name, each in windows.items()}
claim("accuracy_negative_train", rejects["train"])
claim("accuracy_negative_i", rejects["test I"])
claim("accuracy_negative_ii", rejects["test II"])

# %% tags=["hide-input"]
say(f"""Here we differ most from the paper, in two ways. The figures are means of five seeds;
    seed 0, in the table, accepts more windows of both kinds than the mean.

    Its classifier collapses on test set II, where it accepts
    {theirs.accuracy["Positive test II"]:.1%} of the positive windows, and the authors leave the
    reason open. Ours accepts {accepts["test II"].short}, not far below its
    {accepts["test I"].short} on test set I. [A later chapter](11_open_question.ipynb) tests
    explanations.

    And its classifier rejects only {theirs.accuracy["Negative train"]:.1%} of the negative crops
    that it was trained on, where ours rejects {rejects["train"].short}.
    [Another chapter](12_disagreements.ipynb) takes that up.""")

# %% [markdown]
# Either classifier accepts tens of thousands of negative windows, and yet makes a usable detector.
# That is because the search and the threshold use the *size* of the activation. An accepted window
# is a *true positive* if it is positive and a *false positive* if not, and what matters is that the
# true ones score higher.

# %%
accepted = {name: each[each.accepted] for name, each in first.items()}
kinds = "true positives", "false positives"
plot_histograms(accepted, "activation", np.linspace(0, 1, 21), "Activation", kinds)
means = accepted["train"].groupby("positive").activation.mean()
caption(
    "Fig. 18",
    f"""Activations of the accepted windows. In training, true positives average {means[True]:.2f}
    and false ones {means[False]:.2f}.""",
)

# %% [markdown]
# One number says how well the two kinds are told apart. *Separation* is the chance that a true
# positive, drawn at random, has a higher activation than a false one. At 50% the activation would
# say nothing.

# %%
tests = {name: windows[name] for name in ("test I", "test II")}
true = {n: window_mean(each, "activation", "accepted & positive") for n, each in tests.items()}
false = {n: window_mean(each, "activation", "accepted & ~positive") for n, each in tests.items()}
apart = {name: separation(each) for name, each in tests.items()}
say("Mean activation in the test sets, as a percentage and over five seeds:")
table({n: {kinds[0]: true[n], kinds[1]: false[n], "separation": apart[n]} for n in tests})

# %%
claim("confidence_drop", true["test I"] - true["test II"])
claim("separation_drop", apart["test I"] - apart["test II"])

# %% tags=["hide-input"]
odds = {name: (~each.positive).sum() / each.positive.sum() for name, each in accepted.items()}
say(f"""Window for window, then, our classifier is nearly as good on test set II as on test set I.
    What changes is the competition. For each true positive there are {odds["test I"]:.1f} false
    ones in test set I, and {odds["test II"]:.1f} in test set II.""")

# %% [markdown]
# ## Things to try
#
# Group the positive windows of `first["test I"]` by `parts`, and take the mean of `accepted`. What
# does a car need in order to be accepted?
#
# <details><summary>Answer</summary>
#
# `first["test I"].query("positive").groupby("parts").accepted.mean()` starts at zero and climbs
# steeply over the first few parts. A car that yields one part or none is nearly always lost, and
# no later stage can bring it back.
#
# </details>
