"""The contributors' page is right that a classifier takes one file and one registration."""

import re

import numpy as np

import partlib.classifiers
from partlib import Detector, load_model
from partlib.methods import METHODS


def test_example_classifier_trains_saves_and_detects(tmp_path, monkeypatch, pytestconfig):
    page = (pytestconfig.rootpath / "book/contributing.md").read_text(encoding="utf-8")
    (tmp_path / "template.py").write_text(re.search("```python\n(.*?)```", page, re.DOTALL)[1])
    folders = [*partlib.classifiers.__path__, str(tmp_path)]
    monkeypatch.setattr(partlib.classifiers, "__path__", folders)
    monkeypatch.setitem(METHODS, *re.search('add `"(.*?)": "(.*?)"`', page).groups())

    random = np.random.default_rng(0)
    thing = random.integers(0, 256, (30, 40), dtype=np.uint8)
    negatives = random.integers(0, 256, (40, 30, 40), dtype=np.uint8)
    image = random.integers(0, 256, (60, 90), dtype=np.uint8)
    image[10:40, 25:65] = thing
    Detector(method="template").fit([thing] * 40, negatives).save(tmp_path / "model.npz")
    found = load_model(tmp_path / "model.npz").detect(image, widths=(40, 40), threshold=0)
    assert found.xyxy[0].tolist() == [25, 10, 65, 40]
