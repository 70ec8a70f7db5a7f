"""Square crops of an image, without aliasing."""

import cv2
import numpy as np

from dscnn_tf.geometry import PADDING, Array, Image, sizes, squared

_LEAST_BILINEAR_SCALE = 0.7  # Below it, bilinear sampling skips pixels.


def patch_to_crop(patch: Array, side: int) -> Array:
    """The affine map (2, 3) from an image to the crop of a box that is squared about its centre."""
    square = squared(patch).astype(np.float64)
    scale = side / sizes(square)[0]
    return np.array([[scale, 0, -square[0] * scale], [0, scale, -square[1] * scale]])


def transform(points: Array, matrix: Array) -> Array:
    """Points (..., 2) under an affine map (2, 3)."""
    return points @ matrix[:, :2].T + matrix[:, 2]


def warp(image: Image, matrix: Array, side: int) -> Image:
    """The (side, side, 3) crop that an affine map of continuous pixel coordinates gives."""
    linear, shift = matrix[:, :2], matrix[:, 2]
    scale = np.sqrt(abs(linear[0, 0] * linear[1, 1] - linear[0, 1] * linear[1, 0]))
    if scale < _LEAST_BILINEAR_SCALE:
        corners = (np.array([[0, 0], [side, 0], [0, side], [side, side]]) - shift) @ np.linalg.inv(linear).T
        limit = np.array(image.shape[1::-1])
        low = np.clip(np.floor(corners.min(axis=0) - 1 / scale), 0, limit - 1).astype(int)
        high = np.clip(np.ceil(corners.max(axis=0) + 1 / scale), low + 1, limit).astype(int)
        size = np.maximum(np.round((high - low) * scale), 1).astype(int)
        region = image[low[1] : high[1], low[0] : high[0]]
        image = np.asarray(cv2.resize(region, size.tolist(), interpolation=cv2.INTER_AREA), np.uint8)
        linear, shift = linear * (high - low) / size, shift + linear @ low
    by_index = np.column_stack([linear, shift + linear.sum(axis=1) / 2 - 0.5])  # OpenCV's origin is a centre.
    return np.asarray(cv2.warpAffine(image, by_index, (side, side), borderValue=PADDING), np.uint8)


def crop(image: Image, patch: Array, side: int) -> Image:
    """The (side, side, 3) crop of a box, squared about its centre."""
    return warp(image, patch_to_crop(patch, side), side)
