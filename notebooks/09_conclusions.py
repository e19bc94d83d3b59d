# %% [markdown]
# # What held (§5)
#
# The paper ends with a method, a set of rules for judging detectors, and a list of things left to
# do. How does each look now that we have rebuilt it?
#
# This chapter recomputes only the main results. [The replication report](../book/report.md) has
# every claim, each with its interval and a link to the cell that tests it.

# %% tags=["hide-input"]
from partbook.experiments import RememberingParts, estimate, run_all, spell, train
from partbook.figures import plot_intervals, use_style
from partbook.published import CLAIMS
from partbook.text import caption, say, table, verdict
from partlib.datasets.uiuc import multi_scale, single_scale

use_style()

# %%
detectors, set_i = train(RememberingParts()), single_scale()
suppression = estimate(run_all(detectors, set_i))
elimination = estimate(run_all(detectors, set_i, "elimination"))
many_scales = estimate(run_all(detectors, multi_scale()))

# %% [markdown]
# ## The method
#
# A vocabulary gathered with no supervision, relations between its parts, a linear learner and a
# search make a working detector. That is the paper's first conclusion, and its evidence is the
# F-measure on the two test sets.

# %%
results = {
    "one scale, suppression": ("f_suppression_i", suppression),
    "one scale, elimination": ("f_elimination_i", elimination),
    "many scales, suppression": ("f_suppression_ii", many_scales),
}
published = {name: CLAIMS[key].value for name, (key, _) in results.items()}
plot_intervals({name: ours for name, (_, ours) in results.items()}, "Best F-measure", published)
caption("Our main results, as the mean of five seeds, beside the paper's.")

# %%
results["elimination's lead at one scale"] = "searches_alike_i", elimination - suppression
results["one scale's lead over many"] = "many_scales_harder", suppression - many_scales
rows = {}
for name, (key, ours) in results.items():
    theirs = spell(CLAIMS[key].value, ours.unit)
    rows[name] = {"theirs": theirs, "ours": str(ours), "verdict": str(verdict(key, ours))}
table(rows, index="Best F-measure")

# %% tags=["hide-input"]
say(f"""The central result is **{verdict("f_suppression_i", suppression)}**: from the paper's
    description, with its gaps filled in, we reach {suppression.short} at one scale. Its warning
    that many scales are much harder is
    **{verdict("many_scales_harder", suppression - many_scales)}** too, although we lose
    {100 * (suppression - many_scales).value:.0f} points where it lost
    {100 * CLAIMS["many_scales_harder"].value:.0f}.""")

# %% [markdown]
# The paper's account of *why* the method works rests on smaller differences.
# [Its experiments](07_results.ipynb) with baselines and ablations mostly point the same way in our
# hands, but several of the effects are as small as the change from one seed to the next. Its
# picture of [single windows](08_analysis.ipynb) is where we agree least. In particular, our
# classifier does not collapse on test set II.
#
# ## The rules
#
# The second conclusion is about how to judge any detector, and has three parts.
#
# - **Detection needs a step beyond classification.** A classifier accepts a crowd of windows
#   around each car, and [a search](05_search.ipynb) must make one answer of them.
# - **The criterion must be published with the data.** Because it was, we could reproduce the
#   paper's count of positive windows in test set I, and compare our scores with theirs at all.
# - **Recall and precision say more than a ROC curve.**
#   [Halving the window's step](06_evaluation.ipynb) improves the ROC curve of a detector that has
#   become no better.
#
# We would add a fourth: a comparison needs several seeds and an interval.
#
# ## What was left to do
#
# - **Other objects.** The paper expects the method to carry over, but tries only cars.
#   [A later chapter](32_your_own_object.ipynb) tests that.
# - **Many scales.** It leaves its poor results there unexplained, which is the subject of
#   [the open question](11_open_question.ipynb). [The final detector](30_cascade.ipynb) does better.
# - **Learning to detect, and not merely to classify.** The final detector takes a step that way, by
#   also training on its own false detections.
# - **Several views of an object, or several classes at once.** We do not attempt these.
#
# The next three chapters stay with this detector and go past the paper, beginning with
# [the choices that it leaves open](10_open_choices.ipynb).
#
# ## Things to try
#
# Suppose that you could run only one seed. Print `estimate(each)` for each run in
# `run_all(detectors, set_i)`. Would you always have said that we match the paper?
#
# <details><summary>Answer</summary>
#
# No. The best seed is level with the paper, and the worst is several points short of it. The
# paper's own figure is one such draw, from a spread that we cannot see.
#
# </details>
