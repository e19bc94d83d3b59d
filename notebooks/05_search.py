# %% [markdown]
# # From classifier to detector (§2.4)
#
# The [classifier](04_learning.ipynb) judges one window. Slide that window over a scene and it says
# yes many times around each car, because a small move leaves the same parts inside. How do we get
# one answer per car, and still find two cars that are parked nose to tail?

# %% tags=["hide-input"]
import numpy as np

from partbook.experiments import benchmark_windows, run, train
from partbook.figures import (
    draw_boxes,
    plot_elimination,
    plot_image,
    plot_map_to_boxes,
    plot_pyramid,
    plot_suppression,
    use_style,
)
from partbook.text import caption, claim, say, show_source, table
from partlib.classifiers.parts.classifier import PartClassifier
from partlib.datasets.uiuc import multi_scale, single_scale
from partlib.search.elimination import eliminate
from partlib.search.suppression import suppress

use_style()

# %%
(detector,) = train("parts", seeds=[0])
classifier, test_set = detector.classifier_, single_scale()

# %% [markdown]
# ## The activation map (§2.4.1)
#
# The window moves in steps of 5 pixels across and 2 down, a twentieth of its size. Writing each
# window's activation at its centre gives the *activation map*. Rejected windows get 0.
#
# Neighbouring windows share their parts, so we find the parts once for the whole scene. A window
# then holds those whose patch lies wholly inside it, as in a training crop. A window with no part
# is rejected.

# %%
show_source(PartClassifier.find_parts, PartClassifier.activation_map)

# %% [markdown]
# The library's maps hold $s_\text{car} - \theta$, and `confidence` turns that into the activation.
# A *threshold* then sets the weak activations to 0, and a search picks detections from the rest.

# %% tags=["photo"]
scene = test_set.images[6]
image = classifier.prepare(scene)
grid = classifier.grid(image)
activations = classifier.confidence(classifier.activation_map(image, grid))
found = detector.detect(scene, widths=(100, 100), threshold=0.9)

plot_map_to_boxes(image, grid, activations, 0.9, found.xyxy)
caption(
    "Fig. 5",
    f"""Of this scene's {activations.size:,} windows, the classifier accepts
    {(activations > 0).sum()}, and {(activations >= 0.9).sum()} reach the threshold of 0.9. The
    search makes {len(found)} detections of them. The map is smaller than the scene because a
    window's centre cannot reach the edge.""",
)

# %% [markdown]
# The map is made of flat rectangles, since an activation changes only when a part enters or leaves
# the window. Among equal windows we take the first in reading order. The paper offers two searches.
#
# ### Neighbourhood suppression
#
# The first keeps the peaks of the map. A window's *neighbourhood* is a rectangle 71 pixels wide and
# 81 high around its centre.
#
# 1. Take the highest window that is not yet *suppressed*.
# 2. If nothing in its neighbourhood is higher, suppressed or not, report it and suppress the whole
#    neighbourhood. Otherwise suppress just this window.
# 3. Repeat until no accepted window is left.
#
# The neighbourhood reaches only 35 pixels to each side, so two detections may overlap.

# %% tags=["photo"]
boxes, heights = classifier.candidates(image)
kept = suppress(boxes, heights, classifier.neighbourhood)

plot_suppression(classifier, image, activations, boxes[kept])
careless = suppress(boxes, heights, classifier.neighbourhood._replace(veto=False))
caption(f"""Suppression with no threshold. Each detection (solid) blanks its neighbourhood (broken).
    Every window that remains has a higher neighbour, so the search ends with {len(kept)}
    detections. If suppressed windows did not count in step 2, it would make {len(careless)}.""")

# %% [markdown]
# ### Repeated part elimination
#
# The second search needs no neighbourhood. It reasons that a part can belong to only one car.
#
# 1. Report the highest window.
# 2. Remove the parts inside it, and classify again the windows that held them.
# 3. Repeat until no window is accepted.

# %%
show_source(eliminate)

# %% tags=["photo"]
part_map, steps = classifier.erasable_map(image), []
for box, _ in eliminate([part_map], scales=[1]):
    steps.append((part_map.parts, classifier.confidence(part_map.activations), box))

plot_elimination(image, grid, steps)
story = ", then ".join(f"{scores.max():.3f} with {len(parts)} parts" for parts, scores, _ in steps)
caption(f"""Elimination with no threshold, a column for each detection: the parts that are left,
    over the map that they give. The highest activation is {story}. After that, no window is
    accepted.""")

# %% [markdown]
# Suppression can lose a car that stands beside a stronger one. Elimination gives it a second
# chance, and gives the same chance to clutter, as in the last column above. Over all of test set I,
# does suppression do its job? We count the accepted windows that are [close enough to a
# car](06_evaluation.ipynb) to be correct, and the detections that are.

# %%
windows = benchmark_windows(detector, test_set).query("positive and accepted")
before = windows.groupby(["image", "object"]).size()
pairs = zip(run(detector, test_set).found, test_set.truth, strict=True)
after = np.concatenate([(test_set.criterion(f.xyxy, t) >= 0).sum(axis=0) for f, t in pairs])
note = (
    f"In test set I the classifier accepts {before.mean():.0f} windows on an average car that it "
    f"notices. After suppression, {(after == 1).sum()} cars have one detection and "
    f"{(after > 1).sum()} have more."
)
claim("one_detection", bool(before.mean() > 10 and (after > 1).mean() < 0.05), note)

# %% [markdown]
# ## The activation pyramid (§2.4.2)
#
# A car twice as large shows the classifier nothing that it knows. So we resize the scene, and keep
# the window. The paper uses six *scales* from 1.2 down to 0.48, each 1.2 times the next. The stack
# of resized images is a *pyramid*, each image is a *level*, and their maps are the *activation
# pyramid*.

# %% tags=["photo"]
varied = multi_scale()
scene, truth = varied.images[29], varied.truth[29]
levels = detector.levels(scene, varied.widths)
maps = [classifier.activation_map(level.image, classifier.grid(level.image)) for level in levels]
maps = [classifier.confidence(each) for each in maps]

plot_pyramid(classifier, levels, maps)
caption(f"""The activation pyramid of a scene of test set II, with the best window of each level.
    The window keeps its size as the scene shrinks. The car is {truth[0, 2] - truth[0, 0]:.0f}
    pixels wide.""")

# %%
rows = {
    f"{level.scale:.2f}": {
        "car width sought": round(100 / level.scale),
        "windows": scores.size,
        "highest activation": scores.max(),
    }
    for level, scores in zip(levels, maps, strict=True)
}
table(rows, formats=".5f", best=["highest activation"], index="Scale")

# %% [markdown]
# Both searches carry over. In suppression, a window's neighbourhood is measured at its own level,
# and covers that same piece of the scene at all the others. In elimination, a detection removes the
# parts under it at every level. Dividing the winning window by its level's scale gives a box in the
# original scene.

# %% tags=["photo"]
best = detector.detect(scene, varied.widths)[:1]
draw_boxes(plot_image(scene), best.xyxy)
caption(
    f"The best detection over all levels is {best.xyxy[0, 2] - best.xyxy[0, 0]:.0f} pixels wide."
)

# %% tags=["hide-input"]
say(f"""The price of not knowing the size is more chances to be wrong: this scene has
    {sum(each.size for each in maps):,} windows in its pyramid, against {maps[1].size:,} at its own
    scale, and still only {len(truth)} car.""")

# %% [markdown]
# ## Things to try
#
# **1.** Call `suppress` with the neighbourhood changed by `._replace(width=3)`, which makes it
# three windows wide. What becomes of the two cars?
#
# <details><summary>Answer</summary>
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
