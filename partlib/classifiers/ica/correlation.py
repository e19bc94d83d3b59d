"""Normalized dot products of every window of an image with every basis image, all at once.

Taking every 2nd row and 4th column splits an image into 8 small ones, its phases, in which the
window moves one pixel at a time. There the dot products are a correlation, which the Fourier
transform turns into one product per frequency. Going tile by tile keeps memory flat.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from partlib.arrays import Floats, Gray, Ints, Shape
from partlib.base.kernel import kernel
from partlib.search.grid import Grid

_BATCH = 256  # windows multiplied out at a time, where a transform would not pay


class Correlator:
    """Slides filters of mean 0 and length 1 over images. Fastest on grids of the given step."""

    def __init__(self, filters: Floats, step: Shape) -> None:
        self._window, self._step = filters.shape[1:], step
        self._columns = np.ascontiguousarray(filters.reshape(len(filters), -1).T)
        reach = -(-np.array(self._window) // step)
        self._tile = 16 * np.maximum(-(-5 * reach // 32), 4)  # about 2.5 windows, and 64 or more
        self._windows_per_tile = self._tile - reach + 1
        spectra = [self._transform(each).conj() for each in filters]
        self._spectra = np.stack(spectra, axis=-1)

    def features(self, image: Gray, grid: Grid) -> Iterator[tuple[Ints, Floats]]:
        """Batches of places in the flattened map, and their features. Flat windows are left out."""
        lengths = _lengths(image, grid.rows, grid.cols, self._window).ravel()
        for places, products in self._products(image, grid):
            has_contrast = lengths[places] > 0
            places = places[has_contrast]
            yield places, products[has_contrast] / lengths[places, None]

    def _products(self, image: Gray, grid: Grid) -> Iterator[tuple[Ints, Floats]]:
        places = np.arange(len(grid.rows) * len(grid.cols)).reshape(grid.shape)
        is_left = np.ones(grid.shape, bool)
        runs = map(_even_runs, (grid.rows, grid.cols), self._step, self._windows_per_tile)
        for rows, cols in product(*runs):
            tile = places[rows, cols]
            if tile.size > _BATCH // 4:
                corner = image[grid.rows[rows.start] :, grid.cols[cols.start] :]
                yield tile.ravel(), self._correlate(corner, *tile.shape)
                is_left[rows, cols] = False
        left = places[is_left]
        for start in range(0, len(left), _BATCH):
            batch = left[start : start + _BATCH]
            tops, lefts = grid.rows[batch // len(grid.cols)], grid.cols[batch % len(grid.cols)]
            windows = sliding_window_view(image, self._window)[tops, lefts]
            yield batch, windows.reshape(len(batch), -1).astype(float) @ self._columns

    def _transform(self, image: Gray | Floats) -> NDArray[np.complex128]:
        """The spectra of the phases of the tile at the image's corner; phases are the last axis."""
        (rows, cols), (down, across) = self._tile, self._step
        tile, seen = np.zeros((rows * down, cols * across)), image[: rows * down, : cols * across]
        tile[: seen.shape[0], : seen.shape[1]] = seen
        phases = tile.reshape(rows, down, cols, across).swapaxes(1, 2).reshape(rows, cols, -1)
        return np.fft.rfft2(phases, axes=(0, 1))

    def _correlate(self, image: Gray, rows: int, cols: int) -> Floats:
        spectrum = (self._transform(image)[:, :, None] @ self._spectra)[:, :, 0]
        products = np.fft.irfft(np.fft.ifft(spectrum, axis=0)[:rows], axis=1)[:, :cols]
        return products.reshape(rows * cols, -1)


def _even_runs(positions: Ints, step: int, longest: int) -> list[slice]:
    """Cut the positions that are whole steps from the first into runs of at most `longest`."""
    is_even = positions == positions[:1] + step * np.arange(len(positions))
    count = int(np.logical_and.accumulate(is_even).sum())
    return [slice(start, min(start + longest, count)) for start in range(0, count, longest)]


@kernel
def _lengths(image: Gray, rows: Ints, cols: Ints, window: Shape) -> Floats:
    """Each window's length once its mean is taken off; exactly 0 if it is flat."""
    height, width = window
    lengths = np.empty((len(rows), len(cols)))
    # Totals of the pixels and of their squares, down each column of the rows `start:stop`.
    totals, start, stop = np.zeros((2, image.shape[1]), np.int64), 0, 0
    for row, top in enumerate(rows):
        for sign, band in ((1, image[stop : top + height]), (-1, image[start:top])):
            for line in band:
                for x, pixel in enumerate(line):
                    totals[0, x] += sign * pixel
                    totals[1, x] += sign * pixel * pixel
        start, stop = top, top + height
        for col, left in enumerate(cols):
            total, squares = (
                totals[0, left : left + width].sum(),
                totals[1, left : left + width].sum(),
            )
            lengths[row, col] = np.sqrt(squares - total / (height * width) * total)
    return lengths
