"""Basis images learned from crops of the object (section 2.1)."""

import threading
import warnings
from dataclasses import dataclass
from typing import Literal, Self, get_args

import numpy as np

from partlib.arrays import Floats, Gray
from partlib.errors import PartlibError
from partlib.estimator import Estimator, learned

Kind = Literal["infomax", "fastica", "pca", "rotated", "random"]

# A long memory, and damped steps (`lambda_min`). With picard's defaults, the search wanders
# enough to amplify a change in the input's last bit by a factor of up to 10⁹.
_SEARCH = {"lambda_min": 0.3, "m": 20, "tol": 1e-6, "max_iter": 2000}
_PIXELS_PER_COMPONENT = 10  # pixels are ICA's samples, and with fewer it has nothing to go on
_ONE_AT_A_TIME = threading.Lock()  # warning filters are shared, and training runs two fits at once


def unit_rows(images: Gray | Floats) -> Floats:
    """Each image as one row of mean 0 and length 1; a flat image gives zeros."""
    rows = images.reshape(len(images), -1).astype(float)
    rows -= rows.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(lengths > 0, lengths, 1)


def principal_components(signals: Floats, count: int) -> Floats:
    """The `count` strongest uncorrelated mixtures of zero-mean rows, each of variance 1.

    There are fewer if the rows span fewer dimensions.
    """
    variances, directions = np.linalg.eigh(signals @ signals.T / signals.shape[1])
    strongest = np.flatnonzero(variances > 1e-10 * variances[-1])[::-1][:count]
    return _skewed_right((directions[:, strongest] / np.sqrt(variances[strongest])).T @ signals)


def independent_components(
    white: Floats, rng: np.random.Generator, infomax: bool = True
) -> tuple[Floats, bool]:
    """Equation 2: unmix principal components, by infomax or FastICA. Also, whether it converged."""
    from picard import picard

    start = _random_rotation(len(white), rng)
    # FastICA's contrast is the same, but it keeps the sources uncorrelated. Picard reaches a fixed
    # point of FastICA by a far steadier path than FastICA's own iteration.
    options = {"ortho": not infomax, "extended": False}
    with _ONE_AT_A_TIME, warnings.catch_warnings(record=True) as complaints:
        warnings.filterwarnings("always", "Picard did not converge")
        sources = picard(white, whiten=False, w_init=start, **options, **_SEARCH)[2]
    return sources, not any("converge" in str(each.message) for each in complaints)


def _random_rotation(size: int, rng: np.random.Generator) -> Floats:
    return np.linalg.qr(rng.normal(size=(size, size)))[0]


def _skewed_right(rows: Floats) -> Floats:
    """Settle each row's sign, which PCA and ICA leave open: its longer tail is the positive one."""
    return rows * np.where((rows * rows * rows).sum(axis=1, keepdims=True) < 0, -1, 1)


@dataclass(kw_only=True, eq=False)
class Basis(Estimator):
    """Images to compare a window with. ICA treats each crop as a signal and pixels as samples."""

    kind: Kind = "infomax"
    """Besides the two kinds of ICA: the principal components, those in a random rotation, noise."""
    components: int = 50
    """At most this many: few crops or a tiny window allow fewer."""
    sample_size: int = 200
    """How many of the crops are drawn to learn from."""
    random_state: int = 0

    images_: Floats = learned()
    """Shape `(n, height, width)`, each of mean 0 and length 1; most like the crops first."""
    converged_: bool = learned()
    """If not, the images still serve, but they are less independent than they could be."""

    def fit(self, crops: Gray | Floats) -> Self:
        """Learn from crops of the object."""
        from threadpoolctl import threadpool_limits

        if self.kind not in get_args(Kind):
            raise PartlibError(f"unknown kind of basis {self.kind!r}")
        rng = np.random.default_rng(self.random_state)
        sample = unit_rows(crops[rng.permutation(len(crops))[: self.sample_size]])
        if not sample.any():
            raise PartlibError("the positive crops are flat, so there is nothing to learn")
        count = max(min(self.components, sample.shape[1] // _PIXELS_PER_COMPONENT), 1)
        with threadpool_limits(1, "blas"):  # sums in one order, whatever the number of cores
            rows, self.converged_ = principal_components(sample, count), True
            if self.kind == "random":
                rows = rng.normal(size=rows.shape)
            elif self.kind == "rotated":
                rows = _random_rotation(len(rows), rng) @ rows
            elif self.kind != "pca" and len(rows) > 1:
                rows, self.converged_ = independent_components(rows, rng, self.kind == "infomax")
        rows = _skewed_right(unit_rows(rows))
        likeness = ((sample @ rows.T) ** 2).sum(axis=0)
        self.images_ = rows[np.argsort(-likeness, kind="stable")].reshape(-1, *crops.shape[1:])
        return self

    def features(self, crops: Gray) -> Floats:
        """The normalized dot product of each crop with each basis image."""
        return unit_rows(crops) @ self.images_.reshape(len(self.images_), -1).T
