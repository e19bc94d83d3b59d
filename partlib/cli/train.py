"""`partlib train`"""

import logging
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import click
import numpy as np

from partlib import Detector, PartlibError, datasets, read_image, read_labels
from partlib.arrays import Floats
from partlib.boxes import sizes
from partlib.cli.console import counted, noting_compilation, progress, say
from partlib.cli.evaluate import describe
from partlib.evaluation import Counts
from partlib.io.files import check_output
from partlib.io.folders import child_named, images_under
from partlib.io.sources import folder_reader
from partlib.methods import DEFAULT_METHOD

_POOR = 0.7  # average precision or F-measure on the held-out examples
_SMALL_SIDE = 16  # pixels
_ENOUGH_OBJECTS = 60  # of each class


@noting_compilation()
def run(args: SimpleNamespace) -> None:
    """Read the examples, learn from them, save the model, and say how good it is."""
    check_output(args.output, [])
    mirror = False if args.no_mirror else None
    detector = Detector(method=args.method, mirror=mirror, random_state=args.seed)
    folders = _crop_folders(Path(args.source), args.negatives)
    if args.source == "uiuc" or folders:
        if args.label or args.merge or args.split:
            raise PartlibError(f"{args.source}: --label, --merge and --split do not apply to crops")
        if args.source == "uiuc" and not args.negatives:
            crops, files = datasets.training_crops(), list(datasets.database_folder().glob("*.txt"))
            detector.label = "car"
        else:
            crops, files = _read_crops(folders)
        fit, objects = partial(detector.fit, *crops), np.array([c.shape[:2] for c in crops[0]])
        names = np.full(len(objects), detector.label)
        read = f"Read {len(crops[0]):,} positive and {len(crops[1]):,} negative crops"
    else:
        labels = read_labels(args.source, args.label, split=args.split, merge=args.merge)
        fit, objects = partial(detector.fit_scenes, labels.scenes()), sizes(np.vstack(labels.boxes))
        files, read = [*labels.listing.files, *labels.images], describe(labels)
        names = np.concatenate(labels.labels)
    check_output(args.output, files)
    say(read)
    logger = logging.getLogger("partlib")
    logger.addFilter(_say_instead)
    click.get_current_context().call_on_close(lambda: logger.removeFilter(_say_instead))
    with progress(1, bar_format="{l_bar}{bar}| {elapsed}") as advance:
        try:
            fit(progress=advance)
        except PartlibError as error:
            is_named = any(str(path) in str(error) for path in (args.source, *files))
            raise PartlibError(error if is_named else f"{args.source}: {error}") from error
    detector.save(args.output)
    height, width = detector.classifier_.window_
    classes = f"{len(detector.classes_)} classes, " if len(detector.classes_) > 1 else ""
    window = f"{width} x {height} window"
    say(f"Saved {args.output}: {classes}{window}, threshold {detector.threshold_:.3g}")
    learned = {name: objects[names == name] for name in detector.classes_}
    _estimate(detector, "; ".join(_likely_causes(learned, args.method)))


def _say_instead(record: logging.LogRecord) -> bool:
    """Logging itself would write into the progress bar."""
    say(record.getMessage())
    return False


def _crop_folders(source: Path, negatives: Path | None) -> list[Path]:
    """The folders of positive and of negative crops, if that is what was given."""
    if negatives:
        return [source, negatives]
    positives = child_named(source, "positives", "positive", "pos")
    negatives = child_named(source, "negatives", "negative", "neg")
    return [positives, negatives] if positives and negatives and not folder_reader(source) else []


def _read_crops(folders: list[Path]) -> tuple[Any, list[Path]]:
    positives, negatives = map(images_under, folders)
    if both := set(map(Path.resolve, positives)) & set(map(Path.resolve, negatives)):
        raise PartlibError(f"{min(both)}: is among both the positives and the negatives")
    return [list(map(read_image, each)) for each in (positives, negatives)], positives + negatives


def _estimate(detector: Detector, causes: str) -> None:
    """Say how accurate the model is and, if it is poor, why that may be."""
    if (held := detector.validation_) is None:
        say("There were too few examples to hold any out, so its accuracy is unknown.")
        say(f"It may be poor: {causes}.")
        return
    counts = Counts(held.objects, held.correct, held.false)
    source = " pasted together from crops" if held.composed else ""
    mean = "mean " if len(detector.classes_) > 1 else ""
    say(
        f"On {counted(held.images, 'held-out image')}{source}, it found {held.correct:,} of "
        f"{counted(held.objects, 'object')} with {counted(held.false, 'false detection')}: "
        f"recall {counts.recall:.1%}, precision {counts.precision:.1%}, "
        f"{mean}average precision {held.average_precision:.1%}."
    )
    say("Those also set the threshold, so new images may score lower. Try `partlib evaluate`.")
    if min(held.average_precision, counts.f_measure) < _POOR:
        say(f"This model is poor. Likely cause: {causes}.")


def _likely_causes(classes: dict[str, Floats], method: str) -> list[str]:
    """From the two sides of each class's objects."""
    side = min(np.median(each.min(axis=1)) for each in classes.values())
    count, rarest = min((len(each), name) for name, each in classes.items())
    few = counted(count, "object") + (f" of the class {rarest!r}" if len(classes) > 1 else "")
    causes = {
        f"the boxes are only {side:.0f} pixels across (use larger pictures)": side < _SMALL_SIDE,
        f"{method} needs hundreds of large objects (leave out --method)": method != DEFAULT_METHOD,
        f"it had only {few} (label more)": count < _ENOUGH_OBJECTS,
    }
    otherwise = "some objects have no box or the wrong class, or they vary too much in look"
    return [cause for cause, applies in causes.items() if applies] or [otherwise]
