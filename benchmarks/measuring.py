"""How the benchmarks keep time and print."""

import os
import platform
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from partbook.text import markdown_table

ROUNDS = 5

Result = TypeVar("Result")


def timed(job: Callable[[], Result]) -> tuple[Result, float, float]:
    """The job's result, its wall time and its processor time over all threads, in seconds."""
    wall, cpu = time.perf_counter(), time.process_time()
    result = job()
    return result, time.perf_counter() - wall, time.process_time() - cpu


def show(title: str, rows: Sequence[Mapping[str, Any]]) -> None:
    """Print a Markdown table whose headings are the first row's keys."""
    cells = [[str(value) for value in row.values()] for row in rows]
    table = markdown_table([*rows[0]], cells, right=range(1, len(rows[0])))
    print(f"\n## {title}\n\n{table}", flush=True)


def show_method(text: str) -> None:
    """Print how the figures are measured, and on what."""
    machine = f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
    print(f"{text.strip()}\n\nMachine: {machine}.", flush=True)
