import numpy as np
import pytest
from PIL import Image, ImageDraw

import partlib
from partlib import Detector, PartlibError, Scene
from partlib.boxes import sizes
from partlib.methods import METHODS


def average_precision(detector, scenes):
    found = [detector.detect(scene.image, threshold=0) for scene in scenes]
    return partlib.evaluate([scene.boxes for scene in scenes], found).curve().average_precision


def test_every_method_learns_another_object(fitted, signs):
    height, width = fitted.classifier_.window_
    assert height / width == pytest.approx(11 / 8, abs=0.2)
    assert average_precision(fitted, signs[1]) > (0.99 if fitted.method == "cascade" else 0.6)
    assert fitted.validation_.objects > 0


def test_detections_are_ordered_scores_with_boxes(fitted, signs):
    found = fitted.detect(signs[1][1].image, threshold=0)
    assert found.xyxy.shape == (len(found), 4)
    assert 1 >= found.scores[0] >= found.scores[-1] >= 0
    assert (np.diff(found.scores) <= 0).all()


@pytest.mark.parametrize(
    "image",
    [
        np.full((200, 300), 90, np.uint8),
        np.zeros((0, 0), np.uint8),
        np.random.default_rng(0).integers(256, size=(12, 300), dtype=np.uint8),
        np.random.default_rng(0).integers(256, size=(300, 1), dtype=np.uint8),
    ],
    ids=["flat", "empty", "low", "thin"],
)
@pytest.mark.parametrize("widths", [None, (50, 90)])
def test_nothing_is_found_in_nothing(fitted, image, widths):
    found = fitted.detect(image, widths, threshold=0)
    assert found.xyxy.shape == (0, 4)


def test_a_strip_of_noise_that_may_be_a_shrunken_picture_holds_no_object(fitted):
    image = np.random.default_rng(0).integers(256, size=(20, 300), dtype=np.uint8)
    assert len(fitted.detect(image)) == len(fitted.detect(image, (50, 90), threshold=0)) == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"widths": (90, 50)}, "lesser first"),
        ({"widths": 100}, "two positive numbers"),
        ({"widths": (0, np.inf)}, "two positive numbers"),
        ({"widths": (0.01, 100)}, "past the limit"),
        ({"threshold": np.nan}, "from 0 to 1"),
        ({"search": "best"}, "'suppression' or 'elimination'"),
        ({"search": "elimination"}, "needs a model of the 'parts' method"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(PartlibError, match=message):
        partlib.load_model().detect(np.zeros((200, 300), np.uint8), **options)


def test_widths_bound_the_boxes(fitted, signs):
    found = fitted.detect(signs[1][1].image, (52, 58), threshold=0)
    assert sizes(found.xyxy)[:, 0] == pytest.approx(np.full(max(len(found), 1), 55), abs=3.001)


def test_a_path_a_picture_and_an_array_give_the_same(sign_model, user_folder):
    detector = partlib.load_model(sign_model)
    with Image.open("street.jpg") as picture:
        forms = "street.jpg", user_folder / "street.jpg", picture, np.array(picture)
        first, *others = (detector.detect(form).to_dict() for form in forms)
    assert len(first["score"]) == 2
    assert others == [first] * 3


def test_the_seed_alone_decides_the_model(signs, train_once, sign_model):
    reseeded = Detector(threshold=0, random_state=1).fit_scenes(signs[0])
    models = train_once("cascade"), partlib.load_model(sign_model), reseeded
    first, again, other = (model.classifier_.verifier_.weights_ for model in models)
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def marks(count, side, seed):
    """An L on a plain ground: its box, and a mirrored L that has none."""
    rng = np.random.default_rng(seed)
    letter = np.kron([[1, 0, 0], [1, 0, 0], [1, 1, 1]], np.ones((side // 3,) * 2)) * 200
    for _ in range(count):
        image = np.full((4 * side, 7 * side), 30, np.uint8)
        (x, u), (y, v) = rng.integers(5, 2 * side, (2, 2)) + np.array([[0, 4 * side - 5], [0, 0]])
        image[y : y + side, x : x + side] += letter.astype(np.uint8)
        image[v : v + side, u : u + side] += letter[:, ::-1].astype(np.uint8)
        yield Scene(image, [x - 2, y - 2, x + side + 2, y + side + 2])


@pytest.mark.parametrize("side", [12, 240], ids=["tiny", "large"])
def test_one_sided_objects_of_any_size_on_a_plain_ground(side):
    detector = Detector(mirror=False).fit_scenes([*marks(8, side, 0)])
    for scene in marks(4, side, 1):
        counts = partlib.evaluate([scene.boxes], [detector.detect(scene.image)]).at()
        assert (counts.correct, counts.false) == (1, 0)


@pytest.fixture(scope="module")
def from_one_image():
    """The image is grey, but saved in three channels."""
    (scene,) = marks(1, 48, 0)
    return Detector(mirror=False).fit_scenes([Scene(np.dstack([scene.image] * 3), scene.boxes)])


def test_one_image_is_enough_to_train_but_not_to_validate(from_one_image):
    assert from_one_image.validation_ is None
    assert average_precision(from_one_image, [*marks(4, 48, 1)]) == 1


def test_grey_saved_as_colour_gives_a_grey_model(from_one_image):
    assert not from_one_image.classifier_.sees_colour


@pytest.mark.parametrize(
    ("boxes", "message"), [([], "no boxes"), ([[5, 5, 5, 20]], "a width and a height")]
)
def test_useless_labels_are_refused(boxes, message):
    with pytest.raises(PartlibError, match=message):
        Detector().fit_scenes([Scene(np.zeros((60, 60), np.uint8), boxes)])


def test_a_box_outside_its_picture_is_refused():
    scene = Scene(np.zeros((150, 200), np.uint8), [[30, 30, 80, 80], [300, 30, 350, 80]])
    with pytest.raises(PartlibError, match="outside"):
        Detector(threshold=0.5).fit_scenes([scene])


@pytest.mark.parametrize(
    ("box", "ignored"),
    [([0, 0, 80, 80], []), ([-20, -20, 99, 99], []), ([9, 9, 49, 49], [0, 0, 80, 80])],
    ids=["filled", "overhung", "ignored"],
)
def test_pictures_without_background_are_refused(box, ignored):
    with pytest.raises(PartlibError, match="no background"):
        Detector(threshold=0.5).fit_scenes([Scene(np.zeros((80, 80), np.uint8), box, ignored)])


def tiny_pictures(count, side, is_object, seed):
    """Each is filled by a square with a dot in it, or by a few strokes."""
    rng = np.random.default_rng(seed)
    for _ in range(count):
        picture = Image.new("L", (112, 112), int(rng.integers(60)))
        pen, ink = ImageDraw.Draw(picture), int(rng.integers(170, 256))
        if is_object:
            pen.rectangle([*rng.integers(-3, 4, 4) + np.array([20, 20, 92, 92])], None, ink, 9)
            pen.ellipse([*rng.integers(-2, 3, 4) + np.array([44, 44, 68, 68])], ink)
        else:
            pen.line(rng.integers(112, size=8).tolist(), ink, 9)
        yield np.array(picture.resize((side, side))) + rng.integers(
            2, size=(side, side), dtype="u1"
        ) * (ink < 255)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("side", [20, 28])
def test_a_model_of_tiny_pictures_finds_its_object_in_such_pictures(method, side):
    detector = Detector(method=method).fit(*(tiny_pictures(40, side, kind, 0) for kind in (1, 0)))
    if method in ("parts", "fusion"):  # so small a crop has too few parts to score as a scene does
        detector.set_params(threshold=0.5)
    hits, false = (
        np.mean([len(detector.detect(each)) > 0 for each in tiny_pictures(20, side, kind, 1)])
        for kind in (1, 0)
    )
    assert hits >= 0.75
    assert false <= 0.2


def test_small_objects_in_large_images_are_learned_from_pieces():
    def far_away(scene):
        return Scene(
            np.pad(scene.image, ((700, 0), (0, 900)), "edge"), scene.boxes + np.array([0, 700] * 2)
        )

    detector = Detector(mirror=False, threshold=0.5).fit_scenes([*map(far_away, marks(5, 12, 0))])
    assert average_precision(detector, [*map(far_away, marks(2, 12, 1))]) == 1
