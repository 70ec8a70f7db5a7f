"""The paper's heatmaps and joints, from the outputs on a grid of a network with its softmax (Eq. 6).

The windows of one size are a product of rows and columns, so every sum over windows or pixels is two small
matrix products, and is exact at any resolution.
"""

from typing import Any

from keras import ops

from dscnn_tf import geometry
from dscnn_tf.fusion.settings import FusionSettings
from dscnn_tf.geometry import Array, Size
from dscnn_tf.voting import likelihoods
from dscnn_tf.windows import Grid

Tensor = Any


def heatmaps(logits: Tensor, grid: Grid, softmax: str) -> Tensor:
    """Heatmaps over the grid's cells, (B, L, rows, columns), from logits (B, K, L + 1) (Eqs. 9-10)."""
    heat = likelihoods(logits, softmax, ops)
    if softmax == "joints":
        heat *= ops.transpose(_true(logits[..., 1:] >= ops.max(logits, axis=-1, keepdims=True)), (0, 2, 1))
    heat /= geometry.sizes(grid.windows()).prod(axis=-1)
    total, start = 0, 0
    for across, down in zip(grid.covers(0), grid.covers(1), strict=True):
        end = start + len(down) * len(across)
        of_size = ops.reshape(heat[..., start:end], (-1, heat.shape[1], len(down), len(across)))
        total, start = total + _on_both_axes(of_size, across, down), end
    return total


def fuse(logits: Tensor, offsets: Tensor, grid: Grid, settings: FusionSettings) -> tuple[Tensor, Tensor]:
    """Joints (B, L, 2) in shares of the crop, and their scores (B, L) (Eqs. 11-15).

    A joint for which no window qualifies takes its best window. A score is the greatest likelihood among the
    windows that placed the joint.
    """
    each = likelihoods(logits, "joints", ops)
    count = each.shape[1]
    kth = ops.top_k(logits[..., 1:], min(settings.k, count))[0][..., -1:]
    likely = _true(logits[..., 1:] > logits[..., :1]) * _true(logits[..., 1:] >= kth)

    heat = heatmaps(logits, grid, "joints")
    hot = _true(heat > settings.lambda_h * ops.max(heat, axis=(2, 3), keepdims=True))
    touched = [
        ops.reshape(_on_both_axes(hot, across.T, down.T), (-1, count, len(across) * len(down)))
        for across, down in zip(grid.covers(0), grid.covers(1), strict=True)
    ]
    chosen = ops.transpose(likely, (0, 2, 1)) * ops.minimum(ops.concatenate(touched, axis=-1), 1.0)

    best = _true(each >= ops.max(each, axis=-1, keepdims=True))
    chosen = chosen + best * (1 - ops.max(chosen, axis=-1, keepdims=True))
    weights = chosen * ops.maximum(each, 1e-20)
    windows = grid.windows()
    places = ops.transpose(offsets, (0, 2, 3, 1)) * geometry.sizes(windows).T + geometry.centres(windows).T
    shares = weights / ops.sum(weights, axis=-1, keepdims=True)
    return ops.sum(places * ops.expand_dims(shares, 2), axis=-1), ops.max(weights, axis=-1)


def as_pixels(heat: Tensor, grid: Grid, size: Size) -> Tensor:
    """`heatmaps` (..., rows, columns) as images (..., H, W) of the crop."""
    return ops.take(ops.take(heat, grid.cells(1, size[1]), axis=-2), grid.cells(0, size[0]), axis=-1)


def _true(condition: Tensor) -> Tensor:
    return ops.cast(condition, "float32")


def _on_both_axes(maps: Tensor, across: Array, down: Array) -> Tensor:
    """(B, L, rows, columns) times a matrix along each of the last two axes."""
    for matrix in (across, down):
        maps = ops.transpose(ops.matmul(maps, matrix), (0, 1, 3, 2))
    return maps
