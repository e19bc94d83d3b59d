import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import partlib
from partlib import Detections, Scene
from partlib.boxes import areas
from partlib.classifier import equalize
from partlib.images import has_colour
from partlib.search import Resampler
from partlib.sizes import choose_window, window_for_crops
from partlib.training import learnable, load_scenes
from partlib.validation import UNVALIDATED_THRESHOLD, choose_threshold, split_off, split_scenes


@given(st.floats(4, 3000), st.floats(0.12, 8))
def test_the_window_has_the_objects_shape_and_a_workable_size(height, aspect):
    rows, cols = choose_window(np.array([[aspect * height, height]]))
    assert cols / rows == pytest.approx(aspect, rel=0.3)
    assert min(rows, cols) >= 24
    assert rows * cols < 6000


def test_crops_keep_a_shared_size_and_are_otherwise_resized():
    same, odd = np.zeros((3, 40, 100), np.uint8), np.zeros((80, 200), np.uint8)
    assert window_for_crops(same) == (40, 100)
    assert window_for_crops([*same, odd]) == (40, 96)


@given(st.integers(0, 99))
def test_equalization_depends_only_on_the_order_of_grey_levels(seed):
    image = np.random.default_rng(seed).integers(64, size=(30, 30), dtype=np.uint8)
    assert np.array_equal(equalize(image), equalize(3 * image + 20))
    assert equalize(image).mean() == pytest.approx(127.5, abs=0.5)


@given(st.integers(3, 2000))
def test_a_split_holds_out_about_a_fifth(count):
    kept, held = split_off(count, np.random.default_rng(0))
    assert sorted([*kept, *held]) == [*range(count)]
    assert 0.12 < len(held) / count < 0.34


def test_both_sides_of_a_split_have_objects():
    scenes = [Scene(np.zeros((9, 9), np.uint8), [[0, 0, 5, 5]] * (n < 3)) for n in range(40)]
    sides = split_scenes(scenes, np.random.default_rng(0))
    assert [sum(len(scene.boxes) for scene in side) for side in sides] == [2, 1]


@pytest.mark.parametrize("seed", range(5))
def test_a_split_leaves_every_class_to_learn_from(seed):
    scenes = [
        Scene(np.zeros((9, 9), np.uint8), [0, 0, 5, 5], labels=name) for name in "abc" + "d" * 17
    ]
    kept, held = split_scenes(scenes, np.random.default_rng(seed))
    assert {scene.labels[0] for scene in kept} == set("abcd")
    assert len(kept) + len(held) == 20 > len(kept)


def test_the_commonest_class_is_kept_however_rare():
    scene = Scene(np.zeros((9, 9), np.uint8), [[0, 0, 5, 5]] * 3, labels=[*"aba"])
    assert learnable([scene])[0].labels.tolist() == ["a", "a"]


def test_a_faint_tint_or_one_stray_picture_is_not_colour():
    grey, red = np.full((20, 20), 90, np.uint8), np.full((20, 20, 3), (200, 0, 0), np.uint8)
    assert not has_colour([np.dstack([grey, grey + 2, grey - 1])])
    assert not has_colour([red, *[grey] * 9])
    assert has_colour([red, grey])


def test_large_photographs_shrink_only_as_far_as_their_smallest_object_allows():
    image = np.zeros((1500, 2000), np.uint8)
    scenes = [Scene(image, [0, 0, side, side]) for side in (900, 192, 50)]
    loaded, _ = load_scenes(scenes, Resampler, True, np.random.default_rng(0))
    assert [scene.image.shape[1] for scene in loaded] == [816, 1000, 2000]
    assert areas(loaded[1].boxes) == pytest.approx([96**2])


def threshold_for(correct, false):
    box, elsewhere = [0, 0, 10, 10], [50, 50, 60, 60]
    found = [Detections([box], [score]) for score in correct]
    found += [Detections([elsewhere], [score]) for score in false]
    return choose_threshold(partlib.evaluate([[box]] * len(correct) + [[]] * len(false), found))


def test_the_threshold_lies_well_inside_the_gap_between_right_and_wrong():
    assert threshold_for([0.9] * 1000, [0.1] * 100) == pytest.approx(0.5, abs=0.02)


def test_few_examples_barely_move_the_threshold():
    assert threshold_for([0.6], [0.1]) == pytest.approx(UNVALIDATED_THRESHOLD, abs=0.02)
    assert threshold_for([], [0.99]) == UNVALIDATED_THRESHOLD
