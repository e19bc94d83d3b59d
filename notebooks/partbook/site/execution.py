"""Executing chapters, one on each core."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from subprocess import DEVNULL

# Builds its cache now: in a kernel, it would say so in a cell's output.
import matplotlib.font_manager  # noqa: F401
from joblib import Parallel, cpu_count, delayed
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbformat import NotebookNode

from partbook.site.chapters import read_script
from partbook.site.data import Folders
from partlib.errors import PartlibError

# Memory, not cores, is the limit on a large computer.
_MOST_KERNELS = 4
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def execute_chapters(scripts: list[Path], folders: Folders) -> Iterator[tuple[Path, NotebookNode]]:
    """Start the chapters in the order given, and yield each with its outputs as it finishes.

    The kernels are handed the data's `folders`, so none downloads anything into a cell's output.
    An error in one chapter stops the others.
    """
    environment = worker_environment(folders)
    pool = Parallel(min(cpu_count(), _MOST_KERNELS), return_as="generator_unordered", batch_size=1)
    return pool(delayed(_execute)(script.absolute(), environment) for script in scripts)


def worker_environment(folders: Folders) -> dict[str, str]:
    """The variables of a process that computes a part of the book."""
    named = {data.variable: str(folder.absolute()) for data, folder in folders.items()}
    environment = os.environ | _ONE_THREAD | named
    # A backend chosen for the user's desktop would leave the book without figures.
    environment.pop("MPLBACKEND", None)
    return environment


def _execute(script: Path, environment: dict[str, str]) -> tuple[Path, NotebookNode]:
    print(f"Executing {script.stem}", file=sys.stderr, flush=True)
    notebook = read_script(script)
    client = NotebookClient(
        notebook,
        # With the installed kernels passed over, IPython's own runs in this interpreter.
        km=AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[])),
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        startup_timeout=180,
        extra_arguments=["--HistoryManager.enabled=False"],
    )
    try:
        client.execute(cwd=script.parent, env=environment, stderr=DEVNULL, cleanup_kc=True)
    except (CellExecutionError, DeadKernelError) as error:
        raise PartlibError(f"{script}: {error}") from error
    notebook.metadata = read_script(script).metadata  # without the version that the kernel added
    return script, notebook
