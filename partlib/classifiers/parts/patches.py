"""Square patches, and their normalized correlation under small shifts."""

import numpy as np

from partlib.arrays import Floats, Gray, Ints
from partlib.base.kernel import kernel
from partlib.base.products import column_panels, multiply

_BATCH = 16  # queries at a time, so that their products stay in the processor's cache


@kernel
def cut_patches(image: Gray, points: Ints, size: int) -> Gray:
    """The `size` by `size` patch around each `x, y`. All must lie inside the image."""
    patches = np.empty((len(points), size, size), np.uint8)
    for index in range(len(points)):
        left, top = points[index, 0] - size // 2, points[index, 1] - size // 2
        for y in range(size):
            for x in range(size):
                patches[index, y, x] = image[top + y, left + x]
    return patches


class Correlator:
    """Compares patches with a fixed set of references.

    The similarity of two patches is their best normalized correlation over all shifts of up
    to `max_shift` pixels, each taken on the pixels that still overlap. Products of whole
    numbers are exact in `float32` here, so the result is the same on every machine.
    """

    def __init__(self, references: Gray, max_shift: int) -> None:
        self._max_shift = max_shift
        rows, means, scales = _shifted(references, max_shift)
        shifts = means.shape[1]
        self._count, self._panels = len(references), column_panels(rows[:, shifts // 2].T)
        # A query moved one way overlaps the reference moved the other way.
        self._means, self._scales = means.T[::-1].copy(), scales.T[::-1].copy()

    def similarity(self, queries: Gray) -> Floats:
        """Shape `(len(queries), len(references))`, in [-1, 1]; 0 for a flat patch."""
        result = np.empty((len(queries), self._count), np.float32)
        for start in range(0, len(queries), _BATCH):
            rows, means, scales = _shifted(queries[start : start + _BATCH], self._max_shift)
            products = multiply(rows.reshape(means.size, -1), self._panels).reshape(
                *means.shape, -1
            )
            _best_shift(products, means, scales, self._means, self._scales, result[start:])
        return result


@kernel
def _shifted(patches: Gray, max_shift: int) -> tuple[Floats, Floats, Floats]:
    """Every shift of every patch, zero-filled, with its overlap's `Σ/√n` and `1/‖centred‖`."""
    count, size, span = len(patches), patches.shape[1], 2 * max_shift + 1
    rows = np.empty((count, span * span, size * size), np.float32)
    means = np.empty((count, span * span), np.float32)
    scales = np.empty((count, span * span), np.float32)
    padded = np.zeros((size + 2 * max_shift, size + 2 * max_shift), np.int32)
    for index in range(count):
        # Centring on a whole number keeps sums small and exact.
        level = np.int64(patches[index].sum()) // (size * size)
        for y in range(size):
            for x in range(size):
                padded[y + max_shift, x + max_shift] = np.int64(patches[index, y, x]) - level
        for shift in range(span * span):
            dy, dx = divmod(shift, span)
            row, total, squares = rows[index, shift], np.int32(0), np.int32(0)
            for y in range(size):
                source, target = padded[y + dy, dx:], row[y * size :]
                for x in range(size):
                    target[x] = source[x]
            for place in range(size * size):
                value = np.int32(row[place])
                total += value
                squares += np.int32(value * value)
            overlap = (size - abs(dy - max_shift)) * (size - abs(dx - max_shift))
            spread = squares - total * total / overlap
            means[index, shift] = total / np.sqrt(overlap)
            scales[index, shift] = 1 / np.sqrt(spread) if spread > 0.1 else 0
    return rows, means, scales


@kernel
def _best_shift(
    products: Floats,
    means: Floats,
    scales: Floats,
    reference_means: Floats,
    reference_scales: Floats,
    result: Floats,
) -> None:
    for query in range(products.shape[0]):
        best = result[query]
        best[:] = -1
        for shift in range(products.shape[1]):
            mean, scale, row = means[query, shift], scales[query, shift], products[query, shift]
            their_means, their_scales = reference_means[shift], reference_scales[shift]
            for other in range(len(best)):
                value = (row[other] - mean * their_means[other]) * scale * their_scales[other]
                best[other] = value if value > best[other] else best[other]
