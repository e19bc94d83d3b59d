import re

import pytest

from partlib.book import build, unpacking
from partlib.book.chapters import find_chapters
from partlib.errors import PartlibError

BUILD = "from partlib.book.build import build_book; print(build_book('.', stored={}))"
CHAPTER, FRONT = "notebooks/01_toy.html", "book/index.html"


def page(book, name):
    return (book / "_build/html" / name).read_text(encoding="utf-8")


def figures(book):
    return len(re.findall(r'<img[^>]* src="../_images/', page(book, CHAPTER)))


def sources(book):
    files = (path for path in book.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if book / "_build" not in path.parents}


def test_builds_a_readers_edit_with_every_figure_and_changes_no_source(toy, edit, run_python):
    edit("notebooks/01_toy.py", "7 * 111}", "6 * 111}")
    before = sources(toy)
    result = run_python(BUILD.format(False), MPLBACKEND="agg")
    assert result.stdout.strip() == str(toy / "_build/html/index.html"), result.stderr
    assert "Executed 01_toy" in result.stderr
    assert "<strong>666</strong>" in page(toy, CHAPTER)
    assert figures(toy) == 2
    assert "stored outputs" not in page(toy, FRONT)
    assert sources(toy) == before


@pytest.mark.parametrize("stored", [True, False], ids=["asked for", "no database"])
def test_stored_outputs_stand_in_and_say_so(toy, edit, run_python, stored):
    edit("notebooks/01_toy.py", "import sys", "raise RuntimeError")
    result = run_python(BUILD.format(stored), database=False)
    assert result.returncode == 0, result.stderr
    assert ("Set PARTLIB_DATA" in result.stderr) != stored
    assert "script and notebook differ" in result.stderr
    assert "stored outputs" in page(toy, FRONT)
    chapter = page(toy, CHAPTER)
    assert "<strong>777</strong>" in chapter
    assert chapter.count("so it is not stored") == figures(toy) == 1
    assert "_static/mathjax/" in chapter
    assert not re.search('<(script|link)[^>]*(src|href)="(http|//)', chapter)


def test_broken_reference_fails_and_keeps_the_last_book(toy, edit, run_python):
    (toy / "_build/html/book").mkdir(parents=True)
    (toy / "_build/html" / FRONT).write_text("last")
    edit("book/index.md", "book\n", "book\n\n{py:func}`partlib.nothing`\n")
    result = run_python(BUILD.format(True))
    assert result.returncode != 0
    assert "partlib.nothing" in result.stderr
    assert page(toy, FRONT) == "last"


def test_empty_folder_gets_the_sources_once(tmp_path, pytestconfig):
    assert unpacking.unpack_sources(tmp_path)
    ours, theirs = ([s.name for s in find_chapters(f)] for f in (pytestconfig.rootpath, tmp_path))
    assert ours == theirs
    (tmp_path / "_config.yml").write_text("title: Mine")
    assert not unpacking.unpack_sources(tmp_path)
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
