"""A chapter: a script, `notebooks/NN_topic.py`, and the notebook that stores its outputs."""

import hashlib
from collections import Counter
from pathlib import Path

import jupytext
import nbformat
import yaml
from nbformat import NotebookNode

from partlib.errors import PartlibError

#: The tag of a cell whose figure shows the database's pixels, which may not be redistributed.
PHOTO = "photo"
#: The tag of a cell whose output depends on the computer's speed.
TIMING = "timing"

_SCRIPTS = "[0-9]*.py"
_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def find_chapters(book: Path) -> list[Path]:
    """The scripts of the book in this folder."""
    return sorted((book / "notebooks").glob(_SCRIPTS))


def slowest_first(book: Path) -> list[Path]:
    """The scripts, led by those that `_config.yml` names, so that no core ends up waiting."""
    path = book / "_config.yml"
    try:
        names = yaml.safe_load(path.read_bytes()).get("slowest_chapters") or []
    except (OSError, yaml.YAMLError, AttributeError) as error:
        raise PartlibError(f"{path}: cannot read the book's settings: {error}") from error
    rank = {name: place for place, name in enumerate(names)}
    # The rest go last to first, since the opening chapters are the lightest.
    scripts = sorted(find_chapters(book), reverse=True)
    return sorted(scripts, key=lambda script: rank.get(script.stem, len(rank)))


def is_chapter(path: Path) -> bool:
    """Whether this is a chapter's script."""
    return path.match(f"notebooks/{_SCRIPTS}")


def tags_of(cell: NotebookNode) -> list[str]:
    """A cell's tags."""
    return cell.metadata.get("tags", [])


def read_script(script: Path) -> NotebookNode:
    """The notebook without outputs. Nothing in it depends on chance or on library versions."""
    try:
        cells = jupytext.reads(script.read_text(encoding="utf-8-sig"), "py:percent").cells
    except (OSError, ValueError) as error:
        raise PartlibError(f"{script}: cannot read the chapter: {error}") from error
    seen: Counter[str] = Counter()
    for cell in cells:
        seen[cell.source] += 1
        cell.id = hashlib.sha256(f"{seen[cell.source]} {cell.source}".encode()).hexdigest()[:8]
    return nbformat.v4.new_notebook(cells=cells, metadata=nbformat.from_dict(_METADATA))


def read_stored(script: Path) -> NotebookNode:
    """The notebook beside a script."""
    path = script.with_suffix(".ipynb")
    try:
        return nbformat.read(path, as_version=4)
    except (OSError, ValueError) as error:
        raise PartlibError(f"{path}: cannot read the stored outputs: {error}") from error


def in_step(script: Path) -> bool:
    """Whether a script and its notebook have the same cells."""
    ours, stored = (
        [(cell.cell_type, cell.source, tags_of(cell)) for cell in read(script).cells]
        for read in (read_script, read_stored)
    )
    return ours == stored
