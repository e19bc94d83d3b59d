"""Detection over many files: on this computer's cores, or on a Dask cluster."""

import multiprocessing
import os
import pickle
import signal
import warnings
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from partlib.boxes import Detections
from partlib.drawing import drawing_paths, is_drawing, save_drawing
from partlib.errors import PartlibError
from partlib.io.files import StrPath
from partlib.io.folders import images_under
from partlib.io.pictures import read_picture

if TYPE_CHECKING:
    from partlib.detector import Detector, Search

# Threads start at once but take turns at the Python around each image's compiled loops.
# From about this many images, that costs more than starting processes does.
PROCESSES_FROM = 3000
CONNECT_SECONDS = 10
RESULT_SECONDS = 600  # a cluster that has lost every worker would wait for ever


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
    detector: "Detector",
    paths: StrPath | Iterable[StrPath],
    *,
    widths: Sequence[float] | None = None,
    threshold: float | None = None,
    search: "Search" = "suppression",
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
    images = list_images([paths] if isinstance(paths, str | os.PathLike) else paths, draw)
    targets = drawing_paths(images, Path(draw)) if images and draw else [None] * len(images)
    # Bad options fail here, once, and not again for each image.
    detector.detect(np.empty((0, 0), np.uint8), widths, threshold)
    detector.detect(np.zeros(detector.classifier_.window_, np.uint8), None, threshold, search)
    options = {"widths": widths, "threshold": threshold, "search": search}
    tasks = list(zip(images, targets, strict=True))
    if scheduler is None and (jobs == 1 or len(tasks) < PROCESSES_FROM):
        work = partial(_process, detector, options, Path())
        if jobs == 1 or len(tasks) <= 1:
            return (work(*task) for task in tasks)
        return _in_parallel(work, tasks, _on_this_computer(jobs, backend="threading"))
    # Bound to the function: joblib would scatter an argument, to be lost with its worker.
    work = partial(_process_remotely, pickle.dumps(detector), options, Path.cwd())
    if scheduler is not None:
        return _in_parallel(work, tasks, _on_cluster(jobs, scheduler))
    # Ctrl-C reaches worker processes too. They leave it to their parent.
    quiet = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
    return _in_parallel(work, tasks, _on_this_computer(jobs, backend="loky", **quiet))


def list_images(paths: Iterable[StrPath], draw: StrPath | None = None) -> list[Path]:
    """The files as given, and the images in the folders, but for earlier drawings under `draw`."""
    images = []
    for path in map(Path, paths):
        found = images_under(path) if path.is_dir() else [path]
        if draw and path.is_dir() and (drawn := Path(draw).resolve()) != path.resolve():
            found = [
                each for each in found if not (drawn in each.resolve().parents and is_drawing(each))
            ]
        images += found
    return images


def _process(
    detector: "Detector", options: dict[str, Any], home: Path, path: Path, target: Path | None
) -> Outcome:
    try:
        picture = read_picture(home / path)
        try:
            found = detector.detect(picture, **options)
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


def _in_parallel(work: Any, tasks: list[Any], pool: Any) -> Generator[Outcome, None, None]:
    from joblib import delayed
    from threadpoolctl import ThreadpoolController

    libraries = ThreadpoolController()
    with pool as parallel:
        outcomes = parallel(delayed(work)(*task) for task in tasks)
        try:
            while True:
                # Every core has an image, so BLAS needs no threads of its own. The limit holds
                # for the whole process, and must end before the caller's code runs.
                with libraries.limit(limits=1):
                    outcome = next(outcomes, None)
                if outcome is None:
                    return
                yield outcome
        finally:
            with warnings.catch_warnings(action="ignore"):  # that tasks were left unfinished
                outcomes.close()


@contextmanager
def _on_this_computer(jobs: int | None, **settings: Any) -> Iterator[Any]:
    from joblib import Parallel

    try:
        yield Parallel(jobs or -1, return_as="generator", **settings)
    except BrokenExecutor as error:
        raise PartlibError("a worker was killed; if memory ran out, lower --jobs") from error


@contextmanager
def _on_cluster(jobs: int | None, address: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError:
        raise PartlibError("--scheduler needs Dask: pip install 'partlib[dask]'") from None
    from joblib import Parallel, parallel_config

    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise PartlibError(f"{address}: cannot reach a Dask scheduler: {error}") from error
    try:
        with closing(client):
            # Left at once, or the caller's own joblib work would go to the cluster too.
            with parallel_config("dask", client=client):
                parallel = Parallel(jobs or -1, return_as="generator", timeout=RESULT_SECONDS)
            yield parallel
    except (TimeoutError, multiprocessing.TimeoutError) as error:
        raise PartlibError(f"{address}: the cluster has no workers that answer") from error
    except ImportError as error:
        raise PartlibError(f"{address}: every worker needs partlib installed: {error}") from error
    except (OSError, CancelledError) as error:
        raise PartlibError(f"{address}: lost the connection to the scheduler") from error
