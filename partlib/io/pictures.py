"""Decoding image files: TIFF with tifffile, deep PNG with imagecodecs, the rest with Pillow."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import ExifTags, Image, ImageFile, UnidentifiedImageError

from partlib.arrays import Pixels, Shape
from partlib.errors import PartlibError
from partlib.images import MAX_PIXELS, to_gray, to_picture, to_pixels
from partlib.io.files import StrPath
from partlib.io.folders import FORMAT_NAMES, is_unreadable

ImageLike = StrPath | Image.Image | ArrayLike

# Named, because some of Pillow's other formats hand the file to an outside program.
_PILLOW_FORMATS = ("JPEG", "PNG", "PPM", "BMP", "GIF", "WEBP", "AVIF", "JPEG2000")
DRAWN = "Detections drawn by partlib"
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_DEEP_FORMATS = ("TIFF", "PNG", "PPM", "JPEG2000")
# By a TIFF's photometric interpretation. "Separated" is CMYK.
_COLOUR_SAMPLES = {"MINISBLACK": 1, "MINISWHITE": 1, "PALETTE": 1, "RGB": 3, "SEPARATED": 4}
_PILLOW_MODES = {"YCBCR": "YCbCr", "CIELAB": "LAB"}
_ORIENTATION = ExifTags.Base.Orientation
Header = Any  # a PIL image or a tifffile page, not yet decoded


def read_image(path: ImageLike, as_gray: bool = False) -> Pixels:
    """Read an image as a person sees it.

    It is turned upright, transparency is shown on white, and more than 8 bits are stretched over
    0..255 without regard to stuck or no-data pixels.

    Parameters
    ----------
    path : str or path
        An image file. A PIL image or an array is taken too, and follows the same rules.
    as_gray : bool
        Whether to turn a colour image into grey.

    Returns
    -------
    image : array of uint8
        Of shape `(height, width)` if it is grey, and `(height, width, 3)` for red, green and blue.

    Raises
    ------
    PartlibError
        If the file is missing, damaged, too large or of another format.
    """
    picture = path if isinstance(path, np.ndarray) else read_picture(path)
    return to_gray(picture) if as_gray else to_pixels(picture)


def read_picture(image: ImageLike) -> Image.Image:
    """As `read_image`, but as a PIL image in mode "L" or "RGB"."""
    # Pillow would drop the low bits of deep colour. Until it has decoded, its file can be read.
    if isinstance(image, ImageFile.ImageFile) and image.format in _DEEP_FORMATS:
        image = image.filename if image.filename and image.tile and not image.tell() else image
    if not isinstance(image, str | os.PathLike):
        return to_picture(image)
    with _opened(image) as header:
        pixels = _decode(header) if isinstance(header, Image.Image) else _decode_tiff(header)
        if pixels is not header:
            pixels = to_picture(pixels)
            pixels.getexif()[_ORIENTATION] = _orientation(header)
        return to_picture(pixels)


def read_shape(path: StrPath) -> Shape:
    """The upright height and width of an image file."""
    with _opened(path) as header:
        height, width = _stored_shape(header)
        return (width, height) if _orientation(header) in (5, 6, 7, 8) else (height, width)


def is_drawing(path: Path) -> bool:
    """Whether partlib drew this file, by its comment: text in a PNG file, and bytes in a JPEG."""
    if path.is_file():
        with suppress(PartlibError), _opened(path) as header:
            return getattr(header, "info", {}).get("comment") in (DRAWN, DRAWN.encode())
    return False


@contextmanager
def _opened(path: StrPath) -> Iterator[Header]:
    try:
        with Path(path).open("rb") as file:
            # A camera's raw file may be a TIFF too, but its first page is only a thumbnail.
            if file.peek(4).startswith(_TIFF_SIGNATURES) and not is_unreadable(path):
                from tifffile import TiffFile

                header: Header = TiffFile(file).pages.first
            else:
                header = Image.open(file, formats=_PILLOW_FORMATS)
            if math.prod(_stored_shape(header)) > MAX_PIXELS:  # a program may lift Pillow's limit
                raise Image.DecompressionBombError
            yield header
    except Exception as error:  # on damaged files, decoders raise all kinds
        raise PartlibError(f"{path}: cannot read the image: {_cause(error)}") from error


def _cause(error: Exception) -> str:
    if isinstance(error, Image.DecompressionBombError):
        return f"it is past the limit of {MAX_PIXELS / 1e6:.0f} megapixels"
    if isinstance(error, UnidentifiedImageError):
        return f"it is damaged, or not {FORMAT_NAMES}"
    if isinstance(error, PartlibError | OSError | MemoryError):
        return getattr(error, "strerror", None) or str(error) or "out of memory"
    return f"it is damaged, or of a rare kind ({error})"


def _stored_shape(header: Header) -> Shape:
    if isinstance(header, Image.Image):
        return header.height, header.width
    return header.imagelength, header.imagewidth


def _orientation(header: Header) -> int:
    if isinstance(header, Image.Image):
        return header.getexif().get(_ORIENTATION, 1)
    return header.tags.valueof(_ORIENTATION, 1)


def _decode(header: Header) -> Image.Image | np.ndarray:
    """The PIL image itself, or an array where Pillow would keep only 8 bits of each sample."""
    if not header.tile:  # WebP has none
        return header
    codec, _, start, layout = header.tile[0]
    is_deep_png = header.format == "PNG" and ";16" in layout
    if is_deep_png or (header.format == "JPEG2000" and header.mode in ("LA", "RGB", "RGBA")):
        from imagecodecs import jpeg2k_decode, png_decode

        header.fp.seek(0)
        return (png_decode if is_deep_png else jpeg2k_decode)(header.fp.read())
    if codec == "ppm" and layout[-1] > 255:  # the header's greatest value
        shape = header.height, header.width, len(header.getbands())
        header.fp.seek(start)
        return np.frombuffer(header.fp.read(2 * math.prod(shape)), ">u2").reshape(shape)
    return header


def _decode_tiff(page: Header) -> Image.Image | np.ndarray:
    """Grey or RGB, and any alpha. tifffile gives the samples, and the tags say what they mean."""
    is_jpeg = page.compression in (6, 7)  # old and new style
    ends = np.add(page.dataoffsets, page.databytecounts)
    if is_jpeg and ends.max() > page.parent.filehandle.size:
        raise PartlibError("it is cut off")  # the decoder would fill in the rest with grey
    planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]  # (plane, row, column, sample)
    samples = np.moveaxis(planes, 0, 2).reshape(*_stored_shape(page), -1)
    kind, size = page.photometric.name, samples.shape[1::-1]
    if kind == "YCBCR" and is_jpeg:
        kind = "RGB"  # the decoder has converted it
    if kind in _PILLOW_MODES and samples.itemsize == 1:
        return Image.frombytes(_PILLOW_MODES[kind], size, samples[..., :3].tobytes())
    if kind not in _COLOUR_SAMPLES:
        raise PartlibError(f"TIFF colours of the kind {kind} are not supported")
    colours, extras = np.split(samples, [_COLOUR_SAMPLES[kind]], axis=2)
    alpha = extras[..., : int(any(page.extrasamples[:1]))]  # an unspecified extra is not alpha
    full = 1 if samples.dtype.kind == "f" else 2**page.bitspersample - 1
    if kind == "PALETTE":
        palette = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
        return np.dstack([palette.astype(np.uint8).take(colours[..., 0], axis=0), alpha])
    if page.extrasamples[:1] == (1,):  # "associated", or premultiplied
        colours = (colours * (full / np.where(alpha > 0, alpha, np.inf))).clip(0, full)
    if kind in ("MINISWHITE", "SEPARATED"):  # amounts of ink
        colours = np.subtract(full, colours, dtype=np.result_type(colours, np.float32))
    if kind == "SEPARATED":
        colours = colours[..., :3] * colours[..., 3:] / full
    pixels = np.dstack([colours, alpha])
    if samples.dtype in (bool, np.uint8) and (full < 255 or pixels.dtype != np.uint8):
        return np.rint(pixels * np.float32(255 / full)).astype(np.uint8)
    return pixels
