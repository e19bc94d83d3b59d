"""Names for the kinds of array that pass between modules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Gray = NDArray[np.uint8]  # one image (height, width), or crops (n, height, width)
Pixels = NDArray[np.uint8]  # the same, or with a last axis of red, green and blue
Bytes = NDArray[np.uint8]  # features, one row for each example
Weights = np.ndarray[Any, np.dtype[np.int8]]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Shape = tuple[int, int]  # (height, width), or (rows, columns)
