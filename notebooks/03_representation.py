# %% [markdown]
# # Describing a window by its parts (§2.2)
#
# A window has 4,000 pixels, and hardly any of them stay the same from one car to the next. This
# chapter replaces them with a short list of statements such as "there is a wheel" and "there is
# another one far to its right". We follow one crop all the way to that list.

# %% tags=["hide-input"]
from collections import Counter
from itertools import combinations, product
from math import ceil

import numpy as np

from partbook.figures import (
    feature_name,
    plot_pairs,
    plot_part_detection,
    plot_relations,
    use_style,
)
from partbook.text import caption, check, say, table
from partlib import PartClassifier
from partlib.classifier import equalize
from partlib.datasets import training_crops
from partlib.parts import NO_RELATION, decode_feature, patch_similarity, relation, window_features

use_style()

# %% [markdown]
# We begin where [the last chapter](02_vocabulary.ipynb) ended, with a vocabulary and nothing else.
# Its patches stand in `classifier.patches_`, part by part. We also pick two crops to describe.

# %%
cars, others = training_crops()
classifier = PartClassifier()
samples = [equalize(each) for each in cars[-classifier.vocabulary_images :]]
classifier.fit_vocabulary([classifier.find_points(each) for each in samples], extras=[])
starts = classifier.sizes_.cumsum()[:-1]  # where each further part's patches begin

car, other = equalize(cars[5]), equalize(others[5])

# %% [markdown]
# ## Finding parts (§2.2.1)
#
# The vocabulary was cut out at interest points, so we look for its parts only at interest points.
# The patch $q$ around each is compared with every part $P$.
#
# A part may hold many patches. To demand that $q$ resemble them all would be too strict, and to
# accept any one would be too lax. The paper takes the share $\lambda = 0.5$ of them that are most
# like $q$, rounded up to a whole number. It calls that set $P_{(\lambda, q)}$, and averages over
# it:
#
# $$
# \begin{aligned}
# &\text{similarity}(P, q) = \cr
# &\quad \frac{1}{\lceil \lambda |P| \rceil} \sum_{p \in P_{(\lambda, q)}} \text{similarity}(p, q).
# \end{aligned}
# $$


# %%
def part_similarity(to_members):
    """From the similarity of q to each patch of one part."""
    count = ceil(classifier.match_fraction * len(to_members))
    return sum(sorted(to_members)[-count:]) / count


# %% [markdown]
# The *nearest* part is the most similar one:
#
# $$
# P^*(q) = \arg\max_P \, \text{similarity}(P, q).
# $$


# %%
def nearest_part(to_patches):
    """From the similarity of q to every patch of the vocabulary."""
    to_parts = [part_similarity(to_members) for to_members in np.split(to_patches, starts)]
    return np.argmax(to_parts), max(to_parts)


# %% [markdown]
# The patch counts as that part if the similarity exceeds a threshold, 0.75 in the paper.
# Otherwise it is dropped. What is left of an image is one row of `x, y, part` for each match, from
# left to right.


# %%
def candidates(image):
    points, _, patches = classifier.find_points(image, classifier.strength_threshold_)
    similarities = patch_similarity(patches, classifier.patches_)
    return [(x, y, *nearest_part(row)) for (x, y), row in zip(points, similarities, strict=True)]


def find_parts(image):
    least = classifier.match_threshold
    kept = [(x, y, part) for x, y, part, value in candidates(image) if value > least]
    return np.array(kept, int).reshape(-1, 3)


parts = find_parts(car)

# %% tags=["hide-input"]
decisions = {
    f"{number}: ({x}, {y})": {
        "nearest part": part,
        "similarity": value,
        "kept": value > classifier.match_threshold,
    }
    for number, (x, y, part, value) in enumerate(candidates(car), 1)
}
table(decisions, index="The car's point at (x, y)")

# %% tags=["photo", "hide-input"]
crops = {"a positive crop": (car, parts), "a negative crop": (other, find_parts(other))}
plot_part_detection(classifier, crops)
caption(
    "Fig. 4",
    f"""A crop, the patches at its interest points, and in their place one member of each part of
    our vocabulary that they match. In the car {len(parts)} of {len(candidates(car))} patches match,
    and in the negative crop {len(find_parts(other))} of {len(candidates(other))}.""",
)

# %% [markdown]
# The right-hand column is all that the classifier will know of these crops. The matching is rough,
# and things that are not cars hold a few parts too. So the presence of parts is only half of the
# evidence.
#
# ## Relations (§2.2.2)
#
# The other half is their arrangement. For each pair of parts we note how far the second is from
# the first, in one of 5 ranges or *bins*, and in which direction, in bins of 45°. A full turn has 8
# directions, but if the first part is always the one on the left, only 4 can occur. That makes 20
# *relations*. The paper does not say how wide a bin of distance is, so that is a setting of ours.

# %% tags=["hide-input"]
down, across = np.subtract(car.shape, classifier.patch_size)
plot_relations(classifier.bins, reach=(down, across))
offsets = product(range(across + 1), range(-down, down + 1))
possible = {relation(dx, dy, classifier.bins) for dx, dy in offsets}
caption(f"""Our relations, by number. The first part is at the dot, and the second lies in one of
    the cells. Each ring is {classifier.distance_step:g} pixels wide, and the last has no outer end.
    Two parts of one window are never further apart than the broken line, so only {len(possible)}
    of the relations can occur.""")

# %% [markdown]
# The bins are coarse on purpose: a slightly longer car should give the same relation between its
# wheels. Relations also say nothing of where the pair is in the window, so moving the window a
# little changes nothing until a part crosses its edge.
#
# ### Your turn: number the relations
#
# Write the function that the figure shows. The second part is `dx` pixels to the right of the
# first, so `dx` is never negative, and `dy` pixels below it. The rings are `step` pixels wide. An
# offset that lies exactly between two cells belongs to the one with the higher number.


# %%
def relation_number(dx, dy, step):
    raise NotImplementedError


cases = {
    "a near part, almost straight above": (1, -10, 17.0),
    "a part to the right and a little below": (40, 5, 17.0),
    "a part to the right and a little above": (40, -5, 17.0),
    "a part exactly level": (60, 0, 17.0),
    "a part straight below, which is still in the last direction": (0, 20, 17.0),
    "a part beyond the last ring": (80, 3, 13.0),
}
check(relation_number, lambda dx, dy, step: relation(dx, dy, (step, 5, 4)), cases)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# from math import atan2, degrees, hypot
#
#
# def relation_number(dx, dy, step):
#     ring = min(hypot(dx, dy) // step, 4)
#     from_straight_up = degrees(atan2(dy, dx)) + 90
#     direction = min(from_straight_up // 45, 3)
#     return int(4 * ring + direction)
# ```
#
# </details>
#
# From here on we use the library's `relation`, with which the check compared yours.
#
# ## The feature vector (§2.2.3)
#
# A *feature* is a statement about the window that is either true (*active*) or false. There are
# two kinds:
#
# - $P_n^{(i)}$: part $n$ occurs for the $i$-th time;
# - $R_m^{(j)}(P_{n_1}, P_{n_2})$: relation $m$ holds between parts $n_1$ and $n_2$ for the $j$-th
#   time.
#
# Numbering the occurrences lets true-or-false features count. A second wheel of the same kind
# switches on a new feature, which gets a weight of its own. We write a feature as four numbers: a
# part, another part, their relation, and the occurrence. A part alone is paired with itself.


# %%
def describe(parts):
    counts = Counter((part, part, NO_RELATION) for _, _, part in parts)
    for (x1, y1, first), (x2, y2, second) in combinations(parts, 2):
        counts[first, second, relation(x2 - x1, y2 - y1, classifier.bins)] += 1
    return [(*what, i) for what, count in counts.items() for i in range(1, count + 1)]


features = describe(parts)

# %% tags=["photo", "hide-input"]
plot_pairs(car, parts)
caption(f"The {len(parts)} parts that we find in the car, by number, and a line for each pair.")

# %% tags=["hide-input"]
alone = [feature_name(each) for each in features if each[2] == NO_RELATION]
pairs = [feature_name(each) for each in features if each[2] != NO_RELATION]
say(f"**{len(alone)} part features:** {', '.join(alone)}")
say(f"**{len(pairs)} relation features:** {', '.join(pairs)}")
say(f"That is the whole description: {len(features)} features in place of {car.size:,} pixels.")

# %% [markdown]
# The *feature vector* has a place for every feature that could occur. Almost all are false, so only
# the active ones are stored. A vector like that is called *sparse*.
#
# ## The second stage is done
#
# We matched patches with parts, put each pair of parts into a bin, and listed the results as
# features. The library does the same in `find_parts` and `window_features`, except that it packs a
# feature's four numbers into one integer. We compare the two on twenty crops.


# %%
def agrees(crop):
    packed = window_features(classifier.find_parts(crop), classifier.bins)
    return sorted(describe(find_parts(crop))) == [decode_feature(each) for each in packed]


all(agrees(equalize(crop)) for crop in [*cars[:10], *others[:10]])

# %% [markdown]
# ## Things to try
#
# **1.** How many active features does a window with $k$ parts have? Choose another `car` at the top
# and see.
#
# <details><summary>Answer</summary>
#
# ```python
# k = len(parts)
# assert len(features) == k + k * (k - 1) // 2
# ```
#
# One for each part and one for each pair. Repeats do not reduce the count, because each occurrence
# is a feature of its own. The cost grows with $k^2$, which a handful of parts can afford and 4,000
# pixels could not.
#
# </details>
#
# **2.** Start from `classifier = PartClassifier(match_fraction=1.0)` and run the chapter again.
# Which similarities in the table can change, and in which direction?
#
# <details><summary>Answer</summary>
#
# Only those whose nearest part has several patches, and only downwards, since the average now
# includes the members that fit worst. Large parts lose matches to parts of a single patch, for
# which $\lambda$ makes no difference.
#
# </details>
#
# Next: [Learning which features matter](04_learning.ipynb).
