"""Giving a reader who installed the package a copy of the book's sources."""

import shutil
from pathlib import Path

from partlib.errors import PartlibError

PARTS = ("book", "notebooks", "_toc.yml", "_config.yml")

_IN_WHEEL = Path(__file__).parent / "sources"
_ORIGINAL = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[2]


def unpack_sources(folder: Path) -> bool:
    """Write the sources into a folder that has none of them, and say whether that was needed."""
    present = [name for name in PARTS if (folder / name).exists()]
    if len(present) == len(PARTS):
        return False
    if present:
        missing = next(name for name in PARTS if name not in present)
        raise PartlibError(
            f"{folder}: it has {present[0]} but no {missing}, so it is not the book's folder. "
            "Run this in an empty folder to get a new copy."
        )
    folder.mkdir(parents=True, exist_ok=True)
    copy_parts(_ORIGINAL, folder, PARTS)
    return True


def copy_parts(source: Path, target: Path, names: tuple[str, ...]) -> None:
    """Copy files and folders, leaving out what tools put there and what is installed as code."""
    litter = shutil.ignore_patterns(".*", "__pycache__", "partbook")
    for name in names:
        if (source / name).is_dir():
            shutil.copytree(source / name, target / name, ignore=litter)
        else:
            shutil.copyfile(source / name, target / name)
