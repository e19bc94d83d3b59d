# %% [markdown]
# # What came afterwards
#
# Within ten years of these papers, detectors had gone from one view of one object to many classes
# in everyday photographs. **Which of the papers' ideas lasted?** This chapter follows six steps of
# that history. It describes them, and replicates none.

# %% tags=["hide-input"]
from partbook.experiments import estimate, rejudged, run, train
from partbook.figures import plot_tolerated, use_style
from partbook.text import caption, say, table
from partlib import load_model
from partlib.datasets import single_scale
from partlib.evaluation import Ellipse, Overlap

use_style()

# %% [markdown]
# ## Vocabularies of patches
#
# **Bags of visual words** ([Csurka and others, 2004](../book/bibliography.md)) also cluster what
# is found at interest points into a vocabulary. They describe a patch by its gradients and not its
# grey levels, and an image by how often each word occurs, with no relations at all. That is much
# like our detector [without relations](07_results.ipynb). It served well to say *whether* an image
# holds an object, but a bag does not say where.
#
# **Implicit shape models** ([Leibe, Leonardis and Schiele, 2008](../book/bibliography.md)) keep the
# geometry in another form. Each part remembers where the object's centre lay whenever the part was
# seen in training. In a new image, every part that is found votes for those centres, and objects
# are where the votes pile up. No window is slid. And since each part is related to one centre and
# not to every other part, there are far fewer relations to learn.
#
# ## Dense gradients
#
# **Histograms of oriented gradients** ([Dalal and Triggs, 2005](../book/bibliography.md)) do
# without interest points and vocabulary. They describe every cell of the window by the directions
# of its edges, and give that to a linear SVM, which is trained again on its own false detections.
# Nothing is lost because an interest operator failed to fire. In
# [the cascade's chapter](30_cascade.ipynb), such a detector is far ahead of the 2004 one.
#
# **Deformable part models** ([Felzenszwalb and others, 2010](../book/bibliography.md)) put parts
# back, on top of those features. A coarse template covers the whole object, and several finer ones
# may each move from their usual place, at a cost. The score is the sum of all of them. So this is a
# fusion of global and local evidence, as in the 2002 paper. But the templates are trained together,
# and a part is learned for how well it tells objects from background, not for how often it recurs.
#
# ## A common test
#
# The 2004 paper argued that detectors need shared test images, a stated rule for what is correct,
# and [recall and precision in place of ROC curves](06_evaluation.ipynb). **The PASCAL challenge**
# ([Everingham and others, 2010](../book/bibliography.md)) made such a protocol the norm, with
# twenty classes. There too, a second detection of one object is false. The curve is summed up by
# its *average precision*, and the ellipse gives way to a rule that suits boxes of any shape: the
# intersection of a detection and a true box must be over half of their union.

# %%
criteria = {"the 2004 ellipse": Ellipse(), "PASCAL's overlap": Overlap(0.5)}

# %% tags=["hide-input"]
plot_tolerated(criteria, size=(100, 40))
caption("""How far a box of 100 by 40 pixels may be shifted from the true one, and still be correct.
The ellipse's edge has steps because it counts whole pixels.""")

# %% [markdown]
# The overlap allows a longer shift along one axis, and about the same along both at once.
# Does the choice change a result? We judge the same detections by both.

# %% tags=["slow"]
detectors = {"2004 parts": train("parts", [0])[0], "cascade": load_model()}
runs = {name: run(detector, single_scale()) for name, detector in detectors.items()}

# %% tags=["hide-input"]
say("**Table.** Our best F-measure on test set I, for seed 0, with intervals over the images.")
rows = {
    name: {rule: estimate(rejudged(each, criterion)) for rule, criterion in criteria.items()}
    for name, each in runs.items()
}
table(rows, index="Detector")

# %% [markdown]
# ## Learned features
#
# **R-CNN** ([Girshick and others, 2014](../book/bibliography.md)) takes about two thousand proposed
# regions of an image, resizes each to a fixed window, and describes it by a convolutional network
# that was first trained on a large set of labelled photographs. A linear SVM scores the region, a
# regression corrects its box, and weaker neighbours are suppressed. The cascade has the same steps.
# The features made the difference: they are learned, layer upon layer, from far more pictures,
# where the cascade's channels are designed. Later detectors learn the proposals too.
#
# ## What survived
#
# | Idea in the papers | What became of it |
# |:--|:--|
# | Learn the parts from examples | Lasted. They are now filters, trained with the classifier |
# | Find parts at interest points | Gave way to features at every place |
# | Compare grey levels | Gave way to gradients, and then to learned features |
# | Relate every pair of parts | Gave way to each part's place relative to the whole |
# | Winnow, and ICA as a basis | Gave way to SVMs, and then to networks |
# | An activation map, a pyramid and suppression | Lasted, in most detectors |
# | Join global and local evidence | Lasted, but inside one model that is trained as a whole |
# | Shared test sets, a stated criterion, recall and precision | Became the standard |
#
# ## Things to try
#
# **1.** A box has the right size, and is shifted sideways only. How far may it go under each rule?
#
# <details><summary>Answer</summary>
#
# The ellipse allows a quarter of the width. For a shift by a share $s$ of the width, the
# intersection is $1 - s$ and the union $1 + s$. Their ratio is one half at $s = 1/3$.
#
# </details>
#
# **2.** Cut a picture of a car into large pieces and shuffle them. Which of a bag of words, an
# implicit shape model and HOG would still report a car?
#
# <details><summary>Answer</summary>
#
# The bag of words, since it counts nearly the same words as before. In the implicit shape model the
# parts now vote for different centres, and HOG finds the edges in the wrong cells.
#
# </details>
#
# Next: [the replication report](../book/report.md), which gathers the verdicts on both papers.
