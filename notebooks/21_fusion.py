# %% [markdown]
# # Fusing global and local evidence (Fusion §4)
#
# We now have two detectors that look at different things: [ICA with
# boosting](20_ica_and_boosting.ipynb) at the whole window, and [the 2004
# detector](04_learning.ipynb) at its parts. If they make different mistakes, a
# detector that hears both should beat each. Does it?

# %% tags=["hide-input"]
import numpy as np

from partbook.experiments import (
    SEEDS,
    against,
    at_best,
    by_name,
    cars_found,
    estimate,
    highest_recall,
    over_seeds,
    precision_at_highest_recall,
    recombined,
    rejudged,
    run_each,
    share_maps,
    shared_false_detections,
)
from partbook.figures import (
    object_crops,
    plot_curves,
    plot_gallery,
    plot_intervals,
    plot_planes,
    plot_shares,
    plot_sheets,
    plot_three_maps,
    use_style,
)
from partbook.published import count_table, published_table
from partbook.text import caption, claim, say, show_source, table
from partlib.classifiers.combiner import Combiner
from partlib.classifiers.fixed_rule import FixedRule
from partlib.classifiers.fusion import FusionClassifier
from partlib.classifiers.ica.basis import Basis
from partlib.classifiers.ica.classifier import IcaClassifier
from partlib.classifiers.parts.classifier import PartClassifier
from partlib.classifiers.pixels import PixelClassifier
from partlib.datasets.uiuc import multi_scale, single_scale, training_crops
from partlib.datasets.validation import hold_out
from partlib.evaluation.curves import Counts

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
# *local activation* is how far the "car" unit is past its threshold:
#
# $$
# \alpha_2(x) = \begin{cases} \sum_i w_i^+ f_i(x) - \theta^+ & \text{if } h_2(x) = +1 \cr
# 0 & \text{if } h_2(x) = -1 \end{cases} \tag{Fusion 6}
# $$
#
# The "car" unit can win while it is under its threshold. Such a window is accepted, yet gets a
# negative activation, below that of a rejected one. We use the equation as it is written.
#
# ## Learning to combine (Fusion §4.2)
#
# A function $\gamma$ turns the global activation $\alpha_1$ and the local activation $\alpha_2$ of
# a window $w$ into one:
#
# $$
# \alpha_\text{fused}(w) = \gamma\big(\alpha_1(w), \alpha_2(w)\big) \tag{Fusion 7}
# $$
#
# We call the two classifiers the *members*.

# %%
show_source(FusionClassifier.signed_map)

# %% [markdown]
# $\gamma$ is learned by a *perceptron*, which keeps a weighted sum of its inputs and, whenever that
# has the wrong sign for a training crop, adds or subtracts the crop's inputs from the weights. A
# *linear* $\gamma$ has the inputs $1, \alpha_1, \alpha_2$. The paper's *quadratic* one also has
# $\alpha_1^2$, $\alpha_1\alpha_2$ and $\alpha_2^2$. We first divide each activation by its standard
# deviation.

# %%
positives, negatives = training_crops()
labels = np.arange(len(positives) + len(negatives)) < len(positives)
fusions = [share_maps(FusionClassifier(random_state=s).fit(positives, negatives)) for s in SEEDS]

accuracies = [np.mean((f.combiner_(f.training_activations_) > 0) == labels) for f in fusions]
claim("fusion_quadratic_fits", over_seeds(accuracies, "%"))

# %% [markdown]
# That is less than it seems. $\gamma$ learns from the crops that the members learned from, and
# boosting alone already gets those right. $\gamma$ might conclude that it has no need of the parts.
#
# The usual cure is to learn from *out-of-fold* activations. Deal the crops into three *folds*, and
# let each fold be judged by members that were trained on the other two. We fit $\gamma$ both ways.
# For later, we add *logistic regression*, which fits the same sum by a smooth loss, and three fixed
# rules, which squash each activation into 0 to 1 and take the mean, product or maximum.

# %%
combiners = {
    "quadratic": Combiner(),
    "linear": Combiner(degree=1),
    "quadratic, logistic": Combiner(learner="logistic"),
    **{rule: FixedRule(rule=rule) for rule in ("mean", "product", "maximum")},
}


def variants(fusion, cars, others):
    """The members, and their fusion by each γ; also the out-of-fold activations."""
    unseen = fusion.out_of_fold(fusion.prepare_crops(cars), fusion.prepare_crops(others), folds=3)
    found = dict(zip(["ICA-based", "Part-based"], fusion.members_, strict=True))
    for name, combiner in combiners.items():
        found[name] = recombined(fusion, combiner, fusion.training_activations_, len(cars))
    for name in "quadratic", "linear":
        found[f"{name}, out of fold"] = recombined(fusion, combiners[name], unseen, len(cars))
    return found, unseen


classifiers, unseen = zip(*(variants(each, positives, negatives) for each in fusions), strict=True)

# %%
first, seen = classifiers[0], fusions[0].training_activations_
planes = {
    title: (activations, {form: first[form + suffix] for form in ("quadratic", "linear")})
    for title, activations, suffix in [
        ("The paper's way", seen, ""),
        ("Out of fold", unseen[0], ", out of fold"),
    ]
}
plot_planes(planes, labels)
seen_wrong, unseen_wrong = (np.sum((each[:, 0] > 0) != labels) for each in (seen, unseen[0]))
caption(f"""The {len(labels):,} training crops by their two activations, for seed 0, with both
learned boundaries. The sign of α₁ alone gets {seen_wrong} of them wrong on the left, and
{unseen_wrong} on the right. α₂ is negative for {np.sum(seen[:, 1] < 0)} on the left.""")

# %% [markdown]
# Far from the crops, nothing holds a quadratic in place. Its boundary has a second branch at the
# lower right, where a very high $\alpha_1$ with no support from the parts counts *against* a
# window.
#
# ## Three maps of one image (Fusion §4.1)
#
# Both members judge the same windows, 4 pixels apart across and 2 down, so their activation maps
# line up and $\gamma$ merges them place by place. The fused map then goes through the same
# [neighbourhood suppression](05_search.ipynb) as any other, with windows at $\gamma \le 0$
# rejected.

# %%
set_one = single_scale()
everything = by_name([run_each(each, set_one) for each in classifiers])
runs = {name: everything[name] for name in ("ICA-based", "Part-based")}
runs["Combined"] = everything["quadratic"]
best = {name: [at_best(each) for each in seeds] for name, seeds in runs.items()}

# %% tags=["photo"]
perfect = {name: set(seeds[0].perfect_images()) for name, seeds in best.items()}
rescued = sorted(perfect["Combined"] - perfect["ICA-based"] - perfect["Part-based"])
plot_three_maps(fusions[0], set_one.images[rescued[0]], set_one.truth[rescued[0]])
caption(f"""Test image {rescued[0]}, with each activation drawn at its window's centre. It is the
first of the {len(rescued)} images that fusion gets wholly right and neither member does, each at
the threshold of its best F-measure.""")

# %% [markdown]
# The global map is sharp, but it also fires along the road, where a dark line under a pale band
# passes for the shadow of a car. The local map ignores the road, but it is a broad plateau, since
# many windows hold the same parts. The fused map takes its place from one and its confidence from
# the other.
#
# ## Results (Fusion §5)
#
# We use the paper's names: *ICA-based* is the global member, *part-based* the local one, and
# *combined* their fusion. The parts are searched here on this paper's finer grid, so their results
# differ a little from those of the earlier chapters.

# %%
theirs = published_table("Fusion Table 1")
plot_curves(runs, {name: theirs.loc[[name]] for name in runs}, widest=0.5)
ica, parts, fused = (estimate(each) for each in runs.values())
caption(
    "Fusion Fig. 2",
    f"""The three detectors on test set I: seed 0 bold, the other seeds faint, and the paper's
    Table 1 as points. Best F-measure, as the mean of {len(SEEDS)} seeds: ICA-based {ica},
    part-based {parts}, combined {fused}.""",
)

# %%
claim("fusion_beats_ica", fused - ica)
claim("fusion_beats_parts", fused - parts)
claim("fusion_members_alike", ica - parts)

# %% [markdown]
# The paper's only table gives each detector at its highest recall, with the false detections that
# it takes to get there. **The paper judged detections by a looser criterion than we do.** It used
# that of an earlier conference paper, which the 2004 paper [tightened](06_evaluation.ipynb) and
# whose exact form we do not have. The two sets of numbers are therefore not strictly comparable.

# %%
curves = [seeds[0].evaluation.curve() for seeds in runs.values()]
correct, false = np.array([(c.correct[-1], c.false[c.correct.argmax()]) for c in curves]).T
ours = count_table(Counts(curves[0].objects, correct, false)).set_index(theirs.index)
caption(
    "Fusion Table 1", "Each detector at its highest recall: seed 0, and the paper's in parentheses."
)
table(ours[["correct", "recall", "false", "precision"]], theirs, best=["recall", "precision"])

# %%
recall = {name: estimate(each, highest_recall) for name, each in runs.items()}
precision = {name: estimate(each, precision_at_highest_recall) for name, each in runs.items()}
for key, name in zip(["ica", "parts", "fused"], runs, strict=True):
    claim(f"fusion_recall_{key}", recall[name], "Their criterion was looser.")
    claim(f"fusion_precision_{key}", precision[name], "Their criterion was looser.")
for key, measure in ("recall", recall), ("precision", precision):
    leads = {name: measure["Combined"] - measure[name] for name in ("ICA-based", "Part-based")}
    claim(f"fusion_highest_{key}", leads)

# %% [markdown]
# Highest recall is a fragile place to compare detectors: one more car, found with a very low score,
# brings in every false detection above it. It is steadier to hold precision at the paper's value
# and ask how far recall goes.

# %%
target = theirs.loc["Combined"]


def recall_at_their_precision(curve):
    return curve.recall[curve.precision >= target.precision].max(initial=0)


say(f"""At a precision of {target.precision:.1%} or more, our combined detector reaches a recall of
{estimate(runs["Combined"], recall_at_their_precision)}. The paper's has {target.recall:.1%}.""")

# %% tags=["photo"]
shown = best["Combined"][0]
plot_gallery(shown, shown.perfect_images()[:6])
caption(
    "Fusion Fig. 3",
    f"""The first six of the {len(shown.perfect_images())} images, out of {len(shown.found)}, in
    which the combined detector finds every car and nothing else, at the threshold of its best
    F-measure.""",
)

# %% [markdown]
# ### How much does the criterion matter?
#
# A detection is correct if its centre lies in an ellipse around the true one, with half axes of 25%
# of the window's width and height. We judge the same detections again as the ellipse grows.

# %%
tolerances = np.array([0.25, 0.35, 0.5, 0.75])
measures = {
    "highest recall": highest_recall,
    "precision there": precision_at_highest_recall,
    "best F-measure": lambda curve: curve.best_f_measure,
}
looser = {}
for name, seeds in runs.items():
    curves = {f"{size:.0%}": rejudged(seeds, size) for size in tolerances}
    for measure, take in measures.items():
        looser[f"{name}: {measure}"] = {k: np.mean([*map(take, c)]) for k, c in curves.items()}
table(looser, formats=".1%", index="half axes")

# %%
lines = {name: [*looser[f"{name}: highest recall"].values()] for name in runs}
plot_shares(100 * tolerances, lines, "Half axes (% of the window)", "Highest recall", marked=True)
gains = {name: 100 * (line[2] - line[0]) for name, line in lines.items()}
caption(f"""Highest recall as the ellipse grows, as the mean of {len(SEEDS)} seeds. Doubling the
axes adds {gains["Part-based"]:.1f} points for the parts, {gains["ICA-based"]:.1f} for ICA and
{gains["Combined"]:.1f} for their fusion.""")

# %% [markdown]
# The criterion matters mostly to the part-based detector, which often knows that a car is there
# without knowing just where. A looser criterion would explain much of why the paper found its two
# detectors alike, and we do not. We cannot confirm that without the criterion itself.

# %% [markdown]
# ### Cars of other sizes
#
# The paper tried one scale only. Since the fused classifier is a classifier like any other, it can
# search the pyramid of test set II as it is.

# %%
trio = {"ICA-based": first["ICA-based"], "Part-based": first["Part-based"], "Combined": fusions[0]}
scaled = by_name([run_each(trio, multi_scale())])
say("Test set II, for seed 0, with each member against the combined detector:")
table(against(scaled, "Combined")[1], index="detector")

# %% [markdown]
# ## Do the members' errors differ?
#
# Fusion can only help where one member is right and the other wrong. We put each detector at the
# threshold of its best F-measure, and sort the cars by who finds them.

# %%
by_ica, by_parts, by_fusion = (np.array([*map(cars_found, seeds)]) for seeds in best.values())
groups = {
    "both members": by_ica & by_parts,
    "ICA only": by_ica & ~by_parts,
    "parts only": ~by_ica & by_parts,
    "neither": ~by_ica & ~by_parts,
}
counts = {
    name: {
        "cars": group.sum() / len(SEEDS),
        "of which fusion finds": (group & by_fusion).sum() / len(SEEDS),
    }
    for name, group in groups.items()
}
say(f"The cars of test set I, as the mean of {len(SEEDS)} seeds:")
table(counts, formats=".1f", index="found by")

# %% tags=["photo"]
sheets = {
    f"Found by {name}": (object_crops(set_one, groups[name][0])[:10], 2) for name in [*groups][1:]
}
plot_sheets(sheets, height=2.9)
caption("The first ten cars of each group that a member misses, for seed 0.")

# %%
by_chance = ((~by_ica).mean(axis=1) * (~by_parts).sum(axis=1)).mean()
pairs = zip(best["ICA-based"], best["Part-based"], strict=True)
in_common = np.concatenate([shared_false_detections(*pair) for pair in pairs]).mean()
only_ica, only_parts, neither = (counts[name]["cars"] for name in [*groups][1:])
say(f"""If the members missed cars independently, they would both miss {by_chance:.1f}, and in fact
they both miss {neither:.1f}. Of the global detector's false detections, the local one repeats
{in_common:.0%}.""")
claim(
    "fusion_errors_differ",
    bool(groups["ICA only"].any(axis=1).all() and groups["parts only"].any(axis=1).all()),
    f"On average ICA alone finds {only_ica:.1f} cars, and the parts alone {only_parts:.1f}.",
)

# %% [markdown]
# ## Which γ?
#
# The members stay as they are, and only $\gamma$ changes.

# %%
change, rows = against({name: everything[name] for name in [*everything][2:]}, "quadratic")
table(rows, index="combiner")
plot_intervals(change, "Change in best F-measure")
caption(f"Each γ against the paper's quadratic perceptron: test set I, {len(SEEDS)} seeds.")

# %%
slopes = [
    c["linear"].combiner_.form_[0, 1:] * c["linear"].training_activations_.std(0)
    for c in classifiers
]
local_share = np.mean([local / (whole + local) for whole, local in slopes])
say(f"""**The gain comes from hearing both members, more than from learning how.** Against the
quadratic, a linear γ scores {change["linear"].short} and the plain mean {change["mean"].short}. The
maximum, which lets either member raise an alarm alone, scores {change["maximum"].short}.

**The paper's way does not teach γ to ignore the parts.** Per standard deviation, the linear γ puts
{local_share:.0%} of its weight on α₂. A perceptron's weights are sums of crops, and cars score high
on both axes, so both weights grow even where one would do. Learning out of fold changes the
quadratic's result by {change["quadratic, out of fold"]}.""")

# %% [markdown]
# The library's default must not be picked on these test images. For that we use *validation
# scenes*: a fifth of the training crops is held out, and its cars are pasted onto a patchwork of
# its other crops. The members and $\gamma$ learn from the rest. Here are two such splits.

# %%
validation = {}
for seed in SEEDS[:2]:
    cars, others, scenes = hold_out(positives, negatives, seed)
    fusion = share_maps(FusionClassifier(random_state=seed).fit(cars, others))
    for name, each in run_each(variants(fusion, cars, others)[0], scenes).items():
        validation.setdefault(name, {})[f"split {seed}"] = each.evaluation.curve().best_f_measure
table(validation, formats=".1%", index="best F-measure")

own, held = (np.mean([*validation["quadratic" + way].values()]) for way in ("", ", out of fold"))
say(f"""The quadratic scores {own:.1%} when learned the paper's way and {held:.1%} out of fold,
which also trains each member four times. The default is the paper's way; `folds=3` gives the
other.""")

# %% [markdown]
# ## Any detectors (Fusion §6)
#
# The paper closes by saying that its scheme takes any number of detectors. We try three: boosting
# on principal components, SNoW on raw pixels, and the parts.

# %%
members = IcaClassifier(basis=Basis(kind="pca")), PixelClassifier(), PartClassifier()
other = share_maps(FusionClassifier(members=members).fit(positives, negatives))
named = dict(zip(["PCA", "pixels", "parts", "fused"], [*other.members_, other], strict=True))
three = by_name([run_each(named, set_one)])
table(against(three, "fused")[1], index="detector")

# %%
*alone, together = (estimate(each) for each in three.values())
strongest = max(each.value for each in alone)
note = f"Best F-measure, seed 0: {together.short} for three members, {strongest:.1%} for the best."
claim("fusion_any_detectors", together.value > strongest, note)

# %%
say(f"""**In sum,** fusion raises the best F-measure to {fused.short}, from {ica.short} for the
global detector and {parts.short} for the local one, because the two make different mistakes.
[The book's final detector](30_cascade.ipynb) is built on the same idea.""")

# %% [markdown]
# ## Things to try
#
# **1.** Fuse the global classifier with itself, by `members=(IcaClassifier(), IcaClassifier())` and
# `combiner=Combiner(degree=1)`. What do you gain?
#
# <details><summary>Answer</summary>
#
# Nothing. Both members get the same seed, so they agree on every window. A linear γ then only
# rescales and shifts their activation, which leaves the order of the windows as it was.
#
# </details>
#
# **2.** Why do the mean and the product score so alike?
#
# <details><summary>Answer</summary>
#
# Write the squashed activations as ½ + *a* and ½ + *b*. Their mean is ½ + (*a* + *b*)/2, and their
# product is ¼ + (*a* + *b*)/2 + *ab*. Apart from a constant they differ only by *ab*, which is 0
# wherever the parts reject a window, and small near the decision.
#
# </details>
