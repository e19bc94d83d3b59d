"""Telling whoever is waiting how far training has come, and stopping when nobody is."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from threadpoolctl import threadpool_limits

Progress = Callable[[str, float], None]
Main = TypeVar("Main")
Trial = TypeVar("Trial")

# Each is set for one thread, and only while it trains.
_listener: ContextVar[Progress | None] = ContextVar("listener", default=None)
_abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)


def report(step: str, fraction_done: float) -> None:
    """Say which step begins now, and what share of the whole job is done."""
    if listener := _listener.get():
        listener(step, fraction_done)


def stop_if_abandoned() -> None:
    """Long loops call this, because Ctrl-C reaches only the main thread."""
    if (abandoned := _abandoned.get()) and abandoned.is_set():
        raise CancelledError


@contextmanager
def listening(progress: Progress | None) -> Iterator[None]:
    """Send this thread's reports to `progress`."""
    token = _listener.set(progress)
    try:
        yield
    finally:
        _listener.reset(token)


def side_by_side(main: Callable[[], Main], trial: Callable[[], Trial]) -> tuple[Main, Trial]:
    """Run `main` in this thread and `trial` in another, with one BLAS thread each."""
    abandoned, outcome = threading.Event(), Future[Trial]()

    def run_trial() -> None:
        _abandoned.set(abandoned)
        try:
            outcome.set_result(trial())
        except BaseException as error:
            outcome.set_exception(error)

    # An executor would make Ctrl-C wait for a step that cannot be stopped, such as ICA.
    thread = threading.Thread(target=run_trial, daemon=True)
    with threadpool_limits(1):
        thread.start()
        try:
            result = main()
            report("choosing the threshold", 0.9)
            return result, outcome.result()
        finally:
            abandoned.set()
            thread.join(timeout=0.7)
