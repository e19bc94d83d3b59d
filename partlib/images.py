"""From files and arrays to the one form that detectors work on: upright, 8-bit, grey."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from partlib.arrays import Gray
from partlib.errors import PartlibError
from partlib.io.files import StrPath
from partlib.io.pictures import MAX_PIXELS, read_picture, stretch

__all__ = ["MAX_PIXELS", "read_image", "to_crops", "to_gray"]

_OVERSHOOT = 0.5 / 255  # of floats past 0..1, as resampling leaves; it rounds away


def read_image(path: StrPath) -> Gray:
    """Read an image file as grey `uint8` of shape `(height, width)`, turned upright.

    Alpha is dropped, and a file deeper than 8 bits is stretched between its own extremes.
    """
    picture = read_picture(path)
    return np.array(picture if picture.mode == "L" else picture.convert("L"))


def to_gray(image: ArrayLike) -> Gray:
    """An image array as writable, contiguous `uint8` of shape `(height, width)`.

    It gives the grey that `read_image` gives for the same picture as a file.

    >>> to_gray(np.array([[0.0, 0.2, 1.0]])).tolist()
    [[0, 51, 255]]
    """
    pixels = np.asarray(image)
    if pixels.dtype == np.uint8 and pixels.ndim == 2 and type(image) is np.ndarray:
        return pixels if pixels.flags.carray else pixels.copy()
    if isinstance(image, Image.Image) and image.mode in ("P", "PA", "CMYK", "YCbCr", "HSV"):
        pixels = np.asarray(image.convert("RGBA"))  # its own array is not intensities
    if pixels.ndim == 3 and 1 <= pixels.shape[2] <= 4:
        if pixels.shape[2] < 3:
            pixels = pixels[..., 0]
    elif pixels.ndim != 2:
        raise PartlibError(
            "an image must be an array of shape (height, width), or (height, width, 3 or 4) for "
            f"RGB or RGBA, not {type(image).__name__} of shape {pixels.shape}"
        )
    if pixels.size == 0:
        return np.empty(pixels.shape[:2], np.uint8)
    if pixels.dtype != np.uint8:
        pixels = _to_8_bits(pixels[..., :3] if pixels.ndim == 3 else pixels)
    if pixels.ndim == 3:
        return np.array(Image.fromarray(np.ascontiguousarray(pixels)).convert("L"))
    return np.require(pixels, requirements=["C", "W"])


def _to_8_bits(pixels: np.ndarray) -> Gray:
    if pixels.dtype.type is np.uint16:
        return stretch(pixels)
    if pixels.dtype.kind not in "fb":
        raise PartlibError(f"an image must be uint8, uint16 or float in 0..1, not {pixels.dtype}")
    low, high = float(pixels.min()), float(pixels.max())
    if np.isnan(low):
        raise PartlibError("the image holds NaN")
    if low <= -_OVERSHOOT or high >= 1 + _OVERSHOOT:
        raise PartlibError(f"a float image must lie in 0..1, but this one spans {low:g}..{high:g}")
    scaled = np.multiply(pixels, 255, dtype=np.float32)
    return np.rint(scaled, out=scaled).clip(0, 255, out=scaled).astype(np.uint8)


def to_crops(crops: Sequence[ArrayLike] | Gray) -> Gray:
    """Images of one size as one `(n, height, width)` array."""
    grays = [to_gray(crop) for crop in crops]
    shapes = {gray.shape for gray in grays}
    if len(shapes) != 1:
        raise PartlibError(f"crops must all have one size, but there are {len(shapes)} sizes")
    return np.stack(grays)
