"""The Sphinx extension that gives the chapters their outputs, and makes the computed pages.

The front page and the report are read before the chapters and need their outputs. So every
chapter is executed first, into Jupyter Book's cache, and MyST-NB is handed the result.
"""

import sys
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.errors import ExtensionError

from partbook.site.chapters import in_step
from partbook.site.explorer.page import FOLDER, computing
from partbook.site.outputs import current_cache, executed_chapters, stored_chapters
from partbook.site.sphinxext.directives import STORED_NOTE, Computed, Explorer
from partbook.site.sphinxext.findings import Findings
from partlib.datasets.download import DatabaseUnavailableError, database_folder
from partlib.errors import PartlibError


def setup(app: Sphinx) -> None:
    """Register the setting `stored_outputs`, and the directives `computed` and `explorer`."""
    app.add_config_value("stored_outputs", False, "env")
    app.add_directive("computed", Computed)
    app.add_directive("explorer", Explorer)
    app.connect("config-inited", _gather_outputs)
    # Any page may show any chapter's outputs, so none is kept from an earlier build.
    app.connect("env-get-outdated", lambda app, env, *_: env.found_docs)


def _gather_outputs(app: Sphinx, config: Config) -> None:
    book, database = Path(app.srcdir), None
    try:
        database = None if config.stored_outputs else database_folder()
    except DatabaseUnavailableError as error:
        print(f"No database: {error}\nBuilding from the stored outputs instead.", file=sys.stderr)
    try:
        if database:
            cache = current_cache(book, Path(app.outdir).parent)
            config.nb_execution_cache_path = str(cache)
            explorer = computing(cache / FOLDER, Path(app.outdir, FOLDER), database)
            with explorer if (book / "book/explorer.md").exists() else nullcontext():
                notebooks = executed_chapters(book, cache, database)
        else:
            config.stored_outputs, config.nb_execution_mode = True, "off"
            config.html_theme_options["announcement"] = STORED_NOTE
            notebooks = stored_chapters(book)
        for script in notebooks:
            if script.with_suffix(".ipynb").exists() and not in_step(script):
                used = "the script" if database else "the notebook"
                print(f"{script.stem}: script and notebook differ; using {used}", file=sys.stderr)
    except PartlibError as error:
        raise ExtensionError(str(error)) from error
    app.connect("source-read", partial(_read, Findings(notebooks)))


def _read(findings: Findings, app: Sphinx, docname: str, source: list[str]) -> None:
    app.env.temp_data["findings"] = findings
    folder, _, name = docname.partition("/")
    if folder == "notebooks" and name in findings.notebooks:
        source[0] = findings.with_targets(name)
    else:
        source[0] = findings.with_item_links(source[0])
