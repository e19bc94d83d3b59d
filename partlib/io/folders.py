"""Finding the images in a folder."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import NoReturn

from partlib.errors import PartlibError

FORMAT_NAMES = "JPEG, PNG, TIFF, WebP, AVIF, JPEG 2000, BMP, GIF or PGM"
# Pictures that cannot be decoded are listed too, so that each is reported and none is missed.
UNREADABLE_SUFFIXES = frozenset(
    {".heic", ".heif", ".hif", ".jxl", ".jxr", ".psd", ".exr", ".dcm", ".fits", ".tga", ".pcx"}
    | {".dng", ".cr2", ".cr3", ".crw", ".nef", ".nrw", ".arw", ".orf", ".rw2", ".raf", ".pef"}
    | {".srw", ".sr2", ".3fr", ".iiq", ".x3f", ".raw", ".qoi", ".dds", ".pam", ".xcf"}
)
IMAGE_SUFFIXES = UNREADABLE_SUFFIXES.union(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".apng", ".tif", ".tiff", ".webp", ".avif"},
    {".jp2", ".j2k", ".j2c", ".jpx", ".jpf", ".bmp", ".gif", ".pgm", ".ppm", ".pbm", ".pnm"},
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
    raise PartlibError(f"{folder}: no {FORMAT_NAMES} images in the folder")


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
