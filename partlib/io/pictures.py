"""Decoding image files with Pillow, in their own colours."""

import ctypes
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

import numpy as np
from PIL import ExifTags, Image, ImageFile, ImageOps, UnidentifiedImageError

from partlib.arrays import Gray, Shape
from partlib.errors import PartlibError
from partlib.io.files import StrPath
from partlib.io.quiet import ignoring_warnings

MAX_PIXELS = 178_956_970  # Pillow's hard limit

# Named, because some of Pillow's other formats hand the file to an outside program.
_FORMATS = ("JPEG", "PNG", "PPM", "BMP", "GIF", "TIFF", "WEBP")
_TOO_LARGE = f"it is past the limit of {MAX_PIXELS / 1e6:.0f} megapixels"
_DEEP_COLOUR = re.compile(r"(RGB[AX]?|CMYK|LA);16([BLN])")


def read_picture(path: StrPath) -> Image.Image:
    """The first frame of an image file: upright, 8 bits deep, in mode `L` or `RGB`."""
    with _opened(path) as picture:
        if _is_deep_colour(picture):
            return _read_deep_colour(path, picture)
        if picture.mode == "I" and picture.tile[0].codec_name == "ppm":
            # Pillow would first rescale a 12-bit PGM, a pixel at a time in Python.
            return Image.fromarray(stretch(_decode_as(picture, "I;16B")))
        ImageOps.exif_transpose(picture, in_place=True)
        if picture.mode.startswith(("I", "F")):
            return Image.fromarray(stretch(np.asarray(picture)))
        return picture if picture.mode in ("L", "RGB") else picture.convert("RGB")


def read_shape(path: StrPath) -> Shape:
    """The upright height and width of an image file."""
    with _opened(path) as picture:
        # Pillow gives a TIFF's size already turned.
        orientation = picture.format != "TIFF" and picture.getexif().get(ExifTags.Base.Orientation)
        return picture.size if orientation in (5, 6, 7, 8) else (picture.height, picture.width)


def read_comment(path: StrPath) -> str:
    """The comment in the header of an image file, if it has one."""
    with _opened(path) as picture:
        comment = picture.info.get("comment", "")
        return comment.decode("latin-1") if isinstance(comment, bytes) else comment


def stretch(pixels: np.ndarray) -> Gray:
    """Map the least value to 0 and the greatest to 255.

    >>> stretch(np.array([100, 900, 4180])).tolist()
    [0, 50, 255]
    """
    low, high = float(pixels.min()), float(pixels.max())
    if not np.isfinite(high - low):
        raise PartlibError("the image holds NaN or infinity")
    scaled = np.subtract(pixels, low, dtype=np.float32)
    scaled *= 255 / (high - low or 1)
    return np.rint(scaled, out=scaled).clip(0, 255, out=scaled).astype(np.uint8)


@contextmanager
def _opened(path: StrPath) -> Iterator[ImageFile.ImageFile]:
    try:
        # Pillow warns of large images and odd metadata.
        with ignoring_warnings("PIL"), open(path, "rb") as file:  # noqa: PTH123
            picture = Image.open(file, formats=_FORMATS)
            if picture.width * picture.height > MAX_PIXELS:  # a program may lift Pillow's limit
                raise Image.DecompressionBombError
            if picture.format == "TIFF":
                _silence_libtiff()
            yield picture
    except Exception as error:  # on damaged files, Pillow's decoders raise all kinds
        raise PartlibError(f"{path}: cannot read the image: {_cause(error)}") from error


@cache
def _silence_libtiff() -> None:
    """It prints each error that Pillow then raises, naming a "tempfile.tif" that does not exist."""
    with suppress(OSError, AttributeError):  # a Pillow that does not export its libtiff
        ctypes.CDLL(Image.core.__file__).TIFFSetErrorHandler(None)


def _cause(error: Exception) -> str:
    if isinstance(error, Image.DecompressionBombError):
        return _TOO_LARGE
    if isinstance(error, UnidentifiedImageError):
        return "it is damaged, or not JPEG, PNG, TIFF, WebP, BMP, GIF or PGM"
    if str(error).startswith("decoder error"):
        return f"its pixels are damaged ({error})"
    return getattr(error, "strerror", None) or str(error) or type(error).__name__


def _raw_mode(picture: ImageFile.ImageFile) -> str:
    """How the file lays out a pixel, in Pillow's terms."""
    if not picture.tile:
        return ""
    codec, _, _, arguments = picture.tile[0]
    if codec == "ppm" and picture.mode == "RGB" and int(arguments[-1]) > 255:  # type: ignore[index]
        return "RGB;16B"
    return str(arguments[0] if isinstance(arguments, tuple) else arguments)


def _is_deep_colour(picture: ImageFile.ImageFile) -> bool:
    tags = getattr(picture, "tag_v2", {})
    bits = tags.get(ExifTags.Base.BitsPerSample, ())
    if len(bits) > 1 and bits[0] > 8 and tags.get(ExifTags.Base.PlanarConfiguration) == 2:
        raise PartlibError("16-bit colour is stored in separate planes; save it interleaved")
    return bool(_DEEP_COLOUR.fullmatch(_raw_mode(picture)))


def _read_deep_colour(path: StrPath, picture: ImageFile.ImageFile) -> Image.Image:
    """Pillow keeps only the high byte of 16-bit colour, which leaves 12-bit data 16 levels.

    Told that the bytes are in the other order, it gives the low one.
    """
    bands, order = _raw_mode(picture).split(";16")
    if bands == "LA":  # has no other order, but its four bytes fit RGBA as they are
        both = _decode_as(picture, "RGBA")
        return Image.fromarray(stretch(both[..., 0] * np.uint16(256) + both[..., 1]))
    little = order == "L" or (order == "N" and sys.byteorder == "little")
    values = _decode_as(picture, f"{bands};16{order}") * np.uint16(256)
    with open(path, "rb") as file:  # noqa: PTH123
        again = Image.open(file, formats=_FORMATS)
        values += _decode_as(again, f"{bands};16{'B' if little else 'L'}")
    if bands == "CMYK":
        inks = stretch(values)
        return Image.frombytes("CMYK", inks.shape[1::-1], inks.tobytes()).convert("RGB")
    return Image.fromarray(stretch(values[..., :3]))


def _decode_as(picture: ImageFile.ImageFile, raw_mode: str) -> Gray:
    for index, tile in enumerate(picture.tile):
        if tile.codec_name == "ppm":
            picture.tile[index] = tile._replace(codec_name="raw", args=raw_mode)
        elif isinstance(tile.args, tuple):
            picture.tile[index] = tile._replace(args=(raw_mode, *tile.args[1:]))
        else:
            picture.tile[index] = tile._replace(args=raw_mode)
    ImageOps.exif_transpose(picture, in_place=True)
    return np.asarray(picture)
