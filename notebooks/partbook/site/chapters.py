"""A chapter: a script, `notebooks/NN_topic.py`, and the notebook that stores its outputs."""

import hashlib
import re
from pathlib import Path

import jupytext
import nbformat
import yaml
from nbformat import NotebookNode

from partlib.errors import PartlibError

#: The tag of a cell whose figure shows a data set's pixels, which are never committed.
PHOTO = "photo"
#: The tag of a cell whose output depends on the computer's speed.
TIMING = "timing"
#: The tag of a cell that takes over two seconds, which the tests do not run a second time.
SLOW = "slow"

#: Where the chapters are, in the book's folder.
SCRIPTS = "notebooks/[0-9]*.py"

_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def find_chapters(book: Path) -> list[Path]:
    """The scripts of the book in this folder. A copy, such as `05_search-Copy1.py`, is not one."""
    return sorted(path for path in book.glob(SCRIPTS) if re.fullmatch(r"(?a)\w+", path.stem))


def slowest_first(book: Path) -> list[Path]:
    """The scripts, led by those that `_config.yml` names, so that no core ends up waiting."""
    names = yaml.safe_load((book / "_config.yml").read_bytes()).get("slowest_chapters") or []
    # The rest go last to first, since the opening chapters are the lightest.
    scripts = reversed(find_chapters(book))
    return sorted(scripts, key=lambda script: [*names, script.stem].index(script.stem))


def tags_of(cell: NotebookNode) -> list[str]:
    """A cell's tags."""
    return cell.metadata.get("tags", [])


def read_script(script: Path) -> NotebookNode:
    """The notebook without outputs. Nothing in it depends on chance or on library versions."""
    try:
        cells = jupytext.reads(script.read_text(encoding="utf-8-sig"), "py:percent").cells
    except (OSError, ValueError) as error:
        raise PartlibError(f"{script}: cannot read the chapter: {error}") from error
    for place, cell in enumerate(cells):
        occurrence = sum(each.source == cell.source for each in cells[: place + 1])
        cell.id = hashlib.sha256(f"{occurrence} {cell.source}".encode()).hexdigest()[:8]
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
