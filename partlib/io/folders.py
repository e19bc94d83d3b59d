"""Finding the images in a folder."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import NoReturn

from partlib.errors import PartlibError

IMAGE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".webp", ".bmp", ".gif"}
    | {".pgm", ".ppm", ".pbm", ".pnm"}
)


def files_under(folder: Path, suffixes: Collection[str] = IMAGE_SUFFIXES) -> list[Path]:
    """The files with these suffixes at any depth, hidden ones apart, with 2 sorted before 10."""
    files: list[Path] = []
    visited = set()
    for parent, children, names in os.walk(folder, onerror=_refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:  # a link back up
            children.clear()
            continue
        visited.add(real)
        children[:] = _visible(children)
        paths = (Path(parent, name) for name in _visible(names))
        files.extend(path for path in paths if path.suffix.lower() in suffixes)
    return files


def images_under(folder: Path) -> list[Path]:
    """The images in a folder that must hold some."""
    if images := files_under(folder):
        return images
    raise PartlibError(f"{folder}: no JPEG, PNG, TIFF, WebP, BMP, GIF or PGM images in the folder")


def child_named(folder: Path, *names: str) -> Path | None:
    """The first of these lower-case names that the folder holds, in any letter case."""
    children = {child.name.lower(): child for child in sorted(folder.glob("*"))}
    return next((children[name] for name in names if name in children), None)


def crop_folders(folder: Path) -> tuple[Path, Path] | None:
    """The subfolders of positive and of negative crops, if the folder has both."""
    positives = child_named(folder, "positives", "positive", "pos")
    negatives = child_named(folder, "negatives", "negative", "neg")
    return (positives, negatives) if positives and negatives else None


def _visible(names: list[str]) -> list[str]:
    return sorted((name for name in names if not name.startswith(".")), key=_natural_order)


def _natural_order(name: str) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name


def _refuse(error: OSError) -> NoReturn:
    raise PartlibError(f"{error.filename}: cannot read the folder: {error.strerror}") from error
