# %% [markdown]
# # How much the reading matters
#
# No paper says everything. This one gives no setting of its interest operator, and does not say in
# which order its learner saw the examples. A *reading* is one answer to all such questions, and two
# careful people could rebuild the paper with different readings. **Which reading comes closest to
# the published tables, and would the paper's conclusions hold under the others?**

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.ticker import PercentFormatter

from partbook.experiments import TABLES, robustness, specification_curve
from partbook.experiments.readings import FINDING, LEARNING
from partbook.experiments.specifications import CURVE_SEEDS, SURE
from partbook.figures import BLUE, VERMILION, WIDTH, plot_specifications, use_style
from partbook.published import CLAIMS, published_table
from partbook.text import caption, say, table
from partlib import PartClassifier

use_style()

# %% [markdown]
# ## What the paper leaves open
#
# Each open point is a parameter of `PartClassifier`. Where the paper has a word on something, we
# follow it to the letter: the neighbourhood keeps its size in the original image at every scale
# (§2.4.2), and parts that training never saw are not looked for (footnote 6).

# %% tags=["hide-input"]
questions = {
    "derivative_sigma": "The scale of the gradient",
    "integration_sigma": "The scale over which it is averaged",
    "box": "Is that average over a square, as Förstner published it?",
    "roundness": "The least roundness of a point",
    "spacing": "The least distance between points",
    "relocate": "Does a point move to the fitted corner or centre?",
    "significance": "How clearly must it be one or the other?",
    "relative_strength": "Is strength measured against the image's mean?",
    "shifts": "What fills the edge of a shifted patch?",
    "vocabulary_start": "The first vocabulary car (−50: the last 50; None: drawn)",
    "distance_step": "The width of a distance bin",
    "whole_patch": "Must a part's whole patch be in the window?",
    "order": "The order of the training examples",
    "snow__always_on": "Does SNoW have a constant feature?",
    "snow__cycles": "SNoW's passes over the examples",
    "snow__eligibility": "Sightings before a feature gets a weight",
}
choices, ours = FINDING | LEARNING, PartClassifier().get_params()
rows = {
    f"{text} `{name}`": {
        "values tried": ", ".join(map(str, choices[name])),
        "ours": str(ours[name]),
    }
    for name, text in questions.items()
}
table(rows, index="Question")
say(f"Together they make {np.prod([*map(len, choices.values())]):,} readings.")

# %% [markdown]
# ## Finding the closest reading
#
# These choices interact, so they have to be searched together. `benchmarks/find_reading.py` scores
# a reading by its mean gap to *every row* that the paper publishes about the training crops and
# test set I, in Tables 2, 3, 6 and 7. It never looks at the best F-measure, since the aim is the
# paper's detector and not the best one. Nor does it look at test set II.
#
# Starting from a few leads, it changed the best readings a little at a time, over several hundred
# readings in all. The winner is the last column above. We then froze it, and only afterwards ran
# [test set II](08_analysis.ipynb). The very first leads came from trials that had seen both sets.
#
# The winner has a plain story. The operator is the one that Förstner published, with a square
# window, a threshold relative to the image, and each point moved to its fitted place. The
# vocabulary comes from the last 50 cars of the database. And SNoW reads the negatives before the
# positives, as the files' names would sort. None of this proves that the authors did the same,
# and a longer search might find a closer reading.
#
# ## The specification curve
#
# A *specification curve* shows one result under many readings, in rising order, above the choices
# that each reading made. Besides ours, we drew readings that each make about half of the choices
# anew, and kept them all, however they scored. That takes too long for the book's own run, so
# `benchmarks/specification_curve.py` computes the table that we read here.

# %% tags=["hide-input"]
curve = specification_curve()
theirs = {name: published_table(name).f_measure.max() for name in TABLES}
marks = {
    "square window": curve.box,
    "relocation": curve.relocate,
    "significance test": curve.significance > 1,
    "relative strength": curve.relative_strength,
    "shifts filled with zeros": curve.shifts == "zeros",
    "patch may leave window": ~curve.whole_patch,
    "shuffled": curve.order == "shuffled",
    "positives first": curve.order == "positives first",
    "constant feature": curve.snow__always_on,
    "one training pass": curve.snow__cycles == 1,
}
results = {"test set I": curve["Table 2"], "test set II": curve["Table 4"]}
plot_specifications(results, [theirs["Table 2"], theirs["Table 4"]], marks)
caption(f"""Our best F-measure with suppression under {len(curve)} readings, each the mean of
    {len(CURVE_SEEDS)} seeds. A dot below marks a choice that the reading made. On test set I it
    runs from {curve["Table 2"].min():.0%} to {curve["Table 2"].max():.0%}, and the paper has
    {theirs["Table 2"]:.0%}.""")

# %% tags=["hide-input"]
effects = {
    name: curve["Table 2"][has].mean() - curve["Table 2"][~has].mean()
    for name, has in marks.items()
}
worst, next_worst = sorted(effects, key=effects.get)[:2]
say(f"""What the paper leaves unsaid moves its result by more than any of its ablations.
    Readings marked *{worst}* average {-100 * effects[worst]:.0f} points less than the others, and
    those marked *{next_worst}* {-100 * effects[next_worst]:.0f} less. These are rough figures,
    since the readings differ in other ways too. But a reader who guessed differently could fail to
    replicate the paper without having made any mistake.""")

# %% [markdown]
# ## Which conclusions survive?
#
# A conclusion that holds under one reading only says little about the method. So we put the main
# ones to every reading. Here a claim holds if the mean passes its test, with no interval. An
# F-measure must be within the margin of the paper's, the collapse must be at least half as deep,
# and the baselines are the tuned ones of [the experiments](07_results.ipynb).

# %% tags=["hide-input"]
rows = {CLAIMS[key].gist: {"holds under": words} for key, words in robustness().items()}
table(rows, index="Claim")

# %% [markdown]
# ## Numbers that do not hold together
#
# Could some other reading match all four of Tables 2 to 5? None that we tried does, and the
# obstacle is the same each time. Under every reading, the classifier accepts the cars of test set
# II about as readily as those of test set I. The paper's did not.

# %% tags=["hide-input"]
accuracy = published_table("Table 7").accuracy
panels = {
    "Positive windows accepted": ("accepted", accuracy[["Positive test I", "Positive test II"]]),
    f"Cars found at a threshold of {SURE}": (
        "sure",
        [published_table(name).recall[SURE] for name in ("Table 3", "Table 5")],
    ),
}
_, axes = plt.subplots(1, 2, figsize=(WIDTH, 3.7))
for ax, (title, (column, published)) in zip(axes, panels.items(), strict=True):
    ax.axline((0, 0), (1, 1), c="0.7", lw=1, ls="-")
    ax.scatter(curve[f"{column}_I"], curve[f"{column}_II"], 18, BLUE, label="our readings")
    ax.scatter(*published, 50, VERMILION, marker="D", label="the paper")
    ax.set(title=title, xlabel="Test set I", ylabel="Test set II", xlim=(0, 1), ylim=(0, 1))
    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_formatter(PercentFormatter(1))
axes[0].legend(loc="upper left")
kept = curve.accepted_II / curve.accepted_I
caption(f"""Test set II against test set I. Our readings accept {kept.min():.0%} to {kept.max():.0%}
    as large a share of the positive windows in set II as in set I. For the paper, that is
    {accuracy["Positive test II"] / accuracy["Positive test I"]:.0%}.""")

# %% [markdown]
# The classifier never sees pixels or scales, only parts. So the paper's Table 6, which counts
# parts, and its Table 7, which counts decisions, should tell one story. Here they are together.

# %% tags=["hide-input"]
accepted = accuracy.where(accuracy.index.str.startswith("Positive"), 1 - accuracy)
together = published_table("Table 6")[["parts_per_window"]].assign(accepted=accepted)
together = together.rename_axis("The paper's windows").sort_values("parts_per_window")
table(together, formats={"accepted": ".1%"})
cars, background = together.loc["Positive test II"], together.loc["Negative test I"]
gaps = np.mean([abs(curve[name] - value) for name, value in theirs.items()], axis=0)
say(f"""One row is out of line. Windows on the *cars* of set II, with {cars.parts_per_window:.1f}
    parts each, were accepted less often ({cars.accepted:.0%}) than the *background* of set I, with
    {background.parts_per_window:.1f} parts ({background.accepted:.0%}).

    It is hard to see how one classifier could give the paper's rows for both test sets. Among
    these readings, the least row error over the four tables is {100 * curve.row_error.min():.1f}
    points, and the least mean gap in best F-measure is {100 * gaps.min():.1f}. Probably the
    authors handled many scales differently from us, in a way that the paper does not record.
    They left the cause open, and so must we.""")

# %% [markdown]
# ## Things to try
#
# Our reading fits the paper best, but it is not the best detector. Train it with its examples
# shuffled, and compare the two on test set I.
#
# <details><summary>Answer</summary>
#
# ```python
# from partlib import Detector
# from partlib.datasets import single_scale, training_crops
#
# for order in "negatives first", "shuffled":
#     detector = Detector(method=PartClassifier(order=order), threshold=0).fit(*training_crops())
#     print(order, single_scale().run(detector, search="elimination").curve().best_f_measure)
# ```
#
# A learner that meets all the cars last ends up too ready to say "car". That gives the paper's low
# accuracy on negative windows, and costs some F-measure.
#
# </details>
#
# Next: [the 2002 paper's global detector](20_ica_and_boosting.ipynb).
