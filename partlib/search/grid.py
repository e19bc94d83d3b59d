"""Where the sliding window stops."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from partlib.arrays import Floats, Ints, Shape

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
        boxes = np.empty((len(row), 4))
        boxes[:, 0], boxes[:, 1] = self.cols[col], self.rows[row]
        boxes[:, 2], boxes[:, 3] = boxes[:, 0] + self.window[1], boxes[:, 1] + self.window[0]
        return boxes
