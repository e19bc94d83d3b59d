"""`partlib book`: Jupyter Book's build, with a copy of the sources and the last good book kept."""

import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

from partlib.errors import PartlibError

_EXTRA = ("jupyter_book", "jupytext", "nbclient", "ipykernel", "sphinx-mathjax-offline")
_PARTS = ("book", "notebooks", "_toc.yml", "_config.yml")
_IN_WHEEL = Path(__file__).parent / "sources"
_ORIGINAL = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[3]


def build_book(folder: Path, stored: bool = False) -> Path:
    """Build the book in `folder` into `_build/html`, and return its front page.

    A folder with no book first gets a copy of the sources. With `stored`, nothing is executed
    and the pages show the notebooks' stored outputs.
    """
    if not all(map(find_spec, _EXTRA)):
        raise PartlibError(
            "building the book needs the `book` extra: install partlib again with it, "
            'as in `pip install ".[book]"` from its source folder'
        )
    folder = Path(folder).resolve()
    draft, html = folder / "_build" / "draft", folder / "_build" / "html"
    try:
        if not all((folder / name).exists() for name in _PARTS):
            unpack_sources(folder)
        shutil.rmtree(draft, ignore_errors=True)
        _run_jupyter_book(folder, draft, stored)
        # Only now, so that a failed build leaves the last good one.
        shutil.rmtree(html, ignore_errors=True)
        draft.rename(html)
    except OSError as error:
        raise PartlibError(f"{error.filename or folder}: {error.strerror or error}") from error
    return html / "index.html"


def unpack_sources(folder: Path) -> None:
    """Write the book's sources into a folder that has none of them."""
    if present := [name for name in _PARTS if (folder / name).exists()]:
        raise PartlibError(
            f"{folder}: it has {present[0]} but not all of {', '.join(_PARTS)}, so it is not the "
            "book's folder. Run this in an empty folder to get a new copy."
        )
    # Without what tools put there, and what is installed as code.
    litter = shutil.ignore_patterns(".*", "__pycache__", "partbook")
    for name in _PARTS:
        if (_ORIGINAL / name).is_dir():
            shutil.copytree(_ORIGINAL / name, folder / name, ignore=litter)
        else:
            shutil.copyfile(_ORIGINAL / name, folder / name)
    print(f"Wrote the book's sources to {folder}", file=sys.stderr)


def _run_jupyter_book(folder: Path, target: Path, stored: bool) -> None:
    """As `jupyter-book build --all -W --keep-going -q`, which cannot name its target."""
    from jupyter_book.sphinx import build_sphinx

    settings = {"latex_individualpages": False, "stored_outputs": stored}
    config = {"noconfig": True, "path_config": folder / "_config.yml", "confoverrides": settings}
    flags = {"freshenv": True, "warningiserror": True, "keep_going": True, "quiet": True}
    failure = build_sphinx(folder, target, **config, **flags)
    if isinstance(failure, KeyboardInterrupt):
        raise failure
    if failure:
        raise PartlibError(f"{folder}: the book did not build cleanly; see the messages above")
