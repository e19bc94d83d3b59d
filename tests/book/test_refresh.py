import os
import sys
from pathlib import Path

import pytest

from partbook.site.chapters import in_step, read_script, read_stored, slowest_first
from partbook.site.execution import execute_chapters
from partbook.site.refresh import store
from partlib.datasets.download import CARS
from partlib.errors import PartlibError

SCRIPT = "notebooks/01_toy.py"


def test_photographs_are_dropped_and_plots_kept(toy):
    photo, plot = (cell.outputs[0].data for cell in read_stored(toy / SCRIPT).cells[2:4])
    assert set(photo) == {"text/plain", "text/markdown"}
    assert "run this cell" in photo["text/markdown"]
    assert "image/png" in plot


def test_kernel_is_this_python_and_its_version_is_not_stored(toy):
    stored = read_stored(toy / SCRIPT)
    assert stored.cells[4].outputs[0].text.strip().endswith(sys.executable)
    assert "version" not in stored.metadata.language_info


def test_unchanged_results_leave_no_diff_unless_timings_are_asked_for(toy):
    notebook = (toy / SCRIPT).with_suffix(".ipynb")
    before = notebook.read_bytes()
    [(script, executed)] = execute_chapters([toy / SCRIPT], {})
    assert not store(script, executed)
    assert notebook.read_bytes() == before
    assert store(script, executed, new_timings=True)
    pairs = zip(before.splitlines(), notebook.read_bytes().splitlines(), strict=True)
    assert sum(old != new for old, new in pairs) == 1


def test_command_stores_a_changed_result(toy, edit, run_python):
    edit(SCRIPT, "7 * 1111", "6 * 1111")
    assert not in_step(toy / SCRIPT)
    assert "rewritten" in run_python("from partbook.site.refresh import main; main()").stdout
    assert in_step(toy / SCRIPT)
    assert read_stored(toy / SCRIPT).cells[5].outputs[0].text == "text 6666\n"


def test_command_refreshes_what_it_can_and_names_the_missing_data(with_cells, run_python):
    result = run_python("from partbook.site.refresh import main; main()")
    assert (result.returncode, result.stdout) == (1, "01_toy: unchanged\n")
    assert "Set PARTLIB_BCCD" in result.stderr


@pytest.mark.parametrize(
    ("code", "cause"),
    [("import warnings; warnings.warn('careful')", "careful"), ("1 / 0", "ZeroDivisionError")],
)
def test_warning_or_error_names_the_chapter_and_stores_nothing(toy, code, cause):
    script = toy / "notebooks/02_bad.py"
    script.write_text(f"# %%\n{code}\n")
    with pytest.raises(PartlibError, match=f"(?s)02_bad.py.*{cause}"):
        store(script, dict(execute_chapters([script], {}))[script])
    assert not script.with_suffix(".ipynb").exists()


def test_cell_ids_are_unique_and_survive_an_insertion(tmp_path):
    script = tmp_path / "01_toy.py"
    script.write_text("# %%\n1\n\n# %%\n1\n")
    before = [cell.id for cell in read_script(script).cells]
    script.write_text("# %%\n0\n\n" + script.read_text())
    assert [cell.id for cell in read_script(script).cells][1:] == before
    assert before[0] != before[1]


def test_slowest_chapters_start_first(toy):
    (toy / "_config.yml").write_text("slowest_chapters: [03_c, 02_b]")
    for name in ("02_b.py", "03_c.py", "04_d.py", "helper.py"):
        (toy / "notebooks" / name).touch()
    assert [script.stem for script in slowest_first(toy)] == ["03_c", "02_b", "04_d", "01_toy"]


def test_kernels_get_one_thread_and_a_relative_database_in_full(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "8")
    before = dict(os.environ)
    script = tmp_path / "01_settings.py"
    script.write_text(
        "# %%\nfrom os import environ\n"
        "print(environ['OPENBLAS_NUM_THREADS'], environ['PARTLIB_DATA'])\n"
    )
    [(_, executed)] = execute_chapters([script], {CARS: Path("CarData")})
    assert executed.cells[0].outputs[0].text == f"1 {tmp_path / 'CarData'}\n"
    assert os.environ == before


def test_an_error_stops_the_other_chapters(tmp_path):
    bad, slow = tmp_path / "01_bad.py", tmp_path / "02_slow.py"
    bad.write_text("# %%\n1 / 0\n")
    slow.write_text("# %%\nimport time\ntime.sleep(60)\nopen('finished', 'w').close()\n")
    with pytest.raises(PartlibError, match="01_bad"):
        list(execute_chapters([bad, slow], {}))
    assert not (tmp_path / "finished").exists()
