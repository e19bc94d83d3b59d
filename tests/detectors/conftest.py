from functools import cache
from pathlib import Path

import pytest

import partlib
from partlib.methods import METHODS


@pytest.fixture(scope="session")
def signs(_made_up_files):
    """Training and test scenes."""
    names = "labels.csv", "test.csv"
    return [list(partlib.read_labels(_made_up_files / name).scenes()) for name in names]


@pytest.fixture(scope="session")
def released():
    """Models that released versions saved, each with what it then found in `probe.png`."""
    return Path(__file__).with_name("released")


@pytest.fixture(scope="session")
def train_once(signs):
    @cache  # pytest itself would keep only one parameter's value at a time
    def train(method):
        mirror = None if method == "cascade" else False  # halves the slow methods' work
        return partlib.Detector(method=method, mirror=mirror).fit_scenes(signs[0])

    return train


@pytest.fixture(scope="session", params=METHODS)
def fitted(request, train_once):
    """A detector of each method, trained on the made-up signs."""
    return train_once(request.param)
