"""How whole poses are scored and compared. `xp` is NumPy, or `keras.ops` for an exported graph."""

import math
from types import ModuleType
from typing import Any

import numpy as np

from dscnn_tf.geometry import sizes
from dscnn_tf.skeleton import Skeleton, oks_sigmas

Tensor = Any
SAME_POSE = 0.7  # The OKS above which two poses are of one person.
_BEST_SHARE = 0.5  # A pose is scored on this share of its joints, so that half of a person can score well.
BODY_SHARE = 0.53  # The share of a tight box that a person covers, which OKS takes as their area.


def pose_scores(scores: Tensor, confidences: Tensor, xp: ModuleType = np) -> Tensor:
    """The root of the detector's confidence (...), times the mean of the best joints' scores (..., L)."""
    best = xp.sort(scores, axis=-1)[..., -math.ceil(_BEST_SHARE * scores.shape[-1]) :]
    return xp.sqrt(confidences) * xp.mean(best, axis=-1)


def pairwise_oks(
    joints: Tensor, visible: Tensor, boxes: Tensor, skeleton: Skeleton, xp: ModuleType = np
) -> Tensor:
    """Object keypoint similarity (N, N), over the joints in view in whichever pose shows fewer.

    A pose of part of a person is thus like the pose of the whole. Distances are measured against the smaller
    box, so that a child is not taken for the adult behind them. `visible` (N, L) is 1 or 0.
    """
    areas, counts = BODY_SHARE * xp.prod(sizes(boxes), axis=-1), xp.sum(visible, axis=-1)
    tolerances = np.float32(2 * oks_sigmas(skeleton)) ** 2
    variances = xp.minimum(areas[:, None], areas)[..., None] * tolerances
    each = xp.exp(-xp.sum((joints[:, None] - joints) ** 2, axis=-1) / (2 * variances))
    shared = xp.sum(each * visible[:, None] * visible, axis=-1)
    return shared / xp.maximum(xp.minimum(counts[:, None], counts), 1)
