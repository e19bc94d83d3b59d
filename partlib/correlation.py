"""Normalized correlation, by which both papers compare pictures."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import DTypeLike

from partlib.arrays import Floats, Gray
from partlib.search import Grid


def unit_rows(images: Gray | Floats, dtype: DTypeLike = float) -> Floats:
    """Each image as one row of mean 0 and length 1.

    The dot product of two such rows is the normalized correlation of their images.

    Parameters
    ----------
    images : (n, height, width) array

    Returns
    -------
    rows : (n, height * width) array
        A flat image gives zeros, and so correlates with nothing.

    Examples
    --------
    >>> rows = unit_rows(np.array([[[1, 2, 3]], [[10, 30, 50]], [[9, 8, 7]]]))
    >>> (rows @ rows[0]).round(3).tolist()
    [1.0, 1.0, -1.0]
    """
    rows = images.astype(dtype).reshape(len(images), math.prod(images.shape[1:]))
    rows -= rows.mean(axis=1, keepdims=True)
    rows *= (np.vecdot(rows, rows)[:, None] + 1e-24) ** -0.5
    return rows


def window_correlations(image: Gray, grid: Grid, templates: Floats) -> Iterator[Floats]:
    """The normalized correlation of every window with every template, some windows at a time.

    Parameters
    ----------
    image : (height, width) array
    grid : Grid
    templates : (k, pixels) array
        From `unit_rows`.

    Yields
    ------
    correlations : (windows, k) array
        In the order of `grid.boxes()`.
    """
    columns = templates.T.astype(np.float32, copy=False)  # twice as fast as double precision
    return (unit_rows(crops, np.float32) @ columns for crops in grid.crops(image))
