"""Histogram equalization, which the papers apply to every image."""

import numpy as np

from partlib.base.arrays import Gray
from partlib.base.kernel import kernel


@kernel
def equalize(image: Gray) -> Gray:
    """Map each grey level to its rank, scaled to 0..255.

    >>> equalize(np.array([[10, 11, 12, 13]], np.uint8))
    array([[ 64, 128, 191, 255]], dtype=uint8)
    """
    pixels = image.ravel()
    counts = np.zeros(256, np.int64)
    for value in pixels:
        counts[value] += 1
    table = np.empty(256, np.uint8)
    running = 0
    for value in range(256):
        running += counts[value]
        table[value] = int(255 * running / pixels.size + 0.5)
    result = np.empty(pixels.size, np.uint8)
    for index in range(pixels.size):
        result[index] = table[pixels[index]]
    return result.reshape(image.shape)
