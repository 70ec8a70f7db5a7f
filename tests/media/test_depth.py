"""10- and 12-bit data in 16-bit files."""

import io

import av
import numpy as np
import PIL.Image
import pytest
from PIL import ImageCms

from dscnn_tf.errors import InputError
from dscnn_tf.media.images import decode_image
from tests.media.clips import film, read
from tests.media.stills import png, saved

RAMP = np.tile(np.linspace(0, 1, 64), (16, 1))
COLOURS = np.dstack([RAMP, RAMP[:, ::-1], RAMP / 2])


def samples(shares, white):
    return np.rint(shares * white).astype(np.uint16)


def deep_colour(codec, pixels):
    """A file of 16-bit colour, which Pillow cannot write."""
    encoder = av.CodecContext.create(codec, "w")
    encoder.height, encoder.width, _ = pixels.shape
    encoder.pix_fmt = "rgb48le" if codec == "tiff" else "rgb48be"
    return b"".join(map(bytes, encoder.encode(av.VideoFrame.from_ndarray(pixels, "rgb48le"))))


def error(image, shares):
    image = decode_image(image, "photo") if isinstance(image, bytes) else image
    return np.abs(image - 255 * np.atleast_3d(shares)).max()


@pytest.mark.parametrize("bits", [10, 12, 16])
@pytest.mark.parametrize("kind", ["TIFF", "PNG", "PPM"])
def test_a_grey_ramp_goes_from_black_to_white(kind, bits):
    assert error(saved(samples(RAMP, 2**bits - 1), kind), RAMP) < 1


@pytest.mark.parametrize("bits", [10, 12, 16])
@pytest.mark.parametrize("codec", ["tiff", "png", "ppm"])
def test_a_colour_ramp_goes_from_black_to_white(codec, bits):
    assert error(deep_colour(codec, samples(COLOURS, 2**bits - 1)), COLOURS) < 1.5


def tiff(pixels, **options):
    pytest.importorskip("tifffile").imwrite(file := io.BytesIO(), pixels, photometric="rgb", **options)
    return file.getvalue()


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("bits", [12, 16])
def test_a_tiff_with_a_plane_for_each_colour(bits, compression):
    planes = np.moveaxis(samples(COLOURS, 2**bits - 1), -1, 0)
    assert error(tiff(planes, planarconfig="separate", compression=compression), COLOURS) < 1.5


@pytest.mark.parametrize("options", [{"tile": (16, 16)}, {"bigtiff": True}])
def test_colour_that_would_come_out_black_is_refused(options):
    assert error(tiff(samples(COLOURS, 65535), **options), COLOURS) < 1.5
    with pytest.raises(InputError, match=r"^photo: this kind of 16-bit colour"):
        decode_image(tiff(samples(COLOURS, 4095), **options), "photo")


def test_twelve_bit_video_with_an_alpha_channel(tmp_path):
    pixels = np.dstack([samples(COLOURS, 4095), np.full(RAMP.shape, 65535, np.uint16)])
    (frame,) = read(film(tmp_path / "a.mov", [pixels], "png", "rgba64be"))
    assert error(frame.image, COLOURS) < 1.5


@pytest.mark.parametrize("bits", [10, 12])
@pytest.mark.parametrize("shares", [RAMP, COLOURS], ids=["grey", "colour"])
def test_a_hot_pixel_does_not_darken_the_rest(shares, bits):
    pixels = samples(shares, 2**bits - 1)
    pixels[0, -1] = 65535
    file = saved(pixels, "TIFF") if shares is RAMP else deep_colour("tiff", pixels)
    assert error(decode_image(file, "photo")[1:], shares[1:]) < 1.5


def test_big_endian_and_turned():
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    assert error(saved(np.rot90(samples(RAMP, 4095)).astype(">u2"), "TIFF", exif=exif), RAMP) < 1


@pytest.mark.parametrize("exposure", [0.3, 0.6, 0.9])
def test_twelve_bit_frames_are_not_each_stretched(exposure):
    assert error(saved(samples(RAMP * exposure, 4095), "TIFF"), RAMP * exposure) < 1


@pytest.mark.parametrize(("white", "exposure"), [(4095, 0.1), (16383, 1), (16383, 0.05)])
def test_a_stated_white_level_is_believed(white, exposure):
    assert error(saved(samples(RAMP * exposure, white), "TIFF", tiffinfo={281: white}), RAMP * exposure) < 1


@pytest.mark.parametrize(
    "dark",
    [samples(RAMP, 6000), samples(RAMP, 12) * 257, samples(RAMP, 200) << 4],
    ids=["over 12 bits", "from 8 bits", "12 bits at the top"],
)
def test_a_dark_sixteen_bit_photo_stays_dark(dark):
    assert error(saved(dark, "PNG"), dark / 65535) < 1


def test_a_pgm_states_its_white_level():
    assert error(b"P5 64 16 4095\n" + samples(RAMP, 230).astype(">u2").tobytes(), RAMP * 230 / 4095) < 1


def test_a_black_silhouette_in_sixteen_bits_keeps_its_transparency():
    row = np.array([[0, 0, 0, 0], [0, 0, 0, 65535]], ">u2").tobytes()
    assert error(png(2, 1, 16, 6, [row]), np.array([[1, 0]])) == 0


def test_a_dark_photo_with_a_profile_stays_dark():
    dark, profile = samples(RAMP, 3000), ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    assert error(saved(dark, "PNG", icc_profile=profile), dark / 65535) < 1


@pytest.mark.parametrize("white", [1, 255, 4095, 65535])
def test_floats(white):
    file = io.BytesIO()
    PIL.Image.fromarray(np.float32(np.where(RAMP > 0, RAMP * white, np.nan))).save(file, "TIFF")
    assert error(file.getvalue(), RAMP) < 1


@pytest.mark.parametrize(
    ("layout", "shares", "bits"),
    [
        ("gray16le", RAMP, 10),
        ("gray16le", RAMP, 12),
        ("gray16le", RAMP, 16),
        ("gray12le", RAMP, 12),
        ("gbrp16le", COLOURS, 12),
    ],
)
def test_a_video_that_fades_in_has_one_scale_throughout(tmp_path, layout, shares, bits):
    exposures = [0.01, 0.05, 0.2, 1]
    arrays = [samples(shares * exposure, 2**bits - 1) for exposure in exposures]
    frames = read(film(tmp_path / "a.mkv", arrays, "ffv1", layout))
    for frame, exposure in zip(frames, exposures, strict=True):
        assert error(frame.image, shares * exposure) < 1.5
