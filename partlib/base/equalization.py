"""Histogram equalization, which the papers apply to every image."""

import numpy as np

from partlib.arrays import Gray
from partlib.base.kernel import kernel


@kernel
def equalize(image: Gray) -> Gray:
    """Map each grey level to the middle of its ranks, scaled to 0..255.

    >>> equalize(np.array([[10, 11, 12, 13]], np.uint8))
    array([[ 32,  96, 159, 223]], dtype=uint8)
    """
    pixels = image.ravel()
    counts = np.zeros(256, np.int64)
    for pixel in pixels:
        counts[pixel] += 1
    table = np.empty(256, np.uint8)
    running = 0
    for value in range(256):
        table[value] = int(255 * (running + counts[value] / 2) / pixels.size + 0.5)
        running += counts[value]
    result = np.empty(pixels.size, np.uint8)
    for index in range(pixels.size):
        result[index] = table[pixels[index]]
    return result.reshape(image.shape)
