"""Writing files so that nothing is lost: not an input, an older file or another run's rows."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from partlib.errors import PartlibError
from partlib.io.folders import IMAGE_SUFFIXES

StrPath = str | os.PathLike[str]
_DEVICES = (Path("/dev"), Path("/dev/fd"))


def refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Fail if an output is one of the inputs, under any name."""
    # The second and third items of a status, the inode and the device, identify a file.
    existing = {path.stat()[1:3]: path for path in filter(os.path.exists, outputs)}
    for path in filter(os.path.exists, inputs) if existing else ():
        if output := existing.get(path.stat()[1:3]):
            raise PartlibError(f"{output}: writing it would overwrite an input")


def check_writable(path: Path) -> None:
    """Fail unless a file could be put at `path`."""
    if path.is_dir():
        raise PartlibError(f"{path}: cannot write: it is a folder")
    if path.exists() and not os.access(path, os.W_OK):
        raise PartlibError(f"{path}: cannot write: it is read-only")
    with _writing(path):
        tempfile.TemporaryFile(dir=path.resolve().parent).close()


def check_output(path: Path, inputs: Iterable[Path]) -> None:
    """Fail now if a model or results could not, or should not, be written to `path`."""
    refuse_overwriting([path], inputs)
    if path.suffix.lower() in IMAGE_SUFFIXES:  # as `--output *.jpg` would have it
        raise PartlibError(f"{path}: the output is not an image; give it another suffix")
    check_writable(path)


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` if the block succeeds."""
    target = Path(path).resolve()
    scratch = target.with_name(f".{os.urandom(8).hex()}{target.suffix}")
    with _writing(path):
        try:
            yield scratch
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)


class Results:
    """A header, pieces and a footer, each written whole; the footer even after a failure.

    If the file exists, they go to `NAME.partial.SUFFIX`, which takes its place on `succeed`.
    A run that ends before its first piece writes nothing. Only one run at a time may have a path.
    """

    def __init__(self, path: Path | None, inputs: list[Path]) -> None:
        self.header = self.footer = ""
        self._path = None if path == Path("-") else path
        # Nothing older can be lost in a pipe, a device, or a name such as /dev/stdout.
        is_stream = not self._path or self._path.parent in _DEVICES or self._path.is_fifo()
        self._file = None if is_stream else self._path
        self.folder = self._file.parent if self._file else Path()
        """What relative paths in the results start from."""
        self._stream: Any = None
        self._begun = self._succeeded = False
        self._cleanup = ExitStack()
        if self._file:
            check_output(self._file, inputs)
            self._partial = self._file.with_suffix(f".partial{self._file.suffix}")
            check_output(self._partial, inputs)

    def __enter__(self) -> Self:
        if self._file:
            self._cleanup.enter_context(_only_run_for(self._file))
            self._path = self._partial if self._file.exists() else self._file
        return self

    def write(self, text: str) -> None:
        """Add a piece."""
        with _writing(self._path or "standard output"):
            if self._stream is None and self._path:
                self._stream = self._cleanup.enter_context(self._path.open("wb", buffering=0))
            elif self._stream is None:
                self._stream = getattr(sys.stdout.buffer, "raw", sys.stdout.buffer)
            piece = text if self._begun else self.header + text
            _write_whole(self._stream, piece.encode(errors="surrogateescape"))
            self._begun = True

    def succeed(self) -> None:
        """Let the results replace an older file."""
        self._succeeded = True

    def __exit__(self, *_: object) -> None:
        with self._cleanup:
            if self._stream is None:
                return
            self.write(self.footer)
            if self._file and self._path != self._file and self._succeeded:
                self._stream.close()
                shutil.copymode(self._file, self._partial)
                shutil.move(self._partial, self._file.resolve())
            elif self._file and self._path != self._file:
                note = f"{self._file} is unchanged; this run's results are in {self._partial}"
                print(note, file=sys.stderr)


def _write_whole(stream: Any, data: bytes) -> None:
    """Write to an unbuffered stream. If the disk fills up, take back the part that did fit."""
    done = 0
    try:
        while done < len(data):
            done += stream.write(data[done:]) or 0
    except OSError:
        if done and stream.seekable():
            stream.truncate(stream.seek(-done, os.SEEK_CUR))
        raise


@contextmanager
def _only_run_for(path: Path) -> Iterator[None]:
    """The system drops the lock when a run dies, so a killed run never blocks the next."""
    from filelock import FileLock, Timeout

    marker = path.resolve().with_name(f".{path.resolve().name}.lock")
    try:
        lock = FileLock(marker).acquire(timeout=0)
    except Timeout:
        raise PartlibError(f"{path}: another run is writing it; give another output") from None
    with lock:
        try:
            yield
        finally:
            with suppress(OSError):  # Windows deletes no open file; filelock does so on release
                marker.unlink()


@contextmanager
def _writing(name: StrPath) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise PartlibError(f"{name}: cannot write: {error.strerror or error}") from error
