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
from partlib.errors import PartlibError

if TYPE_CHECKING:
    from partlib.io.listing import Listing, Writer

_LABEL_SUFFIXES = {".csv", ".tsv", ".json", ".xml", ".yaml", ".yml"}


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=PATH)
@click.option("--model", type=PATH, help="From `partlib train`.  [default: side views of cars]")
@click.option("--split", metavar="NAME", help="Search only this split of a data set.")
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
    paths: tuple[Path, ...],
    model: Path | None,
    split: str | None,
    form: str,
    output: Path | None,
    **options: Any,
) -> None:
    """Find objects in images, in folders of images, or in the images that labels list.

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

        images, truths = _list_images(paths, split, options["draw"])
        label_files = [file for truth in truths for file in truth.files]
        results = Results(output, [*images, *label_files, model or BUNDLED_MODEL])
        detector = load_model(model)
        writer = _writer(form, results.folder, images, options["widths"], detector.label, truths)
        results.header, results.footer = writer.header, writer.footer
        outcomes = detect_files(detector, images, **options)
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


def _list_images(
    paths: tuple[Path, ...], split: str | None, draw: Path | None
) -> tuple[list[Path], list["Listing"]]:
    """Each image once, in the order given, and the labels that listed some of them."""
    # Among several paths, as in `photos/*`, a text file is only a stray that is not an image.
    suffixes = _LABEL_SUFFIXES | {".txt"} if len(paths) == 1 else _LABEL_SUFFIXES
    images, truths = list[Path](), []
    for path in paths:
        if split is None and (path.is_dir() or path.suffix.lower() not in suffixes):
            images += _images_in(path, draw) if path.is_dir() else [path]
            continue
        from partlib.io.listing import relative_path
        from partlib.io.sources import read_truth

        truths.append(read_truth(path, split))
        listed = map(Path, truths[-1].records)
        images += [each if path.is_absolute() else relative_path(each, Path()) for each in listed]
    distinct: dict[str, Path] = {}
    for image in images:
        distinct.setdefault(os.path.realpath(image), image)
    return list(distinct.values()), truths


def _images_in(folder: Path, draw: Path | None) -> list[Path]:
    """A folder's images, without an earlier run's drawings."""
    from partlib.drawing import is_drawing
    from partlib.io.folders import images_under

    images = images_under(folder)
    if draw is None or (drawings := draw.resolve()) == folder.resolve():
        return images
    return [i for i in images if not (i.resolve().is_relative_to(drawings) and is_drawing(i))]


def _writer(
    form: str, folder: Path, images: list[Path], widths: Any, label: str, truths: list["Listing"]
) -> "Writer":
    from partlib.io.json_formats import CocoWriter
    from partlib.io.table import CsvWriter
    from partlib.io.uiuc import WINDOW, UiucWriter

    if form == "uiuc":
        return UiucWriter(images, single_scale=widths == (WINDOW[1], WINDOW[1]))
    if form == "csv":
        return CsvWriter(folder)
    coco = next((truth for truth in truths if truth.category_ids), None)
    if coco and len(images) > len(coco.records):
        raise PartlibError(f"{coco}: has no ids for the other images; give it as the only PATH")
    return CocoWriter(folder, images, label, coco)
