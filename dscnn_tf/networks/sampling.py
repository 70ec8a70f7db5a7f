"""Resampling windows of a feature map with matrix products, which XLA and LiteRT's built-in ops can run."""

from typing import Any

import numpy as np
from keras import layers, ops

from dscnn_tf.networks.layers import Tensor
from dscnn_tf.windows import Grid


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
    """(B, K, n, n, C) samples of a map (B, H, W, C) in windows (B, K, 4), which keep their precision."""

    def __init__(self, samples: int, **kwargs: Any) -> None:
        super().__init__(autocast=False, **kwargs)
        self.samples = samples

    def call(self, features: Tensor, windows: Tensor) -> Tensor:
        _, height, width, channels = features.shape
        batch, n = ops.shape(features)[0], self.samples
        across, down = (
            ops.cast(sample_weights(windows[..., axis], windows[..., axis + 2], n, cells), self.compute_dtype)
            for axis, cells in enumerate((width, height))
        )
        flat = ops.reshape(ops.cast(features, self.compute_dtype), (-1, height, width * channels))
        rows = ops.matmul(ops.reshape(down, (batch, -1, height)), flat)
        return ops.einsum("bkxw,bkywc->bkyxc", across, ops.reshape(rows, (batch, -1, n, width, channels)))

    def compute_output_shape(self, features_shape: Any, windows_shape: Any) -> Any:
        return (*windows_shape[:2], self.samples, self.samples, features_shape[-1])


class SampleGrid(layers.Layer):
    """`SampleWindows` for a grid, flat (B, K, n * n * C). The windows of a row or column share their work."""

    def __init__(self, samples: int, grid: Grid, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.samples, self.grid = samples, grid

    def call(self, features: Tensor) -> Tensor:
        _, height, width, channels = features.shape
        n, parts = self.samples, []
        by_row = ops.transpose(features, (0, 1, 3, 2))
        for columns, rows in zip(self.grid.spans(0), self.grid.spans(1), strict=True):
            across, down = (
                ops.cast(
                    sample_weights(spans[:, 0], spans[:, 1], n, cells, np).reshape(-1, cells).T,
                    self.compute_dtype,
                )
                for spans, cells in ((columns, width), (rows, height))
            )
            x = ops.matmul(ops.transpose(ops.matmul(by_row, across), (0, 3, 2, 1)), down)
            x = ops.transpose(ops.reshape(x, (-1, len(columns), n * channels, len(rows), n)), (0, 3, 1, 4, 2))
            parts.append(ops.reshape(x, (-1, len(rows) * len(columns), n * n * channels)))
        return ops.concatenate(parts, axis=1)


class ConvolvedDense(layers.Dense):
    """A dense layer on every n x n cells of a map (B, H, W, C), as (B, K, units). It needs no sampling."""

    def __init__(self, samples: int, units: int, **kwargs: Any) -> None:
        super().__init__(units, **kwargs)
        self.samples = samples

    @staticmethod
    def suits(grid: Grid, samples: int, features: Tensor) -> bool:
        """Whether those are the grid's windows."""
        cell = 1 / features.shape[1]
        return len(grid.sides) == 1 and np.allclose([*grid.sides, grid.stride], [samples * cell, cell])

    def build(self, shape: Any) -> None:
        super().build((self.samples**2 * shape[-1],))
        self.input_spec = None

    def call(self, features: Tensor) -> Tensor:
        kernel = ops.reshape(self.kernel, (self.samples, self.samples, -1, self.units))
        return ops.reshape(
            ops.conv(features, kernel) + self.bias, (-1, *self.compute_output_shape(features.shape)[1:])
        )

    def compute_output_shape(self, shape: Any) -> Any:
        return shape[0], (shape[1] - self.samples + 1) * (shape[2] - self.samples + 1), self.units
