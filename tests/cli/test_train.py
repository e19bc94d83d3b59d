import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import partlib

pytestmark = pytest.mark.usefixtures("user_folder")


def average_precision(run, model):
    summary = run("evaluate", "test.csv", model, "--json").stdout
    return json.loads(summary)["average_precision"]


def test_labels_give_a_working_detector_and_an_estimate(partlib_command):
    result = partlib_command("train", "labels.csv", "-o", "m.npz", "--no-mirror", "--seed", 3)
    assert result.stdout == ""
    assert "held-out image" in result.stderr
    assert "may score lower" in result.stderr
    model = partlib.load_model("m.npz")
    assert (model.mirror, model.random_state, model.label) == (False, 3, "sign")
    assert "Read labels.csv: 24 images, 24 objects" in result.stderr
    assert "poor" not in result.stderr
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
        (["labels.csv", "--label", "car", "--label", "sign"], "no boxes of the class 'car'"),
        (["labels.csv", "--split", "train"], "declares no splits"),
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


def write_as(form):
    """The labels of labels.csv in another format, beside the photographs. Returns the source."""
    labels, whole = partlib.read_labels("labels.csv"), []
    for image, boxes in zip(labels.images, labels.boxes, strict=True):
        rows = [(x0, y0, x1, y1, x1 - x0, y1 - y0) for x0, y0, x1, y1 in boxes.tolist()]
        if form == "yolo":
            shares = [
                (x + w / 2, y + h / 2, w, h) / np.tile([240, 150], 2) for x, y, _, _, w, h in rows
            ]
            image.with_suffix(".txt").write_text(
                "".join(f"0 {' '.join(map(str, s))}\n" for s in shares)
            )
        elif form == "voc":
            box = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>"
            corners = [box.format(x0 + 1, y0 + 1, x1, y1) for x0, y0, x1, y1, _, _ in rows]
            objects = "".join(f"<object><bndbox>{each}</bndbox></object>" for each in corners)
            image.with_suffix(".xml").write_text(f"<annotation>{objects}</annotation>")
        elif form == "labelme":
            shapes = [{"label": "sign", "points": [row[:2], row[2:4]]} for row in rows]
            image.with_suffix(".json").write_text(json.dumps({"shapes": shapes}))
        elif form == "imglab":
            tags = [
                f"<box left='{x}' top='{y}' width='{w}' height='{h}'/>" for x, y, _, _, w, h in rows
            ]
            whole.append(f"<image file='{image}'>{''.join(tags)}</image>")
        else:
            whole += [{"image_id": image.stem, "bbox": [x, y, w, h]} for x, y, _, _, w, h in rows]
    if form == "imglab":
        Path(form).write_text(f"<dataset>{''.join(whole)}</dataset>")
    elif form == "coco":
        images = [{"id": image.stem, "file_name": str(image)} for image in labels.images]
        Path(form).write_text(json.dumps({"images": images, "annotations": whole}))
    return form if whole else "photos"


@pytest.mark.parametrize("form", ["yolo", "voc", "labelme", "imglab", "coco"])
def test_every_format_trains_an_accurate_detector(partlib_command, form):
    assert "24 images, 24 objects" in partlib_command("train", write_as(form), "-o", "m.npz").stderr
    assert average_precision(partlib_command, "m.npz") > 0.9


def test_a_poor_model_is_called_so_with_its_likely_cause(partlib_command):
    corners = np.random.default_rng(0).integers(10, 130, (24, 2))
    rows = [f"photos/{n}.jpg,{x},{y},{x + 4},{y + 4}" for n, (x, y) in enumerate(corners)]
    Path("specks.csv").write_text("\n".join(rows))
    last = partlib_command("train", "specks.csv", "-o", "m.npz").stderr.splitlines()[-1]
    assert last.startswith("This model is poor. Likely cause: the boxes are only 4 pixels across")
