# %% [markdown]
# # How to score a detector (§3)
#
# A classifier's answer is right or wrong. But is a box that is 12 pixels off right? Is a second box
# on the same car? Two papers that answer differently cannot be compared, even on the same images.
# The 2004 paper's second contribution is to settle such questions, and this chapter follows it.

# %% tags=["hide-input"]
from copy import deepcopy
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
from scipy.stats import t as student

from partbook.experiments import (
    RESAMPLES,
    SEEDS,
    estimate,
    estimate_at,
    positive_windows,
    survey,
    survey_crops,
    try_variants,
)
from partbook.figures import (
    WIDTH,
    draw_boxes,
    panels,
    plot_criterion,
    plot_image,
    plot_uncertainty,
    use_style,
)
from partbook.published import CLAIMS, PAPER, published_table
from partbook.text import caption, check, claim, say, table
from partlib import PartClassifier
from partlib.boxes import centres, from_centres, sizes
from partlib.datasets import multi_scale, single_scale, training_crops
from partlib.evaluation import Counts, Ellipse, Ellipsoid, match
from partlib.search import Grid

use_style()

# %% [markdown]
# ## The test sets (§3.1)
#
# Both sets are street scenes from around the authors' university, some photographed and some taken
# from video. They include cars that are partly hidden, cars that blend into their background, and
# plenty of clutter. None was used in training.

# %%
set_i, set_ii = single_scale(), multi_scale()

# %% tags=["photo", "hide-input"]
shown = [(each, number) for each in (set_i, set_ii) for number in (10, 40, 70)]
for panel, (test_set, number) in zip(panels(2, 3, (2, 3)), shown, strict=True):
    plot_image(test_set.images[number], f"{test_set.name}, image {number}", ax=panel)
    draw_boxes(panel, test_set.truth[number])
caption("Scenes of both test sets, with the true windows that the database's authors marked.")


# %% tags=["hide-input"]
def contents(test_set):
    widths = sizes(np.concatenate(test_set.truth))[:, 0].astype(int)
    extremes = {"narrowest car": widths.min(), "widest car": widths.max()}
    return {"images": len(test_set.images), "cars": len(widths), **extremes}


table({each.name: contents(each) for each in (set_i, set_ii)})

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
def centre_error(box, true_box):
    j, i = (box[:2] + box[2:]) / 2
    true_j, true_i = (true_box[:2] + true_box[2:]) / 2
    alpha_width, alpha_height = (true_box[2:] - true_box[:2]) / 4
    return (i - true_i) ** 2 / alpha_height**2 + (j - true_j) ** 2 / alpha_width**2


def in_ellipse(box, true_box):
    return centre_error(box, true_box) <= 1


truth = np.array([[55.0, 24, 155, 64]])  # one car: left, top, right, bottom
windows = Grid.over((88, 210), (40, 100), PartClassifier().step).boxes()
is_correct = np.array([in_ellipse(box, truth[0]) for box in windows])

# %% tags=["hide-input"]
plot_criterion(truth, windows, is_correct)
caption(f"""Equation 1. Each dot is the centre of one window of the search, and {is_correct.sum()}
    of them would be correct. Such windows are called *positive*, and all others *negative*.""")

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
# $\alpha_\text{width}$ and $\alpha_\text{scale}$ are a quarter of its width.


# %%
def in_ellipsoid(box, true_box):
    w, true_w = box[2] - box[0], true_box[2] - true_box[0]
    alpha_scale = true_w / 4
    return centre_error(box, true_box) + (w - true_w) ** 2 / alpha_scale**2 <= 1


# %% [markdown]
# The three errors share one allowance, so a box of the wrong size must be better centred. The
# library's `Ellipse` and `Ellipsoid` also round to whole pixels, as the authors' own program does.
# On whole pixels they agree with ours. They return a negative number for a box that fails.

# %%
larger = from_centres(centres(windows), np.array([120, 48]))
ours = [[in_ellipse(box, truth[0]), in_ellipsoid(box, truth[0])] for box in larger]
np.array_equal(ours, np.hstack([Ellipse()(larger, truth), Ellipsoid()(larger, truth)]) >= 0)

# %% [markdown]
# ### Your turn: one detection for each car
#
# There is one more rule: **a car can be found only once**. Detections are taken best first. Each
# claims the first car that is still free and whose ellipse it lies in. If there is none, it is
# false, even though it may sit squarely on a car.
#
# Write this rule. `found` holds the boxes of one scene, best first, and `truth` the true boxes.
# Return a list that says of each detection whether it is correct.


# %%
def judge(found, truth):
    raise NotImplementedError


def moved(*offsets):
    return truth + np.tile(offsets, 2)


cases = {
    "a box that is too far off, then a good one": (moved((20, 8), (20, 0)), truth),
    "two boxes on one car": (moved((20, 0), (0, 0)), truth),
    "two boxes, each in the ellipses of two cars": (moved((9, 0), (11, 0)), moved((0, 0), (20, 0))),
    "a scene with no car": (moved((0, 0)), truth[:0]),
}
check(judge, lambda found, truth: match(found, truth, Ellipse()) >= 0, cases)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def judge(found, truth):
#     free, verdicts = list(range(len(truth))), []
#     for box in found:
#         fitting = [car for car in free if in_ellipse(box, truth[car])]
#         if fitting:
#             free.remove(fitting[0])
#         verdicts.append(bool(fitting))
#     return verdicts
# ```
#
# </details>

# %% [markdown]
# ## Measures (§3.3)
#
# **Table 1.** The four counts from which every measure is made.
#
# | Symbol | What it counts |
# |:--|:--|
# | $TP$ | true positives: the correct detections |
# | $FP$ | false positives: all other detections |
# | $nP$ | the positives in the data: its cars |
# | $nN$ | the negatives in the data |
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


# %%
def true_positive_rate(tp, n_p):
    return tp / n_p


def false_positive_rate(fp, n_n):
    return fp / n_n


# %% [markdown]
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


# %%
def recall(tp, n_p):
    return tp / n_p


def precision(tp, fp):
    return tp / (tp + fp)


def one_minus_precision(tp, fp):
    return fp / (tp + fp)


# %% [markdown]
# One number for a point of the curve is the harmonic mean of recall and precision, which is high
# only if both are:
#
# $$
# \text{F-measure} = \frac{2 \cdot \text{recall} \cdot \text{precision}}
# {\text{recall} + \text{precision}}. \tag{8}
# $$


# %%
def f_measure(recall, precision):
    return 2 * recall * precision / (recall + precision)


# %% [markdown]
# The library keeps these measures in `Counts`. Here is the best row of the paper's
# [Table 2](07_results.ipynb), where it found 153 of 200 cars and made 44 false detections.

# %%
counts = Counts(objects=200, correct=153, false=44)
np.allclose(counts.f_measure, f_measure(recall(153, 200), precision(153, 44)))

# %% [markdown]
# A detector's *best F-measure* is the highest on its curve. It is the paper's main measure, and
# ours. It flatters a little, since that threshold is picked on the test set.
#
# ### Why not ROC?
#
# The paper objects that $nN$ is a property of the program and not of the problem. We can show it.
# We keep the classifiers and halve the window's step, from twice the paper's to the paper's, and
# then once more, rounding up to whole pixels.
#
# `try_variants` trains a classifier with each of our twenty seeds, and returns a *trial* of each on
# the test set. To save time, it takes the interest points from *surveys*, which find them once.

# %% tags=["slow"]
surveys = survey_crops(PartClassifier(), *training_crops()), survey(PartClassifier(), set_i)
trials = try_variants({"paper": PartClassifier()}, SEEDS, *surveys)[1]["paper"]


def with_step(trial, step):
    return replace(trial, classifier=deepcopy(trial.classifier).set_params(step=step))


runs, negatives = {}, {}
for down, across in (4, 10), (2, 5), (1, 3):
    title = f"step {across} by {down}"
    runs[title] = [with_step(trial, (down, across)).run() for trial in trials]
    negatives[title] = (~positive_windows(with_step(trials[0], (down, across)))).sum()
coarse, usual, fine = runs

# %% tags=["hide-input"]
left, right = plt.subplots(1, 2, figsize=(WIDTH, 3.4))[1]
curves = {name: each[0].evaluation.curve() for name, each in runs.items()}
for label, curve in curves.items():
    left.plot(100 * false_positive_rate(curve.false, negatives[label]), 100 * curve.recall)
    right.plot(100 * one_minus_precision(curve.correct, curve.false), 100 * curve.recall)
left.set(xlabel="False-positive rate (%)", ylabel="Recall (%)", title="ROC", ylim=(0, 100))
right.set(xlabel="1 − precision (%)", title="recall-precision", xlim=(-1, 100), ylim=(0, 100))
left.legend(curves, loc="lower right")
caption("""Our first seed on test set I, at three steps of the window. As the step shrinks, the ROC
    curve moves toward the perfect top left corner.""")

# %% tags=["hide-input"]
threshold = PAPER["gallery_threshold_i"]
false = {name: np.mean([run.evaluation.at(threshold).false for run in runs[name]]) for name in runs}
rates = {name: false_positive_rate(false[name], negatives[name]) for name in runs}
precisions = {name: estimate_at(runs[name], threshold, "precision") for name in runs}
columns = {
    "negative windows": negatives,
    "false detections": false,
    "false_positive_rate": rates,
    "precision": {name: each.value for name, each in precisions.items()},
}
say(f"Our means over {len(SEEDS)} seeds, at a threshold of {threshold}:")
table({name: {key: each[name] for key, each in columns.items()} for name in runs}, formats=".1f")

# %% tags=["hide-input"]
halvings = [(coarse, usual), (usual, fine)]
factors = [rates[before] / rates[after] for before, after in halvings]
changes = [precisions[after] - precisions[before] for before, after in halvings]
note = (
    f"Halving the step divides our false-positive rate by {factors[0]:.1f}, while precision "
    f"changes by {changes[0]}. Halving it again divides the rate by {factors[1]:.1f}, and "
    f"precision changes by {changes[1]}. We ask that the rate fall by over half each time, with no "
    "gain in precision as large as a twentieth of the paper's best F-measure."
)
no_better = all(change.high < CLAIMS["roc_flatters"].margin() for change in changes)
claim("roc_flatters", bool(min(factors) > 2 and no_better), note)

# %% [markdown]
# Anyone could improve a ROC curve without limit by trying more windows. Recall and precision
# describe what the user receives. A difference of two percentages is given in *points*, and the
# ranges in parentheses are the subject of the next section.
#
# ## How sure can we be?
#
# This section is ours. The paper reports one training run on one set of images, so chance enters
# twice: another seed would give another order of examples, and other streets would give other
# scores. Which of the two we must allow for depends on the question.
#
# ### A published number: the spread of single runs
#
# Could our program have produced the paper's number? The authors used the same test images as we
# do, so the images are no source of difference. But they trained once, and may have been lucky or
# unlucky. So we ask where *one more run* of ours would fall, 95 times in 100. If $n$ runs scatter
# like a bell curve, with mean $\bar x$ and standard deviation $s$, that range is
#
# $$
# \bar x \pm t \, s \sqrt{1 + 1 / n},
# $$
#
# where $t$, a little over 2, comes from Student's distribution. We call it the *spread*. More seeds
# would not shrink it to nothing, since it describes single runs and not their mean.


# %%
def spread(values):
    n = len(values)
    reach = student.ppf(0.975, n - 1) * np.std(values, ddof=1) * np.sqrt(1 + 1 / n)
    return np.mean(values) - reach, np.mean(values) + reach


best_f = estimate(runs[usual])  # the best F-measure of each seed, at the paper's step
np.allclose(spread(best_f.runs), best_f.spread)

# %% [markdown]
# ### A claimed effect: the interval
#
# A claim such as "relations help" is about the method, and should hold for other seeds and other
# streets too. We have no other streets, but the *bootstrap*
# ([Efron and Tibshirani, 1993](../book/bibliography.md)) imitates them. It draws 170 images from
# our 170 with replacement, so that some come twice and some not at all. It draws twenty seeds from
# our twenty in the same way, and computes the mean score again. The middle 95% of many such means
# is our *interval*.

# %% tags=["hide-input"]
theirs = published_table("Table 2").f_measure.max()
plot_uncertainty(best_f, theirs, "Best F-measure on test set I")
caption(f"""Two kinds of uncertainty about one score. With its spread, ours is written
    {best_f.with_spread}. With its interval, from {RESAMPLES:,} redraws, it is written {best_f}.
    The paper's is {theirs:.1%}.""")

# %% [markdown]
# The interval is the wider of the two, because with only 200 cars the choice of images matters more
# than the seed does.
#
# To compare two detectors, we score both on the *same* redraws and take the interval of the
# difference. A hard image is hard for both, so this *paired* interval is usually much narrower than
# their own. Subtracting two estimates does that.

# %%
finest = estimate(runs[fine])
difference = finest - best_f

# %% tags=["hide-input"]
say(f"""With the finest step, our best F-measure is {finest}, against {best_f} with the paper's
    step. Those two intervals alone would tell us little. The paired difference is {difference}.""")

# %% [markdown]
# ### Margins and verdicts
#
# Some differences are real but too small to matter. One rule says how small: the *margin* is a
# twentieth of the published quantity. For a claim with no number of its own, it is a twentieth of
# the paper's best F-measure. Two values within the margin of each other are *near*.
#
# There are four verdicts, and the first two are given as follows.
#
# | The paper claims | *Replicated* if | *Not replicated* if |
# |:--|:--|:--|
# | a number | it is in our spread, or near our mean | it is near no part of our spread |
# | that one thing beats another | the whole interval is above 0 | none of it is |
# | that it does so by much | the whole interval is above the margin | none of it is |
# | that two things are alike | the whole interval is near 0 | none of it is |
#
# Anything in between is *too close to call*. A claim *cannot be tested* if we lack what it would
# take, such as the authors' computer for their running times. A few claims, like the one on ROC
# curves, are demonstrated and not measured, and their verdict says whether the demonstration came
# out. A number that we beat by far is not replicated either: the question is whether we built the
# same detector, not whether ours is good.

# %% tags=["hide-input"]
say(f"""For the paper's {theirs:.1%}, the margin is {100 * CLAIMS["roc_flatters"].margin():.1f}
    points. The next chapter gives that verdict, and [the report](../book/report.md) collects them
    all.""")

# %% [markdown]
# ## Things to try
#
# **1.** A detector reports every window of every scene. What are its recall and its precision? What
# would its precision be if a car could be found more than once?
#
# <details><summary>Answer</summary>
#
# ```python
# is_positive = positive_windows(trials[0])
# print(f"{200 / len(is_positive):.2%} with the rule, and {is_positive.mean():.2%} without")
# ```
#
# Its recall is perfect, and its precision is the number of cars divided by the number of windows,
# which is nearly nothing. Without the rule, every dot in the ellipse would count as correct, and
# precision would be dozens of times higher for the same useless output.
#
# </details>
#
# **2.** With a thousand seeds, would the interval shrink to a point?
#
# <details><summary>Answer</summary>
#
# ```python
# print("5 seeds:", estimate(runs[usual][:5]), "and 20 seeds:", best_f)
# ```
#
# No. More seeds remove only the doubt about training. The doubt that comes from having just 170
# images stays, and it is already most of the interval.
#
# </details>
#
# Next: [The experiments at one scale](07_results.ipynb).
