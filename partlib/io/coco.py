"""COCO JSON: a data set of `images` and `annotations`, or a plain list of results."""

import json
from pathlib import Path
from typing import Any

from partlib.errors import PartlibError
from partlib.io.listing import Listing, Mark, flag, number


def read_coco(data: bytes, path: Path, truth: Listing | None) -> Listing:
    """Read either form. Results name images and classes by the numbers of their `truth`."""
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise PartlibError(f"{path}: not valid JSON: {error}") from None
    try:
        if isinstance(document, dict):
            return _data_set(document, path)
        if truth is None:
            raise PartlibError(f"{path}: a list of COCO results, not labels; the truth comes first")
        return _results(document, path, truth)
    except KeyError as error:
        raise PartlibError(f"{path}: not COCO JSON: the field {error} is missing") from None
    except (TypeError, AttributeError):
        raise PartlibError(f"{path}: not COCO JSON: a field holds the wrong type") from None


def _data_set(document: dict[str, Any], path: Path) -> Listing:
    here, above = path.parent, path.parent / ".."
    split = path.stem.rpartition("_")[2]  # instances_val2017.json describes val2017/
    places = ("", "images", split, f"images/{split}", "data")
    listing = Listing(folders=[root / place for root in (here, above) for place in places])
    for category in document.get("categories") or []:
        listing.class_names[_key(category["id"])] = str(category["name"]).strip()
    for image in document["images"]:
        key, name = _key(image["id"]), image["file_name"].strip()
        if listing.image_names.setdefault(key, name) != name:
            raise PartlibError(f"{path}: two images have the id {key}")
        listing.image(name)
    for index, entry in enumerate(document["annotations"], 1):
        place, key = f"{path}, annotation {index}", _key(entry["image_id"])
        if key not in listing.image_names:
            raise PartlibError(f"{place}: no image has the id {key}")
        listing.image(listing.image_names[key]).append(_mark(entry, place, listing.class_names))
    return listing


def _results(entries: list[dict[str, Any]], path: Path, truth: Listing) -> Listing:
    listing = Listing(folders=[path.parent])
    # A detector of one class cannot know the truth's number for it.
    one_class = len({_key(entry.get("category_id")) for entry in entries}) == 1
    for index, entry in enumerate(entries, 1):
        mark = _mark(entry, f"{path}, result {index}", truth.class_names)
        if not (name := entry.get("file_name")):
            key = _key(entry["image_id"])
            name = truth.image_names.get(key, key)
        listing.image(name).append(mark._replace(label="") if one_class else mark)
    return listing


def _mark(entry: dict[str, Any], place: str, class_names: dict[str, str]) -> Mark:
    if not isinstance(entry.get("bbox"), list) or len(entry["bbox"]) != 4:
        raise PartlibError(f"{place}: bbox must be [x, y, width, height]")
    x, y, width, height = (number(value, "bbox", place) for value in entry["bbox"])
    # Rounded, so that 0.1 + 0.2 is the 0.3 that the same box has in a CSV.
    box = x, y, round(x + width, 9), round(y + height, 9)
    category = _key(entry.get("category_id"))
    score = None if entry.get("score") is None else number(entry["score"], "score", place)
    crowd = flag(entry.get("iscrowd"), "iscrowd", place)
    return Mark(box, place, class_names.get(category, category), score, crowd)


def _key(identifier: object) -> str:
    """One spelling for 7, 7.0 and "7"."""
    return "" if identifier is None else str(identifier).strip().removesuffix(".0")
