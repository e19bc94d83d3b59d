"""Messages and progress, all on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

PATH = click.Path(path_type=Path, readable=False)  # readers word their own errors

label_option = click.option(
    "--label", metavar="NAME", help="The class to use, if the labels have several."
)

_LOG_SECONDS = 5


def say(message: str) -> None:
    """Print one line. Control characters in a file's name are shown, not obeyed."""
    line = "".join(each if each.isprintable() else repr(each)[1:-1] for each in message)
    if "tqdm" in sys.modules:
        sys.modules["tqdm"].tqdm.write(line, file=sys.stderr)  # above any bar
    else:
        click.echo(line, err=True)


def report(error: str) -> None:
    """Print an error."""
    say(f"Error: {error}")


def counted(count: int, noun: str) -> str:
    """A number with its noun.

    >>> counted(1, "image"), counted(1200, "image")
    ('1 image', '1,200 images')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@contextmanager
def compile_notice() -> Iterator[None]:
    """Tell someone at a terminal why the first run after installing takes seconds longer."""
    from numba.core import event

    class Notice(event.Listener):
        pending = sys.stderr.isatty()

        def on_start(self, _: Any) -> None:
            if self.pending:
                self.pending = False
                say("Compiling for this computer. This happens only once.")

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Notice()):
        yield


@contextmanager
def progress_bar(total: float, **style: Any) -> Iterator[Callable[[str, float], None]]:
    """Yield a function that takes the step and how much is done.

    A terminal gets a bar. A log gets a line for each new step, and one every few seconds.
    """
    if sys.stderr.isatty():
        from tqdm import tqdm

        with tqdm(total=total, leave=False, dynamic_ncols=True, **style) as bar:

            def move(step: str, done: float) -> None:
                bar.set_description(step, refresh=not bar.desc.startswith(step))
                bar.update(done - bar.n)

            yield move
        return
    last_step, last_time = "", 0.0

    def log(step: str, done: float) -> None:
        nonlocal last_step, last_time
        if step != last_step or time.monotonic() - last_time > _LOG_SECONDS:
            last_step, last_time = step, time.monotonic()
            say(f"{step}: {done / total:.0%}")

    yield log
