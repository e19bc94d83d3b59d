import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from partlib.boxes import centres, intersection, sizes
from partlib.search import Grid, Neighbourhood, suppress, suppress_and_average

neighbourhoods = st.builds(
    Neighbourhood,
    width=st.sampled_from([-1, 0, 0.25, 0.71, 1, 3]),
    height=st.sampled_from([0, 0.5, 1, 81 / 40]),
    overlap=st.sampled_from([0, 0.25, 0.5, 1]),
    veto=st.booleans(),
    of_larger=st.booleans(),
) | st.booleans().map(lambda veto: Neighbourhood(71, 81, veto=veto, in_pixels=True))


def slow_suppress(boxes, activations, neighbourhood):
    """The paper's loop, on a table of who is in whose neighbourhood."""
    reach = sizes(boxes) ** (not neighbourhood.in_pixels) * neighbourhood[:2] / 2
    near = (np.abs(centres(boxes)[:, None] - centres(boxes)) <= reach[:, None]).all(axis=2)
    areas = sizes(boxes).prod(axis=1)
    whole = (np.maximum if neighbourhood.of_larger else np.minimum).outer(areas, areas)
    near |= intersection(boxes, boxes) > neighbourhood.overlap * whole
    order = sorted(range(len(boxes)), key=lambda index: -activations[index])
    kept, is_suppressed = [], np.zeros(len(boxes), bool)
    for rank, index in enumerate(order):
        if not is_suppressed[index] and not (
            neighbourhood.veto and near[index, order[:rank]].any()
        ):
            kept.append(index)
            is_suppressed |= near[index]
    return kept


def windows_at(*corners):
    return np.array([[x, y, x + 100, y + 40] for x, y in corners], float)


@settings(max_examples=200)
@given(st.integers(0, 9999), st.integers(1, 80), st.sampled_from([2, 10, 60, 9999]), neighbourhoods)
def test_tiles_equal_the_obvious_loop(seed, count, spread, neighbourhood):
    rng = np.random.default_rng(seed)
    corners = 10.0 * rng.integers(-spread, spread, (count, 2))
    boxes = np.hstack([corners, corners + rng.choice([0.5, 1, 1, 2, 6], (count, 1)) * (100, 40)])
    activations = rng.integers(10, size=count).astype(float)
    expected = slow_suppress(boxes, activations, neighbourhood)
    assert suppress(boxes, activations, neighbourhood).tolist() == expected


@pytest.mark.parametrize(
    ("other", "kept"),
    [((35, 40), [0]), ((-35, -40), [0]), ((36, 0), [0, 1]), ((0, 41), [0, 1])],
)
def test_the_default_neighbourhood_is_71_wide_and_81_high(other, kept):
    boxes = windows_at((0, 0), other)
    assert suppress(boxes, np.array([2.0, 1.0]), Neighbourhood()).tolist() == kept


@pytest.mark.parametrize(("veto", "kept"), [(True, [0]), (False, [0, 2])])
def test_a_suppressed_window_still_outranks_its_neighbours(veto, kept):
    slope = windows_at((0, 0), (30, 0), (60, 0))
    assert suppress(slope, np.array([3.0, 2.0, 1.0]), Neighbourhood(veto=veto)).tolist() == kept


def test_a_plateau_gives_its_first_window():
    boxes = Grid.over((120, 300), (40, 100), (2, 5)).boxes()
    assert suppress(boxes, np.ones(len(boxes)), Neighbourhood()).tolist() == [0]


@given(st.integers(0, 99), st.floats(0, 1), neighbourhoods)
def test_a_threshold_gives_the_same_before_as_after(seed, threshold, neighbourhood):
    boxes = Grid.over((150, 400), (40, 100), (10, 25)).boxes()
    activations = np.random.default_rng(seed).random(len(boxes))
    strong = np.flatnonzero(activations >= threshold)
    before = strong[suppress(boxes[strong], activations[strong], neighbourhood)]
    after = suppress(boxes, activations, neighbourhood)
    assert before.tolist() == after[activations[after] >= threshold].tolist()


def averaged(boxes, activations):
    rule = Neighbourhood(0, 0, overlap=0.4, veto=False)
    return suppress_and_average(np.array(boxes, float), np.array(activations, float), rule)[1]


def test_a_box_moves_toward_those_it_beat_by_their_weight():
    found = averaged([[0, 0, 100, 40], [10, 0, 110, 40], [300, 0, 400, 40]], [5, 2, 1])
    shift = 10 / (np.e + 1)
    assert found == pytest.approx(np.array([[shift, 0, 100 + shift, 40], [300, 0, 400, 40]]))


def test_a_suppressed_box_of_another_size_has_no_say():
    assert averaged([[0, 0, 100, 40], [0, 0, 50, 20]], [5, 5]).tolist() == [[0, 0, 100, 40]]


def test_no_windows_give_no_detections():
    assert len(suppress(np.empty((0, 4)), np.empty(0), Neighbourhood())) == 0


def test_boxes_with_too_few_columns_are_never_read_past_their_end():
    with pytest.raises(IndexError):
        suppress(np.zeros((3, 2)), np.zeros(3), Neighbourhood())
