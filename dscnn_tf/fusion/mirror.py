"""A second look at a person, in the mirror. The network's mistakes of side are often not made both ways."""

from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from dscnn_tf.geometry import Array

Tensor = Any
Look = tuple[Tensor, Tensor]  # Joints (N, L, 2) in units of the crop's side, and their scores (N, L).
_AGREEMENT = 0.25  # In d(J). Two places farther apart are rival answers, and their middle is neither.


@dataclass(frozen=True)
class SecondLook:
    """`xp` is NumPy, or TensorFlow's likeness of it for a graph."""

    threshold: float
    partners: Array  # (L,): each joint's number in the mirror.
    reference: float  # The usual d(J), in units of the crop's side.

    def wanted(self, scores: Tensor, xp: ModuleType = np) -> Tensor:
        """Which people (N,) have a joint whose score is no more than the threshold."""
        return xp.any(scores <= self.threshold, axis=-1)

    def merge(self, first: Look, mirrored: Look, xp: ModuleType = np) -> Look:
        """The SavedModel's rule: the looks' mean place and score if they agree, or else the surer one's."""
        joints, scores = first
        others, other_scores = (xp.take(part, self.partners, axis=1) for part in mirrored)
        others = others * np.array([-1, 1], np.float32) + np.array([1, 0], np.float32)
        agreed = xp.sum((joints - others) ** 2, axis=-1) < (_AGREEMENT * self.reference) ** 2
        # The second look's share in each joint.
        share = xp.where(agreed, np.float32(0.5), xp.asarray(other_scores > scores, np.float32))
        share = share * xp.asarray(self.wanted(scores, xp), np.float32)[:, None]
        return joints + share[..., None] * (others - joints), scores + share * (other_scores - scores)
