"""The replication report's tables."""

from collections import Counter

from partbook.published.papers import CLAIMS
from partbook.site.sphinxext.findings import Findings, link
from partbook.text.tables import markdown_table
from partbook.text.verdicts import Verdict

_PAPERS = {"paper": "2004, parts", "fusion": "2002, fusion"}
_SIGNS = {Verdict.REPLICATED: "✓", Verdict.NOT_REPLICATED: "✗", Verdict.TOO_CLOSE: "?"}


def verdict_counts(findings: Findings, paper: str | None = None) -> Counter[str]:
    """How many claims got each verdict, of one paper or of both."""
    keys = [key for key, claim in CLAIMS.items() if paper in (None, claim.paper)]
    return Counter(findings.named[key].fields["verdict"] for key in keys if key in findings.named)


def tally(findings: Findings) -> str:
    """The count of each verdict for each paper."""
    rows = []
    for paper, title in _PAPERS.items():
        counts = verdict_counts(findings, paper)
        rows.append([title, *(str(counts[verdict]) for verdict in Verdict)])
    return markdown_table(["Paper", *(each.capitalize() for each in Verdict)], rows, (1, 2, 3))


def claim_table(findings: Findings, paper: str) -> str:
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
        verdict = _lines(
            link(outcome, record), _small(fields["rule"] and f"Test: {fields['rule']}")
        )
        rows.append([stated, fields["theirs"], ours, verdict])
    table = markdown_table(["Claim", "Theirs", "Ours", "Verdict"], rows)
    return f"```{{table}}\n:class: claims\n\n{table}\n```"


def _small(text: str) -> str:
    return f"<small>{text}</small>" if text else ""


def _lines(*lines: str) -> str:
    return "<br>".join(filter(None, lines))
