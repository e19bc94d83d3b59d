"""Messages and progress, all on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from tqdm import tqdm

_LOG_SECONDS = 5


def say(message: str) -> None:
    """Print one line, above any bar. Control characters in a file's name are shown, not obeyed."""
    line = "".join(each if each.isprintable() else repr(each)[1:-1] for each in message)
    tqdm.write(line, file=sys.stderr)


def counted(count: int, noun: str) -> str:
    """A number with its noun.

    >>> counted(1, "image"), counted(1200, "image")
    ('1 image', '1,200 images')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@contextmanager
def progress(total: float, hidden: bool = False, **style: Any) -> Iterator[Callable[..., None]]:
    """Yield a function that takes the step and how much is done.

    A terminal gets a bar, and is told why the first run after installing takes seconds longer.
    A log gets a line for each new step, and one every few seconds.
    """
    from numba.core import event

    is_terminal, say_once, logged = sys.stderr.isatty(), cache(say), set()

    class CompileNotice(event.Listener):
        def on_start(self, _: Any) -> None:
            if is_terminal:
                say_once("Compiling for this computer. This happens only once.")

        on_end = on_start

    def advance(step: str, done: float) -> None:
        if (moment := (step, time.monotonic() // _LOG_SECONDS)) not in logged:
            logged.add(moment)
            bar.set_description(step)
            if not is_terminal and not hidden:
                say(f"{step}: {done / total:.0%}")
        bar.update(done - bar.n)

    bar = tqdm(total=total, leave=False, disable=hidden or not is_terminal, **style)
    with bar, event.install_listener("numba:compile", CompileNotice()):
        yield advance
