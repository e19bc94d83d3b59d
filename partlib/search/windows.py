"""Where a window is put: at the places of a grid, on each level of a pyramid."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from partlib.arrays import Floats, Gray, Ints, Shape
from partlib.errors import PartlibError
from partlib.images import MAX_PIXELS
from partlib.progress import stop_if_abandoned

Widths = tuple[float, float]

MAX_LEVEL_PIXELS = 1.5 * MAX_PIXELS  # so that the largest image can go one pyramid step up
SCALE_RATIO = 1.2
"""Between one level of a pyramid and the next."""
REJECTED = -np.inf
"""The activation of a window that its classifier calls background: the paper's zero."""


@dataclass(frozen=True, eq=False)
class Grid:
    """Windows of one size at every pair of a top in `rows` and a left edge in `cols`."""

    rows: Ints
    cols: Ints
    window: Shape

    @classmethod
    def over(cls, image_shape: tuple[int, ...], window: Shape, step: Shape) -> Self:
        """Even steps from the corner, then one last window flush with the far edge.

        >>> Grid.over((40, 112), window=(40, 100), step=(2, 5)).cols
        array([ 0,  5, 10, 12])
        """
        if min(step) < 1:
            raise PartlibError(f"the window must move by at least a pixel, not by {step}")
        rows, cols = (
            np.minimum(np.arange(0, room + stride if room >= 0 else 0, stride), room)
            for room, stride in zip(np.subtract(image_shape, window), step, strict=True)
        )
        return cls(rows, cols, window)

    @property
    def shape(self) -> Shape:
        """The shape of an activation map on this grid."""
        return len(self.rows), len(self.cols)

    def boxes(self, flat_indices: Ints | None = None) -> Floats:
        """The windows at these places of the flattened map; all of them if none are given."""
        if flat_indices is None:
            flat_indices = np.arange(len(self.rows) * len(self.cols))
        row, col = np.divmod(flat_indices, len(self.cols))
        left, top, (height, width) = self.cols[col], self.rows[row], self.window
        return np.column_stack([left, top, left + width, top + height]).astype(float)

    def above(self, activations: Floats, floor: float = REJECTED) -> tuple[Floats, Floats]:
        """The boxes and activations of the windows that a map puts above `floor`."""
        if activations.shape != self.shape:
            raise PartlibError(f"the map must have the shape {self.shape}, not {activations.shape}")
        accepted = np.flatnonzero(activations > floor)
        return self.boxes(accepted), activations.ravel()[accepted].astype(float)

    def crops(self, image: Gray, at_once: int = 128) -> Iterator[Gray]:
        """The pixels of every window, row by row, in arrays of shape `(at_once, *window)`."""
        corners = self.boxes()[:, :2].astype(int)
        for start in range(0, len(corners), at_once):
            lefts, tops = corners[start : start + at_once].T
            yield sliding_window_view(image, self.window)[tops, lefts]


class Resampler:
    """Cuts boxes from one image at any size, by bilinear interpolation.

    That skips pixels if it shrinks by more than 2, so the image is first halved as often as
    needed. Outside the image, its edge pixels are repeated.
    """

    def __init__(self, image: Gray) -> None:
        self._octaves = [image]

    def cut(self, box: Floats | tuple[float, float, float, float], shape: Shape) -> Gray:
        """The box `x0, y0, x1, y1` as an image of the given `(height, width)`."""
        x0, y0, x1, y1 = box
        shrink = min((x1 - x0) / shape[1], (y1 - y0) / shape[0])
        octave = max(int(shrink).bit_length() - 1, 0)
        while len(self._octaves) <= octave:
            rows, cols = ((side + 1) // 2 for side in self._octaves[-1].shape[:2])
            whole = np.array([0.0, 0.0, 2.0 * cols, 2.0 * rows])
            self._octaves.append(self._interpolate(self._octaves[-1], whole, (rows, cols)))
        return self._interpolate(self._octaves[octave], np.divide(box, 2**octave), shape)

    def rescale(self, scale: float) -> Gray:
        """The whole image at exactly this scale, so that boxes on it map back exactly."""
        if scale == 1:
            return self._octaves[0]
        height, width = (max(int(side * scale + 0.5), 1) for side in self._octaves[0].shape[:2])
        return self.cut((0, 0, width / scale, height / scale), (height, width))

    @staticmethod
    def _interpolate(image: Gray, box: Floats, shape: Shape) -> Gray:
        x0, y0, x1, y1 = box
        pitch = np.array([y1 - y0, x1 - x0]) / shape
        first_centre = np.array([y0, x0]) + pitch / 2 - 0.5
        return scipy.ndimage.affine_transform(
            image, np.diag(pitch), first_centre, shape, order=1, mode="nearest"
        )


class Level(NamedTuple):
    """The image resized by `scale`. Divide a box on it by `scale` for the original's pixels."""

    image: Gray
    scale: float


def pyramid(
    image: Gray,
    window: Shape,
    widths: Widths,
    overhang: float = 0.0,
    resampler: type[Resampler] = Resampler,
) -> Iterator[Level]:
    """The image at several scales, so that one window finds objects of several sizes (§2.4.2).

    Parameters
    ----------
    image : (height, width) array of uint8
    window : (height, width)
    widths : (least, greatest)
        The widths of the objects to look for. The greatest may be infinite.
    overhang : float
        The share of a window that may lie outside the image.
    resampler : type
        What resizes the image.

    Yields
    ------
    Level
        Largest first, at powers of `SCALE_RATIO`, for as long as a window fits.

    Examples
    --------
    >>> levels = pyramid(np.zeros((150, 300), np.uint8), window=(40, 100), widths=(83, 217))
    >>> [round(level.scale, 2) for level in levels]
    [1.2, 1.0, 0.83, 0.69, 0.58, 0.48]
    """
    (height, width), (least, greatest) = image.shape[:2], widths
    tall, wide = math.ceil(window[0] * (1 - overhang)), math.ceil(window[1] * (1 - overhang))
    highest = window[1] / least
    if height * highest + 0.5 < tall or width * highest + 0.5 < wide:
        return
    greatest = min(greatest, 2 * width)
    first, last = (round(math.log(side / window[1], SCALE_RATIO)) for side in (least, greatest))
    resized = resampler(image)
    for power in range(first, last + 1):
        stop_if_abandoned()
        scale = min(max(SCALE_RATIO**-power, window[1] / greatest), highest)
        if height * scale + 0.5 < tall or width * scale + 0.5 < wide:
            if power > first:
                return
            scale = highest  # the smallest object fits, though the nearest power misses it
        if height * width * scale * scale > MAX_LEVEL_PIXELS:
            raise PartlibError(
                f"objects this small need the image enlarged {scale:.3g} times, past the limit of "
                f"{MAX_LEVEL_PIXELS / 1e6:.0f} megapixels; raise the smallest width"
            )
        yield Level(resized.rescale(scale), scale)
