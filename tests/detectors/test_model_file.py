import json
import pickle

import numpy as np
import pytest

import partlib
from partlib import PartlibError
from partlib.detector import BUNDLED_MODEL
from partlib.methods import METHODS
from partlib.model_file import FORMAT_VERSION


def test_a_saved_model_finds_the_same(fitted, signs, tmp_path):
    fitted.save(tmp_path / "model")
    loaded, image = partlib.load_model(tmp_path / "model"), signs[1][1].image
    before, after = fitted.detect(image, threshold=0), loaded.detect(image, threshold=0)
    assert np.array_equal(before.xyxy, after.xyxy)
    assert np.array_equal(before.scores, after.scores)
    assert (loaded.threshold_, vars(loaded.validation_)) == (
        fitted.threshold_,
        vars(fitted.validation_),
    )


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
@pytest.mark.parametrize("method", ["cascade", "parts", "ica", "fusion"])
def test_released_models_still_open_and_find_the_same(released, version, method):
    assert method in METHODS
    detector = partlib.load_model(released / f"{method}-{version}.npz")
    found = detector.detect(partlib.read_image(released / "probe.png"))
    expected = json.loads((released / "found.json").read_text())[f"{method}-{version}"]
    assert len(expected) > 0
    assert np.column_stack([found.xyxy, found.scores]) == pytest.approx(
        np.array(expected), abs=1e-3
    )


def with_header(path, change):
    with np.load(BUNDLED_MODEL) as model:
        arrays = dict(model)
    header = json.loads(arrays["partlib_model"].tobytes())
    change(header)
    np.savez(path, **arrays | {"partlib_model": np.frombuffer(json.dumps(header).encode(), "u1")})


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
        (lambda path: with_header(path, lambda h: h["model"]["fields"].pop("threshold_")), "not a"),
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
