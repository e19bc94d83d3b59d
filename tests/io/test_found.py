"""Detections are written, read back and paired with the truth."""

import csv
import json
import unicodedata
from pathlib import Path

import numpy as np
import pytest

from partlib import Detections, PartlibError, evaluate, read_detections, read_labels
from partlib.evaluation import Ellipse, Ellipsoid
from partlib.io.formats import coco_pieces, uiuc_pieces
from partlib.io.table import csv_pieces

ONE = Detections([[1, 2, 3, 4]], [0.5])


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("out").mkdir()


def as_csv(images, found, folder="."):
    return "".join(csv_pieces(zip(map(Path, images), found, strict=True), Path(folder)))


def as_coco(images, found, label="", truth=None):
    images = list(map(Path, images))
    found = [Detections(each.xyxy, each.scores, label) if label else each for each in found]
    results, classes = zip(images, found, strict=True), found[0].classes or [""]
    return "".join(coco_pieces(results, images, Path(), classes, truth)) + "]"


def as_uiuc(images, found, single_scale):
    images = list(map(Path, images))
    return "".join(uiuc_pieces(zip(images, found, strict=True), images, single_scale))


def write(path, text):
    Path(path).write_text(text, encoding="utf-8")
    return path


def truth_of(*names):
    with Path("truth.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([name, 1, 2, 3, 4] for name in names)
    return read_labels("truth.csv")


def counts(truth, *names, path="found.csv"):
    write(path, as_csv(names, [ONE] * len(names)) or "image,x0,y0,x1,y1,score")
    return [len(each) for each in read_detections(path, truth)]


@pytest.mark.parametrize("single_scale", [True, False])
def test_every_format_gives_the_same_verdicts(single_scale):
    rng, images = np.random.default_rng(0), [Path(f"test-{n}.pgm") for n in range(400)]
    window = "(30,50)" if single_scale else "(30,50,110)"
    Path("truth.txt").write_text("".join(f"{n}: {window}\n" for n in range(400)))
    truth, found = read_labels("truth.txt"), []
    for count in rng.integers(0, 4, 400):
        centre = rng.normal((102, 51), (14, 6), (count, 2))
        half = rng.uniform(42, 65, (count, 1)) * [1, 0.4]
        boxes = np.hstack([centre - half, centre + half]).round(2)
        found.append(Detections(boxes, np.sort(1 - rng.random(count) * 1e-12)[::-1]))
    criterion = Ellipse() if single_scale else Ellipsoid()
    expected = evaluate(truth.boxes, found, criterion)
    assert 100 < expected.at().correct < 300
    unscored = as_uiuc(images, found, single_scale)
    for text in as_csv(images, found), as_coco(images, found), unscored:
        again = read_detections(write("found", text), truth)
        result = evaluate(truth.boxes, again, criterion)
        assert [m.tolist() for m in result.matches] == [m.tolist() for m in expected.matches]
        if text != unscored:
            np.testing.assert_array_equal(result.scores, expected.scores)


def test_uiuc_keeps_the_centre_of_a_box_of_another_shape():
    found, image = Detections([[100, 100, 160, 200]], [1]), Path("test-3.png")
    assert as_uiuc([image], [found], True) == "3: (130,80)\n"
    assert as_uiuc([image], [found], False) == "3: (138,100,60)\n"


@pytest.mark.parametrize("names", [["street.png"], ["a/test-1.png", "b/test-1.png"]])
def test_uiuc_refuses_names_that_it_cannot_hold(names):
    with pytest.raises(PartlibError, match=r"png: the uiuc format"):
        as_uiuc(names, [ONE] * len(names), True)


@pytest.mark.parametrize(
    "name", ["=1+1.png", "+a.png", "-a.png", "@a.png", "a;=b.png", 'a, "é".png', "a\nb.png"]
)
def test_odd_names_stay_text_and_still_pair(name):
    assert counts(truth_of("other.png", name), name) == [0, 1]
    for separator in ",;":
        with Path("found.csv").open(newline="", encoding="utf-8") as file:
            cells = [cell for row in csv.reader(file, delimiter=separator) for cell in row]
        assert not any(cell.startswith(tuple("=+-@")) for cell in cells)


@pytest.mark.parametrize(
    "name", ["=1+1", "-1", "@a", "'=a", "'a", "a;=b", "a\t+b", "a\n=b", 'a, "é"', "007", "1e3"]
)
def test_odd_classes_stay_text_and_still_pair(name):
    shapes = [{"label": each, "points": [[1, 2], [3, 4]]} for each in (name, "other")]
    truth = read_labels(write("a.json", json.dumps({"shapes": shapes, "imagePath": "a.png"})))
    results = [(Path("a.png"), Detections(ONE.xyxy, ONE.scores, name))]
    write("found.csv", "".join(csv_pieces(results, Path(), labelled=True)))
    assert read_detections("found.csv", truth)[0].labels.tolist() == [name]
    for separator in ",;\t":
        with Path("found.csv").open(newline="", encoding="utf-8") as file:
            cells = [cell for row in csv.reader(file, delimiter=separator) for cell in row]
        assert not any(cell.startswith(tuple("=+-@")) for cell in cells)


def test_paths_pair_from_the_file_or_from_the_working_directory():
    truth = truth_of("a/x.png", "b/x.png")
    assert counts(truth, "b/x.png", path="out/redirected.csv") == [0, 1]
    assert counts(truth, Path("a/x.png").resolve(), "b/../a/x.png") == [2, 0]
    write("out/found.csv", as_csv(["b/x.png"], [ONE], "out"))
    assert "\n../b/x.png," in Path("out/found.csv").read_text()
    assert [len(each) for each in read_detections("out/found.csv", truth)] == [0, 1]


def test_names_pair_where_they_are_unique():
    truth = truth_of("a/x.png", "b/x.png", "c/é.png")
    assert counts(truth, unicodedata.normalize("NFD", "D:\\moved\\é.png")) == [0, 0, 1]
    assert counts(truth) == [0, 0, 0]
    for names, cause in [
        (["x.png"], "2 images of that name"),
        (["z.png"], "no such image"),
        (["é.jpg"], "no such image"),
        (["c/é.png", "d/é.png"], "both"),
    ]:
        with pytest.raises(PartlibError, match=rf"found\.csv, line \d.*{cause}"):
            counts(truth, *names)


def test_results_of_other_tools_pair_by_number_and_class():
    box = {"bbox": [1, 2, 3, 4]}
    data_set = {
        "images": [{"id": 5, "file_name": "6.png"}, {"id": 6, "file_name": "000005.png"}],
        "annotations": [{"image_id": 5, "category_id": number, **box} for number in (1, 2)],
        "categories": [{"id": 1, "name": "car"}, {"id": 2, "name": "bus"}],
    }
    results = [{"image_id": 5, "category_id": n, "score": n / 4, **box} for n in (1, 2)]
    Path("truth.json").write_text(json.dumps(data_set))
    Path("found.json").write_text(json.dumps(results))
    found = read_detections("found.json", read_labels("truth.json", "bus"))
    assert [each.scores.tolist() for each in found] == [[0.5], []]
    Path("found.json").write_text(json.dumps(results[:1]))
    found = read_detections("found.json", truth_of("6.png", "000005.png"))
    assert [len(each) for each in found] == [0, 1]


def test_coco_ids_never_collide():
    for names, ids in [(["007.png", "a.png"], [7, "a"]), (["a/1.png", "b/1.png"], None)]:
        results = json.loads(as_coco(names, [ONE, ONE]))
        assert [each["image_id"] for each in results] == (ids or names)


def scores(text, truth):
    Path("found").write_text(text if isinstance(text, str) else json.dumps(text))
    return [each.scores.tolist() for each in read_detections("found", truth)]


def pets(label):
    box = {"image_id": 5, "bbox": [1, 2, 3, 4]}
    data_set = {
        "images": [{"id": 5, "file_name": "9.png"}],
        "annotations": [{**box, "category_id": number} for number in (1, 2)],
        "categories": [{"id": 1, "name": "cat"}, {"id": 2, "name": "dog"}, {"id": 3, "name": "1"}],
    }
    Path("truth.json").write_text(json.dumps(data_set))
    return read_labels("truth.json", label)


def test_the_ids_in_results_are_the_truths():
    result = {"image_id": 5, "category_id": 1, "bbox": [1, 2, 3, 4], "score": 0.5}
    assert (scores([result], pets("cat")), scores([result], pets("dog"))) == ([[0.5]], [[]])
    for wrong, cause in (
        ({"category_id": 7}, "no class '7'"),
        ({"image_id": 9}, "no image with that id"),
    ):
        with pytest.raises(PartlibError, match=cause):
            scores([result, result | wrong], pets("cat"))


@pytest.mark.parametrize(("model", "expected"), [("", [0.5]), ("dog", [0.5]), ("cat", [])])
def test_our_results_without_a_truth_do_not_claim_its_first_category(model, expected):
    path = write("found", as_coco(["9.png"], [ONE], model))
    assert read_detections(path, pets("dog"))[0].scores.tolist() == expected


def test_our_results_take_the_category_of_the_models_name():
    images, truth = [Path("9.png")], pets("dog").listing
    (result,) = json.loads(as_coco(images, [ONE], "Dog", truth))
    assert (result["image_id"], result["category_id"]) == (5, 2)
    with pytest.raises(PartlibError, match=r"'bird' is none of the categories.*--label"):
        as_coco(images, [ONE], "bird", truth)


@pytest.mark.parametrize(
    "header", ["score,label", "confidence,class_name", "Conf,Category", "prob,cls"]
)
def test_scores_and_classes_go_by_any_usual_name(header):
    text = f"image,x0,y0,x1,y1,{header}\n"
    text += "9.png,1,2,3,4,0.5,Dog\n9.png,1,2,3,4,0.4,cat\n9.png,1,2,3,4,0.3,2"
    assert scores(text, pets("dog")) == [[0.5, 0.3]]


def test_a_class_that_the_truth_lacks_gets_a_number_of_its_own():
    found, truth = Detections([[1, 2, 3, 4]] * 2, [0.5, 0.4], ["owl", "Dog"]), pets(None)
    results = json.loads(as_coco(["9.png"], [found], truth=truth.listing))
    assert [(r["category_id"], r.get("model_label")) for r in results] == [(4, "owl"), (2, None)]
    (again,) = read_detections(write("found", json.dumps(results)), truth)
    assert again.labels.tolist() == ["owl", "dog"]


def test_a_class_that_the_truth_lacks_is_false_unless_another_was_chosen():
    Path("truth.csv").write_text("a.png,1,2,3,4,car")
    both = write("both", "a.png,1,2,3,4,0.4,car\na.png,1,2,3,4,0.5,bus")
    for options, expected in ({}, [0, -1]), ({"label": "car"}, [0]), ({"merge": True}, [-1, 0]):
        truth = read_labels("truth.csv", **options)
        assert evaluate(truth, read_detections(both, truth)).matches[0].tolist() == expected
    for text, label in (
        ("a.png,1,2,3,4,0.5,bus", None),
        ("a.png,1,2,3,4,0.5,bus", "car"),
        ("a.png,1,2,3,4,0.5,car\na.png,1,2,3,4,0.5,0", None),
    ):
        with pytest.raises(PartlibError, match="has no class"):
            scores(text, read_labels("truth.csv", label))


@pytest.mark.parametrize(
    ("label", "name", "classes", "correct"),
    [
        ("dog", "DOG", [], 1),
        ("dog", "", [], 1),
        ("dog", "hound", [], 1),
        ("dog", "cat", [], 0),
        ("dog", "hound", ["dog"], 0),
        (None, "dog", [], 1),
    ],
)
def test_a_detectors_own_names_against_labels(label, name, classes, correct):
    found = Detections([1, 2, 4, 6], [0.5], name, classes)
    counts = evaluate(pets(label), [found]).at()
    assert (counts.correct, counts.false) == (correct, 0)


def test_two_different_pictures_never_pair_by_name():
    for folder, content in ("monday", "one"), ("tuesday", "two"), ("copy", "one"):
        Path(folder).mkdir()
        Path(folder, "1.png").write_text(content)
    assert counts(truth_of("monday/1.png"), "copy/1.png") == [1]
    for true, found in ("monday/1.png", "tuesday/1.png"), ("test/2.png", "/gone/train/2.png"):
        with pytest.raises(PartlibError, match="another picture"):
            counts(truth_of(true), found)


def test_the_databases_two_test_sets_are_not_mistaken_for_each_other(database):
    with pytest.raises(PartlibError, match="another picture"):
        counts(
            read_labels(database / "trueLocations.txt"), database / "TestImages_Scale/test-0.pgm"
        )


def test_shares_are_not_scored_against_pixels():
    with pytest.raises(PartlibError, match="found: boxes must be in pixels"):
        scores("a.png,.1,.1,.5,.5,0.9", truth_of("a.png"))
