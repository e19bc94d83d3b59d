"""`partlib train`"""

from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from partlib import Detector, PartlibError, datasets, read_image, read_labels
from partlib.arrays import Floats
from partlib.boxes import sizes
from partlib.cli.console import counted, progress, say
from partlib.cli.evaluate import describe
from partlib.evaluation import Counts
from partlib.io.files import check_output
from partlib.io.folders import child_named, images_under
from partlib.io.sources import folder_reader
from partlib.methods import DEFAULT_METHOD

_POOR = 0.7  # average precision or F-measure on the held-out examples
_SMALL_SIDE = 16  # pixels
_ENOUGH_OBJECTS = 60
_VARIED_SHAPES = 1.8  # the ratio of wide boxes' aspect to narrow ones'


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
        fit, objects = partial(detector.fit, *crops), np.array([c.T.shape for c in crops[0]])
        read = f"Read {len(crops[0]):,} positive and {len(crops[1]):,} negative crops"
    else:
        labels = read_labels(args.source, args.label, split=args.split, merge=args.merge)
        fit, objects = partial(detector.fit_scenes, labels.scenes()), sizes(np.vstack(labels.boxes))
        files, read = [*labels.listing.files, *labels.images], describe([labels])
        detector.label = labels.label
    check_output(args.output, files)
    say(read)
    with progress(1, bar_format="{l_bar}{bar}| {elapsed}") as advance:
        try:
            fit(progress=advance)
        except PartlibError as error:
            is_named = any(str(path) in str(error) for path in (args.source, *files))
            raise PartlibError(error if is_named else f"{args.source}: {error}") from error
    detector.save(args.output)
    height, width = detector.classifier_.window_
    say(f"Saved {args.output}: {width} x {height} window, threshold {detector.threshold_:.3g}")
    _estimate(detector, "; ".join(_likely_causes(objects, args.method, args.merge)))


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
    say(
        f"On {counted(held.images, 'held-out image')}{source}, it found {held.correct:,} of "
        f"{counted(held.objects, 'object')} with {counted(held.false, 'false detection')}: "
        f"recall {counts.recall:.1%}, precision {counts.precision:.1%}, "
        f"average precision {held.average_precision:.1%}."
    )
    say("Those also set the threshold, so new images may score lower. Try `partlib evaluate`.")
    if min(held.average_precision, counts.f_measure) < _POOR:
        say(f"This model is poor. Likely cause: {causes}.")


def _likely_causes(objects: Floats, method: str, merged: bool) -> list[str]:
    """From the width and height of each object."""
    count, side = len(objects), np.median(objects.min(axis=1))
    narrow, wide = np.quantile(objects[:, 0] / objects[:, 1], [0.1, 0.9])
    causes = {
        f"the boxes are only {side:.0f} pixels across (use larger pictures)": side < _SMALL_SIDE,
        f"{method} needs hundreds of large objects (leave out --method)": method != DEFAULT_METHOD,
        f"it had only {counted(count, 'object')} (label more)": count < _ENOUGH_OBJECTS,
        "the boxes' shapes vary (train a model for each pose)": wide / narrow > _VARIED_SHAPES,
        "the merged classes look unalike (train a model for each)": merged,
    }
    otherwise = "some objects have no box, or they vary too much in pose and look"
    return [cause for cause, applies in causes.items() if applies] or [otherwise]
