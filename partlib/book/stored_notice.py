"""A Sphinx extension: the setting `stored_outputs`, and the front page's notice when it is on."""

from docutils import nodes
from sphinx.application import Sphinx

NOTICE = (
    "This copy was built from the notebooks' stored outputs. Nothing was executed, and the figures "
    "that show the database's photographs are left out. For the whole book, run partlib book with "
    "a network connection, or with PARTLIB_DATA set to an unpacked CarData folder."
)


def setup(app: Sphinx) -> dict[str, bool]:
    """Sphinx's entry point."""
    app.add_config_value("stored_outputs", False, "env")
    app.connect("doctree-read", _add_notice)
    return {"parallel_read_safe": True}


def _add_notice(app: Sphinx, doctree: nodes.document) -> None:
    if app.config.stored_outputs and app.env.docname == app.config.root_doc:
        title = next(iter(doctree.findall(nodes.title)))
        title.parent.insert(
            title.parent.index(title) + 1, nodes.note("", nodes.paragraph(text=NOTICE))
        )
