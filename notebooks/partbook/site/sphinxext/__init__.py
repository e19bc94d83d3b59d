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

from partbook.site.chapters import find_chapters, in_step, read_script, read_stored
from partbook.site.data import data_for, locate_data
from partbook.site.explorer.page import FOLDER, computing
from partbook.site.outputs import current_cache, executed_chapters
from partbook.site.sphinxext.directives import STORED_NOTE, Computed, Explorer
from partbook.site.sphinxext.findings import Findings
from partlib.datasets.download import CARS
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
    book, executed = Path(app.srcdir), {}
    try:
        scripts = find_chapters(book)
        needs = (data_for(read_script(script)) for script in scripts)
        # The explorer needs the cars, whatever the chapters need.
        folders, problems = locate_data([] if config.stored_outputs else [CARS, *needs])
        for problem in problems:
            fallback = "The chapters that need it are built from their stored outputs."
            print(f"Missing data: {problem}\n{fallback}", file=sys.stderr)
        if CARS not in folders:
            config.stored_outputs, config.nb_execution_mode = True, "off"
            config.html_theme_options["announcement"] = STORED_NOTE
        if folders:
            cache = current_cache(book, Path(app.outdir).parent)
            config.nb_execution_cache_path = str(cache)
            explorer = computing(cache / FOLDER, Path(app.outdir, FOLDER), folders)
            has_explorer = CARS in folders and (book / "book/explorer.md").exists()
            with explorer if has_explorer else nullcontext():
                executed = executed_chapters(book, cache, folders)
        notebooks = {script: executed.get(script) or read_stored(script) for script in scripts}
        for script in scripts:
            if script.with_suffix(".ipynb").exists() and not in_step(script):
                used = "the script" if script in executed else "the notebook"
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
