"""What the unit tests and the notebooks' regression tests share."""

import ast
import os
import re
import textwrap
from functools import cache
from pathlib import Path

# Builds its cache now: in a kernel, it would say so in a cell's output.
import matplotlib.font_manager  # noqa: F401
import nbformat
import pytest
from hypothesis import HealthCheck, settings
from nbval.plugin import IPyNbCell, IPyNbFile

from partbook.site.chapters import SCRIPTS, SLOW, TIMING, tags_of
from partbook.site.data import PHOTO_NOTES, data_for
from partlib.datasets.download import BLOOD_CELLS, CARS, DatabaseUnavailableError

# Kernels inherit this. The products are small, so more threads only get in each other's way.
for variable in "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS":
    os.environ.setdefault(variable, "1")

# Kernels run in notebooks/, and tests in folders of their own, where a relative path leads nowhere.
for variable in CARS.variable, BLOOD_CELLS.variable:
    if named := os.environ.get(variable):
        os.environ[variable] = str(Path(named).expanduser().absolute())

# No deadline, because the first example also pays for compiling.
settings.register_profile(
    "partlib", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("partlib")


@pytest.fixture(scope="session")
def database():
    """The UIUC database's folder."""
    return require(CARS)


@pytest.fixture(scope="session")
def shared():
    """The folder of oracles and face sets that cannot be redistributed."""
    if not os.environ.get("PARTLIB_SHARED"):
        skip_for_lack_of_data("PARTLIB_SHARED does not name a folder of reference data")
    return Path(os.environ["PARTLIB_SHARED"]).resolve(strict=True)


@pytest.hookimpl(wrapper=True)
def pytest_collect_file(file_path):
    collectors = yield
    # Looking for doctests in a chapter's script would run the whole chapter.
    return [] if file_path.match(SCRIPTS) else collectors


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    """After a chapter's last cell, go on in its kernel as a student would."""
    report = yield
    if isinstance(collector, IPyNbFile) and report.passed:
        report.result += [*cells_again(collector, report.result), *answers(collector)]
    return report


def cells_again(chapter, items):
    # Last to first, so that each cell meets whatever the later ones did to its names.
    for item in reversed(items):
        if not {SLOW, TIMING} & set(tags_of(item.cell)):
            same = {"cell_num": item.cell_num, "cell": item.cell, "options": item.options}
            yield IPyNbCell.from_parent(chapter, name=f"{item.name} again", **same)


def answers(chapter):
    """Each folded block of code. A solution is followed by its check, also on a wrong answer."""
    cells = chapter.nb.cells
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    unsolved = {
        ast.unparse(node.args[0]): ast.unparse(node)
        for node in ast.walk(ast.parse(code))
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "check"
    }
    folded = "\n".join(re.findall("(?s)<details.*?</details>", prose))
    for number, block in enumerate(re.findall("(?s)```python\n(.*?)```", folded), 1):
        source = textwrap.dedent(block)
        yield Answer.running(chapter, f"Answer {number}", source)
        for name in re.findall(r"(?m)^def (\w+)", source):
            if call := unsolved.pop(name, None):
                yield Answer.running(chapter, f"{name} solved", call, "^Correct")
                spoiled = SPOILED.format(name=name, call=call)
                yield Answer.running(chapter, f"{name} wrong", spoiled, "^Not yet.* was expected")
    for name in unsolved:
        yield Answer.running(chapter, f"{name} solved", "raise LookupError('no folded solution')")


SPOILED = """
_solution = {name}
def {name}(*arguments):
    return __import__("numpy").add(_solution(*arguments), 1)
{call}
{name} = _solution
"""


class Answer(IPyNbCell):
    """Code that must run without a warning, and print something that matches `expected`."""

    @classmethod
    def running(cls, chapter, name, source, expected=""):
        cell = nbformat.v4.new_code_cell(source)
        options = dict.fromkeys(("skip", "check", "check_exception"), False)
        item = cls.from_parent(chapter, name=name, cell_num=0, cell=cell, options=options)
        item.expected = expected
        return item

    def runtest(self):
        super().runtest()
        printed = "".join(output.get("text", "") for output in self.test_outputs)
        warned = any(output.get("name") == "stderr" for output in self.test_outputs)
        if warned or not re.search(self.expected, printed):
            self.raise_cell_error(f"Expected {self.expected or 'no warning'!r}, got {printed!r}")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    cells = [item for item in items if isinstance(item, IPyNbCell)]
    for item in cells:
        if TIMING in tags_of(item.cell):
            item.options["check"] = False
        for data in (output.get("data", {}) for output in item.cell.outputs):
            if data.get("text/markdown") in PHOTO_NOTES.values():  # from the refresh, not the cell
                del data["text/markdown"]
    needed = {data_for(chapter.nb) for chapter in {item.parent for item in cells}}
    needed |= {CARS for item in items if "database" in getattr(item, "fixturenames", ())}
    for data in needed:
        # Fetched now: in a kernel, the progress bar would count as a changed output.
        problem_with(data)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if isinstance(item, IPyNbCell):
        data = data_for(item.parent.nb)
        # As in the book's build, a kernel is handed the folder and never looks for a download.
        os.environ[data.variable] = str(require(data))


@cache
def problem_with(data):
    try:
        data.locate()
    except DatabaseUnavailableError as error:
        return str(error)
    return None


def require(data):
    if problem := problem_with(data):
        skip_for_lack_of_data(problem)
    return data.locate()


def skip_for_lack_of_data(reason):
    if os.environ.get("PARTLIB_REQUIRE_DATA"):
        pytest.fail(f"PARTLIB_REQUIRE_DATA is set, but {reason}", pytrace=False)
    pytest.skip(reason)
