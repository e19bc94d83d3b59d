from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from partlib.parts import (
    NO_RELATION,
    decode_feature,
    relation,
    window_features,
)

part_lists = st.lists(
    st.tuples(st.integers(0, 99), st.integers(0, 39), st.sampled_from([0, 1, 2, 399])), max_size=12
).map(lambda rows: np.array(sorted(rows), np.int64).reshape(-1, 3))


def decoded(parts, bins=(17.0, 5, 4)):
    return [decode_feature(each) for each in window_features(parts, bins)]


def test_there_are_twenty_relations():
    assert {relation(dx, dy) for dx in range(100) for dy in range(-99, 100)} == set(range(20))


@pytest.mark.parametrize(
    ("dx", "dy", "distance", "direction"),
    [
        (1, -16, 0, 0),
        (10, -10, 0, 1),
        (16, -1, 0, 1),
        (16, 0, 0, 2),
        (17, 0, 1, 2),
        (15, 8, 1, 2),
        (30, 30, 2, 3),
        (0, 39, 2, 3),
        (67, 0, 3, 2),
        (68, 0, 4, 2),
        (99, -39, 4, 1),
    ],
)
def test_bins_of_distance_and_direction(dx, dy, distance, direction):
    assert divmod(relation(dx, dy), 4) == (distance, direction)


@given(part_lists)
def test_features_are_the_numbered_parts_and_pairs(parts):
    things = Counter((part, part, NO_RELATION) for _, _, part in parts)
    things.update(
        (a[2], b[2], relation(b[0] - a[0], b[1] - a[1])) for a, b in combinations(parts, 2)
    )
    expected = [(*thing, n + 1) for thing, count in things.items() for n in range(count)]
    assert decoded(parts) == sorted(expected)


@given(part_lists, st.integers(-500, 500), st.integers(-500, 500))
def test_features_do_not_depend_on_where_the_window_is(parts, dx, dy):
    assert decoded(parts + np.array([dx, dy, 0])) == decoded(parts)


@given(part_lists.filter(len))
def test_one_more_part_only_adds_features(parts):
    assert set(decoded(parts[1:])) < set(decoded(parts))


@given(part_lists, st.sampled_from([(17.0, 0, 4), (17.0, 5, 0)]))
def test_without_bins_only_the_parts_remain(parts, bins):
    alone = [each for each in decoded(parts) if each[2] == NO_RELATION]
    assert decoded(parts, bins) == alone
