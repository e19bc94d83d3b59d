import json
import pickle
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import partlib
from partlib import Detector, PartlibError, parts
from partlib.detector import BUNDLED_MODEL

RELEASED = sorted(json.loads((Path(__file__).parent / "released/found.json").read_text()))
NEWEST = {name.split("-")[0]: name for name in RELEASED}


def found_by_a_new_process(model, image):
    code = f"import partlib; print(partlib.load_model({model!r}).detect({image!r}).to_dict())"
    return subprocess.check_output([sys.executable, "-c", code], text=True).strip()


def test_a_saved_model_finds_the_same_in_a_new_process(fitted, user_folder):
    fitted.save("model")
    found, loaded = fitted.detect("street.jpg"), partlib.load_model("model")
    assert len(found) > 0
    assert found_by_a_new_process("model", "street.jpg") == str(found.to_dict())
    assert vars(loaded.validation_) == vars(fitted.validation_)


@pytest.mark.parametrize("kind", [parts.PixelClassifier, parts.NeighbourClassifier])
def test_so_does_a_saved_baseline(kind, user_folder):
    detector = Detector(method=kind(), threshold=0).fit("crops/positives", "crops/negatives")
    detector.save("model.npz")
    found = detector.detect("crops/positives/0-0.png")
    assert len(found) > 0
    assert found_by_a_new_process("model.npz", "crops/positives/0-0.png") == str(found.to_dict())


def test_a_users_class_of_the_same_name_is_neither_loaded_nor_saved(released, tmp_path):
    @dataclass(kw_only=True, eq=False)
    class Snow(parts.Snow):
        pass

    detector = partlib.load_model(released / "parts-1.npz")
    assert type(detector.classifier_.snow_) is parts.Snow
    detector.classifier_.snow_ = Snow()
    with pytest.raises(PartlibError, match="your own Snow; use pickle"):
        detector.save(tmp_path / "model.npz")


def test_an_untrained_detector_is_not_saved(tmp_path):
    with pytest.raises(PartlibError, match="not trained"):
        Detector().save(tmp_path / "model.npz")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", RELEASED)
def test_released_models_still_open_and_find_the_same(released, name):
    detector = partlib.load_model(released / f"{name}.npz")
    found = detector.detect(partlib.read_image(released / "probe.png"))
    expected = json.loads((released / "found.json").read_text())[name]
    assert len(expected) > 0
    assert np.column_stack([found.xyxy, found.scores]) == pytest.approx(
        np.array(expected), abs=1e-3
    )


def unpack(path):
    with np.load(path) as model:
        arrays = dict(model)
    return json.loads(arrays.pop("partlib_model").tobytes()), arrays


def pack(path, header, arrays):
    np.savez(path, partlib_model=np.frombuffer(json.dumps(header).encode(), "u1"), **arrays)


def with_header(path, change):
    header, arrays = unpack(BUNDLED_MODEL)
    change(header)
    pack(path, header, arrays)


@pytest.mark.parametrize(
    ("version", "step", "count", "best"),
    [
        (1, "template", 5, [131.8148, 50.1692, 187.4537, 124.3545, 0.9386]),
        (1, "alignment", 5, [132.3652, 50.3457, 186.4517, 124.7146, 0.9386]),
        (1, "global", 4, [30.8824, 18.6653, 79.7689, 85.8842, 0.9665]),
        (1, "parts", 4, [30.8487, 18.6254, 79.7879, 85.9168, 0.9661]),
        (2, "template", 4, [131.7844, 50.1339, 187.4661, 124.3762, 0.9367]),
        (2, "alignment", 4, [132.2009, 50.3545, 186.3996, 124.8778, 0.9367]),
        (2, "global", 3, [30.6275, 18.2524, 79.914, 86.0215, 0.9641]),
        (2, "parts", 3, [30.6051, 18.2137, 79.9253, 86.0291, 0.9713]),
    ],
)
def test_each_step_of_an_older_cascade_finds_what_it_found(released, version, step, count, best):
    detector = partlib.load_model(released / f"cascade-{version}.npz")
    detector.classifier_.stop_after = step
    found = detector.detect(released / "probe.png", threshold=0)
    assert len(found) == count
    assert [*found.xyxy[0], found.scores[0]] == pytest.approx(best, abs=1e-3)


def test_so_does_an_older_cascade_with_a_quadratic_combiner(released, tmp_path):
    header, arrays = unpack(released / "cascade-2.npz")
    header["model"]["fields"]["classifier_"]["fields"]["combiner_"]["fields"]["degree"] = 2
    arrays["model.classifier_.combiner_.form_"] = np.array([[0, 1, 2], [0, 3, -4], [0, 0, 2]]) / 10
    pack(tmp_path / "model.npz", header, arrays)
    found = partlib.load_model(tmp_path / "model.npz").detect(released / "probe.png", threshold=0)
    assert found.scores == pytest.approx([0.8867, 0.8694, 0.4587], abs=1e-4)
    assert found.xyxy[0] == pytest.approx([30.4056, 18.036, 80.0563, 86.3057], abs=1e-3)


def is_refused(path, header, arrays):
    pack(path, header, arrays)
    try:
        partlib.load_model(path)
    except PartlibError:
        return True
    return False


@pytest.fixture(params=[*NEWEST.values(), "discs"])
def contents(request, released, tmp_path):
    """The header and the arrays of a model of each kind, as they are saved today."""
    if request.param == "discs":
        return unpack(request.getfixturevalue("discs") / "model.npz")
    partlib.load_model(released / f"{request.param}.npz").save(tmp_path / "sound.npz")
    return unpack(tmp_path / "sound.npz")


def test_every_spoilt_array_is_refused(contents, tmp_path):
    header, arrays = contents
    accepted = []
    for name, array in arrays.items():
        spoilt = {
            "text": array.astype("S1"),
            "half": np.ones_like(array, "f2"),
        }
        spoilt |= {"nan": array * np.nan, "empty": array[..., :0], "narrow": array[..., 1:]}
        spoilt |= {"deep": array[None], "scalar": array.sum(dtype=array.dtype)}
        if not name.endswith(("images_", "training_activations_")):  # any number of these will do
            spoilt |= {"short": array[1:], "long": np.concatenate([array, array])}
        for how, value in spoilt.items():
            if (value.size, value.shape, value.dtype) == (0, array.shape, array.dtype):
                continue  # a network without hidden units has an empty array
            if not is_refused(tmp_path / "bad.npz", header, arrays | {name: value}):
                accepted.append((name, how))
    assert not accepted, str(accepted)


def numbers_in(node):
    """The dictionary or list that holds each number of a fitted estimator, and its key there."""
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(value, dict | list) and key not in ("method", "members"):
            yield from numbers_in(value)
        elif type(value) in (int, float):
            yield node, key


def test_every_spoilt_number_is_refused_or_does_no_harm(contents, tmp_path, released):
    header, arrays = contents
    image, faults = partlib.read_image(released / "probe.png")[15:90, 25:85], []
    for node, key in numbers_in(header["model"]):
        sound = node[key]
        for node[key] in "1", [1, 1, 1], 0, -1:
            if not is_refused(tmp_path / "bad.npz", header, arrays):
                try:
                    assert isinstance(node[key], int)
                    partlib.load_model(tmp_path / "bad.npz").detect(image)
                except Exception as error:
                    faults.append((key, node[key], repr(error)[:40]))
        node[key] = sound
    assert not faults, str(faults)


@pytest.mark.parametrize(
    ("name", "array", "value"),
    [
        ("cascade-1", "scales_", 0),
        ("cascade-1", "weights_", 1e30),
        ("ica-1", "features_", 10**6),
        ("ica-1", "features_", -1),
        ("parts-1", "starts_", 0),
    ],
)
def test_values_that_training_cannot_give_are_refused(released, tmp_path, name, array, value):
    header, arrays = unpack(released / f"{name}.npz")
    arrays[next(key for key in arrays if key.endswith(array))][-1] = value
    assert is_refused(tmp_path / "bad.npz", header, arrays)


@pytest.mark.parametrize(
    "change",
    [
        {"channels_": 10},
        {"channels_": 99},
        {"margin_": 0},
        {"margin_": 9},
        {"window_": [400, 400]},
        {"classes_": []},
        {"classes_": ["a"]},
        {"classes_": ["a", "b", "c"]},
        {"classes_": [1, 2]},
        {"looks_": 10**9},
        {"reach_": 1e9},
        {"parts": 32},
        {"judge_": None},
    ],
    ids=str,
)
def test_a_cascade_whose_layout_does_not_fit_its_arrays_is_refused(discs, tmp_path, change):
    header, arrays = unpack(discs / "model.npz")
    header["model"]["fields"]["classifier_"]["fields"] |= change
    assert is_refused(tmp_path / "bad.npz", header, arrays)


def test_sizes_without_any_spread_are_refused(discs, tmp_path):
    header, arrays = unpack(discs / "model.npz")
    arrays["model.sizes_.spreads_"][-1] = 0
    assert is_refused(tmp_path / "bad.npz", header, arrays)


@pytest.mark.parametrize("change", [np.float64, np.asfortranarray], ids=["double", "by columns"])
def test_parts_stored_another_way_are_refused_or_find_the_same(discs, tmp_path, change):
    header, arrays = unpack(discs / "model.npz")
    arrays["model.classifier_.filters_"] = change(arrays["model.classifier_.filters_"])
    if not is_refused(tmp_path / "other.npz", header, arrays):
        models = map(partlib.load_model, [discs / "model.npz", tmp_path / "other.npz"])
        first, second = (model.detect(discs / "test-1.png").to_dict() for model in models)
        assert first == second


def flip_a_byte(path):
    data = bytearray(BUNDLED_MODEL.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.mkdir(), "cannot read"),
        (lambda path: path.write_bytes(b""), "cut off"),
        (lambda path: path.write_bytes(BUNDLED_MODEL.read_bytes()[:5000]), "cut off"),
        (flip_a_byte, "damaged"),
        (lambda path: path.write_bytes(pickle.dumps(print)), "not a partlib model"),
        (lambda path: np.savez(path, weights=np.ones(3)), "not a partlib model"),
        (lambda path: np.savez(path, partlib_model=np.array([print])), "not a partlib model"),
        (lambda path: with_header(path, lambda h: h.update(version=99)), "newer partlib"),
        (lambda path: with_header(path, lambda h: h["model"].update({"class": "Path"})), "'Path'"),
        (
            lambda path: with_header(path, lambda h: h["model"]["fields"].pop("classifier_")),
            "not a",
        ),
    ],
)
def test_a_bad_file_gets_one_line_that_names_it(tmp_path, spoil, message):
    spoil(tmp_path / "bad.npz")
    with pytest.raises(PartlibError, match=f"bad.npz: .*{message}"):
        partlib.load_model(tmp_path / "bad.npz")


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def disk_full(file, **_):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    (tmp_path / "cars.npz").write_text("old")
    monkeypatch.setattr(np, "savez_compressed", disk_full)
    with pytest.raises(PartlibError, match=r"cars\.npz: cannot write: No space"):
        partlib.load_model().save(tmp_path / "cars.npz")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
