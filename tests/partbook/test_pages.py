"""From a notebook's outputs to the front page, the report and the index, in Chromium."""

import base64
from collections import Counter
from pathlib import Path

import jupytext
import matplotlib.pyplot as plt
import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from playwright.sync_api import expect

from partbook.experiments.statistics import exact
from partbook.published.papers import CLAIMS, CONTENTS
from partbook.site.outputs import stored_chapters
from partbook.site.refresh import store
from partbook.site.sphinxext import blocks
from partbook.site.sphinxext.blocks import entries
from partbook.site.sphinxext.findings import Findings
from partbook.text import caption, claim, display, front_picture, headline, say, table

pytestmark = pytest.mark.filterwarnings(
    "ignore::PendingDeprecationWarning", "ignore::DeprecationWarning"
)
BOOK = Path(__file__).parents[2]


def missing(findings):
    return [name for paper in CONTENTS for name, at in entries(findings, paper).items() if not at]


def test_the_book_has_every_section_equation_figure_and_table():
    assert missing(Findings(stored_chapters(BOOK))) == []


def test_the_book_answers_every_claim_once():
    answers = Counter(record.name for _, record in Findings(stored_chapters(BOOK)).of_kind("claim"))
    assert answers == Counter(list(CLAIMS))


@pytest.fixture(scope="module")
def small_book(tmp_path_factory):
    shown = []
    plt.close("all")  # another test's figure would take the first caption
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(display, "display", lambda data, **_: shown.append(data))
        say("A long way down.\n\n" * 30)
        plt.plot([0, 1])
        caption("Fusion Fig. 2", "A rising line. It is made up.")
        claim("part_count", exact(270))
        claim("relations_help", exact(-0.123, "points"), "Far off.")
        claim("running_times")
        caption("Table 2", "A wide table.")
        table({"row": {f"column {n}": "1,000.0% (1,000.0%)" for n in range(7)}})
        headline("Twice as good.")
        plt.plot([1, 0])
        front_picture("Time: it's falling.")
    for bundle in shown:
        if "image/png" in bundle:
            bundle["image/png"] = base64.b64encode(bundle["image/png"]).decode()
    wide = " + ".join("x" * 20)
    cells = [
        new_markdown_cell("# Toy (§2.4.2)\n\nAs §5 says.\n\n## Votes (Fusion §2.1, §2.2)"),
        new_markdown_cell(f"So\n\n$$\n{wide} \\tag{{Fusion 3}}\n$$\n\n**Table 1.** Symbols."),
        new_markdown_cell("See [Fusion Fig. 2](01_toy.ipynb)."),
        new_code_cell("import table", outputs=[new_output("display_data", each) for each in shown]),
    ]
    folder = tmp_path_factory.mktemp("pages")
    (folder / "notebooks").mkdir()
    notebook = new_notebook(cells=cells, metadata={"language_info": {"name": "python"}})
    nbformat.write(notebook, folder / "notebooks" / "01_toy.ipynb")
    jupytext.write(notebook, folder / "notebooks" / "01_toy.py", fmt="py:percent")
    return folder


@pytest.fixture(scope="module")
def html(small_book, build_pages):
    names = (
        "picture",
        "conclusions",
        "headlines",
        "tally",
        "claims paper main",
        "claims paper other",
        "index fusion",
    )
    text = "".join(f"```{{computed}} {name}\n```\n" for name in names)
    (small_book / "index.md").write_text(f"# Front\n{text}```{{explorer}}\n```\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "robustness", lambda: {"relations_help": "most (20 of 37)"})
        return build_pages(small_book, "notebooks/01_toy", stored=True).as_uri()


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport={"width": 390, "height": 700}, reduced_motion="reduce")
    yield page
    page.close()


def test_only_what_is_marked_is_found(small_book):
    findings = Findings(stored_chapters(small_book))
    found = {
        name for paper in ("paper", "fusion") for name, at in entries(findings, paper).items() if at
    }
    fusion = {f"Fusion {name}" for name in ("§2", "§2.1", "§2.2", "Eq. 3", "Fig. 2")}
    assert found == {"§2", "§2.4", "§2.4.2", "Table 1", "Table 2", *fusion}
    assert {"§5", "Fig. 2", "Eq. 3"} < set(missing(findings))


def test_the_readmes_picture_stands_in_for_one_that_is_not_stored(small_book, tmp_path):
    [(script, notebook)] = stored_chapters(small_book).items()
    assert "data:image/png;base64,iVBOR" in blocks.picture(Findings({script: notebook}))
    notebook.cells[-1].metadata.tags = ["photo"]
    store(tmp_path / "01_toy.py", notebook)
    assert "static/idea.png" in blocks.picture(Findings({script: notebook}))


def test_verdicts_fit_a_phone_and_lead_to_their_own_claims(page, html):
    page.goto(f"{html}/index.html")
    for text in "Far off.", "Twice as good.", "Holds under most readings (20 of 37)", "stored":
        expect(page.locator("article")).to_contain_text(text)
    rows = page.locator("table.tally tbody tr")
    counts = ["".join(row.locator("td").all_inner_texts()[1:]) for row in rows.all()]
    assert counts == ["0100", "1000", "0000", "0100"]
    frames = "all => new Set(all.map(each => getComputedStyle(each).borderStyle)).size"
    assert rows.locator(".verdict").evaluate_all(frames) == 4
    for box in (each.bounding_box() for each in page.locator(".verdict").all()):
        assert 0 <= box["x"] < box["x"] + box["width"] <= 390

    page.locator("table.claims .not_replicated").click()
    landed = page.locator(":target")
    expect(landed.locator(".verdict")).to_have_text(["✗ not replicated"])
    expect(landed).to_be_in_viewport(ratio=0.9)
    expect(landed).to_have_css("outline-style", "solid")


def test_a_wide_equation_scrolls_and_a_figures_name_leads_to_it(page, html):
    page.goto(f"{html}/notebooks/01_toy.html")
    equation = page.locator("#fusion-eq-3")
    indent = equation.locator("mjx-mi").first.bounding_box()["x"] - equation.bounding_box()["x"]
    assert 0 <= indent < 10
    assert equation.evaluate("each => (each.scrollLeft = 50, each.scrollLeft)") == 50
    page.get_by_role("link", name="Fusion Fig. 2").click()
    expect(page.get_by_alt_text("A rising line.").first).to_be_in_viewport(ratio=0.9)


def test_search_puts_the_item_first_and_its_button_stays_in_view(page, html):
    page.set_viewport_size({"width": 1400, "height": 700})
    for query, label in ("Table 2", "table-2"), ("fusion figure 2", "fusion-fig-2"):
        page.goto(f"{html}/search.html?q={query}")
        first = page.locator("ul.search a").first
        expect(first).to_have_attribute("href", f"notebooks/01_toy.html#{label}")
    first.click()
    page.set_viewport_size({"width": 1400, "height": 250})
    sidebar = page.locator("#pst-primary-sidebar")
    sidebar.locator("nav").evaluate("contents => contents.style.height = '2000px'")
    assert (
        sidebar.evaluate("each => (each.scrollTo({top: 900, behavior: 'instant'}), each.scrollTop)")
        == 900
    )
    expect(sidebar.get_by_role("button", name="Search")).to_be_in_viewport(ratio=0.9)


def test_print_is_light_and_keeps_every_column(page, html):
    page.emulate_media(color_scheme="dark")
    page.goto(f"{html}/notebooks/01_toy.html")
    theme = "document.documentElement.dataset.theme"
    page.evaluate(f"addEventListener('beforeprint', () => window.printed = {theme})")
    page.pdf(format="A4")
    assert page.evaluate(f"[window.printed, {theme}]") == ["light", "dark"]
    page.set_viewport_size({"width": 718, "height": 1000})  # A4 within its margins
    page.emulate_media(media="print")
    last = page.locator(".cell_output td").last.bounding_box()
    assert last["x"] + last["width"] <= 718
