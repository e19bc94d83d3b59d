"""Our own detector: global templates propose, and local parts verify. The only tuned code."""

from partlib.cascade.augmentation import degrade, from_crops
from partlib.cascade.channels import cell_channels
from partlib.cascade.classifier import CascadeClassifier
from partlib.cascade.filters import describe
from partlib.cascade.learning import learn_verifier
from partlib.cascade.network import Network
from partlib.cascade.template import Layout, peaks
