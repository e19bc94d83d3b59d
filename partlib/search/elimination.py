"""Repeated part elimination (2004 paper, section 2.4), at one scale or across many."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np

from partlib.arrays import Floats
from partlib.search.windows import REJECTED, Grid


class ErasableMap(Protocol):
    """An activation map that remembers the parts it came from."""

    grid: Grid
    activations: Floats

    def erase(self, box: Floats) -> slice:
        """Remove the parts inside `box`, update the map, and return the rows that changed."""


def eliminate(
    maps: Sequence[ErasableMap], scales: Sequence[float]
) -> Iterator[tuple[Floats, float]]:
    """Report the best window, erase its parts at every scale, and repeat.

    Parameters
    ----------
    maps : sequence of PartMap
        One for each level of the pyramid. They are used up.
    scales : sequence of float
        The scale of each level.

    Yields
    ------
    box : (4,) array
        In the pixels of the original image.
    activation : float
        The least so far. A window can gain by losing a part that spoke against it, but a
        threshold that stopped an earlier detection would never reach it.
    """
    row_peaks = [level.activations.max(axis=1) for level in maps]
    activation = np.inf
    while maps:
        best = int(np.argmax([peaks.max() for peaks in row_peaks]))
        row = row_peaks[best].argmax()
        activation = min(activation, float(row_peaks[best][row]))
        if activation == REJECTED:
            return
        place = row * maps[best].grid.shape[1] + maps[best].activations[row].argmax()
        box = maps[best].grid.boxes(np.array([place]))[0] / scales[best]
        yield box, activation
        for level, scale, peaks in zip(maps, scales, row_peaks, strict=True):
            changed = level.erase(box * scale)
            peaks[changed] = level.activations[changed].max(axis=1)
