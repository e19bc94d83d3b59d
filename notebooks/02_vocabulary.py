# %% [markdown]
# # A vocabulary of parts (§2, §2.1)
#
# What are cars made of, if nobody is there to tell us? The paper's recipe has three steps: find
# the busy places in a few cars, cut a small square *patch* around each, and group the patches that
# look alike. Each group is a *part*, and the parts together are the *vocabulary*.

# %% tags=["hide-input"]
import numpy as np

from partbook.experiments import over_seeds, train
from partbook.figures import (
    panels,
    plot_clusters,
    plot_image,
    plot_interest_points,
    plot_mosaic,
    plot_tree,
    use_style,
)
from partbook.published import PAPER
from partbook.text import caption, claim, say, show_source, table
from partlib.classifiers.parts.forstner import Forstner
from partlib.classifiers.parts.patches import Correlator
from partlib.classifiers.parts.vocabulary import Vocabulary
from partlib.datasets.uiuc import training_crops

use_style()

# %% [markdown]
# The seed sets 50 cars aside for the vocabulary; the classifier will never train on them. Like
# every image, they are first *equalized*: their grey levels are spread evenly from black to white,
# so that a dull day and a bright one look much the same.

# %%
cars, others = training_crops()
classifiers = [detector.classifier_ for detector in train("parts")]
classifier = classifiers[0]

chosen, _, _ = classifier.split(len(cars), len(others))
samples = classifier.prepare_crops(cars[chosen])

# %% [markdown]
# ## Interest points
#
# A patch of blank door could be anywhere, and a patch on a straight edge could be anywhere along
# that edge. A useful patch changes in *every* direction. The operator of
# [Förstner and Gülch (1987)](../book/bibliography.md) measures this from the *gradient*
# $(g_x, g_y)$, the rate at which brightness changes across and down. Around each pixel it averages
#
# $$
# M = \begin{pmatrix} \overline{g_x^2} & \overline{g_x g_y} \cr
# \overline{g_x g_y} & \overline{g_y^2} \end{pmatrix},
# \qquad \text{strength} = \frac{\det M}{\operatorname{tr} M},
# \qquad \text{roundness} = \frac{4 \det M}{(\operatorname{tr} M)^2}.
# $$
#
# The bars are those averages, $\det$ is the determinant, and the trace $\operatorname{tr}$ is the
# sum of the diagonal. Along an edge all gradients are parallel, so $\det M$ is 0 and both measures
# vanish. Where gradients point every way equally, roundness is 1.

# %%
show_source(Forstner.strength)

# %% [markdown]
# An interest point is a peak of strength that is round enough and strong enough. It is of one of
# two kinds. At an *intersection*, the edges nearby meet in one place. At the *centre of a circle*,
# the gradients all point to or from one place. Drawings show the difference best.

# %%
y, x = np.mgrid[-20:21, -20:21]
shapes = {"edge": x > 0, "corner": (x > 0) & (y > 0), "disc": np.hypot(x, y) < 4}
operator, rows = Forstner(), {}
for ax, (name, shape) in zip(panels(1, 3, (1, 2)), shapes.items(), strict=True):
    drawing = np.where(shape, 220, 40).astype(np.uint8)
    points, _ = operator.points(drawing, threshold=1.0, margin=6)
    is_circle = operator.fit_points(drawing, points)[1]
    rows[name] = {"intersections": (~is_circle).sum(), "centres": is_circle.sum()}
    plot_image(drawing, name, ax=ax)
caption("Three drawings, and below them what the operator finds in each.")
table(rows, index="Drawing")

# %% [markdown]
# The paper gives none of the operator's settings, only how many patches its cars yielded. We set
# the least strength so that ours do too, and use that one value for every later image.
# [The chapter on open choices](10_open_choices.ipynb) measures what the other settings are worth.

# %% tags=["photo"]
plot_interest_points(classifier, samples[:2])
kinds = np.concatenate([operator.fit_points(car, classifier.points(car))[1] for car in samples])
caption(
    "Fig. 1",
    f"""Two of the vocabulary's cars, their interest points, and the patches of 13 by 13 pixels
    around those. Crosses are intersections and circles are centres. All {len(samples)} cars have
    {(~kinds).sum()} intersections and {kinds.sum()} centres, which are treated alike from here
    on.""",
)

# %% tags=["photo"]
patches = np.concatenate([classifier.patches(car, classifier.points(car)) for car in samples])
plot_mosaic(patches)
caption("Fig. 2", f"All {len(patches)} patches of the {len(samples)} cars, car by car.")

# %% [markdown]
# ## How alike are two patches?
#
# Many of these patches are wheels, and a learner should not have to discover that for each one
# separately. To group them we need a measure of likeness. *Normalized correlation* takes each
# patch as a vector, subtracts its mean, and gives the cosine of the angle between the two:
#
# $$
# \rho(p, q) = \frac{(p - \bar p) \cdot (q - \bar q)}{\lVert p - \bar p \rVert \,
# \lVert q - \bar q \rVert}.
# $$
#
# It is 1 for the same pattern at any brightness and contrast, and near 0 for unrelated ones. An
# interest point can be a little off, so the *similarity* of two patches is their best $\rho$ when
# one is shifted by up to 2 pixels each way. Let us compare a patch with altered copies of itself.

# %%
car, point = samples[0], classifier.points(samples[0])[:1]
patch = classifier.patches(car, point)
copies = {
    "itself": patch,
    "half the contrast": patch // 2,
    "moved 2 pixels": classifier.patches(car, point + np.array([2, 0])),
    "moved 5 pixels": classifier.patches(car, point + np.array([5, 0])),
    "black for white": 255 - patch,
}
measures = {"no shift": Correlator(patch, 0), "best shift": Correlator(patch, 2)}
rows = {n: {m: c.similarity(q).item() for m, c in measures.items()} for n, q in copies.items()}
table(rows, index="Compared with")

# %% [markdown]
# ## From patches to parts
#
# Every patch starts as a *cluster* of its own. The two most similar clusters are merged, again and
# again, for as long as their similarity exceeds 0.80. The similarity of two clusters is the average
# over all pairs of their patches, which is why this is called *average-link* clustering:
#
# $$
# \text{similarity}(C_1, C_2) = \frac{1}{|C_1|\,|C_2|}
# \sum_{p_1 \in C_1} \sum_{p_2 \in C_2} \text{similarity}(p_1, p_2).
# $$

# %%
show_source(Vocabulary.merge_tree)

# %% [markdown]
# If the merging goes on to the end, it builds a tree, the *dendrogram*. The threshold is a cut
# through that tree, and every branch that hangs below the cut is one part.

# %%
vocabulary = Vocabulary().fit(patches)
plot_tree(vocabulary.merge_tree(patches), vocabulary.cluster_threshold)
sizes = np.diff(vocabulary.starts_)
caption(f"""The dendrogram of the {len(patches)} patches. The {len(patches) - len(sizes)} merges
    below the cut, drawn dark, leave {len(sizes)} parts. Of these, {(sizes == 1).sum()} are a single
    patch.""")

# %% tags=["photo"]
plot_clusters(vocabulary, 10)
caption("Fig. 3", f"The ten largest parts, which hold from {sizes[9]} to {sizes[0]} patches.")

# %% [markdown]
# The large parts are what recurs from car to car, above all wheels. A part keeps all of its
# patches, not their average, and so remembers several ways in which it can look.

# %%
part_counts = [each.vocabulary_.part_count for each in classifiers]
claim("part_count", over_seeds(part_counts))

# %% tags=["hide-input"]
say(f"""Our five vocabularies have {min(part_counts)} to {max(part_counts)} parts, where the paper's
    had {PAPER["parts"]}, so our patches merge a little less readily. Most parts were seen once, and
    some are scenery that happened to stand behind a car. Nothing is thrown away here: the
    classifier will learn which parts to trust.""")

# %% [markdown]
# ## Things to try
#
# **1.** Fit `Vocabulary(cluster_threshold=0.6)` to the patches and draw its clusters. What is
# gained, and what is lost?
#
# <details><summary>Answer</summary>
#
# There are far fewer parts, so each will turn up in more training crops and be easier to learn.
# But the rows now mix patches that show different things, which the classifier can no longer tell
# apart. [Fig. 11](07_results.ipynb) measures the balance.
#
# </details>
#
# **2.** Will a dark wheel arch on a white car join the same part as a light one on a black car?
#
# <details><summary>Answer</summary>
#
# No. Exchanging black and white turns a correlation of 1 into −1, as the last row of the table
# shows. The vocabulary needs separate parts for light and dark cars.
#
# </details>
