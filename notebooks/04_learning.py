# %% [markdown]
# # Learning which features matter (§2.3)
#
# There are over a million [features](03_representation.ipynb) that a window could have, and only
# a thousand crops to learn from. How can that be enough? The paper relies on *Winnow*
# ([Littlestone, 1988](../book/bibliography.md)), a learner that pays very little for features
# that turn out not to matter.

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np

from partbook.experiments import RememberingParts, over_seeds, train, winnow_steps
from partbook.figures import BLUE, VERMILION, feature_name, plot_features, use_style
from partbook.text import caption, claim, say, show_source, table
from partlib.classifiers.parts.features import NO_RELATION, decode_feature
from partlib.classifiers.snow import Snow, winnow
from partlib.datasets.uiuc import training_crops

use_style()

# %% [markdown]
# ## Winnow on a toy problem
#
# Winnow keeps a weight $w_f$ for each feature $f$, starting at 1. It says yes when the weights of
# the active features add up to a threshold $\theta$ or more. When it is right, it changes nothing.
# When it is wrong, it *multiplies* the weight of every active feature:
#
# $$
# w_f \leftarrow \begin{cases}
# \alpha \, w_f & \text{if it should have said yes (a promotion)} \cr
# \beta \, w_f & \text{if it should have said no (a demotion).}
# \end{cases}
# $$
#
# The paper has $\alpha = 1.25$, $\beta = 0.8$ and $\theta = 4$. In our toy, each feature is active
# one time in five, and the answer is yes if any of the first three is. Winnow is not told which
# three.


# %%
def toy_steps(feature_count, example_count):
    examples = np.random.default_rng(0).random((example_count, feature_count)) < 0.2
    return winnow_steps(examples, labels=examples[:, :3].any(axis=1))


history, mistakes = map(np.array, zip(*toy_steps(50, 1000), strict=True))

# %%
_, ax = plt.subplots()
ax.plot(history[:, 3:], c="0.7", ls="-", lw=0.6)[0].set_label("the other features")
ax.plot(history[:, :3], c=BLUE, ls="-", lw=2)[0].set_label("the three that matter")
ax.axhline(Snow().threshold, c=VERMILION, ls="--", label="threshold")
ax.set(xlabel="Examples seen", ylabel="Weight (logarithmic scale)", yscale="log")
ax.set_yticks([0.1, 0.25, 0.5, 1, 2, 4], ["0.1", "0.25", "0.5", "1", "2", "4"])
ax.legend(loc="center right", bbox_to_anchor=(1, 0.7))
caption(f"""Winnow finds 3 features among {history.shape[1]}. It makes {mistakes[:100].sum()}
    mistakes on the first hundred examples and {mistakes[-100:].sum()} on the last hundred. The
    three weights end at {history[-1, :3].min():.1f} or more, and no other above
    {history[-1, 3:].max():.1f}.""")

# %% [markdown]
# A feature that matters is never active in a no, so it is never demoted. The others are pushed both
# ways and drift down. A weight can stop just short of the threshold, because the other active
# features make up the rest. Now we bury the same three among more and more useless features.

# %%
totals = {n: sum(wrong for _, wrong in toy_steps(n, 2000)) for n in (10, 100, 1000, 10_000)}
table({n: {"mistakes in 2,000 examples": total} for n, total in totals.items()}, index="Features")
say(f"""A hundred times as many features, from 100 to 10,000, cost only
    {totals[10_000] / totals[100]:.1f} times as many mistakes. Multiplying moves a weight
    exponentially fast, so mistakes grow with the *logarithm* of the number of features.""")

# %% [markdown]
# ## SNoW: two Winnows in competition
#
# SNoW, the Sparse Network of Winnows ([Carlson et al., 1999](../book/bibliography.md)), trains one
# Winnow for each answer, called a *target*: one learns to fire on cars, and the other on everything
# else. Our SNoW follows the defaults of the original program, which add three things.
#
# - A target has no weight for a feature until it has met it in two examples of its own class. It
#   then *links* the feature, at weight 1.
# - One extra feature is always on, so a target can learn what to say when it sees nothing.
# - Training goes through the examples twice.

# %%
show_source(winnow)

# %% [markdown]
# To classify a window, each target adds up its weights for the active features, giving
# $s_\text{car}$ and $s_\text{other}$. The larger sum wins. If the car wins, the window is
# *accepted*, and its sum is squeezed into the range 0 to 1 as a confidence:
#
# $$
# \text{activation} = \begin{cases}
# 1 / (1 + e^{\theta - s_\text{car}}) & \text{if } s_\text{car} > s_\text{other} \cr
# 0 & \text{otherwise.}
# \end{cases}
# $$
#
# We train on the 500 cars that did not make the vocabulary and the 500 negative crops, in an order
# that the seed shuffles.

# %%
cars, others = training_crops()
# RememberingParts is the part classifier with a memory, so that no crop is examined twice.
classifiers = [detector.classifier_ for detector in train(RememberingParts())]
crops = classifiers[0].prepare_crops([*cars, *others])


def training_set(classifier):
    order = classifier.split(len(cars), len(others))[2]
    examples = [classifier.features(classifier.find_parts(crop)) for crop in crops[order]]
    return examples, order < len(cars)


# %%
classifier = classifiers[0]
examples, is_car = training_set(classifier)
snow = Snow().fit(examples, is_car)

# %%
other_sum, car_sum = snow.sums(examples).T
_, ax = plt.subplots()
ax.scatter(car_sum[is_car], other_sum[is_car], 12, marker="o", fc="none", ec=BLUE, label="cars")
ax.scatter(car_sum[~is_car], other_sum[~is_car], 14, VERMILION, marker="x", label="others")
ax.axline((1, 1), (2, 2), c="black", ls="-", lw=1, label="equal sums")
ax.set(xlabel="Sum of the car target", ylabel="Sum of the other target", ylim=(0, None))
ax.legend()
accepted = car_sum > other_sum
caption(f"""The two sums of each training crop. To the right of the line the car target wins, as it
    does for {accepted[is_car].sum()} of the {is_car.sum()} cars and {accepted[~is_car].sum()} of
    the {(~is_car).sum()} other crops. No sum is near 0, because of the feature that is always
    on.""")

# %% [markdown]
# ## Why it suits sparse features
#
# Both the sum and the update touch only the active features, and only linked features take up
# memory. So the size of the feature space costs no time at all, and, as the toy showed, few
# mistakes.

# %%
part_count, seen = classifier.vocabulary_.part_count, np.unique(np.concatenate(examples))
counts = {
    "possible, without counting repeats": part_count + 20 * part_count**2,
    "seen in training": len(seen),
    "linked by either target": len(snow.features_),
    "active in an average crop": round(np.mean([len(each) for each in examples])),
}
table({name: {"number": count} for name, count in counts.items()}, index="Features")

# %%
active = [np.concatenate(training_set(each)[0]) for each in classifiers]
shares = [len(ids) / len(examples) / len(np.unique(ids)) for ids in active]
claim("sparse_features", over_seeds(shares, "%"))

# %% [markdown]
# ## What it learned
#
# A feature's *net weight* is its weight in the car target less its weight in the other. A positive
# one speaks for a car. Here are the heaviest parts and the heaviest relations.

# %% tags=["photo"]
net = snow.weights_[:, 1] - snow.weights_[:, 0]
ranked = np.argsort(-net, kind="stable")
features = [decode_feature(each) for each in snow.features_]
of_parts = [n for n in ranked if features[n].relation == NO_RELATION]
of_pairs = [n for n in ranked if features[n].relation != NO_RELATION]
heaviest = of_parts[:4] + of_pairs[:4] + of_parts[:-5:-1]

plot_features(classifier, [features[n] for n in heaviest], columns=4)
caption("""The parts that speak most for a car (top), the relations that do (middle), and the parts
    that speak most against (bottom). Each part is shown by one of its patches, on a grey
    ground the size of a window.""")

# %%
rows = {}
for n in heaviest:
    holds = np.array([snow.features_[n] in example for example in examples])
    seen_in = {"in cars": holds[is_car].sum(), "in other crops": holds[~is_car].sum()}
    rows[feature_name(features[n])] = {"net weight": net[n], **seen_in}
table(rows, index="Feature")

# %% tags=["hide-input"]
say(f"""Of the {len(features):,} linked features, {len(of_pairs):,} are relations, and
    {(net[of_pairs] > 0).mean():.0%} of those speak for a car. Cars repeat their arrangements, while
    clutter seldom makes the same pair twice. But the table shows that even the heaviest relations
    occur in only a few crops. The dependable evidence is the wheels, and each relation adds a
    little for the few cars that have it.""")

# %% [markdown]
# ## Things to try
#
# Fit `Snow(eligibility=1)` to the same examples, so that a feature is linked at first sight. What
# happens to `len(snow.features_)` and to the number of training crops that are classified rightly?
#
# <details><summary>Answer</summary>
#
# Every feature that was seen is now linked, and the training crops are classified better. That is
# mostly memory: a relation that occurs in one crop identifies that crop, and tells little about a
# new one.
#
# </details>
