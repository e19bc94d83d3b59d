import numpy as np
import pytest

from partlib.sizes import SizePrior, least_width

PICTURE = 400 * 300


def prior_of(sides, labels="", owners=None, pictures=None):
    """From square objects. Unless told otherwise, each has its own picture, all of one size."""
    count = len(sides)
    owners = np.arange(count) if owners is None else owners
    pictures = np.full(count, PICTURE) if pictures is None else pictures
    sizes = np.column_stack([sides, sides])
    return SizePrior().fit(sizes, np.broadcast_to(labels, count), owners, pictures)


def penalty(prior, side, area=PICTURE):
    return -prior(np.array([[0.0, 0, side, side]]), area)[0]


def test_each_class_has_its_own_usual_size_and_no_size_is_ruled_out():
    prior = prior_of([20] * 50 + [80] * 50, ["small"] * 50 + ["large"] * 50)
    assert max(penalty(prior, 80)[0], penalty(prior, 20)[1]) < 1e-6
    assert min(penalty(prior, 80)[1], penalty(prior, 20)[0]) > 2
    assert (penalty(prior, 10**6) < 10).all()


def test_many_objects_in_few_pictures_say_little():
    few, many = prior_of([40] * 200, owners=np.arange(200) % 2), prior_of([40] * 200)
    assert penalty(few, 80) < 0.5 < 3 < penalty(many, 80)


def test_a_resized_picture_and_a_mosaic_are_both_allowed_for():
    prior = prior_of([40] * 100)
    for side, area in (120, 9 * PICTURE), (40, 9 * PICTURE), (20, PICTURE // 4):
        assert penalty(prior, side, area) == pytest.approx(0, abs=1e-6)
    assert penalty(prior, 120) > 3 < penalty(prior, 13, 9 * PICTURE)


def test_only_the_share_counts_if_objects_grow_with_their_pictures():
    zooms = np.geomspace(1 / 3, 3, 101)
    growing = prior_of(40 * zooms, pictures=PICTURE * zooms**2)
    steady = prior_of([40] * 101, pictures=PICTURE * zooms**2)
    assert penalty(growing, 120, 9 * PICTURE) == pytest.approx(0, abs=1e-6)
    assert penalty(steady, 40, 9 * PICTURE) < 1e-6 < 3 < penalty(growing, 40, 9 * PICTURE)


def test_the_search_starts_below_a_rare_small_class():
    sizes, labels = np.array([[200, 200]] * 999 + [[50, 50]]), ["large"] * 999 + ["small"]
    assert least_width(sizes, (40, 40), labels) < 50 < least_width(sizes, (40, 40)) < 200
