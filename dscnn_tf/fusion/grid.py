"""The sliding windows of prediction, in units of the crop's side."""

from dataclasses import dataclass

import numpy as np

from dscnn_tf.geometry import Array
from dscnn_tf.settings import Settings, setting


@dataclass(frozen=True)
class FusionSettings(Settings):
    window_sizes: tuple[float, ...] = setting((0.3, 0.5), "The sliding windows' sides, in d(J).", low=0.05)
    stride: float = setting(
        8.0, "The windows' stride, in pixels of the crop for `fast` and of an LSP photo for `paper`.", low=1
    )
    k: int = setting(3, "A window votes only for its k likeliest joints (section 7).", low=1)
    lambda_h: float = setting(
        0.9, "How near a voting window comes to the heatmap's peak (Eq. 14).", low=0, high=1
    )


@dataclass(frozen=True)
class Grid:
    """Square windows: size by size, then row by row. Rows and columns start at the same places."""

    sides: tuple[float, ...]
    stride: float

    def spans(self) -> list[Array]:
        """For each size, the (start, end) of each row or column, (n, 2), centred in the crop."""
        spans = []
        for side in np.minimum(self.sides, 1):
            count = int((1 - side) / self.stride + 1e-6) + 1
            starts = (1 - side) / 2 + (np.arange(count) - (count - 1) / 2) * self.stride
            spans.append(np.column_stack([starts, starts + side]))
        return spans

    def windows(self) -> Array:
        """(K, 4)"""
        boxes = [(x0, y0, x1, y1) for spans in self.spans() for y0, y1 in spans for x0, x1 in spans]
        return np.array(boxes, np.float32)

    def edges(self) -> Array:
        """The windows' distinct edges, (C + 1,). A heatmap is constant in each of the C x C cells between."""
        return np.unique(np.concatenate([[0, 1], *(spans.ravel() for spans in self.spans())]).round(6))

    def cells(self, side: int) -> Array:
        """The cell of each row or column of pixels in a crop of that side, (side,)."""
        return np.searchsorted(self.edges(), (np.arange(side) + 0.5) / side) - 1

    def covers(self) -> list[Array]:
        """For each size, which cells each row or column covers, (n, C), as 0 or 1."""
        middles = (self.edges()[:-1] + self.edges()[1:]) / 2
        return [((s[:, :1] < middles) & (middles < s[:, 1:])).astype(np.float32) for s in self.spans()]
