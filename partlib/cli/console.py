"""What the subcommands share: a quick start, and messages and progress on standard error."""

import gc
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import Any

_LOG_SECONDS = 5


@contextmanager
def starting_up() -> Iterator[None]:
    """Numba's objects last to the end, so searching them for garbage only slows start and exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def noting_compilation() -> Iterator[None]:
    """Say why the first run after installing takes seconds longer, and let another core help."""
    from subprocess import DEVNULL, Popen

    from numba.core import event

    @cache
    def begin() -> None:
        say("Compiling for this computer. This takes a few seconds, and only once.")
        # -P, so that no file in the user's folder is taken for a module.
        command = [sys.executable, "-P", "-m", "partlib.cli.precompile"]
        with suppress(OSError):
            if (os.cpu_count() or 1) > 1:
                helper = stack.enter_context(Popen(command, stdout=DEVNULL, stderr=DEVNULL))
                stack.callback(helper.kill)

    class Notice(event.Listener):
        def on_start(self, _: Any) -> None:
            begin()

        on_end = on_start

    with ExitStack() as stack, event.install_listener("numba:compile", Notice()):
        yield


def say(message: str) -> None:
    """Print one line, above any bar. Control characters in a file's name are shown, not obeyed."""
    line = "".join(each if each.isprintable() else repr(each)[1:-1] for each in message)
    write = sys.modules["tqdm"].tqdm.write if "tqdm" in sys.modules else print  # slow to import
    write(line, file=sys.stderr)


def counted(count: int, noun: str) -> str:
    """A number with its noun.

    >>> counted(1, "image"), counted(1200, "image")
    ('1 image', '1,200 images')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@contextmanager
def progress(total: float, hidden: bool = False, **style: Any) -> Iterator[Callable[..., None]]:
    """Yield a function that takes the step and how much is done.

    A terminal gets a bar. A log gets a line for each new step, and one every few seconds.
    """
    logged = set()

    def log(step: str, done: float) -> None:
        if not hidden and (moment := (step, time.monotonic() // _LOG_SECONDS)) not in logged:
            logged.add(moment)
            say(f"{step}: {done / total:.0%}")

    def move(step: str, done: float) -> None:
        bar.set_description(step, refresh=not bar.desc.startswith(step))
        bar.update(done - bar.n)

    if hidden or not sys.stderr.isatty():
        yield log
        return
    from tqdm import tqdm

    with tqdm(total=total, leave=False, dynamic_ncols=True, **style) as bar:
        yield move
