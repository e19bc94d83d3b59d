# %% [markdown]
# # The experiments (§3.4)
#
# Does the method work as well as the paper says, and for the reasons that it gives? We repeat its
# four experiments: detection at one scale, two simpler detectors for comparison, the method with
# pieces taken out, and detection over many scales.
#
# [The chapter before](06_evaluation.ipynb) defined the measures and intervals. In each plot, a bold
# curve is seed 0 and the faint ones are the other four seeds. Some settings that the paper leaves
# open were picked with test set I in view, which flatters our results on it a little;
# [the chapter on open choices](10_open_choices.ipynb) says which.

# %% tags=["hide-input"]
import time

import matplotlib.pyplot as plt

from partbook.experiments import (
    RememberingParts,
    estimate,
    exact,
    highest_recall,
    run_all,
    train,
    window_labels,
)
from partbook.figures import WIDTH, plot_curves, plot_gallery, plot_intervals, use_style
from partbook.published import PAPER, published_table
from partbook.text import caption, claim, say, show_source, table, threshold_table
from partlib.classifiers.neighbour import NeighbourClassifier
from partlib.classifiers.parts.features import Relations
from partlib.classifiers.parts.vocabulary import Vocabulary
from partlib.classifiers.pixels import PixelClassifier
from partlib.datasets.uiuc import multi_scale, single_scale, training_crops

use_style()

# %% [markdown]
# ## One scale (§3.4.1)
#
# We train five detectors and run both searches on test set I. `RememberingParts` is the part
# classifier with a memory, so that the experiments of this chapter share their interest points and
# matches.

# %%
crops, set_i = training_crops(), single_scale()
detectors = train(RememberingParts(), crops=crops)
searches = ["suppression", "elimination"]
one = {search: run_all(detectors, set_i, search) for search in searches}
f_one = {search: estimate(runs) for search, runs in one.items()}

# %% [markdown]
# Before comparing scores, we check that we search the same windows as the paper and label them in
# the same way.

# %%
is_positive = window_labels(detectors[0], set_i).positive
negatives_i = (~is_positive).sum()
claim("windows_i", exact(len(is_positive)))
claim("positive_windows_i", exact(is_positive.sum()))

# %%
published = {"suppression": published_table("Table 2"), "elimination": published_table("Table 3")}
_, (left, right) = plt.subplots(1, 2, figsize=(WIDTH, 3.8))
plot_curves(one, published, ax=left)
plot_curves(one, published, negative_windows=negatives_i, ax=right)
left.set_title("(a) recall-precision")
right.set_title("(b) ROC")
caption(
    "Fig. 6",
    f"""Both searches on test set I, with the paper's results as points. Best F-measure is
    {f_one["suppression"]} with suppression and {f_one["elimination"]} with elimination. The panels
    show the same detections: note how tiny the false-positive rates look.""",
)

# %%
HOW_TO_READ = "Seed 0, with the paper's values in parentheses. Each side's best is bold."
caption("Table 2", f"Neighbourhood suppression on test set I. {HOW_TO_READ}")
threshold_table("Table 2", one["suppression"][0], negatives_i)

# %%
caption("Table 3", f"Repeated part elimination on test set I. {HOW_TO_READ}")
threshold_table("Table 3", one["elimination"][0], negatives_i)

# %%
recall = {search: estimate(runs, highest_recall) for search, runs in one.items()}
claim("f_suppression_i", f_one["suppression"])
claim("f_elimination_i", f_one["elimination"])
claim("elimination_recall_i", recall["elimination"] - recall["suppression"])
claim("searches_alike_i", f_one["elimination"] - f_one["suppression"])

# %% tags=["hide-input"]
counts, row = one["elimination"][0].evaluation.at(0.2), published["elimination"].loc[0.2]
seeds = [each.evaluation.curve().best_f_measure for each in one["suppression"]]
say(f"""Around the best threshold, our tables are close to the paper's. They show a lucky seed,
    though: with suppression, seed 0 reaches {seeds[0]:.1%}, and the others {min(seeds[1:]):.1%} to
    {max(seeds[1:]):.1%}.

    Our tables and theirs differ most at the low end. At a threshold of 0.2,
    elimination gives us {counts.correct} cars and {counts.false} false
    detections, and gave them {row["correct"]:.0f} and {row["false"]:.0f}. Our classifier rejects
    outright many windows that theirs accepted weakly, so our curves stop sooner.
    [A later chapter](12_disagreements.ipynb) looks into that.""")

# %% [markdown]
# What do successes and failures look like? We show the first images of each sort, at the threshold
# that the paper uses for its own examples.

# %% tags=["photo"]
threshold = PAPER["gallery_threshold_i"]
shown = one["suppression"][0].at(threshold)
plot_gallery(shown, shown.perfect_images()[:9])
caption(
    "Fig. 7",
    f"""Nine of the {len(shown.perfect_images())} images of test set I in which suppression, at a
    threshold of {threshold}, finds every car and nothing else.""",
)

# %% tags=["photo"]
plot_gallery(shown, shown.flawed_images()[:9])
caption(
    "Fig. 8",
    f"""Nine of the other {len(shown.flawed_images())} images. False detections are in broken lines,
    and missed cars in dotted ones. A box that is on a car but outside its ellipse costs twice, as
    a false detection and as a miss.""",
)

# %% [markdown]
# The paper also reports its running times, on a machine with two 296 MHz processors. Ours are for
# the plain classifier, with nothing remembered. They differ from run to run, and compare the
# machines as much as the programs.


# %% tags=["timing"]
def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


(plain,), scene = train("parts", [0], crops), set_i.images[6]
jobs = {
    "training": (lambda: train("parts", [0], crops), "training_seconds"),
    "a 200 by 150 image, one scale": (
        lambda: plain.detect(scene, (100, 100)),
        "detection_seconds_i",
    ),
    "the same, six scales": (lambda: plain.detect(scene, (83, 217)), "detection_seconds_ii"),
}
rows = {n: {"ours": seconds(job), "the paper's": PAPER[key]} for n, (job, key) in jobs.items()}
table(rows, formats=".3g", index="Processor time in seconds")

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
pixels = run_all(train(PixelClassifier(), crops=crops), set_i)

# %% [markdown]
# **Nearest neighbour** learns nothing. It finds the training crop that has the highest normalized
# correlation with the whole window. If that crop is a car, the window is accepted, and the
# correlation is its activation. All the correlations together are one matrix product. Nothing is
# left to chance, so one run is enough.

# %%
show_source(NeighbourClassifier.correlations)
neighbour = run_all(train(NeighbourClassifier(), [0], crops), set_i)

# %%
paper, f_paper = one["suppression"], f_one["suppression"]
f_pixels, f_neighbour = estimate(pixels), estimate(neighbour)
plot_curves({"parts": paper, "SNoW on pixels": pixels, "nearest neighbour": neighbour})
caption(
    "Fig. 9",
    f"""The part detector and the baselines on test set I. Best F-measure is {f_paper} for parts,
    {f_pixels} for SNoW on pixels and {f_neighbour} for the nearest neighbour.""",
)
claim("beats_pixels", f_paper - f_pixels)
claim("beats_neighbour", f_paper - f_neighbour)

# %% tags=["hide-input"]
most = estimate(pixels, highest_recall), estimate(neighbour, highest_recall)
say(f"""The paper calls both baselines poor. Ours are behind, but far from useless. SNoW on pixels
    runs out of recall: with no threshold it finds {most[0].short} of the cars, against
    {recall["suppression"].short} for the parts. The nearest neighbour finds {most[1].short}, but
    with more false detections along the way. For Figs. 9 to 12 we have the paper's words and not
    its curves, so we compare with the words.""")

# %% [markdown]
# ## What each piece contributes (§3.4.3)
#
# An *ablation* removes one piece of a method to see what it was worth. Each of ours is one changed
# parameter, with the same five seeds and with suppression on test set I. Its *loss* is the best
# F-measure of the whole method less its own, so a positive loss means that the piece helps.


# %%
def variant(**parameters):
    return run_all(train(RememberingParts(**parameters), crops=crops), set_i)


def compare(variants, reference=f_paper):
    """Show and return how much best F-measure each variant loses."""
    scores = {name: estimate(runs) for name, runs in variants.items()}
    losses = {name: reference - score for name, score in scores.items()}
    table({name: {"best F-measure": scores[name], "loss": losses[name]} for name in scores})
    return losses


# %% [markdown]
# ### Relations, clustering and rare parts
#
# Without relations, a window is a bag of parts in no arrangement. Without clustering, each of the
# patches is a part of its own. And without the parts of a single patch, only what recurred
# among the 50 cars is left.

# %%
ablations = {
    "no relations": variant(relations=Relations(distance_bins=0)),
    "no clustering": variant(vocabulary=Vocabulary(cluster_threshold=2.0)),  # never reached
    "no one-patch parts": variant(vocabulary=Vocabulary(min_cluster_size=2)),
}
plot_curves({"whole method": paper, **ablations}, widest=0.5)
caption("Fig. 10", f"The method with one piece removed. Whole, its best F-measure is {f_paper}.")
losses = compare(ablations)

# %%
claim("relations_help", losses["no relations"])
claim("clustering_helps", losses["no clustering"])
claim("small_clusters_help", losses["no one-patch parts"])

# %% tags=["hide-input"]
say(f"""Every piece helps, and none is vital. The paper singles out clustering, but here its removal
    costs {100 * losses["no clustering"].value:.1f} points, and that of the relations
    {100 * losses["no relations"].value:.1f}. The verdict is on the direction of the effect, not its
    size.
    [A later chapter](12_disagreements.ipynb) asks how firm that gain is.""")

# %% [markdown]
# ### How much to cluster
#
# The authors chose the clustering threshold of 0.80 by eye, and then found it to be the best. A
# lower one should lump different things together, and a higher one should split one thing into
# several parts. The four other thresholds here are our choice.

# %%
lower = {f"{t:.2f}": variant(vocabulary=Vocabulary(cluster_threshold=t)) for t in (0.6, 0.7)}
higher = {f"{t:.2f}": variant(vocabulary=Vocabulary(cluster_threshold=t)) for t in (0.85, 0.9)}

_, (left, right) = plt.subplots(1, 2, figsize=(WIDTH, 3.6))
plot_curves({"0.80": paper, **lower}, widest=0.6, ax=left)
plot_curves({"0.80": paper, **higher}, widest=0.6, ax=right)
left.set_title("(a) lower thresholds")
right.set_title("(b) higher thresholds")
caption("Fig. 11", "The paper's clustering threshold against lower and higher ones.")
losses |= compare({f"clustering at {name}": runs for name, runs in (lower | higher).items()})

# %%
claim("lower_threshold_hurts", {name: losses[f"clustering at {name}"] for name in lower})
claim("higher_threshold_hurts", {name: losses[f"clustering at {name}"] for name in higher})

# %% tags=["hide-input"]
say(f"""The paper's threshold has our highest mean too, but the top is flat. Going down to 0.60
    clearly hurts, with a loss of {losses["clustering at 0.60"]}. The other three cannot be told
    from 0.80 with {PAPER["cars_i"]} cars.""")

# %% [markdown]
# ### Parts from negative images
#
# Would the classifier reject clutter better if it had words for it? We move 50 negative crops from
# the training set to the vocabulary. Both detectors then train on 450 crops of each class, the same
# ones for a given seed, so that only the vocabulary differs.

# %%
cars_only = variant(training_images=450)
with_negatives = variant(training_images=450, vocabulary_negatives=50)
plot_curves(
    {"parts from cars": cars_only, "parts from cars and negatives": with_negatives}, widest=0.5
)
f_cars, f_both = estimate(cars_only), estimate(with_negatives)
caption(
    "Fig. 12",
    f"""Two vocabularies, each with 450 + 450 training crops. Best F-measure is {f_cars} with parts
    from cars alone, and {f_both} with parts from negatives as well.""",
)
claim("negative_parts_useless", f_both - f_cars)

# %% [markdown]
# Like the paper, we see no clear gain. To rule out a small one would take more test images.

# %%
losses["parts from negatives too"] = f_cars - f_both
plot_intervals(losses, "Loss of best F-measure")
clear = [name for name, loss in losses.items() if loss.low > 0]
caption(f"""All the ablations. An interval wholly to the right of zero is a clear loss, as for
    {len(clear)} of the {len(losses)}: {", ".join(clear)}.""")

# %% [markdown]
# ## Many scales (§3.4.4)
#
# The same five detectors now search test set II, through the six levels of the
# [pyramid](05_search.ipynb), and are judged by the ellipsoid.

# %%
set_ii = multi_scale()
many = {search: run_all(detectors, set_ii, search) for search in searches}
f_many = {search: estimate(runs) for search, runs in many.items()}

is_positive = window_labels(detectors[0], set_ii).positive
negatives_ii = (~is_positive).sum()
theirs = published_table("Table 6").windows["Positive test II"]
note = (
    f"That is near but not equal, {is_positive.sum() / theirs - 1:+.1%} off. We count the windows "
    "that the authors' evaluator would accept; the paper does not say how it rounded."
)
claim("windows_ii", exact(len(is_positive)))
claim("positive_windows_ii", exact(is_positive.sum()), note)

# %%
published = {"suppression": published_table("Table 4"), "elimination": published_table("Table 5")}
plot_curves(many, published)
plt.legend(loc="upper left")
caption(
    "Fig. 13",
    f"""Both searches on test set II, with the paper's results as points. Best F-measure is
    {f_many["suppression"]} with suppression and {f_many["elimination"]} with elimination.""",
)

# %%
caption("Table 4", f"Neighbourhood suppression on test set II. {HOW_TO_READ}")
threshold_table("Table 4", many["suppression"][0], negatives_ii)

# %%
caption("Table 5", f"Repeated part elimination on test set II. {HOW_TO_READ}")
threshold_table("Table 5", many["elimination"][0], negatives_ii)

# %%
recall = {search: estimate(runs, highest_recall) for search, runs in many.items()}
claim("f_suppression_ii", f_many["suppression"])
claim("f_elimination_ii", f_many["elimination"])
claim("elimination_recall_ii", recall["elimination"] - recall["suppression"])
claim("searches_alike_ii", f_many["elimination"] - f_many["suppression"])
claim("many_scales_harder", f_one["suppression"] - f_many["suppression"])

# %% tags=["hide-input"]
leads = [100 * (f_many[each].value - published[each].f_measure.max()) for each in searches]
say(f"""We come out *above* the paper here, by {leads[0]:.1f} points with suppression and
    {leads[1]:.1f} with elimination. A better number is no more a replication than a worse one, so
    [a later chapter](11_open_question.ipynb) looks for the cause. The paper's main point stands:
    not knowing the size of the cars costs a great deal.""")

# %% tags=["photo"]
threshold = PAPER["gallery_threshold_ii"]
shown = many["suppression"][0].at(threshold)
plot_gallery(shown, shown.perfect_images()[:9])
caption(
    "Fig. 14",
    f"""Nine of the {len(shown.perfect_images())} images of test set II in which suppression, at a
    threshold of {threshold}, finds every car and nothing else.""",
)

# %% tags=["photo"]
plot_gallery(shown, shown.flawed_images()[:9])
caption(
    "Fig. 15",
    f"""Nine of the other {len(shown.flawed_images())} images, with false detections in broken lines
    and missed cars in dotted ones. The criterion is strict: a box on a real car is false
    if its place or size is too far off.""",
)

# %% [markdown]
# ## Things to try
#
# **1.** Compute `estimate(paper[s]) - estimate(ablations["no relations"][s])` for each seed `s`
# alone. What could a paper with a single run have concluded?
#
# <details><summary>Answer</summary>
#
# It depends on the seed. The differences vary by as much as the effect itself, and some intervals
# include zero. An effect of a few points needs several seeds before it can be believed.
#
# </details>
#
# **2.** Why do the two searches give nearly the same counts in the last rows of each pair of
# tables?
#
# <details><summary>Answer</summary>
#
# Both begin by reporting the highest window of the image. They differ only in what they do next,
# and at a high threshold there is seldom a second detection to disagree about.
#
# </details>
