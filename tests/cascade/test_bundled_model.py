from dataclasses import replace
from operator import attrgetter

import matplotlib.pyplot as plt
import numpy as np
import pytest
import skimage

import partlib
from partlib.boxes import iou
from partlib.cascade.augmentation import _paste as paste
from partlib.cascade.explanation import evidence_for
from partlib.datasets import uiuc
from partlib.detector import BUNDLED_MODEL


@pytest.fixture(scope="module")
def detector():
    return partlib.load_model()


@pytest.fixture(scope="module")
def car(database):
    return uiuc.training_crops()[0][3]


def street(car, *places, shape=(300, 700)):
    """Cars at these `left, top, width` on a grey ground, and their boxes."""
    image = np.full(shape, 128, np.uint8)
    for left, top, width in places:
        paste(image, car, left, top, width, int(0.4 * width))
    return image, np.array([[x, y, x + width, y + 0.4 * width] for x, y, width in places])


def mosaic(benchmark, count):
    """The set's first images in one frame, in rows of four."""
    frame, truth = np.full((-(-count // 4) * 400, 2000), 128, np.uint8), []
    for number, (image, boxes) in enumerate(
        zip(benchmark.images, benchmark.truth[:count], strict=False)
    ):
        top, left = 400 * (number // 4), 500 * (number % 4)
        frame[top : top + len(image), left : left + image.shape[1]] = image
        truth.append(boxes + np.array([left, top, left, top]))
    return replace(benchmark, images=[frame], truth=[np.concatenate(truth)])


def test_training_with_the_default_seed_gives_its_weights(detector, database):
    again = partlib.Detector(threshold=0).fit(*uiuc.training_crops())
    networks = "templates_", "aligner_", "judge_", "verifier_"
    for name in "filters_", *(f"{network}.weights_" for network in networks):
        ours, bundled = map(attrgetter(name), (again.classifier_, detector.classifier_))
        assert np.array_equal(ours, bundled)


def test_a_strip_lower_than_the_window_is_searched(detector, car):
    image, truth = street(car, (60, 1, 90), shape=(38, 300))
    found = detector.detect(image)
    assert found.labels.tolist() == ["car"]
    assert iou(found.xyxy, truth).min() > 0.7


def test_it_is_small_and_holds_no_pixels():
    assert BUNDLED_MODEL.stat().st_size < 200_000
    with np.load(BUNDLED_MODEL) as arrays:
        assert [name for name in arrays if arrays[name].dtype == np.uint8] == ["partlib_model"]


def test_it_seldom_sees_a_car_where_there_is_none(detector):
    names = "astronaut brick camera chelsea coffee coins grass gravel moon page retina rocket text"
    photographs = [getattr(skimage.data, name)() for name in names.split()]
    false = sum(len(detector.detect(image)) for image in photographs)
    assert false < sum(len(image) * image.shape[1] for image in photographs) / 1e6


def test_accuracy_on_both_test_sets_and_a_large_frame(detector, database):
    one, two = uiuc.single_scale(), uiuc.multi_scale()
    for benchmark, least in (one, 0.99), (two, 0.985), (mosaic(two, 40), 0.97):
        evaluation = benchmark.run(detector)
        assert evaluation.curve().equal_error_recall >= least
        assert evaluation.at(detector.threshold_).f_measure >= 0.97


@pytest.mark.parametrize(
    "places",
    [
        [(0, 0, 100)],
        [(301, 133, 87)],
        [(57, 41, 555)],
        [(-18, 100, 100), (610, 263, 110)],
        [(100, 100, 120), (205, 108, 120), (150, 152, 120)],
    ],
    ids=["corner", "small", "large", "partly outside", "crowded"],
)
def test_cars_are_framed_wherever_they_stand(detector, car, places):
    image, truth = street(car, *places)
    found = detector.detect(image)
    assert len(found) == len(truth)
    assert iou(found.xyxy, truth).max(axis=0).min() > 0.75


def test_a_threshold_only_drops_detections(detector, database):
    image = mosaic(uiuc.multi_scale(), 8).images[0]
    everything, some = detector.detect(image, threshold=0), detector.detect(image, threshold=0.9)
    assert 0 < len(some) < len(everything) == len(set(everything.scores))
    assert np.array_equal(some.xyxy, everything[everything.scores >= 0.9].xyxy)


def test_widths_bound_the_boxes(detector, car):
    found = detector.detect(street(car, (50, 50, 108), (300, 50, 300))[0], widths=(100, 100))
    assert (found.xyxy[:, 2] - found.xyxy[:, 0]).tolist() == pytest.approx([100])


def test_an_explanation_adds_up_to_the_score(detector, car):
    image, _ = street(car, (30, 40, 100), (300, 100, 230))
    for rank, score in enumerate(detector.detect(image).scores):
        evidence = evidence_for(detector, image, rank)
        explained = detector.classifier_.confidence(np.array(evidence.activation))
        assert 1 - explained == pytest.approx(1 - score, rel=1e-3)
        assert evidence.part_boxes.min() >= 0
        assert (evidence.part_boxes.max(axis=0)[2:] <= [100, 40]).all()
    figure = partlib.explain(detector, image, rank=1)
    assert f"Fused score {score:.4f}" in [ax.get_title() for ax in figure.axes]
    plt.close(figure)
    with pytest.raises(partlib.PartlibError, match="no detection of rank 99"):
        partlib.explain(detector, image, rank=99)
