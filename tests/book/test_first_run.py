"""A reader's first `make test`, in small: no cache, no PARTLIB_DATA, and a server on loopback."""

import os
import shutil
import subprocess
import sys
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

TEST = "def test_has_labels(database):\n    assert (database / 'trueLocations.txt').exists()\n"
CELL = "from partlib.datasets import uiuc\nprint(len(uiuc.single_scale().images))"

pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")


@pytest.fixture
def project(tmp_path, pytestconfig):
    """The project's settings, with two unit tests and one notebook that need the database."""
    folder = tmp_path / "project"
    for name in "tests", "notebooks":
        (folder / name).mkdir(parents=True)
    for name in "Makefile", "conftest.py", "pyproject.toml":
        shutil.copy(pytestconfig.rootpath / name, folder)
    for name in "test_one.py", "test_other.py":
        (folder / "tests" / name).write_text(TEST)
    cell = new_code_cell(CELL, execution_count=1, outputs=[new_output("stream", text="170\n")])
    nbformat.write(new_notebook(cells=[cell]), folder / "notebooks/01_count.ipynb")
    return folder


@pytest.fixture
def server(database, tmp_path):
    """The address of the database's archive, and the list of requests for it."""
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.path)

    with tarfile.open(tmp_path / "CarData.tar.gz", "w:gz", compresslevel=1) as archive:
        archive.add(database.resolve(), "CarData")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/CarData.tar.gz", requests
        server.shutdown()


def make_test(project, **variables):
    """Run `make test` in this Python's environment, and insist that nothing fails or skips."""
    command = ["make", "test", f"BIN='{Path(sys.executable).parent}'", "READY="]
    inherited = {name: value for name, value in os.environ.items() if name != "PARTLIB_DATA"}
    environment = inherited | {"PARTLIB_REQUIRE_DATA": "1", "MAKEFLAGS": ""} | variables
    result = subprocess.run(command, cwd=project, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.count("2 passed") == 2  # the two tests, and the one cell run twice


def test_first_run_downloads_once_and_passes(project, server, tmp_path):
    address, requests = server
    home = {"HOME": str(tmp_path / "home"), "XDG_CACHE_HOME": str(tmp_path / "home/cache")}
    make_test(project, PARTLIB_DATA_URL=address, no_proxy="127.0.0.1", **home)
    assert requests == ["/CarData.tar.gz"]


def test_relative_database_folder_reaches_the_kernels(project, database):
    (project / "my cars").symlink_to(database)
    make_test(project, PARTLIB_DATA="my cars")
