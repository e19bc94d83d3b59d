"""`partlib train`"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from partlib.cli.console import PATH, compile_notice, counted, label_option, progress_bar, say
from partlib.errors import PartlibError
from partlib.methods import DEFAULT_METHOD, METHODS

if TYPE_CHECKING:
    from partlib.detector import Detector

_BAR = "{l_bar}{bar}| {elapsed}"
_FEW_OBJECTS = 30
_LABEL_SUFFIXES = {".xml", ".txt", ".yaml", ".yml", ".names"}


@click.command()
@click.argument("source")
@click.argument("negatives", type=PATH, required=False)
@click.option(
    "--output", "-o", type=PATH, metavar="MODEL", required=True, help="The .npz to write."
)
@click.option(
    "--method",
    type=click.Choice(list(METHODS)),
    default=DEFAULT_METHOD,
    show_default=True,
    help="The kind of classifier.",
)
@label_option
@click.option("--no-mirror", is_flag=True, help="Never learn from mirror images, as for lettering.")
@click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    metavar="N",
    default=0,
    help="Draws everything that is left to chance.  [default: 0]",
)
def train(
    source: str,
    negatives: Path | None,
    output: Path,
    method: str,
    label: str | None,
    no_mirror: bool,
    seed: int,
) -> None:
    """Learn a detector from labelled images, or from crops.

    \b
    SOURCE is one of:
      uiuc                   the UIUC car database, downloaded if need be
      a label file           CSV, COCO JSON or imglab XML
      a folder of labels     Pascal VOC or YOLO
      a folder of crops      with the subfolders positives and negatives (or pos and neg)
      a folder of positives  followed by the folder NEGATIVES
    """
    from partlib.detector import Detector
    from partlib.io.files import check_output

    check_output(output, [])
    detector = Detector(method=method, mirror=False if no_mirror else None, random_state=seed)
    fit, inputs = _prepare(detector, source, negatives, label)
    check_output(output, inputs)
    with compile_notice(), progress_bar(1, bar_format=_BAR) as advance:
        try:
            fit(progress=advance)
        except PartlibError as error:
            named = any(str(path) in str(error) for path in (source, *inputs))
            raise PartlibError(str(error) if named else f"{source}: {error}") from error
    detector.save(output)
    height, width = detector.classifier_.window_
    say(f"Saved {output}: {width} x {height} window, threshold {detector.threshold_:.3g}")
    for line in _estimate(detector):
        say(line)


def _prepare(
    detector: "Detector", source: str, negatives: Path | None, label: str | None
) -> tuple[Callable[..., Any], list[Path]]:
    """The call that trains on this source, and the files that it reads."""
    from partlib.io.folders import crop_folders, files_under, images_under
    from partlib.io.labels import read_labels
    from partlib.io.pictures import read_image
    from partlib.io.reading import read_folder

    path = Path(source)
    folders = (path, negatives) if negatives else None
    if not folders and source != "uiuc" and crop_folders(path) and not read_folder(path).marks:
        folders = crop_folders(path)
    if source != "uiuc" and not folders:
        labels = read_labels(path, label)
        texts = files_under(path, _LABEL_SUFFIXES) if path.is_dir() else [path]
        return partial(detector.fit_scenes, labels.scenes()), [*texts, *labels.images]
    if label is not None:
        raise PartlibError(f"{source}: crops have no classes, so --label does not apply")
    if folders:
        files = [images_under(folder) for folder in folders]
        if both := {p.resolve() for p in files[0]} & {p.resolve() for p in files[1]}:
            raise PartlibError(f"{min(both)}: is among both the positives and the negatives")
        crops = [[read_image(file) for file in each] for each in files]
        return partial(detector.fit, crops[0], crops[1]), [*files[0], *files[1]]
    from partlib.datasets.download import database_folder
    from partlib.datasets.uiuc import training_crops

    return partial(detector.fit, *training_crops()), list(database_folder().glob("*.txt"))


def _estimate(detector: "Detector") -> list[str]:
    from partlib.evaluation.curves import Counts

    held = detector.validation_
    if held is None:
        return ["There were too few examples to hold any out, so its accuracy is unknown."]
    counts = Counts(held.objects, held.correct, held.false)
    where = (
        f"{counted(held.images, 'scene')} pasted together from held-out crops"
        if held.composed
        else counted(held.images, "held-out image")
    )
    caveat = "The threshold was chosen on those same examples"
    caveat += ", and they are few" if held.objects < _FEW_OBJECTS else ""
    return [
        f"On {where}, it found {held.correct:,} of {counted(held.objects, 'object')} with "
        f"{counted(held.false, 'false detection')}: recall {counts.recall:.1%}, "
        f"precision {counts.precision:.1%}, average precision {held.average_precision:.1%}.",
        f"{caveat}, so new images may score lower. Measure on those with `partlib evaluate`.",
    ]
