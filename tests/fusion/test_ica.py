import numpy as np
import pytest
from sklearn.decomposition import FastICA
from threadpoolctl import threadpool_limits

from partlib import PartlibError
from partlib.correlation import unit_rows
from partlib.datasets import uiuc
from partlib.fusion import (
    IcaClassifier,
    basis_images,
)


def mixtures(count=30):
    """Four sparse source images, and noisy random mixtures of them."""
    rng = np.random.default_rng(0)
    sources = rng.laplace(size=(4, 1200)) ** 3
    mixed = rng.normal(size=(count, 4)) @ sources + 0.01 * rng.normal(size=(count, 1200))
    return unit_rows(sources), mixed.reshape(count, 30, 40)


def basis(crops, count=50, seed=0, kind="infomax"):
    return basis_images(crops, count, np.random.default_rng(seed), kind)


def windows_of(image, grid):
    return np.array([image[y0:y1, x0:x1] for x0, y0, x1, y1 in grid.boxes().astype(int)])


@pytest.mark.parametrize(
    ("kind", "unmixes"),
    [("infomax", True), ("fastica", True), ("pca", False), ("rotated", False), ("random", False)],
)
def test_only_ica_recovers_the_sources(kind, unmixes):
    sources, mixed = mixtures()
    images = basis(mixed, 4, kind=kind).reshape(4, -1)
    assert (np.abs(sources @ images.T).max(axis=1).min() > 0.995) == unmixes
    assert images == pytest.approx(unit_rows(images))


def test_signs_and_order_do_not_depend_on_the_start():
    mixed = mixtures()[1]
    first, second = (basis(mixed, 4, seed) for seed in (0, 1))
    assert np.abs(first - second).max() < 1e-4
    assert ((first**3).sum(axis=(1, 2)) > 0).all()
    assert (np.diff(((unit_rows(mixed) @ unit_rows(first).T) ** 2).sum(axis=0)) < 0).all()


def test_the_fastica_basis_is_a_fixed_point_of_scikit_learns():
    rows = basis(mixtures()[1], 4, kind="fastica").reshape(4, -1)
    theirs = FastICA(whiten=False, w_init=np.eye(4)).fit(rows.T * np.sqrt(rows.shape[1]))
    assert np.abs(theirs.components_) == pytest.approx(np.eye(4), abs=1e-4)


def test_few_crops_or_few_pixels_give_fewer_components():
    crops = np.random.default_rng(0).integers(256, size=(20, 20, 30), dtype=np.uint8)
    assert len(basis(crops[:7])) == 7
    assert len(basis(crops[[0] * 9])) == 1
    assert len(basis(crops[:, :5, :6])) == 3


def test_crops_with_nothing_to_learn_are_refused():
    noise = np.random.default_rng(0).integers(256, size=(6, 10, 12), dtype=np.uint8)
    with pytest.raises(PartlibError, match="flat"):
        IcaClassifier().fit(np.full_like(noise, 9), noise)
    with pytest.raises(PartlibError, match="no feature tells"):
        IcaClassifier().fit(noise, noise)
    with pytest.raises(PartlibError, match="'nmf'"):
        IcaClassifier(basis="nmf")


@pytest.fixture(scope="module")
def crops(database):
    return uiuc.training_crops()


def test_the_map_of_a_test_image_equals_classifying_each_window(crops):
    classifier = IcaClassifier().fit(*crops)
    image = uiuc.single_scale().images[1]
    grid = classifier.grid(image)
    slow = classifier.vote(unit_rows(windows_of(image, grid)) @ unit_rows(classifier.images_).T)
    assert np.isclose(classifier.activation_map(image, grid).ravel(), slow).mean() > 0.995
    assert len(classifier.score_windows(image)[0]) == (slow > 0).sum()


@pytest.mark.parametrize("seed", range(2))
def test_the_last_bits_of_the_cars_leave_the_components_as_they_were(crops, seed):
    cars = crops[0][seed::3].astype(float)
    nudged = np.nextafter(cars, np.random.default_rng(0).choice([-1, 256], cars.shape))
    first, second = (basis(each, seed=seed) for each in (cars, nudged))
    assert np.abs(first - second).max() < 1e-7


def test_one_thread_and_two_give_the_same_map(crops):
    maps = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            classifier = IcaClassifier().fit(*crops)
            image = np.vstack(crops[0][:5])
            maps.append(classifier.activation_map(image, classifier.grid(image)))
    np.testing.assert_allclose(*maps, atol=1e-9)
