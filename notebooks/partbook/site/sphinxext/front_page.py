"""The computed parts of the front page."""

from base64 import b64decode

from partbook.published.papers import CLAIMS
from partbook.site.sphinxext.findings import Findings, link
from partbook.site.sphinxext.report import verdict_counts
from partbook.text.verdicts import Verdict


def main_verdicts(findings: Findings) -> str:
    """For each verdict, how many claims got it, and the main ones among them."""
    counts, lines = verdict_counts(findings), []
    for verdict in Verdict:
        examples = []
        for key, claim in CLAIMS.items():
            record = findings.named.get(key)
            if claim.gist and record and record.fields["verdict"] == verdict:
                ours, theirs = record.fields["ours"].partition(" (")[0], record.fields["theirs"]
                numbers = f" (ours {ours}, theirs {theirs})" if claim.test == "value" else ""
                examples.append(link(claim.gist, record) + numbers)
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
            (findings.folder / "front.png").write_bytes(b64decode(output.data["image/png"]))
            text = " ".join(record.fields["text"].split())
            return f"```{{figure}} /front.png\n:figclass: front\n:alt: {text!r}\n\n{text}\n```"
    return ""
