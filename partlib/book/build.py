"""Building the book. Everything it makes goes under `_build`."""

import shutil
import sys
from contextlib import redirect_stdout
from importlib.util import find_spec
from pathlib import Path

from partlib.book.unpacking import unpack_sources
from partlib.datasets.download import DatabaseUnavailableError, database_folder
from partlib.errors import PartlibError

_EXTRA = ("jupyter_book", "jupytext", "nbclient", "ipykernel", "sphinx-mathjax-offline")


def build_book(folder: Path, stored: bool = False) -> Path:
    """Execute the book in `folder`, build it into `_build/html`, and return its front page.

    A folder with no book first gets a copy of the sources. With `stored`, or when the database
    cannot be had, nothing is executed and the pages show the notebooks' stored outputs.
    """
    if not all(map(find_spec, _EXTRA)):
        raise PartlibError(
            "building the book needs the `book` extra: install partlib again with it, "
            'as in `pip install ".[book]"` from its source folder'
        )
    from partlib.book.staging import stage

    folder = Path(folder).resolve()
    sources, html = folder / "_build" / "sources", folder / "_build" / "html"
    try:
        if unpack_sources(folder):
            _say(f"Wrote the book's sources to {folder}")
        stored = stored or not _has_database()
        stage(folder, sources, stored)
        _say(
            "Building the pages"
            if stored
            else "Building the explorer and the pages: about a minute"
        )
        pages = _render(sources, stored)
        # Only now, so that a failed build leaves the last good one.
        shutil.rmtree(html, ignore_errors=True)
        pages.rename(html)
    except OSError as error:
        raise PartlibError(f"{error.filename or folder}: {error.strerror or error}") from error
    return html / "index.html"


def _has_database() -> bool:
    try:
        database_folder()
    except DatabaseUnavailableError as error:
        _say(f"No database: {error}")
        _say("Building from the stored outputs instead, without the photographs.")
        return False
    return True


def _render(sources: Path, stored: bool) -> Path:
    from jupyter_book.sphinx import build_sphinx

    pages = sources / "_build" / "html"
    with redirect_stdout(sys.stderr):
        failure = build_sphinx(
            sources,
            pages,
            noconfig=True,
            path_config=sources / "_config.yml",
            confoverrides={
                "external_toc_path": (sources / "_toc.yml").as_posix(),
                "latex_individualpages": False,
                "stored_outputs": stored,
            },
            quiet=True,
            warningiserror=True,
            keep_going=True,
        )
    if isinstance(failure, KeyboardInterrupt):
        raise failure
    if failure:
        raise PartlibError(f"{sources}: the book did not build cleanly; see the messages above")
    return pages


def _say(message: str) -> None:
    print(message, file=sys.stderr)
