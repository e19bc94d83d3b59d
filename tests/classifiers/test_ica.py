import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.decomposition import FastICA
from threadpoolctl import threadpool_limits

from partlib import PartlibError
from partlib.classifiers.ica import basis as basis_module
from partlib.classifiers.ica.basis import Basis, unit_rows
from partlib.classifiers.ica.classifier import IcaClassifier
from partlib.classifiers.ica.correlation import Correlator
from partlib.datasets import uiuc
from partlib.search.grid import Grid


def mixtures(count=30):
    """Four sparse source images, and noisy random mixtures of them."""
    rng = np.random.default_rng(0)
    sources = rng.laplace(size=(4, 1200)) ** 3
    mixed = rng.normal(size=(count, 4)) @ sources + 0.01 * rng.normal(size=(count, 1200))
    return unit_rows(sources), mixed.reshape(count, 30, 40)


def windows_of(image, grid):
    return np.array([image[y0:y1, x0:x1] for x0, y0, x1, y1 in grid.boxes().astype(int)])


@pytest.mark.parametrize(
    ("kind", "unmixes"),
    [("infomax", True), ("fastica", True), ("pca", False), ("rotated", False), ("random", False)],
)
def test_only_ica_recovers_the_sources(kind, unmixes):
    sources, mixed = mixtures()
    images = Basis(kind=kind, components=4).fit(mixed).images_.reshape(4, -1)
    assert (np.abs(sources @ images.T).max(axis=1).min() > 0.995) == unmixes
    assert images == pytest.approx(unit_rows(images))


def test_signs_and_order_do_not_depend_on_the_start():
    mixed = mixtures()[1]
    first, second = (Basis(components=4, random_state=seed).fit(mixed) for seed in (0, 1))
    assert np.abs(first.images_ - second.images_).max() < 1e-4
    assert ((first.images_**3).sum(axis=(1, 2)) > 0).all()
    assert (np.diff((first.features(mixed) ** 2).sum(axis=0)) < 0).all()


def test_the_fastica_basis_is_a_fixed_point_of_scikit_learns():
    rows = Basis(kind="fastica", components=4).fit(mixtures()[1]).images_.reshape(4, -1)
    theirs = FastICA(whiten=False, w_init=np.eye(4)).fit(rows.T * np.sqrt(rows.shape[1]))
    assert np.abs(theirs.components_) == pytest.approx(np.eye(4), abs=1e-4)


def test_few_crops_or_few_pixels_give_fewer_components():
    crops = np.random.default_rng(0).integers(256, size=(20, 20, 30), dtype=np.uint8)
    assert len(Basis().fit(crops[:7]).images_) == 7
    assert len(Basis().fit(crops[[0] * 9]).images_) == 1
    assert len(Basis().fit(crops[:, :5, :6]).images_) == 3


def test_a_search_that_is_cut_short_says_so_without_a_warning(monkeypatch):
    monkeypatch.setitem(basis_module._SEARCH, "max_iter", 2)
    assert not Basis(components=4).fit(mixtures()[1]).converged_


def test_crops_with_nothing_to_learn_are_refused():
    noise = np.random.default_rng(0).integers(256, size=(6, 10, 12), dtype=np.uint8)
    with pytest.raises(PartlibError, match="flat"):
        IcaClassifier().fit(np.full_like(noise, 9), noise)
    with pytest.raises(PartlibError, match="no feature tells"):
        IcaClassifier().fit(noise, noise)
    with pytest.raises(PartlibError, match="'nmf'"):
        Basis(kind="nmf").fit(noise)


def pairs(low, high):
    return st.tuples(st.integers(low, high), st.integers(low, high))


@settings(max_examples=40)
@given(window=pairs(2, 30), room=pairs(0, 170), step=pairs(1, 5), own_step=st.booleans())
def test_all_windows_at_once_equal_one_at_a_time(window, room, step, own_step):
    rng = np.random.default_rng(0)
    image = rng.integers(256, size=np.add(window, room), dtype=np.uint8)
    image[10:60, 10:60] = 200
    basis = Basis(kind="random", components=3).fit(rng.random((3, *window)))
    grid = Grid.over(image.shape, window, step)
    batches = Correlator(basis.images_, step if own_step else (2, 4)).features(image, grid)
    places, features = map(np.concatenate, zip(*batches, strict=True))
    windows = windows_of(image, grid)
    assert np.array_equal(np.sort(places), np.flatnonzero(np.ptp(windows, axis=(1, 2))))
    np.testing.assert_allclose(features, basis.features(windows)[places], atol=1e-10)


@pytest.fixture(scope="module")
def crops(database):
    return uiuc.training_crops()


def test_the_map_of_a_test_image_equals_classifying_each_window(crops):
    classifier = IcaClassifier().fit(*crops)
    image = uiuc.single_scale().images[1]
    grid = classifier.grid(image)
    slow = classifier.boosting_.activations(classifier.basis_.features(windows_of(image, grid)))
    assert np.array_equal(classifier.signed_map(image, grid).ravel(), slow)
    assert np.array_equal(np.isfinite(classifier.activation_map(image, grid)).ravel(), slow > 0)


@pytest.mark.parametrize("seed", range(5))
def test_the_last_bits_of_the_cars_leave_the_components_as_they_were(crops, seed):
    cars = crops[0].astype(float)
    nudged = np.nextafter(cars, np.random.default_rng(0).choice([-1, 256], cars.shape))
    first, second = (Basis(random_state=seed).fit(each) for each in (cars, nudged))
    assert first.converged_
    assert np.abs(first.images_ - second.images_).max() < 1e-9


def test_one_thread_and_two_give_the_same_map(crops):
    maps = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            classifier = IcaClassifier().fit(*crops)
            image = np.vstack(crops[0][:5])
            maps.append(classifier.signed_map(image, classifier.grid(image)))
    np.testing.assert_allclose(*maps, atol=1e-9)
