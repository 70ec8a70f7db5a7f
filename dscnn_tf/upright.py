"""Standing up a person who lies or hangs, by quarter turns of their crop, for a second pass.

Turns are anticlockwise, as in `numpy.rot90`. `xp` is NumPy, or `keras.ops` for an exported graph.
"""

import functools
from types import ModuleType
from typing import Any

import numpy as np

from dscnn_tf.geometry import Array
from dscnn_tf.names import COCO_JOINTS, match_joints
from dscnn_tf.skeleton import Skeleton

Tensor = Any
_DEPTHS = {  # How far down an upright body these joints are. Limbs may point anywhere, so they have no say.
    **dict.fromkeys((*COCO_JOINTS[:5], "head_top"), 0),
    **dict.fromkeys(("neck", "left_shoulder", "right_shoulder"), 1),
    **dict.fromkeys(("left_hip", "right_hip"), 3),
}
_DOWN = np.array([[0, 1], [-1, 0], [0, -1], [1, 0]], np.float32)  # What each number of turns points down.
_RIGHT = np.roll(_DOWN, 1, axis=0)  # And what it points to the right.
_FAVOUR = 1.1  # The upright pass is the better one even if its scores are a little lower.


@functools.cache
def _trunk(skeleton: Skeleton) -> tuple[Array, Array]:
    """The skeleton's joints that show which way is down, and their depths."""
    found = match_joints(list(_DEPTHS), skeleton.joints)
    return np.array(list(found.values()), np.int32), np.array(list(_DEPTHS.values()), np.float32)[list(found)]


def has_trunk(skeleton: Skeleton) -> bool:
    return len(set(_trunk(skeleton)[1])) > 1


def turns(joints: Tensor, scores: Tensor, skeleton: Skeleton, xp: ModuleType = np) -> Tensor:
    """How many turns (...) stand up poses (..., L, 2), by the direction from head to hips."""
    chosen, depths = _trunk(skeleton)
    weights = xp.take(scores, chosen, axis=-1) + 1e-9
    middle = xp.sum(weights * depths, axis=-1, keepdims=True) / xp.sum(weights, axis=-1, keepdims=True)
    down = xp.sum((weights * (depths - middle))[..., None] * xp.take(joints, chosen, axis=-2), axis=-2)
    return xp.argmax(xp.matmul(down, _DOWN.T), axis=-1)


def turned_back(shares: Tensor, turns: Tensor, xp: ModuleType = np) -> Tensor:
    """Points (..., 2), in shares of a turned crop, as they lay before. `turns` broadcasts to (...)."""
    right, down = (xp.take(table, turns, axis=0) for table in (_RIGHT, _DOWN))
    return 0.5 + (shares[..., :1] - 0.5) * right + (shares[..., 1:] - 0.5) * down


def is_better(scores: Tensor, first_scores: Tensor, xp: ModuleType = np) -> Tensor:
    """Whether the upright pass, with these scores (..., L), replaces the first."""
    return _FAVOUR * xp.mean(scores, axis=-1) >= xp.mean(first_scores, axis=-1)
