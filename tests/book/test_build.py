import re

import pytest

import partbook
import partlib
from partbook.site import build
from partbook.site.chapters import find_chapters
from partbook.site.outputs import fingerprint
from partlib.errors import PartlibError

BUILD = "from partbook.site.build import build_book; print(build_book('.', stored={}))"
JUPYTER_BOOK = "from jupyter_book.cli.main import main; main('build . {}'.split())"
PLAIN, INCREMENTAL = JUPYTER_BOOK.format("--all -W -n"), JUPYTER_BOOK.format("")
CAPTIONED = """\
from partbook.text import caption
with open("../_build/executions", "a") as log:
    log.write("once")
plt.plot([0, 1])
caption("A line.")"""
CHAPTER, FRONT = "notebooks/01_toy.html", "book/index.html"


def page(book, name):
    return (book / "_build/html" / name).read_text(encoding="utf-8")


def figures(book):
    return len(re.findall(r'<img[^>]* src="../_images/', page(book, CHAPTER)))


def sources(book):
    files = (path for path in book.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if book / "_build" not in path.parents}


@pytest.mark.parametrize("command", [BUILD.format(False), PLAIN], ids=["partlib", "jupyter-book"])
def test_builds_a_readers_edit_with_every_figure_and_changes_no_source(
    toy, edit, run_python, command
):
    edit("notebooks/01_toy.py", "7 * 111}", "6 * 111}")
    (toy / "notebooks/02_new.py").write_text("# %% [markdown]\n# # New\n\n# %%\nprint(5 * 1111)\n")
    (toy / "notebooks/01_toy-Copy1.py").write_text("# %%\n1 / 0\n")
    before = sources(toy)
    result = run_python(command, MPLBACKEND="agg")
    assert result.returncode == 0, result.stderr
    assert "<strong>666</strong>" in page(toy, CHAPTER)
    assert "<strong>666</strong>" in page(toy, FRONT)
    assert "5555" in page(toy, "notebooks/02_new.html")
    assert figures(toy) == 2
    assert "Copy1" not in page(toy, FRONT)
    assert "stored outputs" not in page(toy, FRONT)
    assert sources(toy) == before


def test_both_commands_share_a_cache_that_an_edited_module_outdates(toy, edit, run_python):
    (toy / "notebooks/mine.py").write_text("CARS = 555\n")
    edit("notebooks/01_toy.py", "7 * 111}", "mine.CARS}")
    edit("notebooks/01_toy.py", "import sys", "import mine, sys")
    edit("notebooks/01_toy.py", "plt.plot([0, 1])\nplt.show()", CAPTIONED)
    assert "Executing 01_toy" in run_python(BUILD.format(False)).stderr

    edit("notebooks/01_toy.py", "A toy chapter", "A new title")
    assert run_python(INCREMENTAL).returncode == 0
    assert (toy / "_build/executions").read_text() == "once"
    assert 'alt="A line."' in page(toy, CHAPTER)
    assert "A new title" in page(toy, CHAPTER)

    edit("notebooks/mine.py", "555", "4444")
    run_python(INCREMENTAL)
    assert "<strong>4444</strong>" in page(toy, CHAPTER)
    assert "<strong>4444</strong>" in page(toy, FRONT)
    assert len(list((toy / "_build/.jupyter_cache").iterdir())) == 1


@pytest.mark.parametrize("package", [partlib, partbook], ids=["partlib", "partbook"])
def test_fingerprint_follows_code_and_data_but_not_bytecode(toy, tmp_path, monkeypatch, package):
    folder = tmp_path / "package"
    (folder / "__pycache__").mkdir(parents=True)
    monkeypatch.setattr(package, "__path__", [str(folder)])
    seen = [fingerprint(toy)]
    for name, text in ("a.py", "1"), ("a.py", "2"), ("cars.npz", ""), ("__pycache__/a.pyc", ""):
        (folder / name).write_text(text)
        seen.append(fingerprint(toy))
    assert len(set(seen)) == 4
    assert seen[-1] == seen[-2]


def test_failing_chapter_is_named_and_keeps_the_last_book(toy, edit, run_python):
    (toy / "_build/html/book").mkdir(parents=True)
    (toy / "_build/html" / FRONT).write_text("last")
    edit("notebooks/01_toy.py", "import sys", "1 / 0")
    result = run_python(INCREMENTAL)
    assert result.returncode != 0
    assert re.search("(?s)01_toy.py.*ZeroDivisionError", result.stderr)
    assert page(toy, FRONT) == "last"


@pytest.mark.parametrize(
    "command",
    [BUILD.format(True), BUILD.format(False), PLAIN],
    ids=["asked for", "no database", "jupyter-book with no database"],
)
def test_stored_outputs_stand_in_and_say_so(toy, edit, run_python, command):
    edit("notebooks/01_toy.py", "import sys", "raise RuntimeError")
    result = run_python(command, data=())
    assert result.returncode == 0, result.stderr
    assert ("Set PARTLIB_DATA" in result.stderr) != (command == BUILD.format(True))
    assert "script and notebook differ" in result.stderr
    assert "stored outputs" in page(toy, FRONT)
    chapter = page(toy, CHAPTER)
    assert "<strong>777</strong>" in chapter
    assert chapter.count("so it is not stored") == figures(toy) == 1
    assert "_static/mathjax/" in chapter
    assert not re.search('<(script|link)[^>]*(src|href)="(http|//)', chapter)


@pytest.mark.parametrize("has_cars", [True, False], ids=["only cars", "only cells"])
def test_only_a_chapter_without_its_data_is_stored(toy, with_cells, edit, run_python, has_cars):
    edit("notebooks/01_toy.py", "7 * 1111", "6 * 1111")
    edit("notebooks/02_cells.py", "8 * 1111", "5 * 1111")
    result = run_python(BUILD.format(False), data=["CarData" if has_cars else "BCCD"])
    assert result.returncode == 0, result.stderr
    cars, cells = page(toy, CHAPTER), page(toy, "notebooks/02_cells.html")
    assert ("text 6666" if has_cars else "text 7777") in cars
    assert ("cells 8888" if has_cars else "cells 5555") in cells
    assert ("Set PARTLIB_BCCD" if has_cars else "Set PARTLIB_DATA") in result.stderr
    assert ("not part of the book" in cells) == has_cars
    assert ("we may not pass on" in cars) == ("stored outputs" in page(toy, FRONT)) != has_cars


def test_broken_reference_fails_and_keeps_the_last_book(toy, edit, run_python):
    (toy / "_build/html/book").mkdir(parents=True)
    (toy / "_build/html" / FRONT).write_text("last")
    edit("book/index.md", "book\n", "book\n\n{py:func}`partlib.nothing`\n")
    result = run_python(BUILD.format(True))
    assert result.returncode != 0
    assert "partlib.nothing" in result.stderr
    assert page(toy, FRONT) == "last"


def test_empty_folder_gets_the_sources_once(tmp_path, pytestconfig, monkeypatch):
    monkeypatch.setattr(
        build, "_run_jupyter_book", lambda _, target, __: target.mkdir(parents=True)
    )
    build.build_book(tmp_path)
    ours, theirs = ([s.name for s in find_chapters(f)] for f in (pytestconfig.rootpath, tmp_path))
    assert ours == theirs
    (tmp_path / "_config.yml").write_text("title: Mine")
    build.build_book(tmp_path)
    assert (tmp_path / "_config.yml").read_text() == "title: Mine"


def test_another_projects_folder_is_left_alone(tmp_path):
    (tmp_path / "notebooks").mkdir()
    with pytest.raises(PartlibError, match="empty folder"):
        build.build_book(tmp_path, stored=True)
    assert list(tmp_path.rglob("*")) == [tmp_path / "notebooks"]


def test_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(build, "find_spec", lambda name: None)
    with pytest.raises(PartlibError, match=r"\[book\]"):
        build.build_book(tmp_path, stored=True)
    assert not list(tmp_path.iterdir())
