"""The Sphinx extension behind the front page, the report, the index and the explorer."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from partbook.site.sphinxext import explorer, front_page, paper_index, report
from partbook.site.sphinxext.findings import Findings

_BLOCKS: dict[str, Callable[..., str]] = {
    "tally": report.tally,
    "claims": report.claim_table,
    "index": paper_index.index_table,
    "verdicts": front_page.main_verdicts,
    "headlines": front_page.headlines,
    "picture": front_page.picture,
}


class Computed(SphinxDirective):
    """`{computed} BLOCK [PAPER]` stands for Markdown made from the notebooks' outputs."""

    required_arguments, optional_arguments = 1, 1

    def run(self) -> list[nodes.Node]:
        self.env.note_reread()
        block, *arguments = self.arguments
        return self.parse_text_to_nodes(_BLOCKS[block](_findings(self.env.app), *arguments))


@lru_cache(maxsize=1)
def _findings(app: Sphinx) -> Findings:
    return Findings(Path(app.srcdir))


def _add_targets(app: Sphinx, docname: str, source: list[str]) -> None:
    folder, _, name = docname.partition("/")
    if folder == "notebooks" and name in _findings(app).notebooks:
        source[0] = _findings(app).with_targets(name)


def _add_style(app: Sphinx) -> None:
    app.config.html_static_path.append(str(Path(__file__).with_name("static")))
    app.add_css_file("partbook.css")


def setup(app: Sphinx) -> dict[str, Any]:
    """Register the directives `computed` and `explorer`."""
    app.add_directive("computed", Computed)
    app.add_directive("explorer", explorer.Explorer)
    app.connect("builder-inited", _add_style)
    app.connect("source-read", _add_targets)
    return {"parallel_read_safe": True}
