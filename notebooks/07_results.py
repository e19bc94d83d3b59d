# %% [markdown]
# # The experiments at one scale (§3.4)
#
# Does the method work as well as the paper says, and for the reasons that it gives? We repeat three
# of its experiments on test set I: detection at one scale, two simpler detectors for comparison,
# and the method with pieces taken out. [The next chapter](08_analysis.ipynb) has the fourth.
#
# Every result of ours is the mean of twenty seeds. [The chapter before](06_evaluation.ipynb)
# defined the measures, the *spread* of single runs and the *interval* of a mean. In each plot of
# curves, the bold one is our first seed and the faint ones are the others.
#
# What the paper leaves open, we settled by the fit to its tables on this same test set, with other
# seeds. So agreement here is partly by construction, and test set II is the real prediction.
# [The chapter on readings](10_readings.ipynb) shows what other choices would give.

# %% tags=["hide-input"]
import time

import matplotlib.pyplot as plt

from partbook.experiments import (
    SEEDS,
    estimate,
    exact,
    highest_recall,
    mean_table,
    positive_windows,
    run,
    survey,
    survey_crops,
    train,
    try_variants,
    tuned_on_validation,
)
from partbook.figures import WIDTH, plot_curves, plot_gallery, plot_intervals, use_style
from partbook.published import PAPER, published_table
from partbook.text import caption, claim, say, show_source, table, threshold_table
from partlib import PartClassifier
from partlib.datasets import single_scale, training_crops
from partlib.parts import NeighbourClassifier, PixelClassifier

use_style()

# %% [markdown]
# ## One scale (§3.4.1)
#
# This chapter trains some two hundred part detectors. They all find the same interest points, so
# we find those once, in a *survey* of the crops and another of the test set. `try_variants` then
# trains each variant with each seed. Its results are exactly those of `Detector`.

# %% tags=["slow"]
crops, set_i = training_crops(), single_scale()
surveys = survey_crops(PartClassifier(), *crops), survey(PartClassifier(), set_i)


def trials_of(variants):
    return try_variants(variants, SEEDS, *surveys)[1]


def runs_of(variants):
    return {name: [trial.run() for trial in each] for name, each in trials_of(variants).items()}


trials = trials_of({"paper": PartClassifier()})["paper"]
searches = ["suppression", "elimination"]
runs = {search: [trial.run(search) for trial in trials] for search in searches}
best_f = {search: estimate(each) for search, each in runs.items()}

# %% [markdown]
# Before comparing scores, we check that we search the same windows as the paper and label them in
# the same way.

# %% tags=["hide-input"]
is_positive = positive_windows(trials[0])
negatives = (~is_positive).sum()
claim("windows_i", {"all": exact(len(is_positive)), "positive": exact(is_positive.sum())})

# %% tags=["hide-input"]
published = {"suppression": published_table("Table 2"), "elimination": published_table("Table 3")}
_, (left, right) = plt.subplots(1, 2, figsize=(WIDTH, 3.8))
plot_curves(runs, published, ax=left)
plot_curves(runs, published, negative_windows=negatives, ax=right)
left.set_title("(a) recall-precision")
right.set_title("(b) ROC")
caption(
    "Fig. 6",
    f"""Both searches on test set I. The curves are ours and the points are the paper's. Our best
    F-measure averages {best_f["suppression"].short} with suppression and
    {best_f["elimination"].short} with elimination. The panels show the same detections: note how
    tiny the false-positive rates look.""",
)

# %% tags=["hide-input"]
threshold_table(
    "Table 2", "Neighbourhood suppression on test set I", runs["suppression"], negatives
)

# %% tags=["hide-input"]
threshold_table(
    "Table 3", "Repeated part elimination on test set I", runs["elimination"], negatives
)

# %% tags=["hide-input"]
claim("f_one_scale", best_f)

# %% tags=["hide-input"]
recall = {search: estimate(each, highest_recall) for search, each in runs.items()}
claim("highest_recall_i", recall)
ours, theirs = (
    each.iloc[0] for each in (mean_table("Table 3", runs["elimination"]), published["elimination"])
)
say(f"""In both tables, our counts change less with the threshold than the paper's do. At its lowest
    threshold, elimination gave the authors {theirs["correct"]:.0f} cars and {theirs["false"]:.0f}
    false detections. It gives us {ours["correct"]:.0f} and {ours["false"]:.0f} on average.""")

# %% tags=["hide-input"]
claim("elimination_recall_i", recall["elimination"] - recall["suppression"])
claim("searches_alike_i", best_f["elimination"] - best_f["suppression"])

# %% [markdown]
# What do successes and failures look like? We show the first images of each sort for our first
# seed, at the threshold that the paper uses for its own examples.

# %% tags=["photo", "hide-input"]
threshold = PAPER["gallery_threshold_i"]
shown = runs["suppression"][0].at(threshold)
plot_gallery(shown, shown.perfect_images()[:9])
caption(
    "Fig. 7",
    f"""Nine of the {len(shown.perfect_images())} images of test set I in which our detector, with
    suppression at a threshold of {threshold}, finds every car and nothing else.""",
)

# %% tags=["photo", "hide-input"]
plot_gallery(shown, shown.flawed_images()[:9])
caption(
    "Fig. 8",
    f"""Nine of the other {len(shown.flawed_images())} images. Our false detections are in broken
    lines, and missed cars in dotted ones. A box that is on a car but outside its ellipse costs
    twice, as a false detection and as a miss.""",
)

# %% [markdown]
# The paper also reports its running times, on a machine with two 296 MHz processors. Ours are for
# one detector that shares no work, and differ from run to run.


# %% tags=["timing", "hide-input"]
def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


(plain,), scene = train("parts", [0], crops), set_i.images[6]
plain.detect(scene, (83, 217))  # loads the compiled code, which is not to be timed
jobs = {
    "training": (lambda: train("parts", [0], crops), "training_seconds"),
    "200 by 150 pixels, one scale": (
        lambda: plain.detect(scene, (100, 100)),
        "detection_seconds_i",
    ),
    "the same, six scales": (lambda: plain.detect(scene, (83, 217)), "detection_seconds_ii"),
}
times = {n: {"ours": seconds(job), "the paper's": PAPER[key]} for n, (job, key) in jobs.items()}
table(times, formats=".3g", index="Processor time in seconds")

# %% tags=["hide-input"]
claim(
    "running_times", note="The processors are decades apart, so times would compare the machines."
)

# %% [markdown]
# ## Two baselines (§3.4.2)
#
# Perhaps these cars are simply easy to find. A *baseline* is a plainer method that would show it.
# The paper has two. Both go through the same suppression and the same evaluator as the parts, and
# since they need no vocabulary, we let them train on all the crops.
#
# **SNoW on pixels** keeps the learner and changes the features. Brightness is cut into 16 ranges,
# and a feature says "this pixel is in that range".

# %%
show_source(PixelClassifier.features)

# %% [markdown]
# A comparison is fair only if both sides get the same care. A window has 4,000 active pixel
# features and only a handful of part features, and the two need not learn at the same pace. So we
# tune both in one way. Each sees its examples in a shuffled order, and gets the number of passes
# that does best on *validation scenes*, which are pasted together from held-out training crops.
# The parts' vocabulary cars are drawn by the seed.

# %% tags=["slow"]
tuned_parts, by_parts = tuned_on_validation(PartClassifier(order="shuffled", vocabulary_start=None))
tuned_pixels, by_pixels = tuned_on_validation(PixelClassifier())

# %% tags=["hide-input"]
scores = {"parts": by_parts, "pixels": by_pixels}
rows = {name: {f"{n} passes": f for n, f in each.items()} for name, each in scores.items()}
table(rows, formats=".1%", index="Our best F-measure on validation scenes")

# %% [markdown]
# **Nearest neighbour** learns nothing, so it has nothing to tune and needs only one run. It finds
# the training crop that has the highest normalized correlation with the whole window. If that crop
# is a car, the window is accepted, and the correlation is its activation.

# %% tags=["slow"]
show_source(NeighbourClassifier.activation_map)
rivals = runs_of({"parts, tuned": tuned_parts})
rivals["pixels, tuned"] = [run(each, set_i) for each in train(tuned_pixels, SEEDS, crops)]
rivals["nearest neighbour"] = [
    run(each, set_i) for each in train(NeighbourClassifier(), [0], crops)
]

# %% tags=["hide-input"]
f_parts, f_pixels, f_neighbour = map(estimate, rivals.values())
plot_curves(rivals)
caption(
    "Fig. 9",
    f"""Our part detector and our baselines on test set I. Best F-measure is {f_parts} for parts,
    {f_pixels} for SNoW on pixels and {f_neighbour} for the nearest neighbour.""",
)

# %% tags=["hide-input"]
claim("beats_pixels", f_parts - f_pixels)
claim("beats_neighbour", f_parts - f_neighbour)

# %% [markdown]
# The paper calls both baselines poor, which is a claim about size, so the lead has to exceed the
# margin and not merely zero. For Figs. 9 to 12 we have the paper's words and not its curves. We
# cannot tell whether its own baselines were as well trained as these.
#
# ## What each piece contributes (§3.4.3)
#
# An *ablation* removes one piece of a method to see what it was worth. Each of ours is one changed
# parameter, with the same seeds and with suppression. Its *loss* is the best F-measure of the whole
# method less its own, so a positive loss means that the piece helps.
#
# An effect should not hang on the luck of one vocabulary. So here, as for the tuned parts above,
# each seed also draws its own 50 vocabulary cars.


# %% tags=["slow"]
def variant(**changes):
    return PartClassifier(vocabulary_start=None, **changes)


ablations = {
    "no relations": variant(distance_bins=0),
    "no clustering": variant(cluster_threshold=2.0),  # a similarity that is never reached
    "no one-patch parts": variant(min_cluster_size=2),
}
lower, higher = ["0.60", "0.70"], ["0.85", "0.90"]
thresholds = {name: variant(cluster_threshold=float(name)) for name in lower + higher}
vocabularies = {
    "parts from cars": variant(training_images=450),
    "parts from cars and negatives": variant(training_images=450, vocabulary_negatives=50),
}
varied = runs_of({"whole": variant()} | ablations | thresholds | vocabularies)
whole, f_whole = varied["whole"], estimate(varied["whole"])
losses = {name: f_whole - estimate(varied[name]) for name in ablations | thresholds}

# %% [markdown]
# ### Relations, clustering and rare parts
#
# Without relations, a window is a bag of parts in no arrangement. Without clustering, each of the
# patches is a part of its own. And without the parts of a single patch, only what recurred
# among the 50 cars is left.

# %% tags=["hide-input"]
plot_curves({"whole method": whole} | {name: varied[name] for name in ablations}, widest=0.7)
caption(
    "Fig. 10",
    f"Our detector with one piece removed. Whole, its best F-measure is {f_whole}.",
)

# %% tags=["hide-input"]
claim("relations_help", losses["no relations"])
claim("clustering_helps", losses["no clustering"])
claim("small_clusters_help", losses["no one-patch parts"])

# %% [markdown]
# ### How much to cluster
#
# The authors chose the clustering threshold of 0.80 by eye, and then found it to be the best. A
# lower one should lump different things together, and a higher one should split one thing into
# several parts. The four other thresholds here are our choice.

# %% tags=["hide-input"]
_, axes = plt.subplots(1, 2, figsize=(WIDTH, 3.6))
for ax, title, names in zip(axes, ["(a) lower", "(b) higher"], [lower, higher], strict=True):
    plot_curves({"0.80": whole} | {name: varied[name] for name in names}, widest=0.7, ax=ax)
    ax.set_title(f"{title} thresholds")
caption(
    "Fig. 11", "Our detector with the paper's clustering threshold, and with lower and higher ones."
)

# %% tags=["hide-input"]
claim("threshold_is_best", {name: losses[name] for name in thresholds})

# %% [markdown]
# ### Parts from negative images
#
# Would the classifier reject clutter better if it had words for it? We move 50 negative crops from
# the training set to the vocabulary. Both detectors then train on 450 crops of each class, the same
# ones for a given seed, so that only the vocabulary differs.

# %% tags=["hide-input"]
f_cars, f_both = (estimate(varied[name]) for name in vocabularies)
plot_curves({name: varied[name] for name in vocabularies}, widest=0.7)
caption(
    "Fig. 12",
    f"""Two vocabularies, each with 450 + 450 training crops. Our best F-measure is {f_cars} with
    parts from cars alone, and {f_both} with parts from negatives as well.""",
)

# %% tags=["hide-input"]
claim("negative_parts_useless", f_cars - f_both)

# %% [markdown]
# ### All the ablations together

# %% tags=["hide-input"]
together = {name if name in ablations else f"clustering at {name}": v for name, v in losses.items()}
together["parts from negatives too"] = f_cars - f_both
plot_intervals(together, "Loss of best F-measure")
clear = [name for name, loss in together.items() if loss.low > 0]
caption(f"""Our ablations. An interval wholly to the right of zero is a clear loss, as for
    {len(clear)} of the {len(together)}. Where an interval includes zero, our {PAPER["cars_i"]} cars
    cannot tell a small loss from a small gain.""")

# %% [markdown]
# ## Things to try
#
# **1.** What could a paper with a single run have concluded about the relations? Look at the loss
# of each seed on its own.
#
# <details><summary>Answer</summary>
#
# ```python
# print((100 * losses["no relations"].runs).round(1))
# ```
#
# It depends on the seed, since the losses differ from each other by several points. An effect of
# that size needs many runs before it can be believed.
#
# </details>
#
# **2.** Why do the two searches give nearly the same counts in the last rows of Tables 2 and 3?
#
# <details><summary>Answer</summary>
#
# Both begin by reporting the highest window of the image. They differ only in what they do next,
# and at a high threshold there is seldom a second detection to disagree about.
#
# </details>
#
# Next: [many scales, and inside the detector](08_analysis.ipynb).
