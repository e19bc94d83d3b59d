"""From arrays and PIL images to the picture that a person sees: upright, 8-bit, on white."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from PIL import ExifTags, Image, ImageOps

from partlib.arrays import Floats, Gray
from partlib.errors import PartlibError

MAX_PIXELS = 178_956_970  # Pillow's hard limit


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


def to_crops(crops: Sequence[ArrayLike] | Gray) -> Gray:
    """Images of one size as one `(n, height, width)` array."""
    grays = [to_gray(crop) for crop in crops]
    shapes = {gray.shape for gray in grays}
    if len(shapes) != 1:
        raise PartlibError(f"crops must all have one size, but there are {len(shapes)} sizes")
    return np.stack(grays)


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
    if np.isnan(colours).all():
        raise PartlibError("the image holds only NaN or infinity")
    if alpha.size and (alpha > 0).any():
        np.copyto(colours, np.nan, where=alpha <= 0)  # what is hidden must not set the range
        _rescale(alpha, 0, _full_scale(np.nanmax(alpha)))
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
    middle 96% of the values and every value that fills a block of 3 by 3 pixels. An outlier lies
    outside the core by more than half its width.
    """
    core = _without_marks(values, ceiling)
    low, high = np.nanpercentile(core, [2, 98], method="nearest").tolist()
    high = np.fmax.reduce(_over_blocks(np.minimum, core), axis=None, initial=high).item()
    low = np.fmin.reduce(_over_blocks(np.maximum, core), axis=None, initial=low).item()
    margin = (high - low) / 2 or np.inf  # on a flat ground, specks are all that there is to see
    kept = values[(values >= low - margin) & (values <= high + margin)]
    return kept.min().item(), kept.max().item()


def _without_marks(values: Floats, ceiling: float) -> Floats:
    """NaN in place of what may mark no data: a least value of 0 or less, or the type's greatest.

    Such marks can fill whole regions. But where the rest is a flat ground, which varies no more
    than its own noise does, those regions are the objects, and stay.
    """
    rest = np.where((values == min(np.nanmin(values), 0)) | (values >= ceiling), np.nan, values)
    rows = rest[:: 1 + len(rest) // 200]
    steps = np.abs(np.diff(rows, axis=1))
    if np.isfinite(steps).sum() > steps.size / 4:
        lower, upper = np.nanpercentile(rows, [25, 75])
        if 0 < 3 * np.nanmedian(steps) < upper - lower:
            return rest
    return values


def _over_blocks(extreme: np.ufunc, values: Floats) -> Floats:
    """The least or greatest value in every block of 3 by 3 pixels."""
    rows = extreme(extreme(values[:-2], values[1:-1]), values[2:])
    return extreme(extreme(rows[:, :-2], rows[:, 1:-1]), rows[:, 2:])
