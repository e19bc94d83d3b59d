# %% [markdown]
# # Fusing global and local evidence (Fusion §4)
#
# We now have two detectors that look at different things: [ICA with
# boosting](20_ica_and_boosting.ipynb) at the whole window, and [the 2004
# detector](04_learning.ipynb) at its parts. If they make different mistakes, a detector that uses
# both should beat each. In this chapter you build that detector. Then we ask whether it wins, and
# whether it wins for the reason that the paper gives.

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np

from partbook.experiments import (
    SEEDS,
    Evidence,
    at_best,
    cars_found,
    estimate,
    fused_evidence,
    highest_recall,
    ica_evidence,
    over_seeds,
    part_evidence,
    rejudged,
    share_rescued,
    survey,
    survey_crops,
    try_variants,
)
from partbook.figures import (
    WIDTH,
    object_crops,
    plot_curves,
    plot_gallery,
    plot_intervals,
    plot_lift,
    plot_maps,
    plot_plane,
    plot_sheets,
    use_style,
)
from partbook.published import count_table, published_table
from partbook.text import caption, check, claim, say, show_source, table
from partlib import Detector, IcaClassifier, PartClassifier
from partlib.datasets import single_scale, training_crops
from partlib.evaluation import Counts, Ellipse
from partlib.fusion import Combiner, FixedRule, fuse, perceptron, polynomial_terms
from partlib.parts import PixelClassifier, Snow
from partlib.search import REJECTED, Neighbourhood, suppress

use_style()

# %% [markdown]
# ## The local activation (Fusion §3.1, §3.2)
#
# The local detector is the one we already have. It finds [vocabulary parts](02_vocabulary.ipynb) at
# interest points, turns them and their relations into [binary features](03_representation.ipynb)
# $f_i$, and classifies those with SNoW. SNoW has weights $w^+$ and a threshold $\theta^+$ for
# "car", and $w^-$ and $\theta^-$ for "not a car". The paper writes its decision as
#
# $$
# h_2(x) = \operatorname{sgn}\Big(\sum_i (w_i^+ - w_i^-) f_i(x) + (\theta^+ - \theta^-)\Big)
# \tag{Fusion 5}
# $$
#
# The last term should be subtracted, but the two thresholds are equal, so it does no harm. The
# *local activation* is how far the sum for "car" is past its threshold:
#
# $$
# \alpha_2(x) = \begin{cases} \sum_i w_i^+ f_i(x) - \theta^+ & \text{if } h_2(x) = +1 \cr
# 0 & \text{if } h_2(x) = -1 \end{cases} \tag{Fusion 6}
# $$
#
# One method computes both. It marks a rejected window as `REJECTED`, which is −∞, and fusion reads
# that as the equation's 0.

# %% tags=["hide-input"]
show_source(Snow.activations)

# %% [markdown]
# "Car" can win while its sum is under the threshold. Such a window is accepted, yet its activation
# is negative, and so lower than a rejected window's. We use the equation as it is written.
#
# ## The two members (Fusion §4.1)
#
# We call the classifiers that are fused the *members*. Fusion needs only their activations: of each
# training crop, to learn from, and of each window of a test image. We compute these once for each
# of twenty seeds, and keep them as a member's `Evidence`. That takes most of this chapter's time.
#
# Both members visit the same windows, 2 pixels apart down and 4 across, so that their maps line up.
# That is a finer grid than the 2004 paper's, so the parts score a little differently here. Later we
# will need a second part detector, with another vocabulary, and we train it in the same pass.

# %% tags=["slow"]
positives, negatives = training_crops()
set_i = single_scale()

classifiers = [IcaClassifier(random_state=seed).fit(positives, negatives) for seed in SEEDS]
crops = classifiers[0].prepare_crops([*positives, *negatives])
labels = np.arange(len(crops)) < len(positives)
ica = ica_evidence(classifiers, crops, set_i)

# %% tags=["slow"]
local = PartClassifier(step=(2, 4))
variants = {"usual": local, "drawn": PartClassifier(step=(2, 4), vocabulary_start=None)}
of_crops, of_set_i = survey_crops(local, positives, negatives), survey(local, set_i)
# Train on the crops, then search them as the finished detector does, and then the test set.
_, on_crops, on_set_i = try_variants(variants, SEEDS, of_crops, of_crops, of_set_i)
parts = [*map(part_evidence, on_crops["usual"], on_set_i["usual"])]
other_parts = [*map(part_evidence, on_crops["drawn"], on_set_i["drawn"])]

# %% [markdown]
# ## Learning to combine (Fusion §4.2)
#
# We want a function $\gamma$ of the two activations that is positive for cars. The paper learns it
# with a *perceptron*, which keeps a weighted sum of its inputs. Whenever the sum has the wrong sign
# for a training example, it adds that example's inputs to the weights, or subtracts them if the
# example is no car.

# %% tags=["hide-input"]
show_source(perceptron)

# %% [markdown]
# ### The quadratic lift
#
# A weighted sum can only cut its inputs' space along a straight line. To get a curve, we give the
# perceptron more inputs. Suppose that there is one activation $a$, and that cars have middling
# values of it. No threshold on $a$ separates them, but a line in the plane of $a$ and $a^2$ does.

# %%
a = np.linspace(-2, 3, 21)
is_middling = (a > -0.6) & (a < 1.6)
lifted = np.column_stack([np.ones(len(a)), a, a**2])
toy_weights = perceptron(lifted, is_middling, 100, np.random.default_rng(0))

# %% tags=["hide-input"]
plot_lift(a, is_middling, toy_weights)
toy_mistakes = np.sum((lifted @ toy_weights > 0) != is_middling)
caption(f"""Made-up examples, before and after the lift. The line is the perceptron's boundary, and
it leaves {toy_mistakes} of the {len(a)} examples on the wrong side.""")

# %% [markdown]
# With two activations, the lift takes every product of two of $1$, $\alpha_1$ and $\alpha_2$:
#
# $$
# \gamma(\alpha_1, \alpha_2) = c_0 + c_1 \alpha_1 + c_2 \alpha_2
# + c_3 \alpha_1^2 + c_4 \alpha_1 \alpha_2 + c_5 \alpha_2^2
# $$
#
# This is quadratic in the activations, but it is a plain weighted sum of six terms, so the
# perceptron learns the $c$ with no change to its rule.

# %% tags=["hide-input"]
show_source(polynomial_terms)

# %% [markdown]
# <details><summary>Derivation: why the perceptron finds a quadratic, if one fits</summary>
#
# Write $z$ for an example's six terms, negated if it is no car. The weights $c$ are right about it
# when $c \cdot z > 0$, and each mistake adds $z$ to $c$. Suppose that some quadratic fits with room
# to spare: its weights $c^\ast$ have length 1, and $c^\ast \cdot z \ge m > 0$ for every example.
# Let $R$ be the length of the longest $z$.
#
# Each mistake raises $c \cdot c^\ast$ by at least $m$. It raises $\lVert c \rVert^2$ by
# $2 c \cdot z + \lVert z \rVert^2$, which is at most $R^2$, since $c \cdot z \le 0$ at a mistake.
# So after $k$ mistakes
#
# $$ k m \le c \cdot c^\ast \le \lVert c \rVert \le \sqrt{k} R , $$
#
# and $k$ cannot exceed $(R / m)^2$. Nothing here depends on how $z$ was made, which is why the lift
# costs no new theory. But squaring a large activation makes $R$ very large, so it pays to scale the
# activations first.
#
# </details>
#
# Now the real thing, for our first seed. Each training crop is a pair of activations. We divide
# each by its standard deviation, lift the pair, and run the perceptron.

# %%
pairs = np.column_stack([ica[0].of_crops, parts[0].of_crops])
pairs[pairs == REJECTED] = 0  # the second case of equation 6
spreads = pairs.std(axis=0)
c = perceptron(polynomial_terms(pairs / spreads), labels, 100, np.random.default_rng(SEEDS[0]))


def gamma(activations):
    return polynomial_terms(activations / spreads) @ c


# %% tags=["hide-input"]
plot_plane(pairs, labels, gamma)
caption(f"""The {len(labels):,} training crops by their two activations, for our first seed. In the
shaded region γ is positive. It gets {np.sum((gamma(pairs) > 0) != labels)} of them wrong, and the
sign of α₁ alone gets {np.sum((pairs[:, 0] > 0) != labels)} wrong.""")

# %% [markdown]
# The library's `Combiner` is these same lines. With it, we fuse the members of every seed.


# %%
def fused_by_seed(*members, combiner=None):
    return [
        fused_evidence(own, combiner or Combiner(random_state=seed), labels)
        for seed, *own in zip(SEEDS, *members, strict=False)
    ]


fused = fused_by_seed(ica, parts)

# %% tags=["hide-input"]
accuracies = [np.mean((each.of_crops > 0) == labels) for each in fused]
alone = np.mean([(each.of_crops > 0) == labels for each in ica])
claim("fusion_quadratic_fits", over_seeds(accuracies, "%"), f"For ICA alone it is {alone:.1%}.")

# %% [markdown]
# That says little. As in the paper, $\gamma$ learns from the crops that the members learned from,
# and boosting has already fitted those. Many different curves would separate them, and far from the
# crops nothing holds the curve in place. `FusionClassifier(folds=3)` learns $\gamma$ from crops
# that the members have not seen, at the price of training each member four times.
#
# ### Fusing the maps
#
# In a test image, $\gamma$ merges the members' maps window by window:
#
# $$
# \alpha_\text{fused}(w) = \gamma\big(\alpha_1(w), \alpha_2(w)\big) \tag{Fusion 7}
# $$

# %% tags=["hide-input"]
show_source(fuse)

# %% [markdown]
# The fused map goes through [neighbourhood suppression](05_search.ipynb) like any other.


# %%
def detect(number):
    fused_map = fuse([ica[0].maps[number], parts[0].maps[number]], gamma)
    boxes, activations = ica[0].grids[number].above(fused_map, 0)
    return boxes[suppress(boxes, activations, Neighbourhood())]


# %% tags=["slow", "hide-input"]
members = {"ICA-based": ica, "Part-based": parts, "Combined": fused}
runs = {name: [each.run() for each in seeds] for name, seeds in members.items()}
best = {name: [*map(at_best, seeds)] for name, seeds in runs.items()}
best_f = {name: estimate(seeds) for name, seeds in runs.items()}

# %% tags=["photo", "hide-input"]
perfect = {name: set(seeds[0].perfect_images()) for name, seeds in best.items()}
rescued = sorted(perfect["Combined"] - perfect["ICA-based"] - perfect["Part-based"])
example = rescued[0] if rescued else 0
titles = {"Global, α₁": ica[0], "Local, α₂": parts[0], "Fused, γ(α₁, α₂)": fused[0]}
maps = {title: each.maps[example] for title, each in titles.items()}
plot_maps(
    set_i.images[example], best["Combined"][0].found[example].xyxy, ica[0].grids[example], maps
)
caption(f"""Test image {example}, with each activation drawn at its window's centre. With our first
seed, and each detector at its best threshold, there are {len(rescued)} images that fusion gets
wholly right and neither member does{"; this is the first" * bool(rescued)}.""")

# %% [markdown]
# The two maps fail in different ways. The global one has sharp peaks, so it places a car precisely,
# but it also has peaks where there is no car. The local one has broad plateaus, since many
# neighbouring windows hold the same parts, so it can tell that a car is near without telling just
# where. In the fused map, a sharp global peak is raised if it stands on a local plateau.
#
# ## Results (Fusion §5)
#
# We use the paper's names: *ICA-based* is the global member, *part-based* the local one, and
# *combined* their fusion.

# %% tags=["hide-input"]
theirs = published_table("Fusion Table 1")
points = {name: theirs.loc[[name]] for name in runs}
plot_curves(runs, points, widest=0.5, ax=plt.subplots(figsize=(WIDTH, 4))[1])
caption(
    "Fusion Fig. 2",
    f"""The three detectors on test set I. The curves are ours, with the first seed bold, and the
    points are the paper's Table 1. Our best F-measure averages {best_f["ICA-based"]} for ICA,
    {best_f["Part-based"]} for the parts and {best_f["Combined"]} for their fusion.""",
)

# %% tags=["hide-input"]
gains = {name: best_f["Combined"] - best_f[name] for name in ("ICA-based", "Part-based")}
claim("fusion_beats_members", gains)

# %% tags=["photo", "hide-input"]
shown = best["Combined"][0]
plot_gallery(shown, shown.perfect_images()[:6])
caption(
    "Fusion Fig. 3",
    f"""The first six of the {len(shown.perfect_images())} images, out of {len(shown.found)}, in
    which our combined detector finds every car and nothing else. This is our first seed, at the
    threshold of its best F-measure.""",
)

# %% [markdown]
# ### The paper's numbers come from another criterion
#
# The paper's only table gives each detector at its highest recall, with the false detections that
# it takes to get there. It judged detections by the criterion of an earlier conference paper, which
# the 2004 paper [tightened](06_evaluation.ipynb) and whose exact form we do not have. So we can put
# our numbers beside theirs, but we cannot test theirs.

# %% tags=["hide-input"]
curves = [[each.evaluation.curve() for each in seeds] for seeds in runs.values()]
ends = [
    [(each.correct[-1], each.false[each.correct.argmax()]) for each in seeds] for seeds in curves
]
ours = count_table(Counts(curves[0][0].objects, *np.mean(ends, axis=1).T)).set_index(theirs.index)
caption(
    "Fusion Table 1",
    f"""Each detector at its highest recall. Our counts are means over {len(SEEDS)} seeds, by the
    stricter criterion. The paper's values are in parentheses, and each side's best is bold.""",
)
columns = ["correct", "recall", "false", "precision"]
table(ours[columns], theirs, formats=".0f", best=["recall", "precision"])

# %% tags=["hide-input"]
recall = {name: estimate(seeds, highest_recall) for name, seeds in runs.items()}
claim("fusion_table", recall, "The paper's criterion was looser, and is not known exactly.")

# %% [markdown]
# How much could the criterion matter? A detection is correct if its centre lies in an ellipse
# around the true one, whose half axes are 25% of the window's width and height. We judge the same
# detections again with larger ellipses.

# %% tags=["slow"]
looser = {
    size: {name: estimate([rejudged(x, Ellipse(size)) for x in runs[name]]) for name in runs}
    for size in (0.35, 0.5)
}

# %% tags=["hide-input"]
say(f"**Table.** Our best F-measure as the ellipse grows, as the mean of {len(SEEDS)} seeds.")
by_size = {f"{size:.0%}": scores for size, scores in ({0.25: best_f} | looser).items()}
rows = {size: {name: f.value for name, f in scores.items()} for size, scores in by_size.items()}
table(rows, formats=".1%", index="Half axes")

# %% tags=["hide-input"]
claim(
    "fusion_members_alike",
    best_f["ICA-based"] - best_f["Part-based"],
    "The paper's criterion was looser, and the gap depends on it: with an ellipse twice as large, "
    f"ours is {looser[0.5]['ICA-based'] - looser[0.5]['Part-based']}.",
)

# %% [markdown]
# ## Is it because the members differ in kind? (Fusion §6)
#
# The paper credits its gain to joining global with local information. But almost any two detectors
# gain from being fused, because some of their mistakes are chance. The fair control is to fuse a
# detector with its *twin*: the same method, trained with the next seed.
#
# The ICA twin learns its basis from another sample of cars. Our usual part detectors all share one
# vocabulary and differ only in the order of training, which would make them too alike to be a fair
# control. So the parts' twin draws its vocabulary from 50 cars of its own.

# %% tags=["slow"]
ica_twins, part_twins = ica[1:] + ica[:1], other_parts[1:] + other_parts[:1]
controls = {"ICA + ICA": (ica, ica_twins), "parts + parts": (parts, part_twins)}
twin_f = {name: estimate([x.run() for x in fused_by_seed(*two)]) for name, two in controls.items()}

# %% tags=["hide-input"]
steps = {
    "ICA + parts, over ICA": gains["ICA-based"],
    "ICA + ICA, over ICA": twin_f["ICA + ICA"] - best_f["ICA-based"],
    "ICA + parts, over parts": gains["Part-based"],
    "parts + parts, over parts": twin_f["parts + parts"] - best_f["Part-based"],
}
plot_intervals(steps, "Gain in best F-measure")
caption(f"""What a second member adds, in our runs. ICA gains {gains["ICA-based"].short} from the
parts, and {steps["ICA + ICA, over ICA"].short} from its own twin.""")

# %% tags=["hide-input"]
claim("fusion_beats_twins", {name: best_f["Combined"] - f for name, f in twin_f.items()})

# %% [markdown]
# The comparison with two ICA detectors is the telling one. Two part detectors are easily beaten,
# since ICA is much the stronger member even on its own.
#
# ### Who finds which cars?
#
# We put each detector at the threshold of its best F-measure, and sort the cars by who finds them.

# %% tags=["hide-input"]
by_ica, by_parts, by_fusion = (np.array([*map(cars_found, seeds)]) for seeds in best.values())
groups = {
    "both members": by_ica & by_parts,
    "ICA only": by_ica & ~by_parts,
    "parts only": ~by_ica & by_parts,
    "neither": ~by_ica & ~by_parts,
}
counts = {
    name: {"cars": cars.sum(1).mean(), "of which fusion finds": (cars & by_fusion).sum(1).mean()}
    for name, cars in groups.items()
}
say(f"**Table.** The cars of test set I, as the mean of our {len(SEEDS)} seeds.")
table(counts, formats=".1f", index="found by")

# %% tags=["photo", "hide-input"]
sheets = {
    f"Found by {name}": (object_crops(set_i, groups[name][0])[:10], 2) for name in [*groups][1:]
}
plot_sheets(sheets, height=2.9)
caption("Up to ten cars of each group that a member misses, for our first seed.")

# %% [markdown]
# Each member finds cars that the other misses, but so would its twin. The test is whether a
# detector of the other kind finds *more* of a member's misses than the twin does.

# %% tags=["slow"]
by_ica_twin = np.roll(by_ica, -1, axis=0)
by_part_twin = np.array([cars_found(at_best(each.run())) for each in part_twins])
shares = {
    "ICA's misses": [share_rescued(by_ica, other, set_i) for other in (by_parts, by_ica_twin)],
    "the parts' misses": [
        share_rescued(by_parts, other, set_i) for other in (by_ica, by_part_twin)
    ],
}

# %% tags=["hide-input"]
say("**Table.** The share of a member's misses that another of our detectors finds.")
finders = "found by the other kind", "found by its twin"
table({name: dict(zip(finders, two, strict=True)) for name, two in shares.items()}, index="Of")

# %% tags=["hide-input"]
claim("fusion_errors_differ", {name: other - twin for name, (other, twin) in shares.items()})

# %% [markdown]
# This measure favours the stronger detector, which finds more cars of every sort, so the row for
# ICA's misses is the harder test. It also counts only cars, whereas a member can help as well by
# giving a low activation to the other's false detections.
#
# ## Does the form of γ matter?
#
# The members stay as they are, and only $\gamma$ changes. *Logistic regression* fits the same six
# weights by a smooth loss. The two fixed rules learn nothing: they squash each activation into the
# range 0 to 1, and take the mean or the maximum. This tests no claim, so five seeds will do.

# %% tags=["slow"]
combiners = {
    "linear perceptron": Combiner(degree=1),
    "quadratic, by logistic regression": Combiner(learner="logistic"),
    "mean": FixedRule(rule="mean"),
    "maximum": FixedRule(rule="maximum"),
}
other_f = {
    name: estimate([each.run() for each in fused_by_seed(ica[:5], parts[:5], combiner=combiner)])
    for name, combiner in combiners.items()
}

# %% tags=["hide-input"]
changes = {name: f - estimate(runs["Combined"][:5]) for name, f in other_f.items()}
plot_intervals(changes, "Change in best F-measure")
caption(f"""Other ways to combine, against the paper's quadratic perceptron, in five of our seeds.
The plain mean, which learns nothing, changes the result by {changes["mean"]}.""")

# %% [markdown]
# ## Any detectors
#
# The paper says that its scheme takes any set of classifiers that give activations. We try three
# for one seed: boosting on principal components, SNoW on raw pixels, and the parts. With three
# members, $\gamma$ has ten terms, and nothing else changes.

# %% tags=["slow"]
newcomers = IcaClassifier(basis="pca"), PixelClassifier(step=(2, 4))
trio = [Evidence.of(each.fit(positives, negatives), crops, set_i) for each in newcomers] + parts[:1]
*singly, together = (estimate(x.run()) for x in [*trio, fused_evidence(trio, Combiner(), labels)])

# %% tags=["hide-input"]
claim(
    "fusion_any_detectors",
    bool(together.value > np.mean([each.value for each in singly])),
    f"In one run, the best F-measure is {singly[0].short} for principal components, "
    f"{singly[1].short} for pixels, {singly[2].short} for parts and {together.short} for their "
    "fusion. We ask only that the fusion beats the mean of its members.",
)

# %% [markdown]
# ## Things to try
#
# **1. Write equation 7.** Fuse two maps with the six weights $c_0$ to $c_5$, without calling `fuse`
# or `polynomial_terms`. The local map holds `REJECTED` where SNoW says "not a car".


# %%
def fuse_two(global_map, local_map, c):
    """The fused map, of the same shape as the two that are given."""
    raise NotImplementedError


def by_library(global_map, local_map, c):
    return fuse([global_map, local_map], lambda pairs: polynomial_terms(pairs) @ c)


row, weights = np.array([[2.0, -3.0]]), np.arange(1.0, 7.0)
cases = {
    "weights for the linear terms only": (row, row + 5, weights * [1, 1, 1, 0, 0, 0]),
    "all six weights": (row, row + 5, weights),
    "a window that the parts reject": (row, np.array([[4.0, REJECTED]]), weights),
}
check(fuse_two, by_library, cases)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def fuse_two(global_map, local_map, c):
#     a1, a2 = global_map, np.where(local_map == REJECTED, 0, local_map)
#     return c[0] + c[1] * a1 + c[2] * a2 + c[3] * a1**2 + c[4] * a1 * a2 + c[5] * a2**2
# ```
#
# Where the parts reject a window, only the terms in $\alpha_1$ are left. So the parts have no veto,
# and the global member can still report a car on its own.
#
# </details>
#
# **2.** Fuse the global member with an exact copy of itself, by a linear $\gamma$. What do you
# gain?
#
# <details><summary>Answer</summary>
#
# ```python
# doubled = fused_evidence([ica[0], ica[0]], Combiner(degree=1), labels)
# print(estimate(doubled.run()).short, estimate(ica[0].run()).short)
# ```
#
# Nothing. A linear γ only rescales and shifts the one activation, which leaves the order of the
# windows as it was. A twin can help only because it disagrees now and then.
#
# </details>
#
# ## What you have built
#
# Two members, a lift, a perceptron and suppression are all there is to the library's `fusion`
# method. It shares none of the work above, and with the same seed it should report the same boxes.

# %% tags=["slow"]
library = Detector(method="fusion", threshold=0, random_state=SEEDS[0]).fit(positives, negatives)
found = [library.detect(image, set_i.widths) for image in set_i.images]
same = [np.array_equal(detect(number), each.xyxy) for number, each in enumerate(found)]
print(f"The same boxes in {sum(same)} of {len(same)} test images.")

# %% [markdown]
# Next: [a detector worth using](30_cascade.ipynb).
