"""Joint angles, as they appear in the image."""

import functools
import math

from dscnn_tf.geometry import Array
from dscnn_tf.names import find_joints
from dscnn_tf.skeleton import Skeleton

# Each angle lies at the middle one of three joints of one side, and is named after it.
_CHAINS = (
    ("shoulder", "elbow", "wrist"),
    ("elbow", "shoulder", "hip"),
    ("shoulder", "hip", "knee"),
    ("hip", "knee", "ankle"),
)


@functools.cache
def angle_joints(skeleton: Skeleton) -> dict[str, tuple[int, ...]]:
    """The angles that a skeleton has, by name, each with the indices of its three joints."""
    chains = [[f"{side}_{part}" for part in chain] for chain in _CHAINS for side in ("left", "right")]
    return {names[1]: found for names in chains if (found := find_joints(names, skeleton.joints))}


def angle(points: Array) -> float | None:
    """The angle in degrees at the middle of three points (3, 2), or None if a limb has no length."""
    (ax, ay), (bx, by) = (points[[0, 2]] - points[1]).tolist()
    if not (math.hypot(ax, ay) > 0 and math.hypot(bx, by) > 0):
        return None
    return math.degrees(math.atan2(abs(ax * by - ay * bx), ax * bx + ay * by))
