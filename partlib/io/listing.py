"""What every reader makes of its file, and the steps that the formats share."""

import math
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from partlib.errors import PartlibError
from partlib.io.folders import fold

MAX_FILE_BYTES = 1 << 30

Box = tuple[float, ...]


class Mark(NamedTuple):
    """One box, as a file gives it."""

    image: str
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
class Listing:
    """Images and their boxes, before a class is chosen.

    An image goes by its name as written or, once it has been looked for, by its path.
    """

    source: Path
    images: dict[str, set[tuple[float, ...]]] = field(default_factory=dict)
    """With each `width, height` that is stated for them."""
    marks: list[Mark] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    """The label files that were read."""
    split: str = ""
    class_names: dict[str, str] = field(default_factory=dict)
    """By number, where the format numbers its classes."""
    image_ids: dict[Any, str] = field(default_factory=dict)
    """COCO's ids as written, with the image of each."""
    category_ids: dict[str, Any] = field(default_factory=dict)
    """COCO's ids as written, by the class's name."""
    is_sidecar: bool = False
    """Whether the file belongs to one image, as VOC's and LabelMe's do."""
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
    def scored(self) -> bool:
        """Whether the boxes have scores."""
        return any(mark.score is not None for mark in self.marks)

    @property
    def known_classes(self) -> set[str]:
        """The folded name of every class that is declared or used."""
        return set(map(fold, {*self.class_names.values(), *(mark.label for mark in self.marks)}))

    @property
    def in_unit_square(self) -> bool:
        """Whether there are boxes, and they look like shares of an image's size."""
        return 0 < max((max(mark.box) for mark in self.marks), default=0) <= 1

    def add_image(self, name: str, width: object = 0, height: object = 0) -> str:
        """List an image with any stated size, and return the name that its marks must have."""
        name = name.strip().replace("\\", "/").replace("\0", "")
        sizes = self.images.setdefault(name, set())
        size = tuple(number(side or 0, "its size", f"{self}, {name}") for side in (width, height))
        if min(size) > 0:  # tools write 0 for a size unknown
            sizes.add(size)
        return name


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
    with suppress(UnicodeError):
        if b"\0" not in data:
            return data.decode("utf-8-sig")
    raise PartlibError(f'{path}: not UTF-8 text; save it as that (in Excel, "CSV UTF-8")')


def read_lines(path: Path, data: bytes | None = None) -> dict[int, str]:
    """A text file's lines by number, stripped, without the empty ones."""
    lines = enumerate(decode(data or read_bytes(path), path).splitlines(), 1)
    return {index: line.strip() for index, line in lines if line.strip()}


def number(value: Any, name: str, place: str) -> float:
    """A field that must be a finite number."""
    try:
        if not isinstance(value, bool) and math.isfinite(result := float(value)):
            return result
    except (TypeError, ValueError, OverflowError):
        pass
    problem = "is missing" if value in (None, "") else f"must be a number, not {value!r:.40}"
    raise PartlibError(f"{place}: {name} {problem}")


def flag(value: object, name: str, place: str) -> bool:
    """A field that is 0 or 1, or false or true. Left out, it is false."""
    text = str(value or "").strip().lower()
    return text not in ("", "false") and (text == "true" or number(text, name, place) != 0)
