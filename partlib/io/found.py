"""Detections read back from a file, and paired with the images and classes of the truth."""

import filecmp
import os
import unicodedata
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from partlib.boxes import Detections
from partlib.errors import PartlibError
from partlib.io.files import StrPath
from partlib.io.folders import fold, stem
from partlib.io.formats import id_key, read_file
from partlib.io.labels import Labels, boxes_of, only_class, quoted
from partlib.io.listing import Listing, Mark
from partlib.io.sources import SPLITS, read_truth, splits_of


def read_detections(path: StrPath, truth: Labels) -> list[Detections]:
    """Read a file of detections, and sort them into the images of the truth.

    Parameters
    ----------
    path : str or Path
        A CSV, COCO or UIUC file. If it has no scores, every detection scores 1.
    truth : Labels
        Images pair by path, else by file name where that can only be the same picture. A
        detection whose image or class the truth lacks is an error.

    Returns
    -------
    list of Detections
        Those of the truth's class, one item for each of its images.
    """
    if not isinstance(truth, Labels) or not isinstance(path, str | os.PathLike):
        raise PartlibError("read_detections takes a file's path, and then what read_labels gives")
    return pair(read_file(Path(path), scored=True), [truth])[0]


def pair(found: Listing, classes: list[Labels]) -> list[list[Detections]]:
    """For each class, the detections in each image. Those in other splits are left out."""
    truth = classes[0].listing
    if truth.marks and found.marks and found.in_unit_square != truth.in_unit_square:
        shares = found if found.in_unit_square else truth
        raise PartlibError(f"{shares}: boxes must be in pixels, but all lie in 0..1")
    images, failures = _true_images(found, truth)
    if images and failures and truth.split:
        for other in _readable_splits(truth.source)[0]:
            elsewhere, _ = _true_images(found, other)
            failures = {name: error for name, error in failures.items() if name not in elsewhere}
    if failures:
        raise PartlibError(next(iter(failures.values())))
    found = replace(found, marks=[mark for mark in found.marks if mark.image in images])
    owners, marks = _owners(found, classes), defaultdict(list)
    for mark in found.marks:
        marks[owners.get(mark.label), images[mark.image]].append(mark)
    made, nothing = {key: _detections(each) for key, each in marks.items()}, Detections.empty()
    return [[made.get((each, image), nothing) for image in truth.images] for each in classes]


def _detections(marks: list[Mark]) -> Detections:
    return Detections(boxes_of(marks), [1.0 if m.score is None else m.score for m in marks])


def _owners(found: Listing, classes: list[Labels]) -> dict[str, Labels]:
    """Which of `classes` each label in `found` belongs to. Those of other classes are left out."""
    truth, places = classes[0].listing, {mark.label: mark.place for mark in found.marks}
    known = {fold(name) for name in {*truth.class_names.values(), *(m.label for m in truth.marks)}}
    # COCO results must have a number, even where the truth has none that they could have used.
    is_unnumbered = found.is_results and not truth.class_names and len(known) == 1
    if len(set(map(fold, places))) == 1 and (is_unnumbered or not any(known)):
        return dict.fromkeys(places, classes[0])
    owner = {fold(name): each for each in classes for name in (*each.classes, each.label)}
    names = {label: _true_name(label, found, truth, known) for label in places}
    is_narrowed = classes[0].is_chosen and any(name in owner for name in names.values())
    for label, name in names.items():
        if not name:
            owner[""] = only_class(classes)
        elif name not in known | owner.keys() and (label.isdigit() or not is_narrowed):
            problem = f"{truth} has no class {label!r}; its classes are {quoted(known)}"
            raise PartlibError(f"{places[label]}: {problem}. Rename it, or choose with --label")
    return {label: owner[name] for label, name in names.items() if name in owner}


def _true_name(label: str, found: Listing, truth: Listing, known: set[str]) -> str:
    if found.is_results and label in found.class_names:  # a model's own name is only a hint
        name = fold(found.class_names[label])
        return name if name in known else ""
    is_name = fold(label) in known and not (found.is_results and truth.class_names)
    return fold(label if is_name else truth.class_names.get(id_key(label), label))


def truth_for(found: Listing, path: Path) -> Listing:
    """The labels at `path` or, if it has splits, the smallest that holds the detections' images."""
    if len(names := list(splits_of(path))) < 2:
        return read_truth(path, names[0] if names else None)
    truths, unreadable = _readable_splits(path)
    holding, pairings = [], set()
    for truth in reversed(truths):  # of two that list the same images, val is named and not train
        images, failures = _true_images(found, truth)
        if not failures:
            holding.append(truth)
            pairings.add(tuple(map(os.path.realpath, images.values())))
    if found.marks and len(pairings) == 1:  # bare names or ids may be other pictures in each split
        return min(holding, key=lambda truth: len(truth.images))
    cause = "several splits could hold" if holding else "no one split holds"
    problem = f"{path}: {cause} the images of {found}; choose one with --split: {', '.join(names)}"
    raise PartlibError("; ".join([problem, *unreadable[:1]]))


def _readable_splits(path: Path) -> tuple[list[Listing], list[str]]:
    """A set is often published without the labels of its test images."""
    truths, failures = [], []
    for name in splits_of(path):
        try:
            truths.append(read_truth(path, name))
        except PartlibError as error:
            failures.append(f"{name} cannot be read: {error}")
    return truths, failures


def _true_images(found: Listing, truth: Listing) -> tuple[dict[str, str], dict[str, str]]:
    """The true image that each name in `found` stands for, and why the other names have none."""
    by_id = {id_key(key): image for key, image in truth.image_ids.items()}
    by_path, by_stem = {os.path.realpath(image): image for image in truth.images}, defaultdict(list)
    for image in truth.images:
        by_stem[_stem_key(image)].append(image)

    def find(name: str) -> tuple[str, str]:
        """The true image, and the path that the name was taken to be."""
        if by_id and found.is_results and name in found.image_ids:
            if name not in by_id:
                raise PartlibError("no image with that id")
            return by_id[name], name
        # A file that the shell redirected names images from where the command ran.
        paths = [os.path.realpath(folder / name) for folder in (found.source.parent, Path())]
        existing = list(filter(os.path.isfile, paths))
        for path in existing or paths:
            if path in by_path:
                return by_path[path], path
        named = [image for image in by_stem[_stem_key(name)] if _same_name(name, image)]
        same = [image for image in named if _may_be_one_picture(name, existing, image)]
        if len(same) == 1:
            return same[0], paths[0]
        if named and not same:
            raise PartlibError(f"{named[0]}, which is another picture")
        raise PartlibError(f"{len(same)} images of that name" if same else "no such image")

    images, failures, claims = {}, {}, dict[str, str]()
    for name, place in {mark.image: mark.place for mark in found.marks}.items():
        try:
            image, path = find(name)
            if claims.setdefault(image, path) != path:
                raise PartlibError(f"only {image} for both it and {claims[image]}")
            images[name] = image
        except PartlibError as error:
            failures[name] = f"{place}: cannot pair {name}: {truth} has {error}"
    return images, failures


def _stem_key(name: str) -> str:
    """COCO's 42 is 000042.jpg."""
    return unicodedata.normalize("NFC", stem(Path(name).name)).lstrip("0")


def _same_name(written: str, true: str) -> bool:
    """UIUC files and COCO results name an image without its suffix."""
    is_bare = stem(written) == written or stem(true) == true
    return is_bare or fold(Path(written).name) == fold(Path(true).name)


def _may_be_one_picture(written: str, existing: list[str], true: str) -> bool:
    """Two files are compared. Failing that, `train/1.jpg` is still not `test/1.jpg`."""
    if existing and os.path.isfile(true):  # noqa: PTH113
        return any(filecmp.cmp(path, true, shallow=False) for path in existing)
    ours, theirs = (
        {SPLITS[part] for part in Path(name.lower()).parts[-3:-1] if part in SPLITS}
        for name in (written, true)
    )
    return not (ours and theirs) or bool(ours & theirs)
