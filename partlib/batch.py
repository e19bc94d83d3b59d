"""Detection over many files: on this computer's cores, or on a Dask cluster."""

import pickle
import signal
import threading
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from partlib.boxes import Detections
from partlib.cluster import dask_backend
from partlib.drawing import drawing_paths, save_drawing
from partlib.errors import PartlibError
from partlib.io.files import StrPath
from partlib.io.pictures import read_picture
from partlib.io.quiet import ignoring_warnings

if TYPE_CHECKING:
    from partlib.detector import Detector, Search

# Threads start at once but take turns at the Python around each image's compiled loops.
# From about this many images, that costs more than starting processes does.
PROCESSES_FROM = 3000


@dataclass(frozen=True, eq=False)
class Outcome:
    """What became of one image file."""

    path: Path
    """As it was given."""
    found: Detections
    """Empty if there is an `error`."""
    error: str | None = None
    """One line that names the file and the cause."""


def detect_files(
    detector: "Detector",
    paths: Iterable[StrPath],
    *,
    widths: Sequence[float] | None = None,
    threshold: float | None = None,
    search: "Search" = "suppression",
    draw: StrPath | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Generator[Outcome, None, None]:
    """Detect in many image files in parallel, and yield each outcome in the order given.

    A broken image gives an outcome with an `error`, and the rest go on.

    Args:
        detector: A fitted detector.
        paths: Image files.
        widths: As for `Detector.detect`.
        threshold: As for `Detector.detect`.
        search: As for `Detector.detect`.
        draw: A folder in which to save each picture with its boxes.
        jobs: How many cores to use. Left out, all.
        scheduler: The address of a Dask scheduler whose workers see the same files.
    """
    images = [Path(path) for path in paths]
    targets: Sequence[Path | None]
    targets = [None] * len(images) if draw is None else drawing_paths(images, Path(draw))
    # Bad options fail here, once, and not again for each image.
    detector.detect(np.empty((0, 0), np.uint8), widths, threshold)
    detector.detect(np.zeros(detector.classifier_.window_, np.uint8), None, threshold, search)
    options = {"widths": widths, "threshold": threshold, "search": search}
    tasks = list(zip(images, targets, strict=True))
    if scheduler is None and (jobs == 1 or len(tasks) <= 1):
        return (_process(detector, options, Path(), *task) for task in tasks)
    return _in_parallel(detector, options, tasks, jobs, scheduler)


def _in_parallel(
    detector: "Detector",
    options: dict[str, Any],
    tasks: list[tuple[Path, Path | None]],
    jobs: int | None,
    scheduler: str | None,
) -> Generator[Outcome, None, None]:
    from joblib import Parallel, delayed
    from threadpoolctl import threadpool_limits

    in_threads = scheduler is None and len(tasks) < PROCESSES_FROM
    if in_threads:
        work = partial(_process, detector, options, Path())
    else:
        # Bound to the function: joblib would scatter an argument, to be lost with its worker.
        work = partial(_process_remotely, pickle.dumps(detector), options, Path.cwd())
    pool = _local(in_threads) if scheduler is None else dask_backend(scheduler)
    with threadpool_limits(1), pool as settings:
        parallel = Parallel(jobs or -1, return_as="generator", **settings)
        with nullcontext() if in_threads or scheduler else _children_ignore_interrupts():
            outcomes = parallel(delayed(work)(*task) for task in tasks)
        try:
            for outcome in outcomes:  # noqa: UP028 (`yield from` would close it, with a warning)
                yield outcome
        finally:
            with ignoring_warnings("joblib"):  # that tasks were left unfinished
                outcomes.close()


def _process(
    detector: "Detector", options: dict[str, Any], home: Path, path: Path, target: Path | None
) -> Outcome:
    try:
        picture = read_picture(home / path)
        try:
            found = detector.detect(np.array(picture.convert("L")), **options)
        except (PartlibError, MemoryError) as error:
            raise PartlibError(f"{path}: {str(error) or 'out of memory'}") from error
        if target is not None:
            save_drawing(picture, found, home / target)
    except PartlibError as error:
        return Outcome(path, Detections.empty(), str(error).replace(str(home / path), str(path), 1))
    return Outcome(path, found)


_unpickle = lru_cache(maxsize=1)(pickle.loads)


def _process_remotely(detector: bytes, *arguments: Any) -> Outcome:
    return _process(_unpickle(detector), *arguments)


@contextmanager
def _local(in_threads: bool) -> Iterator[dict[str, Any]]:
    from concurrent.futures import BrokenExecutor

    try:
        yield {"backend": "threading" if in_threads else "loky"}
    except BrokenExecutor as error:
        raise PartlibError(
            "a worker process was killed; if memory ran out, lower --jobs"
        ) from error


@contextmanager
def _children_ignore_interrupts() -> Iterator[None]:
    """Ctrl-C reaches worker processes too. Those started in this block leave it to their parent."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
