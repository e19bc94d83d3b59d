# %% [markdown]
# # A detector worth using
#
# The best detector so far still misses about one car in ten. Someone who needs a detector today,
# and has no graphics card, would reach for neither paper. They would take OpenCV's histograms of
# oriented gradients (HOG) under a linear classifier, after
# [Dalal and Triggs (2005)](../book/bibliography.md). We call that detector *the peer*.
# **Can the fusion paper's idea, taken further, beat the peer in both accuracy and speed?**
#
# Fusion ran a global and a local classifier on every window. But nearly all windows are plainly
# empty. So here a cheap global template *proposes* a few places, local parts *verify* only those,
# and a learned combiner decides. This chain is the `cascade` method, and `partlib`'s default.

# %% tags=["hide-input"]
from dataclasses import replace

import numpy as np

import partlib
from partbook.experiments import (
    HogPeer,
    estimate,
    run,
    rungs,
    seconds_per_image,
    train,
    worn_validation,
)
from partbook.figures import (
    part_portraits,
    plot_accuracy_against_time,
    plot_channels,
    plot_gallery,
    plot_mosaic,
    plot_steps,
    use_style,
)
from partbook.text import caption, front_picture, headline, say, show_source, table
from partlib.classifiers.cascade.classifier import CascadeClassifier
from partlib.datasets.uiuc import multi_scale, single_scale, training_crops

use_style()
cars, others = training_crops()
set_one, set_two = test_sets = single_scale(), multi_scale()

# %% [markdown]
# Training takes a few seconds, and uses the database's training crops and nothing else. With seed 0
# it rebuilds the model that comes with the library.

# %%
cascade = partlib.Detector(random_state=0).fit(cars, others)
classifier = cascade.classifier_

# %% tags=["hide-input"]
bundled = partlib.load_model()
same = np.array_equal(bundled.classifier_.verifier_.weights_, classifier.verifier_.weights_)
say(f"""
    Its weights are {"the same as" if same else "**not** the same as"} the bundled model's. Its own
    threshold, chosen on scenes made of held-out crops, is {cascade.threshold_:.2f}.
""")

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
#
# The division removes contrast locally, so no histogram equalization is needed, and the sky at
# one end of a large photograph cannot affect a car at the other. The small $\varepsilon$ keeps
# noise in a flat area from being blown up. Unlike the peer, we keep opposite directions apart:
# tyres and the shadow beneath a car are dark whatever its paint.

# %% tags=["photo", "hide-input"]
plot_channels(cars[3])
caption("A training car and its eight channels. Each lights up where the crop brightens that way.")

# %% [markdown]
# ## Propose, verify, combine
#
# **Propose.** The *template* is one weight for each channel in each *block* of 2 by 2 cells of the
# window. Its score is the weighted sum, computed at every cell of every level of the pyramid. Each
# local peak above a low floor is a proposal. Four more weighted sums of the same blocks say how far
# to shift and resize the box, which *aligns* it more finely than the grid and the pyramid could.
#
# **Verify.** The aligned box is cut out at the window's size and looked at twice. A second template
# judges it as a whole. And each of 64 *parts*, a filter of 3 by 3 cells, is slid over it. A part's
# best response in each of a few overlapping regions is one feature, so a wheel may sit a little
# left or right of its usual place. A linear classifier turns these features into a local score.
#
# **Combine.** The fusion paper's γ merges the two scores. Here it is linear, and it is learned by
# logistic regression on out-of-fold scores, so its result is the *log-odds* of a car: the logarithm
# of the chance for, over the chance against. The pyramid, the suppression of neighbours and the
# evaluator are those of the earlier chapters. A box that survives is averaged with the similar ones
# that it suppressed.

# %%
show_source(CascadeClassifier.candidates, CascadeClassifier.verify)

# %% tags=["photo", "hide-input"]
plot_steps(classifier, set_one.images[1], cascade.threshold_)
caption("The three steps on one image, at one scale, before neighbours are suppressed.")

# %% tags=["hide-input"]
proposals = sum(len(classifier.propose(image)[0]) for image in set_one.images)
windows = sum(np.prod(classifier.grid(image).shape) for image in set_one.images)
say(f"""
    On test set I the template proposes {proposals / len(set_one.images):.1f} places per image, or
    one window in {windows / proposals:.0f}. There is no cap on their number, so a frame full of
    cars loses none.
""")

# %% [markdown]
# As in the 2004 paper, the parts come from clustering pieces of cars. But they are pieces of the
# channels, and only the cluster centres are kept, so the model holds no pixel of any photograph.
# To see what a part responds to, we average the patches in which it voted most for a car.

# %% tags=["photo", "hide-input"]
plot_mosaic(part_portraits(classifier, cars[::3])[:32], columns=16)
caption("The 32 parts with the largest votes, each as a mean of the 12 by 12 patches it chose.")

# %% [markdown]
# Every step after the parts is linear, so a score can be taken apart exactly.

# %% tags=["photo"]
partlib.explain(cascade, set_two.images[2], widths=set_two.widths)
caption("One detection explained. Larger marks are larger votes, and numbers are in log-odds.")

# %% [markdown]
# ## How it learns
#
# A classifier trained on centred crops never meets what a detector gets wrong: half a car, the gap
# between two cars, a car at the wrong scale. So the cascade *practises* on scenes. They are pasted
# together from the training crops and their mirror images, then *worn* at random by blur, noise,
# changes of tone and bars that hide part of a car. The template is trained, run over these scenes,
# and trained again with its false peaks as further negatives. The verifier then learns from what
# the template proposes.
#
# ## What each step buys
#
# We climb from the 2004 detector to the cascade. The upper steps leave the test sets few errors to
# tell them apart, so there is a third, harder set. A fifth of the training crops is held out and
# pasted into worn scenes with cars of many sizes, and each detector is trained again without them.
#
# The middle rows stop the cascade early: after the *template*, after *alignment*, and after a
# *second look* at the aligned box, either as a whole or by its parts. The last rows are HOG with
# its window moving 8 or 4 pixels at a time, its *stride*. The more accurate, stride 4, is the peer.

# %%
*kept, validation = worn_validation(cars, others)


def ladder(crops, cascade):
    papers = {"2004 parts": "parts", "2002 ICA": "ica", "2002 fusion": "fusion"}
    detectors = {name: train(method, [0], crops)[0] for name, method in papers.items()}
    peers = {f"HOG, stride {stride}": HogPeer(stride=stride).fit(*crops) for stride in (8, 4)}
    return detectors | rungs(cascade) | peers


detectors = ladder((cars, others), cascade)
twins = ladder(kept, train("cascade", [0], kept)[0])

# %%
runs = {each.name: {name: run(d, each) for name, d in detectors.items()} for each in test_sets}
runs["worn validation"] = {name: run(twin, validation) for name, twin in twins.items()}
recall = {
    where: {name: estimate(each, "equal_error_recall") for name, each in results.items()}
    for where, results in runs.items()
}

# %% tags=["hide-input"]
CASCADE, PEER = "both, fused: the cascade", "HOG, stride 4"
say("**Table.** Recall at equal error, where there are as many boxes as cars. Seed 0.")
rows = {name: {where: recall[where][name].value for where in recall} for name in detectors}
table(rows, formats=".1%", best=[*recall], index="Detector")

# %% tags=["hide-input"]
hard = recall["worn validation"]
steps = [*rungs(cascade)]
leads = [recall[each.name][CASCADE] - recall[each.name][PEER] for each in test_sets]
say(f"""
    Parentheses give 95% intervals from redrawing the images. On the worn scenes:

    - The largest step is the first. A gradient template that has practised on scenes gains
      {hard[steps[0]] - hard["2002 fusion"]} over fusion. Some of that is the practice itself, since
      the other detectors never saw a worn scene.
    - Alignment changes recall by {hard[steps[1]] - hard[steps[0]]}. Its purpose is the next step: a
      second look at the aligned box changes it by {hard[steps[2]] - hard[steps[1]]}.
    - Judging by parts instead changes that by {hard[steps[3]] - hard[steps[2]]}.
    - Fusing both scores changes it by {hard[CASCADE] - hard[steps[3]]}. Unlike the fusion paper's
      two members, ours read the same channels, so the global score has little to add.

    Against the peer, the cascade leads
    by {leads[0]} on test set I and by {leads[1]} on test set II. With so few errors left, these
    sets can barely separate the two; the [next chapter](31_outside.ipynb) makes them harder.
""")
headline(f"""
    **Going further:** our cascade of a global template and local parts finds
    {recall[set_one.name][CASCADE].short} and {recall[set_two.name][CASCADE].short} of the cars in
    the two test sets at equal error, where OpenCV's HOG finds {recall[set_one.name][PEER].short}
    and {recall[set_two.name][PEER].short}.
""")

# %% [markdown]
# The channels, the parts, the training settings and the rule for the threshold were chosen on
# validation scenes like these, so the last column flatters the cascade. No parameter was set by a
# test score, but **test scores were seen during development**. The
# [manual](../book/manual/performance.md) gives means over five seeds.
#
# ## Accuracy against time

# %% tags=["timing", "hide-input"]
timed = {name: d for name, d in detectors.items() if name not in steps} | {"cascade": cascade}
samples = [replace(each, images=each.images[::4]) for each in test_sets]
seconds = {each.name: seconds_per_image(timed, each, rounds=2) for each in samples}
heights = {
    where: {name: recall[where][name if name in detectors else CASCADE].value for name in timed}
    for where in seconds
}
plot_accuracy_against_time(heights, seconds)
front_picture("Accuracy against time on one thread, timed on every fourth image.")
gains = [times[PEER] / times["cascade"] for times in seconds.values()]
headline(f"It ran {gains[0]:.0f} and {gains[1]:.0f} times as fast as HOG at stride 4.")

# %% [markdown]
# The speed has three sources. The template has few weights, and its pyramid has half the peer's
# levels, because alignment makes up for both. The costly parts see only a handful of boxes. And all
# the numbers are small integers in flat arrays, which the processor handles many at a time.
#
# ## Every remaining error
#
# A user does not get to pick the best threshold afterwards, so these are at the model's own.

# %% tags=["hide-input"]
own = {each.name: runs[each.name][CASCADE].at(cascade.threshold_) for each in test_sets}
counts = {name: each.evaluation.at() for name, each in own.items()}
rows = {
    name: {"cars": c.objects, "missed": c.objects - c.correct, "false": c.false}
    | {"f_measure": c.f_measure, "in images": ", ".join(map(str, own[name].flawed_images()))}
    for name, c in counts.items()
}
table(rows)

# %% tags=["photo", "hide-input"]
for name, each in own.items():
    if each.flawed_images():
        plot_gallery(each, each.flawed_images())
        caption(f"Every image of {name} with a miss or a false detection.")

# %% [markdown]
# ## Things to try
#
# **1.** Train `CascadeClassifier(wear=False)` on `kept`, and run it on `validation`. How much of
# the lead came from practising on worn scenes?
#
# <details><summary>Answer</summary>
#
# Use `train(CascadeClassifier(wear=False), [0], kept)`. Recall on the worn scenes falls by two
# points, and stays well above the peer's.
#
# </details>
#
# **2.** Set `classifier.floor_ = 0.5`, and run the cascade on a test set again. What happens to its
# highest recall, and could a better verifier repair that?
#
# <details><summary>Answer</summary>
#
# It falls, and no verifier can help, because a car that is not proposed is never looked at again.
# That is why training sets the floor low enough to let a few hundred false proposals per megapixel
# through.
#
# </details>
