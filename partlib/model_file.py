"""A fitted estimator as one `.npz` file: arrays, and a JSON tree that says where each belongs."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import fields
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np

from partlib.arrays import Bools, Floats, Gray, Ints, Shape
from partlib.errors import PartlibError
from partlib.estimator import Estimator
from partlib.io.files import StrPath, replacing
from partlib.methods import MODEL_CLASSES, model_class

FORMAT_VERSION = 2
MAX_UNPACKED_BYTES = 1 << 30
_HEADER = "partlib_model"
# For each annotation, the NumPy kinds that a stored value may have.
_KINDS = {
    Floats: "f",
    Ints: "i",
    Gray: "u",
    Bools: "b",
    Shape: "i",
    float: "fi",
    int: "i",
    bool: "b",
}

# Format 1 kept some parameters in classes of their own, which are now part of their owner.
_MERGED = {"Forstner", "Vocabulary", "Relations", "Basis", "AdaBoost", "PartFilters"}
_RENAMED = {"Basis.kind": "basis", "AdaBoost.features_": "chosen_", "PartFilters.count": "parts"}
_RENAMED |= {"CascadeClassifier.wear": "degrade", "Vocabulary.starts_": "sizes_"}
_DROPPED = {"Basis.random_state", "Basis.converged_", "AdaBoost.errors_"}
_DROPPED |= {"PartClassifier.relation_table_", "CascadeClassifier.step"}
# Its part detector had one reading of the paper on points that are now parameters.
_FORMAT_1_READING = {"box": False, "significance": 1.0, "relative_strength": False}
_FORMAT_1_READING |= {"shifts": "overlap", "order": "shuffled"}
_FORMAT_1_READING |= {"seen_parts_only": False, "fixed_neighbourhood": False}

Kind = TypeVar("Kind", bound=Estimator)


def write_model(estimator: Estimator, path: StrPath) -> None:
    """Save parameters and learned attributes. An existing file survives a failure."""
    arrays: dict[str, Any] = {}
    header = {"version": FORMAT_VERSION, "model": _encode(estimator, "model", arrays)}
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
        tree = (
            _from_format_1(header["model"], arrays) if header["version"] == 1 else header["model"]
        )
        model = _decode(tree, arrays)
        if not isinstance(model, kind):
            raise TypeError
        _check(model)
        return model
    except OSError as error:
        raise PartlibError(f"{path}: cannot read the model: {error.strerror or error}") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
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
    if not any(name in names for names in MODEL_CLASSES.values()) or type(value) is not model_class(
        name
    ):
        raise PartlibError(f"a model file holds only partlib's own classes; pickle your {name}")
    names = [each.name for each in fields(value) if each.name in vars(value)]
    stored = {name: _encode(getattr(value, name), f"{place}.{name}", arrays) for name in names}
    return {"class": type(value).__name__, "fields": stored}


def _decode(node: Any, arrays: Mapping[str, Any]) -> Any:
    if isinstance(node, list):
        return tuple(_decode(item, arrays) for item in node)
    if not isinstance(node, dict):
        return node
    if "array" in node:
        return arrays[node["array"]]
    values = {name: _decode(item, arrays) for name, item in node["fields"].items()}
    results = {name: values.pop(name) for name in [*values] if name.endswith("_")}
    estimator = model_class(node["class"])(**values)
    vars(estimator).update(results)
    return estimator


def _check(estimator: Estimator) -> None:
    """Refuse a value that training could not have given, before any compiled loop meets it."""
    owner = type(estimator).__name__
    for each in fields(estimator):
        value, kinds = getattr(estimator, each.name), _KINDS.get(each.type)
        if kinds and not (np.asarray(value).dtype.kind in kinds and np.isfinite(value).all()):
            raise PartlibError(f"the model is damaged: {owner}.{each.name} holds the wrong values")
        if each.type is Shape and (len(value) != 2 or min(value) < 1):
            raise PartlibError(f"the model is damaged: {owner}.{each.name} is {value}")
        for inner in value if isinstance(value, tuple) else [value]:
            if isinstance(inner, Estimator) and not each.init:
                _check(inner)
    for name, shape in estimator.shapes().items():
        found = attrgetter(name)(estimator).shape
        if len(found) != len(shape) or any(
            n not in (m, -1) for m, n in zip(found, shape, strict=True)
        ):
            raise PartlibError(f"the model is damaged: {owner}.{name} has the shape {found}")


def _from_format_1(node: Any, arrays: dict[str, Any]) -> Any:
    if isinstance(node, list):
        return [_from_format_1(item, arrays) for item in node]
    if not isinstance(node, dict) or "array" in node:
        return node
    values = {}
    for name, old in node["fields"].items():
        value, key = _from_format_1(old, arrays), f"{node['class']}.{name}"
        if key == "Vocabulary.starts_":
            arrays[value["array"]] = np.diff(arrays[value["array"]])
        if isinstance(value, dict) and value.get("class") in _MERGED:
            values |= value["fields"]
        elif key not in _DROPPED:
            values[_RENAMED.get(key, name)] = value
    if node["class"] == "PartClassifier":
        values |= _FORMAT_1_READING
        if "sizes_" in values:
            values["searched_"] = {"array": values["sizes_"]["array"] + ".searched"}
            arrays[values["searched_"]["array"]] = arrays[values["sizes_"]["array"]] > 0
    return {"class": node["class"], "fields": values}
