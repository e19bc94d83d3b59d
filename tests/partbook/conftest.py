import gc
import shutil
import weakref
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


def live_objects(everything=gc.get_objects):
    return [each for each in everything() if type(each) not in weakref.ProxyTypes]


@pytest.fixture(scope="session")
def build_pages(pytestconfig):
    """Build a folder's `index.md` and one more page with the book's settings. A warning fails."""

    def build(folder, page, stored):
        shutil.copy(pytestconfig.rootpath / "_config.yml", folder)
        shutil.copytree(pytestconfig.rootpath / "book/static", folder / "book/static")
        (folder / "notebooks").mkdir(exist_ok=True)
        (folder / "book/references.bib").touch()
        (folder / "_toc.yml").write_text(f"format: jb-book\nroot: index\nchapters:\n- file: {page}")
        with pytest.MonkeyPatch.context() as patch:
            # sphinx-external-toc asks every object for its class, which fails for the dead
            # proxies that earlier tests may leave in this process.
            patch.setattr(gc, "get_objects", live_objects)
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
