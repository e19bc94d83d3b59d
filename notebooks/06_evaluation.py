# %% [markdown]
# # How to score a detector (§3)
#
# A classifier's answer is right or wrong. But is a box that is 12 pixels off right? Is a second box
# on the same car? Two papers that answer differently cannot be compared, even on the same images.
# The 2004 paper's second contribution is to settle such questions, and this chapter follows it.

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np

from partbook.experiments import (
    RESAMPLES,
    RememberingParts,
    estimate,
    estimate_at,
    run_all,
    train,
    window_labels,
)
from partbook.figures import (
    WIDTH,
    draw_boxes,
    panels,
    plot_criterion,
    plot_image,
    plot_intervals,
    use_style,
)
from partbook.published import PAPER
from partbook.text import caption, claim, say, show_source, table
from partlib.boxes import sizes
from partlib.datasets.uiuc import multi_scale, single_scale
from partlib.evaluation.criteria import Ellipse
from partlib.evaluation.curves import Counts
from partlib.evaluation.matching import match
from partlib.search.grid import Grid

use_style()

# %% [markdown]
# ## The test sets (§3.1)
#
# Both sets are street scenes from around the authors' university, some photographed and some taken
# from video. They include cars that are partly hidden, cars that blend into their background, and
# plenty of clutter. None was used in training.

# %% tags=["photo"]
one_size, many_sizes = single_scale(), multi_scale()
shown = [(each, number) for each in (one_size, many_sizes) for number in (10, 40, 70)]
for ax, (each, number) in zip(panels(2, 3, (2, 3)), shown, strict=True):
    plot_image(each.images[number], f"{each.name}, image {number}", ax=ax)
    draw_boxes(ax, each.truth[number])
caption("Scenes of both test sets, with the true windows that the database's authors marked.")

# %%
rows = {}
for each in (one_size, many_sizes):
    widths = sizes(np.concatenate(each.truth))[:, 0].astype(int)
    rows[each.name] = {"images": len(each.images), "cars": len(widths)}
    rows[each.name] |= {"narrowest car": widths.min(), "widest car": widths.max()}
table(rows)

# %% [markdown]
# ## When is a detection correct? (§3.2)
#
# Let $(i^*, j^*)$ be the row and column of a true window's centre, and $(i, j)$ those of a
# detection. At one scale, the detection is correct if its centre lies in an ellipse:
#
# $$
# \frac{|i - i^*|^2}{\alpha_\text{height}^2} + \frac{|j - j^*|^2}{\alpha_\text{width}^2} \le 1.
# \tag{1}
# $$
#
# The half axes are a quarter of the car's height and width: $\alpha_\text{height} = 10$ and
# $\alpha_\text{width} = 25$ pixels.

# %%
show_source(Ellipse)

# %%
truth, grid = np.array([[55.0, 24, 155, 64]]), Grid.over((88, 210), (40, 100), step=(2, 5))
plot_criterion(Ellipse(), truth, grid)
inside = Ellipse()(grid.boxes(), truth) >= 0
caption(f"""Equation 1. Each dot is the centre of one window of the search, and {inside.sum()} of
    them would be correct. Such windows are called *positive*, and all others *negative*.""")

# %% [markdown]
# Over many scales the width $w$ must be near the true width $w^*$ as well, and the ellipse becomes
# an ellipsoid:
#
# $$
# \frac{|i - i^*|^2}{\alpha_\text{height}^2} + \frac{|j - j^*|^2}{\alpha_\text{width}^2}
# + \frac{|w - w^*|^2}{\alpha_\text{scale}^2} \le 1.
# \tag{2}
# $$
#
# The axes grow with the true window: $\alpha_\text{height}$ is a quarter of its height, and
# $\alpha_\text{width}$ and $\alpha_\text{scale}$ are a quarter of its width. The three errors share
# one allowance, so a box of the wrong size must be better centred.
#
# Finally, **a car can be found only once**. Detections are taken best first, and each claims a car
# that is still free. A second detection in the same ellipse is false.

# %%
show_source(match)

# %%
moves = {"20 across": (20, 0), "exact": (0, 0), "20 across, 8 down": (20, 8)}
boxes = truth + np.tile(list(moves.values()), 2)
verdicts = zip(moves, Ellipse()(boxes, truth)[:, 0], match(boxes, truth, Ellipse()), strict=True)
rows = {name: {"in the ellipse": fit >= 0, "correct": car >= 0} for name, fit, car in verdicts}
table(rows, index="Three detections of one car, best first")

# %% [markdown]
# ## Measures (§3.3)
#
# **Table 1.** The four counts from which every measure is made.
#
# | Symbol | Counts | In the code |
# |:--|:--|:--|
# | $TP$ | true positives: the correct detections | `correct` |
# | $FP$ | false positives: all other detections | `false` |
# | $nP$ | the positives in the data: its cars | `objects` |
# | $nN$ | the negatives in the data | `negative_windows` |
#
# The usual summary of a classifier is the *ROC curve* (receiver operating characteristic). As the
# threshold varies, it plots
#
# $$
# \text{true-positive rate} = \frac{TP}{nP} \tag{3}
# $$
#
# against
#
# $$
# \text{false-positive rate} = \frac{FP}{nN}. \tag{4}
# $$
#
# But how many non-cars does a street hold? The custom was to count the negative windows that the
# detector tried. The paper prefers two measures that need no $nN$: the share of cars that are
# found,
#
# $$
# \text{recall} = \frac{TP}{nP}, \tag{5}
# $$
#
# and the share of detections that are correct,
#
# $$
# \text{precision} = \frac{TP}{TP + FP}. \tag{6}
# $$
#
# So that its curves face the same way as a ROC curve, it plots recall against the share of
# detections that are false:
#
# $$
# 1 - \text{precision} = \frac{FP}{TP + FP}. \tag{7}
# $$
#
# One number for a point of the curve is the harmonic mean of the two, which is high only if both
# are:
#
# $$
# \text{F-measure} = \frac{2 \cdot \text{recall} \cdot \text{precision}}
# {\text{recall} + \text{precision}}. \tag{8}
# $$
#
# A detector's *best F-measure* is the highest on its curve. It is the paper's main measure, and
# ours. It flatters a little, since that threshold is picked on the test set.

# %%
show_source(Counts.recall, Counts.precision, Counts.f_measure, Counts.false_positive_rate)

# %% [markdown]
# ### Why not ROC?
#
# The paper objects that $nN$ is a property of the program and not of the problem. We can show it.
# We take the same classifiers and halve the window's step, from twice the paper's to the paper's,
# and then once more, rounding up to whole pixels.

# %%
detectors, runs, negatives = train(RememberingParts()), {}, {}
for down, across in [(4, 10), (2, 5), (1, 3)]:
    name = f"step {across} by {down}"
    for detector in detectors:
        detector.classifier_.set_params(step=(down, across))
    runs[name] = run_all(detectors, one_size)
    negatives[name] = (~window_labels(detectors[0], one_size).positive).sum()

# %%
_, (left, right) = plt.subplots(1, 2, figsize=(WIDTH, 3.4))
for name, (first, *_) in runs.items():
    curve = first.evaluation.curve()
    left.plot(100 * curve.false_positive_rate(negatives[name]), 100 * curve.recall, label=name)
    right.plot(100 * (1 - curve.precision), 100 * curve.recall)
left.set(xlabel="False-positive rate (%)", ylabel="Recall (%)", title="ROC", ylim=(0, 100))
right.set(xlabel="1 − precision (%)", title="recall-precision", xlim=(-1, 100), ylim=(0, 100))
left.legend()
caption("One classifier at three window steps. Only the ROC curve improves as the step shrinks.")

# %%
threshold = PAPER["gallery_threshold_i"]
false = {n: np.mean([r.evaluation.at(threshold).false for r in runs[n]]) for n in runs}
precision = {name: estimate_at(runs[name], threshold, "precision").value for name in runs}
rate = {name: false[name] / negatives[name] for name in runs}
columns = {"negative windows": negatives, "false": false, "false_positive_rate": rate}
columns["precision"] = precision
say(f"At a threshold of {threshold}, as the mean of five seeds:")
table({n: {c: values[n] for c, values in columns.items()} for n in runs}, formats=".1f")

# %%
coarse, usual, fine = runs
note = (
    f"Halving the step divides the false-positive rate by {rate[coarse] / rate[usual]:.1f}, while "
    f"precision goes from {precision[coarse]:.1%} to {precision[usual]:.1%}. Halving it again "
    f"divides the rate by {rate[usual] / rate[fine]:.1f}, and precision is {precision[fine]:.1%}."
)
halvings = [(coarse, usual), (usual, fine)]
flatters = all(rate[a] > 2 * rate[b] and precision[b] < precision[a] + 0.03 for a, b in halvings)
claim("roc_flatters", bool(flatters), note)

# %% [markdown]
# The detector got no better, and anyone could improve its ROC curve without limit by trying more
# windows. Recall and precision describe what the user receives.
#
# ## Error bars
#
# This section is ours. The paper reports one run on one set of images, and chance enters twice.
#
# **Training.** Another seed gives another vocabulary and another order of examples. We average over
# five seeds.
#
# **The test images.** Other streets would give other scores. The *bootstrap*
# ([Efron and Tibshirani, 1993](../book/bibliography.md)) imitates this by drawing a new test set
# from the one that we have, with replacement, and scoring it again. The middle 95% of many such
# scores is our *interval*, shown in parentheses.

# %%
estimates = {f"seed {seed}": estimate(each) for seed, each in enumerate(runs[usual])}
mean = estimates["mean of five"] = estimate(runs[usual])
plot_intervals(estimates, "Best F-measure")
values = [each.value for each in estimates.values()]
caption(f"""Best F-measure on test set I, from {RESAMPLES:,} redrawn test sets. The seeds range from
    {min(values):.1%} to {max(values):.1%}, and their mean is {mean}.""")

# %% [markdown]
# To compare two detectors, we score both on the *same* redrawn sets and take the interval of the
# difference. A hard image is hard for both, so this *paired* interval is narrower than their own.
# A difference of two percentages is given in *points*.

# %% tags=["hide-input"]
finer = estimate(runs[fine])
say(f"""With the finest step, best F-measure is {finer}, which overlaps {mean} widely. Yet the
    paired difference is {finer - mean}, which excludes zero: the finer step really is a little
    worse.""")

# %% [markdown]
# A verdict is read from such an interval. A claim that one thing beats another is *replicated* if
# the whole interval is above zero, *not replicated* if none of it is, and otherwise *too close to
# call*. A published value is replicated if it lies in our interval or within a stated margin of our
# value, and not replicated if it is further than that margin from the whole interval, whether we do
# worse or better. [The report](../book/report.md) gives every rule and its limits.
#
# ## Things to try
#
# A detector reports every window of every scene. What are its recall and its precision? What would
# its precision be if a car could be found more than once?
#
# <details><summary>Answer</summary>
#
# Its recall is perfect, and its precision is the number of cars divided by the number of windows,
# which is nearly nothing. Without the rule, every dot in the ellipse would count as correct, and
# precision would be dozens of times higher for the same useless output.
#
# </details>
