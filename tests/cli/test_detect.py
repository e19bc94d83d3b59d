import csv
import io
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import partlib
from partlib.batch import PROCESSES_FROM
from partlib.io.files import write_results

HEADER = "image,x0,y0,x1,y1,score\n"
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and devices")


@pytest.fixture
def detect(user_folder, partlib_command, sign_model):
    def run(*arguments, **options):
        return partlib_command("detect", "--model", sign_model, *arguments, **options)

    return run


@pytest.fixture
def start(user_folder, sign_model):
    """Start a long run in a process group of its own, as a terminal would."""

    def run(count, *arguments):
        Path("many").mkdir()
        for number in range(count):
            os.link("street.jpg", f"many/{number}.jpg")
        command = [sys.executable, "-m", "partlib", "detect", "many", "--model", sign_model]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        options = ["--widths", "20", "100", "--jobs", "2", *arguments]
        return subprocess.Popen([*command, *options], text=True, start_new_session=True, **pipes)

    return run


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_rows_equal_the_python_call(detect, sign_model):
    result = detect("street.jpg", "--widths", 40, 80, "--threshold", 0)
    image = partlib.read_image("street.jpg")
    found = partlib.load_model(sign_model).detect(image, widths=(40, 80), threshold=0)
    values = np.array([list(row.values())[1:] for row in rows(result.stdout)], float)
    assert result.stdout.startswith(HEADER + "street.jpg,")
    assert result.stderr == ""
    np.testing.assert_allclose(values[:, :4], found.xyxy, atol=0.0051)
    np.testing.assert_array_equal(values[:, 4], found.scores)


def test_a_file_a_pil_image_an_array_and_the_command_agree_in_colour(partlib_command, discs):
    path, model = discs / "test-1.png", partlib.load_model(discs / "model.npz")
    output = partlib_command("detect", path, "--model", discs / "model.npz").stdout
    assert output.startswith("image,x0,y0,x1,y1,score,label\n")
    written = rows(output)
    assert sorted(row["label"] for row in written) == ["'=red", 'green, "pale"']
    with Image.open(path) as picture:
        for image in path, picture, np.array(picture), partlib.read_image(path):
            found = model.detect(image)
            assert found.scores.tolist() == [float(row["score"]) for row in written]
            assert found.labels.tolist() == [row["label"].lstrip("'") for row in written]
    assert model.detect(partlib.read_image(path, as_gray=True)).to_dict() != found.to_dict()


def test_several_classes_are_never_lost(partlib_command, discs, tmp_path):
    command = "detect", discs / "test-1.png", "--model", discs / "model.npz"
    assert partlib_command(*command, "--threshold", 1, "--widths", 900, 900).stdout.endswith(
        ",label\n"
    )
    results = json.loads(partlib_command(*command, "--format", "coco", "--draw", tmp_path).stdout)
    numbers = {each["model_label"]: each["category_id"] for each in results}
    assert numbers == {"=red": 1, 'green, "pale"': 2}
    with Image.open(tmp_path / "test-1.png") as drawing:
        assert {(240, 228, 66), (86, 180, 233)} <= {rgb for _, rgb in drawing.getcolors(10**5)}
    assert (
        "cannot hold its classes" in partlib_command(*command, "--format", "uiuc", status=1).stderr
    )


def test_nothing_found_is_still_a_valid_file(detect):
    Image.new("L", (3, 3)).save("tiny.png")
    assert detect("tiny.png").stdout == HEADER
    assert json.loads(detect("tiny.png", "--format", "coco").stdout) == []


def test_a_folder_goes_in_natural_order_past_other_files(detect):
    for name in ("notes.txt", "._1.jpg", "Thumbs.db"):
        Path("test", name).write_text("not an image")
    Path("test/10.jpg").rename("test/10.JPG")
    result = detect("test", "test/1.jpg", "--threshold", 0)
    names = list(dict.fromkeys(row["image"] for row in rows(result.stdout)))
    assert names == sorted(names, key=lambda name: int(Path(name).stem))
    assert "test/10.JPG" in names
    assert "in 12 images" in result.stderr
    assert result.stdout == detect("test", "--threshold", 0, "--jobs", 1).stdout


def test_a_broken_image_is_reported_and_the_rest_finished(detect):
    clean = detect("test").stdout
    Path("test/2 broken.png").write_bytes(b"\x89PNG")
    result = detect("test", "--output", "found.csv", status=1)
    assert result.stderr.count("2 broken.png") == 1
    assert Path("found.csv").read_text() == clean


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["gone.jpg"], "gone.jpg"),
        (["empty"], "empty: no JPEG"),
        (["test", "--model", "gone.npz"], "gone.npz"),
        (["test", "--model", "test.csv"], "test.csv"),
        (["test", "--widths", 90, 40], "widths"),
        (["test", "--threshold", "nan"], "threshold"),
        (["street.jpg", "--widths", 0.01, 40], "street.jpg"),
        (["test", "--format", "uiuc"], "test-N"),
        (["test", "--draw", "test"], "overwrite"),
        (["test", "--draw", "test.csv"], "not a folder"),
        (["street.jpg", "--output", "street.jpg"], "overwrite an input"),
        (["street.jpg", "--output", "photo.jpg"], "not an image"),
        (["street.jpg", "--output", "nowhere/found.csv"], "cannot write"),
        (["street.jpg", "--output", "test"], "is a folder"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(detect, user_folder, arguments, cause):
    def snapshot():
        return {path: path.read_bytes() for path in user_folder.rglob("*.*")}

    Path("empty").mkdir()
    Path("found.csv").write_text("precious")
    before = snapshot()
    (line,) = detect("--output", "found.csv", *arguments, status=1).output.splitlines()
    assert cause in line
    assert snapshot() == before


def test_the_model_is_never_overwritten(detect, sign_model):
    assert "overwrite an input" in detect("test", "--output", sign_model, status=1).stderr


def test_only_a_run_that_succeeds_replaces_an_output(detect):
    Path("found.csv").write_text("precious")
    clean = detect("test").stdout
    result = detect("test", "gone.jpg", "--output", "found.csv", status=1)
    assert "found.partial.csv" in result.stderr
    assert Path("found.csv").read_text() == "precious"
    assert Path("found.partial.csv").read_text() == clean
    detect("test", "--output", "found.csv")
    assert Path("found.csv").read_text() == clean
    assert not Path("found.partial.csv").exists()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk(detect):
    assert "No space left" in detect("street.jpg", "--output", "/dev/full", status=1).stderr


@posix_only
@pytest.mark.parametrize("form", ["csv", "coco"])
@pytest.mark.parametrize("written", ["found", "found.partial", "standard output"])
def test_a_disk_that_fills_up_leaves_whole_rows(detect, sign_model, form, written):
    import resource

    options = ["test", "--threshold", "0", "--format", form]
    parse = rows if form == "csv" else json.loads
    whole = detect(*options).stdout
    room = len(whole) // 2
    if written == "found.partial":
        Path("found").write_text("precious")
    if written != "standard output":
        options += ["--output", "found"]
    with Path("standard output").open("ab") as output:
        run = subprocess.run(
            [sys.executable, "-B", "-m", "partlib", "detect", "--model", sign_model, *options],
            stdout=output,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        )
    assert run.returncode == 1
    assert f"Error: {written}: cannot write" in run.stderr
    kept = parse(Path(written).read_text())
    assert kept
    assert kept == parse(whole)[: len(kept)]
    assert written != "found.partial" or Path("found").read_text() == "precious"


@pytest.mark.parametrize("exists", [False, True])
def test_a_second_run_with_the_same_output_is_refused(detect, exists):
    before = set(Path().iterdir())
    if exists:
        Path("found.csv").write_text("older")

    def pieces():
        yield "first\n"
        assert "another run" in detect("test", "--output", "test/../found.csv", status=1).stderr

    write_results(Path("found.csv"), pieces(), "last\n", [])
    assert Path("found.csv").read_text() == "first\nlast\n"
    assert set(Path().iterdir()) - before == {Path("found.csv")}


def test_a_killed_run_does_not_block_the_next(start, detect):
    with start(300, "--output", "found.csv") as process:
        while process.poll() is None and not Path("found.csv").exists():
            time.sleep(0.01)
        process.kill()
    detect("street.jpg", "--output", "found.csv")
    assert Path("found.csv").read_text() == detect("street.jpg").stdout


def test_every_picture_in_a_folder_is_searched_or_named(detect):
    Path("in").mkdir()
    with Image.open("street.jpg") as picture:
        for name in ("a.avif", "b.jp2", "c.j2k"):
            picture.save(f"in/{name}")
        picture.save("in/d.mpo", save_all=True, append_images=[picture])
        picture.save("in/e.NEF", "TIFF")  # as the thumbnail that a raw file begins with
    Path("in/f.HEIC").write_bytes(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic")
    Path("in/g.jxl").write_bytes(b"\xff\x0a" + bytes(40))
    result = detect("in", status=1)
    assert [Path(row["image"]).stem for row in rows(result.stdout)] == list("aabbccdd")
    for name in ("e.NEF", "f.HEIC", "g.jxl"):
        assert f"{name}: cannot read the image: it is damaged, or not JPEG" in result.stderr


@pytest.mark.parametrize(
    "obstruct",
    [
        lambda path: shutil.copy("street.jpg", path),
        lambda path: path.write_text("notes"),
        Path.mkdir,
        lambda path: path.symlink_to("../gone.jpg"),
        lambda path: path.parent.rmdir() or path.parent.touch(),
    ],
)
def test_anything_in_a_drawing_s_way_is_refused_before_writing(detect, obstruct):
    Path("drawn/test").mkdir(parents=True)
    obstruct(Path("drawn/test/11.jpg"))
    before = {path: path.lstat().st_mtime_ns for path in Path().rglob("*")}
    result = detect("street.jpg", "test", "--draw", "drawn", "--output", "found.csv", status=1)
    assert str(Path("drawn/test")) in result.stderr
    assert {path: path.lstat().st_mtime_ns for path in Path().rglob("*")} == before


def test_earlier_drawings_are_replaced(detect):
    detect("street.jpg", "--draw", "drawn")
    first = Path("drawn/street.jpg").read_bytes()
    detect("street.jpg", "--draw", "drawn", "--threshold", 1)
    assert Path("drawn/street.jpg").read_bytes() != first


def test_drawings_keep_their_colours_and_never_collide(detect):
    names = ["in/a/x.bmp", "in/a/x.png", "in/b/x.png"]
    with Image.open("street.jpg") as picture:
        original = np.array(picture)
        for name in names:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            picture.save(name)
    first = detect("in", "--draw", "in/drawn").stdout
    assert detect("in", "--draw", "in/drawn").stdout == first
    drawn = sorted(
        path.relative_to("in/drawn").as_posix() for path in Path("in/drawn").rglob("*.*")
    )
    assert drawn == ["a/x.bmp.png", "a/x.png", "b/x.png"]
    with Image.open("in/drawn/b/x.png") as picture:
        changed = (np.array(picture) != original).any(axis=2)
    x0, y0, x1, _ = (round(float(value)) for value in list(rows(first)[0].values())[1:5])
    assert changed[y0, max(x0, 0) : x1].all()
    assert changed.mean() < 0.2


def test_two_drawings_never_share_a_name(detect):
    for name in ("x.bmp", "x.png", "x.bmp.png"):
        shutil.copy("street.jpg", f"test/{name}")
    assert "x.bmp.png: two drawings" in detect("test", "--draw", "drawn", status=1).stderr


def test_a_drawing_never_replaces_a_photograph(detect):
    Path("test/best").mkdir()
    shutil.copy("street.jpg", "test/best/1.jpg")
    assert "overwrite an input" in detect("test", "--draw", "test/best", status=1).stderr


@pytest.fixture
def interruptible():
    """A shell's background job ignores Ctrl-C, and would hand that down to the command."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@posix_only
@pytest.mark.usefixtures("interruptible")
@pytest.mark.parametrize(
    ("count", "form", "stop"),
    [
        (1000, "csv", signal.SIGINT),
        (PROCESSES_FROM, "coco", signal.SIGINT),
        (PROCESSES_FROM, "csv", signal.SIGTERM),
    ],
)
def test_interrupting_leaves_valid_results(start, count, form, stop):
    path = Path("found")
    with start(count, "--format", form, "--output", path) as process:
        while process.poll() is None and not (path.exists() and path.stat().st_size > 200):
            time.sleep(0.01)
        os.killpg(process.pid, stop)
        errors = process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert errors.endswith("Interrupted.\n")
    assert "Traceback" not in errors
    results = (rows if form == "csv" else json.loads)(path.read_text())
    assert results
    assert all(0 < float(result["score"]) <= 1 for result in results)


@posix_only
def test_a_closed_pipe_ends_it_quietly(start):
    with start(300) as process:
        assert process.stdout.readline() == HEADER
        process.stdout.close()
        assert all(line.startswith("Detecting") for line in process.stderr)
    assert process.returncode == 141


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "PIL", "numba"}),
        (
            ["detect", "street.jpg"],
            {"sklearn", "pandas", "matplotlib", "joblib", "tqdm", "tifffile"},
        ),
    ],
)
def test_start_up_imports_only_what_it_needs(user_folder, arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "partlib", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "click" in imported
    assert not imported & unwanted
