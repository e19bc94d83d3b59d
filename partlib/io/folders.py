"""Finding files in folders."""

import os
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from functools import cache, lru_cache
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
    files, visited = list[Path](), set()
    for parent, children, names in os.walk(folder, onerror=_refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:  # a link back up
            children.clear()
            continue
        visited.add(real)
        children[:] = _visible(children)
        files += (Path(parent, name) for name in _visible(names))
    return [file for file in files if file.suffix.lower() in suffixes]


def images_under(folder: Path) -> list[Path]:
    """The images in a folder that must hold some."""
    if images := files_under(folder):
        return images
    raise PartlibError(f"{folder}: no {FORMAT_NAMES} images in the folder")


def child_named(folder: Path, *names: str) -> Path | None:
    """The first of these lower-case names that the folder holds, in any letter case."""
    children = {child.name.lower(): child for child in sorted(folder.glob("*"))}
    return next((children[name] for name in names if name in children), None)


class ImageFinder:
    """Looks for images by name or stem, in any letter case. It lists each folder once."""

    def __init__(self) -> None:
        self._names_in = cache(_names_in)

    def find(self, names: Iterable[str], folders: Sequence[Path]) -> Path | None:
        """The first of the names that is in one of the folders."""
        for path in (folder / name for name in names for folder in folders):
            known = self._names_in(path.parent)
            if name := known.get(path.name) or known.get(fold(path.name)):
                return path.parent / name
        return None


def _names_in(folder: Path) -> dict[str, str]:
    """The file that each name or stem stands for. A JPEG wins over the raw file beside it."""
    files = next(os.walk(folder), (folder, [], []))[2]  # none, if it is missing or unreadable
    names = sorted(files, key=lambda name: (is_unreadable(name), name), reverse=True)
    exact = {stem(name): name for name in names} | {name: name for name in names}
    return {fold(key): name for key, name in exact.items()} | exact


def is_unreadable(path: str | os.PathLike[str]) -> bool:
    """Whether its suffix is that of a picture which cannot be decoded."""
    return Path(path).suffix.lower() in UNREADABLE_SUFFIXES


def stem(name: str) -> str:
    """A file's name without its suffix, if that is an image's."""
    start, dot, suffix = name.rpartition(".")
    return start if dot + suffix.lower() in IMAGE_SUFFIXES else name


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """What all spellings of a name have in common. macOS decomposes accents."""
    return unicodedata.normalize("NFKC", name.strip()).casefold()


def absolute(path: Path) -> Path:
    """Links are not followed: `images` may be one, with `labels` beside it."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def path_from(folder: Path, path: Path) -> str:
    """How a file in `folder` names `path`. An absolute path stays so."""
    return (path if path.is_absolute() or folder == Path() else relative(path, folder)).as_posix()


def relative(path: Path, folder: Path) -> Path:
    """The way from a folder to a file, or the file's whole path if it is on another drive."""
    real, start = path.parent.resolve() / path.name, folder.resolve()
    return Path(os.path.relpath(real, start)) if real.drive == start.drive else real


def _visible(names: list[str]) -> list[str]:
    def natural_order(name: str) -> tuple[str, str]:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name

    return sorted((name for name in names if not name.startswith(".")), key=natural_order)


def _refuse(error: OSError) -> NoReturn:
    raise PartlibError(f"{error.filename}: cannot read the folder: {error.strerror}") from error
