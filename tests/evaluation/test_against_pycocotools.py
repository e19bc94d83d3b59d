import json
from pathlib import Path

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from partlib import Detections, evaluate, read_detections, read_labels
from partlib.evaluation import Overlap
from partlib.io.formats import coco_pieces


def write_made_up_set(rng, truth_path, found_path):
    """Crowded images, some with no objects or no detections, and some with crowd regions."""
    images = [Path(f"{number}.png") for number in range(1, 41)]
    annotations, results = [], []
    for number, image in enumerate(images, 1):
        count = rng.integers(0, 6)
        true = np.hstack([rng.uniform(0, 80, (count, 2)), rng.uniform(30, 70, (count, 2))])
        crowd = [[rng.uniform(0, 150), 60, 90, 90]] if number % 3 == 0 else []
        for index, box in enumerate([*true.tolist(), *crowd]):
            fields = {"id": len(annotations) + 1, "image_id": number, "category_id": 1}
            annotations.append({**fields, "bbox": box, "area": 1, "iscrowd": int(index >= count)})
        near = true.repeat(rng.integers(0, 3, count), axis=0)
        boxes = np.vstack([rng.normal(near, 4), rng.uniform(20, 120, (rng.integers(0, 3), 4))])
        boxes[:, 2:] += boxes[:, :2]
        results.append((image, Detections(boxes, rng.random(len(boxes)))))
    listed = [{"id": number, "file_name": image.name} for number, image in enumerate(images, 1)]
    data_set = {"info": {}, "images": listed, "annotations": annotations}
    truth_path.write_text(json.dumps({**data_set, "categories": [{"id": 1, "name": "thing"}]}))
    found_path.write_text("".join(coco_pieces(results, images, Path(), [""], None)) + "]")


@pytest.mark.parametrize("least", [0.3, 0.5, 0.75])
@pytest.mark.parametrize("seed", range(4))
def test_average_precision(tmp_path, seed, least):
    truth_path, found_path = tmp_path / "truth.json", tmp_path / "found.json"
    write_made_up_set(np.random.default_rng(seed), truth_path, found_path)
    reference = COCO(truth_path)
    theirs = COCOeval(reference, reference.loadRes(json.loads(found_path.read_text())), "bbox")
    theirs.params.iouThrs = np.array([least])
    theirs.evaluate()
    theirs.accumulate()
    expected = theirs.eval["precision"][0, :, 0, 0, -1].mean()

    truth = read_labels(truth_path)
    found = read_detections(found_path, truth)
    ours = evaluate(truth.boxes, found, Overlap(least), truth.ignored)
    assert 0.02 < expected < 0.9
    assert ours.at().recall == pytest.approx(theirs.eval["recall"][0, 0, 0, -1])
    assert ours.curve().average_precision == pytest.approx(expected, abs=1e-9)


def their_precisions(truth_path, found_path):
    """Each category's average precision at an IoU of 0.5; -1 if it has no objects."""
    reference = COCO(truth_path)
    theirs = COCOeval(reference, reference.loadRes(str(found_path)), "bbox")
    theirs.evaluate()
    theirs.accumulate()
    return theirs.eval["precision"][0, :, :, 0, -1].mean(axis=0)


@pytest.mark.parametrize("seed", range(3))
def test_several_classes(tmp_path, partlib_command, seed):
    rng, paths = np.random.default_rng(seed), (tmp_path / "truth.json", tmp_path / "found.json")
    write_made_up_set(rng, *paths)
    truth, found = (json.loads(path.read_text()) for path in paths)
    truth["categories"] = [{"id": n, "name": name} for n, name in enumerate(["a", "b", "unused"])]
    for entry in truth["annotations"]:
        entry["category_id"] = int(rng.integers(2))
    for entry in found:
        entry["category_id"] = int(rng.integers(3))
        del entry["model_label"], entry["file_name"]
    for path, document in zip(paths, (truth, found), strict=True):
        path.write_text(json.dumps(document))
    ours = json.loads(partlib_command("evaluate", *paths, "--json").stdout)
    expected = their_precisions(*paths)[:2]
    assert expected.min() > 0
    assert [each["average_precision"] for each in ours["classes"].values()] == pytest.approx(
        expected
    )
    assert ours["average_precision"] == pytest.approx(expected.mean())
    labels = read_labels(paths[0])
    result = evaluate(labels, read_detections(paths[1], labels))
    assert [result.classes[name].average_precision for name in "ab"] == pytest.approx(expected)
    assert result.average_precision == ours["average_precision"]


def test_a_model_of_several_classes(tmp_path, partlib_command, discs):
    """The truth has a class that the model lacks, and lacks one that it has."""
    labels, model = read_labels(discs / "test.csv"), discs / "model.npz"
    paths, ids = (tmp_path / "truth.json", tmp_path / "found.json"), {"blue": 1, "=red": 8}
    annotations = [
        {"image_id": n, "category_id": ids[name], "bbox": [x0 + 7 * n, y0, x1 - x0, y1 - y0]}
        for n, scene in enumerate(labels.scenes())
        for (x0, y0, x1, y1), name in zip(scene.boxes.tolist(), scene.labels, strict=True)
        if name in ids
    ]
    truth = {
        "info": {},
        "images": [{"id": n, "file_name": str(path)} for n, path in enumerate(labels.images)],
        "annotations": [
            {"id": n, "area": 1, "iscrowd": 0, **a} for n, a in enumerate(annotations, 1)
        ],
        "categories": [{"id": number, "name": name} for name, number in ids.items()],
    }
    paths[0].write_text(json.dumps(truth))
    options = "--model", model, "--threshold", 0, "--format", "coco", "-o", paths[1]
    partlib_command("detect", paths[0], *options)
    expected = dict(zip(ids, their_precisions(*paths), strict=True))
    assert expected["blue"] == 0 < expected["=red"] < 1
    for found in model, paths[1]:
        ours = json.loads(partlib_command("evaluate", paths[0], found, "--json").stdout)
        each = {name: measures["average_precision"] for name, measures in ours["classes"].items()}
        assert each == pytest.approx(expected)
        assert ours["average_precision"] == pytest.approx(expected["=red"] / 2)


def test_what_detect_writes_loads_against_the_users_truth(user_folder, partlib_command, sign_model):
    labels = read_labels("test.csv")
    ids = [f"photo {90 - number}" for number in range(len(labels.images))]
    images = [{"id": n, "file_name": str(path)} for n, path in zip(ids, labels.images, strict=True)]
    boxes = [(n, box) for n, each in zip(ids, labels.boxes, strict=True) for box in each.tolist()]
    fields = {"category_id": 7, "area": 1, "iscrowd": 0}
    annotations = [
        {"id": index, "image_id": n, "bbox": [x0 + 2 * index, y0, x1 - x0, y1 - y0], **fields}
        for index, (n, (x0, y0, x1, y1)) in enumerate(boxes, 1)
    ]
    categories = [{"id": 0, "name": "sign"}, {"id": 7, "name": "sign"}]
    truth = {"info": {}, "images": images, "annotations": annotations, "categories": categories}
    Path("truth.json").write_text(json.dumps(truth))
    options = "--model", sign_model, "--threshold", 0, "--format", "coco", "-o", "found.json"
    partlib_command("detect", "truth.json", *options)
    ours = json.loads(partlib_command("evaluate", "truth.json", "found.json", "--json").stdout)
    assert 0.2 < ours["average_precision"] < 1
    assert ours["average_precision"] == pytest.approx(
        their_precisions("truth.json", "found.json")[1]
    )
