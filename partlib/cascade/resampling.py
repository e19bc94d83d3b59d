"""Cutting a box out of an image at another size.

SciPy does this too, but not from inside compiled code, and its cost per call would be most of
the default detector's time. The arithmetic is in integers, so every machine agrees.
"""

import numpy as np

from partlib.arrays import Gray, Ints, Shape
from partlib.compiling import kernel
from partlib.errors import PartlibError
from partlib.search import Resampler


@kernel
def halve(image: Gray) -> Gray:
    """Average blocks of 2x2 pixels. An odd last row or column is paired with itself."""
    height, width = image.shape
    result = np.empty(((height + 1) // 2, (width + 1) // 2), np.uint8)
    for y in range(len(result)):
        upper, lower, row = image[2 * y], image[min(2 * y + 1, height - 1)], result[y]
        for x in range(width // 2):
            row[x] = (upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1] + 2) >> 2
        if width % 2:
            row[-1] = (upper[-1] + lower[-1] + 1) >> 1
    return result


@kernel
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


@kernel
def tilted(image: Gray, angle: float) -> Gray:
    """The image turned about its centre by `angle` radians, with edge pixels repeated outside."""
    height, width = image.shape
    cos, sin = int(np.cos(angle) * 65536), int(np.sin(angle) * 65536)
    result = np.empty_like(image)
    for y in range(height):
        for x in range(width):
            across, down = 2 * x - width + 1, 2 * y - height + 1  # in half pixels from the centre
            u = ((cos * across - sin * down) >> 9) + 128 * (width - 1)
            v = ((sin * across + cos * down) >> 9) + 128 * (height - 1)
            left, right = divmod(min(max(u, 0), 256 * (width - 1)), 256)
            top, lower = divmod(min(max(v, 0), 256 * (height - 1)), 256)
            beside, below = min(left + 1, width - 1), min(top + 1, height - 1)
            first = (256 - right) * image[top, left] + right * image[top, beside]
            second = (256 - right) * image[below, left] + right * image[below, beside]
            result[y, x] = ((256 - lower) * first + lower * second + 32768) >> 16
    return result


class FastResampler(Resampler):
    """The same pictures to within rounding, from the kernels above."""

    _halve = staticmethod(halve)
    _interpolate = staticmethod(bilinear)
