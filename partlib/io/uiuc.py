"""The UIUC database's location files: `n: (row,col) ...` or `n: (row,col,width) ...`."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from partlib.arrays import Floats
from partlib.boxes import Detections, as_boxes
from partlib.errors import PartlibError
from partlib.io.files import StrPath
from partlib.io.listing import Box, Listing, Mark, Writer, decode, number, read_bytes

WINDOW = (40, 100)
STEM = "test-"  # image n is test-n
FOLDERS = {"ellipse": "TestImages", "ellipsoid": "TestImages_Scale"}

_LINE = re.compile(r"\s*(\d{1,9})\s*:((?:\s*\([^(),]*(?:,[^(),]*){1,2}\))*)\s*")


def read_locations(path: StrPath) -> dict[int, Floats]:
    """The boxes of each numbered image, in the order listed."""
    listing = read_uiuc(read_bytes(Path(path)), Path(path))
    return {
        int(name.removeprefix(STEM)): as_boxes([mark.box for mark in record.marks])
        for name, record in listing.records.items()
    }


def read_uiuc(data: bytes, path: Path) -> Listing:
    """Read a location file. Any width in it makes it multi-scale."""
    listing = Listing(path, criterion="ellipse")
    for index, line in enumerate(decode(data, path).splitlines(), 1):
        if not line.strip():
            continue
        place = f"{path}, line {index}"
        if not (parts := _LINE.fullmatch(line)):
            raise PartlibError(f"{place}: expected `n: (row,col) ...` or `n: (row,col,width) ...`")
        marks = listing.image(f"{STEM}{int(parts[1])}").marks
        for window in re.findall(r"\((.*?)\)", parts[2]):
            values = [number(value, "a coordinate", place) for value in window.split(",")]
            marks.append(Mark(_box(*values), place))
            if len(values) == 3:
                listing.criterion = "ellipsoid"
    return listing


def _box(row: float, col: float, width: float = WINDOW[1]) -> Box:
    return col, row, col + width, row + width * WINDOW[0] / WINDOW[1]


class UiucWriter(Writer):
    """The database's location format: best first, with no scores, and every window 5:2."""

    def __init__(self, images: Sequence[Path], single_scale: bool) -> None:
        self._single_scale = single_scale
        seen: dict[int, Path] = {}
        for image in images:
            if (first := seen.setdefault(_number_of(image), image)) != image:
                raise PartlibError(f"{image}: the uiuc format cannot tell it from {first}")

    def image(self, path: Path, found: Detections) -> str:
        windows = []
        for (x0, y0, x1, y1), _ in self.rows(found):
            width = WINDOW[1] if self._single_scale else x1 - x0
            height = width * WINDOW[0] / WINDOW[1]
            if not self._single_scale and abs(y1 - y0 - height) < 0.1:
                height = y1 - y0  # already that shape, so its corner stays exactly
            values = [(y0 + y1 - height) / 2, (x0 + x1 - width) / 2]  # about the same centre
            values += [] if self._single_scale else [width]
            windows.append(",".join(str(math.floor(round(value, 6) + 0.5)) for value in values))
        return f"{_number_of(path)}:{''.join(f' ({window})' for window in windows)}\n"


def _number_of(path: Path) -> int:
    if not (match := re.fullmatch(rf"{STEM}(\d+)", path.stem)):
        raise PartlibError(f"{path}: the uiuc format needs images named {STEM}N; use csv or coco")
    return int(match[1])
