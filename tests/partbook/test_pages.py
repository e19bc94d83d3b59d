"""From a notebook's outputs to the front page, the report and the index."""

import base64
import re
from collections import Counter
from pathlib import Path

import jupytext
import matplotlib.pyplot as plt
import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from partbook.experiments.bootstrap import exact
from partbook.published.papers import CLAIMS, CONTENTS
from partbook.site.outputs import stored_chapters
from partbook.site.sphinxext.blocks import entries
from partbook.site.sphinxext.findings import Findings
from partbook.text.claims import claim
from partbook.text.display import caption, front_picture, headline

BOOK = Path(__file__).parents[2]


def missing(findings):
    return [name for paper in CONTENTS for name, at in entries(findings, paper).items() if not at]


def test_the_book_has_every_section_equation_figure_and_table():
    assert missing(Findings(stored_chapters(BOOK))) == []


def test_the_book_answers_every_claim_once():
    answers = Counter(record.name for _, record in Findings(stored_chapters(BOOK)).of_kind("claim"))
    assert answers == Counter(list(CLAIMS))


@pytest.fixture
def small_book(tmp_path, shown):
    plt.plot([0, 1])
    caption("Fusion Fig. 2", "A rising line. It is made up.")
    claim("f_suppression_i", exact(0.123, "%"), "Far off.")
    headline("Twice as good.")
    plt.plot([1, 0])
    front_picture("Time: it's falling.")
    for bundle in shown:
        if "image/png" in bundle:
            bundle["image/png"] = base64.b64encode(bundle["image/png"]).decode()
    cells = [
        new_markdown_cell("# Toy (§2.4.2)\n\nAs §5 says.\n\n## Votes (Fusion §2.1, §2.2)"),
        new_markdown_cell("So\n\n$$\nx = 1 \\tag{Fusion 3}\n$$\n\n**Table 1.** Symbols."),
        new_code_cell("work()", outputs=[new_output("display_data", each) for each in shown]),
    ]
    (tmp_path / "notebooks").mkdir()
    notebook = new_notebook(cells=cells, metadata={"language_info": {"name": "python"}})
    nbformat.write(notebook, tmp_path / "notebooks" / "01_toy.ipynb")
    jupytext.write(notebook, tmp_path / "notebooks" / "01_toy.py", fmt="py:percent")
    return tmp_path


def test_only_what_is_marked_is_found(small_book):
    findings = Findings(stored_chapters(small_book))
    found = {
        name for paper in ("paper", "fusion") for name, at in entries(findings, paper).items() if at
    }
    fusion = {f"Fusion {name}" for name in ("§2", "§2.1", "§2.2", "Eq. 3", "Fig. 2")}
    assert found == {"§2", "§2.4", "§2.4.2", "Table 1", *fusion}
    assert {"§5", "Fig. 2", "Eq. 3"} < set(missing(findings))


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning", "ignore::DeprecationWarning")
def test_pages_carry_the_outputs_and_link_to_their_cells(small_book, build_pages):
    blocks = (
        "tally",
        "claims paper",
        "index paper",
        "index fusion",
        "verdicts",
        "headlines",
        "picture",
    )
    page = "".join(f"```{{computed}} {block}\n```\n" for block in blocks)
    (small_book / "index.md").write_text(f"# Front\n{page}```{{explorer}}\n```\n")
    html = build_pages(small_book, "notebooks/01_toy", stored=True)
    front = (html / "index.html").read_text(encoding="utf-8")
    chapter = (html / "notebooks" / "01_toy.html").read_text(encoding="utf-8")
    for text in "ours 12.3%, theirs 77.1%", "Far off.", "Twice as good.", "stored":
        assert text in front
    assert re.search('<img[^>]* src="data:image/png;base64,iVBOR', front)
    targets = set(re.findall(r'01_toy.html#([\w-]+)"', front))
    assert {"claim-f-suppression-i", "fusion-fig-2", "fusion-eq-3", "section-2-4-2"} < targets
    assert all(f'id="{target}"' in chapter for target in targets)
    assert 'alt="A rising line.' in chapter
