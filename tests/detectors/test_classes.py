"""Colour, several classes, and what the labels say about sizes."""

from copy import copy

import matplotlib.pyplot as plt
import numpy as np
import pytest
from PIL import Image

import partlib
from partlib import CascadeClassifier, Detector, PartlibError, Scene
from partlib.boxes import iou, sizes
from partlib.cascade.explanation import evidence_for, weigh
from partlib.images import to_gray
from partlib.methods import METHODS

RED, GREEN = "=red", 'green, "pale"'


@pytest.fixture(scope="module")
def detector(discs):
    return partlib.load_model(discs / "model.npz")


@pytest.fixture(scope="module")
def scenes(discs):
    """Unseen pictures, each with a red and a green disc."""
    return list(partlib.read_labels(discs / "test.csv").scenes())[1:]


def test_classes_that_are_the_same_in_grey_are_told_apart(detector, scenes):
    assert detector.classes_ == (RED, GREEN)
    for scene in scenes:
        found = detector.detect(scene.image)
        overlaps = iou(scene.boxes, found.xyxy)
        assert len(found) == 2
        assert overlaps.max(axis=1).min() > 0.75
        assert found.labels[overlaps.argmax(axis=1)].tolist() == scene.labels.tolist()


def test_exchanging_the_colours_exchanges_the_classes(detector, scenes):
    found = detector.detect(scenes[0].image[..., [1, 0, 2]])
    assert found.labels[iou(scenes[0].boxes, found.xyxy).argmax(axis=1)].tolist() == [GREEN, RED]


def test_a_colour_model_finds_the_objects_in_a_grey_picture(detector, scenes):
    for scene in scenes:
        grey = to_gray(scene.image)
        found = detector.detect(grey, threshold=0)
        assert iou(scene.boxes, found.xyxy[:4]).max(axis=1).min() > 0.75
        assert detector.detect(np.dstack([grey] * 3), threshold=0).to_dict() == found.to_dict()


def test_crops_teach_colour_too(discs, scenes):
    crops = {RED: [], GREEN: [], "blue": []}
    for scene in partlib.read_labels(discs / "train.csv").scenes():
        for box, name in zip(scene.boxes.tolist(), scene.labels, strict=True):
            crops[name].append(Image.fromarray(scene.image).resize((28, 28), box=box))
        crops[GREEN].append(scene.image[-28:, :28])
    detector = Detector(threshold=0.5).fit(crops[RED], crops[GREEN])
    for scene in scenes:
        overlaps = iou(scene.boxes, detector.detect(scene.image).xyxy)
        assert overlaps[0, 0] > 0.6
        assert overlaps[1].max() < 0.5


def test_a_rare_class_is_named_and_is_neither_object_nor_background(monkeypatch, caplog):
    given = []

    def fit_scenes(self, scenes, window):
        given.extend(scenes)
        return self

    monkeypatch.setattr(CascadeClassifier, "fit_scenes", fit_scenes)
    image, usual, rare = np.zeros((60, 90), np.uint8), [0, 0, 40, 40], [50, 9, 80, 39]
    both = Scene(image, [usual, rare], labels=["usual", "rare"])
    detector = Detector(threshold=0.5).fit_scenes(
        [both] * 4 + [Scene(image, usual, labels="usual")]
    )
    assert detector.label == "usual"
    assert [scene.boxes.tolist() for scene in given] == [[usual]] * 5
    assert [scene.ignored.tolist() for scene in given] == [[rare]] * 4 + [[]]
    (message,) = caplog.messages
    assert "'rare': it has 4 of the 5" in message


@pytest.mark.parametrize("method", [name for name in METHODS if name != "cascade"])
def test_the_papers_methods_refuse_several_classes(method, scenes):
    with pytest.raises(PartlibError, match=r"only a cascade learns several classes.*--merge.*=red"):
        Detector(method=method).fit_scenes(scenes)


@pytest.mark.parametrize("zoom", [0.5, 3])
def test_objects_are_found_in_a_resized_picture(detector, scenes, zoom):
    scene = scenes[0].scaled(zoom, CascadeClassifier.resampler)
    counts = partlib.evaluate([scene], [detector.detect(scene.image)]).at()
    assert (counts.correct, counts.false) == (2, 0)


def test_sizes_count_unless_widths_are_given(detector, scenes):
    misled, image = copy(detector), scenes[0].image
    misled.sizes_ = copy(detector.sizes_)
    misled.sizes_.means_ = detector.sizes_.means_ + 3
    usual, lowered = (each.detect(image, threshold=0) for each in (detector, misled))
    assert lowered.scores[0] < usual.scores[0]
    usual, same = (each.detect(image, (40, 60)) for each in (detector, misled))
    assert len(usual) == 2
    assert same.to_dict() == usual.to_dict()
    assert sizes(usual.xyxy)[:, 0] == pytest.approx([50, 50], abs=10)


def test_every_object_of_a_crowded_mosaic_is_found(detector, scenes):
    found = detector.detect(np.tile(scenes[0].image, (10, 6, 1)))
    assert sorted(found.labels) == [RED] * 60 + [GREEN] * 60


def test_in_a_crowd_one_verdict_serves_proposals_that_are_alike(monkeypatch, detector, scenes):
    monkeypatch.setattr("partlib.cascade.shortlist._PIXELS_PER_VERDICT", np.inf)
    image, cascade = np.tile(scenes[0].image, (4, 4, 1)), detector.classifier_
    levels = detector.levels(image)
    chosen, leaders, lags = cascade.shortlist(levels)
    proposed = np.vstack([cascade.propose(level.image)[0] / level.scale for level in levels])
    verified = np.vstack([boxes / level.scale for level, boxes, _ in chosen])
    assert len(verified) < len(proposed) / 2
    assert np.diag(iou(proposed, verified[leaders])).min() > 0.48
    assert lags.min() == 0 < lags.max()
    found = detector.detect(image)
    assert sorted(found.labels) == [RED] * 16 + [GREEN] * 16
    evidence = evidence_for(detector, image, 20)
    assert cascade.confidence(np.array(evidence.activation)) == pytest.approx(found.scores[20])
    monkeypatch.setattr("partlib.cascade.shortlist._CROWD", np.inf)
    assert iou(detector.detect(image).xyxy, found.xyxy).max(axis=1).min() > 0.85


def test_an_object_has_one_class_but_may_hold_another(monkeypatch, detector):
    boxes = np.array([[0.0, 0, 50, 50], [1, 1, 51, 51], [15, 15, 35, 35]])
    scored = boxes, np.array([[5.0, -5], [-5, 6], [4, -5]])
    monkeypatch.setattr(CascadeClassifier, "score_levels", lambda *_: scored)
    image = np.zeros((60, 60), "u1")
    assert detector.detect(image, (30, 50), threshold=0.5).labels.tolist() == [GREEN]
    assert detector.detect(image, (30, 50), threshold=0.4).labels.tolist() == [GREEN, RED]
    scored[1][0, 0] = -5
    assert detector.detect(image, (30, 50), threshold=0.5).labels.tolist() == [GREEN, RED]


@pytest.mark.parametrize(
    ("strong", "side", "own", "weak"),
    [(3, 500, 0.9, 100), (3, 500, 0, 100), (3, 2000, 0.9, 400), (300, 500, 0.9, 300)],
)
def test_weak_detections_are_bounded_and_strong_ones_never(monkeypatch, strong, side, own, weak):
    activations = np.r_[np.linspace(9, 0.1, strong), np.linspace(-1, -9, 1000)]
    boxes = np.arange(len(activations))[:, None] * 20.0 + [0, 0, 10, 10]
    monkeypatch.setattr(CascadeClassifier, "score_windows", lambda *_: (boxes, activations))
    detector, image = partlib.load_model().set_params(threshold=own), np.zeros((side, side), "u1")
    found = detector.detect(image, (100, 100), threshold=0)
    assert found.scores == pytest.approx(1 / (1 + np.exp(-activations[: strong + weak])))
    assert len(detector.detect(image, (100, 100), threshold=0.5)) == strong


@pytest.mark.parametrize("widths", [None, (30, 90)])
def test_the_votes_add_up_to_the_score_at_any_rank(detector, scenes, widths):
    image, classifier = scenes[0].image, detector.classifier_
    found = detector.detect(image, widths, threshold=0)
    assert len(found) > 3
    for rank in 0, 1, 2, len(found) - 1:
        evidence = evidence_for(detector, image, rank, widths)
        assert classifier.confidence(np.array(evidence.activation)) == pytest.approx(
            found.scores[rank]
        )
        assert evidence.crop.shape == (*np.add(classifier.window_, 2 * classifier.margin_), 3)
        assert (
            0 <= evidence.part_boxes.min() < evidence.part_boxes.max() <= max(evidence.crop.shape)
        )
        if rank < 2:
            red, green, _ = evidence.crop[len(evidence.crop) // 2, evidence.crop.shape[1] // 2]
            assert found.labels[rank] == (RED if red > green else GREEN)


def test_the_votes_are_what_the_features_add_to_their_class(detector, scenes):
    """The prior takes up any remainder, so the sum alone would not notice wrong votes."""
    classifier, image, box = detector.classifier_, scenes[0].image, scenes[0].boxes[0]
    features = classifier.describe(image, box[None])
    for number in range(2):
        evidence, expected = weigh(classifier, image, box, number), 0
        members = classifier.judge_, classifier.verifier_
        for worth, member in zip(classifier.combiner_.form_[0, 1:], members, strict=True):
            weights, count = member.weights_.astype(float), member.mixing_.shape[1]
            seen = features[0, : weights.shape[1]]
            is_on = (weights @ seen + member.biases_ > 0)[count:]
            voting = seen[: features.size - 1]  # the last one, the shape, is part of the prior
            added = member.scales_ * (weights[:, : len(voting)] @ voting)
            expected += worth * (added[number] + added[count:] * is_on @ member.mixing_[:, number])
        assert evidence.block_votes.sum() + evidence.part_votes.sum() == pytest.approx(expected)


def test_an_explanation_names_its_class(detector, scenes):
    figure = partlib.explain(detector, scenes[0].image, rank=1)
    plt.close(figure)
    name = detector.detect(scenes[0].image).labels[1]
    assert figure.axes[0].get_title() == f"The detection: {name}"
