"""YOLO: a text file for each image, with a class and a box or a polygon in 0..1 on each line."""

import os
import re
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from partlib.drawing import is_drawing
from partlib.errors import PartlibError
from partlib.io.folders import child_named, files_under
from partlib.io.listing import Listing, Mark, number, read_bytes, read_lines, twin_folders
from partlib.io.pictures import read_shape

YAML_SUFFIXES = (".yaml", ".yml")

_IMAGES = ("images", "jpegimages")
_NAME_FILES = ("data.yaml", "dataset.yaml", "data.yml", "classes.txt", "obj.names", "classes.names")
_NAMES_KEY = re.compile(rb"^(\xef\xbb\xbf)?names\s*:", re.MULTILINE)
_LABEL_LINE = re.compile(rb"(\xef\xbb\xbf)?(\s*[-\d.e]+\s){4}\s*[-\d.]")

Texts = dict[Path, Path | None]
"""Each image's text file, if it has one."""


def texts_of(images: list[Path]) -> Texts:
    """A text file stands under `labels` as its image is under `images`, or beside it."""

    @cache
    def near(folder: Path) -> dict[str, Path]:
        places = reversed([*twin_folders(folder, ("labels",)), folder])
        return {text.stem: text for place in places for text in place.glob("*.[tT][xX][tT]")}

    return {image: near(image.parent).get(image.stem) for image in images}


def texts_under(folder: Path) -> Texts:
    """The images of a folder of images, of labels or of both, without those that strayed there."""
    if child_named(folder, "labels"):
        folder = child_named(folder, *_IMAGES) or folder
    if not (images := files_under(folder)):
        folder = next(iter(twin_folders(folder, _IMAGES)), folder)
        images = files_under(folder)
    # YOLO's own plots and predictions go to `runs`.
    texts = texts_of([image for image in images if "runs" not in image.relative_to(folder).parts])
    labelled = {image.parent for image, text in texts.items() if text}

    def is_background(image: Path) -> bool:
        way = {part.lower() for part in image.relative_to(folder.parent.parent).parts}
        return (image.parent in labelled or "images" in way) and not is_drawing(image)

    return {image: text for image, text in texts.items() if text or is_background(image)}


def is_label_text(path: Path) -> bool:
    """Whether a file begins as YOLO's do."""
    return bool(_LABEL_LINE.match(read_bytes(path)))


def without_orphans(texts: Texts, folder: Path) -> Texts:
    """The same texts, once it is clear that no labels in the folder have lost their image."""
    used = {text for text in texts.values() if text}
    places = {folder, *(text.parent for text in used)}
    files = [text for place in places for text in place.glob("*.txt")]
    for twin in twin_folders(folder, ("labels",))[:1]:
        files += files_under(twin, {".txt"}) if "labels" in str(twin).lower() else []
    for text in sorted(set(files) - used):
        if is_label_text(text):
            raise PartlibError(f"{text}: the image that these labels describe is missing")
    return texts


def read_yolo(texts: Texts, source: Path, names_file: Path | None = None) -> Listing:
    """Read the images' text files. An image with none has no objects."""
    listing = Listing(source, files=[text for text in texts.values() if text])
    if not names_file and listing.files:
        names_file = next(filter(None, map(names_file_in, _set_folders(listing.files[0]))), None)
    settings = read_settings(names_file) if names_file else {"names": {}}
    listing.class_names = settings["names"]
    listing.files += [names_file] if names_file else []
    for image, text in texts.items():
        record = listing.image(str(image))
        if text:
            record.marks += _marks(text, image, settings)
    return listing


def _set_folders(text: Path) -> list[Path]:
    """From a text file's folder up to two above `labels`, or to two above itself."""
    names = [folder.name.lower() for folder in text.parents[:5]]
    return list(text.parents[: 3 + (names.index("labels") if "labels" in names else 0)])


def _marks(path: Path, image: Path, settings: dict[str, Any]) -> list[Mark]:
    lines = read_lines(path)
    height, width = read_shape(image) if lines else (0, 0)
    marks: dict[tuple[float, ...], Mark] = {}  # YOLO's own trainer drops a repeated row, too
    for index, line in lines.items():
        place = f"{path}, line {index}"
        category, *values = (number(word, "each value", place) for word in line.split())
        values = values[:4] if "kpt_shape" in settings else values  # key points follow the box
        if len(values) < 4:
            raise PartlibError(f"{place}: expected class x y width height, or class and a polygon")
        score = values.pop() if len(values) % 2 else None
        if max(values) >= 2:  # a box may overhang, but not by this much
            raise PartlibError(f"{place}: YOLO boxes are shares of the image's size, not pixels")
        if len(values) == 4:
            x, y, across, down = values
            shares: tuple[float, ...] = x - across / 2, y - down / 2, x + across / 2, y + down / 2
        else:
            shares = min(values[::2]), min(values[1::2]), max(values[::2]), max(values[1::2])
        # Six digits of a share leave a whole pixel a few thousandths off.
        box = tuple(round(s * side, 2) for s, side in zip(shares, (width, height) * 2, strict=True))
        label = settings["names"].get(f"{category:g}", f"{category:g}")
        marks.setdefault((category, *values), Mark(box, place, label, score))
    return list(marks.values())


def names_file_in(folder: Path) -> Path | None:
    """A file with a usual name, or else the only YAML that lists classes, as `coco8.yaml` does."""
    readable = (path for path in folder.glob("[!.]*.y*ml") if os.access(path, os.R_OK))
    listing = [path for path in readable if path.is_file() and _NAMES_KEY.search(read_bytes(path))]
    only = listing[0] if len(listing) == 1 else None
    return child_named(folder, *_NAME_FILES[:3]) or only or child_named(folder, *_NAME_FILES[3:])


def read_settings(path: Path) -> dict[str, Any]:
    """What a data set's YAML or list of classes holds, with its `names` by number."""
    if path.suffix.lower() not in YAML_SUFFIXES:
        lines = read_lines(path)
        return {"names": {str(index - min(lines)): name for index, name in lines.items()}}
    try:
        # The base loader keeps every name as text: a class may be called "no".
        settings = yaml.load(read_bytes(path), yaml.BaseLoader)
        names = settings["names"]
        pairs = enumerate(names) if isinstance(names, list) else names.items()
        return settings | {"names": {str(index): name.strip() for index, name in pairs}}
    except (yaml.YAMLError, KeyError, TypeError, AttributeError):
        raise PartlibError(f"{path}: expected YAML that lists the classes under `names`") from None
