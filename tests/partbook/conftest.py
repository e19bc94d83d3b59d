import shutil
from pathlib import Path

import matplotlib
import pytest
from playwright.sync_api import sync_playwright

import partbook.text.display
from partbook.site.build import build_book

matplotlib.use("agg")


@pytest.fixture
def shown(monkeypatch):
    """The outputs that a notebook's cell would have, as MIME bundles."""
    bundles = []
    monkeypatch.setattr(partbook.text.display, "display", lambda data, **_: bundles.append(data))
    return bundles


@pytest.fixture(scope="session")
def build_pages(pytestconfig):
    """Build a folder's `index.md` and one more page with the book's settings. A warning fails."""

    def build(folder, page, stored):
        shutil.copy(pytestconfig.rootpath / "_config.yml", folder)
        shutil.copytree(pytestconfig.rootpath / "book/static", folder / "book/static")
        (folder / "notebooks").mkdir(exist_ok=True)
        (folder / "book/references.bib").touch()
        (folder / "_toc.yml").write_text(f"format: jb-book\nroot: index\nchapters:\n- file: {page}")
        return build_book(folder, stored).parent

    return build


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        installed = filter(None, map(shutil.which, ("chromium", "google-chrome")))
        program = next(installed, playwright.chromium.executable_path)
        if not Path(program).exists():
            pytest.skip("no Chromium: install one, or run `playwright install chromium`")
        yield playwright.chromium.launch(executable_path=program)
