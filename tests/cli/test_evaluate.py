import json
from pathlib import Path

import pytest
from PIL import Image

import partlib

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
    assert f"average precision      at least {(34 + 33 * 2 / 3) / 101:.1%}" in table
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


def test_a_curve_that_may_be_cut_short_is_marked_everywhere(evaluate):
    result = evaluate("truth.csv", "found.csv", "--json", "--plot", "curve.svg")
    assert "average_precision" in json.loads(result.stdout)["lower_bounds"]
    assert "--threshold 0" in result.stderr
    assert "Average precision at least" in Path("curve.svg").read_text()
    whole = evaluate("truth.csv", "-", input=FOUND + "b.png,50,50,60,60,0.001").output
    assert "at least" not in whole
    assert "--threshold 0" not in whole


def test_a_model_gives_the_whole_curve_and_the_counts_at_its_threshold(
    user_folder, partlib_command, sign_model
):
    def scored(found, **options):
        return json.loads(
            partlib_command("evaluate", "test.csv", found, "--json", **options).stdout
        )

    def detected(*options):
        return scored(
            "-", input=partlib_command("detect", "test.csv", "--model", "m.npz", *options).stdout
        )

    model = partlib.load_model(sign_model)
    model.threshold_ = float(model.detect(partlib.read_image("street.jpg")).scores[0])
    model.save("m.npz")
    direct, strong, weak = scored("m.npz"), detected(), detected("--threshold", 0)
    assert direct["average_precision"] == weak["average_precision"] > strong["average_precision"]
    assert (direct["correct"], direct["false"]) == (strong["correct"], strong["false"])
    assert (direct["threshold"], direct["lower_bounds"]) == (model.threshold_, [])


def test_a_model_is_scored_on_its_own_class(user_folder, partlib_command, sign_model):
    with Path("test.csv").open("a") as file:
        file.write("test/0.jpg,0,0,9,9,bird\n")
    assert (
        "12 objects of the class 'sign'"
        in partlib_command("evaluate", "test.csv", sign_model).stderr
    )


@pytest.mark.parametrize(
    ("options", "objects", "correct", "classes"),
    [
        ([], 3, 1, ["$a$", "b", "c"]),
        (["--label", "b", "--label", "c"], 2, 1, ["b", "c"]),
        (["--label", "$a$", "--label", "b", "--merge"], 2, 1, []),
        (["--merge"], 3, 2, []),
    ],
)
def test_classes(evaluate, options, objects, correct, classes):
    Path("truth.csv").write_text("a.png,0,0,9,9,$a$\na.png,20,0,29,9,b\na.png,40,0,49,9,c")
    Path("found.csv").write_text("a.png,0,0,9,9,0.9,b\na.png,40,0,49,9,0.8,c")
    result = summary(evaluate, "truth.csv", "found.csv", "--plot", "curve.png", *options)
    assert (result["objects"], result["correct"]) == (objects, correct)
    assert list(result.get("classes", [])) == classes


@pytest.mark.parametrize(
    ("options", "objects", "correct", "precision"),
    [
        ([], 9, 8, 2 / 3),
        (["--label", "=red"], 4, 4, 1),
        (["--label", "=red", "--label", "blue"], 5, 4, 1 / 2),
        (["--label", "=red", "--label", 'green, "pale"', "--merge"], 8, 8, 1),
        (["--merge"], 9, 8, 8 / 9),
    ],
)
def test_a_model_of_several_classes_scores_as_its_files_do(
    evaluate, partlib_command, discs, options, objects, correct, precision
):
    truth, model = discs / "test.csv", discs / "model.npz"
    direct = summary(evaluate, truth, model, *options)
    assert direct["objects"] == objects
    assert direct["correct"] >= correct
    assert direct["average_precision"] == pytest.approx(precision, abs=0.12)
    for form in "csv", "coco":
        partlib_command(
            "detect", truth, "--model", model, "--threshold", 0, "--format", form, "-o", form
        )
        written = summary(evaluate, truth, form, "--threshold", direct["threshold"], *options)
        for key in "correct", "false", "average_precision":
            assert written[key] == direct[key]


def test_classes_that_only_one_side_has_are_named(evaluate, discs):
    rows = (discs / "test.csv").read_text().splitlines()[1:]
    Path("truth.csv").write_text("".join(f"{discs}/{row}\n" for row in rows if "green" not in row))
    result = evaluate("truth.csv", discs / "model.npz", "--json")
    assert "so they score 0: 'blue'" in result.stderr
    assert "their detections are false: 'green, " in result.stderr
    measures = json.loads(result.stdout)
    assert list(measures["classes"]) == ["=red", "blue"]
    assert measures["false"] >= 4


def test_detections_without_classes_need_one_to_be_chosen(evaluate):
    Path("truth.csv").write_text("a.png,0,0,9,9,cat\nnone.png,20,0,29,9,dog")
    assert "--merge" in evaluate("truth.csv", "found.csv", status=1).stderr


def test_a_flat_object_is_skipped_and_a_flat_detection_is_false(evaluate):
    Path("truth.csv").write_text("a.png,0,0,9,9\na.png,20,0,20,9")
    result = evaluate("truth.csv", "-", "--json", input="a.png,0,0,9,9,0.9\na.png,20,0,20,9,0.5")
    assert "skipped 1 with no area" in result.stderr
    assert [json.loads(result.stdout)[key] for key in ("objects", "correct", "false")] == [1, 1, 1]


DIFFICULT = (
    "<annotation><filename>test-0.png</filename><object><difficult>1</difficult><bndbox><xmin>1"
    "</xmin><ymin>1</ymin><xmax>100</xmax><ymax>40</ymax></bndbox></object></annotation>"
)


@pytest.mark.parametrize(("truth", "expected"), [("0: (0,0)", (1, 2)), (DIFFICULT, (0, 2))])
def test_python_judges_as_the_command_does(evaluate, truth, expected):
    Path("truth.txt").write_text(truth)
    rows = ["45,15,55,25,0.9", "1,1,9,9,0.8", "0,0,100,40,0.7"]
    Path("found.csv").write_text("".join(f"test-0.png,{row}\n" for row in rows))
    command = summary(evaluate, "truth.txt", "found.csv")
    assert (command["correct"], command["false"]) == expected
    labels = partlib.read_labels("truth.txt")
    found = partlib.read_detections("found.csv", labels)
    released = partlib.evaluate(labels.boxes, found, ignored=labels.ignored)
    for result in partlib.evaluate(labels, found), released:
        assert result.curve().average_precision == command["average_precision"]
        assert (result.at().correct, result.at().false) == expected
        assert result.matches[0][0] == (0 if expected[0] else -1)
