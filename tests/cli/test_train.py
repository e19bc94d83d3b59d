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


@pytest.fixture
def handed_over(partlib_command, monkeypatch):
    """Run `train` only as far as a method of the detector, and return what that was given."""

    def run(method, *arguments):
        calls = []

        def stop(*given, progress):
            calls.append(given)
            raise KeyboardInterrupt

        with monkeypatch.context() as patch:
            patch.setattr(partlib.Detector, method, stop)
            partlib_command("train", *arguments, "-o", "m.npz", status=130)
        return calls[0]

    return run


def test_labels_give_a_working_detector_and_an_estimate(partlib_command, sign_model):
    log = sign_model.with_suffix(".log").read_text()
    assert "labels.csv: 24 images, 24 objects of the class 'sign'" in log
    assert "held-out image" in log
    assert "may score lower" in log
    assert "poor" not in log
    assert partlib.load_model(sign_model).label == "sign"
    assert average_precision(partlib_command, sign_model) > 0.9


def test_options_reach_the_detector(handed_over):
    detector, _ = handed_over("fit_scenes", "labels.csv", "--no-mirror", "--seed", 3)
    assert (detector.mirror, detector.random_state) == (False, 3)


def test_several_classes_give_one_model_and_a_rare_one_is_named_once(discs):
    log = (discs / "train.log").read_text()
    assert "12 images, 25 objects of 3 classes" in log
    (line,) = (line for line in log.splitlines() if "blue" in line)
    assert line.startswith("Left out the class 'blue'")
    assert "model.npz: 2 classes, " in log
    assert "mean average precision" in log
    assert partlib.load_model(discs / "model.npz").classes_ == ("=red", 'green, "pale"')


@pytest.mark.parametrize(
    ("options", "names"),
    [
        (["--label", "BLUE", "--label", "=red"], ["=red", "blue"]),
        (["--label", "blue", "--label", "=red", "--merge"], ["blue+=red"] * 2),
        (["--merge"], ["object"] * 3),
    ],
)
def test_classes_are_chosen_and_merged(handed_over, discs, options, names):
    _, scenes = handed_over("fit_scenes", discs / "train.csv", *options)
    assert scenes[0].labels.tolist() == names


def test_a_papers_method_refuses_several_classes(partlib_command, discs):
    arguments = discs / "train.csv", "--method", "parts", "-o", "m.npz"
    assert "--merge" in partlib_command("train", *arguments, status=1).stderr.splitlines()[-1]


def test_colour_crops_in_one_folder_or_two(partlib_command, handed_over):
    two = handed_over("fit", "crops/positives", "crops/negatives")[1:]
    Path("crops/positives").rename("crops/Pos")
    np.testing.assert_equal(handed_over("fit", "crops")[1:], two)
    assert partlib_command("train", "crops", "-o", "m.npz").stdout == ""
    assert average_precision(partlib_command, "m.npz") > 0.8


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
def test_every_format_gives_the_same_examples(handed_over, form):
    expected = partlib.read_labels("labels.csv").scenes()
    for scene, same in zip(handed_over("fit_scenes", write_as(form))[1], expected, strict=True):
        np.testing.assert_array_equal(scene.image, same.image)
        np.testing.assert_array_equal(scene.boxes, same.boxes)


@pytest.mark.parametrize(
    ("side", "cause"), [(4, "the boxes are only 4 pixels across"), (40, "it had only 24 objects")]
)
def test_a_poor_model_is_called_so_with_its_likely_cause(
    partlib_command, sign_model, monkeypatch, side, cause
):
    poor = partlib.load_model(sign_model)
    poor.validation_.average_precision = 0.3
    monkeypatch.setattr(
        partlib.Detector, "fit_scenes", lambda self, *_, **__: vars(self).update(vars(poor))
    )
    Path("few.csv").write_text(
        "".join(f"photos/{n}.jpg,0,0,{side},{side},sign\n" for n in range(24))
    )
    last = partlib_command("train", "few.csv", "-o", "m.npz").stderr.splitlines()[-1]
    assert last.startswith(f"This model is poor. Likely cause: {cause}")
