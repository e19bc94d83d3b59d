"""Trouble with the cache of compiled code costs a compilation, and nothing else."""

import errno
import importlib
import inspect
import pkgutil
import sys
import tempfile
from pathlib import Path

import numba
import pytest

import partlib

HEAD = "from partlib.compiling import kernel\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Import a loop afresh and call it. Gives its result, and whether it came from the cache."""
    (tmp_path / "callee.py").write_text(f"{HEAD}@kernel\ndef inner():\n    return 1\n")
    caller = f"{HEAD}from callee import inner\n@kernel\ndef outer():\n    return inner()\n"
    (tmp_path / "caller.py").write_text(caller)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")

    def run():
        outer = importlib.import_module("caller").outer
        result = outer()
        del sys.modules["caller"], sys.modules["callee"]
        return result, bool(outer.stats.cache_hits)

    return run


def test_an_edit_to_a_callee_in_another_file_is_noticed(run, tmp_path):
    assert [run(), run()] == [(1, False), (1, True)]
    callee = tmp_path / "callee.py"
    callee.write_text(callee.read_text().replace("return 1", "return 2"))
    assert [run(), run()] == [(2, False), (2, True)]


def flipped(data):
    return data[:-99] + bytes([data[-99] ^ 1]) + data[-98:]


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-9], flipped])
def test_a_damaged_cache_is_replaced(run, tmp_path, damage):
    run()
    for path in (tmp_path / "__pycache__").iterdir():
        path.write_bytes(damage(path.read_bytes()))
    assert [run(), run()] == [(1, False), (1, True)]


@pytest.mark.parametrize(
    ("owner", "name", "code"),
    [(tempfile, "TemporaryFile", errno.EROFS), (Path, "write_bytes", errno.ENOSPC)],
    ids=["no folder is writable", "the disk is full"],
)
def test_without_room_for_a_cache_every_run_compiles(run, monkeypatch, owner, name, code):
    def refuse(*_, **__):
        raise OSError(code, "refused")

    monkeypatch.setattr(owner, name, refuse)
    assert [run(), run()] == [(1, False), (1, False)]


def test_loops_call_only_into_their_own_folder():
    """The cache would miss an edit anywhere else."""
    found = pkgutil.walk_packages(partlib.__path__, "partlib.")
    names = [
        each.name
        for each in found
        if each.name.split(".")[1] in ("search", "parts", "fusion", "cascade")
    ]
    members = (member for name in names for member in vars(importlib.import_module(name)).values())
    loops = [member.py_func for member in members if numba.extending.is_jitted(member)]
    assert loops
    for loop in loops:
        for used in inspect.getclosurevars(loop).globals.values():
            home = getattr(used, "__module__", "")
            if home.startswith("partlib") and used is not partlib.PartlibError:
                assert home.split(".")[1] == loop.__module__.split(".")[1], loop
