"""Cutting boxes out of an image at another size.

SciPy does this too, but its cost per call would be most of the default detector's time. The
arithmetic is in integers, so every machine agrees.
"""

import numpy as np

from partlib.arrays import Floats, Pixels, Shape
from partlib.compiling import kernel, kernel_step
from partlib.errors import PartlibError
from partlib.search import Resampler


def bilinear(image: Pixels, boxes: Floats, shape: Shape) -> Pixels:
    """Each box at `shape`, with edge pixels repeated outside. Aliases if it shrinks by over 2."""
    crops = np.empty((len(boxes), *shape, *image.shape[2:]), np.uint8)
    if not (image.size and min(shape) > 0):
        raise PartlibError("an image and a box in it must both have a width and a height")
    depth = image.size // (len(image) * image.shape[1])
    rows = crops.reshape(len(boxes), shape[0], shape[1] * depth)
    _fill(rows, image.reshape(len(image), -1), depth, boxes)
    return crops


@kernel_step
def _position(start: float, stop: float, index: int, count: int, limit: int) -> int:
    """Where an output pixel lies in the source, in 256ths of a pixel."""
    position = start + (index + 0.5) * ((stop - start) / count) - 0.5
    return int(min(max(position, 0.0), limit - 1.0) * 256 + 0.5)


@kernel
def _fill(crops: Pixels, image: Pixels, depth: int, boxes: Floats) -> None:
    """A row of `crops` or of `image` holds the `depth` colours of each pixel in turn."""
    (height, length), (_, rows, samples) = image.shape, crops.shape
    lefts, rights = np.empty(samples, np.uint32), np.empty(samples, np.uint32)
    blended = np.empty(length + depth, np.uint16)
    following = blended[depth:]
    for index in range(len(crops)):
        x0, y0, x1, y1 = boxes[index, 0], boxes[index, 1], boxes[index, 2], boxes[index, 3]
        if not (0 < x1 - x0 < np.inf and 0 < y1 - y0 < np.inf):
            raise PartlibError("an image and a box in it must both have a width and a height")
        for x in range(samples // depth):
            fixed = _position(x0, x1, x, samples // depth, length // depth)
            for colour in range(depth):
                lefts[x * depth + colour] = (fixed >> 8) * depth + colour
                rights[x * depth + colour] = fixed & 255
        first, last = np.int64(lefts[0]), min(np.int64(lefts[samples - 1]) + depth + 1, length)
        for y in range(rows):
            fixed = _position(y0, y1, y, rows, height)
            top, down, up = fixed >> 8, np.uint16(fixed & 255), np.uint16(256 - (fixed & 255))
            upper, lower = image[top, first:], image[min(top + 1, height - 1), first:]
            target, row = blended[first:], crops[index, y]
            for x in range(last - first):
                target[x] = up * upper[x] + down * lower[x]
            for x in range(samples):
                left, right = lefts[x], np.int64(rights[x])
                row[x] = ((256 - right) * blended[left] + right * following[left] + 32768) >> 16


class FastResampler(Resampler):
    """The same pictures to within rounding, from the kernel above, and in colour too."""

    @staticmethod
    def _interpolate(image: Pixels, box: Floats, shape: Shape) -> Pixels:
        return bilinear(image, box[None], shape)[0]
