"""Detections against the truth: matching, counts and curves."""

from partlib.evaluation.criteria import UNACCEPTED, Criterion, Ellipse, Ellipsoid, Overlap
from partlib.evaluation.curves import Counts, Curve
from partlib.evaluation.matching import FALSE, IGNORED, Evaluation, evaluate, match
