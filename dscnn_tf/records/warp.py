"""Affine crops for training, which may be turned or mirrored, without aliasing."""

import cv2
import numpy as np

from dscnn_tf.geometry import PADDING, Array, Image, Size, bounds, sizes
from dscnn_tf.media.crops import cut_out

_LEAST_BILINEAR_SCALE = 0.7  # Below it, bilinear sampling skips pixels.


def log_uniform(ends: tuple[float, float], rng: np.random.Generator) -> float:
    """A random scale, which is as likely to halve as to double."""
    return float(np.exp(rng.uniform(*np.log(ends))))


def to_shares(patch: Array) -> Array:
    """The affine map (2, 3) from an image to shares of a patch's width and height."""
    return np.column_stack([np.eye(2), -patch[:2]]) / sizes(patch)[:, None]


def after_turn(matrix: Array, turn: Array) -> Array:
    """The affine map (2, 3) that first turns or mirrors by `turn` (2, 2), and then is `matrix`."""
    return np.column_stack([matrix[:, :2] @ turn, matrix[:, 2]])


def transform(points: Array, matrix: Array) -> Array:
    """Points (..., 2) under an affine map (2, 3)."""
    return points @ matrix[:, :2].T + matrix[:, 2]


def warp(image: Image, matrix: Array, size: Size) -> Image:
    """The crop of that width and height, given the affine map from the image to shares of the crop."""
    linear, shift = matrix[:, :2] * np.array(size)[:, None], matrix[:, 2] * size
    scale = np.sqrt(abs(linear[0, 0] * linear[1, 1] - linear[0, 1] * linear[1, 0]))
    if scale < _LEAST_BILINEAR_SCALE:
        corners = (np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * size - shift) @ np.linalg.inv(linear).T
        region, low = cut_out(image, bounds(corners) + np.array([-1, -1, 1, 1]) / scale)
        extent = np.array(region.shape[1::-1])
        smaller = np.maximum(np.round(extent * scale), 1).astype(int)
        image = np.asarray(cv2.resize(region, smaller.tolist(), interpolation=cv2.INTER_AREA), np.uint8)
        linear, shift = linear * extent / smaller, shift + linear @ low
    by_index = np.column_stack([linear, shift + linear.sum(axis=1) / 2 - 0.5])  # OpenCV's origin is a centre.
    return np.asarray(cv2.warpAffine(image, by_index, size, borderValue=PADDING), np.uint8)
