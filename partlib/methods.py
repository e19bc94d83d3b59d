"""The one table of classes that a method's name, or a model file, can stand for.

They are named and not imported, so that `partlib --help` starts at once.
"""

from importlib import import_module
from typing import Any

from partlib.errors import PartlibError

DEFAULT_METHOD = "cascade"
METHODS = {
    "cascade": "CascadeClassifier",
    "parts": "PartClassifier",
    "ica": "IcaClassifier",
    "fusion": "FusionClassifier",
}
MODEL_CLASSES = {
    "partlib.detector": ("Detector",),
    "partlib.validation": ("Validation",),
    "partlib.cascade": ("CascadeClassifier",),
    "partlib.cascade.linear": ("Readout",),
    "partlib.parts": ("PartClassifier", "PixelClassifier", "NeighbourClassifier", "Snow"),
    "partlib.fusion": ("FusionClassifier", "IcaClassifier", "Combiner", "FixedRule"),
}


def model_class(name: str) -> Any:
    """Partlib's own class of this name."""
    for module, names in MODEL_CLASSES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise PartlibError(f"the model needs {name!r}, which this partlib does not have")
