"""CSV: an image and a box on each row, with a class or a score, under any of their usual names."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from partlib.boxes import Detections
from partlib.errors import PartlibError
from partlib.io.listing import Listing, Mark, Writer, decode, flag, number

CORNERS = ("x0", "y0", "x1", "y1")
COLUMNS = ("image", *CORNERS)
SEPARATORS = ",;\t|"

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

Row = tuple[int, list[str]]


def read_table(data: bytes, path: Path, scored: bool) -> Listing:
    """Read a CSV. With no header, a sixth column is the score if `scored`, else the label."""
    text = decode(data, path)
    separator, first_line, header = _layout(text, path, scored)
    rows = [row for row in _rows(text, separator, path) if row[0] >= first_line]
    # Files joined end to end repeat the header.
    rows = [(line, cells) for line, cells in rows if not _repeats(header, cells)]
    columns = _columns(header, rows, f"{path}, line {first_line}")
    numeric = [columns[name] for name in (*CORNERS, "score") if name in columns]
    values = (cells[index] for _, cells in rows for index in numeric if index < len(cells))
    decimal_comma = separator != "," and any(
        "," in value and (separator == ";" or not _GROUPED.fullmatch(value)) for value in values
    )
    with_suffixes = any("." in _cell(cells, columns["image"]) for _, cells in rows)
    listing = Listing(path, difficult="difficult" in columns)
    for line, cells in rows:
        place = f"{path}, line {line}"
        if any(cells[len(header) :]):
            raise PartlibError(
                f"{place}: more than {len(header)} columns; put a name that holds "
                f"{separator!r} in double quotes, and write decimals with a point"
            )
        if len(cells) == 1 and len(re.split(f"[{SEPARATORS}]", cells[0])) >= len(COLUMNS):
            raise PartlibError(f"{place}: the columns are not separated by {separator!r}")
        fields = {name: _cell(cells, index) for name, index in columns.items()}
        if not fields["image"]:
            raise PartlibError(f"{place}: the image's name is missing")
        # Such as a title or a row of totals.
        if not scored and "." not in fields["image"] and with_suffixes:
            raise PartlibError(f"{place}: {fields['image']!r:.40} is not an image's name")
        _add_row(listing, fields, place, scored, decimal_comma)
    return listing


def _add_row(
    listing: Listing, fields: dict[str, str], place: str, scored: bool, decimal_comma: bool
) -> None:
    def value(name: str) -> float:
        return _number(fields.get(name, ""), name, place, decimal_comma)

    marks = listing.image(fields["image"]).marks
    if not any(fields[name] for name in CORNERS):
        return
    x0, y0, x1, y1 = box = tuple(map(value, CORNERS))
    # Labels made from detections may have rows added with no score.
    score = value("score") if "score" in fields and (scored or fields["score"]) else None
    ignored = any(flag(fields.get(name), name, place) for name in ("ignored", "difficult"))
    marks.append(Mark(box, place, fields.get("label", ""), score, ignored))
    if fields.get("width") and fields.get("height"):
        width, height = value("width"), value("height")
        if max(abs(x1 - x0 - width), abs(y1 - y0 - height)) > 1:  # else they are the box's own
            listing.image(fields["image"], width, height)


def _rows(text: str, separator: str, path: Path) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                yield reader.line_num, stripped
    except csv.Error as error:
        raise PartlibError(f"{path}, line {reader.line_num}: not CSV: {error}") from None


def _cell(cells: list[str], index: int) -> str:
    return cells[index] if index < len(cells) else ""


def _repeats(header: list[str], cells: list[str]) -> bool:
    return _cell(cells, 1).lower() == header[1].lower() and _plain(cells) == _plain(header)


def _plain(header: list[str]) -> list[str]:
    return [re.sub(r"[\W_]", "", cell.lower()) for cell in header]


def _corners(cells: list[str]) -> list[str] | None:
    """What a row calls the four corners, if it is a header."""
    names = set(_plain(cells))
    return next((each.split() for each in _CORNER_NAMES if names >= set(each.split())), None)


def _columns(header: list[str], rows: list[Row], place: str) -> dict[str, int]:
    """Where each field stands."""
    names, columns = _plain(header), dict[str, int]()
    for field, usual in (
        dict(zip(CORNERS, _corners(header) or (), strict=True)) | _USUAL_NAMES
    ).items():
        there = [names.index(name) for name in usual.split() if name in names]
        there = [index for index in there if index not in columns.values()]
        if field == "label":  # a class's name says more than its number
            there.sort(key=lambda index: all(_cell(cells, index).isdigit() for _, cells in rows))
        if there and names.count(names[there[0]]) > 1:
            raise PartlibError(f"{place}: two columns are named {header[there[0]]}")
        if there:
            columns[field] = there[0]
    if "image" not in columns:
        raise PartlibError(f"{place}: no column is named image or filename")
    return columns


def _layout(text: str, path: Path, scored: bool) -> tuple[str, int, list[str]]:
    """The separator, the line on which the table starts, and its header."""
    tops = {each: list(islice(_rows(text, each, path), _TITLE_ROWS)) for each in SEPARATORS}
    for separator, rows in tops.items():
        for line, cells in rows:
            if _corners(cells):
                return separator, line, cells
            if _is_record(cells) and any(cells[1:5]):
                break
    # Commas last: decimal commas would pass for separators.
    for separator, rows in reversed(tops.items()):
        if rows and _is_record(rows[0][1]):
            sixth = next((cells[5] for _, cells in rows if any(cells[5:6])), "")
            extra = ["score", "label"] if scored and _NUMERAL.fullmatch(sixth) else ["label"]
            return separator, 0, [*COLUMNS, *extra]
    if not text.strip():
        raise PartlibError(f"{path}: the file is empty")
    raise PartlibError(
        f"{path}: expected the header {','.join(COLUMNS)} or a row of such values, "
        f"but the file begins {text.strip().splitlines()[0][:60]!r}"
    )


def _is_record(cells: list[str]) -> bool:
    corners = cells[1:5]
    return len(corners) == 4 and (not any(corners) or all(map(_NUMERAL.fullmatch, corners)))


def _number(value: str, name: str, place: str, decimal_comma: bool) -> float:
    grouped = _GROUPED.fullmatch(value)
    if grouped and grouped[1] == ("." if decimal_comma else ","):
        raise PartlibError(
            f"{place}: {name} is {value}, which may be thousands or a decimal; "
            "write numbers with no thousands separator"
        )
    return number(value.replace(",", ".") if value.count(",") == 1 else value, name, place)


class CsvWriter(Writer):
    """The columns `image,x0,y0,x1,y1,score`."""

    header = ",".join([*COLUMNS, "score"]) + "\n"

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def image(self, path: Path, found: Detections) -> str:
        name = self.name(path)
        if re.match(r"[\s=+\-@＝＋－＠]", name):  # the same path, but never a spreadsheet's formula
            name = f"./{name}"
        text = io.StringIO()
        # A spreadsheet may split on a separator other than ours.
        risky = any(character in name for character in f"{SEPARATORS}\r")
        quoting = csv.QUOTE_NONNUMERIC if risky else csv.QUOTE_MINIMAL
        writer = csv.writer(text, lineterminator="\n", quoting=quoting)  # type: ignore[arg-type]
        writer.writerows([name, *box, score] for box, score in self.rows(found))
        return text.getvalue()
