"""The `sh` and `python` blocks of the README and the manual run, each page's in order, and
give good results.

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

ACCURACY = re.compile(r'(?:average.precision|recall)"?:? +(?:at least )?([\d.]+)(%?)')
HIGH = r"(1\.0|0\.9)\d*"
PRINTED = {
    "README.md": [r"objects +12\n"],
    "detect.md": [r"image,x0,y0,x1,y1,score\n"],
    "evaluate.md": [r"objects +12\n", r"objects +200\n", r"objects +139\n", rf"\n{HIGH} {HIGH}\n"],
    "train.md": [rf"0\.\d+ {HIGH}\n"],
}


def examples(page):
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [(kind, code) for skip, kind, code in blocks if kind in ("sh", "python") and not skip]


PAGES = [page for page in (ROOT / "README.md", *sorted(MANUAL.glob("*.md"))) if examples(page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, user_folder, request, monkeypatch, capsys):
    if any(re.search("uiuc|CarData|PARTLIB_DATA", code) for _, code in examples(page)):
        database = request.getfixturevalue("database").resolve()
        Path("CarData").symlink_to(database)
        monkeypatch.setenv("PARTLIB_DATA", str(database))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("MPLBACKEND", "agg")
    names, printed = {}, ""
    for kind, code in examples(page):
        if kind == "python":
            exec(compile(code, page.name, "exec"), names)
            printed += capsys.readouterr().out
        else:
            run = subprocess.run(["bash", "-eo", "pipefail", "-c", code], capture_output=True)
            assert run.returncode == 0, f"{code}\n{run.stderr.decode()}"
            printed += run.stdout.decode()
    assert [each for each in PRINTED.get(page.name, []) if not re.search(each, printed)] == []
    for value, percent in ACCURACY.findall(printed):
        assert float(value) > (90 if percent else 0.9), printed
    for model in Path().glob("*.npz"):
        detector, truth = partlib.load_model(model), partlib.read_labels("test.csv")
        if detector.label != "car":
            found = [detector.detect(scene.image, threshold=0) for scene in truth.scenes()]
            assert partlib.evaluate(truth, found).curve().average_precision > 0.8, model


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_import_from_one_level_down_at_most(page):
    code = "".join(code for _, code in examples(page))
    assert re.findall(r"(?:from|import) partlib\.\w+\.\w+", code) == []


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
