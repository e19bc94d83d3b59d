"""A fitted estimator as one `.npz` file: arrays, and a JSON tree that says where each belongs."""

import json
import zipfile
import zlib
from dataclasses import fields
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np

from partlib import cascade, fusion, parts
from partlib.arrays import Bools, Floats, Gray, Ints, Weights
from partlib.errors import PartlibError
from partlib.estimator import Estimator, is_of_type
from partlib.io.files import StrPath, replacing
from partlib.migration import upgraded
from partlib.sizes import SizePrior
from partlib.validation import Validation

_CLASSES: list[Any] = [Validation, SizePrior, cascade.CascadeClassifier, cascade.Network]
_CLASSES += [parts.PartClassifier, parts.PixelClassifier, parts.NeighbourClassifier, parts.Snow]
_CLASSES += [fusion.FusionClassifier, fusion.IcaClassifier, fusion.Combiner, fusion.FixedRule]
MODEL_CLASSES = {kind.__name__: kind for kind in _CLASSES}
"""The one table of what a model file may hold, besides the estimator at its top."""

FORMAT_VERSION = 3
MAX_UNPACKED_BYTES = 1 << 30
_HEADER = "partlib_model"
_POSITIVE = {"typical_", "match_fraction", "distance_step", "least_width_", "picture_"}
_DTYPES = {Floats: ("f4", "f8"), Ints: ("i4", "i8"), Gray: ("u1",), Bools: ("?",), Weights: ("i1",)}

Kind = TypeVar("Kind", bound=Estimator)


def write_model(estimator: Estimator, path: StrPath) -> None:
    """Save parameters and learned attributes. An existing file survives a failure."""
    arrays: dict[str, Any] = {}
    header = {"version": FORMAT_VERSION, "model": _encode(estimator, "model", arrays)}
    _check(estimator)
    arrays[_HEADER] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, **arrays)


def read_model(path: StrPath, kind: type[Kind]) -> Kind:
    """Load what `write_model` saved. Only partlib's own classes are built; nothing is unpickled."""
    try:
        with open(path, "rb") as file, np.lib.npyio.NpzFile(file) as stored:  # noqa: PTH123
            assert stored.zip is not None
            if sum(entry.file_size for entry in stored.zip.infolist()) > MAX_UNPACKED_BYTES:
                raise PartlibError("too large for a partlib model: it unpacks to over 1 GB")
            arrays = dict(stored)
        header = json.loads(arrays[_HEADER].tobytes())
        if header["version"] > FORMAT_VERSION:
            raise PartlibError(
                f"model format {header['version']} is from a newer partlib, and this one "
                f"reads up to {FORMAT_VERSION}; upgrade partlib"
            )
        tree = upgraded(header["model"], arrays, header["version"])
        model = _decode(tree, arrays, MODEL_CLASSES | {kind.__name__: kind})
        if not isinstance(model, kind):
            raise TypeError
        _check(model)
        return model
    except OSError as error:
        raise PartlibError(f"{path}: cannot read the model: {error.strerror or error}") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, MemoryError) as error:
        raise PartlibError(f"{path}: not a partlib model, or cut off or damaged") from error
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        cause = error if type(error) is PartlibError else "not a partlib model"
        raise PartlibError(f"{path}: {cause}") from error


def _encode(value: Any, place: str, arrays: dict[str, Any]) -> Any:
    if isinstance(value, np.ndarray):
        arrays[place] = value
        return {"array": place}
    if isinstance(value, list | tuple):
        return [_encode(item, f"{place}.{index}", arrays) for index, item in enumerate(value)]
    if value is None or np.isscalar(value):
        return np.asarray(value).item()
    name = type(value).__name__
    if place != "model" and MODEL_CLASSES.get(name) is not type(value):
        raise PartlibError(f"a model file cannot hold your own {name}; use pickle instead of save")
    keys = [each.name for each in fields(value) if each.name in vars(value)]
    stored = {key: _encode(getattr(value, key), f"{place}.{key}", arrays) for key in keys}
    return {"class": name, "fields": stored}


def _decode(node: Any, arrays: dict[str, Any], classes: dict[str, Any]) -> Any:
    if isinstance(node, list):
        return tuple(_decode(item, arrays, classes) for item in node)
    if not isinstance(node, dict):
        return node
    if "array" in node:
        return arrays[node["array"]]
    values = {name: _decode(item, arrays, classes) for name, item in node["fields"].items()}
    if (kind := classes.get(node["class"])) is None:
        raise PartlibError(f"the model needs {node['class']!r}, which this partlib does not have")
    results = {f.name: values.pop(f.name) for f in fields(kind) if not f.init and f.name in values}
    estimator = kind(**values)
    vars(estimator).update(results)
    return estimator


def _check(estimator: Estimator) -> None:
    """Refuse a value that training could not have given, before any compiled loop meets it."""
    damaged = f"the model is damaged: {type(estimator).__name__}"
    for each in fields(estimator):
        value = getattr(estimator, each.name)
        if not _is_sound(value, each.type) or (each.name in _POSITIVE and value <= 0):
            raise PartlibError(f"{damaged}.{each.name} holds the wrong values")
        for inner in value if isinstance(value, tuple) else [value]:
            if isinstance(inner, Estimator) and not each.init:
                _check(inner)
    for name, shape in estimator.shapes().items():
        found = attrgetter(name)(estimator).shape
        pairs = zip(found, shape, strict=False)
        if len(found) != len(shape) or any(wanted not in (side, -1) for side, wanted in pairs):
            raise PartlibError(f"{damaged}.{name} has the shape {found}")


def _is_sound(value: Any, annotation: Any) -> bool:
    if annotation in _DTYPES:
        is_array = isinstance(value, np.ndarray) and value.dtype in _DTYPES[annotation]
        return is_array and bool(np.isfinite(value).all())
    if annotation is int:  # a count, a size or a seed
        return is_of_type(value, int) and value >= 0
    return is_of_type(value, annotation) and (annotation is not float or np.isfinite(value))
