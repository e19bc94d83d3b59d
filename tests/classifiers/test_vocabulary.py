import math
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from partlib.classifiers.parts.patches import Correlator
from partlib.classifiers.parts.vocabulary import NO_PART, Vocabulary


def families(seed, sizes, spread=10):
    """Noisy copies of a few random patches, family by family."""
    rng = np.random.default_rng(seed)
    originals = np.repeat(rng.integers(256, size=(len(sizes), 13, 13)), sizes, axis=0)
    return np.clip(rng.normal(originals, spread), 0, 255).astype(np.uint8)


def as_sets(parts):
    return {frozenset(patch.tobytes() for patch in part) for part in parts}


def parts_of(vocabulary):
    return [vocabulary.part(number) for number in range(vocabulary.part_count)]


def slow_clusters(patches, threshold):
    similarity = Correlator(patches, 2).similarity(patches).astype(float)
    clusters = [[index] for index in range(len(patches))]
    while len(clusters) > 1:
        best, a, b = max(
            (similarity[np.ix_(a, b)].mean(), a, b) for a, b in combinations(clusters, 2)
        )
        if best <= threshold:
            break
        clusters.remove(b)
        a.extend(b)
    return [patches[cluster] for cluster in clusters]


@settings(max_examples=25)
@given(st.integers(0, 99), st.sampled_from([0.1, 0.75, 0.8, 0.82]))
def test_clusters_equal_merging_the_closest_pair_again_and_again(seed, threshold):
    patches = families(seed, [2, 6, 1, 5], spread=37)  # siblings correlate at about 0.8
    vocabulary = Vocabulary(cluster_threshold=threshold).fit(patches)
    assert as_sets(parts_of(vocabulary)) == as_sets(slow_clusters(patches, threshold))


@pytest.mark.parametrize(
    ("parameters", "sizes"),
    [
        ({}, [4, 2, 1]),
        ({"min_cluster_size": 2}, [4, 2]),
        ({"cluster_threshold": 2.0}, [1] * 7),
        ({"cluster_threshold": -1.0}, [7]),
    ],
)
def test_parts_are_listed_largest_first(parameters, sizes):
    vocabulary = Vocabulary(**parameters).fit(families(0, [2, 1, 4]))
    assert [len(part) for part in parts_of(vocabulary)] == sizes


@settings(max_examples=25)
@given(st.integers(0, 99), st.sampled_from(["0.01", "0.3", "0.5", "0.7", "1"]))
def test_nearest_follows_the_papers_formula(seed, fraction):
    patches = families(seed, [11, 6, 4, 2])
    is_query = np.isin(np.arange(len(patches)), [0, 11, 17, 21])
    queries = np.concatenate([patches[is_query], families(seed + 100, [1] * 4)])
    vocabulary = Vocabulary(match_fraction=float(fraction)).fit(patches[~is_query])
    expected = []
    for part in parts_of(vocabulary):
        ranked = np.sort(Correlator(part, 2).similarity(queries))
        expected.append(ranked[:, -math.ceil(Fraction(fraction) * len(part)) :].mean(axis=1))
    parts, similarities = vocabulary.nearest(queries)
    np.testing.assert_array_equal(parts, np.argmax(expected, axis=0))
    np.testing.assert_allclose(similarities, np.max(expected, axis=0), atol=1e-6)


def test_only_a_similar_patch_matches():
    patches = families(0, [4, 3, 1])
    vocabulary = Vocabulary().fit(patches[1:-2])
    assert vocabulary.match(patches[[0, -2, -1]]).tolist() == [0, 1, NO_PART]
    assert len(vocabulary.match(patches[:0])) == 0


def test_a_second_fit_forgets_the_first():
    old, new = families(0, [2]), families(1, [2])
    vocabulary = Vocabulary().fit(old)
    assert vocabulary.match(old).tolist() == [0, 0]
    assert vocabulary.fit(new).match(old).tolist() == [NO_PART, NO_PART]


def test_a_vocabulary_with_every_part_dropped_matches_nothing():
    patches = families(0, [1, 1])
    assert Vocabulary(min_cluster_size=2).fit(patches).match(patches).tolist() == [NO_PART] * 2
