# %% [markdown]
# # What held (§5)
#
# The paper ends with a method, a set of rules for judging detectors, and a list of things left to
# do. How does each look now that we have rebuilt it? [The replication report](../book/report.md)
# has every claim, each with its numbers and a link to the cell that tests it.

# %% tags=["hide-input"]
from partbook.experiments import exact, faces
from partbook.published import published_table
from partbook.text import claim

# %% [markdown]
# ## The method
#
# A vocabulary gathered with no supervision, relations between its parts, a linear learner and a
# search make a working detector. That is the paper's first conclusion, and it holds: our
# F-measures are within a few points of the paper's [at one scale](07_results.ipynb) and
# [over many](08_analysis.ipynb), and like its own, they fall sharply from one to the other.
#
# The paper's account of *why* the method works is on weaker ground. Its ablations point the way
# that it says, but most cost only a few points. Plain pixels, tuned with the same care, do about as
# well as the parts. And its classifier's collapse on test set II does not happen to ours, under
# [any reading that we tried](10_readings.ipynb).
#
# ## Other objects
#
# The paper expects the method to suit any object whose parts keep their places, but tries only
# cars. We tried the faces of Caltech-101, with nothing set for faces. The detector learns from
# 335 photographs and is tested on 100 others. The faces vary in size, so the fair comparison is
# with the paper's own result over many scales. `benchmarks/second_class.py` computes this, since
# the book does not download those photographs.
#
# One default has seen these test photographs. When partlib trains from whole scenes, it lets the
# neighbourhood of suppression grow with the window. We made it so after the paper's fixed
# neighbourhood had reported each large face several times. The faces are also a kind test: each
# picture has one, large and near the middle.

# %% tags=["hide-input"]
on_faces, on_cars = faces(), exact(published_table("Table 4").f_measure.max(), "%")
note = f"We reach {on_faces} on the Caltech faces, and the paper {on_cars} on test set II."
claim("any_object", on_faces - on_cars, note)

# %% [markdown]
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
# We would add two more. A comparison needs many seeds and an interval, and a baseline needs the
# same care as the method.
#
# ## What was left to do
#
# - **Many scales.** The paper leaves its poor results there unexplained.
#   [The final detector](30_cascade.ipynb) does about as well on test set II as on test set I.
# - **Learning to detect, and not merely to classify.** The final detector takes a step that way, by
#   also training on its own false detections.
# - **Several views of an object, or several classes at once.** The final detector learns
#   [three classes in one model](32_your_own_object.ipynb), and so did
#   [later work](40_afterwards.ipynb).
#
# ## Things to try
#
# Suppose that you had trained only once on the faces. How wrong could you have been?
#
# <details><summary>Answer</summary>
#
# ```python
# print(on_faces.with_spread, on_faces.runs.min(), on_faces.runs.max())
# ```
#
# A single run can land anywhere in the spread. Every number in the paper is one such draw, from a
# spread that we cannot see.
#
# </details>
#
# Next: [how much the reading matters](10_readings.ipynb).
