"""A page of the book as plain Markdown, for JupyterLab, which knows no directives."""

import re
from pathlib import Path

from pybtex.database import parse_file
from pybtex.style.formatting.plain import Style

_DIRECTIVE = re.compile(r"^```\{([\w-]+)\} *([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_OPTION = re.compile(r"^:[\w-]+:.*\n", re.MULTILINE)


def plain_page(page: Path, book: Path) -> str:
    """The page with its references listed, and its computed blocks made from stored outputs."""

    def expand(directive: re.Match[str]) -> str:
        name, arguments, body = directive[1], directive[2].split(), directive[3]
        if name == "computed":
            return _DIRECTIVE.sub(expand, _computed(book, *arguments))
        if name == "bibliography":
            return _references(book / "book/references.bib", body)
        if name == "glossary":
            return re.sub(
                r"(?m)^ +", "", re.sub(r"(?m)^(\w.*)$", r"**\1.**", _OPTION.sub("", body))
            )
        if name in ("explorer", "eval-rst"):
            return "*This part is only in the built book, which `make book` makes.*"
        return _OPTION.sub("", body)

    text = _DIRECTIVE.sub(expand, page.read_text(encoding="utf-8"))
    # The server's root is the folder of the notebooks.
    up = "../" * len(page.relative_to(book).parent.parts)
    return re.sub(r"\]\((?:\.\./|/)+notebooks/", f"]({up}", text)


def _computed(book: Path, block: str, *arguments: str) -> str:
    """A block whose links lead to whole chapters, since the stored ones hold no targets."""
    # These take seconds to import, and most pages do without them.
    from partbook.site.outputs import stored_chapters
    from partbook.site.sphinxext import blocks
    from partbook.site.sphinxext.findings import Findings

    findings = Findings(stored_chapters(book))
    text = getattr(blocks, block)(findings, *arguments)
    for chapter, records in findings.records.items():
        for record in records:
            text = text.replace(f"](#{record.label})", f"](/notebooks/{chapter}.ipynb)")
    return text


def _references(file: Path, options: str) -> str:
    keyword = re.search(r'keywords == "(.*?)"', options)
    entries = parse_file(file).entries.values()
    chosen = [each for each in entries if not keyword or each.fields.get("keywords") == keyword[1]]
    return "\n".join(f"- {each.text.render_as('text')}" for each in Style().format_entries(chosen))
