"""Every format, as people save it, gives the same labels or names the cause."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from partlib import PartlibError, read_labels

EXPECTED = {"a.png": [[10, 20, 50, 60], [-5, 0, 30.5, 40]], "b é.png": []}
HEADER = "image,x0,y0,x1,y1,label\n"
ROWS = "images/a.png,10,20,50,60,sign\nimages/a.png,-5,0,30.5,40,sign\nimages/b é.png,,,,,\n"
CSV = HEADER + ROWS
YOLO = "0 0.15 0.4 0.2 0.4\n0 0.06375 0.2 0.1775 0.4\n"


@pytest.fixture(autouse=True)
def _images(tmp_path, monkeypatch):
    (tmp_path / "set").mkdir()
    monkeypatch.chdir(tmp_path)
    put_images("images")


def put_images(folder):
    for name in EXPECTED:
        Image.new("L", (200, 100)).save(put(f"{folder}/{name}", ""))


def move_images(folder):
    Path("set/images").rename("elsewhere")
    put_images(folder)


def put(name, text):
    path = Path("set", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def contents(source, label=None):
    labels = read_labels(source, label)
    assert all(image.is_file() for image in labels.images)
    return {i.name: boxes.tolist() for i, boxes in zip(labels.images, labels.boxes, strict=True)}


def voc(name, *objects):
    sides = ("xmin", "ymin", "xmax", "ymax")
    text = f"<annotation><filename>{name}</filename>"
    for box, extra in objects:
        corners = "".join(f"<{s}>{value}</{s}>" for s, value in zip(sides, box, strict=True))
        text += f"<object><name>sign</name>{extra}<bndbox>{corners}</bndbox></object>"
    return text + "</annotation>"


def coco(*extra, prefix=""):
    boxes = [{"bbox": [10, 20, 40, 40]}, {"bbox": [-5, 0, 35.5, 40], "iscrowd": 0}, *extra]
    return json.dumps(
        {
            "images": [{"id": 7 + i, "file_name": prefix + n} for i, n in enumerate(EXPECTED)],
            "annotations": [{"image_id": 7, "category_id": 3, **box} for box in boxes],
            "categories": [{"id": 3, "name": "sign"}, {"id": 4, "name": "car"}],
        }
    )


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        ROWS,
        *[text.replace(",", separator) for separator in ";\t|" for text in (CSV, ROWS)],
        *[text.replace(",", ";").replace("30.5", "30,5") for text in (CSV, ROWS)],
        *["\ufeff" + text.replace("\n", end) for end in ("\r\n", "\r") for text in (CSV, ROWS)],
        HEADER.upper() + ROWS.replace("sign", "Sign", 1),
        "My signs, March\n\n,,,,,\n" + CSV.replace("\n", "\n\n,,,,,\n"),
        "sep=;\n" + CSV.replace(",", ";"),
        CSV.replace(",", " , "),
        CSV.replace("/", "\\"),
        CSV.replace("images/a", "./images/../images/a", 1),
        CSV.replace(",,,,,", ""),
        CSV.replace("\n", ",,\n"),
        CSV.replace(",label", "").replace(",sign", ""),
        CSV.replace("10,", "1e1,").replace("30.5", '"30,5"'),
        CSV + HEADER,
        CSV.replace("sign", "ｓｉｇｎ", 1),
        "File Name,X min,Y min,X max,Y max,Class\n" + ROWS,
        "image_path,x1,y1,x2,y2,category\n" + ROWS,
        CSV + "images/a.png,5,5,5,30,slip\n",
        "filename,width,height,class,xmin,ymin,xmax,ymax\na.png,200,100,sign,10,20,50,60\n"
        "a.png,200,100,sign,-5,0,30.5,40\nb é.png,200,100,,,,,\n",
        "image,x0,y0,x1,y1,width,height\na.png,10,20,50,60,40,40\n"
        "a.png,-5,0,30.5,40,35.5,40\nb é.png",
        "".join(",".join(["9", *row.split(",")[::-1]]) + "\n" for row in CSV.splitlines()),
    ],
)
def test_csv(text):
    assert contents(put("labels.csv", text)) == EXPECTED


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (HEADER, "no boxes"),
        (CSV.encode("utf-16"), "UTF-8"),
        (CSV.encode("cp1252"), "UTF-8"),
        (CSV.replace("x1,y1", "width,height"), "expected the header"),
        (CSV.replace("label", "x0"), "two columns"),
        (CSV.replace("20", "twenty"), "line 2: y0 must be a number"),
        (CSV.replace("20", "nan"), "line 2: y0 must be a number"),
        (CSV.replace("20", ""), "line 2: y0 is missing"),
        (CSV.replace("50", '"1,050"'), "line 2.*thousands"),
        (CSV.replace("30.5", "30,5"), "line 3: more than 6 columns"),
        (CSV.replace("60", "5"), "line 2.*no area"),
        (CSV.replace("images/a.png", "", 1), "line 2.*not an image's name"),
        (CSV + "Total,5,20,80,100,\n", "line 5.*not an image's name"),
        (CSV + "a.png;1;2;3;4\n", "line 5.*not separated"),
        (CSV.replace("sign", "", 1), "line 2: the box has no class"),
        ('{"images": [', "not valid JSON"),
        ('{"images": []}', "'annotations' is missing"),
        ('{"images": [1]}', "wrong type"),
        ("[]", "truth comes first"),
        (coco({"bbox": [1, 2, 3]}), "annotation 3: bbox"),
        (coco({"bbox": [1, 2, 3, 4], "image_id": 1}), "no image has the id 1"),
        ("<dataset><images>", "not valid XML"),
        ("<html/>", "neither imglab"),
        ("0: (1,2)\n1: (3,4", "line 2: expected"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(text, cause):
    with pytest.raises(PartlibError, match=rf"labels\.txt.*{cause}"):
        read_labels(put("labels.txt", text))


@pytest.mark.parametrize(
    ("name", "prefix"),
    [
        ("a.json", "images\\"),
        ("a.json", ""),
        ("annotations/a.json", ""),
        ("a.json", "..\\..\\upload\\2\\"),
        ("a.json", "/data/images/"),
    ],
)
def test_coco(name, prefix):
    path = put(name, "\ufeff" + coco({"bbox": [1, 2, 3, 4], "iscrowd": 1}, prefix=prefix))
    assert contents(path) == EXPECTED
    assert read_labels(path).ignored[0].tolist() == [[1, 2, 4, 6]]


def test_coco_finds_the_folder_of_its_split():
    move_images("val2017")
    assert contents(put("annotations/instances_val2017.json", coco())) == EXPECTED


def test_coco_says_where_to_put_images_that_it_cannot_find():
    move_images("holiday")
    with pytest.raises(PartlibError, match=r"a\.png is missing.*in a folder named images"):
        read_labels(put("annotations/a.json", coco())).scenes()


def test_choosing_a_class():
    path = put("a.json", coco({"bbox": [1, 2, 3, 4], "category_id": 4, "image_id": 8}))
    assert contents(path, "SIGN") == contents(path, "3") == EXPECTED
    assert contents(path, "car") == {"a.png": [], "b é.png": [[1, 2, 4, 6]]}
    with pytest.raises(PartlibError, match="class 'bus'; the classes are 'car', 'sign'"):
        read_labels(path, "bus")


def test_imglab():
    text = """<?xml version='1.0' encoding='ISO-8859-1'?><dataset><images>
        <image file='images\\a.png'>
          <box top='20' left='10' width='40' height='40'><label>sign</label></box>
          <box top='0' left='-5' width='35.5' height='40'><label>sign</label></box>
          <box top='2' left='1' width='3' height='4' ignore='1'/>
        </image><image file='images/b é.png'/></images></dataset>"""
    path = put("a.xml", text.encode("latin-1"))
    assert contents(path) == EXPECTED
    assert read_labels(path).ignored[0].tolist() == [[1, 2, 4, 6]]


@pytest.mark.parametrize(
    ("images", "labels", "source"),
    [
        ("JPEGImages", "Annotations", "set"),
        ("JPEGImages", "Annotations", "set/Annotations"),
        ("JPEGImages/site/day", "Annotations/site/day", "set"),
        (".", ".", "set"),
        (".", "annotations", "set"),
        ("images/train", "annotations/train", "set/annotations/train"),
    ],
)
def test_voc(images, labels, source):
    move_images(images)
    part = "<part><name>pole</name><bndbox><xmin>1</xmin></bndbox></part>"
    hard = (2, 3, 4, 6), "<difficult>1</difficult>"
    put(
        f"{labels}/a.xml", voc("stale.png", ((11, 21, 50, 60), part), ((-4, 1, 30.5, 40), ""), hard)
    )
    put(f"{labels}/b2.XML", voc("C:\\photos\\b é.png"))
    assert contents(source) == EXPECTED
    assert read_labels(source).ignored[0].tolist() == [[1, 2, 4, 6]]


@pytest.mark.parametrize(
    ("images", "labels", "source"),
    [
        ("images", "labels", "set"),
        ("images", "labels", "set/labels"),
        (".", ".", "set"),
        ("images/train", "labels/train", "set"),
        ("images/train", "labels/train", "set/images/train"),
        ("train/images", "train/labels", "set/train"),
        ("images/val/night", "labels/val/night", "set/images/val/night"),
        (".", "labels", "set"),
    ],
)
@pytest.mark.parametrize(
    "names",
    [
        ("classes.txt", "sign\r\nno\r\n"),
        ("data.yaml", "names: [sign, no]"),
        ("signs8.yaml", "path: .\nnames: [sign, no]"),
        ("data.yaml", "names:\n  0: sign\n  1: no"),
    ],
)
def test_yolo(images, labels, source, names):
    move_images(images)
    put(f"{labels}/a.txt", "\ufeff" + YOLO + "\r\n1 .5 .5 .1 .1")
    put("README.txt", "Signs along the road.")
    put("settings.yaml", "epochs: 3")
    put(*names)
    assert contents(source, "sign") == contents(source, "0") == EXPECTED
    put(f"{labels}/b é.txt", "")
    assert contents(source, "no") == {"a.png": [[90, 45, 110, 55]], "b é.png": []}


def test_yolo_shares_are_of_the_upright_picture():
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("L", (100, 200)).save("set/images/a.png", exif=exif)
    put("labels/a.txt", YOLO)
    assert contents("set") == EXPECTED


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a", "0 30 40 40 40", "not pixels"),
        ("a", "0 .1 .1 .2", "expected class x y"),
        ("gone", YOLO, "image.*is missing"),
    ],
)
def test_bad_yolo(name, text, cause):
    put(f"labels/{name}.txt", text)
    with pytest.raises(PartlibError, match=rf"{name}\.txt.*{cause}"):
        read_labels("set")


def test_a_folder_without_labels_points_to_its_label_file():
    put("boxes.csv", CSV)
    with pytest.raises(PartlibError, match=r"no Pascal VOC or YOLO.*boxes\.csv"):
        read_labels("set")


@pytest.mark.parametrize("text", [YOLO, voc("a", ((11, 21, 50, 60), ""), ((-4, 1, 30.5, 40), ""))])
def test_a_raw_file_beside_its_picture_is_passed_over(text):
    put("images/a.CR2", "raw")
    put("images/a.txt" if text == YOLO else "images/a.xml", text)
    found = contents("set")
    assert found["a.png"] == EXPECTED["a.png"]
    assert "a.CR2" not in found


def test_scenes_are_read_when_indexed():
    scenes = read_labels(put("labels.csv", CSV)).scenes()
    Image.new("L", (200, 100), 7).save("set/images/a.png")
    assert [scene.image.max() for scene in scenes] == [7, 0]
    np.testing.assert_array_equal(scenes[:1][0].boxes, EXPECTED["a.png"])


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("images/a.png,,,,", "no boxes"),
        (ROWS + "gone.png,,,,", r"gone\.png is missing"),
        ("images/a.png,.1,.1,.5,.5", "in pixels"),
        ("images/a.png,10,110,50,150", r"wholly outside.*a\.png"),
    ],
)
def test_labels_that_cannot_be_learned_from(rows, cause):
    labels = read_labels(put("labels.csv", HEADER + rows))
    with pytest.raises(PartlibError, match=rf"labels\.csv.*{cause}"):
        list(labels.scenes())


def test_a_huge_file_is_refused_unread(monkeypatch):
    monkeypatch.setattr("partlib.io.listing.MAX_FILE_BYTES", 10)
    with pytest.raises(PartlibError, match="past the limit"):
        read_labels(put("labels.csv", CSV))


def test_the_face_sets(shared):
    dlib = read_labels(shared / "data/dlib-faces/training.xml")
    caltech = read_labels(shared / "data/caltech-faces/boxes.csv")
    assert (len(dlib.scenes()), dlib.boxes[0][0].tolist()) == (4, [194, 90, 231, 127])
    assert (len(caltech.scenes()), caltech.label) == (435, "face")


def labelme(name, *shapes, size=(200, 100)):
    shapes = [
        {"label": "sign", "shape_type": kind, "points": p, "group_id": g} for kind, p, g in shapes
    ]
    return json.dumps(
        {"shapes": shapes, "imagePath": name, "imageWidth": size[0], "imageHeight": size[1]}
    )


@pytest.mark.parametrize(
    "first",
    [
        [("rectangle", [[50, 60], [10, 20]], None)],
        [("polygon", [[10, 30], [30, 20], [50, 60]], None), ("line", [[0, 0], [9, 9]], None)],
        [("circle", [[30, 40], [42, 56]], None)],
        [("rectangle", [[10, 20], [20, 30]], 1), ("rectangle", [[40, 50], [50, 60]], 1)],
    ],
)
def test_labelme(first):
    second = "rectangle", [[-5, 0], [30.5, 40]], None
    put("drawn/a.json", labelme("..\\images\\a.png", *first, second))
    put("drawn/b.json", labelme("../images/b é.png"))
    put("drawn/settings.json", "{}")
    assert contents("set") == contents("set/drawn") == EXPECTED


@pytest.mark.parametrize(
    ("line", "settings"),
    [
        ("0 .15 .4 .2 .4 .83", ""),
        ("0 .05 .2 .25 .3 .1 .6", ""),
        ("0 .05 .2 .25 .2 .25 .6 .05 .6 .83", ""),
        ("0 .15 .4 .2 .4\n0 0.15 0.40 0.2 0.4", ""),
        ("0 .15 .4 .2 .4 .9 .9 2 .1 .1 1", "kpt_shape: [2, 3]"),
    ],
)
def test_yolo_rows_of_every_kind_give_their_box(line, settings):
    put("labels/a.txt", line)
    put("data.yaml", f"names: [sign]\n{settings}")
    assert contents("set")["a.png"] == [[10, 20, 50, 60]]


@pytest.mark.parametrize("folders", [("images", "labels"), (".", ".")])
def test_strays_neither_join_a_yolo_set_nor_decide_its_format(folders):
    move_images(folders[0])
    put(f"{folders[1]}/a.txt", YOLO)
    put(f"{folders[1]}/b é.txt", "")
    for folder in ("runs/detect/predict", "docs"):
        put_images(folder)
    put("runs/detect/predict/labels/a.txt", YOLO)
    put("docs/broken.xml", "<annota")
    put(f"{folders[0]}/a.xml", voc("a.png", ((1, 1, 9, 9), "")))
    assert contents("set") == EXPECTED
    assert len(read_labels("set").images) == 2


def test_strays_neither_join_a_voc_set_nor_decide_its_format():
    put("Annotations/a.xml", voc("a.png", ((11, 21, 50, 60), ""), ((-4, 1, 30.5, 40), "")))
    put("Annotations/b é.xml", voc("b é.png"))
    put("backup/old.xml", voc("old.png", ((1, 1, 9, 9), "")))
    put("images/a.txt", "0 .5 .5 .1 .1")
    assert contents("set") == EXPECTED
    put("Annotations/copy of a.xml", voc("a.png"))
    with pytest.raises(PartlibError, match=r"copy of a\.xml: another label file describes a\.png"):
        read_labels("set")


def test_an_emptied_label_file_is_not_taken_for_a_stray():
    put("Annotations/a.xml", voc("a.png", ((1, 1, 9, 9), "")))
    put("Annotations/settings.xml", "<settings/>")
    assert list(contents("set")) == ["a.png"]
    put("Annotations/b é.xml", "")
    with pytest.raises(PartlibError, match=r"b é\.xml: the file is empty"):
        read_labels("set")


def test_two_paths_of_another_computer_never_become_one_image():
    with pytest.raises(PartlibError, match=r"both /day/a\.png and /night/a\.png"):
        read_labels(put("labels.csv", "/day/a.png,1,2,3,4\n/night/a.png,1,2,3,4"))


@pytest.mark.parametrize(("size", "cause"), [((400, 200), "resized"), ((100, 200), "turned")])
@pytest.mark.parametrize(
    "text",
    [
        "filename,width,height,xmin,ymin,xmax,ymax\na.png,WIDE,HIGH,1,2,3,4",
        coco().replace('"id": 7,', '"id": 7, "width": WIDE, "height": HIGH,'),
        voc("a.png").replace("<f", "<size><width>WIDE</width><height>HIGH</height></size><f"),
        "<dataset><image file='a.png' width='WIDE' height='HIGH'/></dataset>",
        labelme("a.png", size=("WIDE", "HIGH")),
    ],
)
def test_a_stated_size_must_be_the_pictures(text, size, cause):
    def stating(width, height):
        return put("a.labels", text.replace("WIDE", str(width)).replace("HIGH", str(height)))

    assert contents(stating(200, 100)) == contents(stating(0, 0))
    with pytest.raises(PartlibError, match=rf"a\.png is 200 x 100.*{size[0]} x {size[1]}.*{cause}"):
        read_labels(stating(*size))


def test_a_turned_box_gives_the_box_around_it():
    turned = {"bbox": [50, 60, 100, 40], "attributes": {"rotation": 90}}
    assert contents(put("a.json", coco(turned)))["a.png"][2] == [80, 30, 120, 130]
    extra = (
        "<attributes><attribute><name>rotation</name><value>270</value></attribute></attributes>"
    )
    path = put("a.xml", voc("a.png", ((51, 61, 150, 100), extra)))
    assert contents(path) == {"a.png": [[80, 30, 120, 130]]}


@pytest.mark.parametrize(
    ("encoding", "name"), [("gb2312", "猫"), ("shift_jis", "車"), ("utf-16", "é")]
)
def test_xml_is_in_the_encoding_that_it_declares(encoding, name):
    text = f'<?xml version="1.0" encoding="{encoding}"?>' + voc("a.png", ((1, 1, 9, 9), ""))
    put("images/a.xml", text.replace("sign", name).encode(encoding))
    assert read_labels("set").label == name


def test_imglab_writes_a_names_own_bytes():
    text = "<?xml version='1.0' encoding='ISO-8859-1'?>"
    text += "<dataset><image file='ß&b &amp;.png'/></dataset>"
    assert read_labels(put("a.xml", text)).images[0].name == "ß&b &.png"


def test_several_classes_are_kept_chosen_or_merged():
    path = put("labels.csv", CSV + "images/a.png,1,2,3,4,car\nimages/a.png,5,6,7,8,bus\n")
    assert len(read_labels(path, merge=True).boxes[0]) == 4
    merged = read_labels(path, ["sign", "BUS"], merge=True)
    assert (merged.label, len(merged.boxes[0])) == ("sign+bus", 3)
    assert merged.scenes()[0].labels.tolist() == ["sign+bus"] * 3
    assert read_labels(path, ["sign", "BUS"]).labels[0].tolist() == ["sign", "sign", "bus"]
    every = read_labels(put("labels.csv", path.read_text("utf-8").replace("sign", "Sign", 1)))
    assert (every.label, every.classes) == ("", ["bus", "car", "sign"])
    assert [scene.labels.tolist() for scene in every.scenes()] == [
        ["sign", "sign", "car", "bus"],
        [],
    ]


def test_a_class_may_be_a_number_and_must_have_boxes():
    path = put("a.json", coco())
    assert read_labels(path, 3).label == "sign"
    with pytest.raises(PartlibError, match="no boxes of the class 'car'"):
        read_labels(path, "car")


def test_a_class_is_named_where_a_table_has_its_number_too():
    path = put("a.csv", "xmin,ymin,xmax,ymax,class,name,file\n1,2,3,4,7,sign,a.png")
    assert read_labels(path).label == "sign"


@pytest.mark.parametrize(
    ("source", "options", "images", "objects"),
    [
        ("bccd", {"label": "WBC"}, 292, 301),
        ("bccd", {"label": "RBC", "split": "test"}, 72, 805),
        ("bccd", {"split": "test"}, 72, 945),
        ("chess", {"merge": True, "split": "val"}, 58, 386),
        ("raccoon/data/train_labels.csv", {}, 160, 173),
    ],
)
def test_sets_as_published(shared, source, options, images, objects):
    labels = read_labels(shared / "data" / source, **options)
    assert (len(labels.scenes()), sum(map(len, labels.boxes))) == (images, objects)
