"""Gathering the pages, and the notebooks with their outputs, in a folder for Sphinx to read."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from partlib.book.chapters import PHOTO, in_step, read_stored, slowest_first, tags_of
from partlib.book.execution import execute_chapters
from partlib.book.unpacking import copy_parts

PHOTO_NOTE = (
    "*This figure shows the database's photographs, so it is not stored. "
    "Build the book with the database to see it.*"
)


def stage(book: Path, target: Path, stored: bool) -> None:
    """Fill `target` anew, with the stored outputs or else with those of a new execution."""
    scripts = slowest_first(book)
    shutil.rmtree(target, ignore_errors=True)
    (target / "notebooks").mkdir(parents=True)
    copy_parts(book, target, ("book", "_toc.yml", "_config.yml"))
    for script in scripts:
        if script.with_suffix(".ipynb").exists() and not in_step(script):
            used = script.with_suffix(".ipynb") if stored else script
            print(f"{script.stem}: script and notebook differ; using {used.name}", file=sys.stderr)
    for script, notebook in (_stored_chapters if stored else execute_chapters)(scripts):
        nbformat.write(notebook, target / "notebooks" / f"{script.stem}.ipynb")


def _stored_chapters(scripts: list[Path]) -> Iterator[tuple[Path, NotebookNode]]:
    return ((script, _with_photo_notes(read_stored(script))) for script in scripts)


def _with_photo_notes(notebook: NotebookNode) -> NotebookNode:
    for cell in notebook.cells:
        for output in cell.get("outputs", []) if PHOTO in tags_of(cell) else []:
            # What is left of a figure or an image: `<Figure size ...>`, `<PIL.Image ...>`.
            data = output.get("data", {})
            if list(data) == ["text/plain"] and data["text/plain"].startswith("<"):
                data["text/markdown"] = PHOTO_NOTE
    return notebook
