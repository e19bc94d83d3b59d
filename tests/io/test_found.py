"""Detections are written, read back and paired with the truth."""

import csv
import json
import unicodedata
from pathlib import Path

import numpy as np
import pytest

from partlib import Detections, PartlibError, evaluate, read_detections, read_labels
from partlib.evaluation import Ellipse, Ellipsoid
from partlib.io.json_formats import CocoWriter
from partlib.io.table import CsvWriter
from partlib.io.uiuc import UiucWriter

ONE = Detections([[1, 2, 3, 4]], [0.5])


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("out").mkdir()


def write(path, writer, images, found):
    pieces = [writer.image(Path(image), each) for image, each in zip(images, found, strict=True)]
    Path(path).write_text(writer.header + "".join(pieces) + writer.footer, encoding="utf-8")
    return path


def truth_of(*names):
    with Path("truth.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([name, 1, 2, 3, 4] for name in names)
    return read_labels("truth.csv")


def counts(truth, *names, path="found.csv"):
    write(path, CsvWriter(Path()), names, [ONE] * len(names))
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
    for writer in CsvWriter(Path()), CocoWriter(Path(), images), UiucWriter(images, single_scale):
        again = read_detections(write("found", writer, images, found), truth)
        result = evaluate(truth.boxes, again, criterion)
        assert [m.tolist() for m in result.matches] == [m.tolist() for m in expected.matches]
        if not isinstance(writer, UiucWriter):
            np.testing.assert_array_equal(result.scores, expected.scores)


def test_uiuc_keeps_the_centre_of_a_box_of_another_shape():
    found, image = Detections([[100, 100, 160, 200]], [1]), Path("test-3.png")
    assert UiucWriter([image], True).image(image, found) == "3: (130,80)\n"
    assert UiucWriter([image], False).image(image, found) == "3: (138,100,60)\n"


@pytest.mark.parametrize("names", [["street.png"], ["a/test-1.png", "b/test-1.png"]])
def test_uiuc_refuses_names_that_it_cannot_hold(names):
    with pytest.raises(PartlibError, match=r"png: the uiuc format"):
        UiucWriter([Path(name) for name in names], True)


@pytest.mark.parametrize(
    "name", ["=1+1.png", "+a.png", "-a.png", "@a.png", "a;=b.png", 'a, "é".png', "a\nb.png"]
)
def test_odd_names_stay_text_and_still_pair(name):
    assert counts(truth_of("other.png", name), name) == [0, 1]
    for separator in ",;":
        with Path("found.csv").open(newline="", encoding="utf-8") as file:
            cells = [cell for row in csv.reader(file, delimiter=separator) for cell in row]
        assert not any(cell.startswith(tuple("=+-@")) for cell in cells)


def test_paths_pair_from_the_file_or_from_the_working_directory():
    truth = truth_of("a/x.png", "b/x.png")
    assert counts(truth, "b/x.png", path="out/redirected.csv") == [0, 1]
    assert counts(truth, Path("a/x.png").resolve(), "b/../a/x.png") == [2, 0]
    write("out/found.csv", CsvWriter(Path("out")), ["b/x.png"], [ONE])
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
        writer = CocoWriter(Path(), [Path(name) for name in names])
        results = json.loads(Path(write("f.json", writer, names, [ONE, ONE])).read_text())
        assert [each["image_id"] for each in results] == (ids or names)
