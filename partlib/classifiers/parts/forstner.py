"""The Förstner interest operator: intersections of lines and centres of circular patterns."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from partlib.arrays import Bools, Floats, Gray, Ints
from partlib.base.kernel import kernel
from partlib.estimator import Estimator


@dataclass(kw_only=True, eq=False)
class Forstner(Estimator):
    """Finds places where the gradient is strong in every direction.

    With `M` the locally averaged outer product of the gradient, a point is a local maximum of
    the strength `det M / trace M` whose roundness `4 det M / (trace M)²` is high enough.
    """

    derivative_sigma: float = 1.0
    integration_sigma: float = 3.0
    roundness: float = 0.4
    spacing: int = 2
    """A point is the strongest within this many pixels, so 2 means 5x5 maxima."""
    relocate: bool = False
    """Move each point to the fitted intersection or centre."""

    def gradients(self, image: Gray) -> tuple[Floats, Floats]:
        """Gaussian derivatives along x and y."""
        pixels = image.astype(np.float32)
        smooth, slope = _gaussian_taps(self.derivative_sigma)
        return _filter(pixels, smooth, slope), _filter(pixels, slope, smooth)

    def strength(self, image: Gray) -> Floats:
        """The strength of every pixel, or 0 where it is not round enough."""
        gx, gy = self.gradients(image)
        taps, _ = _gaussian_taps(self.integration_sigma)
        xx, xy, yy = (_filter(a * b, taps, taps) for a, b in ((gx, gx), (gx, gy), (gy, gy)))
        return _round_strength(xx, xy, yy, self.roundness)

    def points(self, image: Gray, threshold: float, margin: int) -> tuple[Ints, Floats]:
        """The `x, y` and strength of points above `threshold` and `margin` or more from any edge.

        They are listed left to right, then top to bottom.
        """
        strength = self.strength(image)
        points = _peaks(strength, threshold, self.spacing, margin)
        strengths = strength[points[:, 1], points[:, 0]]
        if self.relocate:
            farthest = np.array(image.shape[::-1]) - 1 - margin
            points = np.clip(np.rint(self.fit_points(image, points)[0]), margin, farthest)
            points = points.astype(np.int64)
        order = np.lexsort((points[:, 1], points[:, 0]))
        return points[order], strengths[order]

    def fit_points(self, image: Gray, points: Ints) -> tuple[Floats, Bools]:
        """Each point's exact `x, y`, and whether it is a circle's centre, not an intersection.

        Edges run across the gradients and meet at an intersection; lines along the gradients
        meet at a circle's centre. Both are fitted by least squares, and the closer fit wins.
        """
        taps, _ = _gaussian_taps(self.integration_sigma)
        radius = len(taps) // 2
        dy, dx = np.mgrid[-radius : radius + 1, -radius : radius + 1].reshape(2, -1)
        rows, cols = points[:, 1:] + dy + radius, points[:, :1] + dx + radius
        root_weight = np.sqrt(np.outer(taps, taps).ravel().astype(float))
        gx, gy = (np.pad(g, radius)[rows, cols] * root_weight for g in self.gradients(image))
        normals = np.stack([np.stack([gx, gy], -1), np.stack([-gy, gx], -1)])
        distances = normals @ [[1], [0]] * dx[:, None] + normals @ [[0], [1]] * dy[:, None]
        shifts = np.linalg.pinv(normals) @ distances
        residuals = ((normals @ shifts - distances) ** 2).sum(axis=(2, 3))
        is_circle = residuals[1] < residuals[0]
        return points + np.where(
            is_circle[:, None], shifts[1, :, :, 0], shifts[0, :, :, 0]
        ), is_circle


@cache
def _gaussian_taps(sigma: float) -> tuple[Floats, Floats]:
    """A Gaussian cut at three deviations, and the taps that give its derivative."""
    radius = int(3 * sigma + 0.5)
    offsets = np.arange(-radius, radius + 1)
    bell = np.exp(-0.5 * (offsets / sigma) ** 2)
    bell /= bell.sum()
    return bell.astype(np.float32), (bell * offsets / sigma**2).astype(np.float32)


@kernel
def _filter(image: Floats, down: Floats, across: Floats) -> Floats:
    """`scipy.ndimage.correlate1d` along both axes with `mode="nearest"`, ten times as fast."""
    height, width = image.shape
    radius = len(down) // 2
    result = np.zeros((height, width), np.float32)
    padded = np.empty(width + 2 * radius, np.float32)
    middle = padded[radius : radius + width]
    for y in range(height):
        middle[:] = 0
        for tap in range(len(down)):
            source, weight = image[min(max(y + tap - radius, 0), height - 1)], down[tap]
            for x in range(width):
                middle[x] += weight * source[x]
        padded[:radius], padded[radius + width :] = middle[0], middle[-1]
        row = result[y]
        for tap in range(len(across)):
            source, weight = padded[tap : tap + width], across[tap]
            for x in range(width):
                row[x] += weight * source[x]
    return result


@kernel
def _round_strength(xx: Floats, xy: Floats, yy: Floats, roundness: float) -> Floats:
    result = np.empty_like(xx)
    for y in range(xx.shape[0]):
        for x in range(xx.shape[1]):
            determinant, trace = xx[y, x] * yy[y, x] - xy[y, x] * xy[y, x], xx[y, x] + yy[y, x]
            is_round = 4 * determinant > roundness * trace * trace
            result[y, x] = determinant / trace if is_round else 0
    return result


@kernel
def _peaks(strength: Floats, threshold: float, spacing: int, margin: int) -> Ints:
    height, width = strength.shape
    found = []
    for y in range(margin, height - margin):
        row = strength[y]
        for x in range(margin, width - margin):
            own = row[x]
            if own <= threshold or own < row[max(x - 1, 0)] or own < row[min(x + 1, width - 1)]:
                continue
            is_peak = True
            for v in range(max(y - spacing, 0), min(y + spacing + 1, height)):
                for u in range(max(x - spacing, 0), min(x + spacing + 1, width)):
                    # Of equal neighbours, as in a drawing, only the first is a point.
                    is_earlier = v * width + u < y * width + x
                    is_peak &= strength[v, u] < own or (strength[v, u] == own and not is_earlier)
                if not is_peak:
                    break
            if is_peak:
                found.append(y * width + x)
    points = np.empty((len(found), 2), np.int64)
    for index, place in enumerate(found):
        points[index, 1], points[index, 0] = divmod(place, width)
    return points
