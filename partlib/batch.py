"""Detection over many files: on this computer's cores, or on a Dask cluster."""

import multiprocessing
import os
import signal
import warnings
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from partlib.boxes import Detections
from partlib.detector import Detector, Search
from partlib.drawing import drawing_paths, save_drawing
from partlib.errors import PartlibError
from partlib.io.files import StrPath
from partlib.io.folders import images_under
from partlib.io.pictures import is_drawing, read_picture

# Threads start at once but take turns at the Python around each image's compiled loops.
# From about this many images, that costs more than starting processes does.
PROCESSES_FROM = 3000
CONNECT_SECONDS = 10
RESULT_SECONDS = 600  # a cluster that has lost every worker would wait for ever
# Ctrl-C reaches worker processes too. They leave it to their parent.
_IGNORE_INTERRUPTS = partial(signal.signal, signal.SIGINT, signal.SIG_IGN)
_THREADS = {"backend": "threading"}
_PROCESSES = {"backend": "loky", "initializer": _IGNORE_INTERRUPTS, "max_nbytes": None}


@dataclass(frozen=True, eq=False)
class Outcome:
    """What became of one image file."""

    path: Path
    """As it was given, or under the folder that was."""
    found: Detections
    """Empty if there is an `error`."""
    error: str | None = None
    """One line that names the file and the cause."""


def detect_files(
    detector: Detector,
    paths: StrPath | Iterable[StrPath],
    *,
    widths: Sequence[float] | None = None,
    threshold: float | None = None,
    search: Search = "suppression",
    draw: StrPath | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Generator[Outcome, None, None]:
    """Detect in many image files in parallel.

    Parameters
    ----------
    detector : Detector
        A fitted detector.
    paths : path or iterable of paths
        Image files, or folders of them.
    widths, threshold, search
        As for `Detector.detect`.
    draw : path, optional
        A folder in which to save each picture with its boxes.
    jobs : int, optional
        How many cores to use. Left out, all.
    scheduler : str, optional
        The address of a Dask scheduler whose workers see the same files.

    Yields
    ------
    outcome : Outcome
        One for each image, in the order given. That of a broken image has an `error`, and the
        rest go on.
    """
    given = map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths)
    images = [image for path in given for image in images_at(path, draw)]
    targets = drawing_paths(images, Path(draw)) if images and draw else [None] * len(images)
    # Bad options fail here, once, and not again for each image.
    detector.detect(np.empty((0, 0), np.uint8), widths, threshold)
    detector.detect(np.zeros(detector.classifier_.window_, np.uint8), None, threshold, search)
    options = {"widths": widths, "threshold": threshold, "search": search}
    tasks = zip(images, targets, strict=True)
    # Bound to the function: joblib would scatter an argument, to be lost with its Dask worker.
    work = partial(_process, detector, options, Path.cwd())
    if scheduler is None and (jobs == 1 or len(images) <= 1):
        return (work(*task) for task in tasks)
    pool = _THREADS if len(images) < PROCESSES_FROM else _PROCESSES
    return _in_parallel(work, tasks, jobs, _cluster(scheduler) if scheduler else nullcontext(pool))


def images_at(path: Path, draw: StrPath | None = None) -> list[Path]:
    """A file itself, or the images in a folder, but for earlier drawings under `draw`."""
    images = images_under(path) if path.is_dir() else [path]
    drawn = {each for each in images if draw and Path(draw).resolve() in each.resolve().parents}
    return [each for each in images if each not in drawn or not is_drawing(each)] or images


def _process(
    detector: Detector, options: dict[str, Any], home: Path, path: Path, target: Path | None
) -> Outcome:
    """`home` is the caller's working directory, which may not be a worker's."""
    try:
        picture = read_picture(home / path)
        found = detector.detect(picture, **options)
        if target is not None:
            save_drawing(picture, found, home / target)
    except (PartlibError, MemoryError) as error:
        cause = str(error).removeprefix(f"{home / path}: ") or "out of memory"
        return Outcome(path, Detections.empty(), f"{path}: {cause}")
    return Outcome(path, found)


def _in_parallel(
    work: Any, tasks: Any, jobs: int | None, pool: Any
) -> Generator[Outcome, None, None]:
    """The caller's code runs between outcomes, so no setting of the process may span a `yield`."""
    from joblib import Parallel, delayed, parallel_config
    from threadpoolctl import ThreadpoolController

    # Every core has an image, so BLAS needs no threads of its own.
    wait_for_next = ThreadpoolController().wrap(limits=1)(next)
    with pool as settings:
        timeout = RESULT_SECONDS if settings["backend"] == "dask" else None
        with parallel_config(**settings):
            parallel = Parallel(jobs or -1, return_as="generator", timeout=timeout)
        outcomes = parallel(delayed(work)(*task) for task in tasks)
        try:
            while outcome := wait_for_next(outcomes, None):
                yield outcome
        except BrokenExecutor as error:
            raise PartlibError("a worker was killed; if memory ran out, lower --jobs") from error
        finally:
            with warnings.catch_warnings(action="ignore"):  # that tasks were left unfinished
                outcomes.close()


@contextmanager
def _cluster(address: str) -> Iterator[dict[str, Any]]:
    """Connect to a Dask scheduler, and yield the settings that make joblib use it."""
    try:
        from distributed import Client

        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except ImportError:
        raise PartlibError("--scheduler needs Dask: pip install 'partlib[dask]'") from None
    except (OSError, ValueError) as error:
        raise PartlibError(f"{address}: cannot reach a Dask scheduler: {error}") from error
    try:
        with closing(client):
            yield {"backend": "dask", "client": client}
    except (OSError, ImportError, CancelledError, multiprocessing.TimeoutError) as error:
        problem = "the scheduler is lost, or has no worker that answers and has partlib installed"
        raise PartlibError(f"{address}: {problem} ({error!r:.100})") from error
