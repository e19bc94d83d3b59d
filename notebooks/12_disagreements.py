# %% [markdown]
# # Two disagreements
#
# A pilot version of this replication differed from the 2004 paper on two points. Clustering the
# patches gained it nothing, where the paper reports a marked gain. And its classifier rejected
# nearly all the negative training crops, where the paper's rejected under two thirds. **Are these
# disagreements real, and where do they come from?**
#
# In the code, `Parts` is the part classifier with a memory, so that experiments share their work.

# %% tags=["hide-input"]
import numpy as np

from partbook.experiments import RememberingParts as Parts  # PartClassifier, sharing its work
from partbook.experiments import (
    SortedExamples,
    TiesAccepted,
    benchmark_windows,
    estimate,
    exact,
    over_seeds,
    part_classifier,
    run_all,
    train,
    window_labels,
    window_mean,
)
from partbook.figures import plot_intervals, use_style
from partbook.published import published_table
from partbook.text import caption, say, table
from partlib.classifiers.parts.features import Relations
from partlib.classifiers.parts.vocabulary import Vocabulary
from partlib.classifiers.snow import Snow
from partlib.datasets.uiuc import single_scale, training_crops
from partlib.search.grid import REJECTED

use_style()

# %%
crops, test_set = training_crops(), single_scale()

# %% [markdown]
# ## Does clustering help?
#
# Clustering gives similar patches one name, so that what is learned about one wheel holds for the
# next. Without it there are more names, and each is seen less often. That should matter most for
# relations, which need *two* names to recur together, and when examples are few. If so, the gain
# will vanish without relations and grow as the training set shrinks.
#
# We train with and without clustering under each condition, with five seeds, and search test set I
# with neighbourhood suppression. Parentheses give 95% intervals from redrawing the test images.

# %%
conditions = {
    "as in the paper": {},
    "no relations": {"relations": Relations(distance_bins=0)},
    "50 crops of each class": {"training_images": 50},
}
vocabularies = {"clustered": Vocabulary(), "unclustered": Vocabulary(cluster_threshold=1.1)}
detectors = {
    (condition, kind): train(Parts(vocabulary=vocabulary, **settings), crops=crops)
    for condition, settings in conditions.items()
    for kind, vocabulary in vocabularies.items()
}
runs = {key: run_all(each, test_set) for key, each in detectors.items()}
f_measure = {key: estimate(each) for key, each in runs.items()}
gain = {name: f_measure[name, "clustered"] - f_measure[name, "unclustered"] for name in conditions}

# %% tags=["hide-input"]
plot_intervals(gain, "Gain in best F-measure")
caption("What clustering is worth on test set I.")
rows = {
    name: {kind: f_measure[name, kind].value for kind in vocabularies} | {"gain": gain[name]}
    for name in conditions
}
table(rows, formats=".1%", index="Condition")

# %% tags=["hide-input"]
with_it, without = (
    np.array([run.evaluation.curve().best_f_measure for run in runs["as in the paper", kind]])
    for kind in vocabularies
)
by_seed = 100 * (with_it - without)
say(f"""
    **This disagreement does not hold up.** Clustering gains {gain["as in the paper"]}, and seed by
    seed from {by_seed.min():.1f} to {by_seed.max():.1f}. The gain is modest, and we have not found
    why the pilot, a separate program with no intervals, saw none.

    Both predictions hold. Without relations the gain is {gain["no relations"]}, and with 50 crops
    of each class it is {gain["50 crops of each class"]}. Clustering and relations work as a pair:
    without clustering, adding relations changes the result by
    {f_measure["as in the paper", "unclustered"] - f_measure["no relations", "unclustered"]}.
""")

# %% [markdown]
# ## Why did the paper's classifier accept so many negatives?
#
# SNoW has two targets, "yes" and "no". Each adds up its weights for a window's features, and the
# larger sum wins. Ours follows the defaults of SNoW 3.0.3, and reproduces that program's weights.
# The paper gives four of the settings and leaves the rest open:
#
# - the number of **cycles** through the examples (ours: 2);
# - **eligibility**, or how often a target must see a feature before it gets a weight (ours: 2);
# - whether there is an **always-on feature**, which gives each target a starting sum (ours: yes);
# - who wins a **tie**, as in a window with no part, whose sums we take as 0 (ours: "no");
# - the **order** of the examples (ours: shuffled). Winnow learns from each mistake at once, so the
#   last examples have the last word.
#
# Each way of filling these gaps is a *reading* of the paper. We change them one at a time, and then
# in two pairs.

# %%
readings = {
    "1 cycle": Parts(snow=Snow(cycles=1)),
    "eligibility 1": Parts(snow=Snow(eligibility=1)),
    "no always-on": Parts(snow=Snow(always_on=False)),
    "ties to yes": Parts(snow=TiesAccepted()),
    "positives first": SortedExamples(first="positives"),
    "negatives first": SortedExamples(first="negatives"),
    "no always-on, ties to yes": Parts(snow=TiesAccepted(always_on=False)),
    "no always-on, negatives first": SortedExamples(first="negatives", snow=Snow(always_on=False)),
}
learners = {"ours": detectors["as in the paper", "clustered"]}
learners |= {name: train(method, crops=crops) for name, method in readings.items()}

# %% [markdown]
# All of them see the same features for a given seed. We score each on its own training crops, and
# on every window of test set I, as the paper's Table 7 does. For the crops, parentheses hold the
# range over seeds.

# %%
training_sets = []
prepared = learners["ours"][0].classifier_.prepare_crops([*crops[0], *crops[1]])
for classifier in map(part_classifier, learners["ours"]):
    used = classifier.split(*map(len, crops))[2]
    examples = [classifier.features(classifier.find_parts(crop)) for crop in prepared[used]]
    is_empty = np.array([len(example) == 0 for example in examples])
    training_sets.append((examples, used < len(crops[0]), is_empty))


def training_accuracy(detectors):
    shares = []
    for detector, (examples, is_car, is_empty) in zip(detectors, training_sets, strict=True):
        snow = part_classifier(detector).snow_
        accepted = snow.activations(snow.sums(examples) * ~is_empty[:, None]) > REJECTED
        shares.append([accepted[is_car].mean(), (~accepted[~is_car]).mean()])
    return [over_seeds(column, "%") for column in np.transpose(shares)]


# %%
kinds = ["Positive train", "Negative train", "Positive test I", "Negative test I"]
labels = window_labels(learners["ours"][0], test_set)
accuracy = {}
for name, each in learners.items():
    windows = [benchmark_windows(detector, test_set, labels) for detector in each]
    on_test = (
        window_mean(windows, "accepted", "positive"),
        window_mean(windows, "~accepted", "~positive"),
    )
    accuracy[name] = dict(zip(kinds, [*training_accuracy(each), *on_test], strict=True))

theirs = {kind: exact(published_table("Table 7").accuracy[kind], "%") for kind in kinds}
table({"the paper": theirs} | accuracy, index="Classified rightly")

# %% tags=["hide-input"]
ours, target = accuracy["ours"]["Negative train"], theirs["Negative train"]
empty = np.mean([is_empty[~is_car].mean() for _, is_car, is_empty in training_sets])
negatives = {name: row["Negative train"].short for name, row in accuracy.items()}
say(f"""
    **This disagreement is real**:
    {ours.short} against {target}. Cycles and eligibility do not explain it. Two things move it far.

    - **Ties.** {empty:.0%} of the negative crops hold no part at all. Giving ties to "yes" accepts
      them all, and leaves {negatives["ties to yes"]}, or {negatives["no always-on, ties to yes"]}
      with no always-on feature. That is close, but test windows are empty more often than crops,
      and on test set I it gets only
      {accuracy["no always-on, ties to yes"]["Negative test I"].short} of negatives right, against
      the paper's {theirs["Negative test I"]}.
    - **Order.** Unshuffled, the figure is {negatives["positives first"]} or
      {negatives["negatives first"]}, according to which class comes first. The database's file
      names, `neg-*` and `pos-*`, sort with the negatives first.
""")

# %% [markdown]
# One number can be matched in many ways, so we ask more: the distance from all four of the paper's
# figures at once. We also check what each reading does to the detector.

# %%
ours_f = f_measure["as in the paper", "clustered"]
distance = {
    name: np.mean([100 * abs(row[kind].value - theirs[kind].value) for kind in kinds])
    for name, row in accuracy.items()
}
change = {name: estimate(run_all(learners[name], test_set)) - ours_f for name in readings}
rows = {
    name: {
        "mean distance, points": distance[name],
        "change in best F-measure": change.get(name),
    }
    for name in sorted(distance, key=distance.get)
}
table(rows, formats={"mean distance, points": ".1f"}, index="Reading")

# %% tags=["hide-input"]
best = min(distance, key=distance.get)
say(f"""
    **The closest reading is *{best}***, at {distance[best]:.1f} points from the paper's four
    figures, where ours is at {distance["ours"]:.1f}. It also accounts for our accepting fewer
    positive test windows than the paper. But we picked it, from the {len(distance)} shown here and
    about a dozen more, by its fit to these same figures. So it shows that unstated settings are
    enough to explain the disagreement, and not which ones the authors used.

    For detection it matters far less. That reading moves the accuracy on training negatives by
    {100 * (ours.value - accuracy[best]["Negative train"].value):.0f} points, and the best F-measure
    by only {change[best]}. The search keeps only the best window of a neighbourhood, and the
    threshold drops the weak ones, so a classifier's accuracy says little about its detector.
""")

# %% [markdown]
# ## Things to try
#
# **1.** "Positives first" gets every training negative right. Why is it the worst detector?
#
# <details><summary>Answer</summary>
#
# Each cycle ends with 500 negatives, on which "yes" can only be demoted and "no" only promoted.
# Many cars are then rejected outright, and a rejected window has activation 0, so no threshold can
# bring it back. Accepting too much can be repaired later; rejecting too much cannot.
#
# </details>
#
# **2.** Add the condition `{"snow": Snow(eligibility=1)}` to the clustering experiment, so that a
# feature gets a weight the first time it is seen. Does that make clustering unnecessary?
#
# <details><summary>Answer</summary>
#
# No, the gain stays. A weight for a relation between two particular patches is of use only if the
# same two are matched again in a test image, and that is as rare as before.
#
# </details>
