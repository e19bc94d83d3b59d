"""What one file holds: COCO, LabelMe, Pascal VOC, imglab, UIUC or YOLO. CSV is in `table`."""

import json
import math
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from partlib.arrays import Floats
from partlib.boxes import as_boxes
from partlib.errors import PartlibError
from partlib.io.folders import fold, path_from
from partlib.io.listing import Box, Listing, Mark, flag, number, read_bytes, read_lines
from partlib.io.pictures import read_shape
from partlib.io.table import Results, read_table, rounded

_VOC_SIDES, _IMGLAB_SIDES = ("xmin", "ymin", "xmax", "ymax"), ("left", "top", "width", "height")
_JSON_START = re.compile(r'\{\s*["}]|\[\s*(\{|\]|$)')
_UIUC_LINE = re.compile(r"(\d{1,9})\s*:((?:\s*\([^(),]*(?:,[^(),]*){1,2}\))*)")


def read_file(path: Path, scored: bool = False) -> Listing:
    """Read labels or, if `scored`, detections. Their images are not looked for."""
    data = read_bytes(path)
    if not data.strip():
        raise PartlibError(f"{path}: the file is empty")
    # By content, since a pipe has no suffix and `--output` takes any.
    start = data[:4096].replace(b"\0", b"").decode("ascii", "ignore").lstrip()
    if (path.suffix.lower() == ".json" and not scored) or _JSON_START.match(start):
        return _json(data, path)
    if start.startswith("<"):
        return _xml(data.lstrip(), path)
    if re.match(r"\d+\s*:\s*(\(|$)", start, re.MULTILINE):
        return _uiuc(data, path)
    return read_table(data, path, scored)


def id_key(identifier: object) -> str:
    """One spelling for 7, 7.0 and "7"."""
    return "" if identifier is None else str(identifier).strip().removesuffix(".0")


def _json(data: bytes, path: Path) -> Listing:
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise PartlibError(f"{path}: not valid JSON: {error}") from None
    try:
        if isinstance(document, list):
            return _coco_results(document, path)
        return _labelme(document, path) if "shapes" in document else _coco(document, path)
    except KeyError as error:
        raise PartlibError(f"{path}: not COCO or LabelMe: the field {error} is missing") from None
    except (TypeError, AttributeError, IndexError):
        raise PartlibError(f"{path}: not COCO or LabelMe: a field holds the wrong type") from None


def _coco(document: Any, path: Path) -> Listing:
    listing, images = Listing(path), dict[str, str]()
    for category in document.get("categories") or []:
        label = listing.class_names[id_key(category["id"])] = str(category["name"]).strip()
        listing.category_ids[label] = category["id"]
    for entry in document["images"]:
        image = listing.add_image(entry["file_name"], entry.get("width"), entry.get("height"))
        if images.setdefault(id_key(entry["id"]), image) != image:
            raise PartlibError(f"{path}: two images have the id {entry['id']}")
        listing.image_ids[entry["id"]] = image
    for index, entry in enumerate(document["annotations"], 1):
        place, key = f"{path}, annotation {index}", id_key(entry["image_id"])
        if key not in images:
            raise PartlibError(f"{place}: no image has the id {key}")
        category = id_key(entry.get("category_id"))
        label = listing.class_names.get(category, category)
        listing.category_ids[label] = entry.get("category_id")  # of two of one name, the one in use
        listing.marks.append(_coco_mark(entry, images[key], place, label))
    return listing


def _coco_results(entries: Any, path: Path) -> Listing:
    listing = Listing(path, is_results=True)
    for index, entry in enumerate(entries, 1):
        category = id_key(entry.get("category_id"))
        if "model_label" in entry:  # ours, written with no truth to take the id from
            category = str(entry["model_label"])
            listing.category_ids[category] = entry.get("category_id")
        image = listing.add_image(entry.get("file_name") or id_key(entry["image_id"]))
        if not entry.get("file_name"):
            listing.image_ids[image] = image
        listing.marks.append(_coco_mark(entry, image, f"{path}, result {index}", category))
    return listing


def _coco_mark(entry: Any, image: str, place: str, label: str) -> Mark:
    if not isinstance(entry.get("bbox"), list) or len(entry["bbox"]) != 4:
        raise PartlibError(f"{place}: bbox must be [x, y, width, height]")
    x, y, width, height = (number(value, "bbox", place) for value in entry["bbox"])
    # Rounded, so that 0.1 + 0.2 is the 0.3 that the same box has in a CSV.
    box: Box = x, y, round(x + width, 9), round(y + height, 9)
    if isinstance(entry.get("attributes"), dict):
        box = _turned(box, entry["attributes"].get("rotation"), place)
    score = entry.get("score", entry.get("confidence"))
    score = None if score is None else number(score, "score", place)
    return Mark(image, box, place, label, score, flag(entry.get("iscrowd"), "iscrowd", place))


def coco_pieces(
    results: Results,
    images: list[Path],
    folder: Path,
    classes: Sequence[str],
    truth: Listing | None,
) -> Iterator[str]:
    """A list of COCO results, an image at a time and without its closing bracket.

    The ids are those of a COCO `truth`. With none, `image_id` is the file's stem.
    """
    categories = _categories(classes, truth)
    ids = {path: int(path.stem) if path.stem.isdecimal() else path.stem for path in images}
    if truth:
        true_ids = {os.path.realpath(image): key for key, image in truth.image_ids.items()}
        if len(images) > len(true_ids):
            raise PartlibError(f"{truth}: has no ids for the other images; give only this PATH")
        ids = {path: true_ids[os.path.realpath(path)] for path in images}
    elif len(set(ids.values())) < len(images):
        ids = {path: path_from(folder, path) for path in images}
    separator = "\n"
    for index, (path, found) in enumerate(results):
        piece = "" if index else "["
        shared = {"image_id": ids[path], "file_name": path_from(folder, path)}
        for (x0, y0, x1, y1), score, label in rounded(found):
            bbox = [x0, y0, round(x1 - x0, 2), round(y1 - y0, 2)]
            piece += separator + json.dumps(
                {**shared, **categories[label], "bbox": bbox, "score": score}
            )
            separator = ",\n"
        yield piece


def _categories(classes: Sequence[str], truth: Listing | None) -> dict[str, dict[str, Any]]:
    """The fields that give each class: the truth's id, or else an unused number and its name."""
    ids = truth.category_ids if truth else {}
    own = {name: ids[key] for name in classes for key in reversed(ids) if fold(key) == fold(name)}
    if truth and not own:
        in_use = sorted({mark.label for mark in truth.marks}) or list(ids)
        if len(in_use) > 1 or len(classes) > 1:
            problem = (
                f"{truth}: the model's class {classes[0]!r} is none of the categories {in_use}"
            )
            raise PartlibError(f"{problem}; train it with --label, or use --format csv")
        own = {classes[0]: ids[in_use[0]]}
    taken = {*map(id_key, ids.values()), *(truth.class_names if truth else ())}
    unused = (number for number in count(1) if str(number) not in taken)
    return {
        name: {"category_id": own[name]}
        if name in own
        else {"category_id": next(unused), "model_label": name}
        for name in classes
    }


def _labelme(document: Any, path: Path) -> Listing:
    """Shapes of one group are one object."""
    listing, objects = Listing(path, is_sidecar=True), defaultdict(list)
    size = document.get("imageWidth"), document.get("imageHeight")
    image = listing.add_image(document.get("imagePath") or path.stem, *size)
    for index, shape in enumerate(document["shapes"], 1):
        group, kind = shape.get("group_id"), shape.get("shape_type")
        place = f"{path}, shape {index}" if group is None else f"{path}, group {group}"
        points = [(number(p[0], "x", place), number(p[1], "y", place)) for p in shape["points"]]
        x, y = points[0]
        if kind == "circle":  # its centre, and a point on it
            radius = math.dist(points[0], points[1])
            points = [(x - radius, y - radius), (x + radius, y + radius)]
        has_area = kind not in ("point", "points", "line", "linestrip")
        objects[place, shape["label"].strip()].extend(points if has_area else [(x, y)])
    for (place, label), points in objects.items():
        listing.marks.append(Mark(image, _around(*zip(*points, strict=True)), place, label))
    return listing


def _xml(data: bytes, path: Path) -> Listing:
    try:
        root = ElementTree.fromstring(_declared_text(data))
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise PartlibError(f"{path}: not valid XML: {error}") from None
    for element in root.iter():  # neither namespaces nor letter case carry meaning here
        element.tag = element.tag.rpartition("}")[2].lower()
    if root.tag not in ("dataset", "annotation"):
        raise PartlibError(f"{path}: neither imglab nor Pascal VOC: it starts with <{root.tag}>")
    return _imglab(root, path) if root.tag == "dataset" else _voc(root, path)


def _declared_text(data: bytes) -> str | bytes:
    """The parser knows no encoding of several bytes a letter but Unicode's, so Python decodes."""
    if not (declared := re.match(rb"""<\?xml[^>]*encoding\s*=\s*["']([\w-]+)""", data)):
        return data
    text = data.decode(declared[1].decode())
    if declared[1].upper() == b"ISO-8859-1":
        # imglab always declares this, and then writes a file name's own bytes, unescaped.
        with suppress(UnicodeError):
            text = data.decode()
        text = re.sub(r"&(?!#?\w+;)", "&amp;", text)
    return text


def _voc(root: ElementTree.Element, path: Path) -> Listing:
    listing = Listing(path, is_sidecar=True, difficult=True)
    size = (root.findtext(f"size/{side}", "").strip() for side in ("width", "height"))
    image = listing.add_image(root.findtext("filename", "").strip() or path.stem, *size)
    for index, entry in enumerate(root.iterfind("object"), 1):
        place, label = f"{path}, object {index}", entry.findtext("name", "").strip()
        x0, y0, x1, y1 = (number(entry.findtext(f"bndbox/{s}"), s, place) for s in _VOC_SIDES)
        rotation = entry.findtext("attributes/attribute[name='rotation']/value")
        box = _turned((x0 - 1, y0 - 1, x1, y1), rotation, place)
        difficult = flag(entry.findtext("difficult"), "difficult", place)
        listing.marks.append(Mark(image, box, place, label, ignored=difficult))
    return listing


def _imglab(root: ElementTree.Element, path: Path) -> Listing:
    listing = Listing(path)
    for entry in root.iter("image"):
        image = listing.add_image(entry.get("file", ""), entry.get("width"), entry.get("height"))
        if not image:
            raise PartlibError(f"{path}: an <image> has no file attribute")
        for index, box in enumerate(entry.iterfind("box"), 1):
            place, label = f"{path}, box {index} of {image}", box.findtext("label", "").strip()
            x, y, width, height = (number(box.get(side), side, place) for side in _IMGLAB_SIDES)
            ignored = flag(box.get("ignore"), "ignore", place)
            corners = x, y, x + width, y + height
            listing.marks.append(Mark(image, corners, place, label, ignored=ignored))
    return listing


def yolo_marks(path: Path, image: Path, names: dict[str, str], has_key_points: bool) -> list[Mark]:
    """Each line has a class, then a box or a polygon in 0..1, then perhaps a confidence."""
    lines = read_lines(path)
    height, width = read_shape(image) if lines else (0, 0)
    marks: dict[Box, Mark] = {}  # YOLO's own trainer drops a repeated row, too
    for index, line in lines.items():
        place = f"{path}, line {index}"
        category, *values = (number(word, "each value", place) for word in line.split())
        values = values[:4] if has_key_points else values
        if len(values) < 4:
            raise PartlibError(f"{place}: expected class x y width height, or class and a polygon")
        score = values.pop() if len(values) % 2 else None
        if max(values) >= 2:  # a box may overhang, but not by this much
            raise PartlibError(f"{place}: YOLO boxes are shares of the image's size, not pixels")
        shares = _centred(*values) if len(values) == 4 else _around(values[::2], values[1::2])
        # Six digits of a share leave a whole pixel a few thousandths off.
        box = tuple(round(s * side, 2) for s, side in zip(shares, (width, height) * 2, strict=True))
        label = names.get(f"{category:g}", f"{category:g}")
        marks.setdefault((category, *values), Mark(str(image), box, place, label, score))
    return list(marks.values())


def read_locations(path: Path) -> dict[int, Floats]:
    """The boxes of each numbered image in one of the UIUC database's files, in the order listed."""
    listing = _uiuc(read_bytes(path), path)
    boxes = {name: [m.box for m in listing.marks if m.image == name] for name in listing.images}
    return {int(name.removeprefix("test-")): as_boxes(each) for name, each in boxes.items()}


def _uiuc(data: bytes, path: Path) -> Listing:
    """A window is 5:2, and 100 wide unless it says so. Any width makes the file multi-scale."""
    listing = Listing(path, criterion="ellipse")
    for index, line in read_lines(path, data).items():
        place = f"{path}, line {index}"
        if not (parts := _UIUC_LINE.fullmatch(line)):
            raise PartlibError(f"{place}: expected `n: (row,col) ...` or `n: (row,col,width) ...`")
        image = listing.add_image(f"test-{int(parts[1])}")
        for window in re.findall(r"\((.*?)\)", parts[2]):
            y, x, *stated = (number(value, "a coordinate", place) for value in window.split(","))
            width = stated[0] if stated else 100
            listing.marks.append(Mark(image, (x, y, x + width, y + width * 2 / 5), place))
            listing.criterion = "ellipsoid" if stated else listing.criterion
    return listing


def uiuc_pieces(results: Results, images: list[Path], single_scale: bool) -> Iterator[str]:
    """A line for each image: best first, with no scores, and every window 5:2."""
    seen: dict[str, Path] = {}
    for path in images:
        if not re.fullmatch(r"test-\d+", path.stem) or seen.setdefault(path.stem, path) != path:
            raise PartlibError(f"{path}: the uiuc format needs images named test-N, each N once")
    for path, found in results:
        line = f"{int(path.stem.removeprefix('test-'))}:"
        for (x0, y0, x1, y1), *_ in rounded(found):
            width = 100 if single_scale else x1 - x0
            height = width * 2 / 5
            if not single_scale and abs(y1 - y0 - height) < 0.1:
                height = y1 - y0  # already that shape, so its corner stays exactly
            values = [(y0 + y1 - height) / 2, (x0 + x1 - width) / 2]  # about the same centre
            values += [] if single_scale else [width]
            line += f" ({','.join(str(math.floor(round(value, 6) + 0.5)) for value in values)})"
        yield line + "\n"


def _around(xs: Sequence[float], ys: Sequence[float]) -> Box:
    return min(xs), min(ys), max(xs), max(ys)


def _centred(x: float, y: float, width: float, height: float) -> Box:
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def _turned(box: Box, degrees: object, place: str) -> Box:
    """The box around one that is turned about its centre, as CVAT's `rotation` says.

    >>> _turned((50, 60, 150, 100), 90, "")
    (80.0, 30.0, 120.0, 130.0)
    """
    if not (angle := math.radians(number(degrees or 0, "rotation", place))):
        return box
    x0, y0, x1, y1 = box
    cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
    width, height = (x1 - x0) * cos + (y1 - y0) * sin, (x1 - x0) * sin + (y1 - y0) * cos
    return tuple(round(value, 6) for value in _centred((x0 + x1) / 2, (y0 + y1) / 2, width, height))
