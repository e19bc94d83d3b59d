"""The two XML formats: dlib's imglab, and Pascal VOC (one file an image)."""

import re
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from partlib.errors import PartlibError
from partlib.io.listing import ImageFinder, Listing, Mark, flag, number, read_bytes, turned

_DECLARED = re.compile(rb"""<\?xml[^>]*encoding\s*=\s*["']([\w-]+)""")
_BARE_AMPERSAND = re.compile(r"&(?!#?\w+;)")


def read_xml(data: bytes, path: Path) -> Listing:
    """Read an imglab data set, or the VOC file of one image."""
    root = _parse(data, path)
    if root.tag == "dataset":
        return _imglab(root, path)
    if root.tag == "annotation":
        return read_voc([path], path)
    raise PartlibError(f"{path}: neither imglab nor Pascal VOC XML: it starts with <{root.tag}>")


def read_voc(paths: list[Path], source: Path) -> Listing:
    """Read the VOC files among some XML files. `difficult` objects are ignored."""
    listing, finder = Listing(source, difficult=True), ImageFinder()
    for path in paths:
        root = _parse(read_bytes(path), path)
        if root.tag != "annotation":
            continue
        fields = (
            root.findtext(tag, "").strip() for tag in ("filename", "size/width", "size/height")
        )
        record = finder.add_described(listing, path, *fields)
        for index, element in enumerate(root.iterfind("object"), 1):
            place = f"{path}, object {index}"
            x0, y0, x1, y1 = (
                number(element.findtext(f"bndbox/{name}"), name, place)
                for name in ("xmin", "ymin", "xmax", "ymax")
            )
            rotation = element.findtext("attributes/attribute[name='rotation']/value")
            box = turned((x0 - 1, y0 - 1, x1, y1), rotation, place)
            label = element.findtext("name", "").strip()
            difficult = flag(element.findtext("difficult"), "difficult", place)
            record.marks.append(Mark(box, place, label, ignored=difficult))
    return listing


def _imglab(root: Element, path: Path) -> Listing:
    listing = Listing(path)
    for image in root.iter("image"):
        if not (name := image.get("file", "").strip()):
            raise PartlibError(f"{path}: an <image> has no file attribute")
        marks = listing.image(name, image.get("width"), image.get("height")).marks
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
        root = ElementTree.fromstring(_declared_text(data.lstrip()))
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise PartlibError(f"{path}: not valid XML: {error}") from None
    for element in root.iter():  # neither namespaces nor letter case carry meaning here
        element.tag = element.tag.rpartition("}")[2].lower()
    return root


def _declared_text(data: bytes) -> str | bytes:
    """The parser knows no encoding of several bytes a letter but Unicode's, so Python decodes."""
    if not (declared := _DECLARED.match(data)):
        return data
    text = data.decode(declared[1].decode())
    if declared[1].upper() == b"ISO-8859-1":
        # imglab always declares this, and then writes a file name's own bytes, unescaped.
        with suppress(UnicodeError):
            text = data.decode()
        text = _BARE_AMPERSAND.sub("&amp;", text)
    return text
