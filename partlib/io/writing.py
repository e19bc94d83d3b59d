"""Detections as text, an image at a time, so that what is written so far is always usable."""

import csv
import io
import json
import math
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from partlib.boxes import Detections
from partlib.errors import PartlibError
from partlib.io.table import COLUMNS, SEPARATORS
from partlib.io.uiuc import STEM, WINDOW

_DECIMALS = 2


class Writer:
    """A file is the `header`, then `image(...)` for each image, then the `footer`."""

    header = footer = ""

    def image(self, path: Path, found: Detections) -> str:
        """The text for one image."""
        raise NotImplementedError


class CsvWriter(Writer):
    """Our CSV, with relative paths made relative to `folder`, as a label file's are."""

    header = ",".join([*COLUMNS, "score"]) + "\n"

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def image(self, path: Path, found: Detections) -> str:
        name = _name(path, self._folder)
        if re.match(r"[\s=+\-@＝＋－＠]", name):  # the same path, but never a spreadsheet's formula
            name = f"./{name}"
        text = io.StringIO()
        # A spreadsheet may split on a separator other than ours.
        risky = any(character in name for character in f"{SEPARATORS}\r")
        quoting = csv.QUOTE_NONNUMERIC if risky else csv.QUOTE_MINIMAL
        writer = csv.writer(text, lineterminator="\n", quoting=quoting)  # type: ignore[arg-type]
        writer.writerows([name, *box, score] for box, score in _rounded(found))
        return text.getvalue()


class CocoWriter(Writer):
    """A list of COCO results. `image_id` is the file's stem, as a number if it is one."""

    header, footer = "[", "\n]\n"

    def __init__(self, folder: Path, images: Sequence[Path]) -> None:
        self._folder, self._separator = folder, "\n"
        self._distinct = len({_stem_id(image) for image in images}) == len(images)

    def image(self, path: Path, found: Detections) -> str:
        name, lines = _name(path, self._folder), []
        for (x0, y0, x1, y1), score in _rounded(found):
            entry = {
                "image_id": _stem_id(path) if self._distinct else name,
                "file_name": name,
                "category_id": 1,
                "bbox": [x0, y0, round(x1 - x0, _DECIMALS), round(y1 - y0, _DECIMALS)],
                "score": score,
            }
            lines.append(self._separator + json.dumps(entry))
            self._separator = ",\n"
        return "".join(lines)


class UiucWriter(Writer):
    """The database's location format: best first, with no scores, and every window 5:2."""

    def __init__(self, images: Sequence[Path], single_scale: bool) -> None:
        self._single_scale = single_scale
        seen: dict[int, Path] = {}
        for image in images:
            if (first := seen.setdefault(_uiuc_number(image), image)) != image:
                raise PartlibError(f"{image}: the uiuc format cannot tell it from {first}")

    def image(self, path: Path, found: Detections) -> str:
        windows = []
        for (x0, y0, x1, y1), _ in _rounded(found):
            width = WINDOW[1] if self._single_scale else x1 - x0
            height = width * WINDOW[0] / WINDOW[1]
            if not self._single_scale and abs(y1 - y0 - height) < 0.1:
                height = y1 - y0  # already that shape, so its corner stays exactly
            values = [(y0 + y1 - height) / 2, (x0 + x1 - width) / 2]  # about the same centre
            values += [] if self._single_scale else [width]
            windows.append(",".join(str(math.floor(round(value, 6) + 0.5)) for value in values))
        return f"{_uiuc_number(path)}:{''.join(f' ({window})' for window in windows)}\n"


def _rounded(found: Detections) -> Iterator[tuple[list[float], float]]:
    """Boxes to a hundredth of a pixel. Scores keep every digit, or they would round into ties."""
    boxes = found.xyxy.round(_DECIMALS) + 0.0  # no minus zero
    return zip(boxes.tolist(), found.scores.tolist(), strict=True)


def _name(path: Path, folder: Path) -> str:
    if path.is_absolute() or folder == Path():
        return path.as_posix()
    real = path.parent.resolve() / path.name
    if real.drive != folder.resolve().drive:
        return real.as_posix()
    return Path(os.path.relpath(real, folder.resolve())).as_posix()


def _stem_id(path: Path) -> int | str:
    return int(path.stem) if path.stem.isdecimal() else path.stem


def _uiuc_number(path: Path) -> int:
    if not (match := re.fullmatch(rf"{STEM}(\d+)", path.stem)):
        raise PartlibError(f"{path}: the uiuc format needs images named {STEM}N; use csv or coco")
    return int(match[1])
