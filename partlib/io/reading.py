"""Telling which format a file or folder is in."""

import re
from pathlib import Path

from partlib.errors import PartlibError
from partlib.io.coco import read_coco
from partlib.io.folders import files_under
from partlib.io.listing import STANDARD_INPUT, Listing, read_bytes
from partlib.io.markup import read_voc, read_xml
from partlib.io.table import read_table
from partlib.io.uiuc import read_uiuc
from partlib.io.yolo import read_yolo


def read_listing(path: Path, truth: Listing | None = None) -> Listing:
    """Read labels or, given their `truth`, detections."""
    if path != STANDARD_INPUT and path.is_dir():
        if (listing := read_folder(path)).marks:
            return listing
        files = files_under(path, {".csv", ".json", ".xml"})
        hint = f"; to use a label file, name it, as in {files[0]}" if files else ""
        raise PartlibError(f"{path}: no Pascal VOC or YOLO labels in the folder{hint}")
    data = read_bytes(path)
    # By content, since a pipe has no suffix and `--output` takes any.
    start = data[:4096].replace(b"\0", b"").decode("ascii", "ignore").lstrip()
    is_json = path.suffix.lower() == ".json" and truth is None
    if is_json or re.match(r'\{\s*["}]|\[\s*(\{|\]|$)', start):
        return read_coco(data, path, truth)
    if start.startswith("<"):
        return read_xml(data, path)
    if re.match(r"\d+\s*:\s*(\(|$)", start, re.MULTILINE):
        return read_uiuc(data, path)
    if path.suffix.lower() in (".yaml", ".yml"):
        raise PartlibError(f"{path}: for YOLO labels, give the folder of one split or of all")
    return read_table(data, path, scored=truth is not None)


def read_folder(folder: Path) -> Listing:
    """A folder's Pascal VOC or YOLO labels. The listing is empty if it has neither."""
    listing = read_voc(files_under(folder, {".xml"}))
    return listing if listing.marks else read_yolo(folder)
