import math
from fractions import Fraction
from itertools import combinations

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from partlib.parts import (
    NO_PART,
    build_vocabulary,
    match_parts,
    patch_similarity,
    vocabulary,
)


def families(seed, sizes, spread=10):
    """Noisy copies of a few random patches, family by family."""
    rng = np.random.default_rng(seed)
    originals = np.repeat(rng.integers(256, size=(len(sizes), 13, 13)), sizes, axis=0)
    return np.clip(rng.normal(originals, spread), 0, 255).astype(np.uint8)


def slow_clusters(similarity, threshold):
    def average(pair):
        return similarity[np.ix_(*pair)].mean()

    clusters = [[index] for index in range(len(similarity))]
    while (
        len(clusters) > 1
        and average(best := max(combinations(clusters, 2), key=average)) > threshold
    ):
        clusters = [each for each in clusters if each not in best] + [best[0] + best[1]]
    return {frozenset(each) for each in clusters}


@settings(max_examples=30)
@given(st.integers(0, 99), st.floats(0.3, 1.1))
def test_clusters_equal_merging_the_most_similar_pair_each_time(seed, threshold):
    points = np.random.default_rng(seed).random(12)
    similarity = 1 - abs(points[:, None] - points)
    members, sizes = build_vocabulary(similarity, threshold)
    found = {frozenset(part) for part in np.split(members, sizes.cumsum()[:-1])}
    assert found == slow_clusters(similarity, threshold)
    assert (np.diff(sizes) <= 0).all()


def test_small_clusters_can_be_dropped():
    patches = families(0, [1, 3, 2])
    members, sizes = build_vocabulary(patch_similarity(patches, patches), min_size=2)
    assert (members.tolist(), sizes.tolist()) == ([1, 2, 3, 4, 5], [3, 2])


@given(
    st.lists(st.integers(1, 10), min_size=1, max_size=6),
    st.sampled_from(["0.1", "0.5", "0.7", "1"]),
)
def test_a_parts_similarity_is_the_mean_of_its_best_members(sizes, fraction):
    similarity = np.random.default_rng(0).random((3, sum(sizes)))
    expected = [
        np.sort(part)[:, -math.ceil(Fraction(fraction) * part.shape[1]) :].mean(axis=1)
        for part in np.split(similarity, np.cumsum(sizes)[:-1], axis=1)
    ]
    found = vocabulary.part_similarity(similarity, np.array(sizes), float(fraction))
    np.testing.assert_allclose(found.T, expected)


def test_only_a_similar_patch_matches():
    patches, sizes = families(0, [4, 3, 1]), np.array([3, 2])
    similarity = patch_similarity(patches[[0, -2, -1]], patches[1:-2])
    assert match_parts(similarity, sizes).tolist() == [0, 1, NO_PART]
    assert len(match_parts(similarity[:0], sizes)) == 0
