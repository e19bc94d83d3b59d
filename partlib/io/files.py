"""Writing files so that nothing is lost: not an input, an older file or another run's rows."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from partlib.errors import PartlibError
from partlib.io.folders import IMAGE_SUFFIXES

StrPath = str | os.PathLike[str]


def refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Fail if an output is one of the inputs, under any name."""
    # The second and third items of a status, the inode and the device, identify a file.
    existing = {path.stat()[1:3]: path for path in filter(os.path.exists, outputs)}
    for path in filter(os.path.exists, inputs) if existing else ():
        if output := existing.get(path.stat()[1:3]):
            raise PartlibError(f"{output}: writing it would overwrite an input")


def check_output(path: Path, inputs: Iterable[Path], is_picture: bool = False) -> None:
    """Fail now if a file could not, or should not, be written to `path`."""
    refuse_overwriting([path], inputs)
    if path.suffix.lower() in IMAGE_SUFFIXES and not is_picture:  # as in `--output *.jpg`
        raise PartlibError(f"{path}: the output is not an image; give it another suffix")
    if path.is_dir():
        raise PartlibError(f"{path}: cannot write: it is a folder")
    if path.exists() and not os.access(path, os.W_OK):
        raise PartlibError(f"{path}: cannot write: it is read-only")
    with _writing(path):
        tempfile.TemporaryFile(dir=path.resolve().parent).close()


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


def is_stream(path: Path) -> bool:
    """Whether it is `-`, a pipe or a device, in which nothing older can be lost."""
    return path == Path("-") or path.parent in (Path("/dev"), Path("/dev/fd")) or path.is_fifo()


def write_results(path: Path, pieces: Iterator[str], footer: str, inputs: list[Path]) -> None:
    """Write each piece whole as it comes, and the footer even after a failure.

    If the file exists, they go to `NAME.partial.SUFFIX`, which takes its place once all have come.
    A run that fails before its first piece writes nothing. Only one run at a time may have a path.
    """
    if is_stream(path):
        return _write_pieces(path, next(pieces), pieces, footer)
    check_output(path, inputs)
    partial = path.with_suffix(f".partial{path.suffix}")
    check_output(partial, inputs)
    with _only_run_for(path):
        first = next(pieces)
        if not path.exists():
            return _write_pieces(path, first, pieces, footer)
        try:
            _write_pieces(partial, first, pieces, footer)
        except BaseException:
            print(f"{path} is unchanged; this run's results are in {partial}", file=sys.stderr)
            raise
        shutil.copymode(path, partial)
        shutil.move(partial, path.resolve())


def _write_pieces(path: Path, first: str, rest: Iterator[str], footer: str) -> None:
    stdout = nullcontext(getattr(sys.stdout.buffer, "raw", sys.stdout.buffer))
    name = "standard output" if path == Path("-") else path
    with _writing(name), stdout if path == Path("-") else path.open("wb", buffering=0) as stream:
        _write_whole(stream, first)
        try:
            for piece in rest:
                _write_whole(stream, piece)
        finally:
            _write_whole(stream, footer)


def _write_whole(stream: Any, text: str) -> None:
    """Write to an unbuffered stream. If the disk fills up, take back the part that did fit."""
    data, done = text.encode(errors="surrogateescape"), 0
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
        with FileLock(marker, timeout=0):
            try:
                yield
            finally:
                with suppress(OSError):  # Windows deletes no open file; filelock does so on release
                    marker.unlink()
    except Timeout:
        raise PartlibError(f"{path}: another run is writing it; give another output") from None


@contextmanager
def _writing(name: StrPath) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise PartlibError(f"{name}: cannot write: {error.strerror or error}") from error
