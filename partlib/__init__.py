"""Part-based object detection: train a detector, run it, and score what it finds."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from partlib.base.boxes import Detections
    from partlib.base.errors import PartlibError
    from partlib.base.images import read_image
    from partlib.base.scenes import Scene
    from partlib.detectors.detector import Detector, load_model
    from partlib.evaluation.matching import evaluate

__all__ = [
    "Detections",
    "Detector",
    "PartlibError",
    "Scene",
    "evaluate",
    "load_model",
    "read_image",
]

_HOMES = {
    "Detections": "base.boxes",
    "Detector": "detectors.detector",
    "PartlibError": "base.errors",
    "Scene": "base.scenes",
    "evaluate": "evaluation.matching",
    "load_model": "detectors.detector",
    "read_image": "base.images",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `partlib --help` does not wait for NumPy and Numba.
    if name not in _HOMES:
        raise AttributeError(f"module 'partlib' has no attribute {name!r}")
    return getattr(import_module(f"partlib.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
