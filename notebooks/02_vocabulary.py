# %% [markdown]
# # A vocabulary of parts (§2, §2.1)
#
# What are cars made of, if nobody is there to tell us? The paper's recipe has three steps: find
# the busy places in a few cars, cut a small square *patch* around each, and group the patches that
# look alike. Each group is a *part*, and the parts together are the *vocabulary*.
#
# We write each step as a short function. The library has a faster version of most, and we switch
# to that once a comparison has printed `True`.

# %% tags=["hide-input"]
from itertools import product

import numpy as np
from scipy.ndimage import gaussian_filter, uniform_filter

from partbook.experiments import exact
from partbook.figures import (
    plot_clusters,
    plot_gradients,
    plot_interest_points,
    plot_mosaic,
    plot_tree,
    use_style,
)
from partbook.published import PAPER
from partbook.text import caption, check, claim, say, table
from partlib import PartClassifier
from partlib.classifier import equalize
from partlib.datasets import training_crops
from partlib.parts import (
    build_vocabulary,
    cut_patches,
    fit_points,
    foerstner,
    interest_points,
    patch_similarity,
)

use_style()

# %% [markdown]
# An untrained `PartClassifier` is just a list of settings. They are the paper's values where it
# gives them. Where it does not, they are the ones that fit its tables best, as
# [the chapter on readings](10_readings.ipynb) explains.
#
# We set the last 50 cars aside for the vocabulary. Like every image, they are first *equalized*:
# their grey levels are spread evenly from black to white, so that a dull day and a bright one look
# much the same.

# %%
settings = PartClassifier()
cars, _ = training_crops()
samples = [equalize(car) for car in cars[-settings.vocabulary_images :]]

# %% [markdown]
# ## Where does a picture change?
#
# A patch of blank door could be anywhere, and a patch on a straight edge could be anywhere along
# that edge. A useful patch changes in *every* direction. To see that, we look at the *gradient*
# $g = (g_x, g_y)$, the rate at which brightness changes across and down, after a slight blur.


# %%
def gradient(image):
    pixels, blur = image.astype(float), settings.derivative_sigma
    gx = gaussian_filter(pixels, blur, order=(0, 1), mode="nearest", truncate=3)
    gy = gaussian_filter(pixels, blur, order=(1, 0), mode="nearest", truncate=3)
    return gx, gy


# %% tags=["hide-input"]
down, across = np.mgrid[-15:16, -15:16]
shapes = {
    "edge": across > 0,
    "corner": (across > -3) & (down > -3),
    "disc": np.hypot(across, down) < 4,
}
drawings = {name: np.where(shape, 220, 40).astype(np.uint8) for name, shape in shapes.items()}
plot_gradients(drawings, [gradient(each) for each in drawings.values()], side=13)
caption("""Three drawings. Below each is one dot for the gradient of every pixel in its square. At
    an edge the dots lie on one line. At a corner or a disc they spread in two directions.""")

# %% [markdown]
# So we want the places where this cloud of dots is both large and round. Its shape is summed up by
# a matrix, the *structure tensor*, in which a bar is the mean over a square of 13 by 13 pixels:
#
# $$
# M = \begin{pmatrix} \overline{g_x^2} & \overline{g_x g_y} \cr
# \overline{g_x g_y} & \overline{g_y^2} \end{pmatrix}.
# $$


# %%
def structure_tensor(image, side=13):
    gx, gy = gradient(image)
    xx, xy, yy = (uniform_filter(each, side) for each in (gx * gx, gx * gy, gy * gy))
    return xx, xy, yy


# %% [markdown]
# The eigenvalues $\lambda_1 \ge \lambda_2$ of $M$ are the cloud's mean squared reach along its
# longest direction and across it. The operator of
# [Förstner and Gülch (1987)](../book/bibliography.md) makes two numbers of them. Their product is
# the determinant and their sum is the trace, so the eigenvalues need never be computed:
#
# $$
# \begin{aligned}
# \text{strength} &= \frac{\lambda_1 \lambda_2}{\lambda_1 + \lambda_2}
# = \frac{\det M}{\operatorname{tr} M}, \cr
# \text{roundness} &= \frac{4 \lambda_1 \lambda_2}{(\lambda_1 + \lambda_2)^2}
# = \frac{4 \det M}{(\operatorname{tr} M)^2}.
# \end{aligned}
# $$


# %%
def strength_and_roundness(image):
    xx, xy, yy = structure_tensor(image)
    determinant, trace = xx * yy - xy**2, xx + yy + 1e-12  # never 0, even in a blank square
    return determinant / trace, 4 * determinant / trace**2


# %% tags=["hide-input"]
def at_centre(drawing):
    xx, xy, yy = (each[15, 15] for each in structure_tensor(drawing))
    smaller, larger = np.linalg.eigvalsh([[xx, xy], [xy, yy]])
    strength, roundness = (each[15, 15] for each in strength_and_roundness(drawing))
    return {
        "larger eigenvalue": larger,
        "smaller": smaller,
        "strength": strength,
        "roundness": roundness,
    }


table(
    {n: at_centre(each) for n, each in drawings.items()}, formats="z.2f", index="At the centre of"
)

# %% [markdown]
# <details><summary>Derivation: why these two formulas, and how Harris's differs</summary>
#
# Move the square by a small step $u$. A pixel with gradient $g$ changes by about $g \cdot u$, so
# the mean squared change is $\overline{(g \cdot u)^2} = u^\top M u$. Among steps of length 1, that
# is greatest along the first eigenvector, where it is $\lambda_1$, and least along the second,
# where it is $\lambda_2$. On an edge $\lambda_2 = 0$: sliding along it changes nothing.
#
# Now try to find this patch again in a noisy picture. Steps that change it by less than the noise
# cannot be told from no step. They fill an ellipse $u^\top M u \le c$, whose squared half axes are
# $c / \lambda_1$ and $c / \lambda_2$. Förstner asks two things of this ellipse of doubt.
#
# **It should be small.** Its squared half axes add up to $c \, (1 / \lambda_1 + 1 / \lambda_2)$.
# Leave out $c$ and take the reciprocal, and you have
# $\lambda_1 \lambda_2 / (\lambda_1 + \lambda_2)$, the strength. It lies between $\lambda_2 / 2$ and
# $\lambda_2$, so it is high only if the *weaker* direction is strong.
#
# **It should be round.** The ratio $r = (\lambda_1 - \lambda_2) / (\lambda_1 + \lambda_2)$ is 0 for
# a circle and 1 for an endless strip. Multiplying out $1 - r^2$ gives
# $4 \lambda_1 \lambda_2 / (\lambda_1 + \lambda_2)^2$, the roundness.
#
# The better-known corner measure of [Harris and Stephens (1988)](../book/bibliography.md) is made
# from the same matrix. It is
# $\det M - k \, (\operatorname{tr} M)^2$, with $k$ usually near 0.05. That equals
# $(\operatorname{tr} M)^2 \, (\text{roundness} / 4 - k)$, so it is positive exactly where roundness
# exceeds $4k$. Harris folds both demands into one number, and Förstner keeps them apart.
#
# </details>
#
# The library's `foerstner` gives the same two numbers at every pixel of a real car. Its `scales`
# are the gradient's blur, and the size and shape of the area for the mean.

# %%
scales = settings.derivative_sigma, settings.integration_sigma, settings.box
np.allclose(strength_and_roundness(samples[0]), foerstner(samples[0], *scales), rtol=1e-3)

# %% [markdown]
# ## Interest points
#
# An *interest point* is a peak of strength among the pixels that are round enough. We measure
# strength against its mean over the image, so that one threshold serves busy and quiet pictures.
#
# A peak is of one of two kinds. At an *intersection*, the edges nearby meet in one place. At the
# *centre of a circle*, the gradients all point to or from one place. `fit_points` tries both by
# least squares, and we move the point to the place that fits better.


# %%
def find_points(image):
    strength, roundness = foerstner(image, *scales)
    strength = strength * (roundness > settings.roundness)
    strength = strength / (strength.mean() + 1e-12)

    margin = settings.patch_size // 2  # a point's patch must fit into the image
    peaks = interest_points(strength, 0, settings.spacing, margin)
    places, circularity = fit_points(image, peaks, *scales)
    last = np.array(image.shape[::-1]) - 1 - margin
    points = np.rint(places).clip(margin, last).astype(int)

    order = np.lexsort((points[:, 1], points[:, 0]))  # from left to right
    return points[order], strength[peaks[:, 1], peaks[:, 0]][order], circularity[order] > 1


# %% [markdown]
# How strong must a point be? The paper says only that its 50 cars yielded 400 patches. We set the
# least strength so that ours do too, and keep that one value for every later image.

# %%
strengths = np.concatenate([find_points(car)[1] for car in samples])
wanted = round(settings.patches_per_image * len(samples))
least_strength = np.sort(strengths)[-wanted - 1]


def strong_patches(image):
    points, strength, is_circle = find_points(image)
    strong = strength > least_strength
    return (
        points[strong],
        is_circle[strong],
        cut_patches(image, points[strong], settings.patch_size),
    )


patches = np.concatenate([strong_patches(car)[2] for car in samples])

# %% tags=["photo", "hide-input"]
plot_interest_points([(car, *strong_patches(car)) for car in samples[:2]])
kinds = np.concatenate([strong_patches(car)[1] for car in samples])
caption(
    "Fig. 1",
    f"""Two of our vocabulary's cars, their interest points, and the patches of
    {settings.patch_size} by {settings.patch_size} pixels around those. Crosses are intersections
    and circles are centres. All {len(samples)} cars have {(~kinds).sum()} intersections and
    {kinds.sum()} centres, which are treated alike from here on.""",
)

# %% tags=["photo", "hide-input"]
plot_mosaic(patches)
caption("Fig. 2", f"All {len(patches)} patches of our {len(samples)} cars, car by car.")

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


# %%
def correlation(p, q):
    p, q = p - p.mean(), q - q.mean()
    return np.sum(p * q) / (np.linalg.norm(p) * np.linalg.norm(q))


# %% [markdown]
# It is 1 for the same pattern at any brightness and contrast, and near 0 for unrelated ones. An
# interest point can be a little off, so the *similarity* of two patches is their best $\rho$ when
# one is shifted by up to 2 pixels each way. We compare the pixels that still overlap.


# %%
def overlap(patch, dx, dy):
    size = len(patch)
    return patch[max(dy, 0) : size + min(dy, 0), max(dx, 0) : size + min(dx, 0)]


def similarity(p, q):
    steps = range(-settings.max_shift, settings.max_shift + 1)
    pairs = [(overlap(p, dx, dy), overlap(q, -dx, -dy)) for dx, dy in product(steps, steps)]
    return max(correlation(*pair) for pair in pairs)


# %% tags=["hide-input"]
point = strong_patches(samples[0])[0][0]
original, near, far = cut_patches(samples[0], point + np.array([[0, 0], [2, 0], [5, 0]]))
copies = {
    "itself": original,
    "half the contrast": original / 2,
    "moved 2 pixels": near,
    "moved 5 pixels": far,
    "black for white": 255 - original,
}
measures = {"correlation": correlation, "similarity": similarity}
table(
    {name: {key: f(original, q) for key, f in measures.items()} for name, q in copies.items()},
    index="One patch, compared with",
)

# %% [markdown]
# `patch_similarity` does this for all pairs at once, to three decimals.

# %%
similarities = patch_similarity(patches, patches, settings.max_shift)
np.allclose(similarities[0], [similarity(patches[0], q) for q in patches], atol=1e-3)

# %% [markdown]
# ## From patches to parts
#
# Every patch starts as a *cluster* of its own. The two most similar clusters are merged, again and
# again, for as long as their similarity exceeds a threshold, 0.80 in the paper. The similarity of
# two clusters is the average over all pairs of their patches, which is why this is called
# *average-link* clustering:
#
# $$
# \begin{aligned}
# &\text{similarity}(C_1, C_2) = \cr
# &\quad \frac{1}{|C_1|\,|C_2|} \sum_{p_1 \in C_1} \sum_{p_2 \in C_2} \text{similarity}(p_1, p_2).
# \end{aligned}
# $$


# %%
def cluster_similarity(first, second, similarities):
    total = sum(similarities[p1, p2] for p1 in first for p2 in second)
    return total / (len(first) * len(second))


# %% [markdown]
# ### Your turn: merge the clusters
#
# Write that loop. A cluster can be a list of patch numbers. Return the sizes of the clusters that
# remain, largest first. The check compares your function with the library's `build_vocabulary`.


# %%
def cluster_sizes(similarities, threshold):
    raise NotImplementedError


chain = np.array([[1, 0.9, 0.6], [0.9, 1, 0.85], [0.6, 0.85, 1]])
cases = {
    "three patches, no two of which are similar enough": (chain, 0.95),
    "a third patch that is like only one of a pair": (chain, 0.8),
    "a third patch that is like a pair on average": (chain, 0.7),
    "forty real patches": (similarities[:40, :40], 0.6),
}
check(cluster_sizes, lambda *given: build_vocabulary(*given)[1], cases)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# from itertools import combinations
#
#
# def cluster_sizes(similarities, threshold):
#     clusters = [[patch] for patch in range(len(similarities))]
#     while len(clusters) > 1:
#         pairs = combinations(clusters, 2)
#         first, second = max(pairs, key=lambda pair: cluster_similarity(*pair, similarities))
#         if cluster_similarity(first, second, similarities) <= threshold:
#             break
#         clusters.remove(second)
#         first.extend(second)
#     return sorted(map(len, clusters), reverse=True)
# ```
#
# </details>
#
# `build_vocabulary` returns the patches' numbers, part by part, and the size of each part.

# %%
members, sizes = build_vocabulary(similarities, settings.cluster_threshold)
parts = np.split(patches[members], sizes.cumsum()[:-1])

# %% [markdown]
# If the merging went on to the end, it would build a tree, the *dendrogram*. The threshold is a cut
# through that tree, and every branch that hangs below the cut is one part.

# %% tags=["hide-input"]
plot_tree(similarities, settings.cluster_threshold)
caption(f"""The dendrogram of our {len(patches)} patches. The {len(patches) - len(parts)} merges
    below the cut, drawn dark, leave {len(parts)} parts. Of these, {(sizes == 1).sum()} are a single
    patch.""")

# %% tags=["photo", "hide-input"]
plot_clusters(parts[:8])
caption("Fig. 3", f"Our eight largest parts, which hold from {sizes[7]} to {sizes[0]} patches.")

# %% [markdown]
# The large parts are what recurs from car to car, above all wheels. A part keeps all of its
# patches, not their average, and so remembers several ways in which it can look. Some small parts
# are scenery that happened to stand behind a car. Nothing is thrown away here: the classifier will
# learn which parts to trust.
#
# We can now test the first of the paper's claims. No step so far has used chance, so every run
# gives the same value, and it agrees only if it is within a twentieth of theirs.

# %% tags=["hide-input"]
claim("part_count", exact(len(parts)))

# %% tags=["hide-input"]
say(f"""Our patches merge {"less" if len(parts) > PAPER["parts"] else "more"} readily than the
    paper's did. The count depends on which cars were used and on where exactly the operator puts
    its points, and the paper gives neither.""")

# %% [markdown]
# ## The first stage is done
#
# We found points by their strength and roundness, compared their patches by correlation, and merged
# similar patches into parts. A `PartClassifier` does the same in `find_points` and
# `fit_vocabulary`, which the next chapters call.

# %%
library = settings.untrained()
library.fit_vocabulary([library.find_points(car) for car in samples], extras=[])
np.array_equal(library.patches_, patches[members]) and np.array_equal(library.sizes_, sizes)

# %% [markdown]
# ## Things to try
#
# **1.** Start from `settings = PartClassifier(cluster_threshold=0.6)` and run the chapter again.
# What is gained, and what is lost?
#
# <details><summary>Answer</summary>
#
# ```python
# print(len(build_vocabulary(similarities, 0.6)[1]), "parts")
# ```
#
# There are far fewer parts, so each will turn up in more training crops and be easier to learn.
# But the rows of Fig. 3 now mix patches that show different things, which the classifier can no
# longer tell apart. [Fig. 11](07_results.ipynb) measures the balance.
#
# </details>
#
# **2.** Will a dark window in a white car join the same part as a bright window in a black car?
#
# <details><summary>Answer</summary>
#
# No. Exchanging black and white turns a correlation of 1 into −1, as the table of copies shows.
# The vocabulary needs separate parts for light and dark cars.
#
# </details>
#
# Next: [Describing a window by its parts](03_representation.ipynb).
