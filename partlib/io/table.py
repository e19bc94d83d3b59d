"""CSV: an image and a box on each row, with a class or a score, under any of their usual names."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from partlib.boxes import Detections
from partlib.errors import PartlibError
from partlib.io.folders import path_from
from partlib.io.listing import Listing, Mark, decode, flag, number

_CORNERS = ("x0", "y0", "x1", "y1")
_SEPARATORS = ",;\t|"
# Headers are compared in lower case, by their letters and digits alone. The first one wins.
_CORNER_NAMES = ("x0 y0 x1 y1", "xmin ymin xmax ymax", "x1 y1 x2 y2", "left top right bottom")
_USUAL_NAMES = {
    "image": "image filename imagepath filepath imagename imagefile file path img imageid name",
    "label": "label classname labelname categoryname classlabel class category labels classes "
    "cls celltype species name classid labelid categoryid",
    "score": "score confidence conf probability prob scores confidencescore detectionscore",
    "width": "imagewidth imgwidth width",
    "height": "imageheight imgheight height",
    "ignored": "iscrowd ignore ignored",
    "difficult": "difficult",
}
_TITLE_ROWS = 50  # how far down the header may stand
_NUMERAL = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
# Where a formula could begin. A spreadsheet that splits on another separator sees no quoted cell.
_CELL_START, _FORMULA = r"(?<![^;\t|\r\n])", r"""(?=['"\s]*[=+\-@＝＋－＠])"""

Results = Iterable[tuple[Path, Detections]]
"""What writers take: each image's path, with what was found in it."""


def read_table(data: bytes, path: Path, scored: bool) -> Listing:
    """Read a CSV. With no header, a sixth column is the score if `scored`, else the label."""
    text, rows = decode(data, path), {}
    separator, header_line, header = _layout(text, path, scored)
    for line, cells in _rows(text, separator, path):
        place, cells = f"{path}, line {line}", cells + [""] * (len(header) - len(cells))
        if line <= header_line or cells[1:] == header[1:]:  # joined files repeat the header
            continue
        if any(cells[len(header) :]):
            remedy = f"quote a name that holds {separator!r}, and write decimals with a point"
            raise PartlibError(f"{place}: more than {len(header)} columns; {remedy}")
        if not any(cells[1:]) and len(re.split(f"[{_SEPARATORS}]", cells[0])) > len(_CORNERS):
            raise PartlibError(f"{place}: the columns are not separated by {separator!r}")
        rows[place] = cells
    columns = _columns(header, list(rows.values()), path)
    numeric = [columns[name] for name in (*_CORNERS, "score") if name in columns]
    commas = (cells[i] for cells in rows.values() for i in numeric if "," in cells[i])
    has_decimals = any(separator == ";" or not _GROUPED.fullmatch(value) for value in commas)
    groups = "." if has_decimals and separator != "," else ","
    with_suffixes = not scored and any("." in cells[columns["image"]] for cells in rows.values())
    listing = Listing(path, difficult="difficult" in columns)
    for place, cells in rows.items():
        row = {name: cells[index] for name, index in columns.items()}
        if not row["image"] or (with_suffixes and "." not in row["image"]):  # as in a row of totals
            raise PartlibError(f"{place}: {row['image']!r:.40} is not an image's name")
        _add_row(listing, row, place, scored, groups)
    return listing


def _add_row(listing: Listing, row: dict[str, str], place: str, scored: bool, groups: str) -> None:
    """`groups` is the sign that may stand between thousands, since it is not the decimal one."""

    def value(name: str) -> float:
        text = row[name]
        if groups in text and _GROUPED.fullmatch(text):
            raise PartlibError(f"{place}: {name} is {text}, which may be thousands or a decimal")
        return number(text.replace(",", ".") if text.count(",") == 1 else text, name, place)

    image = listing.add_image(row["image"])
    if not any(row[name] for name in _CORNERS):
        return
    x0, y0, x1, y1 = box = tuple(map(value, _CORNERS))
    # Labels made from detections may have rows added with no score.
    score = value("score") if "score" in row and (scored or row["score"]) else None
    ignored = any(flag(row.get(name), name, place) for name in ("ignored", "difficult"))
    label = re.sub(
        f"{_CELL_START}'{_FORMULA}", "", row.get("label", "")
    )  # as `csv_pieces` marks text
    listing.marks.append(Mark(image, box, place, label, score, ignored))
    if row.get("width") and row.get("height"):
        width, height = value("width"), value("height")
        if max(abs(x1 - x0 - width), abs(y1 - y0 - height)) > 1:  # else they are the box's own
            listing.add_image(image, width, height)


def _rows(text: str, separator: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                yield reader.line_num, stripped
    except csv.Error as error:
        raise PartlibError(f"{path}, line {reader.line_num}: not CSV: {error}") from None


def _layout(text: str, path: Path, scored: bool) -> tuple[str, int, list[str]]:
    """The separator, the header's line, and the header."""
    for separator in reversed(_SEPARATORS):  # commas last: decimal ones would pass for separators
        rows = list(islice(_rows(text, separator, path), _TITLE_ROWS))
        for line, cells in rows:
            if _corner_names(cells):
                return separator, line, cells
            if _is_record(cells) and any(cells[1:5]):
                break
        if rows and _is_record(rows[0][1]):  # there is no header
            sixth = next((cells[5] for _, cells in rows if any(cells[5:6])), "")
            extra = ["score", "label"] if scored and _NUMERAL.fullmatch(sixth) else ["label"]
            return separator, 0, ["image", *_CORNERS, *extra]
    start = text.lstrip()[:60].partition("\n")[0]
    raise PartlibError(f"{path}: expected the header image,x0,y0,x1,y1, but it begins {start!r}")


def _is_record(cells: list[str]) -> bool:
    corners = cells[1:5]
    return len(corners) == 4 and (not any(corners) or all(map(_NUMERAL.fullmatch, corners)))


def _plain(header: list[str]) -> list[str]:
    return [re.sub(r"[\W_]", "", cell.lower()) for cell in header]


def _corner_names(cells: list[str]) -> list[str]:
    """What a row calls the four corners, if it is a header."""
    names = set(_plain(cells))
    return next((each.split() for each in _CORNER_NAMES if names >= set(each.split())), [])


def _columns(header: list[str], rows: list[list[str]], path: Path) -> dict[str, int]:
    """Where each field stands."""
    names, columns = _plain(header), dict[str, int]()
    corners = dict(zip(_CORNERS, _corner_names(header), strict=True))
    for field, usual in (corners | _USUAL_NAMES).items():
        there = [names.index(name) for name in usual.split() if name in names]
        if there := [index for index in there if index not in columns.values()]:
            if field == "label":  # a class's name says more than its number
                there.sort(key=lambda index: all(cells[index].isdigit() for cells in rows))
            if names.count(names[there[0]]) > 1:
                raise PartlibError(f"{path}: two columns are named {header[there[0]]}")
            columns[field] = there[0]
    if "image" not in columns:
        raise PartlibError(f"{path}: no column is named image or filename")
    return columns


def csv_pieces(results: Results, folder: Path, labelled: bool = False) -> Iterator[str]:
    """The rows of one image at a time, for a file in `folder`. The header comes with the first."""
    header = ["image", *_CORNERS, "score", "label"][: 7 if labelled else 6]
    for index, (path, found) in enumerate(results):
        name = path_from(folder, path)
        # The same path, but never a spreadsheet's formula.
        name = _quoted(f"./{name}" if re.match(r"[\s=+\-@＝＋－＠]", name) else name)
        cells = {each: _quoted(re.sub(_CELL_START + _FORMULA, "'", each)) for each in found.classes}
        rows: list[list[Any]] = [] if index else [header]
        rows += ([name, *box, score, cells[label]] for box, score, label in rounded(found))
        yield "".join(",".join(map(str, row[: len(header)])) + "\n" for row in rows)


def _quoted(text: str) -> str:
    """A spreadsheet may split on any separator."""
    return '"' + text.replace('"', '""') + '"' if re.search(f'[{_SEPARATORS}"\r\n]', text) else text


def rounded(found: Detections) -> Iterator[tuple[list[float], float, str]]:
    """Boxes to a hundredth of a pixel. Scores keep every digit, or they would become ties."""
    boxes = found.xyxy.round(2) + 0.0  # no minus zero
    return zip(boxes.tolist(), found.scores.tolist(), found.labels.tolist(), strict=True)
