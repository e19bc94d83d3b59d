# %% [markdown]
# # Describing a window by its parts (§2.2)
#
# A window has 4,000 pixels, and hardly any of them stay the same from one car to the next. This
# chapter replaces them with a short list of statements such as "there is a wheel" and "there is
# another one far to its right". We follow one crop all the way to that list.

# %% tags=["hide-input"]
from partbook.figures import (
    feature_name,
    plot_pairs,
    plot_part_detection,
    plot_relations,
    use_style,
)
from partbook.published import PAPER
from partbook.text import caption, say, show_source, table
from partlib.classifiers.parts.classifier import PartClassifier
from partlib.classifiers.parts.features import NO_RELATION, Relations, decode_feature
from partlib.classifiers.parts.vocabulary import nearest_parts
from partlib.datasets.uiuc import training_crops

use_style()

# %%
cars, others = training_crops()
classifier = PartClassifier().fit(cars, others)
vocabulary = classifier.vocabulary_

# %% [markdown]
# ## Finding parts (§2.2.1)
#
# The [vocabulary](02_vocabulary.ipynb) was cut out at interest points, so we look for its parts
# only at interest points. The patch $q$ around each is compared with every part $P$.
#
# A part may hold many patches. To demand that $q$ resemble them all would be too strict, and to
# accept any one would be too lax. The paper takes the share $\lambda = 0.5$ of them that are most
# like $q$, calls that set $P_{(\lambda, q)}$, and averages over it:
#
# $$
# \text{similarity}(P, q) = \frac{1}{\lceil \lambda |P| \rceil}
# \sum_{p \in P_{(\lambda, q)}} \text{similarity}(p, q),
# \qquad P^*(q) = \arg\max_P \, \text{similarity}(P, q).
# $$
#
# In the code, `pairs` holds the similarity of every such $q$ to every patch of the vocabulary, and
# `starts` says where each part's patches begin.

# %%
show_source(nearest_parts)

# %% [markdown]
# The patch counts as the part $P^*(q)$ if that similarity exceeds 0.75. Otherwise it is dropped.
# Here is the decision for each interest point of one car and one negative crop.

# %%
CAR, OTHER = 0, 0
crops, rows = classifier.prepare_crops([cars[CAR], others[OTHER]]), {}
for name, crop in zip(["car", "negative"], crops, strict=True):
    points = classifier.points(crop)
    nearest, similarities = vocabulary.nearest(classifier.patches(crop, points))
    for (x, y), part, value in zip(points, nearest, similarities, strict=True):
        is_kept = value > vocabulary.match_threshold
        rows[f"{name} ({x}, {y})"] = {"nearest part": part, "similarity": value, "kept": is_kept}
table(rows, formats=".3f", index="Crop and point (x, y)")

# %% tags=["photo"]
plot_part_detection(classifier, crops, ["a positive crop", "a negative crop"])
kept = [f"{len(classifier.find_parts(c))} of {len(classifier.points(c))}" for c in crops]
caption(
    "Fig. 4",
    f"""A crop, the patches at its interest points, and in their place one member of each part
    that they match. In the car {kept[0]} patches match, and in the negative crop {kept[1]}.""",
)

# %% [markdown]
# The right-hand column is all that the classifier will know of these crops. The matching is rough:
# a bumper can pass for a wheel, and other things hold a few parts too. So the presence of parts is
# only half of the evidence.
#
# ## Relations (§2.2.2)
#
# The other half is their arrangement. For each pair of parts we note how far the second is from
# the first, in one of 5 *bins* or ranges, and in which direction, in bins of 45°. A full turn has 8
# directions, but if the first part is always the one on the left, only 4 can occur. That makes 20
# *relations*. The paper ties distances to the size of a part without giving the bins; ours are 17
# pixels wide.

# %%
show_source(Relations.table)

# %%
down, across = (side - classifier.patch_size for side in classifier.window_)
plot_relations(classifier.relations.table((95, 95)), reach=(down, across))
possible = set(classifier.relations.table((down, across)).flat)
caption(f"""The {PAPER["relations"]} relations, by number. The first part is at the dot, and the
    second lies in one of the cells. Two parts of one window are never further apart than the
    broken line, so only {len(possible)} of the relations can occur.""")

# %% [markdown]
# The bins are coarse on purpose: a slightly longer car should give the same relation between its
# wheels. Relations also say nothing of where the pair is in the window, so moving the window a
# little changes nothing until a part crosses its edge.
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
# switches on a new feature, which gets a weight of its own.

# %% tags=["photo"]
crop = crops[0]
parts = classifier.find_parts(crop)
plot_pairs(crop, parts)
caption(f"The car's {len(parts)} parts by number, and a line for each pair.")

# %%
features = [decode_feature(each) for each in classifier.features(parts)]
alone = [feature_name(each) for each in features if each.relation == NO_RELATION]
pairs = [feature_name(each) for each in features if each.relation != NO_RELATION]
say(f"**{len(alone)} part features:** {', '.join(alone)}")
say(f"**{len(pairs)} relation features:** {', '.join(pairs)}")

# %% tags=["hide-input"]
say(f"""That is the whole description: {len(features)} active features in place of {crop.size:,}
    pixels. The *feature vector* has a place for every feature that could occur, but since almost
    all are false, only the active ones are stored, each as an integer. A vector like that is called
    *sparse*, and the [next chapter](04_learning.ipynb) brings a learner that is made for it.""")

# %% [markdown]
# ## Things to try
#
# **1.** How many active features does a window with $k$ parts have? Check with other values of
# `CAR`.
#
# <details><summary>Answer</summary>
#
# One for each part and one for each pair: $k + k(k-1)/2$. Repeats do not reduce the count, because
# each occurrence is a feature of its own. The cost grows with $k^2$, which a handful of parts can
# afford and 4,000 pixels could not.
#
# </details>
#
# **2.** Set `vocabulary.match_fraction = 1.0` and run the table of points again. Which similarities
# can change, and in which direction?
#
# <details><summary>Answer</summary>
#
# Only those whose nearest part has several patches, and only downwards, since the average now
# includes the members that fit worst. Large parts lose matches to parts of a single patch, for
# which $\lambda$ makes no difference.
#
# </details>
