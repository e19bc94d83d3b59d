# %% [markdown]
# # Your own object
#
# So far every detector has looked for cars. **What does it take to train one for something else?**
# This chapter goes from labelled pictures to a tested model of the cascade, and needs no database.
# Whether the 2004 paper's own method carries over to another object is a question for real
# photographs, and [the conclusions](09_conclusions.ipynb) answer it with faces.

# %% tags=["hide-input"]
from pathlib import Path
from tempfile import mkdtemp

import matplotlib.pyplot as plt

import partlib
from partbook.experiments import (
    TEST_BACKDROPS,
    TRAINING_BACKDROPS,
    robot_scenes,
    run,
    save_labelled,
)
from partbook.figures import WIDTH, draw_boxes, plot_gallery, plot_image, use_style
from partbook.text import caption, say
from partlib.datasets import Benchmark
from partlib.evaluation import Overlap

use_style()

# %% [markdown]
# ## Label
#
# Our objects are toy robots, drawn on photographs that ship with scikit-image. They are tall, vary
# in size and shape, and are light or dark. Some figures are *decoys*, with a robot's four pieces in
# the wrong order. They get no box, so finding the pieces is not enough.

# %%
scenes = robot_scenes(30, TRAINING_BACKDROPS, seed=0)

# %% tags=["hide-input"]
for ax, scene in zip(plt.subplots(1, 4, figsize=(WIDTH, 1.5))[1], scenes, strict=False):
    draw_boxes(plot_image(scene.image, ax=ax), scene.boxes)
caption("Four of the training pictures, with their boxes.")

# %% [markdown]
# A label file has one row for each object, and a row with no numbers for a picture without any.

# %%
folder = Path(mkdtemp(prefix="robots-"))
save_labelled(scenes, folder / "robots.csv")
print(*(folder / "robots.csv").read_text().splitlines()[:6], sep="\n")

# %% [markdown]
# ## Train
#
# These two lines are what `partlib train robots.csv --output robots.npz` does.

# %% tags=["slow"]
detector = partlib.Detector().fit_scenes(partlib.read_labels(folder / "robots.csv").scenes())
detector.save(folder / "robots.npz")

# %% tags=["hide-input"]
height, width = detector.classifier_.window_
held = detector.validation_
say(f"""
    From the boxes it chose a window {width} wide and {height} high. To set the threshold, it held
    out {held.images} of the pictures and trained a second model on the rest. At the threshold that
    it chose, {detector.threshold_:.2f}, that model found {held.correct} of the {held.objects}
    held-out robots (false detections: {held.false}). That is a first estimate, and a rough one.
""")

# %% [markdown]
# ## Test
#
# An honest test needs new pictures, and here also new backdrops. A detection is correct if its
# intersection with a true box is at least half of their union.

# %%
unseen = robot_scenes(50, TEST_BACKDROPS, seed=1)
images, truth = [each.image for each in unseen], [each.boxes for each in unseen]
benchmark = Benchmark("robots", images, truth, widths=(28, 100), criterion=Overlap(0.5))
result = run(detector, benchmark)

# %% tags=["photo", "hide-input"]
plot_gallery(result.at(detector.threshold_), range(6))
caption("The first test pictures, at the model's own threshold. Figures with no box are decoys.")

# %% tags=["hide-input"]
counts = result.evaluation.at(detector.threshold_)
say(f"""
    In {len(unseen)} new pictures it finds {counts.correct} of {counts.objects} robots
    (false detections: {counts.false}).
""")

# %% [markdown]
# Drawn figures are an easy test, since they vary only in the ways that we drew. For real
# photographs of faces, the [manual](../book/manual/performance.md) compares the cascade with dlib's
# trainer. To train on pictures of your own, see [the manual's guide](../book/manual/train.md).
#
# ## Things to try
#
# **1.** Remove the boxes of every second robot from the training scenes, and train again. Why does
# that hurt more than leaving out half of the pictures?
#
# <details><summary>Answer</summary>
#
# Everything outside a box is taken for background, and training seeks out the background that looks
# most like the object. So each unlabelled robot becomes a prominent example of what a robot is
# *not*. Label every object, or mark doubtful ones as [ignored](../book/manual/formats.md).
#
# </details>
#
# **2.** Suppose the object were an arrow pointing left, in pictures that also show arrows pointing
# right. Which default must change?
#
# <details><summary>Answer</summary>
#
# Mirroring, which would teach that both are the object. Pass `mirror=False`, or `--no-mirror`.
#
# </details>
#
# Next: [what came afterwards](40_afterwards.ipynb).
