import struct
import sys
import threading
import warnings
import zlib

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from partlib import PartlibError, read_image
from partlib.images import to_crops, to_gray
from partlib.io.pictures import read_shape

RGB = np.random.default_rng(0).integers(0, 256, (24, 36, 3), np.uint8)
RGB[0, :2] = [[0], [255]]  # so that stretching changes nothing
GRAY = np.array(Image.fromarray(RGB).convert("L"))
ALPHA = np.full((24, 36, 1), 200, np.uint8)
DEEP = RGB.astype(np.uint16) * 16  # 12 bits in 16


def png(width, height, depth, colour_type, rows):
    def chunk(kind, data):
        return struct.pack(f">I{len(data) + 4}sI", len(data), kind + data, zlib.crc32(kind + data))

    header = struct.pack(">2I5B", width, height, depth, colour_type, 0, 0, 0)
    body = zlib.compress(b"".join(b"\0" + row for row in rows))
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", body) + chunk(b"IEND", b"")
    )


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        *[(f"a.{suffix}", "L") for suffix in ("png", "TIF", "bmp", "gif", "pgm", "webp")],
        *[(f"é, 車 1.{suffix}", "RGB") for suffix in ("PNG", "tiff", "bmp", "ppm", "webp")],
        *[("a.png", mode) for mode in ("RGBA", "LA")],
        ("a.tif", "CMYK"),
    ],
)
def test_lossless_files_give_the_same_grey(tmp_path, name, mode):
    Image.fromarray(RGB).convert(mode).save(tmp_path / name, lossless=True)
    image = read_image(tmp_path / name)
    assert image.flags.carray
    np.testing.assert_array_equal(image, GRAY, strict=True)


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
def test_jpeg_is_close_and_equals_its_own_array(tmp_path, mode):
    Image.fromarray(RGB).convert(mode).save(tmp_path / "a.JPG", quality=100, subsampling=0)
    image = read_image(tmp_path / "a.JPG")
    assert np.abs(image.astype(int) - GRAY).max() <= 3
    with Image.open(tmp_path / "a.JPG") as picture:
        np.testing.assert_array_equal(image, to_gray(picture))


def test_palette_with_transparency(tmp_path):
    picture = Image.fromarray(255 - GRAY)
    picture.putpalette([value for value in range(255, -1, -1) for _ in "rgb"])
    picture.save(tmp_path / "a.png", transparency=bytes(range(256)))
    np.testing.assert_array_equal(read_image(tmp_path / "a.png"), GRAY)


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm"])
def test_deep_grey_is_stretched(tmp_path, suffix):
    Image.fromarray(GRAY.astype(np.uint16) * 16 + 300).save(tmp_path / f"a.{suffix}")
    np.testing.assert_array_equal(read_image(tmp_path / f"a.{suffix}"), GRAY)


@pytest.mark.parametrize(
    ("colour_type", "pixels"),
    [(2, DEEP), (6, np.dstack([DEEP, ALPHA])), (4, np.dstack([GRAY * np.uint16(16), ALPHA]))],
)
def test_deep_colour_png_keeps_its_low_bits(tmp_path, colour_type, pixels):
    rows = [row.astype(">u2").tobytes() for row in pixels]
    (tmp_path / "a.png").write_bytes(png(36, 24, 16, colour_type, rows))
    np.testing.assert_array_equal(read_image(tmp_path / "a.png"), GRAY)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(
    "options",
    [{}, {"rowsperstrip": 5}, {"tile": (16, 16)}, {"compression": "zlib", "predictor": True}],
)
def test_deep_colour_tiff_keeps_its_low_bits(tmp_path, order, options):
    tifffile.imwrite(tmp_path / "a.tif", DEEP, byteorder=order, photometric="rgb", **options)
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif"), GRAY)


def test_twelve_bit_pgm(tmp_path):
    pixels = (GRAY * np.uint16(16)).astype(">u2")
    (tmp_path / "a.pgm").write_bytes(b"P5 36 24 4095\n" + pixels.tobytes())
    np.testing.assert_array_equal(read_image(tmp_path / "a.pgm"), GRAY)


def test_deep_colour_ppm_and_cmyk(tmp_path):
    (tmp_path / "a.ppm").write_bytes(b"P6 36 24 65535\n" + DEEP.astype(">u2").tobytes())
    inks = np.dstack([4080 - DEEP, 0 * ALPHA])
    tifffile.imwrite(tmp_path / "a.tif", inks, photometric="separated")
    np.testing.assert_array_equal(read_image(tmp_path / "a.ppm"), GRAY)
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif"), GRAY)


def test_deep_colour_in_planes_is_refused(tmp_path):
    planes = DEEP.transpose(2, 0, 1)
    tifffile.imwrite(tmp_path / "a.tif", planes, photometric="rgb", planarconfig="separate")
    with pytest.raises(PartlibError, match=r"a\.tif.*planes"):
        read_image(tmp_path / "a.tif")


def test_float_files(tmp_path):
    values = GRAY.astype(np.float32) / 100 - 1
    Image.fromarray(values).save(tmp_path / "a.tif")
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif"), GRAY)
    values[3, 3] = np.nan
    Image.fromarray(values).save(tmp_path / "a.tif")
    with pytest.raises(PartlibError, match=r"a\.tif.*NaN"):
        read_image(tmp_path / "a.tif")


STORED = {
    2: GRAY[:, ::-1],
    3: GRAY[::-1, ::-1],
    4: GRAY[::-1],
    5: GRAY.T,
    6: np.rot90(GRAY),
    7: GRAY[::-1, ::-1].T,
    8: np.rot90(GRAY, -1),
}


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize("orientation", STORED)
def test_exif_rotation(tmp_path, suffix, orientation):
    exif, path = Image.Exif(), tmp_path / f"a.{suffix}"
    exif[0x0112] = orientation
    options = {"quality": 100} if suffix == "jpg" else {"lossless": True}
    Image.fromarray(STORED[orientation]).save(path, exif=exif, **options)
    assert read_shape(path) == GRAY.shape
    assert np.abs(read_image(path).astype(int) - GRAY).max() <= 2


def test_rotated_deep_colour(tmp_path):
    turned = [(0x0112, "H", 1, 6, True)]
    tifffile.imwrite(tmp_path / "a.tif", np.rot90(DEEP), photometric="rgb", extratags=turned)
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif"), GRAY)


@pytest.mark.parametrize("limit", [Image.MAX_IMAGE_PIXELS, None])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", limit)
    (tmp_path / "a.png").write_bytes(png(13_400, 13_400, 8, 0, []))
    with pytest.raises(PartlibError, match=r"a\.png.*179 megapixels"):
        read_image(tmp_path / "a.png")


def test_no_warning_below_the_limit_in_any_thread(tmp_path, monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", GRAY.size - 1)
    Image.fromarray(GRAY).save(tmp_path / "a.tif")
    images, filters = [], list(warnings.filters)

    def read_many():
        images.extend([read_image(tmp_path / "a.tif") for _ in range(50)])

    threads = [threading.Thread(target=read_many) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(images) == 200
    assert warnings.filters == filters


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "bmp", "gif", "ppm"])
@pytest.mark.parametrize("share", [0, 0.01, 0.6])
def test_a_cut_off_file_is_named(tmp_path, suffix, share):
    path = tmp_path / f"cut.{suffix}"
    Image.fromarray(RGB).save(path)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(PartlibError, match=rf"cut\.{suffix}: cannot read the image: \w"):
        read_image(path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(PartlibError, match=r"gone\.png.*No such file"):
        read_image(tmp_path / "gone.png")


@pytest.mark.parametrize(
    "array",
    [
        *[GRAY, GRAY[..., None], np.asfortranarray(GRAY), GRAY.repeat(2, axis=1)[:, ::2]],
        *[np.broadcast_to(GRAY, GRAY.shape), GRAY / 255, GRAY.astype(np.float32) / 255],
        *[RGB, np.asfortranarray(RGB), np.dstack([RGB, ALPHA]), np.dstack([RGB, ALPHA]) / 255],
        *[DEEP, DEEP.astype(">u2"), np.dstack([DEEP, ALPHA * np.uint16(257)])],
        Image.fromarray(GRAY).convert("P"),
    ],
)
def test_arrays_give_the_same_grey(array):
    gray = to_gray(array)
    assert gray.flags.carray
    np.testing.assert_array_equal(gray, GRAY, strict=True)


@given(st.integers(1, 200), st.integers(0, 14_000))
def test_gain_and_offset_of_deep_arrays_do_not_matter(gain, offset):
    np.testing.assert_array_equal(to_gray(GRAY.astype(np.uint16) * gain + offset), GRAY)


def test_grey_is_not_copied_and_flat_or_empty_is_quiet():
    assert to_gray(GRAY) is GRAY
    assert not to_gray(np.full((3, 3), 999, np.uint16)).any()
    assert to_gray(np.empty((0, 5, 3))).shape == (0, 5)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.array([[0.5, np.nan]]), "NaN"),
        (np.array([[0.5, np.inf]]), r"0\.\.1"),
        (GRAY.astype(float), r"0\.\.255"),
        (GRAY.astype(np.int64), "int64"),
        (RGB.transpose(2, 0, 1), "shape"),
        ("street.jpg", "not str"),
    ],
)
def test_bad_arrays(array, cause):
    with pytest.raises(PartlibError, match=cause):
        to_gray(array)


def test_crops_must_share_a_size():
    assert to_crops([GRAY, RGB]).shape == (2, 24, 36)
    with pytest.raises(PartlibError, match="2 sizes"):
        to_crops([GRAY, GRAY.T])


@pytest.mark.skipif(sys.platform == "win32", reason="Pillow does not export libtiff there")
@pytest.mark.parametrize("compression", ["tiff_lzw", "tiff_adobe_deflate"])
def test_a_damaged_tiff_gives_one_message_and_prints_nothing(tmp_path, capfd, compression):
    path = tmp_path / "scan.tif"
    pixels = np.random.default_rng(0).integers(0, 9, (100, 100), np.uint8)
    Image.fromarray(pixels).save(path, compression=compression)
    data = path.read_bytes()
    path.write_bytes(data[:100] + b"\xff" * 900 + data[1000:])
    with pytest.raises(PartlibError, match=r"scan\.tif.*damaged"):
        read_image(path)
    assert capfd.readouterr().err == ""
