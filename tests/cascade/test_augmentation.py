import numpy as np
import pytest
import skimage

from partlib import Scene
from partlib.boxes import sizes
from partlib.cascade.augmentation import collages, degrade, occlude
from partlib.cascade.resampling import FastResampler
from partlib.cascade.views import _tilted, _view, from_scenes, has_no_upright, view_order


def bright_box(image):
    rows, cols = np.nonzero(image > 128)
    return [cols.min(), rows.min(), cols.max() + 1, rows.max() + 1]


@pytest.mark.parametrize("change", [Scene.mirrored, Scene.transposed, lambda s: s.scaled(2.5)])
def test_boxes_follow_their_pixels(change):
    image = np.zeros((30, 50), np.uint8)
    image[4:12, 6:26] = 255
    scene = change(Scene(image, [6, 4, 26, 12], [6, 4, 26, 12]))
    assert scene.boxes.tolist() == scene.ignored.tolist() == [bright_box(scene.image)]


def with_ellipses(*boxes, shape=(200, 300)):
    image = np.zeros(shape, np.uint8)
    for x0, y0, x1, y1 in boxes:
        middle = (y0 + y1 - 1) / 2, (x0 + x1 - 1) / 2
        image[skimage.draw.ellipse(*middle, (y1 - y0) / 2, (x1 - x0) / 2)] = 255
    return image


def test_views_keep_the_box_on_the_object():
    box = [100, 60, 190, 120]
    scene = Scene(np.dstack([with_ellipses(box)] * 3), box, labels="egg")
    views = from_scenes([scene], (32, 48), True, np.random.default_rng(0))
    shown = [view for view in views if len(view.boxes)]
    for view in shown:
        assert bright_box(view.image[..., 0]) == pytest.approx(view.boxes[0], abs=1.5)
        assert view.labels.tolist() == ["egg"]
    width, height = sizes(np.concatenate([view.boxes for view in shown])).T
    assert (width / height).min() < 1.45 < 1.55 < (width / height).max()


@pytest.mark.parametrize("degrees", [-12, 5, 12])
def test_a_tilt_takes_boxes_and_ignored_regions_along(degrees):
    box = [30, 40, 150, 70]
    scene = _tilted(Scene(with_ellipses(box), box, box), degrees)
    assert scene.boxes[0] == pytest.approx(bright_box(scene.image), abs=1)
    assert np.array_equal(scene.ignored, scene.boxes)


def test_an_object_that_a_view_cuts_is_ignored_and_a_sliver_is_background():
    whole, half, sliver = [40, 40, 60, 60], [90, 10, 110, 30], [98, 70, 118, 90]
    region = [0, 98, 50, 150]
    scene = Scene(with_ellipses(), [half, sliver, whole], region, ["half", "sliver", "whole"])
    frame, rng = np.array([0.0, 0, 100, 100]), np.random.default_rng(0)
    view = _view(scene, FastResampler(scene.image), frame, 2, rng)
    zoom = np.tile(view.image.shape[::-1], 2) / 100
    assert view.labels.tolist() == ["whole"]
    assert view.boxes == pytest.approx(zoom * [whole])
    assert view.ignored == pytest.approx(zoom * [half, region])


def test_every_object_is_shown_and_a_rare_class_gets_more_than_its_share():
    order = view_order(["rare"] * 5 + ["common"] * 95, np.random.default_rng(0))
    assert set(order) == set(range(100))
    assert 0.1 < np.mean(order < 5) < 0.5


def bars(angles, label=""):
    y, x = np.mgrid[-20:20, -20:20] + 0.5
    images = (np.abs(x * np.cos(angle) + y * np.sin(angle)) < 5 for angle in angles)
    return [Scene(np.uint8(200) * image, [0, 0, 40, 40], labels=label) for image in images]


@pytest.mark.parametrize(
    ("scenes", "expected"),
    [
        (bars(np.linspace(0, np.pi, 80)), True),
        (bars(np.linspace(0, np.pi, 10)), False),
        (bars(np.linspace(-0.3, 0.3, 80)), False),
        (bars(np.linspace(-0.3, 0.3, 40), "post") + bars(np.linspace(1.3, 1.9, 40), "rail"), False),
    ],
    ids=["any angle", "too few to tell", "upright", "a turn changes the class"],
)
def test_objects_have_no_upright_only_if_they_are_seen_at_all_angles(scenes, expected):
    assert has_no_upright(scenes, np.random.default_rng(0)) == expected


def test_defects_keep_the_labels_and_take_the_colour_of_some_scenes():
    image, rng = np.full((60, 80, 3), (200, 90, 20), np.uint8), np.random.default_rng(0)
    scenes = [degrade(Scene(image, [9, 9, 49, 49], labels="a"), (32, 32), rng) for _ in range(40)]
    assert {scene.image.ndim for scene in scenes} == {2, 3}
    assert {(*scene.labels, *sizes(scene.boxes)[0]) for scene in scenes} == {("a", 40, 40)}
    assert (image == (200, 90, 20)).all()


def test_collages_show_each_positive_once_where_its_box_says():
    positives, negatives = np.full((30, 20, 50), 255, np.uint8), np.zeros((5, 20, 50), np.uint8)
    scenes = list(collages(positives, negatives, np.random.default_rng(0), (1, 1.5)))
    assert sum(len(scene.boxes) for scene in scenes) == 30
    for scene in scenes:
        inside = np.zeros(scene.image.shape, bool)
        for x0, y0, x1, y1 in np.maximum(scene.boxes, 0).astype(int):
            inside[y0:y1, x0:x1] = True
        assert np.median(scene.image[inside]) > 160 > 90 >= np.median(scene.image[~inside])


@pytest.mark.parametrize("box", [[10, 10, 60, 30], [10, 5, 30, 55]])
def test_occlusion_hides_the_stated_share_of_a_box(box):
    image = np.full((60, 70), 255, np.uint8)
    hidden = occlude(image, np.array([box], float), 0.3, np.random.default_rng(0)) != image
    assert hidden.sum() == hidden[box[1] : box[3], box[0] : box[2]].sum() == 300
