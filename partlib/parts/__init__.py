"""The part-based classifier of Agarwal, Awan and Roth (2004), and that paper's two baselines.

Read in the paper's order: `points` (§2.1), `vocabulary` (§2.1, §2.2.1), `features` (§2.2.2),
`snow` (§2.3) and `activation` (§2.4). `classifier` puts them together.
"""

from partlib.parts.activation import PartMap, window_sums
from partlib.parts.baselines import NeighbourClassifier, PixelClassifier
from partlib.parts.classifier import PartClassifier, Points
from partlib.parts.features import NO_RELATION, decode_feature, relation, window_features
from partlib.parts.points import cut_patches, fit_points, foerstner, interest_points
from partlib.parts.snow import Snow, winnow
from partlib.parts.vocabulary import NO_PART, build_vocabulary, match_parts, patch_similarity
