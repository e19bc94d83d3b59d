"""Detections read back from a file, and paired with the images and classes of the truth."""

import filecmp
import os
import unicodedata
from collections import defaultdict
from pathlib import Path

from partlib.boxes import Detections
from partlib.errors import PartlibError
from partlib.io.files import StrPath
from partlib.io.folders import fold, stem
from partlib.io.formats import id_key, read_file
from partlib.io.labels import Labels, boxes_of, no_class
from partlib.io.listing import Listing
from partlib.io.sources import SPLITS, read_truth, splits_of


def read_detections(path: StrPath, truth: Labels) -> list[Detections]:
    """Read a file of detections, and sort them into the images of the truth.

    Parameters
    ----------
    path : str or Path
        A CSV, COCO or UIUC file. If it has no scores, every detection scores 1.
    truth : Labels
        Images pair by path, else by file name where that can only be the same picture. A
        detection whose image the truth lacks is an error.

    Returns
    -------
    list of Detections
        One item for each of the truth's images, with classes named as the truth names them.
        If the truth's classes were chosen, detections of others are left out.
    """
    if not isinstance(truth, Labels) or not isinstance(path, str | os.PathLike):
        raise PartlibError("read_detections takes a file's path, and then what read_labels gives")
    return pair(read_file(Path(path), scored=True), truth)


def pair(found: Listing, labels: Labels) -> list[Detections]:
    """The detections in each true image. Those of other splits or classes are left out."""
    truth = labels.listing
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
    places = {mark.label: mark.place for mark in found.marks if mark.image in images}
    owners, marks = _owners(places, found, labels), defaultdict(list)
    for mark in found.marks:
        if mark.image in images and mark.label in owners:
            marks[images[mark.image]].append(mark)
    classes = sorted({labels.label or name for name in labels.classes} | set(owners.values()))
    return [
        Detections(
            boxes_of(each),
            [1.0 if m.score is None else m.score for m in each],
            [owners[m.label] for m in each],
            classes,
        )
        for each in (marks[image] for image in truth.images)
    ]


def _owners(places: dict[str, str], found: Listing, labels: Labels) -> dict[str, str]:
    """The class that each label in `found` counts as. It is a name, or the truth's number."""
    truth, known, names = labels.listing, labels.listing.known_classes, {}
    # COCO results must have a number, even where the truth has none that they could have used.
    is_unnumbered = found.is_results and not truth.class_names and len(known) == 1
    any_name = len(places) == 1 and (is_unnumbered or not any(known))
    takes_all = labels.is_merged and not labels.is_chosen
    for label, place in places.items():
        is_name = fold(label) in known and not (found.is_results and truth.class_names)
        if found.is_results and label in found.category_ids:  # a model's own name
            names[label], any_name = label, found.category_ids[label] == 1
            continue
        names[label] = label if is_name else truth.class_names.get(id_key(label), label)
        is_number = label.isdigit() and (truth.class_names or not any(map(str.isdigit, known)))
        if is_number and fold(names[label]) not in known and not (any_name or takes_all):
            raise PartlibError(f"{place}: {no_class(truth, label)}")
    try:
        owners = labels.classes_for(set(names.values()), any_name)
    except PartlibError as error:
        raise PartlibError(f"{found}: {error}") from None
    return {label: owners[name] for label, name in names.items() if name in owners}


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
