"""Changes to a crop's pixels that leave its joints where they are."""

import cv2
import numpy as np

from dscnn_tf import geometry
from dscnn_tf.geometry import PADDING, Array, Image, Size
from dscnn_tf.media.crops import crop
from dscnn_tf.records.example import Example

_LUMA = np.array([0.299, 0.587, 0.114])


def piece_of(donor: Example, image: Image, side: int, pixels: float, rng: np.random.Generator) -> Image:
    """A (side, side, 3) piece of another photo near one of its joints, in which d(J) is `pixels` long."""
    known = donor.joints[geometry.labelled(donor.joints)]
    centre = known[rng.integers(len(known))] + rng.normal(size=2) * 0.25 * donor.reference
    return crop(image, geometry.squares(centre, side * donor.reference / pixels), (side, side))


def scenery(image: Image, size: Size, rng: np.random.Generator) -> Image:
    """A corner of another photo, where its subject seldom is, enlarged to that size."""
    height, width = (max(1, round(length * rng.uniform(0.15, 0.4))) for length in image.shape[:2])
    corner = image[:: rng.choice([1, -1]), :: rng.choice([1, -1])][:height, :width]
    return np.asarray(cv2.resize(np.ascontiguousarray(corner), size), np.uint8)


def paste(canvas: Image, piece: Image, rng: np.random.Generator) -> None:
    """Pastes an ellipse of a smaller square image at a random place."""
    side = len(piece)
    y, x = rng.integers(np.array(canvas.shape[:2]) - side + 1)
    mask = np.zeros((side, side), np.uint8)
    axes = (side // 2, round(side * rng.uniform(0.25, 0.5)))
    cv2.ellipse(mask, (side // 2, side // 2), axes, rng.uniform(0, 180), 0, 360, 1, cv2.FILLED)
    np.copyto(canvas[y : y + side, x : x + side], piece, where=mask[..., None] > 0)


def framed(pixels: Image, shown: Array, beyond: Image | None = None) -> Image:
    """The crop with padding, or another image, outside a box in shares of its width and height."""
    x0, y0, x1, y1 = np.round(np.clip(shown, 0, 1) * np.tile(pixels.shape[1::-1], 2)).astype(int)
    if beyond is None:
        beyond = np.tile(np.array(PADDING, np.uint8), pixels.size // 3).reshape(pixels.shape)
    beyond[y0:y1, x0:x1] = pixels[y0:y1, x0:x1]
    return beyond


def recoloured(pixels: Image, strength: float, rng: np.random.Generator) -> Image:
    """Another saturation, tint, contrast and brightness; now and then grey, of other hues, or blurred."""
    saturation, contrast, brightness, *tint = rng.uniform(-1, 1, 6) * strength
    saturation = 0 if rng.random() < 0.08 * strength else 1 + 0.5 * saturation
    mix = saturation * np.eye(3) + (1 - saturation) * _LUMA
    if rng.random() < 0.2 * strength:
        mix = mix[rng.permutation(3)]
    gain = np.exp(0.35 * contrast + 0.08 * np.array(tint))
    shift = 115 * (1 - np.exp(0.35 * contrast)) + 30 * brightness
    changed = cv2.transform(pixels, np.column_stack([mix * gain[:, None], np.full(3, shift)]))
    if rng.random() < 0.15 * strength:
        changed = cv2.GaussianBlur(changed, (0, 0), rng.uniform(0.003, 0.008) * len(pixels))
    return np.asarray(changed, np.uint8)


def hazy(pixels: Image, rng: np.random.Generator) -> Image:
    """Under an uneven veil of grey, as in glare, fog or shade, which leaves little contrast."""
    size = pixels.shape[1::-1]
    share = cv2.resize(rng.uniform(0.3, 0.85, (3, 3)).astype(np.float32), size)
    veil = cv2.resize((rng.uniform(40, 200) + rng.uniform(-25, 25, (2, 2, 3))).astype(np.uint8), size)
    return np.asarray(cv2.blendLinear(veil, pixels, share, 1 - share), np.uint8)
