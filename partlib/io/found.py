"""Detections read back from a file, and paired with the images and classes of the truth."""

import filecmp
import os
import unicodedata
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePath

from partlib.boxes import Detections
from partlib.errors import PartlibError
from partlib.io.files import StrPath
from partlib.io.json_formats import id_key
from partlib.io.labels import Labels, boxes_of, in_unit_square, only_class, quoted
from partlib.io.listing import SPLITS, Listing, Mark, fold, stem
from partlib.io.sources import read_listing, read_truth, splits_of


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
    found = without_other_splits(read_found(Path(path)), truth.listing)
    return pair(found, [truth])[0]


def read_found(path: Path) -> Listing:
    """A file of detections, without the images in which it lists none."""
    found = read_listing(path, scored=True)
    return replace(
        found, records={name: each for name, each in found.records.items() if each.marks}
    )


def pair(found: Listing, classes: list[Labels]) -> list[list[Detections]]:
    """For each class, the detections in each image."""
    truth = classes[0].listing
    if any(truth.marks) and any(found.marks) and in_unit_square(found) != in_unit_square(truth):
        shares = found if in_unit_square(found) else truth
        raise PartlibError(f"{shares}: boxes must be in pixels, but all lie in 0..1")
    owners = _owners(found, classes)
    marks: list[dict[int, list[Mark]]] = [defaultdict(list) for _ in classes]
    index, claims = _Index(truth), dict[int, tuple[str, str]]()
    for name, record in found.records.items():
        image, path = index.find(name, found)
        first_name, first_path = claims.setdefault(image, (name, path))
        if first_path != path:
            both = f"{record.marks[0].place}: both {first_name} and {name}"
            raise PartlibError(f"{both} would pair with {index.paths[image].name} of {truth}")
        for mark in record.marks:
            if mark.label in owners:
                marks[owners[mark.label]][image].append(mark)
    nothing, images = Detections.empty(), range(len(truth.records))
    return [[_detections(each[i]) if i in each else nothing for i in images] for each in marks]


def _detections(marks: list[Mark]) -> Detections:
    return Detections(boxes_of(marks), [1.0 if m.score is None else m.score for m in marks])  # type: ignore[arg-type]


def _owners(found: Listing, classes: list[Labels]) -> dict[str, int]:
    """Which of `classes` each label in `found` belongs to. Those of other classes are left out."""
    truth, places = classes[0].listing, {mark.label: mark.place for mark in found.marks}
    known = {fold(name) for name in {*truth.class_names.values(), *(m.label for m in truth.marks)}}
    owner = {
        fold(n): index for index, each in enumerate(classes) for n in (*each.classes, each.label)
    }
    if not any(known):  # the truth has no classes to tell apart
        if len(set(map(fold, places))) > 1:
            raise PartlibError(
                f"{found}: has the classes {quoted(places)}, and {truth} has none; keep one"
            )
        return dict.fromkeys(places, 0)
    names = {label: _true_name(label, found, truth, known) for label in places}
    if found.is_results and not truth.class_names and len(places) == len(known) == 1:
        return dict.fromkeys(places, 0)  # the truth has no number that it could have used
    is_narrowed = classes[0].is_chosen and any(name in owner for name in names.values())
    for label, name in names.items():
        if not name:
            owner[""] = classes.index(only_class(classes))
        elif name not in known | owner.keys() and (label.isdigit() or not is_narrowed):
            raise PartlibError(
                f"{places[label]}: {truth} has no class {label!r}, only {quoted(known)}; "
                "rename the detections' classes, leave them out, or choose one with --label"
            )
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
    truths, failures = _readable_splits(path)
    held = [(truth, _Index(truth).held(found)) for truth in truths]
    held = [(truth, paths) for truth, paths in held if paths.keys() == found.records.keys()]
    # Bare names or ids may stand for other pictures in each split.
    if found.records and held and all(paths == held[0][1] for _, paths in held):
        # Of two that list the same images, val is named and not train.
        return min((truth for truth, _ in reversed(held)), key=lambda truth: len(truth.records))
    cause = "several splits could hold" if held else "no one split holds"
    problem = f"{path}: {cause} the images of {found}; choose one with --split: {', '.join(names)}"
    raise PartlibError("; ".join([problem, *failures[:1]]))


def without_other_splits(found: Listing, truth: Listing) -> Listing:
    """Detections over a whole data set, cut down to the split that is judged."""
    held = _Index(truth).held(found) if truth.split else {}
    if len(held) in (0, len(found.records)):
        return found
    others = {
        name for each in _readable_splits(truth.source)[0] for name in _Index(each).held(found)
    }
    kept = {
        name: each for name, each in found.records.items() if name in held or name not in others
    }
    return replace(found, records=kept)


def _readable_splits(path: Path) -> tuple[list[Listing], list[str]]:
    """A set is often published without the labels of its test images."""
    truths, failures = [], []
    for name in splits_of(path):
        try:
            truths.append(read_truth(path, name))
        except PartlibError as error:
            failures.append(f"{name} cannot be read: {error}")
    return truths, failures


class _Index:
    """The truth's images, by path, by id and by name."""

    def __init__(self, truth: Listing) -> None:
        self.truth, self.paths = truth, [Path(name) for name in truth.records]
        self.by_path = {os.path.realpath(path): index for index, path in enumerate(self.paths)}
        records = enumerate(truth.records.values())
        self.by_id = {id_key(each): index for index, record in records for each in record.ids}
        self.by_stem: dict[str, list[int]] = defaultdict(list)
        for index, path in enumerate(self.paths):
            self.by_stem[_stem_key(path)].append(index)

    def held(self, found: Listing) -> dict[str, str]:
        """The true image's path for each name that pairs with one."""
        paths = {}
        for name in found.records:
            with suppress(PartlibError):
                paths[name] = os.path.realpath(self.paths[self.find(name, found)[0]])
        return paths

    def find(self, name: str, found: Listing) -> tuple[int, str]:
        """The true image that a name stands for, and the path that the name was taken to be."""
        record, written = found.records[name], PurePath(name)
        failure = f"{record.marks[0].place}: cannot pair {name}: {self.truth} has"
        if found.is_results and record.ids and self.by_id:
            if name not in self.by_id:
                raise PartlibError(f"{failure} no image with that id")
            return self.by_id[name], ""
        # A file that the shell redirected names images from where the command ran.
        paths = [os.path.realpath(folder / name) for folder in (found.source.parent, Path())]
        existing = [path for path in paths if os.path.isfile(path)]  # noqa: PTH113
        for path in existing or paths:
            if path in self.by_path:
                return self.by_path[path], path
        named = [i for i in self.by_stem[_stem_key(written)] if _same_name(written, self.paths[i])]
        same = [i for i in named if _may_be_one_picture(written, existing, self.paths[i])]
        if len(same) == 1:
            return same[0], paths[0]
        if named and not same:
            raise PartlibError(f"{failure} {self.paths[named[0]]}, which is another picture")
        problem = f"{len(same)} images of that name" if same else "no such image"
        raise PartlibError(f"{failure} {problem}")


def _stem_key(path: PurePath) -> str:
    return unicodedata.normalize("NFC", stem(path.name)).lstrip("0")  # COCO's 42 is 000042.jpg


def _same_name(written: PurePath, true: Path) -> bool:
    """UIUC files and COCO results name an image without its suffix."""
    bare = any(stem(path.name) == path.name for path in (written, true))
    return bare or fold(written.name) == fold(true.name)


def _may_be_one_picture(written: PurePath, existing: list[str], true: Path) -> bool:
    """Two files are compared. Failing that, `train/1.jpg` is still not `test/1.jpg`."""
    if existing and os.path.isfile(true):  # noqa: PTH113
        return any(filecmp.cmp(path, true, shallow=False) for path in existing)
    ours, theirs = (
        {SPLITS[part.lower()] for part in path.parts[-3:-1] if part.lower() in SPLITS}
        for path in (written, true)
    )
    return not (ours and theirs) or bool(ours & theirs)
