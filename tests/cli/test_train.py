import json
import shutil
from pathlib import Path

import pytest

import partlib

pytestmark = pytest.mark.usefixtures("user_folder")


def average_precision(run, model):
    found = run("detect", "test", "--model", model, "--threshold", 0).stdout
    summary = run("evaluate", "test.csv", "-", "--json", input=found).stdout
    return json.loads(summary)["average_precision"]


def test_labels_give_a_working_detector_and_an_estimate(partlib_command):
    result = partlib_command("train", "labels.csv", "-o", "m.npz", "--no-mirror", "--seed", 3)
    assert result.stdout == ""
    assert "held-out image" in result.stderr
    assert "may score lower" in result.stderr
    model = partlib.load_model("m.npz")
    assert (model.mirror, model.random_state) == (False, 3)
    assert average_precision(partlib_command, "m.npz") > 0.8


def test_crops_in_one_folder_or_two_give_one_model(partlib_command):
    partlib_command("train", "crops/positives", "crops/negatives", "-o", "two.npz")
    Path("crops/positives").rename("crops/Pos")
    partlib_command("train", "crops", "-o", "one.npz")
    one, two = (
        partlib_command("detect", "test", "--model", model) for model in ("one.npz", "two.npz")
    )
    assert one.stdout == two.stdout
    assert average_precision(partlib_command, "one.npz") > 0.8


def test_the_database(partlib_command, database):
    result = partlib_command("train", "uiuc", "--method", "parts", "-o", "cars.npz")
    assert "pasted together" in result.stderr
    assert partlib.load_model("cars.npz").classifier_.window_ == (40, 100)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["gone.csv"], "gone.csv"),
        (["photos"], "no Pascal VOC or YOLO"),
        (["labels.csv", "--label", "car"], "'sign'"),
        (["test.csv"], "3.jpg is missing"),
        (["crops"], "broken.png"),
        (["crops", "--label", "car"], "--label"),
        (["crops", "crops/negatives"], "both"),
        (["labels.csv", "-o", "labels.csv"], "overwrite an input"),
        (["labels.csv", "-o", "nowhere/m.npz"], "cannot write"),
    ],
)
def test_bad_input_gets_one_line_and_spares_the_old_model(partlib_command, arguments, cause):
    Path("test/3.jpg").unlink()
    shutil.copy("labels.csv", "crops/negatives/broken.png")
    Path("m.npz").write_text("precious")
    (line,) = partlib_command("train", "-o", "m.npz", *arguments, status=1).output.splitlines()
    assert cause in line
    assert Path("m.npz").read_text() == "precious"
