from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import correlate2d

from partlib.correlation import unit_rows
from partlib.parts import (
    cut_patches,
    patch_similarity,
)


def noise(seed, *shape):
    return np.random.default_rng(seed).integers(256, size=shape, dtype=np.uint8)


def slow_similarity(first, second, max_shift):
    size, found = len(first), []
    for dy, dx in product(range(-max_shift, max_shift + 1), repeat=2):
        a = first[max(dy, 0) : size + min(dy, 0), max(dx, 0) : size + min(dx, 0)]
        b = second[max(-dy, 0) : size + min(-dy, 0), max(-dx, 0) : size + min(-dx, 0)]
        found.append(np.corrcoef(a.ravel(), b.ravel())[0, 1] if a.std() and b.std() else 0)
    return max(found)


def test_patches_are_centred_on_x_and_y():
    image = noise(0, 30, 50)
    patches = cut_patches(image, np.array([[6, 6], [43, 23]]), 13)
    np.testing.assert_array_equal(patches, [image[:13, :13], image[17:, 37:]])


@settings(max_examples=30)
@given(st.integers(0, 99), st.sampled_from([5, 9, 13]), st.integers(0, 2), st.booleans())
def test_similarity_equals_the_best_correlation_of_the_overlaps(seed, size, max_shift, is_binary):
    patches = noise(seed, 5, size, size)
    if is_binary:
        patches = (patches > 200) * np.uint8(255)
    queries, references = patches[:2], patches[2:]
    expected = [[slow_similarity(q, r, max_shift) for r in references] for q in queries]
    found = patch_similarity(queries, references, max_shift)
    np.testing.assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize(("dx", "dy"), [(0, 0), (2, 0), (-2, 1), (2, -2), (3, 0), (0, -3)])
def test_a_moved_copy_matches_only_within_the_shift(dx, dy):
    patches = cut_patches(noise(0, 30, 30), np.array([[15, 15], [15 + dx, 15 + dy]]), 13)
    similarity = patch_similarity(patches[1:], patches[:1]).item()
    assert (
        similarity == pytest.approx(1, abs=2e-3) if max(abs(dx), abs(dy)) <= 2 else similarity < 0.5
    )


def test_the_other_ways_to_fill_a_shift():
    query, reference = noise(0, 2, 17, 17)
    pieces = [query[y : y + 13, x : x + 13].ravel() for y, x in product(range(5), repeat=2)]
    best = np.corrcoef(reference[2:15, 2:15].ravel(), pieces)[0, 1:].max()
    assert patch_similarity(query[None], reference[None], 2, "surroundings") == pytest.approx(
        best, abs=1e-3
    )
    query_unit, reference_unit = unit_rows(np.array([query, reference])).reshape(2, 17, 17)
    best = correlate2d(np.pad(query_unit, 2), reference_unit, "valid").max()
    assert patch_similarity(query[None], reference[None], 2, "zeros") == pytest.approx(
        best, abs=1e-3
    )


@pytest.mark.parametrize("shifts", ["overlap", "zeros", "surroundings"])
def test_brightness_and_contrast_do_not_matter(shifts):
    dim, references = noise(0, 4, 13, 13) // 4, noise(1, 6, 13, 13)
    first, second = (patch_similarity(q, references, 2, shifts) for q in (dim, 3 * dim + 50))
    np.testing.assert_allclose(first, second, atol=1e-3)


def test_a_flat_patch_resembles_nothing():
    patches = np.stack([np.full((13, 13), 77, np.uint8), noise(0, 13, 13)])
    np.testing.assert_allclose(patch_similarity(patches, patches), [[0, 0], [0, 1]], atol=1e-3)


@pytest.mark.parametrize("shifts", ["overlap", "zeros", "surroundings"])
def test_a_query_does_not_depend_on_its_company(shifts):
    queries, rule = noise(0, 40, 13, 13), (noise(1, 30, 13, 13), 2, shifts)
    alone = [patch_similarity(query[None], *rule)[0] for query in queries]
    np.testing.assert_array_equal(patch_similarity(queries, *rule), alone)
    assert patch_similarity(queries[:0], *rule).shape == (0, 30)
