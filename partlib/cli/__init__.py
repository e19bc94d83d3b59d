"""The `partlib` command and its options. Each subcommand's module is imported when it runs."""

import logging
import os
import sys
import warnings
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import click
from click import Choice, argument, option

from partlib.cli.console import say, starting_up
from partlib.errors import PartlibError
from partlib.methods import DEFAULT_METHOD, METHODS

_INTERRUPTED, _PIPE_CLOSED = 130, 141  # as a shell reports these signals
_PATH = click.Path(path_type=Path, readable=False)  # readers word their own errors
_SETTINGS = {"help_option_names": ["-h", "--help"], "max_content_width": 100, "show_default": True}
_FORMATS, _SEARCHES = Choice(["csv", "coco", "uiuc"]), Choice(["suppression", "elimination"])
_CRITERIA = Choice(["iou", "ellipse", "ellipsoid"])
_SHARE, _SEED = click.FloatRange(0, 1, min_open=True), click.IntRange(0, 2**32 - 1)

_split = option("--split", metavar="NAME", help="The split of a data set to use.")
_label = option("--label", metavar="NAME", multiple=True, help="A class to use; may be repeated.")
_merge = option("--merge", is_flag=True, help="Make the chosen classes one.")


class _Commands(click.Group):
    """Ends every foreseeable failure with one line, and no traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            say("Interrupted.")
            ctx.exit(_INTERRUPTED)
        except BrokenPipeError:
            # Python flushes standard output on exit, which would fail again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(_PIPE_CLOSED)
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}" if error.filename else error
            say(f"Error: {cause}")
        except (PartlibError, MemoryError) as error:
            say(f"Error: {str(error) or 'out of memory'}")
        ctx.exit(1)


@click.group(cls=_Commands, context_settings=_SETTINGS)
@click.version_option(package_name="partlib")
def main() -> None:
    """Train part-based object detectors, run them, and score what they find."""
    # Decoders remark on large images and odd metadata. What matters comes as an error.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    for decoder in "tifffile", "imagecodecs":
        logging.getLogger(decoder).setLevel(logging.CRITICAL)


def _run(command: str, options: dict[str, Any]) -> None:
    with starting_up():
        module = import_module(f"partlib.cli.{command}")
    module.run(SimpleNamespace(**options))


@main.command("detect")
@argument("paths", metavar="PATH...", nargs=-1, required=True, type=_PATH)
@option("--model", type=_PATH, help="From `partlib train`.  [default: side views of cars]")
@_split
@option("--widths", type=(float, float), metavar="MIN MAX", help="Object widths, in pixels.")
@option("--threshold", type=float, help="The least score, from 0 to 1.  [default: the model's]")
@option("--search", type=_SEARCHES, default="suppression", help="Elimination needs a parts model.")
@option("--format", type=_FORMATS, default="csv", help="How the results are written.")
@option("--output", "-o", type=_PATH, default="-", metavar="FILE", help="Where the results go.")
@option("--draw", type=_PATH, metavar="FOLDER", help="Save the pictures with their boxes.")
@option("--jobs", "-j", type=click.IntRange(1), metavar="N", help="Cores to use.  [default: all]")
@option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
def _detect(**options: Any) -> None:
    """Find objects in images, in folders of images, or in the images that labels list.

    Without --widths, it looks for every size from the model's smallest object to the whole image.
    A broken image is reported, the rest are finished, and the exit status is 1.
    """
    _run("detect", options)


@main.command("train")
@argument("source")
@argument("negatives", type=_PATH, required=False)
@option("--output", "-o", type=_PATH, metavar="MODEL", required=True, help="The .npz to write.")
@option("--method", type=Choice(METHODS), default=DEFAULT_METHOD, help="The kind of classifier.")
@_split
@_label
@_merge
@option("--no-mirror", is_flag=True, help="Never learn from mirror images, as for lettering.")
@option("--seed", type=_SEED, metavar="N", default=0, help="Draws all that is left to chance.")
def _train(**options: Any) -> None:
    """Learn a detector from labelled images, or from crops.

    One model learns every class in the labels, or those that --label names.

    \b
    SOURCE is one of:
      uiuc                   the UIUC car database, downloaded if need be
      a label file           CSV, COCO JSON, imglab XML or YOLO's data.yaml
      a folder of labels     Pascal VOC, YOLO or LabelMe
      a set with splits      without --split, trainval or else train is read
      a folder of crops      with the subfolders positives and negatives (or pos and neg)
      a folder of positives  followed by the folder NEGATIVES
    """
    _run("train", options)


@main.command("evaluate")
@argument("truth", type=_PATH)
@argument("found", type=_PATH)
@_split
@_label
@_merge
@option("--criterion", type=_CRITERIA, help="When a detection is correct.")
@option("--iou", type=_SHARE, metavar="LEAST", help="Intersection over union.  [default: 0.5]")
@option("--threshold", type=float, help="Count only detections with at least this score.")
@option("--plot", type=_PATH, metavar="FILE", help="Save the curve as PNG, SVG or PDF.")
@option("--json", is_flag=True, help="Print one JSON object.")
def _evaluate(**options: Any) -> None:
    """Score a model, or detections, against the truth.

    TRUTH is labels in any format that `train` takes, judged by iou, or one of the UIUC database's
    location files, judged as in the 2004 paper. FOUND is a model, which is run on the truth's
    images, or a file of detections, or - for standard input.

    Without --split, a model is run on the test split, and detections are scored in their own.
    """
    _run("evaluate", options)


@main.command("book")
@option("--stored", is_flag=True, help="Build from the stored outputs, executing nothing.")
def _book(stored: bool) -> None:
    """Build the book in this folder.

    It executes every notebook whose outputs may have changed since the last build. In a folder
    without the book's sources, it first writes them.
    """
    from partbook.site.build import build_book

    say(f"The book is at {build_book(Path.cwd(), stored)}")
