"""The `sh` and `python` blocks of the README and the manual run, each page's in order.

A block under the line `<!-- not run: REASON -->` is left out.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest

import partlib
from partlib.cli import main

ROOT = Path(__file__).parents[2]
MANUAL = ROOT / "book/manual"
BLOCK = re.compile(r"^(<!-- not run: [^\n]+ -->\n+)?```(\S*)[^\n]*\n(.*?)^```", re.M | re.S)


def examples(page):
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [(kind, code) for skip, kind, code in blocks if kind in ("sh", "python") and not skip]


PAGES = [page for page in (ROOT / "README.md", *sorted(MANUAL.glob("*.md"))) if examples(page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, user_folder, request, monkeypatch):
    if any(re.search("uiuc|CarData|PARTLIB_DATA", code) for _, code in examples(page)):
        database = request.getfixturevalue("database").resolve()
        Path("CarData").symlink_to(database)
        monkeypatch.setenv("PARTLIB_DATA", str(database))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("MPLBACKEND", "agg")
    names = {}
    for kind, code in examples(page):
        if kind == "python":
            exec(compile(code, page.name, "exec"), names)
        else:
            run = subprocess.run(["bash", "-eo", "pipefail", "-c", code], capture_output=True)
            assert run.returncode == 0, f"{code}\n{run.stderr.decode()}"


@pytest.mark.parametrize("name", ["detect", "train", "evaluate"])
def test_every_option_is_described(name):
    text = (MANUAL / f"{name}.md").read_text(encoding="utf-8")
    options = [
        each.opts[0] for each in main.commands[name].params if isinstance(each, click.Option)
    ]
    assert [option for option in options if option not in text] == []


def test_every_public_name_is_in_the_reference():
    listed = re.findall(
        r":: partlib\.(\w+)$", (MANUAL / "api.md").read_text(encoding="utf-8"), re.M
    )
    assert set(partlib.__all__) <= set(listed)
