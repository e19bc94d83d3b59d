# %% [markdown]
# # From classifier to detector (§2.4)
#
# The [classifier](04_learning.ipynb) judges one window. Slide that window over a scene and it says
# yes many times around each car, because a small move leaves the same parts inside. How do we get
# one answer per car, and still find two cars that are parked nose to tail? This chapter adds that
# last stage, and puts the detector together.

# %% tags=["hide-input"]
import numpy as np

from partbook.figures import (
    draw_boxes,
    plot_elimination,
    plot_image,
    plot_map_to_boxes,
    plot_pyramid,
    plot_suppression,
    use_style,
)
from partbook.text import caption, check, claim, say, table
from partlib import Detections, Detector, PartClassifier
from partlib.boxes import centres, from_centres
from partlib.classifier import equalize
from partlib.datasets import multi_scale, single_scale, training_crops
from partlib.parts import window_features
from partlib.search import Grid, Neighbourhood, pyramid, suppress

use_style()

# %% [markdown]
# These are the three stages that we have built so far: the vocabulary, the parts of each crop, and
# SNoW's weights for their features.

# %% tags=["slow"]
cars, others = training_crops()
classifier = PartClassifier()
crops = classifier.prepare_crops([*cars, *others])
samples, _, order = classifier.split(len(cars), len(others))

classifier.fit_vocabulary([classifier.find_points(crop) for crop in crops[samples]], extras=[])
classifier.fit_snow([classifier.find_parts(crop) for crop in crops[order]], order < len(cars))

# %% [markdown]
# ## The activation map (§2.4.1)
#
# The window moves in steps of 5 pixels across and 2 down, a twentieth of its size. A `Grid` lists
# these windows, each as a box `left, top, right, bottom`. Neighbouring windows share their parts,
# so we find the parts once for the whole scene.

# %%
WINDOW = cars.shape[1:]
set_i = single_scale()

image = equalize(set_i.images[3])
parts = classifier.find_parts(image)
grid = Grid.over(image.shape, WINDOW, classifier.step)

# %% [markdown]
# A window holds the parts whose patch lies wholly inside it, as in a training crop. Writing each
# window's activation at its centre gives the *activation map*. Rejected windows get 0. The library
# computes the last chapter's activation in two steps: `activations` gives $s_\text{car} - \theta$,
# and `confidence` squeezes that into the range 0 to 1.


# %%
def is_inside(parts, box):
    places, margin = parts[:, :2], classifier.margin
    return ((box[:2] + margin <= places) & (places < box[2:] - margin)).all(axis=1)


def activation_map(parts, grid):
    held = [parts[is_inside(parts, box)] for box in grid.boxes()]
    sums = classifier.snow_.sums([window_features(each, classifier.bins) for each in held])
    return classifier.confidence(classifier.snow_.activations(sums)).reshape(grid.shape)


activations = activation_map(parts, grid)

# %% [markdown]
# The map is made of flat rectangles, since an activation changes only when a part enters or leaves
# the window. A *search* must now pick the detections from it. The paper offers two.
#
# ### Neighbourhood suppression
#
# The first keeps the peaks of the map. A window's *neighbourhood* is a rectangle around its centre.
#
# 1. Take the highest window that is not yet *suppressed*. Of equal ones, the first in reading order
#    counts as higher.
# 2. If no window with its centre in the neighbourhood is higher, suppressed or not, report this one
#    and suppress the whole neighbourhood. Otherwise suppress just this one.
# 3. Repeat until no accepted window is left.
#
# A *threshold* then drops the weak detections.

# %%
neighbourhood = Neighbourhood(width=71, height=81, in_pixels=True)  # the paper's
THRESHOLD = 0.9

boxes, scores = grid.above(activations, 0)  # the accepted windows
kept = suppress(boxes, scores, neighbourhood)
strong = kept[scores[kept] >= THRESHOLD]

# %% tags=["photo", "hide-input"]
plot_map_to_boxes(image, grid, activations, THRESHOLD, boxes[strong])
caption(
    "Fig. 5",
    f"""Of this scene's {activations.size:,} windows, our classifier accepts {len(boxes):,}, and
    {(scores >= THRESHOLD).sum()} reach the threshold of {THRESHOLD}. Suppression keeps
    {len(strong)} of those. The map is smaller than the scene because a window's centre cannot reach
    the edge.""",
)

# %% tags=["photo", "hide-input"]
plot_suppression(image, grid, activations, boxes[kept], neighbourhood)
careless = suppress(boxes, scores, neighbourhood._replace(veto=False))
caption(f"""Suppression with no threshold. Each detection (solid) suppresses its neighbourhood of
    {neighbourhood.width} by {neighbourhood.height} pixels (broken). Any accepted window that lies
    outside has a higher neighbour, so the search keeps only {len(kept)}. If suppressed windows did
    not count in step 2, it would keep {len(careless)}.""")

# %% [markdown]
# ### Your turn: keep the peaks
#
# Write `suppress` yourself. `places` holds the `x, y` of each accepted window's centre. Return the
# numbers of the windows to report, best first. It helps to ask what the three steps come to: when
# exactly is a window reported?


# %%
def keep_peaks(places, scores, width, height):
    raise NotImplementedError


def by_the_library(places, scores, width, height):
    windows = from_centres(places, np.array([100, 40]))
    return suppress(windows, scores, Neighbourhood(width, height, in_pixels=True))


row = np.array([[0.0, 0], [30, 0], [60, 0]])
cases = {
    "two peaks further apart than half the width": (row, np.array([0.8, 0.5, 0.9]), 71, 81),
    "a slope, where a suppressed window still counts": (row, np.array([0.9, 0.8, 0.7]), 71, 81),
    "a plateau, of which only the first is kept": (row, np.array([0.9, 0.9, 0.9]), 71, 81),
    "the windows of the scene": (centres(boxes), scores, 31, 11),
}
check(keep_peaks, by_the_library, cases)

# %% [markdown]
# <details><summary>Solution</summary>
#
# A window is reported exactly when no higher one is in its neighbourhood, so there is no need to
# remember what was suppressed.
#
# ```python
# def keep_peaks(places, scores, width, height):
#     best_first, kept = np.argsort(-scores, kind="stable"), []
#     for rank, window in enumerate(best_first):
#         to_higher = np.abs(places[best_first[:rank]] - places[window])
#         if not (to_higher <= [width / 2, height / 2]).all(axis=1).any():
#             kept.append(window)
#     return kept
# ```
#
# </details>
#
# ### Repeated part elimination
#
# The second search needs no neighbourhood. It reasons that a part can belong to only one car. So it
# reports the highest window, removes the parts inside it, and makes the map again, until no window
# is accepted.


# %%
def eliminate_parts(parts, grid):
    while (remaining := activation_map(parts, grid)).any():
        box = grid.boxes()[remaining.argmax()]
        yield box, parts, remaining
        parts = parts[~is_inside(parts, box)]


steps = list(eliminate_parts(parts, grid))

# %% tags=["photo", "hide-input"]
plot_elimination(image, grid, steps[:3])
caption(f"""Elimination with no threshold. Each row shows the parts that are left and the window
    that is reported, beside the map that those parts give. These are the first {len(steps[:3])} of
    our {len(steps)} detections in this scene.""")

# %% [markdown]
# Suppression can lose a car that stands beside a stronger one. Elimination gives it a second
# chance, and gives the same chance to clutter.
#
# ### Other ways to group windows
#
# Much earlier work had no such stage, and counted every accepted window near an object as correct.
# Such a system cannot even say how many objects there are. The paper compares its searches with two
# rules from face detection.
#
# - [Viola and Jones (2001)](../book/bibliography.md) put accepted windows that overlap into one
#   group, and report the mean of each group. It needs only a yes or a no for each window.
# - [Rowley et al. (1998)](../book/bibliography.md) count the accepted windows in a small
#   neighbourhood, and take that count as their confidence: a true face is accepted many times, and
#   an accident seldom. They report the centre of each large cluster, and drop weaker detections
#   that overlap it.
#
# The paper differs in two ways. Its confidence is the classifier's own, not a count. And it lets
# detections overlap, which both rules forbid. That may do for faces, but the windows of cars parked
# in a row can overlap. The paper's neighbourhood reaches only 35 pixels to each side, so two of
# its detections may share over half their width.


# %% tags=["hide-input"]
def overlapping(truth):
    near = (np.abs(centres(truth)[:, None] - centres(truth)) < WINDOW[::-1]).all(axis=2)
    return (near.sum(axis=1) > 1).sum()


say(f"""In test set I, the true windows of {sum(map(overlapping, set_i.truth))} of the
    {sum(map(len, set_i.truth))} cars overlap another car's.""")

# %% [markdown]
# Does suppression leave one detection for each car? Over all of test set I, we count the windows
# that are [close enough to a car](06_evaluation.ipynb) to be correct, before and after it.


# %% tags=["slow", "hide-input"]
def windows_per_car(scene, truth):
    own = Grid.over(scene.shape, WINDOW, classifier.step)
    accepted, heights = own.above(classifier.activation_map(equalize(scene), own))
    is_on_car = set_i.criterion(accepted, truth) >= 0
    return is_on_car.sum(axis=0), is_on_car[suppress(accepted, heights, neighbourhood)].sum(axis=0)


before, after = np.hstack([*map(windows_per_car, set_i.images, set_i.truth)])
note = (
    f"In one run on test set I, our classifier accepts {before.mean():.0f} windows on an average "
    f"car. After suppression, {(after == 1).sum()} cars have one detection, {(after > 1).sum()} "
    f"have more, and {(after == 0).sum()} have none that is close enough."
)
claim("one_detection", bool(before.mean() > 10 and (after > 1).mean() < 0.05), note)

# %% [markdown]
# ## The activation pyramid (§2.4.2)
#
# A car twice as large shows the classifier nothing that it knows. So we resize the scene, and keep
# the window. The paper uses six *scales* from 1.2 down to 0.48, each 1.2 times the next. The stack
# of resized images is a *pyramid*, each image is a *level*, and their maps are the *activation
# pyramid*. `pyramid` makes the levels that are needed for a range of car widths.

# %%
set_ii = multi_scale()
large = set_ii.images[24]

levels = list(pyramid(equalize(large), WINDOW, set_ii.widths))
grids = [Grid.over(level.image.shape, WINDOW, classifier.step) for level in levels]
parts_by_level = [classifier.find_parts(level.image) for level in levels]
maps = list(map(activation_map, parts_by_level, grids))

# %% tags=["photo", "hide-input"]
plot_pyramid(levels, grids, maps)
caption("""Our activation pyramid for a scene of test set II, with the best window of each level.
    The window keeps its size as the scene shrinks.""")

# %% tags=["hide-input"]
by_scale = {
    f"{level.scale:.2f}": {
        "car width sought": round(WINDOW[1] / level.scale),
        "windows": each.size,
        "highest activation": each.max(),
    }
    for level, each in zip(levels, maps, strict=True)
}
table(by_scale, formats=".5f", best=["highest activation"], index="Scale")

# %% [markdown]
# Not knowing the size has a price: every level brings more windows, and so more chances to be
# wrong.
#
# Both searches carry over. Dividing a window by its level's scale gives a box in the original
# scene, where the windows of all levels compete. In suppression, the neighbourhood has the same
# size in that scene's pixels at every level. In elimination, a detection removes the parts under it
# at every level.
#
# ## The whole detector
#
# Now we have every piece.


# %%
def detect(scene, widths):
    boxes, scores = [], []
    for level, scale in pyramid(equalize(scene), WINDOW, widths):
        grid = Grid.over(level.shape, WINDOW, classifier.step)
        accepted, values = grid.above(activation_map(classifier.find_parts(level), grid), 0)
        boxes.append(accepted / scale)
        scores.append(values)
    found = Detections(np.concatenate(boxes), np.concatenate(scores))
    return found[suppress(found.xyxy, found.scores, neighbourhood)]


best = detect(large, set_ii.widths).xyxy[0]

# %% tags=["photo", "hide-input"]
draw_boxes(plot_image(large), best)
caption(f"Our best detection over all levels, which is {best[2] - best[0]:.0f} pixels wide.")

# %% [markdown]
# ## Things to try
#
# **1.** Give `neighbourhood` a width of 301, and run that cell and the two figures again. What
# becomes of the two cars?
#
# <details><summary>Answer</summary>
#
# ```python
# assert len(suppress(boxes, scores, Neighbourhood(301, 81, in_pixels=True))) == 1
# ```
#
# The weaker car now lies in the neighbourhood of the stronger, and is lost. The neighbourhood
# states how close two objects can be, and must be chosen anew for each kind of object.
#
# </details>
#
# **2.** Which of the two searches would work with a classifier that looks at raw pixels?
#
# <details><summary>Answer</summary>
#
# Suppression, which needs only the map. Elimination needs evidence that can be taken away piece by
# piece.
#
# </details>
#
# ## It is the library's detector
#
# In four chapters we have gone from pixels to points, parts, features, activations and boxes. To
# finish, we train the library's detector, and compare its boxes and scores with those of our
# `detect` on scenes of both test sets, and with our elimination on the first scene. As long as
# the settings above are the paper's, they are equal.

# %% tags=["slow"]
detector = Detector(method="parts", threshold=0).fit(cars, others)


def agrees(scene, widths):
    ours, its = detect(scene, widths), detector.detect(scene, widths)
    return np.array_equal(ours.xyxy, its.xyxy) and np.allclose(ours.scores, its.scores)


eliminated = detector.detect(image, set_i.widths, search="elimination")
(
    all(agrees(scene, set_i.widths) for scene in set_i.images[:5])
    and agrees(large, set_ii.widths)
    and np.array_equal([box for box, _, _ in steps], eliminated.xyxy)
)

# %% [markdown]
# Next: [How to score a detector](06_evaluation.ipynb).
