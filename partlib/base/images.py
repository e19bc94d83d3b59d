"""From files and arrays to the one form that detectors work on: upright, 8-bit, grey."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageOps

from partlib.base.arrays import Gray
from partlib.base.errors import PartlibError
from partlib.base.files import StrPath

MAX_PIXELS = 178_956_970  # Pillow's hard limit


def read_image(path: StrPath) -> Gray:
    """Read an image file as `uint8` of shape `(height, width)`."""
    try:
        with Image.open(path) as picture:
            return np.array(ImageOps.exif_transpose(picture).convert("L"))
    except OSError as error:
        raise PartlibError(f"{path}: cannot read the image: {error.strerror or error}") from error


def to_gray(image: ArrayLike) -> Gray:
    """An image array as writable, contiguous `uint8` of shape `(height, width)`."""
    pixels = np.asarray(image)
    if pixels.dtype != np.uint8 or pixels.ndim != 2:
        raise PartlibError("an image must be uint8 of shape (height, width)")
    return pixels if pixels.flags.carray else pixels.copy()


def to_crops(crops: Sequence[ArrayLike] | Gray) -> Gray:
    """Images of one size as one `(n, height, width)` array."""
    grays = [to_gray(crop) for crop in crops]
    shapes = {gray.shape for gray in grays}
    if len(shapes) != 1:
        raise PartlibError(f"crops must all have one size, but there are {len(shapes)} sizes")
    return np.stack(grays)
