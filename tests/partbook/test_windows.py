import numpy as np
import pandas as pd
import pytest

from partbook.experiments.bootstrap import image_weights
from partbook.experiments.runs import train
from partbook.experiments.windows import (
    separation,
    totals,
    training_windows,
    window_contents,
    window_mean,
)
from partlib.datasets.uiuc import single_scale


@pytest.fixture(scope="module")
def detector(database):
    return train("parts", [0])[0]


@pytest.fixture
def windows():
    rng = np.random.default_rng(0)
    highs = {"image": 6, "positive": 2, "accepted": 2, "activation": 5, "points": 9, "parts": 4}
    frame = pd.DataFrame({name: rng.integers(high, size=300) for name, high in highs.items()})
    return frame.astype({"positive": bool, "accepted": bool})


def test_counts_equal_looking_into_each_window(detector):
    classifier = detector.classifier_
    image = classifier.prepare(single_scale().images[0])
    boxes, contents = classifier.grid(image).boxes()[:, None], window_contents(classifier, image)
    places = {"points": classifier.points(image), "parts": classifier.find_parts(image)[:, :2]}
    for name, xy in places.items():
        holds_patch = ((xy - 6 >= boxes[..., :2]) & (xy + 7 <= boxes[..., 2:])).all(axis=2)
        np.testing.assert_array_equal(contents[name], holds_patch.sum(axis=1))


def test_training_windows_leave_out_the_vocabulary(detector):
    assert totals({"train": training_windows(detector)}).windows.tolist() == [500, 500]


def test_means_agree_with_the_totals(windows):
    table = totals({"toy": windows})
    rejected = window_mean([windows], of="~accepted", among="~positive")
    matched = window_mean([windows], of="parts", among="positive", per="points")
    assert rejected.value == pytest.approx(table.accuracy["Negative toy"])
    assert matched.value == pytest.approx(table.matched["Positive toy"])


def test_separation_equals_comparing_every_pair(windows):
    found = separation([windows])
    for weights, value in zip(image_weights(6), [found.value, *found.redrawn[:3]], strict=False):
        drawn = windows.loc[windows.index.repeat(weights[windows.image])].query("accepted")
        true, false = (drawn.activation[drawn.positive == kind].to_numpy() for kind in (1, 0))
        assert value == pytest.approx((np.sign(true[:, None] - false).mean() + 1) / 2)
