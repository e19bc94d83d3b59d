# %% [markdown]
# # The problem, the data and the detector (§1)
#
# Where in a photograph are the cars?
# [Agarwal, Awan and Roth (2004)](../book/bibliography.md) answer by looking for small,
# characteristic *parts*, such as a wheel or the corner of a window, in the right arrangement.
# Nobody tells their system what the parts are: it collects them from examples.
#
# This chapter states the problem and shows where we are going. In the next four you build the
# detector yourself, from the pixels up. A heading marked § follows the paper's section of that
# number, and a numbered figure, table or equation is our version of theirs.

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np

from partbook.experiments import run
from partbook.figures import (
    draw_boxes,
    panels,
    plot_curves,
    plot_idea,
    plot_image,
    plot_mosaic,
    plot_stages,
    use_style,
)
from partbook.published import PAPER, published_table
from partbook.text import caption, front_picture
from partlib import Detector, load_model, show
from partlib.datasets import database_folder, single_scale, training_crops

use_style()

# %% [markdown]
# ## Detection is not classification (§1.2)
#
# A *classifier* looks at one picture and says yes or no. A *detector* is given a scene and must
# list where the objects are, each exactly once. It can miss an object, report one that is not
# there, or report the same one twice.
#
# The car database of the University of Illinois (UIUC) has material for both. For learning there
# are *crops*, grey pictures 100 pixels wide and 40 high. A *positive* crop frames the side of a
# car, and a *negative* one shows anything else. For testing there are whole scenes. In *test set I*
# the cars are about as large as in the crops. In *test set II*, which we meet later, their size
# varies.

# %%
cars, others = training_crops()
set_i = single_scale()
scene, truth = set_i.images[22], set_i.truth[22]

# %% tags=["photo", "hide-input"]
plot_mosaic(np.concatenate([cars[::55], others[::50]]), columns=5)
caption(f"Ten of the {len(cars)} positive crops, above ten of the {len(others)} negative ones.")

# %% [markdown]
# The crops show the difficulty. Two cars may differ in shape, paint, lighting and background, and
# so in nearly every pixel. A detector must overlook all that, and still tell a car from a fence.
#
# The plainest way from a classifier to a detector is to slide a crop-sized *window* over the scene
# and ask about every position. That is a great many questions, and nearly always the answer is no.

# %% tags=["photo", "hide-input"]
draw_boxes(plot_image(scene), truth)
places = np.prod(np.subtract(scene.shape, cars.shape[1:]) + 1)
caption(f"""A scene of test set I, with the true window that the database's authors marked.
    A window fits into it in {places:,} places.""")

# %% [markdown]
# ## The detector from end to end
#
# Here is the paper's whole method as the library offers it. `fit` learns from the crops. `detect`
# takes a scene and the range of car widths to look for. It returns boxes, each with a score from
# 0 to 1, and leaves out those that score less than the *threshold*.

# %% tags=["slow"]
detector = Detector(method="parts", threshold=0.85).fit(cars, others)
found = detector.detect(scene, widths=(100, 100))

# %% [markdown]
# Inside `detect`, four things happen. The detector picks out *interest points*, where the picture
# changes in more than one direction. It keeps those whose surroundings resemble a part that it has
# learned. It gives each window an *activation*, its confidence that the parts in that window make
# a car. And it reports the peaks.

# %% tags=["photo", "hide-input"]
plot_idea(detector.classifier_, scene, found.xyxy)
front_picture("""How the part detector finds cars. Small patches at a scene's interest points are
    matched with parts that it collected from examples. A window whose parts are arranged as in a
    car is bright in the map, and each peak of the map becomes a box.""")

# %% [markdown]
# We picked a scene that it gets right, which proves little. So we search all of test set I.
# *Recall* is the share of the cars that are found, and *precision* is the share of the detections
# that are cars. A lower threshold finds more cars and also makes more false detections, so varying
# it traces a curve. The curve is drawn against 1 − precision, the share of detections that are
# false. Perfection is the top left corner.

# %% tags=["slow"]
result = run(detector, set_i)

# %% tags=["hide-input"]
theirs, usual = published_table("Table 2"), PAPER["gallery_threshold_i"]
plot_curves({"part detector": result}, {"part detector": theirs}, ax=panels(1, 1, (1, 2))[0])
counts = result.evaluation.at(usual)
caption(f"""One training run of our detector on test set I, with the paper's results as points. At a
    threshold of {usual} ours finds {counts.correct} of the {counts.objects} cars and makes
    {counts.false} false detections. The paper's found {theirs["correct"][usual]} and made
    {theirs["false"][usual]}.""")

# %% [markdown]
# ## Your own picture
#
# Put the path of any picture in `file` and run the cell. On the left is the paper's detector, as we
# just trained it. On the right is the one that comes with the library, a later design that
# [has its own chapter](30_cascade.ipynb). With no `widths`, each searches every size from its
# smallest upwards. Both know cars only from the side.

# %% tags=["photo", "slow"]
file = database_folder() / "TestImages" / "test-7.pgm"

left, right = panels(1, 2, (2, 3))
show(file, detector.detect(file), ax=left).set_title("the paper's detector")
show(file, load_model().detect(file), ax=right).set_title("the bundled detector")
plt.show()

# %% [markdown]
# Expect false boxes from the paper's detector, and more of them in a large photograph: every
# further size and place that it searches is another chance to be wrong.
#
# ## The four stages (§1.3)
#
# The next four chapters build one stage each: the [vocabulary](02_vocabulary.ipynb), the
# [representation](03_representation.ipynb), the [classifier](04_learning.ipynb) and the
# [search](05_search.ipynb).

# %% tags=["hide-input"]
plot_stages(
    {
        "Vocabulary": ("a few cars", "cut out patches,\ngroup similar ones", "parts"),
        "Representation": ("any window", "find parts, note\nhow pairs lie", "a list of features"),
        "Classifier": ("labelled crops", "learn a weight\nfor each feature", "an activation"),
        "Search": ("a scene", "slide the window,\npick the peaks", "detections"),
    }
)
caption("The four stages. Each takes what stands above it, and uses the stage to its left.")

# %% [markdown]
# Nothing in these stages is particular to cars. They ask only that the object have recognizable
# parts which keep their places, as a face does and a cat does not.
#
# ## Why parts? (§1.1)
#
# A wheel varies less than a whole car does. If a tree hides one wheel, the other is still there.
# And a few hundred parts can be combined into far more cars than anyone could photograph.
#
# The idea comes from the study of biological vision.
# [Biederman (1987)](../book/bibliography.md) argued that people recognize an object as an
# arrangement of a few simple components, which explains why we still know it when much of it is
# hidden. The paper also cites recordings from the temporal cortex of monkeys, where some cells
# respond to one part of an object alone. It takes only the idea from this work, and does not claim
# to model the brain.
#
# A learned detector is a choice of *features*, the things that are measured in a window, and a
# choice of learner. By 2004 there were four families of features. The works named here are in the
# [bibliography](../book/bibliography.md).
#
# - **The pixels themselves** (Rowley et al., 1998; Osuna et al., 1997). Nothing is thrown away, but
#   the learner must find out from examples that a shifted or darker object is still the same one.
# - **A transform of the whole window** (Turk and Pentland, 1991; Moghaddam and Pentland, 1995). The
#   window is written as a blend of a few typical pictures. That is compact, but each number depends
#   on every pixel, so hiding one corner changes them all.
# - **Generic local patterns:** edge fragments (Amit and Geman, 1999), wavelets (Papageorgiou and
#   Poggio, 2000) or differences between rectangles (Viola and Jones, 2001). These are cheap and
#   suit any object, but each says little, so many are needed.
# - **Parts of the object itself.** Each says a great deal, and a window holds only a few. The
#   difficulty is where to get them.
#
# Mohan et al. (2001) found people by their heads, arms and legs, which someone had to define and
# cut out by hand. Ullman et al. (2002) let the computer choose the most informative fragments, of
# any size, but the search was so costly that it needed a person's guidance. Weber et al. (2000)
# gathered parts cheaply at interest points, and modelled the positions of a few of them with
# probabilities. A model of so few parts has trouble with an object that varies much.
#
# The paper borrows Weber's way of gathering, but keeps hundreds of parts and lets a learner weigh
# them. Earlier learners ranged from nearest neighbours to neural networks (LeCun et al., 1999) and
# probability models (Schneiderman and Kanade, 2000). The paper's is merely a weighted sum, which
# had already found faces from raw pixels (Yang et al., 2000). Its bet is that with good features, a
# simple learner is enough.
#
# ## How we judge the paper
#
# Training involves chance, so we repeat it with twenty *seeds*, each of which fixes the random
# draws. A published number is compared with the *spread* of those single runs, and is *near* ours
# if the gap is within a twentieth of it. A claimed effect, such as "relations help", is judged by
# an *interval* that allows for other test images too. Each claim then gets one of four verdicts,
# *replicated*, *not replicated*, *too close to call* or *cannot be tested*, by rules that
# [the chapter on evaluation](06_evaluation.ipynb) explains.
#
# [The report](../book/report.md) collects the verdicts. A picture of one run, like those above,
# uses seed 0.
#
# ## Things to try
#
# Call `detector.detect` on the first scene with `widths=(200, 200)`. Can it still frame the car?
#
# <details><summary>Answer</summary>
#
# ```python
# show(scene, detector.detect(scene, widths=(200, 200), threshold=0));
# ```
#
# No. It halves the scene to look for cars twice as wide, so any box that it reports is too large.
# The classifier knows one size only, and other sizes are found by resizing the scene.
#
# </details>
#
# Next: [A vocabulary of parts](02_vocabulary.ipynb).
