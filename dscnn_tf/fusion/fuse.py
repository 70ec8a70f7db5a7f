"""Heatmaps and joints from the network's outputs on a grid.

The windows of one size are a product of rows and columns, so every sum over windows or pixels is two small
matrix products, and is exact at any resolution.
"""

from typing import Any

from keras import ops

from dscnn_tf import geometry
from dscnn_tf.fusion.grid import FusionSettings, Grid
from dscnn_tf.geometry import Array

Tensor = Any


def heatmaps(likelihoods: Tensor, grid: Grid) -> Tensor:
    """Heatmaps over the grid's cells, (B, L, C, C), from likelihoods (B, K, L + 1) (Eqs. 9-10)."""
    heat = likelihoods[..., 1:]
    heat = heat * _true(heat >= ops.max(likelihoods, axis=-1, keepdims=True))
    heat = ops.transpose(heat, (0, 2, 1)) / geometry.sizes(grid.windows()).prod(axis=-1)
    total, start = 0, 0
    for cover in grid.covers():
        count = len(cover)
        square = ops.reshape(heat[..., start : start + count**2], (-1, heat.shape[1], count, count))
        total, start = total + _on_both_axes(square, cover), start + count**2
    return total


def fuse(logits: Tensor, offsets: Tensor, grid: Grid, settings: FusionSettings) -> tuple[Tensor, Tensor]:
    """Joints (B, L, 2) in units of the crop, and their scores (B, L) (Eqs. 11-15).

    A joint for which no window qualifies takes its best window. A score is the greatest likelihood among the
    windows that placed the joint.
    """
    likelihoods = _softmax(logits)
    each = likelihoods[..., 1:]
    count = each.shape[-1]
    kth = ops.top_k(each, min(settings.k, count))[0][..., -1:]
    likely = _true(each > likelihoods[..., :1]) * _true(each >= kth)

    heat = heatmaps(likelihoods, grid)
    hot = _true(heat > settings.lambda_h * ops.max(heat, axis=(2, 3), keepdims=True))
    touched = [
        ops.reshape(_on_both_axes(hot, cover.T), (-1, count, len(cover) ** 2)) for cover in grid.covers()
    ]
    chosen = ops.transpose(likely, (0, 2, 1)) * ops.minimum(ops.concatenate(touched, axis=-1), 1.0)

    each = ops.transpose(each, (0, 2, 1))
    best = _true(each >= ops.max(each, axis=-1, keepdims=True))
    chosen = chosen + best * (1 - ops.max(chosen, axis=-1, keepdims=True))
    weights = chosen * ops.maximum(each, 1e-20)
    windows = grid.windows()
    places = ops.transpose(offsets, (0, 2, 3, 1)) * geometry.sizes(windows).T + geometry.centres(windows).T
    shares = weights / ops.sum(weights, axis=-1, keepdims=True)
    return ops.sum(places * ops.expand_dims(shares, 2), axis=-1), ops.max(weights, axis=-1)


def as_pixels(heat: Array, grid: Grid, side: int) -> Array:
    """`heatmaps` (..., C, C) as images (..., side, side) of the crop."""
    cells = grid.cells(side)
    return heat[..., cells[:, None], cells]


def _softmax(logits: Tensor) -> Tensor:
    """Spelt out, since LiteRT's quantiser rounds its softmax op's result to 256ths, even among float ops."""
    powers = ops.exp(logits - ops.max(logits, axis=-1, keepdims=True))
    return powers * ops.reciprocal(ops.sum(powers, axis=-1, keepdims=True))


def _true(condition: Tensor) -> Tensor:
    return ops.cast(condition, "float32")


def _on_both_axes(squares: Tensor, matrix: Array) -> Tensor:
    """(B, L, n, n) times a matrix (n, m) along the last two axes, as (B, L, m, m)."""
    for _ in range(2):
        squares = ops.transpose(ops.matmul(squares, matrix), (0, 1, 3, 2))
    return squares
