"""The UIUC database's location files: `n: (row,col) ...` or `n: (row,col,width) ...`."""

import re
from pathlib import Path

from partlib.base.arrays import Floats
from partlib.base.boxes import as_boxes
from partlib.base.files import StrPath

WINDOW = (40, 100)


def read_locations(path: StrPath) -> dict[int, Floats]:
    """The boxes of each numbered image, in the order listed."""
    locations = {}
    for line in Path(path).read_text(encoding="utf-8-sig").splitlines():
        if line.strip():
            number, _, rest = line.partition(":")
            windows = [map(int, each.split(",")) for each in re.findall(r"\((.*?)\)", rest)]
            locations[int(number)] = as_boxes([_box(*window) for window in windows])
    return locations


def _box(row: int, col: int, width: int = WINDOW[1]) -> tuple[float, ...]:
    return col, row, col + width, row + width * WINDOW[0] / WINDOW[1]
