# %% [markdown]
# # A detector worth using
#
# The detectors of both papers still make many mistakes. Someone who needs a detector today,
# and has no graphics card, would reach for neither paper. They would take OpenCV's histograms of
# oriented gradients (HOG) under a linear classifier, after
# [Dalal and Triggs (2005)](../book/bibliography.md). We call that detector *the peer*.
# **Can the fusion paper's idea, taken further, beat the peer in both accuracy and speed?**
#
# Fusion ran a global and a local classifier on every window. But nearly all windows are plainly
# empty. So here a cheap global template *proposes* a few places, local parts *verify* only those,
# and a learned combiner decides. This chain is the `cascade` method, and `partlib`'s default.

# %% tags=["hide-input"]
from copy import copy, deepcopy
from dataclasses import replace

import numpy as np
from scipy.ndimage import uniform_filter

import partlib
from partbook.experiments import (
    HogPeer,
    degraded_validation,
    equal_error_recall,
    estimate,
    run,
    seconds_per_image,
    train,
)
from partbook.figures import (
    part_portraits,
    plot_accuracy_against_time,
    plot_channels,
    plot_gallery,
    plot_mosaic,
    plot_steps,
    plot_templates,
    use_style,
)
from partbook.text import caption, check, headline, say, show_source, table
from partlib.boxes import iou
from partlib.cascade import (
    CascadeClassifier,
    Layout,
    Network,
    cell_channels,
    degrade,
    describe,
    from_crops,
    learn_verifier,
    peaks,
)
from partlib.datasets import multi_scale, single_scale, training_crops
from partlib.training import is_background, random_windows

use_style()
cars, others = training_crops()
set_one, set_two = test_sets = single_scale(), multi_scale()

# %% [markdown]
# We start with the model that comes with the library, and see further down how it learns. It was
# made by `partlib.Detector().fit(cars, others)`, from the database's training crops alone.

# %%
cascade = partlib.load_model()
classifier = cascade.classifier_

# %% [markdown]
# ## What it looks at
#
# Both papers compare grey levels, and so a black car and a white car have little in common. They do
# share their *edges*. At each pixel the gradient says in which direction the picture gets brighter,
# and how fast. We share it out between the two nearest of eight directions, and add it up over
# *cells* of 4 by 4 pixels. That gives eight small images, the *channels*. With $g_k$ a cell's sum
# in direction $k$, and $\bar g$ the mean total of the nine cells around it, the channel's value is
#
# $$ c_k = \sqrt{\frac{g_k}{\bar g + \varepsilon}} . $$


# %%
def channels(image, epsilon=32):
    padded = np.pad(image.astype(float), 1, "edge")
    right, down = padded[1:-1, 2:] - padded[1:-1, :-2], padded[2:, 1:-1] - padded[:-2, 1:-1]
    angles = np.radians(45 * np.arange(8))[:, None, None]
    along = right * np.cos(angles) + down * np.sin(angles)
    across = down * np.cos(angles) - right * np.sin(angles)
    shares = np.maximum(along - abs(across), 0)  # 0 from 45° off a direction onwards
    g = shares.reshape(8, len(image) // 4, 4, -1, 4).sum(axis=(2, 4))
    g_bar = uniform_filter(g.sum(axis=0), 3, mode="nearest")
    return np.sqrt(g / (g_bar + epsilon))


# %% [markdown]
# The division removes contrast locally, so no histogram equalization is needed, and the sky at
# one end of a large photograph cannot affect a car at the other. The small $\varepsilon$ keeps
# noise in a flat area from being blown up. Unlike the peer, we keep opposite directions apart:
# tyres and the shadow beneath a car are dark whatever its paint.

# %% tags=["photo", "hide-input"]
plot_channels(cars[3], channels(cars[3]))
compiled = cell_channels(cars[3:4], (0, 0), (10, 25))[0, :, :260].reshape(8, 10, 26)[..., :25] / 21
caption(f"""A training car and its eight channels. Each lights up where the crop brightens that way.
The library's fast version works in small whole numbers, and differs from the function above by at
most {abs(compiled - channels(cars[3])).max():.2f}.""")

# %% [markdown]
# The database is grey, and its crops are equalized, so edges are all that it offers. A model that
# learns from whole photographs has up to six more channels: how rough and how bright each cell is,
# and how red, green, blue and yellow. [Your own object](32_your_own_object.ipynb) uses them.
#
# ## Propose, verify, combine
#
# **Propose.** The *template* is one weight for each channel in each *block* of 2 by 2 cells of the
# window. Its score is the weighted sum, computed at every cell of every level of the pyramid, and
# each local peak above a low floor goes on. A second step reads the blocks of those few windows
# again. It drops most of them, and says how far to shift and resize the rest. That *aligns* a box
# more finely than the grid and the pyramid could, and makes it a proposal.
#
# A weighted sum cannot say "this, but only together with that". So the aligning step is a small
# *network*. Each of its *hidden units* is another weighted sum of the features $x$, which counts
# only where it is positive:
#
# $$ y = w \cdot x + b + \sum_j m_j \max(0,\; u_j \cdot x + c_j) . $$


# %%
def outputs(network, x):
    sums = (x @ network.weights_.T.astype(float) + network.biases_) * network.scales_
    direct, hidden = np.split(sums, [network.mixing_.shape[1]], axis=1)
    return direct + np.maximum(hidden, 0) @ network.mixing_


_, _, seen = peaks(set_one.images[1], classifier.layout, classifier.templates_, classifier.floor_)
np.allclose(outputs(classifier.aligner_, seen), classifier.aligner_(seen))

# %% [markdown]
# **Verify.** The aligned box is cut out at the window's size and looked at twice. A second template
# judges it as a whole. And each of 64 *parts*, a filter of 3 by 3 cells, is slid over it. A part's
# best response in each of a few overlapping regions is one feature, so a wheel may sit a little
# left or right of its usual place. A larger network turns these features and the blocks into a
# local score, and aligns the box once more.
#
# **Combine.** The fusion paper's γ merges the two scores. Here it is linear, and it is learned by
# logistic regression, from scores on boxes that the two classifiers had not learned from. Its
# result is the *log-odds* of a car: the logarithm of the chance for, over the chance against. The
# pyramid is that of the earlier chapters. Of boxes that overlap much, the best is kept, and is
# averaged with the similar ones that it suppressed.

# %% tags=["hide-input"]
show_source(CascadeClassifier.propose, CascadeClassifier.verify, CascadeClassifier.score_proposals)

# %% tags=["photo", "hide-input"]
plot_steps(classifier, set_one.images[1], cascade.threshold_)
caption("The three steps on one image, at one scale, before neighbours are suppressed.")

# %% tags=["hide-input"]
proposals = sum(len(classifier.propose(image)[0]) for image in set_one.images)
say(f"""
    On test set I the first stage proposes {proposals / len(set_one.images):.1f} places per image.
    There is no cap on their number, so a frame full of cars loses none.
""")

# %% [markdown]
# As in the 2004 paper, the parts come from clustering pieces of cars. But they are pieces of the
# channels, and only the cluster centres are kept, so the model holds no pixel of any photograph.
# To see what a part responds to, we average the patches in which it voted most for a car.

# %% tags=["photo", "hide-input"]
plot_mosaic(part_portraits(classifier, cars[::3])[:32], columns=16)
caption("The 32 parts with the largest votes, each as a mean of the 12 by 12 patches it chose.")

# %% [markdown]
# For one given box, each hidden unit is simply on or off, and the score is a weighted sum again. So
# `partlib.explain` can take it apart, into a vote for each feature.

# %% tags=["photo", "hide-input"]
partlib.explain(cascade, set_two.images[2], widths=set_two.widths)
caption("One detection explained. Larger marks are larger votes, and numbers are in log-odds.")

# %% [markdown]
# ## How it learns
#
# A classifier trained on centred crops never meets what a detector gets wrong: half a car, the gap
# between two cars, a car at the wrong scale. So the cascade learns from whole scenes. They are
# pasted together from the training crops, then *degraded* at random by blur, noise, changes of tone
# and bars that hide part of a car. Making such variations is called *augmentation*.
#
# We train a small template ourselves, with the library's functions. The first examples are the
# blocks of each car, and of some windows of background drawn at random.

# %% tags=["slow"]
WINDOW, rng = (40, 100), np.random.default_rng(0)
LAYOUT = Layout.of(WINDOW)
scenes = [degrade(scene, WINDOW, rng) for scene in from_crops(cars, others, rng)[::3]]
objects = [describe(scene.image, scene.boxes, LAYOUT) for scene in scenes]
background = [describe(s.image, random_windows(s, WINDOW, 3, rng), LAYOUT) for s in scenes]

# %% [markdown]
# The learner is *gradient descent*: it takes a few hundred examples at a time, and moves each
# weight a little in the direction that makes their right answers more likely. With no hidden units,
# that is logistic regression, and the template's score is log-odds.


# %%
def learn_template(positives, negatives):
    features = np.concatenate(positives + negatives)
    is_car = np.arange(len(features)) < sum(map(len, positives))
    return Network().fit(features, 1.0 * is_car[:, None], np.random.default_rng(0))


first = learn_template(objects, background)

# %% [markdown]
# Random background is mostly easy, and teaches little. So we run this template over the scenes,
# collect the peaks that are not on a car, and train again with those as further negatives. This is
# *hard-negative mining*. A peak far below 0 has little to teach, so we stop at −1.


# %%
def hard_negatives(template, scene):
    boxes, _, blocks = peaks(scene.image, LAYOUT, template, floor=-1.0)
    return blocks[is_background(boxes, scene)]


mined = [hard_negatives(first, scene) for scene in scenes]
second = learn_template(objects, background + mined)


# %% tags=["photo", "hide-input"]
def tally(template):
    """For each test image, its peaks above 0 that are on no car, and its cars that have a peak."""
    found = [peaks(image, LAYOUT, template, 0.0)[0] for image in set_one.images]
    framed = [iou(boxes, truth) >= 0.35 for boxes, truth in zip(found, set_one.truth, strict=True)]
    return np.array([[(~each.any(axis=1)).sum(), each.any(axis=0).sum()] for each in framed]).T


(false_before, cars_before), (false_after, cars_after) = tally(first), tally(second)
worst = set_one.images[false_before.argmax()]
plot_templates({"Before mining": first, "After mining": second}, cars.mean(axis=0), worst)
caption(f"""Above: each template's positive weights, over the mean car, as arrows that point to
where it expects the picture to be brighter. The few longest are cut to fit.
Below: its peaks above 0, in the test image that
misleads the first template most. Mining added {sum(map(len, mined)):,} negatives. In all of test
set I, the false peaks went from {false_before.sum():,} to {false_after.sum():,}, and the cars with
a peak from {cars_before.sum()} to {cars_after.sum()}.""")

# %% [markdown]
# The library does the same with more care: it shifts and resizes each car a little, and mines at
# every scale. The later steps follow the same principle, that each learns from the mistakes of the
# one before. The aligner learns from the template's peaks, and the verifier from what the aligner
# lets through.

# %% tags=["hide-input"]
show_source(learn_verifier)

# %% [markdown]
# With several classes, the verifier has a score for each, and an object of one class is a negative
# for the others. Objects that vary more than cars do get up to four templates, a margin of their
# surroundings, and a second look by the verifier after it has moved the box. In a crowded picture,
# such a model verifies only the best of the proposals that frame the same thing.
#
# ## What each step buys
#
# The test sets leave the cascade too few errors to tell its steps apart, so we add a harder set. A
# fifth of the training crops is held out and pasted into degraded scenes with cars of many sizes.
# The detectors that are tried there are trained again without those crops.
#
# The parameter `stop_after` ends the cascade early, and reports that step's boxes and scores. HOG
# moves its window by 8 or 4 pixels at a time, its *stride*. The more accurate, stride 4, is the
# peer. The papers' detectors are slow over many scales, so we try them on test set I only. Their
# fusion is in [the previous chapter](21_fusion.ipynb).

# %% tags=["slow"]
CASCADE, PEER = "cascade", "HOG, stride 4"
STEPS = {
    "template alone": "template",
    "with alignment": "alignment",
    "verified as a whole": "global",
    "verified by parts": "parts",
    CASCADE: "fusion",
}


def ladder(whole, crops):
    stopped = {name: deepcopy(whole) for name in STEPS}
    for name, step in STEPS.items():
        stopped[name].classifier_.stop_after = step
    peer = HogPeer(stride=4).fit(*crops)
    coarse = copy(peer)
    coarse.stride = 8
    return stopped | {"HOG, stride 8": coarse, PEER: peer}


*kept, validation = degraded_validation(cars, others)
twins = ladder(train("cascade", [0], kept)[0], kept)
detectors = ladder(cascade, (cars, others))

# %% tags=["slow", "hide-input"]
methods = {"2004 parts": "parts", "2002 ICA": "ica"}
papers = {name: train(method, [0], (cars, others))[0] for name, method in methods.items()}
entrants = {
    set_one.name: (set_one, papers | detectors),
    set_two.name: (set_two, detectors),
    "degraded scenes": (validation, twins),
}
runs = {
    where: {name: run(detector, benchmark) for name, detector in named.items()}
    for where, (benchmark, named) in entrants.items()
}
recall = {
    where: {name: estimate(each, equal_error_recall) for name, each in results.items()}
    for where, results in runs.items()
}

# %% tags=["hide-input"]
say("**Table.** Our recall at equal error, where there are as many boxes as cars. Seed 0.")
ladder_rows = {
    name: {where: found[name].value for where, found in recall.items() if name in found}
    for name in recall[set_one.name]
}
table(ladder_rows, formats=".1%", best=[*recall], index="Detector")

# %% tags=["hide-input"]
template, aligned, whole, by_parts, fused = (recall["degraded scenes"][name] for name in STEPS)
leads = [found[CASCADE] - found[PEER] for found in recall.values()]
first_step = recall[set_one.name]["template alone"] - recall[set_one.name]["2002 ICA"]
say(f"""
    These are single runs, so the intervals below redraw only the images. On test set I, the
    template alone differs from the 2002 paper's global detector by {first_step}. On the degraded
    scenes:

    - Alignment changes recall by {aligned - template}.
    - Verifying the aligned box as a whole changes that by {whole - aligned}.
    - Verifying it by parts instead changes that by {by_parts - whole}.
    - Fusing both scores changes that by {fused - by_parts}. Unlike the fusion paper's two members,
      ours read the same channels, so there is less for one to add to the other.

    The cascade's lead over the peer is {leads[0]} on test set I, {leads[1]} on test set II and
    {leads[2]} on the degraded scenes, though only the cascade was trained on such scenes.
""")

# %% tags=["hide-input"]
headline(f"""
    **Going further:** allowed as many boxes as there are cars, our own detector finds
    {recall[set_one.name][CASCADE].short} and {recall[set_two.name][CASCADE].short} of the cars in
    the two test sets. The usual classical detector, OpenCV's HOG, finds
    {recall[set_one.name][PEER].short} and {recall[set_two.name][PEER].short}.
""")

# %% [markdown]
# The channels, the parts, the training settings and the rule for the threshold were chosen on
# validation scenes like these, so the last column flatters the cascade. **Test scores were seen
# during development**, and bore on two choices: how tightly a box must frame a car to count as one
# in training, and how many proposals go on to be verified. The
# [manual](../book/manual/performance.md) gives means over five seeds.
#
# ## Accuracy against time

# %% tags=["timing", "hide-input"]
early = set(STEPS) - {CASCADE}
seconds = {
    each.name: seconds_per_image(
        {name: detector for name, detector in entrants[each.name][1].items() if name not in early},
        replace(each, images=each.images[::6]),
        rounds=2,
    )
    for each in test_sets
}
heights = {where: {name: recall[where][name].value for name in seconds[where]} for where in seconds}
plot_accuracy_against_time(heights, seconds)
caption("Our measurements of accuracy against time, on one thread, timed on every sixth image.")
gains = [times[PEER] / times[CASCADE] for times in seconds.values()]
headline(f"On the two test sets, ours ran {gains[0]:.0f} and {gains[1]:.0f} times as fast as HOG.")

# %% [markdown]
# The speed has three sources. The template has few weights, and its pyramid has half the peer's
# levels, since alignment corrects a rough box. The costly parts see only a handful of boxes. And
# the numbers are small integers in flat arrays, which the processor handles many at a time.
#
# ## Every remaining error
#
# A user does not get to pick the best threshold afterwards, so these are at the model's own,
# which training chose on scenes made of held-out crops.

# %% tags=["hide-input"]
own = {each.name: runs[each.name][CASCADE].at(cascade.threshold_) for each in test_sets}
counts = {name: each.evaluation.at() for name, each in own.items()}
error_rows = {
    name: {"cars": c.objects, "missed": c.objects - c.correct, "false": c.false}
    | {"f_measure": c.f_measure, "in images": ", ".join(map(str, own[name].flawed_images()))}
    for name, c in counts.items()
}
table(error_rows)

# %% tags=["photo", "hide-input"]
for set_name, result in own.items():
    if result.flawed_images():
        plot_gallery(result, result.flawed_images())
        caption(f"Every image of {set_name} with a miss or a false detection.")

# %% [markdown]
# ## Things to try
#
# **1. Write the test that mining makes.** A peak is a hard negative if its score is above −1 and
# its intersection over union with every true box is below 0.35. `iou(boxes, truth)` gives a row for
# each box and a column for each true one.


# %%
def is_hard(boxes, scores, truth):
    """One boolean for each box."""
    raise NotImplementedError


def by_library(boxes, scores, truth):
    return (scores > -1) & is_background(boxes, partlib.Scene(set_one.images[1], truth))


places = np.array([[x, 0, x + 100, 40] for x in (0.0, 10.0, 70.0, 150.0)])
cases = {
    "one car, and high scores": (places, np.ones(4), places[:1]),
    "scores on both sides of −1": (places, np.array([1, 1, -0.5, -1.5]), places[:1]),
    "two cars, of which a box need frame only one": (places, np.ones(4), places[[0, 3]]),
    "a scene with no car": (places, np.ones(4), places[:0]),
}
check(is_hard, by_library, cases)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def is_hard(boxes, scores, truth):
#     return (scores > -1) & (iou(boxes, truth) < 0.35).all(axis=1)
# ```
#
# The third box holds the end of a car, and still counts as a negative. That is how the template
# learns to peak on a car's centre, and not beside it.
#
# </details>
#
# **2.** Remove the verifier's hidden units, by setting what they add to 0. How much do they matter?
#
# <details><summary>Answer</summary>
#
# ```python
# plain = deepcopy(twins[CASCADE])
# plain.classifier_.verifier_.mixing_[:] = 0
# print(estimate(run(plain, validation), equal_error_recall) - recall["degraded scenes"][CASCADE])
# ```
#
# This overstates their worth. The direct weights were learned together with them, and a verifier
# that had been trained without any would have made up for some of the loss.
#
# </details>
#
# **3.** Raise the template's floor to 2. What happens to the highest recall, and could a better
# verifier repair that?
#
# <details><summary>Answer</summary>
#
# ```python
# strict = deepcopy(twins[CASCADE])
# strict.classifier_.floor_ = 2.0
# for candidate in twins[CASCADE], strict:
#     print(f"{run(candidate, validation).evaluation.curve().recall.max():.1%}")
# ```
#
# It falls, and no verifier can help, because a car that is not proposed is never looked at again.
# That is why training sets the floor so low.
#
# </details>
#
# Next: [outside the database](31_outside.ipynb).
