"""Basis images learned from crops of the object (section 2.1).

Each crop is a signal, and its pixels are the samples.
"""

from typing import Literal

import numpy as np

from partlib.arrays import Floats, Gray
from partlib.correlation import unit_rows
from partlib.errors import PartlibError

Basis = Literal["infomax", "fastica", "pca", "rotated", "random"]

# A long memory, and damped steps (`lambda_min`). With picard's defaults, the search wanders
# enough to amplify a change in the input's last bit by a factor of up to 10⁹.
_SEARCH = {"lambda_min": 0.3, "m": 20, "tol": 1e-6, "max_iter": 2000}
_PIXELS_PER_COMPONENT = 10  # with fewer samples, ICA has nothing to go on


def principal_components(signals: Floats, count: int) -> Floats:
    """The strongest uncorrelated mixtures of some signals.

    Parameters
    ----------
    signals : (n, samples) array
    count : int

    Returns
    -------
    white : (count, samples) array
        Each row has mean 0 and variance 1. There are fewer if the signals span fewer dimensions.
    """
    from sklearn.decomposition import PCA  # here, since detection should not wait for it

    pca = PCA(min(count, *signals.shape), svd_solver="covariance_eigh")
    components = pca.fit_transform(signals.T).T
    components = components[pca.explained_variance_ratio_ > 1e-10]
    return _skewed_right(components / components.std(axis=1, keepdims=True))


def independent_components(white: Floats, rng: np.random.Generator, infomax: bool = True) -> Floats:
    """Equation 2: unmix principal components into sources that tell nothing about each other.

    Parameters
    ----------
    white : (count, samples) array
        From `principal_components`.
    rng : numpy.random.Generator
        Draws the unmixing matrix that the search starts from.
    infomax : bool
        If false, the sources are also kept uncorrelated, which is FastICA.

    Returns
    -------
    sources : (count, samples) array
        In any order, and with any sign and scale.
    """
    from picard import picard

    start = _random_rotation(len(white), rng)
    return picard(white, whiten=False, w_init=start, ortho=not infomax, extended=False, **_SEARCH)[
        2
    ]


def basis_images(
    crops: Gray, count: int, rng: np.random.Generator, kind: Basis = "infomax"
) -> Floats:
    """The images that every window will be compared with (Fig. 1).

    Parameters
    ----------
    crops : (n, height, width) array
    count : int
        At most this many: few crops or a tiny window allow fewer.
    rng : numpy.random.Generator
    kind : {"infomax", "fastica", "pca", "rotated", "random"}
        The paper's ICA, another ICA, the principal components, those in a random rotation, noise.

    Returns
    -------
    images : (count, height, width) array
        Each has mean 0 and length 1. Those most like the crops come first.
    """
    signals = unit_rows(crops)
    if not signals.any():
        raise PartlibError("the positive crops are flat, so there is nothing to learn")
    rows = principal_components(signals, min(count, crops[0].size // _PIXELS_PER_COMPONENT) or 1)
    if kind == "random":
        rows = rng.normal(size=rows.shape)
    elif kind == "rotated":
        rows = _random_rotation(len(rows), rng) @ rows
    elif kind != "pca" and len(rows) > 1:
        rows = independent_components(rows, rng, infomax=kind == "infomax")
    rows = _skewed_right(unit_rows(rows))
    likeness = ((signals @ rows.T) ** 2).sum(axis=0)
    return rows[np.argsort(-likeness, kind="stable")].reshape(-1, *crops.shape[1:])


def _random_rotation(size: int, rng: np.random.Generator) -> Floats:
    return np.linalg.qr(rng.normal(size=(size, size)))[0]


def _skewed_right(rows: Floats) -> Floats:
    """Settle each row's sign, which PCA and ICA leave open: its longer tail is the positive one."""
    return rows * np.where((rows * rows * rows).sum(axis=1, keepdims=True) < 0, -1, 1)
