"""Exercises, answers, and running a cell again.

The chapters' own are tried in nbval's kernels, by the hooks of the root `conftest.py`. Here are
the check, those hooks on a chapter with planted faults, and the cells too slow to run twice.
"""

import dis
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from types import CodeType

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pytest

from partbook.figures import plot_suppression
from partbook.site.chapters import SLOW, TIMING, find_chapters, read_script, read_stored, tags_of
from partbook.text import check
from partlib.search import Grid, Neighbourhood

ROOT = Path(__file__).parents[2]


def stub(values):
    raise NotImplementedError


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda values: [value**2 for value in values], "Correct"),
        (lambda values: np.square(values, out=values), "Correct"),
        (stub, "Your turn: write the body of `stub`"),
        (lambda values: None, "is a `return` missing?"),
        (lambda values: values[9], "raised IndexError"),
        (lambda values: "squares", "raised ValueError"),
        (lambda values: 4, "a single number, where an array of shape (2,) was expected"),
        (lambda values: values * np.nan, "returned nan at index [0]"),
        (lambda values: 2 * values, "a negative number, `<lambda>` returned -6 at index [1]"),
    ],
)
def test_the_check_says_what_is_wrong(answer, message, capsys):
    cases = {"twos": (np.array([2, 2]),), "a negative number": (np.array([2, -3]),)}
    check(answer, np.square, cases)
    assert message in capsys.readouterr().out
    assert cases["twos"][0].tolist() == [2, 2]


def names(code, operations):
    """The global names that code, or a function in it, treats with one of these operations."""
    found = {step.argval for step in dis.get_instructions(code) if step.opname in operations}
    inner = (names(each, operations) for each in code.co_consts if isinstance(each, CodeType))
    return found.union(*inner)


@pytest.mark.parametrize("script", find_chapters(ROOT), ids=lambda script: script.stem)
def test_no_other_cell_rebinds_a_name_of_a_slow_cell(script):
    cells = [cell for cell in read_script(script).cells if cell.cell_type == "code"]
    codes = [compile(cell.source, script.name, "exec") for cell in cells]
    binding = {"STORE_NAME", "DELETE_NAME"}
    counts = Counter(name for code in codes for name in names(code, binding))
    rebound = {name for name, count in counts.items() if count > 1}
    for cell, code in zip(cells, codes, strict=True):
        if {SLOW, TIMING} & set(tags_of(cell)):
            shared = names(code, binding | {"LOAD_NAME", "LOAD_GLOBAL"}) & rebound
            assert not shared, f"several cells bind {sorted(shared)}, used in:\n{cell.source}"


def test_planted_faults_are_caught_after_a_chapters_last_cell(tmp_path):
    exercise = "def {0}(x):\n    raise NotImplementedError\ncheck({0}, abs, dict(a=(-2,)))"
    code = ["from partbook.text import check\nscene = 1", "assert scene == 1", "scene = 2"]
    code += [exercise.format(name) for name in ("right", "mistaken", "unsolved")]
    blocks = ["def right(x):\n    return abs(x)", "def mistaken(x):\n    return x", "1 / 0"]
    prose = [f"<details>\n\n```python\n{block}\n```\n</details>" for block in blocks]
    cells = [*map(nbformat.v4.new_code_cell, code), *map(nbformat.v4.new_markdown_cell, prose)]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "toy.ipynb")
    shutil.copy(ROOT / "conftest.py", tmp_path)
    program = (
        "import pytest, partlib.datasets.download as d; d.DataSet.locate = lambda _: '.'\n"
        "pytest.main(['--nbval', '--nbval-current-env', 'toy.ipynb'])"
    )
    run = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    failed = set(re.findall(r"(?m)^FAILED toy.ipynb::(.*?)(?: - .*)?$", run.stdout.decode()))
    assert failed == {"Cell 1 again", "mistaken solved", "Answer 3", "unsolved solved"}


@pytest.mark.parametrize("script", find_chapters(ROOT), ids=lambda script: script.stem)
def test_no_comparison_with_the_library_is_stored_as_false(script):
    outputs = [each for cell in read_stored(script).cells for each in cell.get("outputs", [])]
    assert not {"False", "np.False_"} & {each.get("data", {}).get("text/plain") for each in outputs}


def test_the_figure_of_suppression_draws_the_neighbourhood_that_the_reader_chose():
    image = np.zeros((60, 150), np.uint8)
    grid, wide = Grid.over(image.shape, (40, 100), (2, 5)), Neighbourhood(301, 9, in_pixels=True)
    plot_suppression(image, grid, np.ones(grid.shape), grid.boxes()[:1], wide)
    drawn = [(each.get_width(), each.get_height()) for each in plt.gcf().axes[0].patches]
    plt.close()
    assert drawn == [(100, 40), (301, 9)]
