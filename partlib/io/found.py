"""Detections read back from a file, and paired with the images of the truth."""

import unicodedata
from collections import defaultdict
from pathlib import Path, PurePath

from partlib.boxes import Detections
from partlib.errors import PartlibError
from partlib.io.files import StrPath
from partlib.io.folders import IMAGE_SUFFIXES
from partlib.io.labels import Labels, boxes_of, class_key, resolve
from partlib.io.listing import Listing, Mark
from partlib.io.reading import read_listing


def read_detections(path: StrPath, truth: Labels) -> list[Detections]:
    """Read detections in CSV, COCO or UIUC form: one item for each image of `truth`.

    Images pair by resolved path, else by file name where that is unique. A detection that
    cannot be paired is an error. In a file with no scores, every detection scores 1.
    """
    return pair(read_listing(Path(path), truth.listing), truth)


def pair(found: Listing, truth: Labels) -> list[Detections]:
    """Sort what a file lists into the images of `truth`."""
    index = _Index(truth)
    marks: list[list[Mark]] = [[] for _ in truth.images]
    claims: dict[int, tuple[str, Path]] = {}
    classes = {class_key(mark.label) for listed in found.marks.values() for mark in listed}
    # Names that the truth does not have, such as a detector's "object", choose nothing.
    choose = truth.label and (len(classes) > 1 or classes & index.classes)
    for name, listed in found.marks.items():
        if choose:
            listed = [m for m in listed if class_key(m.label) in ("", class_key(truth.label))]
        if not listed:
            continue
        # A file that the shell redirected names images from where the command ran.
        paths = [resolve(folder / name) for folder in (*found.folders, Path())]
        image, path = index.find(name, paths, listed[0].place)
        first_name, first_path = claims.setdefault(image, (name, path))
        if first_path != path:
            raise PartlibError(
                f"{listed[0].place}: both {first_name} and {name} would pair with "
                f"{truth.images[image].name} of {truth.source}"
            )
        marks[image] += listed
    return [
        Detections(boxes_of(each), [1.0 if m.score is None else m.score for m in each])  # type: ignore[arg-type]
        for each in marks
    ]


class _Index:
    """The truth's images, by path and by name."""

    def __init__(self, truth: Labels) -> None:
        self.source = truth.source
        self.classes = {class_key(m.label) for ms in truth.listing.marks.values() for m in ms}
        self.by_path = {resolve(path): index for index, path in enumerate(truth.images)}
        self.by_name: dict[str, list[int]] = defaultdict(list)
        self.by_stem: dict[str, list[int]] = defaultdict(list)
        for index, name in enumerate(path.name for path in truth.images):
            self.by_name[_file_name(name)].append(index)
            self.by_stem[_stem(name).lstrip("0")].append(index)  # COCO's 42 is 000042.jpg

    def find(self, name: str, paths: list[Path], place: str) -> tuple[int, Path]:
        """The true image that a name stands for, and the path that the name was taken to be."""
        for path in paths:
            if path in self.by_path:
                return self.by_path[path], path
        # UIUC files and COCO results name an image without its suffix.
        if _stem(name) == _file_name(name):
            candidates = self.by_stem[_stem(name).lstrip("0")]
        else:
            candidates = self.by_name[_file_name(name)] or self.by_name[_stem(name)]
        if len(candidates) == 1:
            return candidates[0], paths[0]
        problem = f"{len(candidates)} images of that name" if candidates else "no such image"
        raise PartlibError(f"{place}: cannot pair {name}: {self.source} has {problem}")


def _file_name(name: str) -> str:
    return unicodedata.normalize("NFC", PurePath(name).name)  # macOS decomposes accents


def _stem(name: str) -> str:
    path = PurePath(_file_name(name))
    return path.stem if path.suffix.lower() in IMAGE_SUFFIXES else path.name
