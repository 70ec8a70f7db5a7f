import functools
import io
import subprocess
import sys

import numpy as np
import PIL.Image
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dscnn_tf.errors import InputError
from dscnn_tf.media import images
from dscnn_tf.media.images import TooManyPixels, check_header, decode_image, read_image
from tests.full_disk import room
from tests.media.stills import png, saved

NOISE = np.random.default_rng(0).integers(0, 256, (24, 40, 3), np.uint8)
_Y, _X = np.mgrid[:48, :80]
SMOOTH = np.dstack([_X * 3, _Y * 5, 255 - _X - 2 * _Y]).astype(np.uint8)

# What a camera stores under each EXIF orientation, by the standard's table of first rows and columns.
STORED = {
    1: lambda a: a,
    2: lambda a: a[:, ::-1],
    3: lambda a: a[::-1, ::-1],
    4: lambda a: a[::-1],
    5: lambda a: a.swapaxes(0, 1),
    6: lambda a: a.swapaxes(0, 1)[::-1],
    7: lambda a: a.swapaxes(0, 1)[::-1, ::-1],
    8: lambda a: a.swapaxes(0, 1)[:, ::-1],
}


@functools.cache
def noise_as(kind):
    return saved(NOISE, kind)


def distance(data, expected):
    image = decode_image(data, "photo")
    assert (image.shape, image.dtype) == (expected.shape, np.uint8)
    return np.abs(image.astype(int) - expected).mean()


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize(
    ("kind", "pixels", "tolerance"),
    [("PNG", NOISE, 0), ("TIFF", NOISE, 0), ("WEBP", NOISE, 0), ("JPEG", SMOOTH, 2), ("AVIF", SMOOTH, 2)],
)
def test_every_orientation_comes_out_upright(orientation, kind, pixels, tolerance, monkeypatch):
    monkeypatch.setattr(images, "_STRIP_PIXELS", 400)  # Several strips, the last a short one.
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    data = saved(STORED[orientation](pixels), kind, exif=exif, lossless=True)
    assert distance(data, pixels) <= tolerance
    assert (images.from_pil(PIL.Image.open(io.BytesIO(data))) == decode_image(data, "a")).all()


@pytest.mark.parametrize("orientation", STORED)
def test_heic_is_turned_once(orientation, tmp_path):
    """An iPhone states the turn both in the container and in EXIF."""
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    file = io.BytesIO()
    stored = np.ascontiguousarray(STORED[orientation](SMOOTH))
    pillow_heif.encode("RGB", stored.shape[1::-1], stored.tobytes(), file, exif=exif.tobytes(), quality=95)
    assert distance(file.getvalue(), SMOOTH) < 3
    (tmp_path / "IMG_1.HEIC").write_bytes(file.getvalue())
    with images.open_picture(tmp_path / "IMG_1.HEIC") as picture:
        assert (picture.size, picture.getexif().get(0x0112, 1)) == ((80, 48), 1)


def test_heic_gives_its_primary_image_whole_from_tiles():
    heif, file = pillow_heif.from_pillow(PIL.Image.fromarray(NOISE)), io.BytesIO()
    large = PIL.Image.fromarray(SMOOTH).resize((150, 100))
    heif.add_from_pillow(large)
    heif.save(file, primary_index=1, quality=95, tile_size=64)
    assert b"grid" in file.getvalue()
    assert distance(file.getvalue(), np.asarray(large)) < 3


@pytest.mark.parametrize(
    ("mode", "kind"),
    [("RGB", "BMP"), ("RGB", "PPM"), ("RGBA", "PNG"), ("RGBA", "WEBP"), ("RGBA", "TIFF"), ("CMYK", "TIFF")],
)
def test_lossless_colour_forms_give_the_same_pixels(mode, kind):
    assert distance(saved(PIL.Image.fromarray(NOISE).convert(mode), kind, lossless=True), NOISE) == 0


@pytest.mark.parametrize(("mode", "progressive"), [("CMYK", False), ("RGB", True)])
def test_jpeg_forms_give_the_same_picture(mode, progressive):
    data = saved(PIL.Image.fromarray(SMOOTH).convert(mode), "JPEG", progressive=progressive)
    assert distance(data, SMOOTH) < 2


@pytest.mark.parametrize(("mode", "kind"), [("L", "PNG"), ("LA", "PNG"), ("P", "GIF"), ("L", "PPM")])
def test_grey_fills_three_channels(mode, kind):
    grey = PIL.Image.fromarray(NOISE[..., 0]).convert(mode)
    assert distance(saved(grey, kind), NOISE[..., [0, 0, 0]]) == 0


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "PPM"])
def test_sixteen_bit_grey_is_scaled_not_clipped(kind):
    assert distance(saved(NOISE[..., 0].astype(np.uint16) * 257, kind), NOISE[..., [0, 0, 0]]) == 0


def test_sixteen_bit_colour():
    rows = [row.tobytes() for row in (NOISE.astype(int) * 257).astype(">u2")]
    assert distance(png(40, 24, 16, 2, rows), NOISE) == 0


def test_transparent_pixels_are_white():
    pixels = np.array([[[0, 0, 0, 0], [10, 20, 30, 255]]], np.uint8)
    assert decode_image(saved(pixels, "PNG"), "a").tolist() == [[[255, 255, 255], [10, 20, 30]]]


def test_damaged_metadata_does_not_cost_the_photo(recwarn):
    assert distance(saved(SMOOTH, "JPEG", exif=b"Exif\0\0II*\0\x08\0\0\0\xff\xff junk"), SMOOTH) < 2
    assert distance(saved(SMOOTH, "PNG", exif=b"Exif\0\0junk"), SMOOTH) == 0
    assert not recwarn.list


def test_content_decides_the_format_under_any_name(tmp_path):
    path = tmp_path / "été 写真.JPG"
    path.write_bytes(saved(NOISE, "PNG"))
    assert (read_image(path) == NOISE).all()


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"", "empty"), (b"<html>", "not a readable image"), (saved(NOISE, "JPEG")[:900], "cut short")],
    ids=["empty", "text", "cut"],
)
def test_bad_files_are_named_with_their_cause(tmp_path, data, cause):
    (tmp_path / "bad.jpg").write_bytes(data)
    with pytest.raises(InputError, match=rf"bad\.jpg: .*{cause}"):
        read_image(tmp_path / "bad.jpg")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.jpg: No such file"):
        read_image(tmp_path / "gone.jpg")


@pytest.mark.parametrize("side", [13_000, 100_000])
def test_a_huge_image_is_refused_on_its_header(side):
    with pytest.raises(TooManyPixels, match="limit of 150,000,000 pixels"):
        decode_image(png(side, side, 8, 2, []), "huge.png")


def test_the_pixel_limit_is_inclusive():
    check_header(saved(NOISE, "PNG"), "a", 960)
    with pytest.raises(TooManyPixels):
        check_header(saved(NOISE, "PNG"), "a", 959)


@given(st.sampled_from(["JPEG", "PNG", "WEBP", "GIF", "HEIF"]), st.integers(40, 800), st.binary(max_size=8))
def test_a_damaged_file_gives_pixels_or_one_line(kind, place, junk):
    data = noise_as(kind)
    try:
        image = decode_image(data[:place] + junk + data[place + 4 :], "photo")
    except InputError as error:
        assert str(error).startswith("photo: ")
        assert "\n" not in str(error)
    else:
        assert (image.dtype, image.shape[2]) == (np.uint8, 3)


def test_a_full_disk_names_the_photo(tmp_path):
    with pytest.raises(OSError, match=r"out\.jpg"), room(700):
        images.write_image(tmp_path / "out.jpg", NOISE)


def test_a_jpeg_needs_no_other_decoder(person):
    code = f"""
import pathlib, sys
from dscnn_tf.media.images import read_image
read_image(pathlib.Path({str(person.path)!r}))
print(sorted({{"av", "cv2", "pillow_heif", "PIL.ImageCms"}} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
