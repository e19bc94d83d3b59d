"""YOLO folders: one text file per image, with lines of `class x y width height` in 0..1."""

import os
import re
from pathlib import Path

import yaml

from partlib.errors import PartlibError
from partlib.io.folders import child_named, files_under
from partlib.io.listing import Listing, Mark, decode, number, read_bytes
from partlib.io.pictures import read_shape

_NAME_FILES = ("data.yaml", "dataset.yaml", "data.yml", "classes.txt", "obj.names", "classes.names")
_NAMES_KEY = re.compile(rb"^(\xef\xbb\xbf)?names\s*:", re.MULTILINE)
_NOT_LABELS = {"classes", "labels", "train", "val", "valid", "test", "readme", "license", "notes"}
_FIELDS = ("x", "y", "width", "height")


def read_yolo(folder: Path) -> Listing:
    """Read a data set, or one split of it. An image with no text file has no objects.

    The listing is empty if the folder has no YOLO labels.
    """
    here = folder.resolve()
    image_root, label_root = _counterpart(here, "images"), _counterpart(here, "labels")
    texts = {_pair_key(path): path for path in files_under(label_root, {".txt"})}
    images = {path: texts.get(_pair_key(path)) for path in files_under(image_root)}
    for orphan in sorted(set(texts.values()) - set(images.values())):
        if orphan.stem.lower() not in _NOT_LABELS and _looks_like_labels(orphan):
            raise PartlibError(f"{orphan}: the image that these labels describe is missing")
    if not any(images.values()):
        return Listing()
    listing = Listing(folders=[Path()], class_names=_class_names(label_root))
    for image, text in images.items():
        marks = listing.image(str(image))
        if text:
            marks += _marks(text, image, listing.class_names)
    return listing


def _counterpart(folder: Path, kind: str) -> Path:
    """From `images/train` to `labels/train`, or back, if there is such a folder."""
    for top in (folder, folder.parent):
        if top.name.lower() in ("images", "labels") and (other := child_named(top.parent, kind)):
            candidate = other / folder.relative_to(top)
            return candidate if candidate.is_dir() else folder
    return folder


def _pair_key(path: Path) -> tuple[str, ...]:
    """What an image's path has in common with its text file's."""
    folders = (part for part in path.parent.parts if part.lower() not in ("images", "labels"))
    return *folders, path.stem


def _looks_like_labels(path: Path) -> bool:
    words = read_bytes(path).removeprefix(b"\xef\xbb\xbf").split(maxsplit=5)[:5]
    return len(words) == 5 and all(word.replace(b".", b"").isdigit() for word in words)


def _marks(path: Path, image: Path, class_names: dict[str, str]) -> list[Mark]:
    lines = decode(read_bytes(path), path).splitlines()
    rows = [(index, line.split()) for index, line in enumerate(lines, 1) if line.strip()]
    image_height, image_width = read_shape(image) if rows else (0, 0)
    marks = []
    for index, words in rows:
        place = f"{path}, line {index}"
        if len(words) != 5:
            raise PartlibError(f"{place}: expected the 5 numbers class x y width height")
        x, y, width, height = map(number, words[1:], _FIELDS, [place] * 4)
        if max(x, y, width, height) > 2:  # a box may overhang, but not by this much
            raise PartlibError(f"{place}: YOLO boxes are shares of the image's size, not pixels")
        xs = (x - width / 2) * image_width, (x + width / 2) * image_width
        ys = (y - height / 2) * image_height, (y + height / 2) * image_height
        # Six digits of a share leave a whole pixel a few thousandths off.
        box = tuple(round(value, 2) for value in (xs[0], ys[0], xs[1], ys[1]))
        category = f"{number(words[0], 'the class', place):g}"
        marks.append(Mark(box, place, class_names.get(category, category)))
    return marks


def _name_file(folder: Path) -> Path | None:
    """A file with a usual name, or else the only YAML that lists classes, as `coco8.yaml` does."""
    if usual := child_named(folder, *_NAME_FILES):
        return usual
    readable = (path for path in folder.glob("[!.]*.y*ml") if os.access(path, os.R_OK))
    listing = [path for path in readable if path.is_file() and _NAMES_KEY.search(read_bytes(path))]
    return listing[0] if len(listing) == 1 else None


def _class_names(folder: Path) -> dict[str, str]:
    nearby = (child_named(folder, "labels") or folder, folder, *folder.parents[:2])
    path = next(filter(None, map(_name_file, nearby)), None)
    if path is None:
        return {}
    text = decode(read_bytes(path), path)
    try:
        is_yaml = path.suffix.lower() in (".yaml", ".yml")
        # The base loader keeps every name as text: a class may be called "no".
        names = yaml.load(text, yaml.BaseLoader)["names"] if is_yaml else text.strip().splitlines()
        pairs = enumerate(names) if isinstance(names, list) else names.items()
        return {str(index): name.strip() for index, name in pairs}
    except (yaml.YAMLError, KeyError, TypeError, AttributeError):
        raise PartlibError(f"{path}: expected YAML that lists the classes under `names`") from None
