"""Resampling windows of a feature map with matrix products, which XLA and LiteRT's built-in ops can run."""

from typing import Any

import numpy as np
from keras import layers, ops

from dscnn_tf.fusion.grid import Grid
from dscnn_tf.networks.layers import Tensor


def sample_weights(starts: Tensor, ends: Tensor, samples: int, cells: int, math: Any = ops) -> Tensor:
    """The weights (..., samples, cells) of evenly spaced samples in spans (...) of the unit interval.

    The kernel is a triangle that widens with the samples' spacing, so that no cell is skipped. With NumPy as
    `math`, the result is a constant.
    """
    spacing = (ends - starts)[..., None, None] * (cells / samples)
    centres = starts[..., None, None] * cells + spacing * (
        np.arange(samples, dtype=np.float32)[:, None] + 0.5
    )
    distances = math.abs(centres - (np.arange(cells, dtype=np.float32) + 0.5))
    weights = math.maximum(1 - distances / math.maximum(spacing, 1.0), 0.0)
    return weights / math.maximum(math.sum(weights, axis=-1, keepdims=True), 1e-6)


class SampleWindows(layers.Layer):
    """(B, K, n, n, C) samples of a map (B, H, H, C) in windows (B, K, 4), which keep their precision."""

    def __init__(self, samples: int, **kwargs: Any) -> None:
        super().__init__(autocast=False, **kwargs)
        self.samples = samples

    def call(self, features: Tensor, windows: Tensor) -> Tensor:
        _, cells, _, channels = features.shape
        batch, n = ops.shape(features)[0], self.samples
        across, down = (
            ops.cast(sample_weights(windows[..., axis], windows[..., axis + 2], n, cells), self.compute_dtype)
            for axis in (0, 1)
        )
        flat = ops.reshape(ops.cast(features, self.compute_dtype), (-1, cells, cells * channels))
        rows = ops.matmul(ops.reshape(down, (batch, -1, cells)), flat)
        return ops.einsum("bkxw,bkywc->bkyxc", across, ops.reshape(rows, (batch, -1, n, cells, channels)))

    def compute_output_shape(self, features_shape: Any, windows_shape: Any) -> Any:
        return (*windows_shape[:2], self.samples, self.samples, features_shape[-1])


class SampleGrid(layers.Layer):
    """`SampleWindows` for a grid, flat (B, K, n * n * C). The windows of a row or column share their work."""

    def __init__(self, samples: int, grid: Grid, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.samples, self.grid = samples, grid

    def call(self, features: Tensor) -> Tensor:
        _, cells, _, channels = features.shape
        n, parts = self.samples, []
        by_row = ops.transpose(features, (0, 1, 3, 2))
        for spans in self.grid.spans():
            count = len(spans)
            matrix = (
                sample_weights(spans[:, 0], spans[:, 1], n, cells, np).reshape(-1, cells).T.astype("float32")
            )
            x = ops.matmul(ops.transpose(ops.matmul(by_row, matrix), (0, 3, 2, 1)), matrix)
            x = ops.transpose(ops.reshape(x, (-1, count, n * channels, count, n)), (0, 3, 1, 4, 2))
            parts.append(ops.reshape(x, (-1, count**2, n * n * channels)))
        return ops.concatenate(parts, axis=1)
