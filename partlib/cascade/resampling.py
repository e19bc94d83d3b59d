"""Cutting a box out of an image at another size.

SciPy does this too, but not from inside compiled code, and its cost per call would be most of
the default detector's time. The arithmetic is in integers, so every machine agrees.
"""

import numpy as np

from partlib.arrays import Gray, Ints, Shape
from partlib.compiling import kernel, kernel_step
from partlib.errors import PartlibError
from partlib.search import Resampler


@kernel_step
def _taps(start: float, stop: float, count: int, limit: int) -> tuple[Ints, Ints]:
    """For each output pixel, the source pixel before it and the next one's share of 256."""
    before, share = np.empty(count, np.uint32), np.empty(count, np.uint16)
    pitch = (stop - start) / count
    for index in range(count):
        position = min(max(start + (index + 0.5) * pitch - 0.5, 0.0), limit - 1.0)
        fixed = int(position * 256 + 0.5)
        before[index], share[index] = fixed >> 8, fixed & 255
    return before, share


@kernel
def bilinear(image: Gray, x0: float, y0: float, x1: float, y1: float, shape: Shape) -> Gray:
    """The box at `shape`, with edge pixels repeated outside. Aliases if it shrinks by over 2."""
    height, width = image.shape
    if not (image.size and min(shape) > 0 and 0 < x1 - x0 < np.inf and 0 < y1 - y0 < np.inf):
        raise PartlibError("an image and a box in it must both have a width and a height")
    tops, downs = _taps(y0, y1, shape[0], height)
    lefts, rights = _taps(x0, x1, shape[1], width)
    first, last = np.int64(lefts[0]), min(np.int64(lefts[-1]) + 2, width)
    for x in range(shape[1]):
        lefts[x] -= first
    blended = np.zeros(last - first + 1, np.uint16)
    following = blended[1:]
    result = np.empty(shape, np.uint8)
    for y in range(shape[0]):
        top = np.int64(tops[y])
        upper, lower = image[top, first:last], image[min(top + 1, height - 1), first:last]
        down, up = downs[y], np.uint16(256 - downs[y])
        for x in range(last - first):
            blended[x] = up * upper[x] + down * lower[x]
        row = result[y]
        for x in range(shape[1]):
            left, right = lefts[x], np.int64(rights[x])
            row[x] = ((256 - right) * blended[left] + right * following[left] + 32768) >> 16
    return result


class FastResampler(Resampler):
    """The same pictures to within rounding, from the kernel above."""

    _interpolate = staticmethod(bilinear)
