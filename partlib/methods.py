"""The classifiers that `partlib train --method` offers and that model files may name."""

from importlib import import_module
from typing import TYPE_CHECKING

from partlib.errors import PartlibError

if TYPE_CHECKING:
    from partlib.classifiers.protocol import Classifier

# By name, so that the command line can list them without importing them.
METHODS = {
    "cascade": "cascade.classifier.CascadeClassifier",
    "parts": "parts.classifier.PartClassifier",
    "ica": "ica.classifier.IcaClassifier",
    "fusion": "fusion.FusionClassifier",
}
DEFAULT_METHOD = "cascade"


def classifier_class(method: str) -> "type[Classifier]":
    """The class that a method's name stands for."""
    if method not in METHODS:
        raise PartlibError(f"unknown method {method!r}; choose from {', '.join(METHODS)}")
    module, _, name = METHODS[method].rpartition(".")
    return getattr(import_module(f"partlib.classifiers.{module}"), name)
