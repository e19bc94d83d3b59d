"""The records of all chapters, and the link targets that lead to them."""

import re
from copy import deepcopy
from pathlib import Path

import nbformat

from partbook.site.records import Record, records_in
from partbook.text.verdicts import Verdict

_CHAPTER_LINK = re.compile(r"\[([^][]+)\]\([\w./]+\.ipynb\)")
_SIGNS = {
    Verdict.REPLICATED: "✓",
    Verdict.NOT_REPLICATED: "✗",
    Verdict.TOO_CLOSE: "?",
    Verdict.UNTESTABLE: "∅",
}


class Findings:
    """What the book's notebooks hold. They are given by their scripts."""

    def __init__(self, notebooks: dict[Path, nbformat.NotebookNode]) -> None:
        self.notebooks = {script.stem: notebooks[script] for script in sorted(notebooks)}
        self.records = {name: [*records_in(book)] for name, book in self.notebooks.items()}
        self.named: dict[str, Record] = {}
        """The first record of each name."""
        for records in self.records.values():
            for record in records:
                if record.name:
                    self.named.setdefault(record.name, record)

    def of_kind(self, kind: str) -> list[tuple[str, Record]]:
        """The records of one kind, each with its notebook's name."""
        return [(name, r) for name, found in self.records.items() for r in found if r.kind == kind]

    def with_item_links(self, text: str) -> str:
        """Markdown in which a link such as `[Fig. 11](07_results.ipynb)` leads to that item."""

        def retarget(link: re.Match[str]) -> str:
            record = self.named.get(" ".join(link[1].split()))
            return f"[{link[1]}](#{record.label})" if record else link[0]

        return _CHAPTER_LINK.sub(retarget, text)

    def with_targets(self, name: str) -> str:
        """A notebook's text with a MyST target at each record, and captions as alt text.

        The stored notebooks cannot hold targets, because JupyterLab would show them raw.
        """
        notebook = deepcopy(self.notebooks[name])
        # It has its outputs. With alt text added, the cache would take it for another notebook.
        notebook.metadata["mystnb"] = {"execution_mode": "off"}
        for number, cell in enumerate(notebook.cells):
            records = [each for each in self.records[name] if each.cell == number]
            linked = [each for each in records if self.named.get(each.name) is each]
            if cell.cell_type == "markdown":
                blocks = cell.source.split("\n\n")
                for each in linked:
                    blocks[each.place] = f"{_target(each)}\n\n{blocks[each.place]}"
                cell.source = self.with_item_links("\n\n".join(blocks))
                continue
            captions = [each.fields.get("text", "") for each in records if each.figure is not None]
            if alt := " ".join(captions).strip():
                cell.metadata.setdefault("mystnb", {}).setdefault("image", {"alt": alt})
            for data in (output.get("data", {}) for output in cell.get("outputs", [])):
                if "text/markdown" in data:
                    data["text/markdown"] = self.with_item_links(data["text/markdown"])
            for each in reversed(linked):  # so that an insertion moves nothing still to come
                _mark_output(cell.outputs, each)
        return nbformat.writes(notebook)


def badge(verdict: str) -> str:
    """A verdict with its sign, in the frame that `book.css` gives it."""
    kind = Verdict(verdict)
    return f'<span class="verdict {kind.name.lower()}">{_SIGNS[kind]} {kind}</span>'


def _target(record: Record) -> str:
    """A numbered item is also put in Sphinx's index, whose entries lead the search results."""
    if record.kind == "claim":
        return f"({record.label})="
    name = record.name
    spellings = {name, name.replace(".", "") if record.kind != "section" else name}
    spellings.add(
        name.replace("Fig.", "Figure").replace("Eq.", "Equation").replace("§", "Section ")
    )
    entries = ", ".join(f"!{each}" for each in sorted(spellings))
    return f"```{{index}} {entries}\n:name: {record.label}\n```"


def _mark_output(outputs: list[nbformat.NotebookNode], record: Record) -> None:
    """Put a record's target on its own output, or above its figure."""

    def marked(text: str) -> str:
        return f"{_target(record)}\n\n:::{{container}} record\n{text}\n:::"

    if record.figure is not None:
        anchor = {"text/markdown": marked("<div></div>")}
        outputs.insert(record.figure, nbformat.v4.new_output("display_data", anchor))
        return
    data = outputs[record.place].data
    text = data["text/markdown"]
    if verdict := record.fields.get("verdict"):
        text = text.replace(f"**Verdict: {verdict}**", f"**Verdict:** {badge(verdict)}")
    data["text/markdown"] = marked(text)
