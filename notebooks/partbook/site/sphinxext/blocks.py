"""The computed blocks of the report, the front page and the index, as Markdown.

`{computed} NAME [PAPER]` on a page stands for what the function NAME returns.
"""

import re
from collections import Counter

from partbook.published.papers import CLAIMS, CONTENTS, PREFIXES
from partbook.site.records import Record
from partbook.site.sphinxext.findings import Findings
from partbook.text.tables import markdown_table
from partbook.text.verdicts import Verdict

_PAPERS = {"paper": "2004, parts", "fusion": "2002, fusion"}
_SIGNS = {Verdict.REPLICATED: "✓", Verdict.NOT_REPLICATED: "✗", Verdict.TOO_CLOSE: "?"}
_NUMBERED = {"equations": "Eq.", "figures": "Fig.", "tables": "Table"}


def _verdict_counts(findings: Findings, paper: str | None = None) -> Counter[str]:
    """How many claims got each verdict, of one paper or of both."""
    keys = [key for key, claim in CLAIMS.items() if paper in (None, claim.paper)]
    return Counter(findings.named[key].fields["verdict"] for key in keys if key in findings.named)


def tally(findings: Findings) -> str:
    """The count of each verdict for each paper."""
    rows = []
    for paper, title in _PAPERS.items():
        counts = _verdict_counts(findings, paper)
        rows.append([title, *(str(counts[verdict]) for verdict in Verdict)])
    return markdown_table(["Paper", *(each.capitalize() for each in Verdict)], rows, (1, 2, 3))


def claims(findings: Findings, paper: str) -> str:
    """One row for each claim of a paper."""
    rows = []
    for key, claim in CLAIMS.items():
        if claim.paper != paper:
            continue
        stated = f"§{claim.section} {claim.text}"
        if not (record := findings.named.get(key)):
            rows.append([stated, "", "", "not answered"])
            continue
        fields = record.fields
        measure = f"{claim.measure[0].upper()}{claim.measure[1:]}." if fields["ours"] else ""
        ours = _lines(*fields["ours"].split("; "), _small(measure), _small(fields["note"]))
        outcome = f"{_SIGNS[Verdict(fields['verdict'])]} **{fields['verdict']}**"
        rule = _small(fields["rule"] and f"Test: {fields['rule']}")
        rows.append([stated, fields["theirs"], ours, _lines(_link(outcome, record), rule)])
    table = markdown_table(["Claim", "Theirs", "Ours", "Verdict"], rows)
    return f"```{{table}}\n:class: claims\n\n{table}\n```"


def _small(text: str) -> str:
    return f"<small>{text}</small>" if text else ""


def _lines(*lines: str) -> str:
    return "<br>".join(filter(None, lines))


def verdicts(findings: Findings) -> str:
    """For each verdict, how many claims got it, and the main ones among them."""
    counts, lines = _verdict_counts(findings), []
    for verdict in Verdict:
        examples = []
        for key, claim in CLAIMS.items():
            record = findings.named.get(key)
            if claim.gist and record and record.fields["verdict"] == verdict:
                ours, theirs = record.fields["ours"].partition(" (")[0], record.fields["theirs"]
                numbers = f" (ours {ours}, theirs {theirs})" if claim.test == "value" else ""
                examples.append(_link(claim.gist, record) + numbers)
        line = f"- **{verdict.capitalize()}**, {counts[verdict]} of {len(CLAIMS)} claims"
        lines.append(line + (f", among them: {'; '.join(examples)}." if examples else "."))
    return "\n".join(lines)


def headlines(findings: Findings) -> str:
    """What the chapters gave to `headline`, a paragraph and a link for each chapter."""
    by_chapter: dict[str, list[str]] = {}
    for name, record in findings.of_kind("headline"):
        link = f"[{record.chapter}](/notebooks/{name}.ipynb)"
        by_chapter.setdefault(link, []).append(record.fields["text"])
    return "\n\n".join(f"{' '.join(texts)} See {link}." for link, texts in by_chapter.items())


def picture(findings: Findings) -> str:
    """The first figure that a chapter gave to `front_picture`."""
    for name, record in findings.of_kind("picture"):
        if record.output is not None:
            output = findings.notebooks[name].cells[record.cell].outputs[record.output]
            address = f"data:image/png;base64,{''.join(output.data['image/png'].split())}"
            text = " ".join(record.fields["text"].split())
            return f"```{{figure}} {address}\n:figclass: front\n:alt: {text!r}\n\n{text}\n```"
    return ""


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
