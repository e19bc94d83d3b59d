"""Telling whoever is waiting how far a long job has come, without printing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Progress = Callable[[str, float], None]

_listener: ContextVar[Progress | None] = ContextVar("progress", default=None)


def report(step: str, fraction_done: float) -> None:
    """Say which step begins now, and what share of the whole job is done."""
    if listener := _listener.get():
        listener(step, fraction_done)


@contextmanager
def listening(progress: Progress | None) -> Iterator[None]:
    """Send this thread's reports to `progress`."""
    token = _listener.set(progress)
    try:
        yield
    finally:
        _listener.reset(token)
