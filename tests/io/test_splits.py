"""A data set's splits are respected, however it declares them."""

import json
from pathlib import Path

import pytest
from PIL import Image

from partlib import PartlibError, read_labels

SPLITS = {"train": [0, 1, 2], "val": [3, 4], "test": [5]}
BOX = "<bndbox><xmin>11</xmin><ymin>11</ymin><xmax>30</xmax><ymax>30</ymax></bndbox>"
TEXTS = {
    ".txt": "0 .5 .5 .5 .5",
    ".xml": f"<annotation><object>{BOX}</object></annotation>",
    ".json": json.dumps({"shapes": [{"label": "", "points": [[10, 10], [30, 30]]}]}),
}


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def put(name, text=""):
    path = Path("set", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def lay_out(images, labels):
    """Each pattern has `{s}` for the split. Returns the path of each numbered image."""
    paths = {}
    for split, numbers in SPLITS.items():
        for number in numbers:
            paths[number] = put(f"{images.format(s=split)}/{number}.png")
            Image.new("L", (40, 40), number).save(paths[number])
            if labels:
                put(labels.format(s=split).replace("*", str(number)), TEXTS[Path(labels).suffix])
    return paths


def voc():
    for split, numbers in {**SPLITS, "sign_test": ["5 -1"]}.items():
        put(f"ImageSets/Main/{split}.txt", "\r\n".join(map(str, numbers)))
    return lay_out("JPEGImages", "Annotations/*.xml")


def yaml_of(entry, images, labels, extra=""):
    put(
        "data.yaml",
        extra + "names: [sign]\n" + "".join(f"{s}: {entry.format(s=s)}\n" for s in SPLITS),
    )
    return lay_out(images, labels)


def yaml_of_lists():
    for split, numbers in SPLITS.items():
        put(f"{split}.txt", "".join(f"./images/{number}.png\n" for number in numbers))
    return yaml_of("{s}.txt", "images", "labels/*.txt")


def coco():
    for split, numbers in SPLITS.items():
        images = [{"id": index, "file_name": f"{n}.png"} for index, n in enumerate(numbers)]
        boxes = [{"image_id": image["id"], "bbox": [10, 10, 20, 20]} for image in images]
        put(f"{split}/_annotations.coco.json", json.dumps({"images": images, "annotations": boxes}))
    return lay_out("{s}", None)


LAYOUTS = {
    "voc": voc,
    "coco": coco,
    "yaml": lambda: yaml_of("[images/{s}17]", "images/{s}17", "labels/{s}17/*.txt", "path: ../x\n"),
    "roboflow": lambda: yaml_of("../{s}/images", "{s}/images", "{s}/labels/*.txt"),
    "moved": lambda: yaml_of("/content/set/images/{s}", "images/{s}", "labels/{s}/*.txt"),
    "lists": yaml_of_lists,
    "yolo folders": lambda: lay_out("images/{s}", "labels/{s}/*.txt"),
    "voc folders": lambda: lay_out("images/{s}", "annotations/{s}/*.xml"),
    "labelme folders": lambda: lay_out("{s}", "{s}/*.json"),
}


def numbers_in(source="set", **options):
    return [int(image.stem) for image in read_labels(source, **options).images]


@pytest.fixture
def evaluate(partlib_command):
    def run(images, *options, status=0):
        rows = "".join(f"{image},10,10,30,30,0.9\n" for image in images)
        text = "image,x0,y0,x1,y1,score\n" + rows
        result = partlib_command(
            "evaluate", "set", "-", "--json", *options, input=text, status=status
        )
        if status:
            return result.stderr
        return tuple(json.loads(result.stdout)[key] for key in ("split", "objects", "correct"))

    return run


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout(layout, evaluate):
    paths = LAYOUTS[layout]()
    assert numbers_in() == SPLITS["train"]
    assert numbers_in(split="valid") == SPLITS["val"]
    assert evaluate([paths[3]]) == ("val", 2, 1)
    assert evaluate(["5.png"]) == ("test", 1, 1)
    assert "choose one with --split" in evaluate(paths.values(), status=1)
    assert "choose one with --split" in evaluate([], status=1)
    assert evaluate(paths.values(), "--split", "val") == ("val", 2, 2)
    assert "cannot pair" in evaluate([paths[0]], "--split", "val", status=1)
    assert "cannot pair 9.png" in evaluate([paths[3], "9.png"], "--split", "val", status=1)


def test_trainval_is_for_training_and_the_smallest_split_for_scoring(evaluate):
    paths = voc()
    put("ImageSets/Main/trainval.txt", "0\n1\n2\n3\n4\n")
    assert numbers_in() == numbers_in("set/Annotations") == [0, 1, 2, 3, 4]
    assert evaluate([paths[3]]) == ("val", 2, 1)
    assert evaluate([paths[0], paths[3]]) == ("trainval", 5, 2)
    with pytest.raises(PartlibError, match=r"no split 'dev'.*: test, train, trainval, val$"):
        read_labels("set", split="dev")


def test_the_folder_around_a_data_set_does_not_hide_its_splits():
    voc()
    with pytest.raises(PartlibError, match="give its folder, set"):
        read_labels(".")


def test_test_images_are_never_the_default_for_training():
    voc()
    Path("set/ImageSets/Main/train.txt").unlink()
    with pytest.raises(PartlibError, match="choose a split"):
        read_labels("set")


def test_ids_that_fit_several_splits_are_not_guessed(partlib_command):
    coco()
    results = json.dumps([{"image_id": 1, "bbox": [10, 10, 20, 20], "score": 1}])
    assert (
        "several splits" in partlib_command("evaluate", "set", "-", input=results, status=1).stderr
    )


def test_a_declared_split_that_is_missing_spoils_no_other(evaluate):
    paths = LAYOUTS["roboflow"]()
    Path("set/test").rename("gone")
    assert numbers_in("set/data.yaml") == SPLITS["train"]
    assert evaluate([paths[3]]) == ("val", 2, 1)
    with pytest.raises(PartlibError, match="test/images is missing"):
        read_labels("set", split="test")


def test_a_model_is_run_on_the_test_split_that_has_labels(partlib_command, sign_model):
    coco()
    assert "split test: 1 image" in partlib_command("evaluate", "set", sign_model).stderr
    Path("set/test/_annotations.coco.json").unlink()
    assert "split val: 2 images" in partlib_command("evaluate", "set", sign_model).stderr
    partlib_command("detect", "set", "--split", "test")


@pytest.mark.parametrize("layout", ["voc", "coco", "roboflow"])
def test_detect_searches_one_split(partlib_command, layout):
    paths = LAYOUTS[layout]()
    partlib_command("detect", "set", "--split", "val", "--draw", "drawn")
    assert {path.name for path in Path("drawn").rglob("*.png")} == {paths[3].name, paths[4].name}


def test_detect_never_writes_over_the_labels(partlib_command):
    coco()
    labels = "set/val/_annotations.coco.json"
    for source in [labels], ["set", "--split", "val"]:
        assert "overwrite" in partlib_command("detect", *source, "-o", labels, status=1).stderr
