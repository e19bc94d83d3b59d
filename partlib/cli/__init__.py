"""The `partlib` command. Each subcommand imports what it needs only when it runs."""

import logging
import os
import sys
import warnings
from typing import Any

import click

from partlib.cli.book import book
from partlib.cli.console import report
from partlib.cli.detect import detect
from partlib.cli.evaluate import evaluate
from partlib.cli.train import train
from partlib.errors import PartlibError

_INTERRUPTED, _PIPE_CLOSED = 130, 141  # as a shell reports these signals


class _Commands(click.Group):
    """Ends every foreseeable failure with one line, and no traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(_INTERRUPTED)
        except BrokenPipeError:
            # Python flushes standard output on exit, which would fail again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(_PIPE_CLOSED)
        except PartlibError as error:
            report(str(error))
        except OSError as error:
            report(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        except MemoryError:
            report("out of memory")
        ctx.exit(1)


@click.group(
    cls=_Commands,
    commands=[detect, train, evaluate, book],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="partlib")
def main() -> None:
    """Train part-based object detectors, run them, and score what they find."""
    # Decoders remark on large images and odd metadata. What matters comes as an error.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    for decoder in "tifffile", "imagecodecs":
        logging.getLogger(decoder).setLevel(logging.CRITICAL)
