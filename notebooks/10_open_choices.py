# %% [markdown]
# # What the paper leaves open
#
# The 2004 paper gives its patch size, its similarity thresholds and SNoW's rates. It does not say
# how the interest operator was set, when a part counts as inside a window, or what happens when
# two windows score the same. Anyone who rebuilds the detector has to choose. **How much do these
# choices matter, beside the ones that the paper itself studies?**
#
# We change one choice at a time, train again with five seeds, and search all of test set I with
# neighbourhood suppression. The measure is the change in best F-measure, in percentage points.
#
# In the code, `Parts` is the part classifier with a memory, so that experiments share their work.

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np

from partbook.experiments import (
    FixedVocabulary,
    Unequalized,
    equals_never_veto,
    estimate,
    highest_recall,
    part_classifier,
    run_all,
    run_rules,
    train,
    within_plateau,
)
from partbook.experiments import RememberingParts as Parts  # PartClassifier, sharing its work
from partbook.figures import WIDTH, plot_intervals, use_style
from partbook.text import caption, say, table
from partlib.classifiers.parts.features import Relations
from partlib.classifiers.parts.forstner import Forstner
from partlib.classifiers.parts.vocabulary import Vocabulary
from partlib.datasets.uiuc import single_scale, training_crops

use_style()

# %%
crops, test_set = training_crops(), single_scale()

# %%
detectors = train(Parts(), crops=crops)
runs = run_all(detectors, test_set)
ours, by_seed = estimate(runs), [each.evaluation.curve().best_f_measure for each in runs]

# %% tags=["hide-input"]
say(f"""
    With our choices the best F-measure is {ours}. The parentheses hold a 95% interval, found by
    redrawing the test images with replacement. A difference is measured on the same redraws for
    both sides, so that the luck of easy images cancels. The intervals do not cover the luck of
    training: the five seeds alone range from {min(by_seed):.1%} to {max(by_seed):.1%}.
""")

# %% [markdown]
# ## The choices
#
# | Choice | Ours | Tried instead |
# |:--|:--|:--|
# | The 50 cars that give the vocabulary | drawn by the seed | the database's last 50 |
# | Förstner's derivative scale: the blur before the gradient is taken | σ = 1 | 0.7 |
# | Its integration scale: the area over which gradients are pooled | σ = 3 | 2 |
# | Its least roundness, from 0 on an edge to 1 where no direction dominates | 0.4 | 0.6 |
# | Its strength threshold | gives the paper's 8 points per vocabulary car | 6 |
# | Relocation: moving a point to its fitted intersection or centre | off | on |
# | A part is inside a window | when its whole patch is | when its centre is |
# | Width of a distance bin | 17 pixels | 13, the size of a part |
# | Equalizing images that the database has already equalized | on | off |
#
# For comparison we repeat three of the paper's own ablations, each of which removes a step.

# %%
choices = {
    "vocabulary from the last 50 cars": FixedVocabulary(numbers=range(500, 550)),
    "derivative σ 0.7": Parts(operator=Forstner(derivative_sigma=0.7)),
    "integration σ 2": Parts(operator=Forstner(integration_sigma=2)),
    "roundness 0.6": Parts(operator=Forstner(roundness=0.6)),
    "6 points per car": Parts(patches_per_image=6),
    "relocation": Parts(operator=Forstner(relocate=True)),
    "inside by centre": Parts(whole_patch=False),
    "distance bins of 13": Parts(relations=Relations(distance_step=13)),
    "no second equalization": Unequalized(),
}
ablations = {
    "no relations": Parts(relations=Relations(distance_bins=0)),
    "no clustering": Parts(vocabulary=Vocabulary(cluster_threshold=1.1)),
    "no one-patch parts": Parts(vocabulary=Vocabulary(min_cluster_size=2)),
}
trained = {name: train(method, crops=crops) for name, method in (choices | ablations).items()}
results = {name: run_all(each, test_set) for name, each in trained.items()}

# %% [markdown]
# Two more choices belong to the search. A window's activation depends only on which parts it
# holds, so it stays the same while the window slides, until a part enters or leaves. The
# activation map is therefore made of flat **plateaus**, and its peaks are plateaus too.
#
# - **Which window of the peak is reported?** We take the first in the scan: the top left one.
#   The middle seems the more natural choice.
# - **Can an equal neighbour rule a window out?** To the letter of the paper, only a higher one
#   can, and a wide plateau may then be reported twice. We let the first of two equals win.

# %%
rules = {
    "start of plateau": within_plateau(across=0, down=0),
    "middle of plateau": within_plateau(across=0.5, down=0.5),
    "end of plateau": within_plateau(across=1, down=1),
    "middle across only": within_plateau(across=0.5, down=0),
    "middle down only": within_plateau(across=0, down=0.5),
    "equals never rule out": equals_never_veto,
}
results |= run_rules(rules, detectors, test_set)
change = {name: estimate(each) - ours for name, each in results.items()}

# %% [markdown]
# ## What each is worth

# %% tags=["hide-input"]
open_choices = sorted(
    [*choices, "middle of plateau", "equals never rule out"], key=lambda name: change[name].value
)
_, (upper, lower) = plt.subplots(2, figsize=(WIDTH, 5.2), sharex=True, height_ratios=[4, 1])
for ax, names in ((upper, open_choices), (lower, ablations)):
    plot_intervals({name: change[name] for name in names}, "Change in best F-measure", ax=ax)
upper.set(title="Choices that the paper leaves open", xlabel="")
lower.set(title="The paper's own ablations")
caption("What one changed choice does to the best F-measure on test set I.")
table({name: {"change": change[name]} for name in [*open_choices, *ablations]}, index="Variant")

# %% tags=["hide-input"]
largest = min(ablations, key=lambda name: change[name].value)
larger = [name for name in open_choices if change[name].value < change[largest].value]
unclear = [name for name in open_choices if change[name].low <= 0 <= change[name].high]
beyond_it = {name: change[name] - change[largest] for name in larger}
surely = [name for name in larger if beyond_it[name].high < 0]
say(f"""
    The costliest of the paper's three ablations is *{largest}*, at {change[largest].short}.
    **{len(larger)} of the {len(open_choices)} alternatives cost more than that**:
    *{"*, *".join(larger)}*. For *{"*, *".join(surely)}* the excess is clear, and for the others it
    is within the interval. Of all the alternatives, {len(unclear)} cannot be told from no change.
    With one choice changed, the best F-measure is anywhere from
    {(ours.value + change[open_choices[0]].value):.0%} to
    {(ours.value + change[open_choices[-1]].value):.0%}.
""")

# %% [markdown]
# ## Why the whole patch must be inside
#
# In a training crop, a patch of 13 by 13 pixels can only be cut where it fits, so parts lie at
# least 6 pixels from every edge. In a test image there are pixels beyond the window. Counting
# parts by their centres lets in a rim that training never saw.

# %% tags=["hide-input"]
classifier = part_classifier(detectors[0])
(height, width), margin = classifier.window_, classifier.margin
core = (height - 2 * margin) * (width - 2 * margin)
recall = {
    "whole patch": estimate(runs, highest_recall),
    "centre": estimate(results["inside by centre"], highest_recall),
}
say(f"""
    The rim adds {height * width / core - 1:.0%} to the area that parts come from. It also lets a
    window slide {margin} pixels further in each direction before it loses a part, so the first
    window of a plateau lies higher, and the criterion allows only {height // 4} pixels up or down.
    With no threshold at all, recall falls from {recall["whole patch"].short} to
    {recall["centre"].short}.
""")

# %%
middles = run_rules({"middle": rules["middle of plateau"]}, trained["inside by centre"], test_set)
recentred = estimate(middles["middle"]) - ours

# %% tags=["hide-input"]
say(f"""
    Is the loss one of recognition or of position? If we count by centres *and* report the middle
    of the plateau, which the rim does not move, the change is {recentred} instead of
    {change["inside by centre"].short}. So the two choices interact, and most of this large loss is
    a box in the wrong place. One-at-a-time tables hide such pairs.
""")

# %% [markdown]
# ## Why the first window of a plateau beats its middle
#
# The middle would be right if a car's parts were centred in its window. Are they? Below, we
# gather the parts of all the training cars. Then, for the detections in test set I that are
# correct at the start, middle or end of their plateau, we measure how far each of those three
# windows lies from the true one.

# %%
cars = classifier.prepare_crops(crops[0])
places = np.concatenate([part_classifier(d).find_parts(car) for d in detectors for car in cars])

positions, pieces = ["start", "middle", "end"], []
for three in zip(*(results[f"{name} of plateau"] for name in positions), strict=True):
    for image, truth in enumerate(test_set.truth):
        car = np.max([each.evaluation.matches[image] for each in three], axis=0)
        pieces.append([each.found[image].xyxy[car >= 0] - truth[car[car >= 0]] for each in three])
offsets = dict(zip(positions, np.concatenate(pieces, axis=1), strict=True))

# %% tags=["hide-input"]
_, axes = plt.subplots(2, 2, figsize=(WIDTH, 4.6))
for axis, (size, way) in enumerate([(width, "to the right"), (height, "downwards")]):
    upper, lower = axes[:, axis]
    upper.hist(places[:, axis], np.arange(0, size + 1, 2), density=True)
    upper.set(xlabel=f"Place in the crop, pixels {way}", ylabel="Share of parts per pixel")
    for name, errors in offsets.items():
        shares, edges = np.histogram(errors[:, axis], np.linspace(-0.5, 0.5, 21) * size - 0.5)
        lower.plot((edges[1:] + edges[:-1]) / 2, shares / len(errors), label=name)
    lower.axvspan(-size / 4, size / 4, color="0.92", zorder=0)
    lower.set(xlabel=f"Error, pixels {way}", ylabel="Share of detections")
axes[1, 0].legend(loc="upper left")
caption("""Above, where parts lie in the training cars. Below, the error of the window at the start,
    middle and end of a plateau. The grey band is what the criterion allows along that axis.""")

# %% tags=["hide-input"]
table(
    {
        name: {
            "mean error across": errors[:, 0].mean(),
            "mean error down": errors[:, 1].mean(),
            "too far across": (abs(errors[:, 0]) > width / 4).mean(),
            "too far down or up": (abs(errors[:, 1]) > height / 4).mean(),
        }
        for name, errors in offsets.items()
    },
    formats=dict.fromkeys(["mean error across", "mean error down"], "+.1f")
    | dict.fromkeys(["too far across", "too far down or up"], ".1%"),
    index="Window of the plateau",
)
say(f"""
    Across the window, parts are balanced: {(places[:, 0] >= width / 2).mean():.0%} lie in the
    right half. Down it they are not: {(places[:, 1] >= 2 * height / 3).mean():.0%} lie in the
    lowest third, with the wheels, right down to the last row in which a patch fits. So the true
    window can hardly slide up without losing a wheel, but it can slide far down if no part was
    found on the roof. **The wheels pin the top of a plateau, and nothing pins its bottom.** The
    start is a little too high, but dependably so, while the middle has a long tail that leaves the
    allowed band. Across, the band is wide enough for all three.

    Moving along one axis at a time confirms it. Taking the middle across changes the F-measure by
    {change["middle across only"]}, and taking it downwards by {change["middle down only"]}.
    The last window costs most, at {change["end of plateau"]}. A scan from the bottom up, with
    nothing else changed, would have given a much worse detector.
""")

# %% [markdown]
# ## Which choices have seen a test set
#
# A choice made with an eye on a test score flatters that score. Ours were made in four ways.
#
# - **In a pilot,** an earlier and separate program that was scored on test set I: the Förstner
#   scales and roundness, the rule for the strength threshold, the whole-patch rule, the relation
#   bins, the first window of a plateau, and no relocation.
# - **After test scores had been seen:** that the first of two equals rules out the second, and that
#   equalization maps a grey level to the middle of its ranks.
# - **Without a comparison:** correlating shifted patches on the pixels that overlap, a bilinear
#   pyramid, shuffling the examples, and rejecting a window with no part.
# - **By the seed:** the vocabulary's cars, and the shuffle itself.
#
# Other Förstner scales were also compared on validation scenes, which are composed from training
# crops that are held out. Scenes with crops pasted pixel for pixel favour a finer derivative, which
# then did worse on test set I. The scenes were therefore made more like photographs, by resampling
# each crop and lowering its contrast, and the pilot's values were kept, although a derivative σ of
# 0.7 is still slightly ahead on them, by less than seeds differ. So the design of the validation
# scenes has seen test set I too.
#
# Our figures on test set I are thus somewhat optimistic, and the results above bear the trace:
# nearly every alternative is a loss, as it would be around a point chosen on the same images.
# Read them as how much each choice *matters*, and not as proof that ours is best.
#
# One open choice arises only in test set II: how the neighbourhood of suppression scales across
# levels. [The next chapter](11_open_question.ipynb) measures it, and
# [the one after](12_disagreements.ipynb) does the same for the settings of SNoW.
#
# ## Things to try
#
# **1.** Turn every training crop and test image upside down, with the true boxes. Which window of
# a plateau do you expect to win?
#
# <details><summary>Answer</summary>
#
# The last one down. The wheels are then at the top of the window, so the true window can slide up
# but not down. The first window is right for cars by luck, and need not be for another object.
#
# </details>
#
# **2.** Fewer interest points cost accuracy. Do more help? Add `Parts(patches_per_image=10)`.
#
# <details><summary>Answer</summary>
#
# No, that loses about as much as 6 does. The paper's count of patches, which is all it tells us
# about its threshold, is a valuable clue.
#
# </details>
#
# **3.** Choose the derivative scale without a test set. For each seed,
# `positives, negatives, scenes = hold_out(*crops, seed)`, from `partlib.datasets.validation`, gives
# crops to train on and scenes to pass to `run_all`. Is one seed enough to decide?
#
# <details><summary>Answer</summary>
#
# No. The gap between 0.7 and 1 is much smaller than the spread between seeds, each of which holds
# out different cars. Compare the two on the same scenes, seed by seed, and average.
#
# </details>
