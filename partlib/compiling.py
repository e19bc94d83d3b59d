"""How inner loops are compiled by Numba, and kept on disk for the next run."""

import hashlib
import pickle
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile a loop on its first call. An index out of range is an error, as in Python."""
    return kernel(function, boundscheck=True)


def kernel(function: Function, **options: Any) -> Function:
    """Compile a loop that checks its own arguments, since nothing checks its indices."""
    usual: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    loop: Any = numba.njit(**usual | options)(function)
    with suppress(RuntimeError, OSError):  # no folder is writable, so every run compiles
        loop._cache = _CheckedCache(function)
    return loop


def kernel_step(function: Function) -> Function:
    """Compile a function into the kernels that call it. Called from Python, it is plain Python."""
    return register_jitable(error_model="numpy")(function)


class _CheckedCache(FunctionCache):
    """Numba's disk cache, changed so that any trouble costs only a compilation.

    Numba's own raises an error if it is damaged or the disk is full, and it misses a change to a
    function that the loop calls in another file. A loop may call into its own folder only.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        files = [*sorted(Path(function.__code__.co_filename).parent.glob("*.py")), Path(__file__)]
        self._sources = hashlib.sha256(b"".join(path.read_bytes() for path in files)).digest()

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        with suppress(OSError, zlib.error):  # zlib's checksum notices any damage
            content = zlib.decompress(self._path(signature, context.codegen()).read_bytes())
            if content.startswith(self._sources):
                return self._impl.rebuild(context, pickle.loads(content[len(self._sources) :]))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):
            content = self._sources + dumps(self._impl.reduce(result))
            self._path(signature, result.codegen).write_bytes(zlib.compress(content, 1))

    def _path(self, signature: Any, codegen: Any) -> Path:
        key = self._index_key(signature, codegen), numba.__version__, sys.version
        name = hashlib.sha256(repr(key).encode()).hexdigest()[:16]
        return Path(self.cache_path, f"{self._impl.filename_base}.{name}.nbc")
