# %% [markdown]
# # Your own object
#
# The 2004 paper says that its method suits any object whose parts keep a fixed arrangement, and
# tests it on cars alone. **Does it carry over, and what does it take to train a detector for
# something else?** This chapter goes from labelled pictures to a tested model. It needs no
# database.

# %% tags=["hide-input"]
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib.pyplot as plt

import partlib
from partbook.experiments import (
    TEST_BACKDROPS,
    TRAINING_BACKDROPS,
    estimate,
    robot_scenes,
    run,
    save_labelled,
)
from partbook.figures import WIDTH, draw_boxes, plot_gallery, plot_image, use_style
from partbook.text import caption, claim, say, table
from partlib.datasets.benchmark import Benchmark
from partlib.evaluation.criteria import Overlap

use_style()
scratch = TemporaryDirectory()
folder = Path(scratch.name)

# %% [markdown]
# ## Label
#
# Our objects are toy robots, drawn on photographs that ship with scikit-image. They are tall, vary
# in size and shape, and are light or dark. Some figures are *decoys*, with a robot's four pieces in
# the wrong order. They get no box, so finding the pieces is not enough.

# %%
scenes = robot_scenes(30, TRAINING_BACKDROPS, seed=0)
for ax, scene in zip(plt.subplots(1, 4, figsize=(WIDTH, 1.5))[1], scenes, strict=False):
    draw_boxes(plot_image(scene.image, ax=ax), scene.boxes)
caption("Four of the training pictures, with their boxes.")

# %% [markdown]
# A label file has one row for each object, and a row with no numbers for a picture without any.

# %%
save_labelled(scenes, folder / "robots.csv")
print(*(folder / "robots.csv").read_text().splitlines()[:6], sep="\n")

# %% [markdown]
# ## Train
#
# These two lines are what `partlib train robots.csv --output robots.npz` does.

# %%
detector = partlib.Detector().fit_scenes(partlib.read_labels(folder / "robots.csv").scenes())
detector.save(folder / "robots.npz")

# %% tags=["hide-input"]
height, width = detector.classifier_.window_
held = detector.validation_
say(f"""
    From the boxes it chose a window {width} wide and {height} high. A twin of the model, trained
    without {held.images} of the pictures, set the threshold to {detector.threshold_:.2f} on those.
    There it found {held.correct} of {held.objects} robots (false detections: {held.false}). That
    is a first estimate, and a rough one.
""")

# %% [markdown]
# ## Test
#
# An honest test needs new pictures, and here also new backdrops. A detection is correct if its
# intersection with a true box is at least half of their union.


# %%
def try_out(detector, scenes):
    images, truth = [each.image for each in scenes], [each.boxes for each in scenes]
    benchmark = Benchmark("robots", images, truth, widths=(28, 100), criterion=Overlap(0.5))
    return run(detector, benchmark)


unseen = robot_scenes(50, TEST_BACKDROPS, seed=1)
result = try_out(partlib.load_model(folder / "robots.npz"), unseen)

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
# ## The paper's claim
#
# That was our cascade. The claim is about the paper's own detector, so we train that too, with five
# seeds. The claim also has a condition, which we can take away: *loose* robots have the same
# pieces, each turned and dropped anywhere in the box.

# %%
runs = {}
for kind, fixed in ("fixed", True), ("loose", False):
    training = robot_scenes(30, TRAINING_BACKDROPS, seed=0, fixed=fixed)
    testing = robot_scenes(50, TEST_BACKDROPS, seed=1, fixed=fixed)
    models = (partlib.Detector(method="parts", threshold=0, random_state=n) for n in range(5))
    runs[kind] = [try_out(model.fit_scenes(training), testing) for model in models]

# %% tags=["hide-input"]
fixed, loose = estimate(runs["fixed"]), estimate(runs["loose"])
say("**Table.** Best F-measure, with a 95% interval from redrawing the test pictures.")
rows = {
    "2004 parts, fixed arrangement": fixed,
    "2004 parts, loose arrangement": loose,
    "cascade, fixed arrangement (seed 0)": estimate(result),
}
table({name: {"best F-measure": value} for name, value in rows.items()}, index="Detector")
claim("any_object", fixed, note="On drawn robots among decoys, which are easier than photographs.")
say(f"""
    The paper's method carries over, given a new window and mined negatives. Without a fixed
    arrangement it falls from {fixed.short} to {loose.short}, though part of that is because
    scattered pieces say less about where their box is. Drawn figures are a kind test. For real
    photographs of faces, the [manual](../book/manual/performance.md) compares the cascade with
    dlib's trainer.
""")
scratch.cleanup()

# %% [markdown]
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
