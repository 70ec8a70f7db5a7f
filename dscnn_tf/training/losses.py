"""The losses, each (B,). Each is a mean over windows or joints, where Eq. 8 has a sum.

With the softmax over windows, `truth` (B, L, 3) holds each joint's place, NaN if it is not in view, and then
1 if that much is known of it.
"""

from collections.abc import Callable

import numpy as np
from keras import ops

from dscnn_tf import geometry
from dscnn_tf.networks.layers import Tensor
from dscnn_tf.records.pairs import UNKNOWN
from dscnn_tf.voting import out_of_view_logit
from dscnn_tf.windows import Grid

Penalty = Callable[[Tensor], Tensor]  # From errors (..., 2), in a window's frame, to their costs (...).
_WING = 0.08  # The error beyond which Wing loss (Feng et al., 2018) flattens: two pixels of a usual window.
_CHOSEN, _NEARBY = 0.5, 0.8  # In strides: how far from a joint the windows that should win and vote lie.
PENALTIES: dict[str, Penalty] = {
    "wing": lambda errors: ops.log1p(ops.sqrt(ops.sum(ops.square(errors), axis=-1) + 1e-8) / _WING),
    "absolute": lambda errors: ops.sum(ops.abs(errors), axis=-1),
    "squared": lambda errors: ops.sum(ops.square(errors), axis=-1),
}


def window_loss(grid: Grid, truth: Tensor, logits: Tensor) -> Tensor:
    """The cross-entropy of each known joint's softmax over the windows and being out of view."""
    odds = logits[..., 1:] - logits[..., :1] - out_of_view_logit(logits.shape[1])
    total = ops.softplus(ops.logsumexp(odds, axis=1))
    return ops.mean(
        truth[..., 2] * (total - ops.sum(_nearness(grid, truth, _CHOSEN) * odds, axis=1)), axis=-1
    )


def nearby_loss(grid: Grid, penalty: Penalty, truth: Tensor, offsets: Tensor) -> Tensor:
    """The error with which the windows near each joint place it."""
    wanted = geometry.to_patch_frame(ops.nan_to_num(truth[:, None, :, :2]), grid.windows())
    return ops.mean(ops.sum(_nearness(grid, truth, _NEARBY) * penalty(offsets - wanted), axis=1), axis=-1)


def _nearness(grid: Grid, truth: Tensor, spread: float) -> Tensor:
    """A Gaussian about each joint, as shares (B, K, L) of the windows; 0 for a joint that is not in view."""
    steps = ops.nan_to_num(truth[:, None, :, :2]) - geometry.centres(grid.windows())[:, None]
    squares = ops.sum(ops.square(steps * (grid.extent / np.float32(grid.stride * spread))), axis=-1)
    return ops.where(ops.isnan(truth[:, None, :, 0]), 0.0, ops.softmax(-squares / 2, axis=1))


def detection_loss(classes: Tensor, logits: Tensor) -> Tensor:
    """Eq. 6, with the softmax over the known joints: naming any other costs nothing."""
    logarithms = ops.log_softmax(ops.where(classes == UNKNOWN, -1e9, logits))
    return -ops.mean(ops.sum(ops.where(classes == 1, logarithms, 0.0), axis=-1), axis=-1)


def localisation_loss(penalty: Penalty, wanted: Tensor, offsets: Tensor) -> Tensor:
    """Eq. 7, if the penalty is the square and `wanted` (B, K, L, 2) is NaN but for the nearest joint."""
    costs = ops.where(ops.isnan(wanted[..., 0]), 0.0, penalty(offsets - ops.nan_to_num(wanted)))
    return ops.mean(ops.sum(costs, axis=-1), axis=-1)


def dense_loss(joints: Tensor, maps: Tensor) -> Tensor:
    """The cross-entropy of each joint's softmax over a map (B, H, W, L), with the four cells around it."""
    _, height, width, count = maps.shape

    def nearness(axis: int, cells: int) -> Tensor:
        places = ops.clip(ops.nan_to_num(joints[:, None, :, axis]) * cells - 0.5, 0, cells - 1)
        return ops.relu(1 - ops.abs(places - np.arange(cells, dtype=np.float32)[:, None]))

    target = ops.reshape(
        nearness(1, height)[:, :, None] * nearness(0, width)[:, None], (-1, height * width, count)
    )
    logarithms = ops.log_softmax(ops.reshape(maps, (-1, height * width, count)), axis=1)
    return -ops.mean(ops.where(ops.isnan(joints[..., 0]), 0.0, ops.sum(target * logarithms, axis=1)), axis=-1)
