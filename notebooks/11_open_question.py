# %% [markdown]
# # The paper's open question
#
# The 2004 paper ends its analysis with a puzzle. A *positive window* is one close enough to a car
# to count as finding it. The classifier accepted most positive windows in test set I, where cars
# have the training size, and few in test set II, where their size varies. The authors could not
# say why. **Does ours do the same, and what could cause it?**
#
# In the code, `Parts` is the part classifier with a memory, so that experiments share their work.

# %% tags=["hide-input"]
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.ticker import PercentFormatter

from partbook.experiments import RememberingParts as Parts  # PartClassifier, sharing its work
from partbook.experiments import (
    benchmark_windows,
    blur,
    estimate,
    exact,
    fade,
    first_of_plateau,
    fixed_neighbourhood,
    highest_recall,
    nearest_pixel,
    retouched,
    run_all,
    run_rules,
    train,
    where_resized,
    window_labels,
    window_mean,
)
from partbook.figures import BLUE, VERMILION, use_style
from partbook.published import published_table
from partbook.text import caption, claim, say, table
from partlib.boxes import sizes
from partlib.datasets.uiuc import multi_scale, single_scale

use_style()

# %%
detectors = train(Parts())
test_sets = {"I": single_scale(), "II": multi_scale()}
labels = {name: window_labels(detectors[0], each) for name, each in test_sets.items()}
table_6, table_7 = published_table("Table 6"), published_table("Table 7")

# %% [markdown]
# ## Is there a gap?
#
# We classify every window of both sets with each of five seeds, and note how many interest points
# and parts it holds. Parentheses give 95% intervals from redrawing the test images.


# %%
def survey(detectors, name):
    """For each seed, a table with a row for every window of the test set."""
    return [benchmark_windows(each, test_sets[name], labels[name]) for each in detectors]


def summary(tables):
    positives = [each[each.positive] for each in tables]
    return {
        "points": np.mean([each.points.mean() for each in positives]),
        "parts": np.mean([each.parts.mean() for each in positives]),
        "accepted": window_mean(tables, "accepted", among="positive"),
    }


# %%
windows = {name: survey(detectors, name) for name in test_sets}
ours = {name: summary(tables) for name, tables in windows.items()}
theirs = {
    name: {
        "points": table_6.points_per_window[f"Positive test {name}"],
        "parts": table_6.parts_per_window[f"Positive test {name}"],
        "accepted": exact(table_7.accuracy[f"Positive test {name}"], "%"),
    }
    for name in test_sets
}

# %% tags=["hide-input"]
sources = {"The paper": theirs, "Ours": ours}
rows = {f"{who}, set {name}": each[name] for who, each in sources.items() for name in test_sets}
table(rows, index="Positive windows")
our_gap, their_gap = (each["II"]["accepted"] - each["I"]["accepted"] for each in (ours, theirs))
say(f"""
    From set I to set II the paper's acceptance changes by {their_gap}, and ours by {our_gap}.
    **We do not have the gap.** So we cannot take it apart, but we can try to produce it, one
    suspect at a time.
""")

# %% [markdown]
# ## Suspect 1: positive windows at the wrong scale
#
# In set II a window counts as positive even if its width is up to a quarter off the car's. The
# classifier was trained at one size, and might rightly refuse those windows. We sort the positive
# windows by their width as a share of the true one.

# %%
positive = labels["II"][labels["II"].positive]
pairs = zip(positive.image, positive.object, strict=True)
true_widths = sizes(np.array([test_sets["II"].truth[image][car] for image, car in pairs]))[:, 0]
fit = (detectors[0].classifier_.window_[1] / positive.scale / true_widths).round(6)
fitted = [each.assign(fit=fit) for each in windows["II"]]
bands = {
    "over 8% too small": "fit < 0.92",
    "within 8%": "0.92 <= fit <= 1.08",
    "over 8% too large": "fit > 1.08",
}
by_fit = {name: window_mean(fitted, "accepted", among=band) for name, band in bands.items()}
rows = {n: {"windows": len(fitted[0].query(bands[n])), "accepted": by_fit[n]} for n in bands}
table(rows, index="The window is")

# %% tags=["hide-input"]
say(f"""
    Scale matters a little. With only the well-fitting windows, acceptance would be
    {by_fit["within 8%"].short} instead of {ours["II"]["accepted"].short}, which is about all of
    our own small gap. But even the worst band, at
    {min(each.value for each in by_fit.values()):.1%}, is far above the paper's
    {theirs["II"]["accepted"]}.
""")

# %% [markdown]
# ## Suspects 2 and 3: resampling and contrast
#
# The interest operator has one fixed threshold on the strength of gradients. Resizing an image can
# blur it, and a car can be less contrasty than a training crop, which was equalized on its own.
# Either would cost interest points, hence parts, hence acceptance. Contrast is easy to measure, as
# the standard deviation of the grey levels in each true box.

# %%
contrast = {}
for name, test_set in test_sets.items():
    contrast[name] = np.mean(
        [
            detectors[0].classifier_.prepare(image)[top:bottom, left:right].std()
            for image, boxes in zip(test_set.images, test_set.truth, strict=True)
            for left, top, right, bottom in boxes.clip(0).astype(int)
        ]
    )

# %% tags=["hide-input"]
say(f"""
    It averages {contrast["I"]:.0f} in set I and {contrast["II"]:.0f} in set II, whose cars are
    therefore no paler.
""")

# %% [markdown]
# The paper does not say how it resized. So we try a blurrier pyramid than ours and a cruder one,
# which copies the nearest pixel. To see how much damage the published figure would take, we also
# spoil set I in steps, with a Gaussian blur of σ pixels or by fading its contrast.

# %%
pyramids = {
    "blur σ 0.8": retouched(detectors, where_resized(blur(0.8))),
    "nearest pixel": retouched(detectors, nearest_pixel),
}
damage = {
    "blur σ 1.3": blur(1.3),
    "contrast 70%": fade(0.7),
    "contrast 60%": fade(0.6),
}
spoiled = {f"set II, {name}": summary(survey(each, "II")) for name, each in pyramids.items()}
for name, retouch in damage.items():
    spoiled[f"set I, {name}"] = summary(survey(retouched(detectors, retouch), "I"))
table(spoiled, index="Positive windows")

# %% tags=["hide-input"]
_, ax = plt.subplots(figsize=(6.2, 4))
groups = {
    "ours": (ours, {"marker": "o", "color": BLUE}),
    "ours, spoiled": (spoiled, {"marker": "x", "color": BLUE}),
    "the paper": (theirs, {"marker": "D", "color": VERMILION}),
}
for label, (rows, look) in groups.items():
    points = {name: (row["parts"], row["accepted"].value) for name, row in rows.items()}
    ax.scatter(*zip(*points.values(), strict=True), label=label, **look)
    for name, point in points.items():
        text = f"set {name}" if name in test_sets else name.partition(", ")[2]
        side = -1 if text in ("nearest pixel", "contrast 60%") else 1
        align = "left" if side > 0 else "right"
        ax.annotate(text, point, (7 * side, -3), textcoords="offset points", ha=align, size=9)
ax.set(xlabel="Parts per positive window", ylabel="Positive windows accepted")
ax.set(xlim=(-0.1, 4.5), ylim=(0, 1))
ax.yaxis.set_major_formatter(PercentFormatter(1))
ax.legend(loc="upper left", edgecolor="0.7")
caption("Damage lowers acceptance by taking parts away. The paper's set II kept its parts.")

# %% tags=["hide-input"]
target = theirs["II"]
closest = min(spoiled, key=lambda n: abs(spoiled[n]["accepted"].value - target["accepted"].value))
alike = spoiled["set II, nearest pixel"]
say(f"""
    Enough damage does bring acceptance down to the paper's level: *{closest}* gives
    {spoiled[closest]["accepted"].short}. But it leaves {spoiled[closest]["points"]:.1f} points and
    {spoiled[closest]["parts"]:.1f} parts in a positive window, and the paper's Table 6 counts
    {target["points"]:.1f} and {target["parts"]:.1f}. Our nearest-pixel pyramid comes close to those
    counts, with {alike["points"]:.1f} and {alike["parts"]:.1f}, and still accepts
    {alike["accepted"].short}. **A shortage of parts does not explain the paper's figure.**
""")

# %% [markdown]
# ## Suspect 4: the published count itself
#
# The classifier never sees pixels or scales, only parts. So the paper's Table 6, which counts
# parts, and its Table 7, which counts decisions, should tell one story. Here they are together.

# %% tags=["hide-input"]
is_positive = table_7.index.str.startswith("Positive")
accepted = table_7.accuracy.where(is_positive, 1 - table_7.accuracy)
together = table_6[["parts_per_window"]].assign(accepted=accepted)
table(together.sort_values("parts_per_window"), formats={"accepted": ".1%"})
cars, background = together.loc["Positive test II"], together.loc["Negative test I"]
say(f"""
    One row is out of line. Windows on the *cars* of set II, with {cars.parts_per_window:.1f} parts
    each, were accepted less often ({cars.accepted:.0%}) than the *background* of set I, with
    {background.parts_per_window:.1f} parts ({background.accepted:.0%}). Yet with the same
    classifier, the paper's Table 5 finds up to {published_table("Table 5").recall.max():.0%} of
    those cars.
""")

# %% [markdown]
# How well does a classifier tell cars from background? One measure that depends little on how
# generous it is overall is the *odds ratio*, where $p$ and $n$ are the shares of positive and of
# negative windows accepted:
#
# $$
# \frac{p / (1 - p)}{n / (1 - n)}.
# $$
#
# It is 1 for guessing. We compare the paper's with three of our own on set II: the classifier; a
# rule that learns nothing and accepts any window with three or more parts; and the classifier with
# a bookkeeping error, in which each decision is credited to a random window of the same level of
# the same image.

# %%
muddled = [
    each.assign(chance=each.groupby(["image", "scale"]).accepted.transform("mean"))
    for each in windows["II"]
]
ways = {
    "Ours, set II": "accepted",
    "Three or more parts, set II": "parts >= 3",
    "Ours in the wrong places, set II": "chance",
}
shares = {
    f"The paper, set {name}": [
        exact(accepted[f"{kind} test {name}"], "%") for kind in ("Positive", "Negative")
    ]
    for name in test_sets
}
for name, decision in ways.items():
    shares[name] = [window_mean(muddled, decision, among) for among in ("positive", "~positive")]

# %%
odds = {name: p.value / (1 - p.value) * (1 - n.value) / n.value for name, (p, n) in shares.items()}
rows = {
    name: {"positives accepted": p, "negatives accepted": n, "odds ratio": odds[name]}
    for name, (p, n) in shares.items()
}
table(rows, formats=".1f", index="Decisions")

# %% tags=["hide-input"]
say(f"""
    By its Table 7, the paper's classifier has an odds ratio of {odds["The paper, set II"]:.1f} on
    set II. Merely counting parts gives {odds["Three or more parts, set II"]:.1f}, and our decisions
    credited to the wrong windows give {odds["Ours in the wrong places, set II"]:.1f}.

    **The evidence points at the count, not at the classifier.** Scale, blur and contrast each fail
    to give the published figure together with the published number of parts. Decisions paired with
    the wrong windows give much the same pattern, and would also explain why the paper's Fig. 18
    finds true and false positives poorly separated in set II alone. This is an inference: without
    the original program we cannot show that such a slip was made.
""")
claim(
    "open_question",
    bool(our_gap.low <= their_gap.value <= our_gap.high),
    note=f"Acceptance of positive windows changes by {our_gap} from set I to set II, against the "
    f"paper's {their_gap}. Scale, blur and contrast do not produce its figure at its number of "
    "parts; decisions counted against the wrong windows come close.",
)

# %% [markdown]
# ## Why are we above the paper on test set II?
#
# Our detector is close to the paper's on set I and ahead on set II, so the cause should lie in
# what only set II uses: the pyramid, and the search across it. The two spoiled pyramids test the
# first. For the second, the paper's neighbourhood can be read in two ways. Ours is 71 by 81 pixels
# of a window's own level, so it grows with the car. It may instead have been 71 by 81 pixels of the
# original image at every level. (These searches compare scores after they are squeezed into 0 to 1,
# where rounding makes a few more ties. So ours can differ from earlier chapters in the last digit.)

# %%
set_ii = test_sets["II"]
rules = {"ours": first_of_plateau, "fixed neighbourhood": fixed_neighbourhood(np.array([100, 40]))}
suppression = run_rules(rules, detectors, set_ii)
suppression |= {name: run_all(each, set_ii) for name, each in pyramids.items()}
f_measure = {name: estimate(runs) for name, runs in suppression.items()}
published = {"suppression": published_table("Table 4"), "elimination": published_table("Table 5")}
their_f = {search: rows.f_measure.max() for search, rows in published.items()}

# %%
change = {name: each - f_measure["ours"] for name, each in f_measure.items() if name != "ours"}
rows = {
    name: {
        "best F-measure": f_measure[name],
        "change": change.get(name),
        "highest recall": exact(
            np.mean([highest_recall(run.evaluation.curve()) for run in runs]), "%"
        ),
    }
    for name, runs in suppression.items()
}
table(rows, index="Suppression on set II")

# %% tags=["hide-input"]
their_thresholds = published["suppression"].index
coarse = np.mean(
    [max(run.evaluation.at(t).f_measure for t in their_thresholds) for run in suppression["ours"]]
)
by_seed = [run.evaluation.curve().best_f_measure for run in suppression["ours"]]
kept_points = {
    "theirs": table_6.points_per_window["Negative test II"]
    / table_6.points_per_window["Negative test I"],
    "ours": window_mean(windows["II"], "points", "~positive").value
    / window_mean(windows["I"], "points", "~positive").value,
}
say(f"""
    The paper has {their_f["suppression"]:.1%} to our {f_measure["ours"].short}.

    - **The neighbourhood is not the cause.** The other reading changes the result by
      {change["fixed neighbourhood"]}. Elimination has no neighbourhood, and the paper's is no
      better ({their_f["elimination"]:.1%}).
    - **A little of the lead is in how it is read off.** We take the best of all thresholds, and the
      paper's Table 4 lists {len(their_thresholds)}. At those, ours is {coarse:.1%}.
    - **Resampling may explain some.** A slight blur changes the result by
      {change["blur σ 0.8"]}, and nearest-pixel resizing by {change["nearest pixel"]}. Table 6 does
      not say which it was. Its positive windows look like those of the nearest pixel, but its
      background suggests blur, with {kept_points["theirs"]:.0%} as many interest points in set II
      as in set I, where ours has {kept_points["ours"]:.0%}.
    - **Luck alone is unlikely.** The paper has one run, but our five seeds only range from
      {min(by_seed):.1%} to {max(by_seed):.1%}.

    None of these is shown to close the distance alone. A softer pyramid and an unlucky run together
    could, and that is as far as the evidence goes.
""")

# %% [markdown]
# ## Which windows are positive?
#
# Our window grid gives exactly the paper's number of windows in set II, but not its number of
# positive ones. That count depends on how a window is carried back from its level to the original
# image. We round to the nearest pixel, and judge by the arithmetic of the authors' published
# evaluator. A program that keeps every corner, width and height in an integer would truncate.


# %%
def truncated(boxes):
    corners, size = (np.floor(each + 1e-9) for each in (boxes[:, :2], sizes(boxes)))
    return np.hstack([corners, corners + size])


in_integers = replace(
    set_ii, criterion=lambda found, truth: set_ii.criterion(truncated(found), truncated(truth))
)
counts = {
    "rounded": labels["II"].positive.sum(),
    "truncated": window_labels(detectors[0], in_integers).positive.sum(),
    "theirs": table_6.windows["Positive test II"],
}

# %% tags=["hide-input"]
say(f"""
    Rounding gives {counts["rounded"]:,} positive windows and truncating {counts["truncated"]:,},
    against the paper's {counts["theirs"]:,}. The difference, at most
    {counts["rounded"] / counts["theirs"] - 1:.1%}, is thus of the size that such conventions make,
    and far too small to bear on the gap. We do not claim to have found the authors' arithmetic:
    truncation is the simplest of over a thousand combinations that we tried, and among so many, one
    will match by chance.
""")

# %% [markdown]
# ## Things to try
#
# **1.** Are parts worth less in set II? Compare the sets at an equal number of parts, with
# `window_mean(windows[name], "accepted", among="positive and parts == 3")`.
#
# <details><summary>Answer</summary>
#
# The two shares are close, and both are over twice the paper's figure for set II, whose positive
# windows hold about three parts. Resizing costs our classifier a few parts, but those that remain
# are as telling as before.
#
# </details>
#
# **2.** Fading the contrast to 70% leaves every normalized correlation as it was. Why does it cost
# more than half of the interest points?
#
# <details><summary>Answer</summary>
#
# Förstner's strength is a determinant over a trace of squared gradients, so it goes with the square
# of the contrast: $0.7^2 \approx 0.5$. The threshold stays where it is. This is why the detector
# equalizes every image first.
#
# </details>
