"""Colour profiles and HDR. The inputs are made from sRGB by the standards' forward formulas."""

import struct

import numpy as np
import PIL.Image
import pytest
from PIL import ImageCms

from dscnn_tf.media.images import decode_image
from tests.media.clips import film, read
from tests.media.stills import saved

BRICK = (192, 64, 48)
COLOURS = [BRICK, (205, 160, 130), (60, 140, 90), (70, 90, 180), (128, 128, 128), (20, 20, 20)]
PQ, HLG, SDR = 16, 18, 1
BT2020, P3 = 9, 12
FROM_SRGB = {
    BT2020: [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]],
    P3: [[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]],
}
P3_TO_XYZ = [[0.5151, 0.2412, -0.0011], [0.2920, 0.6922, 0.0419], [0.1571, 0.0666, 0.7841]]  # Under D50.


def signal(colour, primaries, transfer, gain=1):
    """What a camera records for an SDR colour, from 0 to 1."""
    light = gain * (FROM_SRGB[primaries] @ (np.array(colour) / 255) ** 2.4)
    if transfer == PQ:
        power = (light * 203 / 10_000) ** (2610 / 16384)
        return ((3424 + 77216 * power) / (4096 + 76544 * power)) ** (2523 / 32)
    if transfer == HLG:
        scene = (light * 203 / 1000) ** (1 / 1.2)
        upper = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
        return np.where(scene <= 1 / 12, np.sqrt(3 * scene), upper)
    return light ** (1 / 2.4)


def filmed(path, signals, primaries, transfer, codec="ffv1", turn=0):
    """The frames of a 10-bit video with one flat colour in each."""

    def tag(stream):
        context = stream.codec_context
        context.color_primaries, context.color_trc = primaries, transfer
        context.colorspace, context.color_range = 9, 1
        stream.set_display_rotation(turn)

    def planes(rgb):
        luma = rgb @ [0.2627, 0.6780, 0.0593]
        levels = [64 + 876 * luma, 512 + 896 * (rgb[2] - luma) / 1.8814, 512 + 896 * (rgb[0] - luma) / 1.4746]
        return np.repeat(np.rint(levels).astype(np.uint16), [48, 12, 12])[:, None].repeat(64, axis=1)

    return read(film(path, map(planes, signals), codec, "yuv420p10le", tag))


def profile(gamma, primaries=None):
    """A minimal ICC profile: grey, or RGB with these primaries in XYZ."""

    def xyz(values):
        return b"XYZ \0\0\0\0" + np.rint(np.multiply(values, 65536)).astype(">i4").tobytes()

    curve, white = b"curv" + struct.pack(">IIHH", 0, 1, round(gamma * 256), 0), xyz([0.9642, 1, 0.8249])
    tags = {b"wtpt": white} | ({} if primaries else {b"kTRC": curve})
    for letter, primary in zip((b"r", b"g", b"b"), primaries or (), strict=False):
        tags |= {letter + b"XYZ": xyz(primary), letter + b"TRC": curve}
    table, body = struct.pack(">I", len(tags)), b""
    for name, content in tags.items():
        table += name + struct.pack(">II", 132 + 12 * len(tags) + len(body), len(content))
        body += content
    header = struct.pack(">III", 128 + len(table + body), 0, 2 << 24) + b"mntr"
    header += (b"RGB " if primaries else b"GRAY") + b"XYZ " + bytes(12) + b"acsp" + bytes(28) + white[8:]
    return header.ljust(128, b"\0") + table + body


def flat(colour, mode="RGB"):
    return PIL.Image.new(mode, (64, 64), colour)


def centre(data):
    return decode_image(data, "photo")[32, 32].tolist()


@pytest.mark.parametrize(("primaries", "transfer"), [(BT2020, HLG), (BT2020, PQ), (BT2020, SDR), (P3, SDR)])
def test_hdr_and_wide_gamut_video_gives_the_colours_that_were_filmed(tmp_path, primaries, transfer):
    signals = [signal(colour, primaries, transfer) for colour in COLOURS]
    frames = filmed(tmp_path / "a.mkv", signals, primaries, transfer)
    assert np.array([frame.image[9, 9] for frame in frames]) == pytest.approx(np.array(COLOURS), abs=5)


def test_an_upright_hdr_clip_as_an_iphone_films_it(tmp_path):
    frame, *_ = filmed(tmp_path / "a.mov", [signal(BRICK, BT2020, HLG)] * 5, BT2020, HLG, "libx265", -90)
    assert frame.image.shape == (64, 48, 3)
    assert frame.image[9, 9].tolist() == pytest.approx(BRICK, abs=5)


@pytest.mark.parametrize("transfer", [HLG, PQ])
def test_highlights_are_compressed_not_clipped(tmp_path, transfer):
    signals = [signal((255, 255, 255), BT2020, transfer, gain) for gain in (1, 1.5, 4.5)]
    paper, cloud, lamp = (
        int(f.image[9, 9, 1]) for f in filmed(tmp_path / "a.mkv", signals, BT2020, transfer)
    )
    assert 230 < paper < cloud < lamp
    assert lamp > 250


@pytest.mark.parametrize(("primaries", "transfer"), [(BT2020, HLG), (BT2020, PQ), (P3, 13)])
def test_heic_with_code_points(primaries, transfer):
    stored = flat(tuple(np.rint(255 * signal(BRICK, primaries, transfer)).astype(int)))
    data = saved(stored, "HEIF", color_primaries=primaries, transfer_characteristics=transfer)
    assert centre(data) == pytest.approx(BRICK, abs=6)


def test_hdr_avif():
    data = saved(flat(tuple(np.rint(255 * signal(BRICK, BT2020, HLG)).astype(int))), "AVIF", quality=100)
    start = data.index(b"nclx") + 4
    data = data[:start] + struct.pack(">HH", BT2020, HLG) + data[start + 4 :]
    assert centre(data) == pytest.approx(BRICK, abs=6)


@pytest.mark.parametrize(
    ("kind", "mode"),
    [(kind, "RGB") for kind in ("JPEG", "HEIF", "TIFF", "WEBP", "AVIF")] + [("PNG", "RGBA"), ("PNG", "P")],
)
def test_a_wide_gamut_profile_is_applied(kind, mode):
    light = FROM_SRGB[P3] @ (((np.array(BRICK) / 255 + 0.055) / 1.055) ** 2.4)
    stored = flat(tuple(np.rint(255 * light ** (1 / 1.8)).astype(int)))
    stored = stored.quantize() if mode == "P" else stored.convert(mode)
    assert centre(saved(stored, kind, icc_profile=profile(1.8, P3_TO_XYZ))) == pytest.approx(BRICK, abs=4)


def test_a_linear_grey_profile_is_applied_and_transparency_stays_white():
    assert centre(saved(flat(55, "L"), "PNG", icc_profile=profile(1))) == pytest.approx([128] * 3, abs=1)
    assert centre(saved(flat((55, 0), "LA"), "PNG", icc_profile=profile(1))) == [255] * 3


@pytest.mark.parametrize(
    "content",
    [ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(), b"junk" * 50, profile(1)],
    ids=["sRGB", "damaged", "for grey"],
)
def test_profiles_that_change_nothing(content):
    assert centre(saved(flat(BRICK), "PNG", icc_profile=content)) == list(BRICK)
