# %% [markdown]
# # Learning which features matter (§2.3)
#
# There are over a million [features](03_representation.ipynb) that a window could have, and only
# a thousand crops to learn from. How can that be enough? The paper relies on *Winnow*
# ([Littlestone, 1988](../book/bibliography.md)), a learner that pays very little for features
# that turn out not to matter. We try it on a toy problem first, and then on the cars.

# %% tags=["hide-input"]
from copy import deepcopy
from math import ceil, log

import numpy as np

from partbook.experiments import exact
from partbook.figures import feature_name, plot_features, plot_sums, plot_weights, use_style
from partbook.published import published_table
from partbook.text import caption, check, claim, say, table
from partlib import PartClassifier
from partlib.datasets import training_crops
from partlib.parts import NO_RELATION, decode_feature, window_features, winnow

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
# \alpha \, w_f & \text{after a wrong no} \cr
# \beta \, w_f & \text{after a wrong yes.}
# \end{cases}
# $$

# %%
ALPHA, BETA, THETA = 1.25, 0.8, 4.0  # the paper's values


def update(weights, active, is_positive, theta=THETA):
    """Learn from one example, given as the numbers of its active features. Was it a mistake?"""
    is_mistake = (weights[active].sum() >= theta) != is_positive
    if is_mistake:
        weights[active] *= ALPHA if is_positive else BETA
    return is_mistake


# %% [markdown]
# The first case is called a *promotion*, and the second a *demotion*. In our toy, each feature is
# active one time in five, and the right answer is yes if any of the first three is. Winnow is not
# told which three.


# %%
def toy(feature_count, theta=THETA):
    """After each of 1,000 examples: the weights, and whether Winnow was wrong."""
    rng, weights = np.random.default_rng(0), np.ones(feature_count)
    for _ in range(1000):
        is_active = rng.random(feature_count) < 0.2
        is_mistake = update(weights, np.flatnonzero(is_active), is_active[:3].any(), theta)
        yield weights.copy(), is_mistake


# %% tags=["hide-input"]
history, mistakes = map(np.array, zip(*toy(50), strict=True))
plot_weights(history, relevant=3, threshold=THETA)
caption(f"""Winnow finds 3 features among {history.shape[1]}. It makes {mistakes[:100].sum()}
    mistakes on the first hundred examples and {mistakes[-100:].sum()} on the last hundred. The
    three weights end at {history[-1, :3].min():.1f} or more, and no other above
    {history[-1, 3:].max():.1f}.""")

# %% [markdown]
# ### How many mistakes can it make?
#
# The picture holds the argument. The weights that matter only ever rise, each time by a factor, and
# they stop at the threshold. (They may rest just short of it, while other active features make up
# the rest.) So promotions soon run out. A demotion takes away weight that was either there at the
# start or added by a promotion, so demotions run out too. If the answer is "any of these $k$" among
# $n$ features, then for any examples in any order,
#
# $$
# \begin{aligned}
# \text{promotions} &\le U = k \, \lceil \log_\alpha \theta \rceil, \cr
# \text{demotions} &\le \frac{n / \theta + (\alpha - 1) \, U}{1 - \beta}.
# \end{aligned}
# $$


# %%
def mistake_bound(k, n, theta):
    promotions = k * ceil(log(theta, ALPHA))
    demotions = (n / theta + (ALPHA - 1) * promotions) / (1 - BETA)
    return promotions + demotions


# %% [markdown]
# <details><summary>Derivation</summary>
#
# We assume $\alpha > 1$, $0 < \beta < 1$ and $\theta \ge 1$, and that no label is wrong.
#
# **Promotions.** Call the $k$ features *relevant*. None is active in a negative example, so none is
# ever demoted, and after $j$ promotions its weight is $\alpha^j$. Once that reaches $\theta$,
# Winnow says yes whenever the feature is active, and never promotes it again. So each is promoted
# at most $\lceil \log_\alpha \theta \rceil$ times. Every promotion happens on a positive example,
# and so includes a relevant feature. Hence there are at most $U$ promotions.
#
# **Demotions.** Follow the total of all weights, which starts at $n$. At a promotion the active
# weights add up to less than $\theta$, so the total grows by less than $(\alpha - 1) \, \theta$. At
# a demotion they add up to at least $\theta$, so it falls by at least $(1 - \beta) \, \theta$. The
# total stays positive, so $D$ demotions need
# $D \, (1 - \beta) \, \theta \le n + U \, (\alpha - 1) \, \theta$. Divide by
# $(1 - \beta) \, \theta$.
#
# </details>
#
# With $\theta = n$, the term $n / \theta$ is 1, and the bound grows like $k \log n$: in step with
# the features that matter, but only with the *logarithm* of all the others. That is the famous
# result, and the paper's reason for choosing Winnow. The paper itself keeps $\theta = 4$, for which
# this bound grows in step with $n$. We try both, burying the three among more and more features.


# %% tags=["hide-input"]
def against_bound(n, theta):
    return f"{sum(wrong for _, wrong in toy(n, theta))} ({int(mistake_bound(3, n, theta)):,})"


table(
    {
        n: {r"$\theta = n$": against_bound(n, n), rf"$\theta = {THETA:g}$": against_bound(n, THETA)}
        for n in (10, 100, 1000, 10_000)
    },
    index="Features",
)
say("These are Winnow's mistakes on 1,000 toy examples, with the bound in parentheses.")

# %% [markdown]
# The bound is for the worst examples that anyone could choose. Ours are kinder: one demotion
# shrinks a fifth of all the weights at once, so mistakes grow slowly with the fixed threshold too.
# And no short list of features decides without fail what is a car. For cars, then, the bound is a
# reason to try Winnow, and no guarantee.
#
# ## SNoW: two Winnows in competition
#
# SNoW, the Sparse Network of Winnows ([Carlson et al., 1999](../book/bibliography.md)), trains one
# Winnow for each answer, called a *target*. One learns to say yes to cars, and the other to
# everything else. Following the original program, we change the toy's learner in two ways.
#
# - Every weight starts at 0. When a target meets a feature in a positive example for the second
#   time, it *links* the feature: it sets the weight to 1, and then learns from that example. So $n$
#   is in effect the number of linked features, and most possible features cost nothing at all.
# - Training goes through the examples twice. Features are counted and linked only in the first
#   pass.
#
# ### Your turn: train one target
#
# Write this learner, and return its weights. Each example is an array of the numbers of its active
# features. You may call `update`.


# %%
def train_target(examples, labels, feature_count):
    raise NotImplementedError


pair, single = np.array([0, 1]), np.array([0])
cases = {
    "features that occur once, and so are never linked": ([pair], [True], 2),
    "a feature that is linked in the second example": ([pair, single], [True, True], 2),
    "features that recur only in negative examples": ([pair] * 3, [True, False, False], 2),
    "a wrong yes": ([np.arange(5)] * 3, [True, True, False], 5),
}
check(train_target, winnow, cases)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def train_target(examples, labels, feature_count):
#     weights, seen = np.zeros(feature_count), np.zeros(feature_count)
#     for is_first_pass in True, False:
#         for active, is_positive in zip(examples, labels):
#             if is_first_pass and is_positive:
#                 seen[active] += 1
#                 weights[active[seen[active] == 2]] = 1
#             update(weights, active, is_positive)
#     return weights
# ```
#
# </details>
#
# That is the library's `winnow`, which we use from here on.
#
# ## Learning cars
#
# The examples are the 500 cars that did not make the vocabulary, and the 500 negative crops. The
# last two chapters turn each into a list of features.
#
# Winnow's result depends on the order of its examples, which the paper does not give. `split` puts
# the negatives first, since that [fits the paper's tables best](10_readings.ipynb), and shuffles
# each class. This shuffle is the only thing in the whole detector that the seed decides.

# %% tags=["slow"]
cars, others = training_crops()
classifier = PartClassifier()
crops = classifier.prepare_crops([*cars, *others])  # equalized
samples, _, order = classifier.split(len(cars), len(others))
classifier.fit_vocabulary([classifier.find_points(crop) for crop in crops[samples]], extras=[])

parts = [classifier.find_parts(crop) for crop in crops[order]]
features = [window_features(each, classifier.bins) for each in parts]
is_car = order < len(cars)

# %% [markdown]
# We number the features that occur from 0 upwards, and train the two targets.

# %%
ids = np.unique(np.concatenate(features))
examples = [ids.searchsorted(each) for each in features]

car_weights = winnow(examples, is_car, len(ids), ALPHA, BETA, THETA)
other_weights = winnow(examples, ~is_car, len(ids), ALPHA, BETA, THETA)

# %% [markdown]
# To classify a window, each target adds up its weights for the active features, giving
# $s_\text{car}$ and $s_\text{other}$. The larger sum wins. If the car wins, the window is
# *accepted*, and its sum is squeezed into the range 0 to 1 as a confidence, the *activation* $a$:
#
# $$
# a = \begin{cases}
# 1 / (1 + e^{\theta - s_\text{car}}) & \text{if } s_\text{car} > s_\text{other} \cr
# 0 & \text{otherwise.}
# \end{cases}
# $$


# %%
def activation(active):
    s_car, s_other = car_weights[active].sum(), other_weights[active].sum()
    return 1 / (1 + np.exp(THETA - s_car)) if s_car > s_other else 0.0


activations = np.array([activation(active) for active in examples])

# %% tags=["hide-input"]
sums = np.array(
    [[each[active].sum() for active in examples] for each in (car_weights, other_weights)]
)
plot_sums(*sums, is_car)
accepted, theirs = activations > 0, published_table("Table 7").right
caption(f"""The two sums of each training crop, for seed {classifier.random_state}. Below the line
    the car target wins, as it does for {accepted[is_car].sum()} of our {is_car.sum()} cars and
    {accepted[~is_car].sum()} of our {(~is_car).sum()} other crops. The paper's classifier accepted
    {theirs["Positive train"]} and {(~is_car).sum() - theirs["Negative train"]}. The
    {(~sums.any(axis=0)).sum()} crops with no linked feature lie at 0, 0 and are rejected.""")

# %% [markdown]
# Winning is a weak test, which many crops pass that are no cars. The detector will ask for more: a
# high activation, which means a point far to the right.
#
# ## Why it suits sparse features
#
# Both the sum and the update touch only the active features, and only linked features need to be
# stored. So the number of possible features costs no time at all.

# %% tags=["hide-input"]
part_count, relation_count = len(classifier.sizes_), np.prod(classifier.bins[1:])
is_linked = (car_weights > 0) | (other_weights > 0)
mean_active = np.mean([len(active) for active in examples])
counts = {
    "possible, without counting repeats": part_count + relation_count * part_count**2,
    "seen in training": len(ids),
    "linked by either target": is_linked.sum(),
    "active in an average crop": round(mean_active),
}
table({name: {"number": count} for name, count in counts.items()}, index="Features")

# %% tags=["hide-input"]
claim("sparse_features", exact(mean_active / len(ids), "%"))

# %% [markdown]
# ## What it learned
#
# A feature's *net weight* is its weight in the car target less its weight in the other. A positive
# one speaks for a car.

# %%
net = car_weights - other_weights

# %% tags=["photo", "hide-input"]
decoded = [decode_feature(each) for each in ids]
ranked = [n for n in np.argsort(-net.round(9), kind="stable") if is_linked[n]]
of_parts = [n for n in ranked if decoded[n][2] == NO_RELATION]
of_pairs = [n for n in ranked if decoded[n][2] != NO_RELATION]
heaviest = of_parts[:4] + of_pairs[:4] + of_parts[:-5:-1]
plot_features(classifier, [decoded[n] for n in heaviest], window=cars.shape[1:])
caption("""The parts that speak most for a car in our run (top), the relations that do (middle), and
    the parts that speak most against (bottom). Each part is shown by one of its patches, on a grey
    ground the size of a window.""")


# %% tags=["hide-input"]
def evidence(n):
    holds = np.array([n in active for active in examples])
    seen_in = {"in cars": holds[is_car].sum(), "in other crops": holds[~is_car].sum()}
    return {"net weight": net[n], **seen_in}


table({feature_name(decoded[n]): evidence(n) for n in heaviest}, index="Feature")
say(f"""Of the {len(ranked):,} linked features, {len(of_pairs):,} are relations, and
    {(net[of_pairs] > 0).mean():.0%} of those speak for a car.""")

# %% [markdown]
# Nobody told the learner about wheels, yet they head the list. Their weights stop soon after they
# pass $\theta$, as in the toy. A relation names two particular parts in one arrangement, so each
# occurs in only a few crops, and adds a little for the cars that have it.
#
# ## The third stage is done
#
# We trained two Winnows on the features of a thousand crops, and made an activation of their sums.
# The library does the same in `fit_snow`.

# %%
library = deepcopy(classifier)
library.fit_snow(parts, is_car)
snow = library.snow_
np.allclose(library.confidence(snow.activations(snow.sums(features))), activations)

# %% tags=["hide-input"]
say(f"""`fit_snow` also follows the paper's footnote 6. A part that no training crop showed has no
    weight, so from now on `find_parts` does not look for it. That leaves
    {library.searched_.sum()} of the {part_count} parts.""")

# %% [markdown]
# ## Things to try
#
# **1.** Start from `classifier = PartClassifier(order="positives first")` and run the cells below
# it again. Which way do the crops move in the plot of sums?
#
# <details><summary>Answer</summary>
#
# ```python
# cars_first = winnow(examples[::-1], is_car[::-1], len(ids))
# assert cars_first.mean() < car_weights.mean()
# ```
#
# To the left and upwards, so fewer are accepted. A run of cars can only promote the car target and
# demote the other, and a run of negatives does the opposite. Winnow leans toward whichever class it
# saw last.
#
# </details>
#
# **2.** Pass `eligibility=1` to both calls of `winnow`, so that a feature is linked at first sight.
# Are more training crops classified rightly? Is that good news?
#
# <details><summary>Answer</summary>
#
# ```python
# eager = [winnow(examples, labels, len(ids), eligibility=1) for labels in (is_car, ~is_car)]
# says_car = np.array([eager[0][active].sum() > eager[1][active].sum() for active in examples])
# assert (says_car == is_car).sum() > ((activations > 0) == is_car).sum()
# ```
#
# More are, but that is mostly memory. A relation that occurs in one crop identifies that crop, and
# tells little about a new one.
#
# </details>
#
# Next: [From classifier to detector](05_search.ipynb).
