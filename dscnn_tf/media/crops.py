"""Square crops of an image, without aliasing."""

import cv2
import numpy as np

from dscnn_tf.geometry import PADDING, Array, Image, bounds, sizes, squared

_LEAST_BILINEAR_SCALE = 0.7  # Below it, bilinear sampling skips pixels.


def patch_to_crop(patch: Array, side: int) -> Array:
    """The affine map (2, 3) from an image to the crop of a box that is squared about its centre."""
    square = squared(patch).astype(np.float64)
    scale = side / sizes(square)[0]
    return np.array([[scale, 0, -square[0] * scale], [0, scale, -square[1] * scale]])


def transform(points: Array, matrix: Array) -> Array:
    """Points (..., 2) under an affine map (2, 3)."""
    return points @ matrix[:, :2].T + matrix[:, 2]


def cut_out(image: Image, box: Array) -> tuple[Image, Array]:
    """A view of the pixels in a box, or of the nearest if it lies outside, and their top left corner."""
    limit = np.array(image.shape[1::-1])
    low = np.clip(np.floor(box[:2]), 0, limit - 1).astype(int)
    high = np.clip(np.ceil(box[2:]), low + 1, limit).astype(int)
    return image[low[1] : high[1], low[0] : high[0]], low


def warp(image: Image, matrix: Array, side: int) -> Image:
    """The (side, side, 3) crop that an affine map of continuous pixel coordinates gives."""
    linear, shift = matrix[:, :2], matrix[:, 2]
    scale = np.sqrt(abs(linear[0, 0] * linear[1, 1] - linear[0, 1] * linear[1, 0]))
    if scale < _LEAST_BILINEAR_SCALE:
        corners = (np.array([[0, 0], [side, 0], [0, side], [side, side]]) - shift) @ np.linalg.inv(linear).T
        region, low = cut_out(image, bounds(corners) + np.array([-1, -1, 1, 1]) / scale)
        extent = np.array(region.shape[1::-1])
        size = np.maximum(np.round(extent * scale), 1).astype(int)
        image = np.asarray(cv2.resize(region, size.tolist(), interpolation=cv2.INTER_AREA), np.uint8)
        linear, shift = linear * extent / size, shift + linear @ low
    by_index = np.column_stack([linear, shift + linear.sum(axis=1) / 2 - 0.5])  # OpenCV's origin is a centre.
    return np.asarray(cv2.warpAffine(image, by_index, (side, side), borderValue=PADDING), np.uint8)


def crop(image: Image, patch: Array, side: int) -> Image:
    """The (side, side, 3) crop of a box, squared about its centre."""
    return warp(image, patch_to_crop(patch, side), side)
