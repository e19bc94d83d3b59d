"""Part-based object detection: train a detector, run it, and score what it finds."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from partlib.batch import detect_files
    from partlib.boxes import Detections
    from partlib.cascade import CascadeClassifier
    from partlib.cascade.explanation import explain
    from partlib.classifier import Classifier, SklearnClassifier, WindowClassifier
    from partlib.detector import Detector, load_model
    from partlib.errors import PartlibError
    from partlib.evaluation.matching import evaluate
    from partlib.fusion import FusionClassifier, IcaClassifier
    from partlib.io.found import read_detections
    from partlib.io.labels import Labels, read_labels
    from partlib.io.pictures import read_image
    from partlib.parts import PartClassifier
    from partlib.scenes import Scene

__all__ = [
    "CascadeClassifier",
    "Classifier",
    "Detections",
    "Detector",
    "FusionClassifier",
    "IcaClassifier",
    "Labels",
    "PartClassifier",
    "PartlibError",
    "Scene",
    "SklearnClassifier",
    "WindowClassifier",
    "detect_files",
    "evaluate",
    "explain",
    "load_model",
    "read_detections",
    "read_image",
    "read_labels",
]

_HOMES = {
    "CascadeClassifier": "cascade",
    "Classifier": "classifier",
    "SklearnClassifier": "classifier",
    "WindowClassifier": "classifier",
    "FusionClassifier": "fusion",
    "IcaClassifier": "fusion",
    "PartClassifier": "parts",
    "Detections": "boxes",
    "Detector": "detector",
    "PartlibError": "errors",
    "Scene": "scenes",
    "evaluate": "evaluation.matching",
    "explain": "cascade.explanation",
    "load_model": "detector",
    "read_image": "io.pictures",
    "Labels": "io.labels",
    "read_labels": "io.labels",
    "read_detections": "io.found",
    "detect_files": "batch",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `partlib --help` does not wait for NumPy and Numba.
    if name not in _HOMES:
        raise AttributeError(f"module 'partlib' has no attribute {name!r}")
    return getattr(import_module(f"partlib.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
