"""The computed blocks of the report, the front page and the index, as Markdown.

`{computed} NAME [ARGUMENT]...` on a page stands for what the function NAME returns.
"""

import json
import re
from collections import Counter

from partbook.experiments import robustness
from partbook.published.papers import CLAIMS, CONTENTS, PREFIXES, Claim
from partbook.site.records import Record
from partbook.site.sphinxext.findings import Findings, badge
from partbook.text.tables import markdown_table
from partbook.text.verdicts import Verdict

_PAPERS = {"paper": "2004", "fusion": "2002"}
_NUMBERED = {"equations": "Eq.", "figures": "Fig.", "tables": "Table"}
_DRAWN_IDEA = (
    "The idea, on a drawn street: interest points, those that match a known part, the score of "
    "every window, and a box at each peak."
)


def _claims_of(paper: str, rank: str) -> dict[str, Claim]:
    """A paper's `main` conclusions, or its `other` claims."""
    is_main = {"main": True, "other": False}[rank]
    return {key: c for key, c in CLAIMS.items() if c.paper == paper and bool(c.gist) == is_main}


def tally(findings: Findings) -> str:
    """The count of each verdict, among each paper's main conclusions and its other claims."""
    columns = {}
    for paper, year in _PAPERS.items():
        for rank in "main", "other":
            records = filter(None, map(findings.named.get, _claims_of(paper, rank)))
            columns[f"{year}, {rank}"] = Counter(each.fields["verdict"] for each in records)
    rows = [[badge(kind), *(str(each[kind]) for each in columns.values())] for kind in Verdict]
    return _table("tally", markdown_table(["Verdict", *columns], rows, (1, 2, 3, 4)))


def claims(findings: Findings, paper: str, rank: str) -> str:
    """One row for each of a paper's `main` conclusions, or for each `other` claim."""
    rows, readings = [], robustness()
    for key, claim in _claims_of(paper, rank).items():
        stated = f"§{claim.section} {claim.text}"
        if not (record := findings.named.get(key)):
            rows.append([stated, "not answered", "", ""])
            continue
        fields = record.fields
        measure = f"{claim.measure[0].upper()}{claim.measure[1:]}." if fields["ours"] else ""
        ours = _lines(*fields["ours"].split("; "), _small(measure), _small(fields["note"]))
        rule = _small(fields["rule"] and f"Test: {fields['rule']}")
        outcome = _lines(_outcome(record, readings), rule)
        rows.append([stated, outcome, _lines(*fields["theirs"].split("; ")), ours])
    return _table("claims", markdown_table(["Claim", "Verdict", "Theirs", "Ours"], rows))


def conclusions(findings: Findings) -> str:
    """Both papers' main conclusions, each in a few words, with its verdict."""
    readings = robustness()
    rows = [
        [f"{claim.gist} ({year})", _outcome(findings.named[key], readings)]
        for paper, year in _PAPERS.items()
        for key, claim in _claims_of(paper, "main").items()
        if key in findings.named
    ]
    return _table("conclusions", markdown_table(["What the papers conclude", "Verdict"], rows))


def _outcome(record: Record, readings: dict[str, str]) -> str:
    """A claim's verdict as a link, over the number of readings under which it holds."""
    amount, _, counts = readings.get(record.name, "").partition(" ")
    holds = amount and f"Holds under {'no' if amount == 'none' else amount} readings {counts}"
    return _lines(_link(badge(record.fields["verdict"]), record), _small(holds))


def _table(name: str, table: str) -> str:
    return f"```{{table}}\n:class: {name}\n\n{table}\n```"


def _small(text: str) -> str:
    return f"<small>{text}</small>" if text else ""


def _lines(*lines: str) -> str:
    return "<br>".join(filter(None, lines))


def headlines(findings: Findings) -> str:
    """What the chapters gave to `headline`, a paragraph and a link for each chapter."""
    by_chapter: dict[str, list[str]] = {}
    for name, record in findings.of_kind("headline"):
        link = f"[{record.chapter}](/notebooks/{name}.ipynb)"
        by_chapter.setdefault(link, []).append(record.fields["text"])
    paragraphs = (f"{' '.join(texts)} See {link}." for link, texts in by_chapter.items())
    return findings.with_item_links("\n\n".join(paragraphs))


def picture(findings: Findings) -> str:
    """The first figure given to `front_picture`, or the README's if that one is not stored."""
    address, text = "/book/static/idea.png", _DRAWN_IDEA
    for name, record in findings.of_kind("picture")[:1]:
        outputs = findings.notebooks[name].cells[record.cell].outputs
        if record.figure is not None and (png := outputs[record.figure].data.get("image/png")):
            address = f"data:image/png;base64,{''.join(png.split())}"
            text = " ".join(record.fields["text"].split())
    return f"```{{figure}} {address}\n:figclass: front\n:alt: {json.dumps(text)}\n\n{text}\n```"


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


def index(findings: Findings, paper: str) -> str:
    """One row for each item of a paper."""
    rows = []
    for name, record in entries(findings, paper).items():
        subject = CONTENTS[paper]["sections"].get(name.partition("§")[2])
        if record is None:
            rows.append([name, subject or "", "missing"])
        else:
            subject = subject or _first_sentence(record.fields["text"])
            unbroken = name.replace(" ", "\N{NO-BREAK SPACE}")
            rows.append([_link(unbroken, record), subject, record.chapter])
    return markdown_table(["In the paper", "Subject", "Chapter"], rows)


def _first_sentence(text: str) -> str:
    return re.split(r"(?<!Fig)(?<!Eq)[.:;]\s|\.$", text)[0]


def _link(text: str, record: Record) -> str:
    return f"[{text}](#{record.label})"
