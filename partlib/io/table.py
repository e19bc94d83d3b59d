"""Our CSV: `image,x0,y0,x1,y1`, then `score` for detections or `label` for labels."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from partlib.errors import PartlibError
from partlib.io.listing import Listing, Mark, decode, number

CORNERS = ("x0", "y0", "x1", "y1")
COLUMNS = ("image", *CORNERS)
SEPARATORS = ",;\t|"

_TITLE_ROWS = 50  # how far down the header may stand
_NUMERAL = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")

Row = tuple[int, list[str]]


def read_table(data: bytes, path: Path, scored: bool) -> Listing:
    """Read a CSV. With no header, a sixth column is the score if `scored`, else the label."""
    text = decode(data, path)
    separator, first_line, names = _layout(text, path, scored)
    rows = [row for row in _rows(text, separator, path) if row[0] >= first_line]
    numeric = [index for index, name in enumerate(names) if name in (*CORNERS, "score")]
    values = (cells[index] for _, cells in rows for index in numeric if index < len(cells))
    decimal_comma = separator != "," and any(
        "," in value and (separator == ";" or not _GROUPED.fullmatch(value)) for value in values
    )
    column = names.index("image")
    with_suffixes = any("." in "".join(cells[column : column + 1]) for _, cells in rows)
    listing = Listing(folders=[path.parent])
    for line, cells in rows:
        if _header(cells):  # files joined end to end repeat it
            continue
        place = f"{path}, line {line}"
        if any(cells[len(names) :]):
            raise PartlibError(
                f"{place}: more than {len(names)} columns; put a name that holds "
                f"{separator!r} in double quotes, and write decimals with a point"
            )
        fields = dict(zip(names, cells, strict=False))
        if not fields.get("image"):
            raise PartlibError(f"{place}: the image's name is missing")
        # Such as a title or a row of totals.
        if not scored and "." not in fields["image"] and with_suffixes:
            raise PartlibError(f"{place}: {fields['image']!r:.40} is not an image's name")
        marks = listing.image(fields["image"])
        if any(fields.get(name) for name in CORNERS):
            box = tuple(_number(fields, name, place, decimal_comma) for name in CORNERS)
            # Labels made from detections may have rows added with no score.
            has_score = "score" in names and (scored or fields.get("score"))
            score = _number(fields, "score", place, decimal_comma) if has_score else None
            marks.append(Mark(box, place, fields.get("label", ""), score))
        elif len(cells) == 1 and len(re.split(f"[{SEPARATORS}]", cells[0])) >= len(COLUMNS):
            raise PartlibError(f"{place}: the columns are not separated by {separator!r}")
    return listing


def _rows(text: str, separator: str, path: Path) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                yield reader.line_num, stripped
    except csv.Error as error:
        raise PartlibError(f"{path}, line {reader.line_num}: not CSV: {error}") from None


def _header(cells: list[str]) -> list[str] | None:
    names = [cell.lstrip("\ufeff").lower() for cell in cells]
    if not set(COLUMNS) <= set(names):
        return None
    return ["label" if name == "class" and "label" not in names else name for name in names]


def _layout(text: str, path: Path, scored: bool) -> tuple[str, int, list[str]]:
    """The separator, the line on which the table starts, and the names of its columns."""
    tops = {each: list(islice(_rows(text, each, path), _TITLE_ROWS)) for each in SEPARATORS}
    for separator, rows in tops.items():
        for line, cells in rows:
            if names := _header(cells):
                if twice := [n for n in (*COLUMNS, "score", "label") if names.count(n) > 1]:
                    raise PartlibError(f"{path}, line {line}: two columns are named {twice[0]}")
                return separator, line, names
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


def _number(fields: dict[str, str], name: str, place: str, decimal_comma: bool) -> float:
    value = fields.get(name, "")
    grouped = _GROUPED.fullmatch(value)
    if grouped and grouped[1] == ("." if decimal_comma else ","):
        raise PartlibError(
            f"{place}: {name} is {value}, which may be thousands or a decimal; "
            "write numbers with no thousands separator"
        )
    return number(value.replace(",", ".") if value.count(",") == 1 else value, name, place)
