"""Part-based object detection: train a detector, run it, and score what it finds."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from partlib.base.boxes import Detections
    from partlib.base.errors import PartlibError
    from partlib.base.images import read_image
    from partlib.base.scenes import Scene
    from partlib.batch.running import detect_files
    from partlib.detectors.detector import Detector, load_model
    from partlib.evaluation.matching import evaluate
    from partlib.formats.found import read_detections
    from partlib.formats.labels import Labels, read_labels
    from partlib.plots.explanation import explain

__all__ = [
    "Detections",
    "Detector",
    "Labels",
    "PartlibError",
    "Scene",
    "detect_files",
    "evaluate",
    "explain",
    "load_model",
    "read_detections",
    "read_image",
    "read_labels",
]

_HOMES = {
    "Detections": "base.boxes",
    "Detector": "detectors.detector",
    "PartlibError": "base.errors",
    "Scene": "base.scenes",
    "evaluate": "evaluation.matching",
    "explain": "plots.explanation",
    "load_model": "detectors.detector",
    "read_image": "base.images",
    "Labels": "formats.labels",
    "read_labels": "formats.labels",
    "read_detections": "formats.found",
    "detect_files": "batch.running",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `partlib --help` does not wait for NumPy and Numba.
    if name not in _HOMES:
        raise AttributeError(f"module 'partlib' has no attribute {name!r}")
    return getattr(import_module(f"partlib.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
