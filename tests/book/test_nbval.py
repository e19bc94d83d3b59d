"""With the project's own settings, nbval notices a changed result and nothing else."""

import re
import shutil

import pytest

NBVAL = "import pytest; raise SystemExit(pytest.main(['--nbval', 'notebooks']))"
# Its seven cells make 13 tests: all but the timed one are run twice.
NOTEBOOK = "notebooks/01_toy.ipynb"


@pytest.fixture(autouse=True)
def project_settings(toy, pytestconfig):
    for name in ("conftest.py", "pyproject.toml"):
        shutil.copy(pytestconfig.rootpath / name, toy)


def test_new_timings_and_dropped_photographs_pass(run_python):
    result = run_python(NBVAL)
    assert result.returncode == 0, result.stdout
    assert "13 passed" in result.stdout


def test_one_digit_changed_in_text_a_table_or_prose_fails(edit, run_python):
    edit(NOTEBOOK, "text 7777", "text 7778")
    edit(NOTEBOOK, "<td>77.7</td>", "<td>77.8</td>")
    edit(NOTEBOOK, '  "It finds **777**', '  "It finds **778**')
    report = run_python(NBVAL).stdout
    assert "6 failed, 7 passed" in report
    assert set(re.findall("mismatch '(.*?)'", report)) == {"stdout", "text/html", "text/markdown"}


def test_no_database_skips_with_the_reason_and_never_runs_the_script(edit, run_python):
    edit("notebooks/01_toy.py", "import sys", "raise RuntimeError")
    result = run_python(NBVAL, data=())
    assert result.returncode == 0, result.stdout
    assert "13 skipped" in result.stdout
    assert "Set PARTLIB_DATA" in result.stdout


@pytest.mark.parametrize(
    ("data", "outcome", "variable"),
    [("CarData", "13 passed, 4 skipped", "BCCD"), ("BCCD", "4 passed, 13 skipped", "DATA")],
)
def test_only_a_chapter_without_its_data_is_skipped(
    with_cells, run_python, data, outcome, variable
):
    result = run_python(NBVAL, data=[data])
    assert result.returncode == 0, result.stdout
    assert outcome in result.stdout
    assert f"Set PARTLIB_{variable}" in result.stdout


def test_no_skip_is_allowed_when_data_is_required(run_python):
    assert "13 errors" in run_python(NBVAL, data=(), PARTLIB_REQUIRE_DATA="1").stdout
