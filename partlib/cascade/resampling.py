"""Cutting boxes out of an image at another size.

SciPy does this too, but its cost per call would be most of the default detector's time. The
arithmetic is in integers, so every machine agrees.
"""

import numpy as np

from partlib.arrays import Floats, Pixels, Shape
from partlib.cascade import lanes
from partlib.compiling import kernel, kernel_step
from partlib.errors import PartlibError
from partlib.search import Resampler


def bilinear(image: Pixels, boxes: Floats, shape: Shape) -> Pixels:
    """Each box at `shape`, with edge pixels repeated outside. Aliases if it shrinks by over 2."""
    height, width, *depth = image.shape
    if not (image.size and min(shape) > 0):
        raise PartlibError("an image and a box in it must both have a width and a height")
    samples = _samples(image.ravel(), (height, width, depth[0] if depth else 1), boxes, shape)
    return samples.reshape(len(boxes), *shape, *depth)


@kernel_step
def _position(start: float, stop: float, index: int, count: int, limit: int) -> int:
    """Where an output pixel lies in the source, in 256ths of a pixel."""
    position = start + (index + 0.5) * ((stop - start) / count) - 0.5
    return int(min(max(position, 0.0), limit - 1.0) * 256 + 0.5)


@kernel
def _samples(image: Pixels, sides: tuple[int, int, int], boxes: Floats, shape: Shape) -> Pixels:
    """Both the image and the result are flat, and hold the colours of each pixel in turn."""
    (height, width, depth), (rows, cols) = sides, shape
    result, place = np.empty(len(boxes) * rows * cols * depth + 4, np.uint8), 0
    taps, blended = np.empty(2 * cols, np.int64), np.empty(width * depth + 8, np.int16)
    for index in range(len(boxes)):
        x0, y0, x1, y1 = boxes[index, 0], boxes[index, 1], boxes[index, 2], boxes[index, 3]
        if not (0 < x1 - x0 < np.inf and 0 < y1 - y0 < np.inf):
            raise PartlibError("an image and a box in it must both have a width and a height")
        for x in range(cols):
            fixed = _position(x0, x1, x, cols, width)
            taps[2 * x], taps[2 * x + 1] = (fixed >> 8) * depth, fixed & 255
        first, last = taps[0], min(taps[2 * cols - 2] + 2 * depth, width * depth)
        for y in range(rows):
            fixed = _position(y0, y1, y, rows, height)
            top, down, up = fixed >> 8, np.uint16(fixed & 255), np.uint16(256 - (fixed & 255))
            upper, target = image[top * width * depth + first :], blended[first:]
            lower = image[min(top + 1, height - 1) * width * depth + first :]
            for x in range(last - first):
                target[x] = up * upper[x] + down * lower[x]
            for x in range(cols):
                left, share = taps[np.uint64(2 * x)], taps[np.uint64(2 * x + 1)]
                lanes.blend(result, place, blended, left, left + depth, share)
                place += depth
    return result[:place]


class FastResampler(Resampler):
    """The same pictures to within rounding, from the kernel above, and in colour too."""

    @staticmethod
    def _interpolate(image: Pixels, box: Floats, shape: Shape) -> Pixels:
        return bilinear(image, box[None], shape)[0]
