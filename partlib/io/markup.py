"""The two XML formats: dlib's imglab, and Pascal VOC."""

from functools import cache
from pathlib import Path, PureWindowsPath
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from partlib.errors import PartlibError
from partlib.io.folders import IMAGE_SUFFIXES, child_named
from partlib.io.listing import Listing, Mark, flag, number, read_bytes


def read_xml(data: bytes, path: Path) -> Listing:
    """Read an imglab data set, or the VOC file of one image."""
    root = _parse(data, path)
    if root.tag == "dataset":
        return _imglab(root, path)
    if root.tag == "annotation":
        return read_voc([path], {path: root})
    raise PartlibError(f"{path}: neither imglab nor Pascal VOC XML: it starts with <{root.tag}>")


def read_voc(paths: list[Path], parsed: dict[Path, Element] | None = None) -> Listing:
    """Read the VOC files among some XML files. `difficult` objects are ignored regions."""
    listing, images_near = Listing(folders=[Path()]), cache(_images_near)
    for path in paths:
        root = parsed[path] if parsed else _parse(read_bytes(path), path)
        if root.tag != "annotation":
            continue
        # The file's own name first: tools leave <filename> stale when images are renamed.
        stated = PureWindowsPath(root.findtext("filename", "").strip() or path.stem)
        near = images_near(path.parent)
        names = [stated.name] if stated.stem == path.stem else []
        image = next((near[n] for n in (*names, path.stem, stated.name) if n in near), None)
        marks = listing.image(str(image or path.parent / stated.name))
        for index, element in enumerate(root.iterfind("object"), 1):
            place = f"{path}, object {index}"
            x0, y0, x1, y1 = (
                number(element.findtext(f"bndbox/{name}"), name, place)
                for name in ("xmin", "ymin", "xmax", "ymax")
            )
            label = element.findtext("name", "").strip()
            difficult = flag(element.findtext("difficult"), "difficult", place)
            marks.append(Mark((x0 - 1, y0 - 1, x1, y1), place, label, ignored=difficult))
    return listing


def _images_near(folder: Path) -> dict[str, Path]:
    """The images that a folder of VOC files may describe, by name and by stem."""
    here = folder.resolve()
    places = [here]
    # In it, beside it, or as images/train is to annotations/train.
    for root, inner in ((here, ""), (here.parent, ""), (here.parent.parent, here.name)):
        if images := child_named(root, "jpegimages", "images"):
            places.append(images / inner)
    if here.name.lower() == "annotations":
        places.append(here.parent)
    near: dict[str, Path] = {}
    for place in places:
        for path in sorted(place.glob("*")):
            if path.suffix.lower() in IMAGE_SUFFIXES:
                near.setdefault(path.name, path)
                near.setdefault(path.stem, path)
    return near


def _imglab(root: Element, path: Path) -> Listing:
    listing = Listing(folders=[path.parent])
    for image in root.iter("image"):
        if not (name := image.get("file", "").strip()):
            raise PartlibError(f"{path}: an <image> has no file attribute")
        marks = listing.image(name)
        for index, box in enumerate(image.iterfind("box"), 1):
            place = f"{path}, box {index} of {name}"
            x, y, width, height = (
                number(box.get(side), side, place) for side in ("left", "top", "width", "height")
            )
            label = box.findtext("label", "").strip()
            ignored = flag(box.get("ignore"), "ignore", place)
            marks.append(Mark((x, y, x + width, y + height), place, label, ignored=ignored))
    return listing


def _parse(data: bytes, path: Path) -> Element:
    try:
        root = ElementTree.fromstring(data.lstrip())
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise PartlibError(f"{path}: not valid XML: {error}") from None
    for element in root.iter():  # neither namespaces nor letter case carry meaning here
        element.tag = element.tag.rpartition("}")[2].lower()
    return root
