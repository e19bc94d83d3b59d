"""What a page writes to get a computed block, or the explorer."""

from docutils import nodes
from sphinx.util.docutils import SphinxDirective

from partbook.site.explorer.page import FOLDER, panel
from partbook.site.sphinxext import blocks

STORED_NOTE = (
    "Built from stored outputs, without the database's photographs or the explorer. For those, "
    "run partlib book with a network connection, or with PARTLIB_DATA set to a CarData folder."
)


class Computed(SphinxDirective):
    """`{computed} BLOCK [ARGUMENT]...` stands for Markdown made from the notebooks' outputs."""

    required_arguments, optional_arguments = 1, 2

    def run(self) -> list[nodes.Node]:
        block = getattr(blocks, self.arguments[0])
        return self.parse_text_to_nodes(block(self.env.temp_data["findings"], *self.arguments[1:]))


class Explorer(SphinxDirective):
    """Stands for the explorer, whose files were computed beside the chapters."""

    def run(self) -> list[nodes.Node]:
        if self.config.stored_outputs:
            return [nodes.note("", nodes.paragraph(text=STORED_NOTE))]
        return [nodes.raw("", panel("../" * self.env.docname.count("/") + FOLDER), format="html")]
