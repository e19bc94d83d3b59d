import numpy as np
import pytest

from partlib import Scene
from partlib.cascade.augmentation import collages, from_scenes, occlude


def bright_box(image):
    rows, cols = np.nonzero(image > 128)
    return [cols.min(), rows.min(), cols.max() + 1, rows.max() + 1]


@pytest.mark.parametrize("change", [Scene.mirrored, Scene.transposed, lambda s: s.scaled(2.5)])
def test_boxes_follow_their_pixels(change):
    image = np.zeros((30, 50), np.uint8)
    image[4:12, 6:26] = 255
    scene = change(Scene(image, [6, 4, 26, 12], [6, 4, 26, 12]))
    assert scene.boxes.tolist() == scene.ignored.tolist() == [bright_box(scene.image)]


def test_close_views_keep_the_box_on_the_object():
    image = np.zeros((200, 300), np.uint8)
    image[60:120, 100:190] = 255
    views = from_scenes(
        [Scene(image, [100, 60, 190, 120])], (32, 48), True, np.random.default_rng(0)
    )
    for view in views[:50]:
        assert bright_box(view.image) == pytest.approx(view.boxes[0], abs=7)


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
