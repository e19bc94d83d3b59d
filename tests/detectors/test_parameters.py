"""A detector as a Python object: its parameters, its copies, and the slips that users make."""

import pickle
import threading
from concurrent.futures import CancelledError

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import RidgeClassifier
from sklearn.naive_bayes import GaussianNB

import partlib
from partlib import CascadeClassifier, Detector, IcaClassifier, PartClassifier, PartlibError
from partlib.progress import side_by_side, stop_if_abandoned

RNG = np.random.default_rng(0)
THING, *OTHERS = RNG.integers(256, size=(21, 30, 40), dtype=np.uint8)
THINGS = [THING // 2 + other // 8 for other in OTHERS]
IMAGE = RNG.integers(256, size=(60, 90), dtype=np.uint8)
IMAGE[10:40, 25:65] = THING


class Template(partlib.WindowClassifier):
    """A researcher's own classifier, which is no dataclass."""

    def __init__(self, gain):
        self.gain = gain

    def _fit(self, positives, negatives):
        self.template_ = self.gain * (positives.mean(axis=0) - negatives.mean(axis=0)).ravel() / 1e6

    def activation_map(self, image, grid):
        crops = np.concatenate([*grid.crops(image)])
        return ((crops.reshape(len(crops), -1) - 127.5) @ self.template_).reshape(grid.shape)


@pytest.fixture
def trained():
    return Detector(method=Template(gain=1)).fit(THINGS, OTHERS)


@pytest.mark.parametrize("method", [Template(gain=2), RidgeClassifier(), GaussianNB()])
def test_any_classifier_becomes_a_detector(method):
    detector = Detector(method=method, threshold=0).fit(THINGS, OTHERS)
    found = pickle.loads(pickle.dumps(detector)).detect(IMAGE, (40, 40))
    assert found.xyxy[0].tolist() == [25, 10, 65, 40]
    assert not [name for name in vars(method) if name.endswith("_")]


def test_a_map_of_the_wrong_shape_is_refused(trained, monkeypatch):
    monkeypatch.setattr(Template, "activation_map", lambda _, __, grid: np.ones(grid.shape).T)
    with pytest.raises(PartlibError, match="must have the shape"):
        trained.detect(IMAGE)


def test_a_pickle_finds_the_same_and_a_clone_is_untrained(fitted, signs):
    image = signs[1][1].image
    found = fitted.detect(image).to_dict()
    assert pickle.loads(pickle.dumps(fitted)).detect(image).to_dict() == found
    assert clone(fitted).get_params() == fitted.get_params()
    with pytest.raises(PartlibError, match="not trained"):
        clone(fitted).detect(image)


@pytest.mark.parametrize("method", ["parts", PartClassifier()])
def test_nested_parameters_are_set_on_a_copy(method):
    detector = Detector(method=method).set_params(method__patch_size=11, method__snow__cycles=5)
    params = clone(detector).get_params()
    assert (params["method__patch_size"], params["method__snow__cycles"]) == (11, 5)
    assert method == "parts" or method.patch_size == PartClassifier.patch_size


def test_a_new_threshold_or_label_takes_effect_at_once(trained):
    own, everything = trained.threshold_, trained.detect(IMAGE, threshold=0)
    assert len(trained.detect(IMAGE)) < len(everything)
    found = trained.set_params(threshold=0, label="thing").detect(IMAGE)
    assert (trained.threshold_, found.labels.tolist()) == (0, ["thing"] * len(everything))
    assert trained.set_params(threshold=None).threshold_ == own


def test_a_new_threshold_is_saved(tmp_path):
    partlib.load_model().set_params(threshold=0.25).save(tmp_path / "model.npz")
    assert partlib.load_model(tmp_path / "model.npz").threshold_ == 0.25


def test_any_other_change_asks_for_training(trained):
    assert len(trained.set_params(mirror=None).detect(IMAGE, threshold=0)) > 0
    with pytest.raises(PartlibError, match="a parameter has changed"):
        trained.set_params(mirror=True).detect(IMAGE)


@pytest.mark.parametrize("params", [{"colour": 1}, {"random_state": "1"}, {"label__x": 1}])
def test_a_refused_parameter_changes_nothing(trained, params):
    with pytest.raises(PartlibError, match=next(iter(params))):
        trained.set_params(mirror=True, **params)
    assert trained.mirror is None
    assert len(trained.detect(IMAGE, threshold=0)) > 0


def test_a_classifiers_own_seed_and_mirror_count():
    method = partlib.SklearnClassifier(estimator=RidgeClassifier(), mirror=True, random_state=7)
    used = Detector(method=method, threshold=0).fit(THINGS, OTHERS).classifier_
    assert (used.mirror, used.estimator_.random_state) == (True, 7)
    with pytest.raises(PartlibError, match="random_state is 1 here and 7 in the classifier"):
        Detector(method=method, random_state=1).fit(THINGS, OTHERS)


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (lambda: Detector(mirror="no"), "mirror must be of type bool"),
        (lambda: Detector(label=3), "label must be of type str"),
        (lambda: PartClassifier(step=2), "step must be"),
        (lambda: PartClassifier(patch_size=11.5), "patch_size must be"),
        (lambda: IcaClassifier(rule="stumps"), "'gaussian', 'stump'"),
        (lambda: partlib.FusionClassifier(members=["ica"]), "members must be"),
        (lambda: Detector(method="svm").fit(THINGS, OTHERS), "cascade, parts"),
        (lambda: Detector(method=RidgeClassifier).fit(THINGS, OTHERS), "give a classifier"),
        (lambda: Detector(threshold=50).fit(THINGS, OTHERS), "from 0 to 1"),
        (lambda: Detector().fit(THINGS, []), "positive and negative"),
        (lambda: Detector().fit(THINGS, None), "image"),
        (lambda: Detector().fit("no such folder", OTHERS), "no such folder"),
        (lambda: Detector().fit_scenes([(IMAGE, [[25, 10, 65, 40]])]), "expected Scene"),
        (lambda: CascadeClassifier().fit(THINGS, []), "positive and negative"),
        (lambda: CascadeClassifier(parts=50).fit(THINGS, OTHERS), "multiple of 32"),
    ],
)
def test_a_slip_is_named(slip, message):
    with pytest.raises(PartlibError, match=message):
        slip()


def test_labels_give_their_name_unless_the_user_chose_one(user_folder):
    table = user_folder / "labels.csv"
    table.write_text("".join(table.read_text().splitlines(keepends=True)[:4]))
    detector = Detector(method=Template(gain=1), threshold=0)
    assert detector.fit_scenes(partlib.read_labels(table)).label == "sign"
    table.write_text(table.read_text().replace("sign", "board"))
    assert detector.fit_scenes("labels.csv").label == "board"
    assert detector.set_params(label="mine").fit_scenes(table).label == "mine"
    cars = partlib.load_model().set_params(method=Template(gain=1), threshold=0)
    assert cars.fit_scenes(table).label == "board"


def interrupt(*_):
    raise KeyboardInterrupt


def test_a_failed_fit_leaves_the_old_model_whole(trained):
    before = dict(vars(trained))
    with pytest.raises(KeyboardInterrupt):
        trained.fit([thing[:24] for thing in THINGS], OTHERS, progress=interrupt)
    assert vars(trained) == before


def test_an_interruption_stops_the_other_thread():
    stopped = threading.Event()

    def endless():
        with pytest.raises(CancelledError):
            while not stopped.wait(0.01):
                stop_if_abandoned()
        stopped.set()

    with pytest.raises(KeyboardInterrupt):
        side_by_side(interrupt, endless)
    assert stopped.wait(60)


def test_an_interruption_does_not_wait_for_a_step_that_cannot_be_stopped():
    release, finished = threading.Event(), []
    with pytest.raises(KeyboardInterrupt):
        side_by_side(interrupt, lambda: finished.append(release.wait(60)))
    assert finished == []
    release.set()
