"""A detector's cells. Each, at one of three strides, gives a score and its distances to a box's four sides.

`xp` is NumPy, or `keras.ops` for a graph, in which sizes may be tensors.
"""

import functools
from types import ModuleType
from typing import Any

import numpy as np

from dscnn_tf.geometry import pairwise_iou, sizes

Tensor = Any
STRIDES = (8, 16, 32)
SAME_SUBJECT = 0.55  # The IoU above which two cells' boxes are of one subject.
MOST_CANDIDATES = 1000  # The cells that NMS considers.
_EVEN_ODDS, _STRETCH = -0.6, 2.5  # Of a cell's logit.
_CLOSE_UP = 0.3  # The least share of an image that the subject of one covers.
_FARTHEST = 6.0  # The logarithm of the greatest distance, in strides.


def input_size(size: Tensor, side: int, xp: ModuleType = np) -> Tensor:
    """The width and height to which an image of that size is scaled: whole cells, and `side` at most."""
    size = xp.multiply(size, 1.0)
    return xp.maximum(xp.round(size * (side / STRIDES[-1]) / xp.max(size)), 1) * STRIDES[-1]


def cell_table(width: Tensor, height: Tensor, xp: ModuleType = np) -> Tensor:
    """Each cell's centre and stride, (A, 3), in the order of the network's output."""
    levels = []
    for stride in STRIDES:
        along = (xp.arange(length // stride, dtype="float32") + 0.5 for length in (width, height))
        x, y = xp.meshgrid(*along)
        levels.append(stride * xp.reshape(xp.stack([x, y, xp.ones_like(x)], axis=-1), (-1, 3)))
    return xp.concatenate(levels, axis=0)


_known_table = functools.lru_cache(32)(cell_table)


def confidences(outputs: Tensor, xp: ModuleType = np) -> Tensor:
    """Each cell's, (..., A).

    A cell learns how well its box frames a subject, which is seldom near 1. Stretched, that is about the
    chance that the box shows one, as with other detectors.
    """
    return (1 + xp.tanh(_STRETCH * (outputs[..., 0] - _EVEN_ODDS) / 2)) / 2


def cell_boxes(outputs: Tensor, table: Tensor, xp: ModuleType = np) -> Tensor:
    """The boxes (..., A, 4) of the network's outputs (..., A, 5): a logit, then four log distances."""
    distances = xp.exp(xp.minimum(outputs[..., 1:], _FARTHEST)) * table[:, 2:]
    return xp.concatenate([table[:, :2] - distances[..., :2], table[:, :2] + distances[..., 2:]], axis=-1)


def decoded(outputs: Tensor, size: Tensor, coarse: bool, xp: ModuleType = np) -> tuple[Tensor, Tensor]:
    """One image's boxes (A, 4), in shares of its `size`, and confidences. `coarse` keeps only close-ups."""
    table = _known_table(*size.tolist()) if xp is np else cell_table(size[0], size[1], xp)
    boxes = xp.clip(cell_boxes(outputs, table, xp) / xp.tile(size, [2]), 0, 1)
    counted = xp.prod(sizes(boxes), axis=-1) >= (_CLOSE_UP if coarse else 0)
    return boxes, xp.where(counted, confidences(outputs, xp), 0)


def voted(kept: Tensor, boxes: Tensor, confidences: Tensor, xp: ModuleType = np) -> Tensor:
    """Box voting: each box that NMS kept becomes a weighted mean of those that nearly coincide with it."""
    weights = confidences * xp.maximum(pairwise_iou(kept, boxes, xp) - SAME_SUBJECT, 0)
    return xp.matmul(weights, boxes) / xp.maximum(xp.sum(weights, axis=-1, keepdims=True), 1e-12)
