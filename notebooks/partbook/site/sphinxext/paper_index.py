"""The index from the papers' sections, equations, figures and tables to the book's."""

import re

from partbook.published.papers import CONTENTS, PREFIXES
from partbook.site.records import Record
from partbook.site.sphinxext.findings import Findings, link
from partbook.text.tables import markdown_table

_NUMBERED = {"equations": "Eq.", "figures": "Fig.", "tables": "Table"}


def entries(findings: Findings, paper: str) -> dict[str, Record | None]:
    """Where each item of a paper is. An unmarked section is where its first subsection is."""
    prefix, contents = PREFIXES[paper], CONTENTS[paper]
    sections = [f"{prefix}§{number}" for number in contents["sections"]]
    found = {}
    for name in sections:
        family = (each for each in sections if f"{each}.".startswith(f"{name}."))
        found[name] = next(filter(None, map(findings.named.get, family)), None)
    for kind, word in _NUMBERED.items():
        for number in range(1, contents[kind] + 1):
            name = f"{prefix}{word} {number}"
            found[name] = findings.named.get(name)
    return found


def missing(findings: Findings) -> list[str]:
    """The items of either paper that no notebook has."""
    return [name for paper in CONTENTS for name, at in entries(findings, paper).items() if not at]


def index_table(findings: Findings, paper: str) -> str:
    """One row for each item of a paper."""
    rows = []
    for name, record in entries(findings, paper).items():
        subject = CONTENTS[paper]["sections"].get(name.partition("§")[2])
        if record is None:
            rows.append([name, subject or "", "missing"])
        else:
            subject = subject or _first_sentence(record.fields["text"])
            rows.append(
                [link(name.replace(" ", "\N{NO-BREAK SPACE}"), record), subject, record.chapter]
            )
    return markdown_table(["In the paper", "Subject", "Chapter"], rows)


def _first_sentence(text: str) -> str:
    return re.split(r"(?<!Fig)(?<!Eq)[.:;]\s|\.$", text)[0]
