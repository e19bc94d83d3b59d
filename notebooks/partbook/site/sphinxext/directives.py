"""What a page writes to get a computed block, or the explorer."""

from pathlib import Path

from docutils import nodes
from sphinx.util.docutils import SphinxDirective

from partbook.site.explorer.page import write_explorer
from partbook.site.explorer.views import all_detectors
from partbook.site.sphinxext import blocks
from partlib.datasets.uiuc import multi_scale, single_scale

STORED_NOTE = (
    "Built from stored outputs, without the database's photographs or the explorer. For those, "
    "run partlib book with a network connection, or with PARTLIB_DATA set to a CarData folder."
)


class Computed(SphinxDirective):
    """`{computed} BLOCK [PAPER]` stands for Markdown made from the notebooks' outputs."""

    required_arguments, optional_arguments = 1, 1

    def run(self) -> list[nodes.Node]:
        block = getattr(blocks, self.arguments[0])
        return self.parse_text_to_nodes(block(self.env.temp_data["findings"], *self.arguments[1:]))


class Explorer(SphinxDirective):
    """Runs every detector on both test sets, and stands for the explorer of the results."""

    def run(self) -> list[nodes.Node]:
        if self.config.stored_outputs:
            return [nodes.note("", nodes.paragraph(text=STORED_NOTE))]
        folder = Path(self.env.app.outdir, "_explorer")
        address = "../" * self.env.docname.count("/") + folder.name
        html = write_explorer(all_detectors(), [single_scale(), multi_scale()], folder, address)
        return [nodes.raw("", html, format="html")]
