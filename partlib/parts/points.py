"""The Förstner interest operator, and the patches around its points (section 2.1)."""

import numpy as np
import scipy

from partlib.arrays import Floats, Gray, Ints


def foerstner(
    image: Gray, derivative_sigma: float = 1.0, integration_sigma: float = 3.0, box: bool = False
) -> tuple[Floats, Floats]:
    """How strongly, and how evenly in all directions, the image changes around each pixel.

    Parameters
    ----------
    image : (height, width) array
    derivative_sigma : float
        The scale of the gradient, in pixels.
    integration_sigma : float
        The scale over which the gradient's products are averaged into the structure tensor `M`.
    box : bool
        Whether that average is over a square, as Förstner published it, or under a Gaussian.

    Returns
    -------
    strength : (height, width) array
        `det M / trace M`.
    roundness : (height, width) array
        `4 det M / (trace M)²`: 0 along a straight edge, and 1 where no direction stands out.
    """
    gx, gy = _gradient(image, derivative_sigma)
    xx, xy, yy = (_average(g, integration_sigma, box) for g in (gx * gx, gx * gy, gy * gy))
    determinant, trace = xx * yy - xy * xy, xx + yy + 1e-12
    return determinant / trace, 4 * determinant / trace**2


def interest_points(strength: Floats, threshold: float, spacing: int = 2, margin: int = 6) -> Ints:
    """The local maxima of the operator's strength.

    Parameters
    ----------
    strength : (height, width) array
        From `foerstner`, set to 0 where it is not round enough.
    threshold : float
        A point is stronger than this.
    spacing : int
        A point is the strongest within this many pixels, so 2 means maxima of 5 by 5.
    margin : int
        A point is at least this far from every edge, so that its patch fits.

    Returns
    -------
    points : (n, 2) array of int
        `x, y`, from left to right and then from top to bottom.

    Examples
    --------
    >>> y, x = np.mgrid[:41, :41]
    >>> strength, _ = foerstner(200 * (np.hypot(x - 15, y - 20) < 4))
    >>> interest_points(strength, threshold=1.0)
    array([[15, 20]])
    """
    is_peak = strength == scipy.ndimage.maximum_filter(strength, 2 * spacing + 1)
    points = np.argwhere((is_peak & (strength > threshold)).T)
    points = points[((points >= margin) & (points + margin < strength.T.shape)).all(axis=1)]
    # Peaks this close are equal, as in a drawing, and only the first of them is a point.
    twins = scipy.spatial.KDTree(points).query_pairs(spacing, p=np.inf, output_type="ndarray")
    return np.delete(points, twins[:, 1], axis=0)


def fit_points(
    image: Gray,
    points: Ints,
    derivative_sigma: float = 1.0,
    integration_sigma: float = 3.0,
    box: bool = False,
) -> tuple[Floats, Floats]:
    """Where exactly each point lies, and of which kind it is (Fig. 1).

    Edges run across the gradients and meet at an intersection. Lines along the gradients meet
    at the centre of a circle. Both are fitted by least squares, and the closer fit wins.

    Returns
    -------
    places : (n, 2) array
        `x, y`, between pixels.
    circularity : (n,) array
        The intersection's residual over the circle's: above 1 for a circle.
    """
    reach = int(3**0.5 * integration_sigma if box else 3 * integration_sigma + 0.5)
    dy, dx = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    weights = np.ones(dx.shape) if box else np.exp(-(dx**2 + dy**2) / (2 * integration_sigma**2))
    gradient = _gradient(image, derivative_sigma)
    gx, gy = (cut_patches(np.pad(g, reach), points + reach, len(dx)) for g in gradient)
    # A line is its normal and its distance from the point. Edges come first, and then radii.
    lines = np.array([[gx, gy, gx * dx + gy * dy], [-gy, gx, gx * dy - gy * dx]]) * np.sqrt(weights)
    lines = lines.swapaxes(1, 2).reshape(2, len(points), 3, dx.size)
    sums = lines @ lines.mT + 1e-9 * np.eye(3)
    shifts = np.linalg.solve(sums[..., :2, :2], sums[..., :2, 2:])
    to_edges, to_radii = sums[..., 2, 2] - (sums[..., 2:, :2] @ shifts)[..., 0, 0]
    shift = np.where((to_radii < to_edges)[:, None], shifts[1, ..., 0], shifts[0, ..., 0])
    return shift + points, to_edges / to_radii


def cut_patches(image: Gray, points: Ints, size: int = 13) -> Gray:
    """The square of pixels around each point. Outside the image, its edge is repeated.

    Returns
    -------
    patches : (n, size, size) array

    Examples
    --------
    >>> cut_patches(np.arange(20).reshape(4, 5), np.array([[3, 1]]), size=3).tolist()
    [[[2, 3, 4], [7, 8, 9], [12, 13, 14]]]
    """
    dy, dx = np.indices((size, size)) - size // 2
    places = points[:, 1, None, None] + dy, points[:, 0, None, None] + dx
    return image.take(np.ravel_multi_index(places, image.shape, mode="clip"))


def _gradient(image: Gray, sigma: float) -> tuple[Floats, Floats]:
    pixels = image.astype(np.float32)
    return _gaussian(pixels, sigma, order=(0, 1)), _gaussian(pixels, sigma, order=(1, 0))


def _average(values: Floats, sigma: float, box: bool) -> Floats:
    side = 2 * int(sigma * 3**0.5) + 1  # of a square that has about the same variance
    return scipy.ndimage.uniform_filter(values, side) if box else _gaussian(values, sigma)


def _gaussian(values: Floats, sigma: float, order: tuple[int, int] = (0, 0)) -> Floats:
    # The edge is repeated, because the zeros of `skimage.feature.corner_foerstner` make corners.
    return scipy.ndimage.gaussian_filter(values, sigma, order, mode="nearest", truncate=3)
