"""From arrays and PIL images to the picture that a person sees: upright, 8-bit, on white."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike
from PIL import ExifTags, Image, ImageOps

from partlib.arrays import Floats, Gray, Pixels
from partlib.errors import PartlibError

MAX_PIXELS = 178_956_970  # Pillow's hard limit
_TINT = 4  # levels by which compression may part the channels of a grey picture


def to_gray(image: ArrayLike | Image.Image) -> Gray:
    """Convert an image to the form that detectors search.

    Parameters
    ----------
    image : array or PIL image
        As for `to_picture`.

    Returns
    -------
    gray : (height, width) array of uint8
        Writable and contiguous. An array that is all this already is not copied.

    Examples
    --------
    >>> to_gray(np.array([[0.0, 0.2, 1.0]])).tolist()
    [[0, 51, 255]]
    >>> to_gray(np.array([[100, 900, 4180]])).tolist()
    [[0, 50, 255]]
    """
    if type(image) is np.ndarray and image.dtype == np.uint8 and image.ndim == 2:
        return image if image.flags.carray else image.copy()
    return np.array(to_picture(image).convert("L"))


def to_pixels(image: ArrayLike | Image.Image) -> Pixels:
    """As `to_gray`, except that an image with colour channels comes as `(height, width, 3)`."""
    if type(image) is not np.ndarray or image.dtype != np.uint8 or image.shape[2:] != (3,):
        is_grey = isinstance(image, np.ndarray) and image.ndim == 2
        return to_gray(image) if is_grey else np.array(to_picture(image))
    return image if image.flags.carray else image.copy()


def has_colour(images: Sequence[Pixels]) -> bool:
    """Whether a quarter of the images show any colour. Grey is often saved in three channels."""
    samples = (image[::7, ::7] for image in images if image.ndim == 3)
    return 4 * sum(bool(np.ptp(each, axis=2).max() > _TINT) for each in samples) >= len(images)


def to_crops(crops: Sequence[ArrayLike] | Gray, as_gray: bool = True) -> Pixels:
    """Images of one size as one array: in colour if that is allowed, and they have it."""
    images = [to_pixels(crop) for crop in crops]
    shapes = {image.shape[:2] for image in images}
    if len(shapes) != 1:
        raise PartlibError(f"crops must all have one size, but there are {len(shapes)} sizes")
    if as_gray or not has_colour(images):
        return np.stack([to_gray(image) for image in images])
    return np.stack([np.dstack([image] * 3) if image.ndim == 2 else image for image in images])


def to_picture(image: ArrayLike | Image.Image) -> Image.Image:
    """Turn an image upright, reduce it to 8 bits, and show any transparency on white.

    Parameters
    ----------
    image : array or PIL image
        An array has shape (height, width), or (height, width, channels) for grey, grey and
        alpha, RGB or RGBA, and holds real numbers of any type. It is never changed.

    Returns
    -------
    picture : PIL image
        In mode "L" or "RGB".
    """
    picture = image if isinstance(image, Image.Image) else _from_array(np.asarray(image))
    picture.load()
    if picture.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        picture = ImageOps.exif_transpose(picture)
    if picture.mode.startswith(("I", "F")):
        return _from_array(np.asarray(picture))
    mode = "L" if Image.getmodebase(picture.mode) == "L" else "RGB"
    if picture.has_transparency_data:
        ink = picture.convert("LA" if picture.mode == "La" else "RGBA")
        picture = Image.new(mode, ink.size, "white")
        picture.paste(ink, mask=ink)
    return picture if picture.mode == mode else picture.convert(mode)


def _from_array(pixels: np.ndarray) -> Image.Image:
    layers = pixels[..., None] if pixels.ndim == 2 else pixels
    if layers.ndim != 3 or not 1 <= layers.shape[2] <= 4 or layers.dtype.kind not in "buif":
        raise PartlibError(
            "an image must be numbers of shape (height, width), or (height, width, 3 or 4) for "
            f"RGB or RGBA, not {pixels.dtype} of shape {pixels.shape}"
        )
    if layers.size == 0:
        return Image.new("L", layers.shape[1::-1])
    if layers.dtype != np.uint8:
        layers = _to_8_bits(layers)
    return Image.fromarray(layers[..., 0] if layers.shape[2] == 1 else layers)


def _to_8_bits(layers: np.ndarray) -> Gray:
    """Stretch the colours over 0..255. Alpha is a share of full opacity, and is only rescaled."""
    values = layers.astype(np.result_type(layers.dtype, np.float32))
    colours, alpha = np.split(values, [1 if values.shape[2] < 3 else 3], axis=2)
    colours[np.isinf(colours)] = np.nan
    if (alpha > 0).any():
        np.copyto(colours, np.nan, where=alpha <= 0)  # what is hidden must not set the range
        _rescale(alpha, 0, _full_scale(np.nanmax(alpha)))
    if np.isnan(colours).all():
        raise PartlibError("the image holds only NaN or infinity")
    ceiling = np.iinfo(layers.dtype).max if layers.dtype.kind in "ui" else 1e30
    low, high = _range_without_outliers(colours, ceiling)
    # Floats in 0..1 are black to white by custom, unless that leaves measurements few greys.
    was_8_bit = np.allclose([255 * low, 255 * high], np.rint([255 * low, 255 * high]), atol=0)
    if low == high or (low >= 0 and high <= 1 and (was_8_bit or high - low > 1 / 4)):
        low, high = 0, _full_scale(high)
    _rescale(colours, low, high)
    return np.nan_to_num(values, copy=False).clip(0, 255, out=values).astype(np.uint8)


def _rescale(values: Floats, low: float, high: float) -> None:
    values[...] = np.rint((values.clip(low, high) - low) / (high - low) * 255)


def _full_scale(greatest: float) -> float:
    """The usual value for white, or for opaque, in samples that reach this high."""
    return next((scale for scale in (1, 255, 65535) if greatest <= scale), greatest)


@np.errstate(over="ignore", invalid="ignore")  # no-data values lie at the very ends of float32
def _range_without_outliers(values: Floats, ceiling: float) -> tuple[float, float]:
    """The least and greatest value, leaving out stuck pixels and no-data marks.

    Percentiles alone would also cut off small bright objects. So the core of the range holds the
    middle 96% of the values, and every value that a block of neighbouring pixels reaches. An
    outlier lies outside the core by more than half its width.
    """
    # A least value of 0 or less, or the type's greatest, may mark no data in whole patches.
    core = np.where((values == min(np.nanmin(values), 0)) | (values >= ceiling), np.nan, values)
    block = (3, 3)
    if _is_flat(core):  # then such patches, and thin lines too, are all that there is to see
        core, block = values, (1, 2)
    rows, columns = np.maximum(np.subtract(core.shape[:2], block) + 1, 0)
    neighbours = [core[y : y + rows, x : x + columns] for y, x in np.ndindex(block)]
    low, high = np.nanpercentile(core, [2, 98], method="nearest").tolist()
    high = np.fmax.reduce(reduce(np.minimum, neighbours), axis=None, initial=high).item()
    low = np.fmin.reduce(reduce(np.maximum, neighbours), axis=None, initial=low).item()
    margin = (high - low) / 2 or np.inf
    kept = values[(values >= low - margin) & (values <= high + margin)]
    return kept.min().item(), kept.max().item()


def _is_flat(values: Floats) -> bool:
    """Whether most of an image is one ground, which varies little more than its own noise."""
    rows = values[:: 1 + len(values) // 200]
    steps = np.abs(np.diff(rows, axis=1))
    if np.isfinite(steps).sum() <= steps.size / 4:
        return True
    return np.ptp(np.nanpercentile(rows, [25, 75])) <= 3 * np.nanmedian(steps)
