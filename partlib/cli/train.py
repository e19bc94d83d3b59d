"""`partlib train`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

import partlib
from partlib.cli.console import PATH, compile_notice, counted, progress_bar, say
from partlib.errors import PartlibError
from partlib.methods import DEFAULT_METHOD, METHODS

if TYPE_CHECKING:
    from partlib import Detector, Labels
    from partlib.arrays import Floats

_BAR = "{l_bar}{bar}| {elapsed}"
_FEW_OBJECTS = 30
_POOR = 0.7  # average precision or F-measure on the held-out examples
_SMALL_SIDE = 16  # pixels
_ENOUGH_OBJECTS, _ENOUGH_FOR_THE_PAPERS = 60, 300
_VARIED_SHAPES = 1.8  # the ratio of wide boxes' aspect to narrow ones'

label_option = click.option(
    "--label", "wanted", metavar="NAME", multiple=True, help="A class to use; may be repeated."
)
merge_option = click.option("--merge", is_flag=True, help="Make the chosen classes one.")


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
@click.option("--split", metavar="NAME", help="Of a data set.  [default: trainval, else train]")
@label_option
@merge_option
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
    split: str | None,
    wanted: tuple[str, ...],
    merge: bool,
    no_mirror: bool,
    seed: int,
) -> None:
    """Learn a detector from labelled images, or from crops.

    \b
    SOURCE is one of:
      uiuc                   the UIUC car database, downloaded if need be
      a label file           CSV, COCO JSON, imglab XML or YOLO's data.yaml
      a folder of labels     Pascal VOC, YOLO or LabelMe, or a data set with splits
      a folder of crops      with the subfolders positives and negatives (or pos and neg)
      a folder of positives  followed by the folder NEGATIVES
    """
    from partlib.io.files import check_output

    check_output(output, [])
    examples = _read(source, negatives, split, wanted, merge)
    check_output(output, examples.files)
    mirror = False if no_mirror else None
    detector = partlib.Detector(method=method, mirror=mirror, random_state=seed)
    detector.label = examples.label
    fit: Any = detector.fit if len(examples.arguments) == 2 else detector.fit_scenes
    say(examples.description)
    with compile_notice(), progress_bar(1, bar_format=_BAR) as advance:
        try:
            fit(*examples.arguments, progress=advance)
        except PartlibError as error:
            named = any(str(path) in str(error) for path in (source, *examples.files))
            raise PartlibError(str(error) if named else f"{source}: {error}") from error
    detector.save(output)
    height, width = detector.classifier_.window_
    say(f"Saved {output}: {width} x {height} window, threshold {detector.threshold_:.3g}")
    _estimate(detector, examples)


class _Examples(NamedTuple):
    arguments: tuple[Any, ...]
    """The scenes, or the positive and the negative crops."""
    sizes: "Floats"
    """The width and height of each object."""
    files: list[Path]
    description: str
    label: str = ""
    classes: int = 1


def _read(
    source: str, negatives: Path | None, split: str | None, wanted: tuple[str, ...], merge: bool
) -> _Examples:
    import numpy as np

    from partlib.boxes import sizes
    from partlib.io.folders import crop_folders
    from partlib.io.sources import folder_reader

    path = Path(source)
    folders = (path, negatives) if negatives else None
    if not folders and source != "uiuc" and crop_folders(path) and not folder_reader(path):
        folders = crop_folders(path)
    if source != "uiuc" and not folders:
        labels = partlib.read_labels(path, wanted, split=split, merge=merge)
        scenes, files = labels.scenes(), [*labels.listing.files, *labels.images]
        objects = sizes(np.concatenate(labels.boxes))
        classes = len(labels.classes)
        return _Examples((scenes,), objects, files, describe([labels]), labels.label, classes)
    if wanted or merge or split:
        raise PartlibError(f"{source}: --label, --merge and --split do not apply to crops")
    crops, files = _crops(folders)
    objects = np.array([crop.shape[1::-1] for crop in crops[0]])
    description = f"Read {len(crops[0]):,} positive and {len(crops[1]):,} negative crops"
    return _Examples(crops, objects, files, description, "" if folders else "car")


def _crops(folders: tuple[Path, Path] | None) -> tuple[tuple[Any, ...], list[Path]]:
    """The positives and negatives in two folders or else in the car database, and their files."""
    from partlib.datasets.download import database_folder
    from partlib.datasets.uiuc import training_crops
    from partlib.io.folders import images_under

    if not folders:
        return training_crops(), list(database_folder().glob("*.txt"))
    files = [images_under(folder) for folder in folders]
    if both := {p.resolve() for p in files[0]} & {p.resolve() for p in files[1]}:
        raise PartlibError(f"{min(both)}: is among both the positives and the negatives")
    return tuple(list(map(partlib.read_image, each)) for each in files), [*files[0], *files[1]]


def describe(classes: list["Labels"]) -> str:
    """The line that says which split, and how many images and objects, were read."""
    objects = sum(len(boxes) for labels in classes for boxes in labels.boxes)
    names = [name for labels in classes for name in labels.classes if name]
    line = f"Read {classes[0].listing}: {counted(len(classes[0].images), 'image')}, "
    line += counted(objects, "object")
    if names:
        line += f" of {len(names)} classes" if len(names) > 1 else f" of the class {names[0]!r}"
    if skipped := sum(mark.is_flat for mark in classes[0].listing.marks):
        line += f"; skipped {skipped:,} with no area"
    return line


def _estimate(detector: "Detector", examples: _Examples) -> None:
    """Say how accurate the model is and, if it is poor, why that may be."""
    from partlib.evaluation import Counts

    held = detector.validation_
    if held is None:
        say("There were too few examples to hold any out, so its accuracy is unknown.")
        say(f"It may be poor: {'; '.join(_likely_causes(detector, examples))}.")
        return
    counts = Counts(held.objects, held.correct, held.false)
    where = (
        f"{counted(held.images, 'scene')} pasted together from held-out crops"
        if held.composed
        else counted(held.images, "held-out image")
    )
    caveat = "The threshold was chosen on those same examples"
    caveat += ", and they are few" if held.objects < _FEW_OBJECTS else ""
    say(
        f"On {where}, it found {held.correct:,} of {counted(held.objects, 'object')} with "
        f"{counted(held.false, 'false detection')}: recall {counts.recall:.1%}, "
        f"precision {counts.precision:.1%}, average precision {held.average_precision:.1%}."
    )
    say(f"{caveat}, so new images may score lower. Measure on those with `partlib evaluate`.")
    if min(held.average_precision, counts.f_measure) < _POOR:
        say(f"This model is poor. Likely cause: {'; '.join(_likely_causes(detector, examples))}.")


def _likely_causes(detector: "Detector", examples: _Examples) -> list[str]:
    import numpy as np

    count, side = len(examples.sizes), np.median(examples.sizes.min(axis=1))
    narrow, wide = np.quantile(examples.sizes[:, 0] / examples.sizes[:, 1], [0.1, 0.9])
    need = "hundreds of examples" if count < _ENOUGH_FOR_THE_PAPERS else "large, rigid objects"
    causes = {
        f"the boxes are only {side:.0f} pixels across (use larger pictures)": side < _SMALL_SIDE,
        f"{detector.method} needs {need} (leave out --method)": detector.method != DEFAULT_METHOD,
        f"it had only {counted(count, 'object')} (label more)": count < _ENOUGH_OBJECTS,
        f"the boxes' shapes vary, from {narrow:.1f} to {wide:.1f} times as wide as high "
        "(train a model for each pose)": wide / narrow > _VARIED_SHAPES,
        "the merged classes look unalike (train a model for each)": examples.classes > 1,
    }
    otherwise = "some objects have no box, or they vary too much in pose and look"
    return [cause for cause, applies in causes.items() if applies] or [otherwise]
