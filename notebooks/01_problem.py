# %% [markdown]
# # The problem, the data and the detector (§1)
#
# Where in a photograph are the cars?
# [Agarwal, Awan and Roth (2004)](../book/bibliography.md) answer by looking for small,
# characteristic *parts*, such as a wheel or the corner of a window, in the right arrangement.
# Nobody tells their system what the parts are: it collects them from examples.
#
# Nine chapters rebuild that paper in its own order. A heading marked § follows the paper's section
# of that number, and a numbered figure, table or equation is our version of theirs. This chapter
# states the problem, opens the data and runs the finished detector once.

# %% tags=["hide-input"]
import numpy as np

from partbook.experiments import run
from partbook.figures import (
    draw_boxes,
    mark_points,
    panels,
    plot_activations,
    plot_curves,
    plot_image,
    plot_mosaic,
    plot_stages,
    use_style,
)
from partbook.published import PAPER, published_table
from partbook.text import caption, say, table
from partlib import Detector
from partlib.datasets.uiuc import single_scale, training_crops

use_style()

# %% [markdown]
# ## Detection is not classification (§1.2)
#
# A *classifier* looks at one picture and says yes or no. A *detector* is given a scene and must
# list where the objects are, each exactly once. It can miss an object, report one that is not
# there, or report the same one twice.
#
# The UIUC car database has material for both. For learning there are *crops*, grey pictures 100
# pixels wide and 40 high. A *positive* crop frames the side of a car, and a *negative* one shows
# anything else.

# %% tags=["photo"]
cars, others = training_crops()
plot_mosaic(np.concatenate([cars[::55], others[::50]]), columns=5)
caption(f"Ten of the {len(cars)} positive crops, above ten of the {len(others)} negative ones.")

# %% [markdown]
# For testing there are whole scenes, in which the database's authors marked every car with a box.
# In *test set I* the cars are about as large as in the crops. In *test set II*, which we meet
# later, their size varies.
#
# The plainest way from a classifier to a detector is to slide a crop-sized *window* over the scene
# and ask about every position. That is a great many questions, and nearly always the answer is no.

# %% tags=["photo"]
test_set = single_scale()
image, truth = test_set.images[6], test_set.truth[6]
height, width = image.shape
ax = plot_image(image)
draw_boxes(ax, truth)
ax.set_xlim(-15, width + 15)  # a true box may overhang its image
caption(f"""A scene of test set I with its {len(truth)} marked cars. A window fits into it in
    {(height - 39) * (width - 99):,} places.""")

# %% [markdown]
# ## The detector from end to end
#
# Here is the paper's whole method as the library offers it. `fit` learns from the crops. `detect`
# takes a scene and the range of car widths to look for. It returns boxes, each with a score from
# 0 to 1, and leaves out those that score less than the *threshold*.

# %%
detector = Detector(method="parts", threshold=PAPER["gallery_threshold_i"]).fit(cars, others)
found = detector.detect(image, widths=(100, 100))

rows = zip(found.xyxy.astype(int), found.scores, strict=True)
boxes = {n + 1: {"left": b[0], "top": b[1], "score": s} for n, (b, s) in enumerate(rows)}
table(boxes, formats=".5f", index="Detection")

# %% [markdown]
# Four things happened inside that call. The detector picked out *interest points*, where the
# picture changes in more than one direction. It kept those whose surroundings resemble a known
# part. It gave each window an *activation*, its confidence that the parts in that window make a
# car. And it reported the peaks.

# %% tags=["photo"]
classifier, prepared = detector.classifier_, detector.classifier_.prepare(image)
points, parts = classifier.points(prepared), classifier.find_parts(prepared)
grid = classifier.grid(prepared)
activations = classifier.confidence(classifier.activation_map(prepared, grid))

axes = panels(2, 2, image.shape)
mark_points(plot_image(image, "interest points", ax=axes[0]), points)
mark_points(plot_image(image, "parts", ax=axes[1]), parts, "s")
plot_activations(image, grid, activations, "activation of each window", ax=axes[2])
draw_boxes(plot_image(image, "detections", ax=axes[3]), found.xyxy)
caption(f"""From {image.size:,} pixels to {len(points)} interest points, {len(parts)} parts and
    {len(found)} detections. Each activation is drawn at its window's centre, from black for 0 to
    pale yellow for 1.""")

# %% [markdown]
# One scene proves little, so we search all of test set I. *Recall* is the share of the cars that
# are found, and *precision* is the share of the detections that are cars. Lowering the threshold
# buys recall with precision, which traces a curve. It is drawn against 1 − precision, the share of
# detections that are false, so the top left corner is perfection.

# %%
result = run(detector, test_set)
theirs = published_table("Table 2")
plot_curves({"part detector": result}, {"part detector": theirs})
counts, row = result.evaluation.at(detector.threshold), theirs.loc[detector.threshold]
caption(f"""Our detector on test set I, with the paper's results as points. At a threshold of
    {detector.threshold} ours finds {counts.correct} of the {counts.objects} cars and makes
    {counts.false} false detections. The paper's found {row["correct"]:.0f} and made
    {row["false"]:.0f}. This is one training run; later chapters average several.""")

# %% [markdown]
# ## The four stages (§1.3)
#
# The next four chapters take the method apart, one stage each: the
# [vocabulary](02_vocabulary.ipynb), the [representation](03_representation.ipynb), the
# [classifier](04_learning.ipynb) and the [search](05_search.ipynb).

# %% tags=["hide-input"]
plot_stages(
    {
        "Vocabulary": ("a few cars", "cut out patches,\ngroup similar ones", "parts"),
        "Representation": ("any window", "find parts, note\nhow pairs lie", "a list of features"),
        "Classifier": ("labelled crops", "learn a weight\nfor each feature", "an activation"),
        "Search": ("a scene", "slide the window,\npick the peaks", "detections"),
    }
)
caption("The four stages. Each takes what stands above it, and uses the stage to its left.")

# %% [markdown]
# Nothing in these stages is particular to cars. They ask only that the object have recognizable
# parts which keep their places, as a face does and a cat does not.
#
# ## What came before (§1.1)
#
# A learned detector is a choice of features and a choice of learner. By 2004 many pairs had been
# tried. The [bibliography](../book/bibliography.md) lists these works, which we describe as the
# paper does.
#
# - **The pixels themselves:** Rowley et al. (1998), with a neural network, and Osuna et al. (1997).
# - **A transform of the whole window:** Turk and Pentland (1991); Moghaddam and Pentland (1995).
# - **Generic local patterns:** edges (Amit and Geman, 1999), wavelets (Papageorgiou and Poggio,
#   2000) or rectangles (Viola and Jones, 2001).
# - **Parts of the object:** Mohan et al. (2001); Ullman et al. (2002); Weber et al. (2000).
#
# The last group is the paper's family. Mohan et al. had to define their parts by hand. Ullman et
# al. chose fragments by how informative they are, which is costly. Weber et al. gathered parts
# cheaply at interest points, and modelled the positions of a few of them with probabilities. The
# paper borrows that way of gathering, but keeps hundreds of parts and lets a learner weigh them.
# That learner, the Sparse Network of Winnows (SNoW), had already found faces from raw pixels (Yang
# et al., 2000).
#
# ## How we judge the paper
#
# Training involves chance, for instance in which cars supply the parts. A *seed* fixes all such
# draws. Pictures and our versions of the paper's tables use seed 0, and comparisons use the mean of
# five seeds.
#
# Each claim of the paper appears in a quoted block with a verdict: *replicated*, *not replicated*
# or *too close to call*. Our value is followed in parentheses by the range that chance leaves open.
# The *test* says what was asked of it, and a *margin* is how far from theirs it may be and still
# agree. [The chapter on evaluation](06_evaluation.ipynb) explains these rules, and [the replication
# report](../book/report.md) collects them all.

# %% tags=["hide-input"]
say(f"""**To keep in mind.** Test set I has only {counts.objects} cars, so a single car is
    {100 / counts.objects:g} percentage points of recall (*points*, from here on). Small differences
    will need care.""")

# %% [markdown]
# ## Things to try
#
# Call `detector.detect` on the same scene with `widths=(200, 200)` and `threshold=0`. Can it still
# frame the cars?
#
# <details><summary>Answer</summary>
#
# No. It halves the scene to look for cars twice as wide, and finds none. The classifier knows one
# size only, and other sizes are found by resizing the scene.
#
# </details>
