"""A fitted estimator as one `.npz` file: arrays, and a JSON tree that says where each belongs."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

import numpy as np

from partlib.errors import PartlibError
from partlib.estimator import Estimator
from partlib.io.files import StrPath, replacing
from partlib.methods import METHODS, classifier_class

FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 1 << 30
_HEADER = "partlib_model"

Kind = TypeVar("Kind", bound=Estimator)


def write_model(estimator: Estimator, path: StrPath) -> None:
    """Save parameters and learned attributes. An existing file survives a failure."""
    arrays: dict[str, Any] = {}
    header = {"version": FORMAT_VERSION, "model": _encode(estimator, "model", arrays)}
    arrays[_HEADER] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)


def read_model(path: StrPath, kind: type[Kind]) -> Kind:
    """Load what `write_model` saved. Only estimator classes are built, and nothing is unpickled."""
    try:
        with open(path, "rb") as file, np.lib.npyio.NpzFile(file) as arrays:  # noqa: PTH123
            assert arrays.zip is not None
            if sum(entry.file_size for entry in arrays.zip.infolist()) > MAX_UNPACKED_BYTES:
                raise PartlibError("too large for a partlib model: it unpacks to over 1 GB")
            header = json.loads(arrays[_HEADER].tobytes())
            if header["version"] > FORMAT_VERSION:
                raise PartlibError(
                    f"model format {header['version']} is from a newer partlib, and this one "
                    f"reads up to {FORMAT_VERSION}; upgrade partlib"
                )
            for method in METHODS:
                classifier_class(method)
            model = _decode(header["model"], arrays, {k.__name__: k for k in _family(Estimator)})
            if not isinstance(model, kind) or not _is_fitted(model):
                raise TypeError
            return model
    except PartlibError as error:
        raise PartlibError(f"{path}: {error}") from None
    except OSError as error:
        raise PartlibError(f"{path}: cannot read the model: {error.strerror or error}") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise PartlibError(f"{path}: not a partlib model, or cut off or damaged") from error
    except (KeyError, TypeError, ValueError) as error:
        raise PartlibError(f"{path}: not a partlib model") from error


def _family(kind: type[Estimator]) -> Iterator[type[Estimator]]:
    for child in kind.__subclasses__():
        yield child
        yield from _family(child)


def _is_fitted(estimator: Estimator) -> bool:
    return all(hasattr(estimator, name) for name in estimator.learned_names())


def _encode(value: Any, place: str, arrays: dict[str, Any]) -> Any:
    if isinstance(value, Estimator):
        names = [*value.get_params(), *(value.learned_names() if _is_fitted(value) else [])]
        fields = {name: _encode(getattr(value, name), f"{place}.{name}", arrays) for name in names}
        return {"class": type(value).__name__, "fields": fields}
    if isinstance(value, np.ndarray):
        arrays[place] = value
        return {"array": place}
    if isinstance(value, list | tuple):
        return [_encode(item, f"{place}.{index}", arrays) for index, item in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def _decode(node: Any, arrays: Mapping[str, Any], classes: dict[str, type[Estimator]]) -> Any:
    if isinstance(node, list):
        return tuple(_decode(item, arrays, classes) for item in node)
    if not isinstance(node, dict):
        return node
    if "array" in node:
        return arrays[node["array"]]
    if node["class"] not in classes:
        raise PartlibError(f"the model needs {node['class']!r}, which this partlib does not have")
    kind = classes[node["class"]]
    fields = {name: _decode(item, arrays, classes) for name, item in node["fields"].items()}
    results = {name: fields.pop(name) for name in kind.learned_names() if name in fields}
    estimator = kind(**fields)
    vars(estimator).update(results)
    if results and not _is_fitted(estimator):
        raise KeyError(node["class"])
    return estimator
