"""Our own detector: a global template proposes, and local parts verify. The only tuned code."""

from partlib.cascade.augmentation import degrade, from_crops
from partlib.cascade.channels import cell_channels
from partlib.cascade.classifier import CascadeClassifier
from partlib.cascade.filters import window_blocks
from partlib.cascade.learning import learn_proposer
from partlib.cascade.linear import Readout, support_vector_machine
from partlib.cascade.template import peaks
