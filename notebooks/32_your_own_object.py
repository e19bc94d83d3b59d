# %% [markdown]
# # Your own object
#
# So far every detector has looked for cars, in grey. **What does it take to train one for something
# else?** This chapter goes from labelled pictures to a tested model of the cascade, which finds
# three kinds of blood cell in colour. The steps are the same for pictures of your own.

# %% tags=["hide-input"]
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import partlib
from partbook.figures import plot_errors, plot_labels, plot_precision_recall, use_style
from partbook.text import caption, say, table
from partlib.datasets import blood_cells_folder

use_style()

# %% [markdown]
# ## Look at the labels
#
# [BCCD](https://github.com/Shenggan/BCCD_Dataset), published by shenggan under the MIT licence,
# shows stained blood under a microscope. Its boxes mark red cells (`RBC`), white cells (`WBC`) and
# platelets. It is [downloaded on first use](../book/manual/install.md), and comes
# divided into pictures for training and pictures for testing. We keep to that division.

# %%
folder = blood_cells_folder()
training = partlib.read_labels(folder, split="trainval")
testing = partlib.read_labels(folder, split="test")

# %% tags=["photo", "hide-input"]
plot_labels(training.scenes()[3:5])
caption(f"Two of the {len(training.images)} training pictures, with every box that they have.")

# %% tags=["hide-input"]
names, boxes = np.concatenate(training.labels), np.concatenate(training.boxes)
widths = {name: (boxes[:, 2] - boxes[:, 0])[names == name] for name in training.classes}
table(
    {
        name: {"training boxes": len(each), "median width in pixels": round(np.median(each))}
        for name, each in widths.items()
    },
    index="class",
)

# %% [markdown]
# Always look before you train. The classes differ greatly in number and in size, and **some red
# cells have no box**, above all where they clump together. Training takes whatever has no box for
# background, and the test will count a detection there as false. So expect the red cells' score to
# say as much about the labels as about the model.
#
# ## Train
#
# One model learns all three classes. It takes its window and its range of sizes from the boxes, and
# uses colour because the pictures have it. Nothing needs to be set.
#
# The *threshold* is the least score that is reported. Left out, it is chosen by a second model,
# which learns from most of the training pictures and is tried on the rest, and how that one did is
# kept in `detector.validation_`. To save that time, we give the usual value of 0.9.

# %% tags=["slow"]
detector = partlib.Detector(threshold=0.9).fit_scenes(training)
detector.classes_

# %% [markdown]
# ## Test
#
# An honest test needs pictures that had no part in any choice. A detection is correct if it names
# the class of a true box, and their intersection is at least half of their union. With
# `threshold=0` the weak detections are reported too, so that every threshold can be judged.

# %% tags=["slow"]
unseen = list(testing.scenes())
found = [detector.detect(scene.image, threshold=0) for scene in unseen]
result = partlib.evaluate(testing, found)

# %% [markdown]
# As the threshold falls, recall rises and precision tends to fall. A class's *average precision*
# (AP) is the area under that curve, once its dips are filled. The mean over classes gives a rare
# class the same say as a common one.

# %% tags=["hide-input"]
plot_precision_recall(result, detector.threshold_)
caption(f"Each class on the {len(unseen)} test pictures. A marker shows the model's threshold.")

# %% tags=["hide-input"]
counts = {name: each.at(detector.threshold_) for name, each in result.classes.items()}
precisions = {name: each.average_precision for name, each in result.classes.items()}
table(
    {name: vars(counts[name]) | {"AP": precisions[name]} for name in counts},
    formats={"AP": ".0%"},
    index="class",
)
say(f"""
    The mean AP is **{result.average_precision:.0%}**.
    `{max(precisions, key=precisions.get)}` scores highest and
    `{min(precisions, key=precisions.get)}` lowest. The counts are at the model's threshold.
""")

# %% [markdown]
# ## Look at the mistakes
#
# Left to its own threshold, `detect` reports what the model believes, each box with its class.

# %% tags=["photo"]
picture = unseen[6].image
cells = detector.detect(picture)
partlib.show(picture, cells)
caption(f"The {len(cells)} detections in one test picture, with their scores.")

# %% tags=["photo", "hide-input"]
plot_errors(unseen[:4], found[:4], detector.threshold_)
caption("The first test pictures, judged against their labels. Each mistake has its class on it.")

# %% tags=["hide-input"]
say(f"""
    Of the {result.at(detector.threshold_).false} false detections in the whole test,
    {counts["RBC"].false} are called `RBC`. Look inside the dashed boxes: where one frames a red
    cell that has no label, the model is right. No score can tell you that, but a picture can.
""")

# %% [markdown]
# ## Ask why
#
# `partlib.explain` takes one detection apart, into the votes of the whole window and of the learned
# parts. We choose the picture's most confident white cell.

# %% tags=["photo"]
rank = found[6].labels.tolist().index("WBC")
partlib.explain(detector, picture, rank)
caption("The evidence for a white cell: how it adds up, and where in the box it lies.")

# %% [markdown]
# ## What colour buys
#
# The stain turns platelets and the nuclei of white cells purple, and leaves red cells pink. How
# much does the model lean on that? We give the same model grey copies of the test pictures.

# %% tags=["slow"]
grey_copies = [partlib.read_image(path, as_gray=True) for path in testing.images]
in_grey = partlib.evaluate(testing, [detector.detect(grey, threshold=0) for grey in grey_copies])

# %% tags=["hide-input"]
table(
    {
        kind: {name: each.average_precision for name, each in judged.classes.items()}
        | {"mean": judged.average_precision}
        for kind, judged in {"in colour": result, "in grey": in_grey}.items()
    },
    formats=".0%",
    index="AP",
)
losses = {name: precisions[name] - each.average_precision for name, each in in_grey.classes.items()}
say(f"""
    Without colour the mean AP goes from {result.average_precision:.0%} to
    {in_grey.average_precision:.0%}, and `{max(losses, key=losses.get)}` comes off worst. What is
    left rests on shape, brightness and size. This measures what one model loses: another, trained
    on grey pictures alone, might win some of it back.
""")

# %% [markdown]
# ## Keep the model
#
# A model is one file, which holds its classes and its threshold too.

# %%
with TemporaryDirectory() as scratch:
    detector.save(Path(scratch, "cells.npz"))
    loaded = partlib.load_model(Path(scratch, "cells.npz"))
np.array_equal(loaded.detect(picture).xyxy, cells.xyxy)

# %% [markdown]
# The commands take the same steps. Here `BCCD` stands for the folder that `blood_cells_folder()`
# returns; `train` reads its `trainval` split, and `evaluate` its `test` split.
#
# ```sh
# partlib train BCCD --output cells.npz
# partlib evaluate BCCD cells.npz --plot curves.png
# partlib detect BCCD/JPEGImages --model cells.npz --output found.csv --draw drawn
# ```
#
# For your own pictures, see [the manual's guide](../book/manual/train.md), and
# [what to expect](../book/manual/performance.md) on other kinds of object.
#
# ## Things to try
#
# **1.** How many of the errors come from confusing one class with another? Judge the same
# detections again, with all classes made one.
#
# <details><summary>Answer</summary>
#
# ```python
# merged = partlib.evaluate(partlib.read_labels(folder, split="test", merge=True), found)
# print(result.at(detector.threshold_))
# print(merged.at(detector.threshold_))
# ```
#
# Only a box in the right place under the wrong name can turn from false to correct. The errors that
# remain are in finding and framing cells, or in the labels.
#
# </details>
#
# **2.** The model has one threshold for all classes. Would each do better with its own?
#
# <details><summary>Answer</summary>
#
# ```python
# for name, each in result.classes.items():
#     curve, now = each.curve(), each.at(detector.threshold_).f_measure
#     print(f"{name}: F {now:.0%}, best {curve.best_f_measure:.0%} at {curve.best_threshold:.2f}")
# ```
#
# These thresholds were chosen on the test pictures, so their gains flatter. To use one, choose it
# on pictures that you hold out, and keep the test for last.
#
# </details>
#
# **3.** Suppose you had time to label only half of the cells. Is it better to label half of the
# cells in every picture, or every cell in half of the pictures?
#
# <details><summary>Answer</summary>
#
# Every cell in half of the pictures. Training seeks out the background that looks most like the
# object, so each unlabelled cell becomes a prominent example of what a cell is *not*. Mark a clump
# that you cannot separate as [ignored](../book/manual/formats.md).
#
# </details>
#
# Next: [what came afterwards](40_afterwards.ipynb).
