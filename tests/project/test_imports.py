"""Imports run one way, from the command line down to boxes and images."""

import ast
import re
import sys
import tomllib
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LAYERS = [
    ["base"],
    ["search"],
    ["classifiers", "formats", "evaluation"],
    ["training", "datasets"],
    ["batch", "detectors"],
    ["cli", "book", "plots", "__main__"],
]
HEIGHT = {name: height for height, names in enumerate(LAYERS) for name in names}


def imports_of(path):
    """Every dotted name that a file imports, within functions too."""
    package = ".".join(path.relative_to(ROOT).parts[:-1])
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def folder_of(path):
    return Path(path.relative_to(ROOT).parts[1]).stem


FILES = sorted((ROOT / "partlib").rglob("*.py"))


@pytest.fixture(scope="module")
def uses():
    """Which of partlib's folders each one imports. The package's own file only re-exports."""
    graph = {folder_of(path): set() for path in FILES}
    for path in FILES:
        names = (name.split(".") for name in imports_of(path) if name.startswith("partlib."))
        graph[folder_of(path)] |= {name[1] for name in names} - {folder_of(path)}
    del graph["__init__"]
    return graph


def test_no_folder_imports_from_a_higher_layer(uses):
    assert set(uses).union(*uses.values()) <= set(HEIGHT)
    assert [(a, b) for a in uses for b in uses[a] if HEIGHT[b] > HEIGHT[a]] == []


def test_folders_in_one_layer_do_not_import_each_other_both_ways(uses):
    assert next(TopologicalSorter(uses).static_order()) == "base"


def test_library_imports_neither_its_peers_nor_the_books_helpers():
    found = {(path, name.split(".")[0]) for path in FILES for name in imports_of(path)}
    assert [pair for pair in found if pair[1] in {"cv2", "dlib", "partbook"}] == []


def test_the_core_dependencies_are_what_the_library_imports():
    core = (path for path in FILES if folder_of(path) != "book")
    modules = {name.split(".")[0] for path in core for name in imports_of(path)}
    modules -= {*sys.stdlib_module_names, "partlib", "distributed"}  # the last is an extra
    owners = packages_distributions()
    imported = {owners[module][0].lower().replace("_", "-") for module in modules}
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert imported == {re.split("[<>=]", line)[0] for line in declared}
