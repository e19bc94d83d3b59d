import numpy as np
import pytest

from partlib.search.averaging import averaged
from partlib.search.suppression import Neighbourhood, contest


def merged(boxes, activations):
    boxes, activations = np.array(boxes, float), np.array(activations, float)
    outcome = contest(boxes, activations, Neighbourhood(0, 0, overlap=0.4, veto=False))
    return averaged(boxes, activations, *outcome)


def test_a_box_moves_toward_those_it_beat_by_their_weight():
    found = merged([[0, 0, 100, 40], [10, 0, 110, 40], [300, 0, 400, 40]], [5, 2, 1])
    shift = 10 / (np.e + 1)
    assert found == pytest.approx(np.array([[shift, 0, 100 + shift, 40], [300, 0, 400, 40]]))


def test_a_suppressed_box_of_another_size_has_no_say():
    assert merged([[0, 0, 100, 40], [0, 0, 50, 20]], [5, 5]).tolist() == [[0, 0, 100, 40]]
