import json
from pathlib import Path

import pytest
from PIL import Image

TRUTH = "image,x0,y0,x1,y1\na.png,0,0,10,10\na.png,20,0,30,10\nb.png,0,0,10,10\nnone.png,,,,\n"
FOUND = "a.png,0,0,10,10,0.9\nnone.png,0,0,10,10,0.8\na.png,22,0,32,10,0.7\na.png,0,0,10,10,0.6\n"


@pytest.fixture
def evaluate(partlib_command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("truth.csv").write_text(TRUTH)
    Path("found.csv").write_text(FOUND)
    return lambda *arguments, **options: partlib_command("evaluate", *arguments, **options)


def summary(evaluate, *arguments):
    return json.loads(evaluate(*arguments, "--json").stdout)


@pytest.mark.parametrize(
    ("options", "correct", "false"),
    [([], 2, 2), (["--iou", 0.7], 1, 3), (["--threshold", 0.8], 1, 1)],
)
def test_counts(evaluate, options, correct, false):
    result = summary(evaluate, "truth.csv", "found.csv", *options)
    assert [result[key] for key in ("objects", "correct", "false")] == [3, correct, false]
    assert result["recall"] == correct / 3
    assert result["precision"] == correct / (correct + false)


def test_table_and_plot(evaluate):
    table = evaluate("truth.csv", "-", "--plot", "curve.png", input=FOUND).stdout
    assert f"average precision      {(34 + 33 * 2 / 3) / 101:.1%}" in table
    with Image.open("curve.png") as plot:
        assert plot.format == "PNG"


def test_no_detections_and_no_objects(evaluate):
    Path("nothing.csv").write_text("image,x0,y0,x1,y1,score\n")
    result = summary(evaluate, "truth.csv", "nothing.csv", "--plot", "curve.svg")
    assert (result["objects"], result["f_measure"], result["average_precision"]) == (3, 0, 0)
    Path("truth.csv").write_text("a.png,,,,\nnone.png,,,,\n")
    assert summary(evaluate, "truth.csv", "found.csv")["false"] == 4


def test_without_scores_there_is_no_curve(evaluate):
    result = summary(evaluate, "truth.csv", "truth.csv")
    assert (result["f_measure"], result["average_precision"]) == (1, None)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["truth.csv", "gone.csv"], "gone.csv"),
        (["truth.csv", "stray.csv"], "cannot pair z.png"),
        (["stray.csv", "truth.csv"], "truth comes first"),
        (["truth.csv", "truth.csv", "--plot", "curve.png"], "no scores"),
        (["truth.csv", "found.csv", "--plot", "found.csv"], "overwrite an input"),
        (["truth.csv", "found.csv", "--plot", "curve.doc"], ".png"),
    ],
)
def test_bad_input_gets_one_line(evaluate, arguments, cause):
    Path("stray.csv").write_text("image,x0,y0,x1,y1,score\nz.png,0,0,5,5,0.5\n")
    (line,) = evaluate(*arguments, status=1).output.splitlines()
    assert cause in line


def test_the_authors_own_counts(evaluate, database, shared):
    folder = shared / "oracles/evaluator"
    expected = json.loads((folder / "expected.json").read_text())
    assert len(expected) == 6
    for name, theirs in expected.items():
        ours = summary(evaluate, database / theirs["truth"], folder / name)
        assert (ours["correct"], ours["false"]) == (theirs["correct"], theirs["false"]), name


@pytest.mark.parametrize(("suffix", "widths"), [("", (100, 100)), ("_Scale", (83, 217))])
def test_every_format_scores_alike_on_the_database(
    evaluate, partlib_command, database, suffix, widths
):
    counts = set()
    for form in ("csv", "coco", "uiuc"):
        options = "--widths", *widths, "--threshold", 0, "--format", form, "--output", form
        partlib_command("detect", database / f"TestImages{suffix}", *options)
        result = summary(evaluate, database / f"trueLocations{suffix}.txt", form)
        assert result["recall"] > 0.9
        counts.add((result["correct"], result["false"]))
    assert len(counts) == 1
