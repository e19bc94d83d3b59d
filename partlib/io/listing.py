"""What every reader makes of its file, and the steps that the formats share."""

import math
import os
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from partlib.boxes import Detections
from partlib.errors import PartlibError
from partlib.io.folders import IMAGE_SUFFIXES, child_named

MAX_FILE_BYTES = 1 << 30
IMAGE_FOLDERS = ("jpegimages", "images")
ROLES = ("annotations", "labels", *IMAGE_FOLDERS)
SPLITS = {"train": "train", "val": "val", "valid": "val", "validation": "val", "test": "test"}
"""The names of folders that are splits, and what each means."""

Box = tuple[float, ...]


class Mark(NamedTuple):
    """One box, as a file gives it."""

    box: Box
    place: str
    """The file and the spot in it, for messages."""
    label: str = ""
    score: float | None = None
    ignored: bool = False

    @property
    def is_flat(self) -> bool:
        """Whether it has no area, as a slip of the mouse leaves."""
        return self.box[0] == self.box[2] or self.box[1] == self.box[3]


@dataclass
class Record:
    """What a file says of one image."""

    marks: list[Mark] = field(default_factory=list)
    sizes: set[tuple[float, float]] = field(default_factory=set)
    """Each `width, height` that it states."""
    ids: list[Any] = field(default_factory=list)
    """As written, where the format numbers its images."""


@dataclass
class Listing:
    """Images and their boxes, before a class is chosen."""

    source: Path
    records: dict[str, Record] = field(default_factory=dict)
    """By the image's name as written or, once the images have been looked for, by its path."""
    files: list[Path] = field(default_factory=list)
    """The label files that were read."""
    split: str = ""
    class_names: dict[str, str] = field(default_factory=dict)
    """By number, where the format numbers its classes."""
    category_ids: dict[str, Any] = field(default_factory=dict)
    """COCO's, by name and as written."""
    is_results: bool = False
    """Whether it is a list of COCO results, whose numbers mean nothing without their truth."""
    criterion: str = "iou"
    """How detections are judged against such a file, unless the user says otherwise."""
    difficult: bool = False
    """Whether the ignored boxes are single objects, and not regions."""

    def __str__(self) -> str:
        name = "standard input" if self.source == Path("-") else str(self.source)
        return f"{name}, split {self.split}" if self.split else name

    @property
    def marks(self) -> Iterator[Mark]:
        """Those of all images."""
        return (mark for record in self.records.values() for mark in record.marks)

    @property
    def scored(self) -> bool:
        """Whether the boxes have scores."""
        return any(mark.score is not None for mark in self.marks)

    def image(self, name: str, width: object = None, height: object = None) -> Record:
        """List an image, and return its record to add to. Tools write 0 for a size unknown."""
        record = self.records.setdefault(name.replace("\\", "/").replace("\0", ""), Record())
        size = [number(side or 0, "its size", f"{self.source}, {name}") for side in (width, height)]
        if min(size) > 0:
            record.sizes.add((size[0], size[1]))
        return record


class ImageFinder:
    """Looks for images by name or stem, in any letter case. It lists each folder once."""

    def __init__(self) -> None:
        self._images_in = cache(_images_in)
        self.twins = cache(twin_folders)

    def find(self, names: Iterable[str], folders: Sequence[Path]) -> Path | None:
        """The first of the names that is in one of the folders."""
        for path in (folder / name for name in names for folder in folders):
            images = self._images_in(path.parent)
            if name := images.get(path.name) or images.get(fold(path.name)):
                return path.parent / name
        return None

    def add_described(self, listing: Listing, file: Path, stated: str, *size: object) -> Record:
        """List the image of a label file that describes only one, as VOC's and LabelMe's do."""
        here, written = Path(os.path.abspath(file.parent)), PureWindowsPath(stated or file.stem)  # noqa: PTH100
        names = [written.as_posix(), written.name]
        # The file's own name first: tools leave the stated one stale when images are renamed.
        names.insert(2 if written.stem == file.stem else 0, file.stem)
        folders = [here, *self.twins(here, IMAGE_FOLDERS), *self.twins(here.parent, IMAGE_FOLDERS)]
        image = self.find(names, folders) or here / written.name
        if image.as_posix() in listing.records:
            raise PartlibError(f"{file}: another label file describes {image.name} too")
        listing.files.append(file)
        return listing.image(image.as_posix(), *size)


def _images_in(folder: Path) -> dict[str, str]:
    try:
        names = sorted(
            (entry.name for entry in os.scandir(folder) if entry.is_file()), reverse=True
        )
    except (OSError, ValueError):
        return {}
    stems = {stem(name): name for name in names}
    exact = stems | {name: name for name in names}
    return {fold(key): name for key, name in exact.items()} | exact


def twin_folders(folder: Path, names: tuple[str, ...]) -> list[Path]:
    """The folders that stand to `folder` as `labels/val` to `images/val`, under one of `names`."""
    twins = []
    for top in (folder, *folder.parents[:5]):
        inner, other = folder.relative_to(top).parts, child_named(top, *names)
        if inner and inner[0].lower() in ROLES:
            twins += [root.joinpath(*inner[1:]) for root in (other, top) if root]
            break
        twins += [other.joinpath(*inner)] if other else []
    return [twin for twin in twins if twin.is_dir()]


def stem(name: str) -> str:
    """A file's name without its suffix, if that is an image's."""
    start, dot, suffix = name.rpartition(".")
    return start if dot + suffix.lower() in IMAGE_SUFFIXES else name


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """What all spellings of a name have in common. macOS decomposes accents."""
    return unicodedata.normalize("NFKC", name.strip()).casefold()


def read_bytes(path: Path) -> bytes:
    """The whole of a file of labels or detections; `-` is standard input."""
    try:
        if path == Path("-"):
            return sys.stdin.buffer.read()
        if path.stat().st_size > MAX_FILE_BYTES:
            raise PartlibError(f"{path}: past the limit of 1 GB for labels or detections")
        return path.read_bytes()
    except OSError as error:
        raise PartlibError(f"{path}: cannot read the file: {error.strerror}") from error


def decode(data: bytes, path: Path) -> str:
    """A file's bytes as text."""
    try:
        if b"\0" in data:
            raise UnicodeError
        return data.decode("utf-8-sig")
    except UnicodeError:
        raise PartlibError(
            f'{path}: not UTF-8 text; if it lists boxes, save it as UTF-8 (in Excel, "CSV UTF-8")'
        ) from None


def read_lines(path: Path) -> dict[int, str]:
    """A text file's lines by number, stripped, without the empty ones."""
    lines = enumerate(decode(read_bytes(path), path).splitlines(), 1)
    return {index: line.strip() for index, line in lines if line.strip()}


def number(value: object, name: str, place: str) -> float:
    """A field that must be a finite number."""
    try:
        if not isinstance(value, bool) and math.isfinite(result := float(value)):  # type: ignore[arg-type]
            return result
    except (TypeError, ValueError, OverflowError):
        pass
    problem = "is missing" if value in (None, "") else f"must be a number, not {value!r:.40}"
    raise PartlibError(f"{place}: {name} {problem}")


def flag(value: object, name: str, place: str) -> bool:
    """A field that is 0 or 1, or false or true. Left out, it is false."""
    text = str(value or 0).strip().lower() or "0"
    if text in ("true", "false"):
        return text == "true"
    return number(text, name, place) != 0


def turned(box: Box, degrees: object, place: str) -> Box:
    """The box around one that is turned about its centre, as CVAT's `rotation` says.

    >>> turned((50, 60, 150, 100), 90, "")
    (80.0, 30.0, 120.0, 130.0)
    """
    if not (angle := math.radians(number(degrees or 0, "rotation", place))):
        return box
    x0, y0, x1, y1 = box
    cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
    width, height = (x1 - x0) * cos + (y1 - y0) * sin, (x1 - x0) * sin + (y1 - y0) * cos
    doubled = x0 + x1 - width, y0 + y1 - height, x0 + x1 + width, y0 + y1 + height
    return tuple(round(value / 2, 6) for value in doubled)


class Writer:
    """Detections as text: the `header`, then `image(...)` for each image, then the `footer`.

    What is written so far is always usable. Relative paths start from `folder`.
    """

    header = footer = ""
    folder = Path()

    def image(self, path: Path, found: Detections) -> str:
        """The text for one image."""
        raise NotImplementedError

    def name(self, path: Path) -> str:
        """An image's path as it is written."""
        if path.is_absolute() or self.folder == Path():
            return path.as_posix()
        return relative_path(path, self.folder).as_posix()

    def rows(self, found: Detections) -> Iterator[tuple[list[float], float]]:
        """Boxes to a hundredth of a pixel. Scores keep every digit, or they would become ties."""
        boxes = found.xyxy.round(2) + 0.0  # no minus zero
        return zip(boxes.tolist(), found.scores.tolist(), strict=True)


def relative_path(path: Path, folder: Path) -> Path:
    """The way from a folder to a file, or the file's whole path if it is on another drive."""
    real, start = path.parent.resolve() / path.name, folder.resolve()
    return Path(os.path.relpath(real, start)) if real.drive == start.drive else real
