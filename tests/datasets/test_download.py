"""Downloads go to a server on this computer, and never to the real addresses."""

import io
import os
import shutil
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import platformdirs
import pytest

from partlib.datasets import download
from partlib.datasets.download import DatabaseUnavailableError, blood_cells_folder, database_folder

FILES = {name: name.encode() for name in download.IMAGES} | {
    "trueLocations.txt": b"0: (48,26)\n1: (61,-2) (63,140)\n",
    "trueLocations_Scale.txt": b"0: (67,-1,156)\n",
}
CELLS = {
    "ImageSets/Main/train.txt": b"BloodImage_00000\n",
    "ImageSets/Main/val.txt": b"",
    "ImageSets/Main/trainval.txt": b"BloodImage_00000\n",
    "ImageSets/Main/test.txt": b"BloodImage_00410\n",
    "JPEGImages/BloodImage_00000.jpg": b"one",
    "JPEGImages/BloodImage_00410.jpg": b"other",
    "Annotations/BloodImage_00000.xml": b"<annotation>\n</annotation>\n",
    "Annotations/BloodImage_00410.xml": b"<annotation>\n</annotation>\n",
}


def archive_of(files, prefix="CarData/", links=()):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, target in links:
            member = tarfile.TarInfo(prefix + name)
            member.type, member.linkname = tarfile.SYMTYPE, target
            archive.addfile(member)
        for name, content in files.items():
            member = tarfile.TarInfo(prefix + name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def content_of(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def start_new_process():
    download._cached.cache_clear()
    download._supplied.cache_clear()


GOOD = archive_of(FILES)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        status, body, length = self.server.replies[int(self.path[1:])]
        if status is not None:
            self.send_response(status)
            if length is not None:
                self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


def reply(body, status=200, length=None):
    return status, body, length or len(body)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    for name in "CARS", "BLOOD_CELLS":
        data = getattr(download, name)
        monkeypatch.setattr(download, name, replace(data, addresses=()))
        monkeypatch.delenv(data.variable, raising=False)
        monkeypatch.delenv(f"{data.variable}_URL", raising=False)
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name: tmp_path / "cache" / name)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return tmp_path / "cache" / "partlib"


@pytest.fixture
def serve(monkeypatch):
    """Give each reply an address of its own, and list those in a variable."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

        def offer(*replies, variable="PARTLIB_DATA_URL"):
            server.replies, server.requests = replies, 0
            addresses = (f"http://127.0.0.1:{server.server_port}/{n}" for n in range(len(replies)))
            monkeypatch.setenv(variable, " ".join(addresses))
            return server

        yield offer
        server.shutdown()


def passing_for(name, files, parent, monkeypatch):
    """A folder of these files, which now pass for the data set."""
    data = getattr(download, name)
    folder = parent / data.folder
    for file, content in files.items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_bytes(content)
    monkeypatch.setattr(download, name, replace(data, digests=data.digests_of(folder)))
    return folder


@pytest.fixture
def made_up(tmp_path, monkeypatch):
    return passing_for("CARS", FILES, tmp_path / "mine", monkeypatch)


@pytest.fixture
def made_up_cells(tmp_path, monkeypatch):
    return passing_for("BLOOD_CELLS", CELLS, tmp_path / "mine", monkeypatch)


def test_real_database_passes_with_other_line_endings_and_extra_files(database, serve):
    files = {name: (database / name).read_bytes() for name in FILES}
    for name in download.LABELS:
        files[name] = b"\r\n".join(files[name].splitlines()) + b"\r\n\r\n"
    serve(reply(archive_of(files | {"README.txt": b"Cars", "TrainImages/pos-550.pgm": b"P5"})))
    assert content_of(database_folder()) == files


@pytest.mark.parametrize(
    "prefix", ["CarData/", "./CarData/", "", "./", "arc-evaluator-a7ec/CarData/"]
)
def test_downloads_once_with_progress(made_up, serve, cache, capsys, prefix):
    server = serve(reply(archive_of(FILES, prefix)))
    assert content_of(database_folder()) == FILES
    assert "100%" in capsys.readouterr().err
    start_new_process()
    assert database_folder() == cache / "CarData"
    assert server.requests == 1
    assert capsys.readouterr() == ("", "")


FAILURES = {
    "does not answer": reply(b"", status=None),
    "404": reply(b"Not here", status=404),
    "not a whole .tar.gz": reply(b"<html>We have moved</html>"),
    "Connection broken": reply(GOOD[:5000], length=len(GOOD)),
    "not a whole": reply(GOOD[:5000]),
    "its images": reply(archive_of(FILES | {"TestImages/test-7.pgm": b"other"})),
    "labels differ": reply(archive_of(FILES | {"trueLocations.txt": b"0: (48,27)"})),
    "cannot be read": reply(archive_of(FILES | {"trueLocations.txt": b"<html>"})),
    "No such file.*test-0.pgm": reply(archive_of(dict(list(FILES.items())[1:]))),
}


@pytest.mark.parametrize("cause", FAILURES)
def test_failure_names_its_cause_and_leaves_nothing(made_up, serve, cache, cause):
    serve(FAILURES[cause])
    with pytest.raises(DatabaseUnavailableError, match=f"127.0.0.1.*{cause}.*PARTLIB_DATA") as info:
        database_folder()
    assert "\n" not in str(info.value)
    assert {path.name for path in cache.iterdir()} <= {"CarData.lock"}


def test_addresses_are_tried_in_turn(made_up, serve):
    server = serve(*FAILURES.values(), reply(GOOD), reply(GOOD))
    assert content_of(database_folder()) == FILES
    assert server.requests == len(FAILURES) + 1


def test_address_without_a_scheme(monkeypatch):
    monkeypatch.setenv("PARTLIB_DATA_URL", "CarData.tar.gz")
    with pytest.raises(DatabaseUnavailableError, match="Invalid URL"):
        database_folder()


def test_archive_cannot_write_elsewhere(made_up, serve, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    links = [("TestImages", str(tmp_path / "elsewhere"))]
    serve(reply(archive_of({"../../../../../stray": b"!"} | FILES, links=links)))
    assert content_of(database_folder()) == FILES
    assert not list(tmp_path.rglob("stray")) + list((tmp_path / "elsewhere").iterdir())


def test_damaged_cache_is_replaced(made_up, serve, cache):
    shutil.copytree(made_up, cache / "CarData")
    (cache / "CarData/TrainImages/neg-3.pgm").write_bytes(b"")
    serve(reply(GOOD))
    assert content_of(database_folder()) == FILES


def test_simultaneous_runs_share_one_download(made_up, serve):
    server = serve(reply(GOOD))
    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(lambda _: content_of(database_folder()) == FILES, range(3)))
    assert server.requests == 1


def test_cache_that_cannot_be_made(cache):
    cache.parent.touch()
    with pytest.raises(DatabaseUnavailableError, match="cannot keep"):
        database_folder()


@pytest.mark.parametrize("named", ["mine/CarData", "mine", "~/mine/CarData/"])
def test_supplied_folder(made_up, tmp_path, monkeypatch, named):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("USERPROFILE" if os.name == "nt" else "HOME", str(tmp_path))
    monkeypatch.setenv("PARTLIB_DATA", named)
    assert database_folder() == made_up
    assert os.environ["PARTLIB_DATA"] == named


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (shutil.rmtree, "No such file"),
        (lambda folder: shutil.rmtree(folder / "TestImages"), "No such file.*test-0.pgm"),
        (
            lambda folder: (folder / "TrainImages/pos-1.pgm").write_bytes(b""),
            "differ from the published",
        ),
    ],
)
def test_wrong_supplied_folder_is_named_and_not_replaced(
    made_up, serve, monkeypatch, damage, cause
):
    server = serve(reply(GOOD))
    damage(made_up)
    monkeypatch.setenv("PARTLIB_DATA", str(made_up))
    with pytest.raises(DatabaseUnavailableError, match=f"CarData is not.*{cause}.*PARTLIB_DATA"):
        database_folder()
    assert server.requests == 0


def test_real_cells_pass_as_github_sends_them_with_other_line_endings(shared, serve, cache):
    files = {
        name: content if name.endswith(".jpg") else content.replace(b"\n", b"\r\n")
        for name, content in content_of(shared / "data/bccd").items()
        if name != "LICENSE"
    }
    body = archive_of(files | {"notes.txt": b"!"}, "BCCD_Dataset-d272/BCCD/")
    serve((200, body, None), variable="PARTLIB_BCCD_URL")  # it gives no length
    assert blood_cells_folder() == cache / "BCCD"
    assert content_of(cache / "BCCD") == files


@pytest.mark.parametrize("name", CELLS)
def test_any_change_to_the_cells_is_noticed(made_up_cells, monkeypatch, name):
    (made_up_cells / name).write_bytes(CELLS[name] + b"!")
    monkeypatch.setenv("PARTLIB_BCCD", str(made_up_cells))
    with pytest.raises(DatabaseUnavailableError, match=r"not the BCCD.*differ.*Set PARTLIB_BCCD"):
        blood_cells_folder()


@pytest.mark.parametrize("cars", ["mine/CarData", "mine"])
@pytest.mark.parametrize("name", ["BCCD", "bccd"])
def test_cells_beside_the_cars_are_used(made_up, made_up_cells, tmp_path, monkeypatch, cars, name):
    folder = made_up_cells.rename(made_up.with_name(name))
    (folder / "JPEGImages/BloodImage_00025.jpg").write_bytes(b"extra")
    monkeypatch.setenv("PARTLIB_DATA", str(tmp_path / cars))
    assert blood_cells_folder().samefile(folder)


def test_damaged_cells_beside_the_cars_are_passed_over(
    made_up, made_up_cells, serve, cache, monkeypatch
):
    (made_up_cells / "JPEGImages/BloodImage_00410.jpg").unlink()
    monkeypatch.setenv("PARTLIB_DATA", str(made_up))
    serve(reply(b"Not here", status=404), variable="PARTLIB_BCCD_URL")
    with pytest.raises(DatabaseUnavailableError, match=r"BCCD.*404.*PARTLIB_BCCD_URL"):
        blood_cells_folder()
    assert database_folder() == made_up
    serve(reply(archive_of(CELLS, "BCCD/")), variable="PARTLIB_BCCD_URL")
    assert blood_cells_folder() == cache / "BCCD"
