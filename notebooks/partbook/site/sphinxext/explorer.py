"""The `explorer` directive."""

from pathlib import Path

from docutils import nodes
from sphinx.util.display import progress_message
from sphinx.util.docutils import SphinxDirective

from partbook.site.explorer.page import write_explorer
from partbook.site.explorer.views import all_detectors
from partlib.datasets.uiuc import multi_scale, single_scale

_ABSENT = """```{note}
The explorer shows the database's photographs, and this copy of the book was built from stored
outputs, without them. To get it, run `partlib book` with a network connection, or with
`PARTLIB_DATA` set to an unpacked `CarData` folder.
```"""


class Explorer(SphinxDirective):
    """Runs every detector on both test sets, and stands for the explorer of the results."""

    def run(self) -> list[nodes.Node]:
        self.env.note_reread()
        if self.config.stored_outputs:
            return self.parse_text_to_nodes(_ABSENT)
        folder = Path(self.env.app.outdir, "_explorer")
        address = "../" * self.env.docname.count("/") + folder.name
        with progress_message("running the detectors for the explorer"):
            html = write_explorer(all_detectors(), [single_scale(), multi_scale()], folder, address)
        return [nodes.raw("", html, format="html")]
