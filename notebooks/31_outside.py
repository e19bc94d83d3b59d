# %% [markdown]
# # Outside the database
#
# The database's pictures are small and equalized, and each is known to hold a car. Your photographs
# are none of these. **Does the cascade keep its lead when the pictures get worse, larger, or have
# no car in them at all?** We use the bundled model, beside the peer of the
# [last chapter](30_cascade.ipynb): OpenCV's HOG detector.

# %% tags=["slow", "hide-input"]
import matplotlib.pyplot as plt
import numpy as np

import partlib
from partbook.experiments import (
    HogPeer,
    box_fit,
    car_free_photographs,
    changed_sets,
    equal_error_recall,
    estimate,
    mosaic,
    run,
)
from partbook.figures import WIDTH, plot_detections, plot_image, use_style
from partbook.text import caption, say, table
from partlib.boxes import iou
from partlib.datasets import multi_scale, single_scale, training_crops

use_style()
cascade, peer = partlib.load_model(), HogPeer().fit(*training_crops())
set_one, set_two = single_scale(), multi_scale()

# %% [markdown]
# ## Worse pictures
#
# We damage test set I in one way at a time. *Gamma* raises each grey level to that power, so
# 0.4 brightens the shadows and 2.5 darkens them. The cascade was trained on milder forms of all
# these changes except JPEG, and the peer only on mirror images. That training is part of the
# method, but it means that only JPEG tests a defect that the cascade has never met.

# %% tags=["photo", "hide-input"]
changed = changed_sets(set_one)
_, axes = plt.subplots(3, 3, figsize=(WIDTH, 5.2))
for ax, (name, each) in zip(axes.flat, changed.items(), strict=True):
    plot_image(each.images[0], name, ax=ax)
caption("One test image under each change.")

# %% tags=["slow"]
recall = {
    change: {
        "cascade": estimate(run(cascade, damaged), equal_error_recall),
        "HOG": estimate(run(peer, damaged), equal_error_recall),
    }
    for change, damaged in changed.items()
}

# %% tags=["hide-input"]
say("**Table.** Our recall at equal error on test set I, with 95% intervals over the images.")
leads = {change: both["cascade"] - both["HOG"] for change, both in recall.items()}
recall_rows = {
    change: {name: f.value for name, f in both.items()} | {"the cascade's lead": leads[change]}
    for change, both in recall.items()
}
table(recall_rows, formats=".1%", index="Change")

say(f"""
    In {sum(lead.low > 0 for lead in leads.values())} of these {len(leads)} comparisons, the whole
    interval of the cascade's lead is above zero, and in
    {sum(lead.high < 0 for lead in leads.values())} it is below. In the others, the two detectors
    make too few errors to be told apart.
""")

# %% [markdown]
# ## Pictures with no car
#
# Precision on the test sets says little about a large photograph, because false detections grow
# with the area searched. So we count them per megapixel, at every size from a little under the
# window's upward, on photographs that ship with scikit-image and scikit-learn. Each detector uses
# its own threshold, which for the peer is its classifier's boundary.

# %% tags=["slow"]
photographs = car_free_photographs()
false = {
    name: (len(cascade.detect(image)), len(peer.detect(image, (83, image.shape[1]))))
    for name, image in photographs.items()
}

# %% tags=["hide-input"]
megapixels = sum(image.size for image in photographs.values()) / 1e6
ours, theirs = np.sum([*false.values()], axis=0)
say(f"""
    Over {len(photographs)} photographs with {megapixels:.1f} megapixels in all, the cascade makes
    **{ours / megapixels:.1f} false detections per megapixel** ({ours} in all), and the peer makes
    {theirs / megapixels:.0f} ({theirs} in all), though a stricter threshold would lower that. None
    of these is a street, where windows, shadows and other vehicles will tempt both more often.
""")

# %% [markdown]
# ## A large frame
#
# Next, images of test set II are laid side by side in one frame of 1920 by 1080 pixels.

# %% tags=["photo", "hide-input"]
frame = run(cascade, mosaic(set_two)).at(cascade.threshold_)
plot_detections(frame, 0, ax=plt.subplots(figsize=(WIDTH, 4.4))[1])
plt.title("")
caption("The mosaic. Solid boxes are correct, broken ones false, and dotted ones missed.")

# %% tags=["hide-input"]
counts = frame.evaluation.at()
say(f"Cars found: {counts.correct} of {counts.objects}. False detections: {counts.false}.")

# %% [markdown]
# Does it matter where in a frame a car stands? We move each image of test set II to a random place
# on a grey ground, which changes how the cells and the pyramid fall on it. Then we cut each image
# of test set I so that its leftmost car loses more and more of its box.


# %%
def overlaps_after_move(image, left, top):
    moved = cascade.detect(np.pad(image, ((top, 50), (left, 50)), constant_values=128), (83, 217))
    before = cascade.detect(image, (83, 217)).xyxy + np.array([left, top, left, top])
    return iou(before, moved.xyxy).max(axis=1, initial=0)


places = np.random.default_rng(0).integers(600, size=(len(set_two.images), 2))
overlaps = np.concatenate([*map(overlaps_after_move, set_two.images, *places.T)])


# %%
def is_found_when_cut(image, boxes, share):
    box = boxes[boxes[:, 0].argmin()]
    edge = max(int(box[0] + 100 * share), 0)
    found = cascade.detect(image[:, edge:], (83, 120)).xyxy + np.array([edge, 0, edge, 0])
    return iou(found, box[None]).max(initial=0) >= 0.5


pairs = list(zip(set_one.images, set_one.truth, strict=True))
shares = 0, 0.1, 0.2, 0.3, 0.4
cut = {f"{s:.0%}": np.mean([is_found_when_cut(*pair, s) for pair in pairs]) for s in shares}

# %% tags=["hide-input"]
say(f"""
    After the move, {np.sum(np.greater(overlaps, 0.5))} of {len(overlaps)} detections are there
    again. Their boxes overlap the earlier ones by a median of {np.median(overlaps):.0%}, measured
    as intersection over union.
""")
table({"cars found": cut}, formats=".0%", index="Share of the box outside the image")

# %% [markdown]
# The search lets a fifth of the window hang over the edge. Past that, cars are soon lost.
#
# ## Neighbours, and the fit of the boxes
#
# Two cars *touch* if their true boxes overlap. For each correct detection we compare its box with
# the true one: their intersection over union, how far its centre is off, and its width. The offsets
# and the width are shares of the true box's size.

# %% tags=["slow", "hide-input"]
fit_rows = {
    f"{name}, {each.name}": box_fit(run(detector, each).at(detector.threshold_))
    for name, detector in {"cascade": cascade, "HOG": peer}.items()
    for each in (set_one, set_two)
}
say("**Table.** Our boxes at each detector's own threshold. The last four columns are medians.")
table(fit_rows, formats=".0%")

# %% [markdown]
# On test set I the width is fixed by the search, so only set II says how well sizes are judged.
# Both detectors put their boxes higher than set II's labels. They frame a car as the training crops
# do, so it seems that those labels leave more room beneath the car. We have not corrected for that,
# since it would be tuning to a test set.
#
# ## What it cannot do
#
# It has seen only side views of the cars of one town, around the year 2000. Expect it to miss cars
# seen from the front or at an angle, buses, and anything much narrower than 83 pixels unless
# `widths` asks for that. For another kind of object, [train it yourself](32_your_own_object.ipynb).
#
# ## Things to try
#
# **1.** Run `cascade.detect(partlib.read_image("yours.jpg"))` on a photograph of your own. If a car
# is missed, how do you find out whether the template or the verifier lost it?
#
# <details><summary>Answer</summary>
#
# Pass `threshold=0`. If a box now frames the car, it was proposed and the verifier doubted it;
# `partlib.explain` with that box's `rank` shows why. If there is none, it was never proposed.
#
# </details>
#
# **2.** Invert an image with `255 - image`. Which of the two detectors suffers?
#
# <details><summary>Answer</summary>
#
# ```python
# from dataclasses import replace
#
# inverted = replace(set_one, images=[255 - image for image in set_one.images])
# for candidate in cascade, peer:
#     print(estimate(run(candidate, inverted), equal_error_recall))
# ```
#
# The cascade. HOG does not tell a dark-to-light edge from a light-to-dark one, so it barely
# notices. The cascade has learned that tyres and shadows are dark, which is true of photographs and
# not of their negatives, nor of thermal images.
#
# </details>
#
# Next: [your own object](32_your_own_object.ipynb).
