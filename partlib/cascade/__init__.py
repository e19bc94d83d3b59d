"""Our own detector: a global template proposes, and local parts verify. The only tuned code."""

from partlib.cascade.classifier import CascadeClassifier
from partlib.cascade.linear import Readout
