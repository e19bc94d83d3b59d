"""How inner loops are compiled by Numba, and kept on disk for the next run."""

import hashlib
import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile a loop on its first call. An index out of range is an error, as in Python."""
    return _compile(function, boundscheck=True)


def kernel(function: Function) -> Function:
    """Compile a loop that checks its own indices. It rounds alike on every processor."""
    return _compile(function)


def summing_kernel(function: Function) -> Function:
    """A kernel that may reorder its sums. For floats holding whole numbers, that is still exact."""
    return _compile(function, fastmath=True)


def _compile(function: Callable[..., Any], **options: bool) -> Any:
    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
    with suppress(RuntimeError):  # no folder is writable, so every run compiles
        disk = dispatcher._cache = FunctionCache(function)
        disk._cache_file = _CheckedFiles(Path(disk.cache_path), function)
    return dispatcher


class _CheckedFiles:
    """Takes the place of Numba's cache files, so that any trouble costs only a compilation.

    Numba's own raise an error if they are damaged or the disk is full, and they miss a change
    to a function that the loop calls in another file.
    """

    def __init__(self, folder: Path, function: Callable[..., Any]) -> None:
        self._stem = folder / f"{function.__module__}.{function.__name__}"
        self._sources = _digest(Path(function.__code__.co_filename).parent)

    def load(self, key: tuple) -> Any:
        with suppress(OSError, zlib.error):  # zlib's checksum notices any damage
            content = zlib.decompress(self._path(key).read_bytes())
            if content.startswith(self._sources):
                return pickle.loads(content.removeprefix(self._sources))
        return None

    def save(self, key: tuple, code: Any) -> None:
        with suppress(OSError):
            self._path(key).write_bytes(zlib.compress(self._sources + dumps(code), 1))

    def _path(self, key: tuple) -> Path:
        name = hashlib.sha256(repr((key, numba.__version__)).encode()).hexdigest()
        return Path(f"{self._stem}.{name[:16]}.nbc")


@cache
def _digest(folder: Path) -> bytes:
    """Of all that a loop's code can depend on: it calls only into its own folder."""
    files = [*sorted(folder.glob("*.py")), Path(__file__)]
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).digest()
