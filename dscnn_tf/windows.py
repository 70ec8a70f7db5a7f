"""The sliding windows of prediction, in shares of the crop's width and height."""

from dataclasses import dataclass

import numpy as np

from dscnn_tf.geometry import Array


@dataclass(frozen=True)
class Grid:
    """Square windows: size by size, then row by row. `sides` and `stride` are shares of the crop's height."""

    sides: tuple[float, ...]
    stride: float
    aspect: float = 1.0  # The crop's width over its height.

    @property
    def extent(self) -> Array:
        """The crop's width and height, (2,), in units of its height."""
        return np.array([self.aspect, 1], np.float32)

    def spans(self, axis: int) -> list[Array]:
        """For each size, the (start, end) of each column (axis 0) or row, (n, 2), centred in the crop."""
        length, spans = (self.aspect, 1)[axis], []
        for side in np.minimum(self.sides, min(self.aspect, 1)):
            count = int((length - side) / self.stride + 1e-6) + 1
            starts = (length - side) / 2 + (np.arange(count) - (count - 1) / 2) * self.stride
            spans.append(np.column_stack([starts, starts + side]) / length)
        return spans

    def windows(self) -> Array:
        """(K, 4)"""
        sizes = zip(self.spans(0), self.spans(1), strict=True)
        boxes = [(x0, y0, x1, y1) for columns, rows in sizes for y0, y1 in rows for x0, x1 in columns]
        return np.array(boxes, np.float32)

    def edges(self, axis: int) -> Array:
        """The windows' distinct edges along an axis. A heatmap is constant in each cell between them."""
        return np.unique(np.concatenate([[0, 1], *(spans.ravel() for spans in self.spans(axis))]).round(6))

    def cells(self, axis: int, pixels: int) -> Array:
        """The cell of each of that many columns or rows of pixels, (pixels,)."""
        return np.searchsorted(self.edges(axis), (np.arange(pixels) + 0.5) / pixels) - 1

    def covers(self, axis: int) -> list[Array]:
        """For each size, which cells each column or row of windows covers, (n, C), as 0 or 1."""
        edges = self.edges(axis)
        middles = (edges[:-1] + edges[1:]) / 2
        return [((s[:, :1] < middles) & (middles < s[:, 1:])).astype(np.float32) for s in self.spans(axis)]
