import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from partlib import Detector, PartlibError, WindowClassifier, load_model
from partlib.boxes import as_boxes, iou
from partlib.estimator import learned
from partlib.fusion import (
    FixedRule,
    FusionClassifier,
    IcaClassifier,
)
from partlib.parts import PartClassifier
from partlib.search import REJECTED

TALL = 51, 33


def clutter(rng, shape):
    return np.clip(128 + 150 * gaussian_filter(rng.normal(size=shape), 2), 0, 255).astype(np.uint8)


def domino(rng):
    crop = clutter(rng, TALL)
    y, x = rng.integers(-1, 2, size=2)
    crop[7 + y : 44 + y, 7 + x : 26 + x] = 230
    crop[12 + y : 18 + y, 11 + x : 17 + x] = crop[32 + y : 38 + y, 16 + x : 22 + x] = 20
    return crop - rng.integers(10, size=TALL, dtype=np.uint8).clip(0, crop)


@pytest.fixture(scope="module")
def crops():
    rng = np.random.default_rng(0)
    return [domino(rng) for _ in range(20)], [clutter(rng, TALL) for _ in range(60)]


@pytest.fixture(scope="module")
def scene():
    rng = np.random.default_rng(1)
    image = clutter(rng, (110, 150))
    image[30:81, 60:93] = domino(rng)
    return image


THREE = IcaClassifier(), IcaClassifier(basis="pca"), FusionClassifier()
METHODS = {
    "ica": "ica",
    # The paper's order of examples needs hundreds of them.
    "fusion": FusionClassifier(members=(IcaClassifier(), PartClassifier(order="shuffled"))),
    "out of fold": FusionClassifier(folds=3),
    "three members, one of them fused": FusionClassifier(members=THREE, combiner=FixedRule()),
}


@pytest.fixture(scope="module", params=METHODS)
def detector(request, crops):
    return Detector(method=METHODS[request.param], threshold=0).fit(*crops)


def test_twenty_examples_of_a_tall_object_find_another(detector, scene):
    found = detector.detect(scene)
    assert iou(found.xyxy[:1], as_boxes([60, 30, 93, 81])) > 0.6
    assert ((found.scores > 0.5) & (found.scores < 1)).all()


def test_a_saved_model_finds_the_same(detector, scene, tmp_path):
    detector.save(tmp_path / "model.npz")
    before, after = detector.detect(scene), load_model(tmp_path / "model.npz").detect(scene)
    assert np.array_equal(before.xyxy, after.xyxy)
    assert np.array_equal(before.scores, after.scores)


@pytest.mark.parametrize("shape", [(1, 1), (20, 300), TALL, (140, 160)])
@pytest.mark.parametrize("grey", [0, 137])
def test_a_flat_or_tiny_image_holds_nothing(detector, shape, grey):
    assert len(detector.detect(np.full(shape, grey, np.uint8))) == 0


def test_detection_imports_none_of_the_training_libraries(crops, tmp_path):
    Detector(method="fusion", threshold=0).fit(*crops).save(tmp_path / "model.npz")
    script = (
        "import sys, numpy, partlib;"
        "partlib.load_model(sys.argv[1]).detect(numpy.eye(99));"
        "print(*{'sklearn', 'picard', 'scipy.optimize'} & {*sys.modules}, end='')"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path / "model.npz"]) == b""


def test_the_fused_map_is_equation_7(crops, scene):
    fusion = FusionClassifier().fit(*crops)
    (ica, parts), grid = fusion.members_, fusion.grid(scene)
    whole, local = (
        ica.activation_map(scene, grid).ravel(),
        parts.activation_map(scene, grid).ravel(),
    )
    assert (np.diff(grid.rows[:2]), np.diff(grid.cols[:2])) == (2, 4)
    assert (whole < 0).any()
    assert 0 < np.mean(local == REJECTED) < 1
    expected = fusion.combiner_(np.column_stack([whole, np.nan_to_num(local, neginf=0)]))
    assert np.array_equal(fusion.activation_map(scene, grid).ravel(), expected)


@pytest.mark.parametrize("kind", [IcaClassifier, FusionClassifier])
def test_a_typical_training_positive_scores_alike_in_every_fit(crops, kind):
    for seed in range(2):
        classifier = kind(random_state=seed).fit(*crops)
        typical = np.median(
            [
                classifier.activation_map(crop, classifier.grid(crop)).item()
                for crop in classifier.prepare_crops(crops[0])
            ],
            keepdims=True,
        )
        assert classifier.confidence(typical)[0] == pytest.approx(0.95, abs=0.01)


def test_fitting_again_forgets_the_first_fit(crops, scene):
    used = IcaClassifier().fit(*crops[::-1])
    used.score_windows(scene)
    fresh = IcaClassifier().fit(*crops)
    assert np.array_equal(used.fit(*crops).score_windows(scene)[1], fresh.score_windows(scene)[1])


@dataclass(kw_only=True, eq=False)
class Memory(WindowClassifier):
    """Accepts exactly the crops that it was fitted on."""

    seen_: set = learned()

    def _fit(self, positives, negatives):
        self.seen_ = {crop.tobytes() for crop in [*positives, *negatives]}

    def activation_map(self, image, grid):
        return np.full(grid.shape, 1.0 if image.tobytes() in self.seen_ else REJECTED)


@pytest.mark.parametrize(("folds", "seen"), [(1, 1), (2, 0), (5, 0)])
def test_out_of_fold_no_crop_is_judged_by_a_member_that_saw_it(crops, folds, seen):
    fusion = FusionClassifier(members=[Memory()], folds=folds).fit(*crops)
    assert (fusion.training_activations_ == seen).all()
    assert len(fusion.members_[0].seen_) == 80


def test_bad_parameters_are_named(crops):
    with pytest.raises(PartlibError, match="a member"):
        FusionClassifier(members=[]).fit(*crops)
    with pytest.raises(PartlibError, match="30 or more crops"):
        FusionClassifier(members=[Memory()], folds=30).fit(*crops)


def test_a_members_own_seed_counts_and_its_own_step_is_refused(crops):
    twins = [IcaClassifier(basis="random", random_state=seed) for seed in (0, 1)]
    fusion = FusionClassifier(members=twins, random_state=5).fit(*crops)
    assert [member.random_state for member in fusion.members_] == [5, 6]
    with pytest.raises(PartlibError, match="on the fusion"):
        FusionClassifier(members=[IcaClassifier(step=(1, 1))]).fit(*crops)
