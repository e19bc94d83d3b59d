import io

import matplotlib
import pytest
from sphinx.application import Sphinx
from sphinx.util.docutils import docutils_namespace

import partbook.text.display

matplotlib.use("agg")


@pytest.fixture
def shown(monkeypatch):
    """The outputs that a notebook's cell would have, as MIME bundles."""
    bundles = []
    monkeypatch.setattr(partbook.text.display, "display", lambda data, **_: bundles.append(data))
    return bundles


@pytest.fixture(scope="session")
def build_pages():
    """Build a folder's pages with the book's extension, and insist on no warning."""

    def build(folder, stored):
        (folder / "conf.py").write_text(
            "extensions = ['myst_nb', 'partlib.book.stored_notice', 'partbook.site.sphinxext']\n"
            "html_theme, nitpicky, nb_execution_mode = 'basic', True, 'off'\n"
            "nb_render_markdown_format, myst_enable_extensions = 'myst', ['dollarmath']\n"
            "exclude_patterns = ['_build']\n"
        )
        html, warnings = folder / "_build" / "html", io.StringIO()
        options = {"confoverrides": {"stored_outputs": stored}, "status": None, "warning": warnings}
        with docutils_namespace():
            Sphinx(folder, folder, html, folder / "_build" / "trees", "html", **options).build()
        assert warnings.getvalue() == ""
        return html

    return build
