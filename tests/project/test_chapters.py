"""The ways in which a chapter could pass nbval without being checked, or leak a photograph."""

import json
import re
from fnmatch import fnmatch
from itertools import pairwise
from pathlib import Path

import nbformat
import pytest
import yaml
from nbformat.v4 import new_code_cell, new_output

from partbook.site.chapters import PHOTO, TIMING, find_chapters, in_step, read_stored, tags_of

ROOT = Path(__file__).parents[2]
SCRIPTS = find_chapters(ROOT)
each_chapter = pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)

ESCAPES = re.compile("nbval|pytest_validate|raises-exception|skip-execution", re.IGNORECASE)
ABOUT_TIME = re.compile("tim(e|ing)|speed|seconds|perf_counter", re.IGNORECASE)


def faults(cell):
    tags, outputs = tags_of(cell), json.dumps(cell.outputs)
    has_picture = "image/" in outputs
    checks = {
        "not executed": cell.execution_count is None,
        "hidden from nbval": ESCAPES.search(f"{tags} {cell.source}"),
        "tagged as a timing, but times nothing": TIMING in tags
        and not ABOUT_TIME.search(cell.source),
        "stores a photograph": has_picture and (PHOTO in tags or "plot_gallery(" in cell.source),
        "stores an error or a warning": any(
            output.output_type == "error" or output.get("name") == "stderr"
            for output in cell.outputs
        ),
    }
    return [fault for fault, found in checks.items() if found]


@each_chapter
def test_every_cell_is_checked_and_stores_no_photograph(script):
    cells = [cell for cell in read_stored(script).cells if cell.cell_type == "code"]
    assert {cell.source: faults(cell) for cell in cells if faults(cell)} == {}


@each_chapter
def test_script_and_notebook_are_the_same(script):
    assert in_step(script), f"run `make refresh NOTEBOOKS=notebooks/{script.name}`"


@pytest.mark.parametrize(
    "change",
    [
        {"execution_count": None},
        {"source": "# NBVAL_IGNORE_OUTPUT"},
        {"metadata": {"tags": ["nbval-skip"]}},
        {"metadata": {"tags": [TIMING]}},
        {"metadata": {"tags": [PHOTO]}},
        {"outputs": [new_output("stream", name="stderr", text="careful")]},
    ],
    ids=str,
)
def test_each_fault_is_noticed(change):
    figure = new_output("display_data", {"image/png": ""})
    cell = new_code_cell("plot(recall)", execution_count=1, outputs=[figure])
    assert not faults(cell)
    assert len(faults(nbformat.from_dict(cell | change))) == 1


def test_no_output_is_sanitized(pytestconfig):
    assert pytestconfig.option.nbval_sanitize_with is None
    assert not re.search("sanitize|nbval-lax", (ROOT / "Makefile").read_text())


def test_every_notebook_has_a_script():
    notebooks = sorted((ROOT / "notebooks").glob("[0-9][0-9]_*.ipynb"))
    notebooks = [path for path in notebooks if "-Copy" not in path.stem]
    assert notebooks
    assert [path.with_suffix(".py") for path in notebooks] == SCRIPTS


def test_every_chapter_and_page_is_in_the_table_of_contents():
    toc = yaml.safe_load((ROOT / "_toc.yml").read_bytes())
    entries = [entry for part in toc["parts"] for entry in part["chapters"]]
    listed = [toc["root"], *(entry.get("file") or entry["glob"] for entry in entries)]
    pages = [*SCRIPTS, *(ROOT / "book").rglob("*.md")]
    names = [page.relative_to(ROOT).with_suffix("").as_posix() for page in pages]
    assert [name for name in names if not any(fnmatch(name, each) for each in listed)] == []


def test_each_chapter_ends_with_a_link_to_the_next():
    for script, following in pairwise(SCRIPTS):
        last_line = read_stored(script).cells[-1].source.split("\n\n")[-1]
        assert re.fullmatch(rf"(?s)Next: \[.+\]\({following.stem}\.ipynb\)\.", last_line), script


def test_slowest_chapters_exist():
    names = yaml.safe_load((ROOT / "_config.yml").read_bytes())["slowest_chapters"]
    assert set(names) <= {script.stem for script in SCRIPTS}
