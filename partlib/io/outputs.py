"""Checks on an output, made before the work that fills it."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from partlib.errors import PartlibError


def refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Fail if an output is one of the inputs, under any name."""
    existing = {identity: path for path in outputs if (identity := _identity(path))}
    for path in inputs if existing else ():
        if (identity := _identity(path)) in existing:
            raise PartlibError(f"{existing[identity]}: writing it would overwrite an input")


def check_writable(path: Path) -> None:
    """Fail unless a file could be put at `path`."""
    if path.is_dir():
        raise PartlibError(f"{path}: cannot write: it is a folder")
    if path.exists() and not os.access(path, os.W_OK):
        raise PartlibError(f"{path}: cannot write: it is read-only")
    try:
        tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise PartlibError(f"{path}: cannot write in its folder: {error.strerror}") from error


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
