"""The records of all chapters, and the link targets that lead to them."""

from copy import deepcopy
from pathlib import Path

import nbformat

from partbook.site.records import Record, records_in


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

    def with_targets(self, name: str) -> str:
        """A notebook's text with a MyST target before each record, and captions as alt text.

        The stored notebooks cannot hold targets, because JupyterLab would show them raw.
        """
        notebook = deepcopy(self.notebooks[name])
        # It has its outputs. With alt text added, the cache would take it for another notebook.
        notebook.metadata["mystnb"] = {"execution_mode": "off"}
        # From the end, so that an insertion moves nothing that is still to come.
        for cell_number, cell in reversed([*enumerate(notebook.cells)]):
            records = [each for each in self.records[name] if each.cell == cell_number]
            linked = [each for each in records if self.named.get(each.name) is each]
            if cell.cell_type == "markdown":
                blocks = cell.source.split("\n\n")
                for each in linked:
                    blocks[each.paragraph] = f"({each.label})=\n\n{blocks[each.paragraph]}"
                cell.source = "\n\n".join(blocks)
                continue
            captions = [each.fields.get("text", "") for each in records if each.output is not None]
            if alt := " ".join(captions).strip():
                cell.metadata.setdefault("mystnb", {}).setdefault("image", {"alt": alt})
            if linked:
                targets = "\n\n".join(f"({each.label})=" for each in linked)
                notebook.cells.insert(cell_number, nbformat.v4.new_markdown_cell(targets))
        return nbformat.writes(notebook)
