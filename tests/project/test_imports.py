"""Imports run one way, from the command line down to boxes and images."""

import ast
import re
import subprocess
import sys
import tomllib
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LAYERS = [
    ["arrays", "errors", "methods", "compiling", "progress", "estimator", "boxes", "images"],
    ["search"],
    ["scenes", "correlation", "sizes"],
    ["training", "evaluation", "io"],
    ["classifier", "datasets", "drawing"],
    ["parts"],
    ["fusion"],
    ["cascade"],
    ["validation", "migration", "model_file", "detector"],
    ["batch", "explanation", "cli", "__main__"],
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
    """The module or folder under `partlib`. The figure that explains a detector counts apart."""
    return (
        "explanation" if path.stem == "explanation" else Path(path.relative_to(ROOT).parts[1]).stem
    )


FILES = sorted((ROOT / "partlib").rglob("*.py"))
MODULES = {folder_of(path) for path in FILES}


@pytest.fixture(scope="module")
def uses():
    """Which of partlib's folders each one imports. The package's own file only re-exports."""
    graph = {folder_of(path): set() for path in FILES}
    for path in FILES:
        names = (name.split(".") for name in imports_of(path) if name.startswith("partlib."))
        graph[folder_of(path)] |= {name[1] for name in names} & MODULES - {folder_of(path)}
    del graph["__init__"]
    graph["images"].discard("io")  # only to decode files
    return graph


def test_no_folder_imports_from_a_higher_layer(uses):
    assert set(uses).union(*uses.values()) <= set(HEIGHT)
    assert [(a, b) for a in uses for b in uses[a] if HEIGHT[b] > HEIGHT[a]] == []


def test_folders_in_one_layer_do_not_import_each_other_both_ways(uses):
    assert set(TopologicalSorter(uses).static_order()) == set(uses)


def test_library_imports_neither_its_peers_nor_the_books_helpers():
    found = {(folder_of(path), name.split(".")[0]) for path in FILES for name in imports_of(path)}
    outsiders = {pair for pair in found if pair[1] in {"cv2", "dlib", "partbook"}}
    assert outsiders == {("cli", "partbook")}  # for `partlib book`


def test_what_the_library_imports_is_a_core_dependency():
    modules = {name.split(".")[0] for path in FILES for name in imports_of(path)}
    modules -= {
        *sys.stdlib_module_names,
        "partlib",
        "partbook",
        "distributed",
    }  # the last is an extra
    owners = packages_distributions()
    imported = {owners[module][0].lower().replace("_", "-") for module in modules}
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert imported <= {re.split("[<>=;]", line)[0] for line in declared}


def test_only_the_cascade_holds_vector_instructions():
    users = {folder_of(path) for path in FILES if "llvmlite.ir" in imports_of(path)}
    assert users == {"cascade"}


def loaded_by(code):
    script = f"import sys, numpy, partlib; {code}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_slow_imports_wait_until_they_are_needed():
    slow = {"sklearn", "matplotlib", "scipy.ndimage", "skimage.exposure", "pooch"}
    assert not loaded_by("import partlib.cli; partlib.read_labels") & {"numba", *slow}
    assert not loaded_by("partlib.load_model().detect(numpy.eye(120))") & slow
