"""Where results go: written as they come, yet never over an older file until all is well."""

import os
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Self

from partlib.cli.console import say
from partlib.errors import PartlibError
from partlib.io.folders import IMAGE_SUFFIXES
from partlib.io.outputs import check_writable, refuse_overwriting


def check_output(path: Path, inputs: Iterable[Path]) -> None:
    """Fail now if a model or results could not, or should not, be written to `path`."""
    refuse_overwriting([path], inputs)
    if path.suffix.lower() in IMAGE_SUFFIXES:  # as `--output *.jpg` would have it
        raise PartlibError(f"{path}: the output is not an image; give it another suffix")
    check_writable(path)


class Results:
    """A header, pieces and a footer, each flushed at once; the footer even after a failure.

    If the file exists, they go to `NAME.partial.SUFFIX`, which takes its place on `succeed`.
    A run that ends before its first piece writes nothing.
    """

    def __init__(self, path: Path | None, inputs: list[Path]) -> None:
        self.header = self.footer = ""
        self.folder = Path()
        """What relative paths in the results start from."""
        self._path = self._written = None if path == Path("-") else path
        self._stream: BinaryIO | None = None
        self._succeeded = False
        if self._path is None or _is_stream(self._path):
            return
        check_output(self._path, inputs)
        self.folder = self._path.parent
        if self._path.exists():
            self._written = self._path.with_suffix(f".partial{self._path.suffix}")
            check_output(self._written, inputs)

    def __enter__(self) -> Self:
        return self

    def write(self, text: str) -> None:
        """Add a piece."""
        try:
            if self._stream is None:
                self._stream = self._written.open("wb") if self._written else sys.stdout.buffer
                text = self.header + text
            self._stream.write(text.encode(errors="surrogateescape"))
            self._stream.flush()
        except BrokenPipeError:
            raise
        except OSError as error:
            name = self._written or "standard output"
            raise PartlibError(f"{name}: cannot write: {error.strerror}") from error

    def succeed(self) -> None:
        """Let the results replace an older file."""
        self._succeeded = True

    def __exit__(self, *_: object) -> None:
        if self._stream is None:
            return
        try:
            self.write(self.footer)
        finally:
            if self._written is not None:
                with suppress(OSError):  # `write` has flushed, or said why not
                    self._stream.close()
        if self._path is None or self._written is None or self._written == self._path:
            return
        if self._succeeded:
            shutil.copymode(self._path, self._written)
            shutil.move(self._written, os.path.realpath(self._path))
        else:
            say(f"{self._path} is unchanged; this run's results are in {self._written}")


def _is_stream(path: Path) -> bool:
    """A pipe or a device, or a name such as /dev/stdout for a file that is already open."""
    return path.parent in (Path("/dev"), Path("/dev/fd")) or path.is_fifo()
