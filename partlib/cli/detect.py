"""`partlib detect`"""

import logging
import os
import signal
import sys
from collections.abc import Generator, Iterable
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import click

from partlib.batch import Outcome, detect_files, images_at
from partlib.cli.console import counted, noting_compilation, progress, say, starting_up
from partlib.detector import BUNDLED_MODEL, load_model
from partlib.errors import PartlibError
from partlib.io.files import is_stream, write_results
from partlib.io.folders import relative
from partlib.io.formats import coco_pieces, uiuc_pieces
from partlib.io.listing import Listing
from partlib.io.sources import LABEL_SUFFIXES, YAML_SUFFIXES, read_truth
from partlib.io.table import csv_pieces

_PASSED_ON = ("widths", "threshold", "search", "draw", "jobs", "scheduler")


@noting_compilation()
def run(args: SimpleNamespace) -> None:
    """Search the images, and write what is found in each as it comes."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # ends as tidily as Ctrl-C
    if args.scheduler:  # Dask logs a traceback for what we report in one line
        logging.disable(logging.ERROR)
        click.get_current_context().call_on_close(lambda: logging.disable(logging.NOTSET))
    images, truths = _list_images(args)
    label_files = [file for truth in truths for file in truth.files]
    with starting_up():
        detector = load_model(model := args.model or BUNDLED_MODEL)
        if len(classes := detector.classes_) > 1 and args.format == "uiuc":
            raise PartlibError(f"{model}: the uiuc format cannot hold its classes; use csv or coco")
        outcomes = detect_files(detector, images, **{name: vars(args)[name] for name in _PASSED_ON})
    # Rows on a terminal show the progress themselves.
    results = _reported(outcomes, len(images), args.output == Path("-") and sys.stdout.isatty())
    folder = Path() if is_stream(args.output) else args.output.parent
    pieces, footer = csv_pieces(results, folder, labelled=len(classes) > 1), ""
    if args.format == "coco":
        coco = next((truth for truth in truths if truth.category_ids), None)
        pieces, footer = coco_pieces(results, images, folder, classes, coco), "\n]\n"
    elif args.format == "uiuc":
        pieces = uiuc_pieces(results, images, single_scale=args.widths == (100, 100))
    with closing(outcomes), closing(results):
        write_results(args.output, pieces, footer, [*images, *label_files, model])


def _reported(outcomes: Iterable[Outcome], total: int, no_bar: bool) -> Generator[Any, None, None]:
    """The path and detections of each good image. After the last, any broken one fails the run."""
    searched = detections = 0
    with progress(total, hidden=no_bar or total == 1, unit=" images") as advance:
        for done, outcome in enumerate(outcomes, 1):
            if outcome.error:
                say(f"Error: {outcome.error}")
                continue
            searched, detections = searched + 1, detections + len(outcome.found)
            yield outcome.path, outcome.found
            advance("Detecting", done)
    if searched and total > 1:
        failed = f"; {total - searched:,} failed" if searched < total else ""
        say(f"{counted(detections, 'detection')} in {counted(searched, 'image')}{failed}")
    if searched < total:
        raise click.exceptions.Exit(1)


def _list_images(args: SimpleNamespace) -> tuple[list[Path], list[Listing]]:
    """Each image once, in the order given, and the labels that listed some of them."""
    # Among several paths, as in `photos/*`, a text file is only a stray that is not an image.
    suffixes = [*LABEL_SUFFIXES, *YAML_SUFFIXES, *([".txt"] if len(args.paths) == 1 else [])]
    images, truths = dict[str, Path](), []
    for path in args.paths:
        if args.split is None and (path.is_dir() or path.suffix.lower() not in suffixes):
            listed = images_at(path, args.draw)
        else:
            truths.append(read_truth(path, args.split))
            listed = list(map(Path, truths[-1].images))
            listed = listed if path.is_absolute() else [relative(each, Path()) for each in listed]
        for image in listed:
            images.setdefault(os.path.realpath(image), image)
    return list(images.values()), truths
