"""The UIUC database's location files: `n: (row,col) ...` or `n: (row,col,width) ...`."""

import re
from pathlib import Path

from partlib.arrays import Floats
from partlib.boxes import as_boxes
from partlib.errors import PartlibError
from partlib.io.files import StrPath
from partlib.io.listing import Listing, Mark, decode, number, read_bytes

WINDOW = (40, 100)
STEM = "test-"  # image n is test-n

_LINE = re.compile(r"\s*(\d{1,9})\s*:((?:\s*\([^(),]*(?:,[^(),]*){1,2}\))*)\s*")


def read_locations(path: StrPath) -> dict[int, Floats]:
    """The boxes of each numbered image, in the order listed."""
    listing = read_uiuc(read_bytes(Path(path)), Path(path))
    return {
        int(name.removeprefix(STEM)): as_boxes([mark.box for mark in marks])
        for name, marks in listing.marks.items()
    }


def read_uiuc(data: bytes, path: Path) -> Listing:
    """Read a location file. Any width in it makes it multi-scale."""
    listing = Listing(folders=[path.parent], criterion="ellipse")
    for index, line in enumerate(decode(data, path).splitlines(), 1):
        if not line.strip():
            continue
        place = f"{path}, line {index}"
        if not (parts := _LINE.fullmatch(line)):
            raise PartlibError(f"{place}: expected `n: (row,col) ...` or `n: (row,col,width) ...`")
        marks = listing.image(f"{STEM}{int(parts[1])}")
        for window in re.findall(r"\((.*?)\)", parts[2]):
            values = [number(value, "a coordinate", place) for value in window.split(",")]
            marks.append(Mark(_box(*values), place))
            if len(values) == 3:
                listing.criterion = "ellipsoid"
    return listing


def _box(row: float, col: float, width: float = WINDOW[1]) -> tuple[float, ...]:
    return col, row, col + width, row + width * WINDOW[0] / WINDOW[1]
