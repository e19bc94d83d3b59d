"""The two JSON formats: COCO (a data set, or a list of results) and LabelMe (one file an image)."""

import json
import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from partlib.boxes import Detections
from partlib.errors import PartlibError
from partlib.io.listing import (
    ImageFinder,
    Listing,
    Mark,
    Writer,
    flag,
    fold,
    number,
    read_bytes,
    turned,
)

_WITHOUT_AREA = ("point", "points", "line", "linestrip")


def read_json(data: bytes, path: Path) -> Listing:
    """Read a COCO data set, COCO results, or the LabelMe file of one image."""
    with _parsed(data, path) as document:
        if isinstance(document, list):
            return _results(document, path)
        return read_labelme([path], path) if "shapes" in document else _data_set(document, path)


def id_key(identifier: object) -> str:
    """One spelling for 7, 7.0 and "7"."""
    return "" if identifier is None else str(identifier).strip().removesuffix(".0")


@contextmanager
def _parsed(data: bytes, path: Path) -> Iterator[Any]:
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise PartlibError(f"{path}: not valid JSON: {error}") from None
    try:
        yield document
    except KeyError as error:
        raise PartlibError(f"{path}: not COCO or LabelMe: the field {error} is missing") from None
    except (TypeError, AttributeError, IndexError):
        raise PartlibError(f"{path}: not COCO or LabelMe: a field holds the wrong type") from None


def _data_set(document: dict[str, Any], path: Path) -> Listing:
    listing = Listing(path)
    for category in document.get("categories") or []:
        name = listing.class_names[id_key(category["id"])] = str(category["name"]).strip()
        listing.category_ids[name] = category["id"]
    records: dict[str, Any] = {}
    for image in document["images"]:
        record = listing.image(image["file_name"].strip(), image.get("width"), image.get("height"))
        if records.setdefault(id_key(image["id"]), record) is not record:
            raise PartlibError(f"{path}: two images have the id {image['id']}")
        record.ids.append(image["id"])
    for index, entry in enumerate(document["annotations"], 1):
        place, key = f"{path}, annotation {index}", id_key(entry["image_id"])
        if key not in records:
            raise PartlibError(f"{place}: no image has the id {key}")
        category = id_key(entry.get("category_id"))
        name = listing.class_names.get(category, category)
        listing.category_ids[name] = entry.get("category_id")  # of two of one name, the one in use
        records[key].marks.append(_mark(entry, place, name))
    return listing


def _results(entries: list[dict[str, Any]], path: Path) -> Listing:
    listing = Listing(path, is_results=True)
    for index, entry in enumerate(entries, 1):
        category = id_key(entry.get("category_id"))
        if "model_label" in entry:  # ours, written with no truth to take the ids from
            listing.class_names[category] = str(entry["model_label"])
        record = listing.image(entry.get("file_name") or id_key(entry["image_id"]))
        record.marks.append(_mark(entry, f"{path}, result {index}", category))
        if not entry.get("file_name"):
            record.ids = [entry["image_id"]]
    return listing


def _mark(entry: dict[str, Any], place: str, label: str) -> Mark:
    if not isinstance(entry.get("bbox"), list) or len(entry["bbox"]) != 4:
        raise PartlibError(f"{place}: bbox must be [x, y, width, height]")
    x, y, width, height = (number(value, "bbox", place) for value in entry["bbox"])
    # Rounded, so that 0.1 + 0.2 is the 0.3 that the same box has in a CSV.
    box = x, y, round(x + width, 9), round(y + height, 9)
    attributes = entry.get("attributes")
    rotation = attributes.get("rotation") if isinstance(attributes, dict) else None
    score = entry.get("score", entry.get("confidence"))
    score = None if score is None else number(score, "score", place)
    crowd = flag(entry.get("iscrowd"), "iscrowd", place)
    return Mark(turned(box, rotation, place), place, label, score, crowd)


def read_labelme(paths: list[Path], source: Path) -> Listing:
    """Read the LabelMe files among some JSON files. Shapes of one group are one object."""
    listing, finder = Listing(source), ImageFinder()
    for path in paths:
        with _parsed(read_bytes(path), path) as document:
            if "shapes" not in document:
                continue
            size = document.get("imageWidth"), document.get("imageHeight")
            record = finder.add_described(listing, path, document.get("imagePath") or "", *size)
            objects: dict[tuple[str, Any], list[tuple[float, float]]] = {}
            for index, shape in enumerate(document["shapes"], 1):
                place, group = f"{path}, shape {index}", shape.get("group_id")
                key = shape["label"].strip(), place if group is None else f"{path}, group {group}"
                objects.setdefault(key, []).extend(_outline(shape, place))
            for (label, place), points in objects.items():
                xs, ys = zip(*points, strict=True)
                record.marks.append(Mark((min(xs), min(ys), max(xs), max(ys)), place, label))
    return listing


def _outline(shape: dict[str, Any], place: str) -> list[tuple[float, float]]:
    points = [(number(p[0], "x", place), number(p[1], "y", place)) for p in shape["points"]]
    if shape.get("shape_type") == "circle":  # its centre, and a point on it
        (x, y), radius = points[0], math.dist(points[0], points[1])
        return [(x - radius, y - radius), (x + radius, y + radius)]
    return [points[0]] if shape.get("shape_type") in _WITHOUT_AREA else points


class CocoWriter(Writer):
    """A list of COCO results for a model of the class `label`, with the ids of a COCO `truth`.

    With no such truth, `image_id` is the file's stem, as a number if it is one.
    """

    header, footer = "[", "\n]\n"

    def __init__(
        self, folder: Path, images: Sequence[Path], label: str = "", truth: Listing | None = None
    ) -> None:
        self.folder, self._separator = folder, "\n"
        self._category: dict[str, Any] = {"category_id": 1, "model_label": label}
        self._ids = {
            path: int(path.stem) if path.stem.isdecimal() else path.stem for path in images
        }
        if truth:
            self._category = {"category_id": _category_id(label, truth)}
            ids = {os.path.realpath(name): each.ids[0] for name, each in truth.records.items()}
            self._ids = {path: ids[os.path.realpath(path)] for path in images}
        elif len(set(self._ids.values())) < len(images):
            self._ids = {path: self.name(path) for path in images}

    def image(self, path: Path, found: Detections) -> str:
        lines, shared = [], {"image_id": self._ids[path], "file_name": self.name(path)}
        for (x0, y0, x1, y1), score in self.rows(found):
            bbox = [x0, y0, round(x1 - x0, 2), round(y1 - y0, 2)]
            entry = {**shared, **self._category, "bbox": bbox, "score": score}
            lines.append(self._separator + json.dumps(entry))
            self._separator = ",\n"
        return "".join(lines)


def _category_id(label: str, truth: Listing) -> Any:
    named = [name for name in truth.category_ids if fold(name) == fold(label)]
    in_use = sorted({mark.label for mark in truth.marks}) or list(truth.category_ids)
    if len(candidates := named[:1] or in_use) != 1:
        raise PartlibError(
            f"{truth}: the model's class {label!r} is none of the categories {in_use}; train it "
            "with --label and one of those, or use --format csv"
        )
    return truth.category_ids[candidates[0]]
