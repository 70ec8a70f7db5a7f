"""From a camera's colours to sRGB, which the networks were trained on.

Photos mostly describe their colours by an ICC profile, and videos by the code points of ITU-T H.273: one
number for the primaries and one for the transfer function.
"""

import functools
import io
from typing import TYPE_CHECKING

import numpy as np
import PIL.Image

from dscnn_tf.geometry import Array

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform

LUT_SIDE = 49

_PQ, _HLG = 16, 18
_BT2020, _DISPLAY_P3 = 9, 12
_TO_SRGB = {  # For linear light.
    _BT2020: [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]],
    _DISPLAY_P3: [[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]],
}
_GAMMA = 2.4  # Of an SDR screen (BT.1886).
_WHITE = 203  # The brightness of white paper in HDR, in nits (BT.2408).
_KNEE = 0.7  # Tone mapping keeps light up to this share of white, and fits all brighter light into the rest.


@functools.lru_cache(maxsize=8)
def profile_transform(profile: bytes, mode: str) -> ImageCmsTransform | None:
    """What takes pixels of mode "L", "RGB" or "CMYK" from an ICC profile to sRGB.

    None where that would change nothing, or where the profile is damaged or is for another mode, as some
    converters leave it. A viewer then shows the pixels as they are.
    """
    from PIL import ImageCms

    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        transform = ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except OSError, ImageCms.PyCMSError:
        return None
    probe = PIL.Image.fromarray(np.uint8(255 * _lattice(8)).reshape(8, -1, 3)).convert(mode)
    change = np.asarray(transform.apply(probe), int) - np.asarray(probe.convert("RGB"))
    return transform if np.abs(change).max() > 2 else None


@functools.lru_cache(maxsize=4)
def srgb_lut(primaries: int, transfer: int) -> Array | None:
    """The 3D LUT from HDR or wide-gamut RGB to sRGB, both from 0 to 1, or None for other code points.

    Its shape is (LUT_SIDE ** 3, 3), with red changing fastest.
    """
    hdr = transfer in (_PQ, _HLG)
    if not hdr and primaries not in _TO_SRGB:
        return None
    light = _light(_lattice(LUT_SIDE), transfer)
    light = np.maximum(light @ np.array(_TO_SRGB.get(primaries, np.eye(3)), np.float32).T, 0)
    if hdr:
        brightest = np.maximum(light.max(axis=1, keepdims=True), _KNEE)  # One gain for all three keeps hue.
        excess, room = brightest - _KNEE, 1 - _KNEE
        light *= (_KNEE + room * excess / (excess + room)) / brightest
    return np.minimum(light, 1) ** (1 / _GAMMA)


def _lattice(side: int) -> Array:
    """Evenly spaced colours from 0 to 1, (side ** 3, 3), with red changing fastest."""
    return np.indices((side, side, side), np.float32).reshape(3, -1)[::-1].T / (side - 1)


def _light(signal: Array, transfer: int) -> Array:
    """The light that a screen gives for a signal, where 1 is white. The HDR curves are those of BT.2100."""
    if transfer == _PQ:
        power = signal ** (1 / 78.84375)
        share = np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)
        return share ** (1 / 0.1593017578125) * (10_000 / _WHITE)
    if transfer == _HLG:  # On a screen of 1,000 nits, whose system gamma of 1.2 applies to each channel.
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return np.where(signal <= 0.5, signal**2 / 3, upper) ** 1.2 * (1_000 / _WHITE)
    return signal**_GAMMA
