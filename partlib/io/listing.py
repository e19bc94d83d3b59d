"""What every reader makes of its file, and the steps that they share."""

import math
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from partlib.errors import PartlibError

MAX_FILE_BYTES = 1 << 30
STANDARD_INPUT = Path("-")


class Mark(NamedTuple):
    """One box, as a file gives it."""

    box: tuple[float, ...]
    place: str
    """The file and the spot in it, for messages."""
    label: str = ""
    score: float | None = None
    ignored: bool = False


@dataclass
class Listing:
    """Images and their boxes, before a class is chosen or an image looked for."""

    marks: dict[str, list[Mark]] = field(default_factory=dict)
    """By the image's name as written. An image with no objects has an empty list."""
    folders: list[Path] = field(default_factory=list)
    """What the names may be relative to, likeliest first."""
    class_names: dict[str, str] = field(default_factory=dict)
    """By number, where the format numbers its classes."""
    image_names: dict[str, str] = field(default_factory=dict)
    """By number, where the format numbers its images."""
    criterion: str = "iou"
    """How detections are judged against such a file, unless the user says otherwise."""

    @property
    def scored(self) -> bool:
        """Whether the boxes have scores."""
        return any(mark.score is not None for marks in self.marks.values() for mark in marks)

    def image(self, name: str) -> list[Mark]:
        """List an image, and return its marks to add to."""
        return self.marks.setdefault(name.replace("\\", "/").replace("\0", ""), [])


def read_bytes(path: Path) -> bytes:
    """The whole of a file of labels or detections; `-` is standard input."""
    try:
        if path == STANDARD_INPUT:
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
