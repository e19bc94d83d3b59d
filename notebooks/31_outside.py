# %% [markdown]
# # Outside the database
#
# The database's pictures are small and equalized, and each is known to hold a car. Your photographs
# are none of these. **Does the cascade keep its lead when the pictures get worse, larger, or have
# no car in them at all?** We use the bundled model, beside the peer of the
# [last chapter](30_cascade.ipynb): OpenCV's HOG detector.

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np

import partlib
from partbook.experiments import (
    HogPeer,
    box_fit,
    car_free_photographs,
    changed_sets,
    estimate,
    mosaic,
    run,
)
from partbook.figures import WIDTH, plot_detections, plot_image, use_style
from partbook.text import caption, say, table
from partlib.boxes import iou
from partlib.datasets.uiuc import multi_scale, single_scale, training_crops

use_style()
cascade, peer = partlib.load_model(), HogPeer().fit(*training_crops())
set_one, set_two = single_scale(), multi_scale()

# %% [markdown]
# ## Worse pictures
#
# We damage both test sets in one way at a time. *Gamma* raises each grey level to that power, so
# 0.4 brightens the shadows and 2.5 darkens them. The cascade practised on milder forms of all of
# these but JPEG, and the peer on none but mirroring. That is part of the method, but it means that
# this is no test of defects that nobody thought of.

# %% tags=["photo", "hide-input"]
changed = {"I": changed_sets(set_one), "II": changed_sets(set_two)}
_, axes = plt.subplots(3, 3, figsize=(WIDTH, 5.2))
for ax, (name, each) in zip(axes.flat, changed["I"].items(), strict=True):
    plot_image(each.images[0], name, ax=ax)
caption("One test image under each change.")

# %%
recall = {
    (change, number): [estimate(run(d, each), "equal_error_recall") for d in (cascade, peer)]
    for number, sets in changed.items()
    for change, each in sets.items()
}

# %% tags=["hide-input"]
say("**Table.** Recall at equal error on test sets I and II.")
rows = {change: {} for change in changed["I"]}
for (change, number), (ours, theirs) in recall.items():
    rows[change] |= {f"cascade, {number}": ours.value, f"HOG, {number}": theirs.value}
table(rows, formats=".1%", index="Change")

leads = {f"{change} (set {n})": ours - theirs for (change, n), (ours, theirs) in recall.items()}
not_ahead = "; ".join(f"{name}, {lead}" for name, lead in leads.items() if lead.value <= 0)
widest = max(leads, key=lambda name: leads[name].value)
say(f"""
    The cascade is ahead in {sum(lead.value > 0 for lead in leads.values())} of these {len(leads)}
    comparisons, and in {sum(lead.low > 0 for lead in leads.values())} of them the whole 95%
    interval of its lead is above zero. The lead is widest with {widest}: {leads[widest]}.
    {f"It is not ahead with: {not_ahead}." if not_ahead else ""}
""")

# %% [markdown]
# ## Pictures with no car
#
# Precision on the test sets says little about a large photograph, because false detections grow
# with the area searched. So we count them per megapixel, at every size from a little under the
# window's upward, on photographs that ship with scikit-image and scikit-learn. Each detector uses
# its own threshold, which for the peer is its classifier's boundary.

# %%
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

# %% tags=["photo"]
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
rng, overlaps = np.random.default_rng(0), []
for image in set_two.images:
    left, top = rng.integers(600, size=2)
    moved = cascade.detect(np.pad(image, ((top, 50), (left, 50)), constant_values=128), (83, 217))
    before = cascade.detect(image, (83, 217)).xyxy + np.array([left, top, left, top])
    overlaps += iou(before, moved.xyxy).max(axis=1, initial=0).tolist()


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
# the true one: their intersection over union, how far its centre is off, and its width.

# %% tags=["hide-input"]
rows = {
    f"{name}, {each.name}": box_fit(run(detector, each).at(detector.threshold_))
    for name, detector in {"cascade": cascade, "HOG": peer}.items()
    for each in (set_one, set_two)
}
say("**Table.** At each detector's own threshold. Medians, and offsets as shares of the true box.")
table(rows, formats=".0%")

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
# The cascade. HOG does not tell a dark-to-light edge from a light-to-dark one, so it barely
# notices. The cascade has learned that tyres and shadows are dark, which is true of photographs and
# not of their negatives, nor of thermal images.
#
# </details>
