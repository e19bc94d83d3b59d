"""Executing chapters, one on each core."""

import asyncio
import os
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from subprocess import DEVNULL
from typing import Any

# Builds its cache now: in a kernel, it would say so in a cell's output.
import matplotlib.font_manager  # noqa: F401
from joblib import cpu_count
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbformat import NotebookNode
from tqdm import tqdm

from partlib.book.chapters import read_script
from partlib.errors import PartlibError

# Memory, not cores, is the limit on a large computer.
_MOST_KERNELS = 4
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def execute_chapters(scripts: Sequence[Path]) -> Iterator[tuple[Path, NotebookNode]]:
    """Start the chapters in the order given, and yield each with its outputs as it finishes."""
    notebooks = {script: read_script(script) for script in scripts}
    cells = sum(len(notebook.cells) for notebook in notebooks.values())
    abandoned = threading.Event()

    def run(script: Path) -> Path:
        start = time.perf_counter()
        client = NotebookClient(
            notebooks[script], on_cell_start=lambda **_: progress.update(), **_OPTIONS
        )
        asyncio.run(_execute(script, client, abandoned))
        progress.write(f"Executed {script.stem} in {time.perf_counter() - start:.0f} s", sys.stderr)
        return script

    with (
        tqdm(total=cells, desc="Executing", unit="cell", leave=False, disable=None) as progress,
        ThreadPoolExecutor(min(cpu_count(), _MOST_KERNELS)) as pool,
    ):
        try:
            for done in as_completed([pool.submit(run, script) for script in scripts]):
                yield done.result(), notebooks[done.result()]
        finally:
            abandoned.set()
            pool.shutdown(cancel_futures=True)


class _ThisPython(AsyncKernelManager):
    """Passes over installed kernels, so that IPython's own runs in this interpreter."""

    def __init__(self, **options: Any) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)


_OPTIONS: dict[str, Any] = {
    "kernel_manager_class": _ThisPython,
    "record_timing": False,
    "store_widget_state": False,
    "coalesce_streams": True,
    "startup_timeout": 180,
    "extra_arguments": ["--HistoryManager.enabled=False"],
}


async def _execute(script: Path, client: NotebookClient, abandoned: threading.Event) -> None:
    environment = os.environ | _ONE_THREAD
    # A backend chosen for the user's desktop would leave the book without figures.
    environment.pop("MPLBACKEND", None)
    metadata = client.nb.metadata.copy()
    execution = asyncio.create_task(
        client.async_execute(cwd=str(script.parent), env=environment, stderr=DEVNULL)
    )
    # Ctrl-C, or an error in another chapter, must not wait for a long cell.
    while not (execution.done() or abandoned.is_set()):
        await asyncio.wait([execution], timeout=0.2)
    execution.cancel()
    try:
        await execution
    except (CellExecutionError, DeadKernelError) as error:
        raise PartlibError(f"{script}: {error}") from error
    # The kernel has added its version.
    client.nb.metadata = metadata
