"""Running two fits at once."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

from partlib.base.progress import report

Main = TypeVar("Main")
Trial = TypeVar("Trial")


def side_by_side(main: Callable[[], Main], trial: Callable[[], Trial]) -> tuple[Main, Trial]:
    """Run `main` in this thread and `trial` in another, with one BLAS thread each."""
    with threadpool_limits(1), ThreadPoolExecutor(1) as pool:
        pending = pool.submit(trial)
        result = main()
        report("choosing the threshold", 0.9)
        return result, pending.result()
