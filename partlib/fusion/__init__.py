"""The global classifier of Garg, Agarwal and Huang (2002), and its fusion with the local one.

Read in the paper's order: `ica` (§2.1), `boosting` (§2.2) and `combiner` (§4.2). `classifier`
puts them together.
"""

from partlib.fusion.boosting import (
    adaboost,
    crossing,
    fit_gaussians,
    gaussian_rules,
    stump_rules,
    vote,
)
from partlib.fusion.classifier import FusionClassifier, IcaClassifier, fuse
from partlib.fusion.combiner import Combiner, FixedRule, perceptron, polynomial_terms
from partlib.fusion.ica import basis_images, independent_components, principal_components
