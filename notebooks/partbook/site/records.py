"""What executed notebooks hand to the book's own pages: claims, captions and headings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from nbformat import NotebookNode

from partbook.site.data import PHOTO_NOTES
from partbook.text.display import RECORD_TYPE

_SECTION = re.compile(r"(Fusion )?§ ?(\d+(?:\.\d+)*)")
_HEADING = re.compile(r"\s*#+ (.*?) *(?:\([^()]*§[^()]*\))? *$", re.MULTILINE)
_EQUATION = re.compile(r"\\tag\{(Fusion )?(\d+)\}")
_CAPTION = re.compile(r"\*\*((?:Fusion )?(?:Fig\.|Table) \d+)\.\*\* *(.*)", re.DOTALL)


@dataclass(frozen=True)
class Record:
    """One thing in a notebook that other pages list or link to."""

    kind: str
    """`claim`, `caption`, `section`, `equation`, `headline` or `picture`."""
    name: str
    """A claim's key, or such as `Fig. 7`, `§2.1` and `Fusion Eq. 3`. Empty for the book's own."""
    chapter: str
    """The title of its notebook."""
    cell: int
    place: int = 0
    """Which of its cell's outputs it is or, in Markdown, of the blocks between blank lines."""
    fields: dict[str, str] = field(default_factory=dict)
    figure: int | None = None
    """Which of the cell's outputs is its figure, if it has one."""

    @property
    def label(self) -> str:
        """Its link target, such as `fig-7`."""
        words = f"claim {self.name}" if self.kind == "claim" else self.name.replace("§", "section ")
        return re.sub(r"[^a-z0-9]+", "-", words.lower())


def records_in(notebook: NotebookNode) -> Iterator[Record]:
    """Every record of a notebook, in order."""
    heading = chapter = _heading(notebook.cells[0].source)
    for number, cell in enumerate(notebook.cells):
        if cell.cell_type == "markdown":
            for paragraph, block in enumerate(cell.source.split("\n\n")):
                heading = _heading(block) or heading
                for kind, name, text in _markers(block.strip()):
                    yield Record(kind, name, chapter, number, paragraph, {"text": text or heading})
        figure = None
        for place, output in enumerate(cell.get("outputs", [])):
            data = output.get("data", {})
            if RECORD_TYPE in data:
                fields = dict(data[RECORD_TYPE])
                kind, name = fields.pop("kind"), fields.pop("name")
                yield Record(kind, name, chapter, number, place, fields, figure)
            is_note = data.get("text/markdown") in PHOTO_NOTES.values()
            figure = place if "image/png" in data or is_note else None


def _heading(block: str) -> str:
    return found[1] if (found := _HEADING.match(block)) else ""


def _markers(block: str) -> Iterator[tuple[str, str, str]]:
    if heading := _HEADING.match(block):
        paper = ""
        for prefix, number in _SECTION.findall(heading[0]):
            paper = prefix or paper
            yield "section", f"{paper}§{number}", ""
    for prefix, number in _EQUATION.findall(block):
        yield "equation", f"{prefix}Eq. {number}", ""
    if caption := _CAPTION.match(block):
        yield "caption", caption[1], caption[2]
