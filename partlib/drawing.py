"""Pictures with their detections drawn on, and where they are saved."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

from partlib.boxes import Detections
from partlib.errors import PartlibError
from partlib.io.files import replacing
from partlib.io.outputs import refuse_overwriting
from partlib.io.pictures import read_comment

_SIGNATURE = "Detections drawn by partlib"
_COLOUR = (255, 214, 0)
_JPEG = (".jpg", ".jpeg")


def draw_detections(picture: Image.Image, found: Detections) -> Image.Image:
    """An RGB copy of the picture with each box and its score, the best on top."""
    canvas = picture.convert("RGB")
    pen = ImageDraw.Draw(canvas)
    line = max(1, round(max(canvas.size) / 500))
    font = ImageFont.load_default(8 + 4 * line)
    for box, score in zip(found.xyxy[::-1], found.scores[::-1], strict=True):
        x0, y0, x1, y1 = (round(value) for value in box)
        x1, y1 = max(x1 - 1, x0), max(y1 - 1, y0)
        pen.rectangle((x0 - 1, y0 - 1, x1 + 1, y1 + 1), outline="black", width=line + 2)
        pen.rectangle((x0, y0, x1, y1), outline=_COLOUR, width=line)
        text = f"{score:.2f}"
        _, _, right, bottom = font.getbbox(text)
        width, height = right + 2 * line, bottom + 2 * line
        left, top = max(min(x0, canvas.width - width), 0), max(y0 - height, 0)
        pen.rectangle((left, top, left + width, top + height), fill=_COLOUR)
        pen.text((left + line, top), text, fill="black", font=font)
    return canvas


def save_drawing(picture: Image.Image, found: Detections, path: Path) -> None:
    """Draw, and save as JPEG or PNG by the path's suffix."""
    options: dict[str, Any]
    if path.suffix.lower() in _JPEG:
        options = {"format": "JPEG", "quality": 92, "subsampling": 0, "comment": _SIGNATURE}
    else:
        notes = PngImagePlugin.PngInfo()
        notes.add_text("comment", _SIGNATURE)
        options = {"format": "PNG", "compress_level": 1, "pnginfo": notes}
    profile = picture.info.get("icc_profile") or b""
    canvas = draw_detections(picture, found)
    canvas.info.clear()  # a transparent colour, or metadata of the original
    with replacing(path) as scratch:
        path.parent.mkdir(parents=True, exist_ok=True)
        canvas.save(scratch, icc_profile=profile if profile[16:19] == b"RGB" else None, **options)


def is_drawing(path: Path) -> bool:
    """Whether `save_drawing` wrote this file."""
    try:
        return read_comment(path) == _SIGNATURE
    except PartlibError:
        return False


def drawing_paths(images: Sequence[Path], folder: Path) -> list[Path]:
    """A distinct path for each image's drawing, in subfolders like those that the images are in.

    JPEG and PNG keep their names, and the rest become PNG.
    """
    if folder.exists() and not folder.is_dir():
        raise PartlibError(f"{folder}: not a folder")
    if not images:
        return []
    homes = [Path(os.path.abspath(image)) for image in images]  # noqa: PTH100 (links keep their names)
    root = os.path.commonpath([home.parent for home in homes])
    targets = [folder / home.relative_to(root) for home in homes]
    if folder.resolve() == Path(root).resolve():
        raise PartlibError(f"{folder}: drawings would overwrite the images; use another folder")
    taken: set[str] = set()
    keeps_name = [target.suffix.lower() in (*_JPEG, ".png") for target in targets]
    for index in sorted(range(len(targets)), key=lambda index: not keeps_name[index]):
        original = targets[index]
        target = original if keeps_name[index] else original.with_suffix(".png")
        while str(target).casefold() in taken:  # some file systems ignore letter case
            target = original = original.with_name(f"{original.name}.png")
        taken.add(str(target).casefold())
        targets[index] = target
    refuse_overwriting(targets, images)
    return targets
