"""`partlib detect`"""

import gc
import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from partlib.cli.console import PATH, compile_notice, counted, progress_bar, report, say

if TYPE_CHECKING:
    from partlib.io.writing import Writer


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=PATH)
@click.option("--model", type=PATH, help="From `partlib train`.  [default: side views of cars]")
@click.option(
    "--widths",
    type=(float, float),
    metavar="MIN MAX",
    help="Object widths to look for, in pixels.  [default: from the window's to the image's]",
)
@click.option(
    "--threshold",
    type=float,
    help="The least score to report, from 0 to 1.  [default: the model's own]",
)
@click.option(
    "--search",
    type=click.Choice(["suppression", "elimination"]),
    default="suppression",
    show_default=True,
    help="Elimination needs a model of the parts method.",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["csv", "coco", "uiuc"]),
    default="csv",
    show_default=True,
    help="How the results are written.",
)
@click.option("--output", "-o", type=PATH, metavar="FILE", help="[default: standard output]")
@click.option("--draw", type=PATH, metavar="FOLDER", help="Save the pictures with their boxes.")
@click.option(
    "--jobs", "-j", type=click.IntRange(1), metavar="N", help="Cores to use.  [default: all]"
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
def detect(
    paths: tuple[Path, ...], model: Path | None, form: str, output: Path | None, **options: Any
) -> None:
    """Find objects in images, or in folders of images.

    A broken image is reported, the rest are finished, and the exit status is 1.
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # ends as tidily as Ctrl-C
    if options["scheduler"]:  # Dask logs a traceback for what we report in one line
        logging.disable(logging.ERROR)
        click.get_current_context().call_on_close(lambda: logging.disable(logging.NOTSET))
    with _starting_up():
        from partlib.batch import detect_files
        from partlib.detector import BUNDLED_MODEL, load_model
        from partlib.io.files import Results

        images = _list_images(paths, options["draw"])
        results = Results(output, [*images, model or BUNDLED_MODEL])
        writer = _writer(form, results.folder, images, options["widths"])
        results.header, results.footer = writer.header, writer.footer
        outcomes = detect_files(load_model(model), images, **options)
    many = len(images) > 1
    bar = progress_bar(len(images), unit=" images") if many else nullcontext(lambda *_: None)
    failures = detections = 0
    with compile_notice(), results, closing(outcomes), bar as advance:
        for done, outcome in enumerate(outcomes, 1):
            if outcome.error:
                failures += 1
                report(outcome.error)
            else:
                detections += len(outcome.found)
                with _above_the_bar(many and output is None):
                    results.write(writer.image(outcome.path, outcome.found))
            if failures < done:
                advance("Detecting", done)
        if not failures:
            results.succeed()
    if many and failures < len(images):
        summary = f"{counted(detections, 'detection')} in {counted(done - failures, 'image')}"
        say(f"{summary}; {failures:,} failed" if failures else summary)
    if failures:
        raise click.exceptions.Exit(1)


@contextmanager
def _starting_up() -> Iterator[None]:
    """Numba's objects last to the end, so searching them for garbage only slows start and exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _above_the_bar(has_bar: bool) -> Any:
    if not (has_bar and sys.stdout.isatty() and sys.stderr.isatty()):
        return nullcontext()
    from tqdm import tqdm

    return tqdm.external_write_mode()


def _list_images(paths: tuple[Path, ...], draw: Path | None) -> list[Path]:
    """Each file once, in the order given, leaving out an earlier run's drawings."""
    from partlib.drawing import is_drawing
    from partlib.io.folders import images_under

    drawings = None if draw is None else draw.resolve()
    images: dict[str, Path] = {}
    for path in paths:
        for image in images_under(path) if path.is_dir() else [path]:
            real = os.path.realpath(image)
            in_drawings = drawings and image != path and Path(real).is_relative_to(drawings)
            if not (in_drawings and drawings != path.resolve() and is_drawing(image)):
                images.setdefault(real, image)
    return list(images.values())


def _writer(
    form: str, folder: Path, images: list[Path], widths: tuple[float, float] | None
) -> "Writer":
    from partlib.io.uiuc import WINDOW
    from partlib.io.writing import CocoWriter, CsvWriter, UiucWriter

    if form == "uiuc":
        return UiucWriter(images, single_scale=widths == (WINDOW[1], WINDOW[1]))
    return CocoWriter(folder, images) if form == "coco" else CsvWriter(folder)
