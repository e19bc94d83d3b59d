import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import partlib
from partlib import PartlibError
from partlib.images import to_crops, to_gray
from partlib.io.pictures import read_shape

RGB = np.random.default_rng(0).integers(0, 256, (24, 36, 3), np.uint8)
RGB[0, :2] = [[0], [255]]  # so that stretching changes nothing
GRAY = np.array(Image.fromarray(RGB).convert("L"))
ALPHA = np.full((24, 36, 1), 255, np.uint8)
DEEP = RGB.astype(np.uint16) * 16  # 12 bits in 16
OPAQUE = ALPHA * np.uint16(257)


def read_gray(image):
    return partlib.read_image(image, as_gray=True)


def assert_reads_as(path, expected):
    """From the path, from a PIL image, and from that image's array."""
    np.testing.assert_array_equal(read_gray(path), expected, strict=True)
    with Image.open(path) as picture:
        np.testing.assert_array_equal(read_gray(picture), expected)
        np.testing.assert_array_equal(to_gray(picture), expected)
        np.testing.assert_array_equal(to_gray(np.asarray(picture)), expected)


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
    image = read_gray(tmp_path / name)
    assert image.flags.carray
    np.testing.assert_array_equal(image, GRAY, strict=True)


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("pixels", [GRAY, RGB, np.dstack([RGB, ALPHA]), DEEP])
def test_colour_is_kept_and_grey_stays_grey(tmp_path, suffix, pixels):
    path, expected = tmp_path / f"a.{suffix}", GRAY if pixels is GRAY else RGB
    path.write_bytes(
        (imagecodecs.png_encode if suffix == "png" else imagecodecs.tiff_encode)(pixels)
    )
    with Image.open(path) as picture:
        for image in path, picture, pixels, np.asfortranarray(pixels):
            np.testing.assert_array_equal(partlib.read_image(image), expected, strict=True)
            np.testing.assert_array_equal(read_gray(image), GRAY, strict=True)


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
def test_jpeg_is_close_and_equals_its_own_array(tmp_path, mode):
    Image.fromarray(RGB).convert(mode).save(tmp_path / "a.JPG", quality=100, subsampling=0)
    image = read_gray(tmp_path / "a.JPG")
    assert np.abs(image.astype(int) - GRAY).max() <= 3
    with Image.open(tmp_path / "a.JPG") as picture:
        np.testing.assert_array_equal(image, to_gray(picture))


INK = 255 - GRAY  # as the opacity of black, on white, this shows as GRAY
BLACK = np.zeros_like(RGB)


@pytest.mark.parametrize("suffix", ["png", "tif", "webp", "jp2"])
@pytest.mark.parametrize("mode", ["RGBA", "LA"])
def test_transparency_is_shown_on_white(tmp_path, suffix, mode):
    Image.fromarray(np.dstack([BLACK, INK])).convert(mode).save(
        tmp_path / f"a.{suffix}", lossless=True
    )
    assert_reads_as(tmp_path / f"a.{suffix}", GRAY)


@pytest.mark.parametrize(("kind", "full"), [("u1", 255), ("u2", 65535), ("f4", 1), ("i8", 255)])
def test_alpha_of_any_type(kind, full):
    np.testing.assert_array_equal(
        to_gray((np.dstack([BLACK, INK]) * float(full) / 255).astype(kind)), GRAY
    )
    assert (to_gray((np.dstack([RGB, 0 * ALPHA]) * (full / 255)).astype(kind)) == 255).all()


def test_palette_with_transparency(tmp_path):
    picture = Image.fromarray(INK)
    picture.putpalette([0] * 768)
    picture.save(tmp_path / "a.png", transparency=bytes(range(256)))
    np.testing.assert_array_equal(read_gray(tmp_path / "a.png"), GRAY)


@pytest.mark.parametrize(
    ("suffix", "pixels", "colour"),
    [
        ("png", GRAY, int(GRAY[5, 5])),
        ("gif", GRAY, int(GRAY[5, 5])),
        ("png", RGB, tuple(RGB[5, 5].tolist())),
        ("png", GRAY * np.uint16(16), 16 * int(GRAY[5, 5])),
    ],
)
def test_a_transparent_colour_is_white(tmp_path, suffix, pixels, colour):
    Image.fromarray(pixels).save(tmp_path / f"a.{suffix}", transparency=colour, optimize=False)
    hidden = (np.atleast_3d(pixels) == colour).all(axis=2)
    np.testing.assert_array_equal(read_gray(tmp_path / f"a.{suffix}"), np.where(hidden, 255, GRAY))


@pytest.mark.parametrize(("kind", "full"), [("u1", 255), ("u2", 65535), ("f4", 1)])
def test_premultiplied_alpha(tmp_path, kind, full):
    opacity = np.where(np.arange(36) < 9, 1, 0.6)[:, None] * np.ones((24, 36, 1))
    pixels = (np.dstack([RGB / 255 * opacity, opacity]) * full).astype(kind)
    tifffile.imwrite(tmp_path / "a.tif", pixels, photometric="rgb", extrasamples=["assocalpha"])
    expected = GRAY * opacity[..., 0] + 255 * (1 - opacity[..., 0])
    np.testing.assert_allclose(read_gray(tmp_path / "a.tif"), expected, atol=2)


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm"])
def test_deep_grey_is_stretched(tmp_path, suffix):
    Image.fromarray(GRAY.astype(np.uint16) * 16 + 300).save(tmp_path / f"a.{suffix}")
    assert_reads_as(tmp_path / f"a.{suffix}", GRAY)


@pytest.mark.parametrize(
    ("colour_type", "pixels"),
    [(2, DEEP), (6, np.dstack([DEEP, OPAQUE])), (4, np.dstack([GRAY * np.uint16(16), OPAQUE]))],
)
def test_deep_colour_png_keeps_its_low_bits(tmp_path, colour_type, pixels):
    rows = [row.astype(">u2").tobytes() for row in pixels]
    (tmp_path / "a.png").write_bytes(png(36, 24, 16, colour_type, rows))
    np.testing.assert_array_equal(read_gray(tmp_path / "a.png"), GRAY)
    with Image.open(tmp_path / "a.png") as picture:
        np.testing.assert_array_equal(read_gray(picture), GRAY)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(
    "options",
    [{}, {"rowsperstrip": 5}, {"tile": (16, 16)}, {"compression": "zlib", "predictor": True}],
)
def test_deep_colour_tiff_keeps_its_low_bits(tmp_path, order, options):
    tifffile.imwrite(tmp_path / "a.tif", DEEP, byteorder=order, photometric="rgb", **options)
    np.testing.assert_array_equal(read_gray(tmp_path / "a.tif"), GRAY)


def test_twelve_bit_pgm(tmp_path):
    pixels = (GRAY * np.uint16(16)).astype(">u2")
    (tmp_path / "a.pgm").write_bytes(b"P5 36 24 4095\n" + pixels.tobytes())
    np.testing.assert_array_equal(read_gray(tmp_path / "a.pgm"), GRAY)


def test_deep_colour_ppm_and_cmyk(tmp_path):
    (tmp_path / "a.ppm").write_bytes(b"P6 36 24 65535\n" + DEEP.astype(">u2").tobytes())
    inks = np.dstack([4080 - DEEP, 0 * ALPHA])
    tifffile.imwrite(tmp_path / "a.tif", inks, photometric="separated")
    np.testing.assert_array_equal(read_gray(tmp_path / "a.ppm"), GRAY)
    np.testing.assert_array_equal(read_gray(tmp_path / "a.tif"), GRAY)


def test_deep_colour_jpeg_2000(tmp_path):
    (tmp_path / "a.jp2").write_bytes(imagecodecs.jpeg2k_encode(DEEP, reversible=True))
    np.testing.assert_array_equal(read_gray(tmp_path / "a.jp2"), GRAY)


@pytest.mark.parametrize("kind", ["u1", "i1", "u2", "i2", "u4", "i4", "f2", "f4", "f8"])
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("options", [{}, {"compression": "lzw", "bigtiff": True}])
def test_every_sample_type_in_a_tiff_and_in_an_array(tmp_path, kind, order, options):
    for pixels, photometric in (GRAY, "minisblack"), (INK, "miniswhite"), (RGB, "rgb"):
        values = (pixels.astype(int) - (0 if kind[0] == "u" else 128)).astype(order + kind)
        tifffile.imwrite(tmp_path / "a.tif", values, photometric=photometric, **options)
        np.testing.assert_array_equal(read_gray(tmp_path / "a.tif"), GRAY)
    np.testing.assert_array_equal(to_gray(values), GRAY)


RAMP = np.arange(255, -1, -1, dtype=np.uint16) * np.ones((3, 1), np.uint16)
PLANES = {"photometric": "rgb", "planarconfig": "separate"}


@pytest.mark.parametrize(
    ("pixels", "options", "expected"),
    [
        (RGB.transpose(2, 0, 1), PLANES, GRAY),
        (DEEP.transpose(2, 0, 1), PLANES, GRAY),
        (INK, {"photometric": "palette", "colormap": RAMP * 257}, GRAY),
        (INK, {"photometric": "palette", "colormap": RAMP}, GRAY),
        (np.dstack([RGB, INK]), {"photometric": "rgb", "extrasamples": ["unspecified"]}, GRAY),
        (np.stack([GRAY, INK]), {"photometric": "minisblack"}, GRAY),
        (GRAY // 16, {"bitspersample": 4}, GRAY // 16 * 17),
        (GRAY * np.uint16(16), {"bitspersample": 12}, GRAY),
        (GRAY > 99, {"photometric": "minisblack"}, 255 * (GRAY > 99)),
        (GRAY > 99, {"photometric": "miniswhite"}, 255 * (GRAY <= 99)),
    ],
)
def test_tiff_layouts(tmp_path, pixels, options, expected):
    tifffile.imwrite(tmp_path / "a.tif", pixels, **options)
    np.testing.assert_array_equal(read_gray(tmp_path / "a.tif"), expected)


@pytest.mark.parametrize(
    ("mode", "compression"),
    [
        *[("1", each) for each in ("group3", "group4", "tiff_ccitt", "packbits")],
        *[(each, "jpeg") for each in ("L", "RGB", "YCbCr", "CMYK")],
        *[(each, "raw") for each in ("P", "PA", "LAB")],
        ("YCbCr", "tiff_lzw"),
    ],
)
def test_tiffs_from_libtiff_look_as_they_do_in_pillow(tmp_path, mode, compression):
    Image.fromarray(RGB).convert(mode).save(tmp_path / "a.tif", compression=compression)
    with Image.open(tmp_path / "a.tif") as picture:
        np.testing.assert_allclose(read_gray(tmp_path / "a.tif"), 1.0 * to_gray(picture), atol=2)


SCENE = np.array(Image.fromarray(GRAY).resize((288, 192), Image.Resampling.BICUBIC))
SCENE[0, :2] = 0, 255
MARKS = [
    *[("u2", mark) for mark in (0, 65535)],
    *[("i2", mark) for mark in (-32768, -9999, 32767)],
    *[("f4", mark) for mark in (np.nan, np.inf, -np.inf, -9999, -3.4028235e38, 3.4028235e38)],
    ("f8", -1.7e308),
]


@pytest.mark.parametrize(("kind", "mark"), MARKS)
@pytest.mark.parametrize("where", [np.s_[9, 9], np.s_[:, 7], np.s_[9:14, 9:14], np.s_[:, 200:]])
def test_no_data_changes_no_other_pixel(tmp_path, kind, mark, where):
    values = (SCENE * 2.0 + 7000).astype(kind)
    values[where] = mark
    tifffile.imwrite(tmp_path / "a.tif", values)
    expected = SCENE.copy()
    expected[where] = 255 if 0 < mark < np.inf else 0
    np.testing.assert_array_equal(to_gray(values), expected)
    np.testing.assert_array_equal(read_gray(tmp_path / "a.tif"), expected)


def test_no_data_in_a_picture_whose_neighbours_are_mostly_equal():
    coarse = GRAY.repeat(4, axis=0).repeat(4, axis=1)
    values = coarse + 7000.0
    values[-6:] = -9999
    np.testing.assert_array_equal(to_gray(values)[:-6], coarse[:-6])


@given(
    st.sampled_from([SCENE, GRAY, RGB, GRAY[:10, :10]]),
    st.integers(0, 6000) | st.integers(9000, 65535),
    st.integers(0, 6000) | st.integers(9000, 65535),
)
def test_stuck_pixels_change_no_other_pixel(pixels, first, second):
    values = pixels * np.uint16(2) + np.uint16(7000)
    values[3, 3], values[8, 8] = first, second
    changed = np.argwhere(to_gray(values) != to_gray(pixels)).tolist()
    assert all(place in ([3, 3], [8, 8]) for place in changed)


@pytest.mark.parametrize("noise", [0, 20])
@pytest.mark.parametrize("tones", [(30_000, 60_000), (65_535, 65_535), (0, 0), (9000, 0)])
@pytest.mark.parametrize("stuck", [False, True])
def test_a_few_small_objects_on_a_flat_ground_survive(noise, tones, stuck):
    values = np.random.default_rng(0).normal(5000, noise, (300, 400)).astype(np.uint16)
    values[50:58, 50:58], values[51:57, 51:57] = tones
    expected = (values - values.min()) * (255 / np.ptp(values))
    if stuck and max(tones) < 30_000:
        values[0, 0], expected[0, 0] = 65_535, 255
    np.testing.assert_allclose(to_gray(values), expected, atol=1)


@given(st.lists(st.integers(0, 65535), min_size=2, max_size=16, unique=True), st.booleans())
def test_a_tiny_image_has_no_outliers(numbers, upright):
    values = np.array([numbers], np.uint16).T if upright else np.array([numbers], np.uint16)
    expected = (values - values.min()) * (255 / np.ptp(values))
    np.testing.assert_allclose(to_gray(values), expected, atol=0.51)


def test_floats_keep_the_scale_of_0_to_1_unless_it_would_hide_them():
    dim = GRAY // 16 + 40
    np.testing.assert_array_equal(to_gray(dim / 255), dim)
    np.testing.assert_array_equal(to_gray(GRAY * 1e-5 + 0.003), GRAY)
    assert to_gray(np.array([[0.11, 0.7]])).tolist() == [[28, 178]]


STORED = {
    2: GRAY[:, ::-1],
    3: GRAY[::-1, ::-1],
    4: GRAY[::-1],
    5: GRAY.T,
    6: np.rot90(GRAY),
    7: GRAY[::-1, ::-1].T,
    8: np.rot90(GRAY, -1),
}


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "avif"])
@pytest.mark.parametrize("orientation", STORED)
def test_exif_rotation(tmp_path, suffix, orientation):
    exif, path = Image.Exif(), tmp_path / f"a.{suffix}"
    exif[0x0112] = orientation
    options = {"quality": 100} if suffix in ("jpg", "avif") else {"lossless": True}
    Image.fromarray(STORED[orientation]).save(path, exif=exif, **options)
    assert read_shape(path) == GRAY.shape
    assert np.abs(read_gray(path).astype(int) - GRAY).max() <= 2
    with path.open("rb") as file, Image.open(file) as picture:
        for _ in range(2):  # opened, and then decoded
            np.testing.assert_array_equal(to_gray(picture), read_gray(path))
    with Image.open(path) as picture:
        np.testing.assert_array_equal(read_gray(picture), read_gray(path))


def test_rotated_deep_colour(tmp_path):
    turned = [(0x0112, "H", 1, 6, True)]
    tifffile.imwrite(tmp_path / "a.tif", np.rot90(DEEP), photometric="rgb", extratags=turned)
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(STORED[6] * np.uint16(16)).save(tmp_path / "a.png", exif=exif)
    np.testing.assert_array_equal(read_gray(tmp_path / "a.png"), GRAY)
    np.testing.assert_array_equal(read_gray(tmp_path / "a.tif"), GRAY)


@pytest.mark.parametrize("limit", [Image.MAX_IMAGE_PIXELS, None])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", limit)
    (tmp_path / "a.png").write_bytes(png(13_400, 13_400, 8, 0, []))
    with pytest.raises(PartlibError, match=r"a\.png.*179 megapixels"):
        read_gray(tmp_path / "a.png")


def test_too_large_a_tiff_is_refused_from_the_header(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", GRAY)
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as tiff:
        for name in "ImageWidth", "ImageLength":
            tiff.pages.first.tags[name].overwrite(13_400)
    with pytest.raises(PartlibError, match=r"a\.tif.*179 megapixels"):
        read_gray(tmp_path / "a.tif")


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "bmp", "gif", "ppm", "jp2"])
@pytest.mark.parametrize("share", [0, 0.01, 0.6])
def test_a_cut_off_file_is_named(tmp_path, suffix, share):
    path = tmp_path / f"cut.{suffix}"
    Image.fromarray(RGB).save(path)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(PartlibError, match=rf"cut\.{suffix}: cannot read the image: \w"):
        read_gray(path)


def test_a_cut_off_jpeg_in_a_tiff_is_named(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", RGB, compression="jpeg")
    (tmp_path / "a.tif").write_bytes((tmp_path / "a.tif").read_bytes()[:-100])
    with pytest.raises(PartlibError, match=r"a\.tif.*cut off"):
        read_gray(tmp_path / "a.tif")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(PartlibError, match=r"gone\.png.*No such file"):
        read_gray(tmp_path / "gone.png")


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
    assert (to_gray(np.full((3, 3), 65535, np.uint16)) == 255).all()
    assert to_gray(np.empty((0, 5, 3))).shape == (0, 5)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.array([[np.inf, np.nan]]), "NaN"),
        (GRAY.astype(complex), "complex"),
        (RGB.transpose(2, 0, 1), "shape"),
        ("street.jpg", "shape"),
    ],
)
def test_bad_arrays(array, cause):
    with pytest.raises(PartlibError, match=cause):
        to_gray(array)


def test_crops_must_share_a_size():
    assert to_crops([GRAY, RGB]).shape == (2, 24, 36)
    with pytest.raises(PartlibError, match="2 sizes"):
        to_crops([GRAY, GRAY.T])


@pytest.mark.parametrize("compression", ["tiff_lzw", "tiff_adobe_deflate"])
def test_a_damaged_tiff_gives_one_message_and_prints_nothing(tmp_path, capfd, compression):
    path = tmp_path / "scan.tif"
    pixels = np.random.default_rng(0).integers(0, 9, (100, 100), np.uint8)
    Image.fromarray(pixels).save(path, compression=compression)
    data = path.read_bytes()
    path.write_bytes(data[:100] + b"\xff" * 900 + data[1000:])
    with pytest.raises(PartlibError, match=r"scan\.tif.*damaged"):
        read_gray(path)
    assert capfd.readouterr().err == ""
