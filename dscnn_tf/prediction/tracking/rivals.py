"""The places that one frame offers for each joint: the fused one, its mirror partner's, and its rivals."""

from dataclasses import dataclass

import numpy as np

from dscnn_tf.geometry import Array, sizes
from dscnn_tf.prediction.candidates import Candidate

# Lengths are in body lengths, and costs in nats.
_REACH = 0.03  # The standard deviation with which a vote backs the places near it.
_FLOOR = 0.1  # Added to each place's backing, since the model is sometimes sure and wrong.
_LEAST = 0.15  # The backing that a rival place needs.
_SAY = 0.4  # The weight of one frame's votes. It is below 1, as frames repeat each other's errors.
_STRAY = 1.5  # The cost of taking the partner's place for one joint alone.
_STRETCH = 0.03  # Lengthening a joint's bones by this much costs a nat.


@dataclass(frozen=True)
class Rivals:
    """C places for each joint. The first is the fused one."""

    places: Array  # (L, C, 2)
    scores: Array  # (L, C): what the joint would score there.
    costs: Array  # (L, C): how much less likely than the first each is, or infinity if it is no rival.
    odds: Array  # (L,): the log odds that the fused place, and not the partner's, is this side's.

    @classmethod
    def of(cls, found: Candidate, partners: Array, bones: Array) -> "Rivals":
        """`partners` (L,) is each joint's mirror image, and `bones` (L, L) says which joints are joined."""
        length = sizes(found.box).max()

        def weights(places: Array) -> Array:
            apart = _distances(places, found.places) / (_REACH * length)
            return (found.likelihoods[:, None] + 1e-9) * np.exp(-(apart**2) / 2)

        near = weights(found.places)
        peaks = near @ found.places / near.sum(axis=-1, keepdims=True)
        places = np.concatenate([found.joints[:, None], found.joints[partners, None], peaks], axis=1)
        each = weights(places)
        # Models scale their votes differently, so the best backed place is given the joint's score.
        each *= (found.scores / each.sum(axis=-1).max(axis=-1))[:, None, None]
        backing = each.sum(axis=-1)
        own, other = ((each[:, side] * (each[:, side] >= each[:, 1 - side])).sum(axis=-1) for side in (0, 1))
        scores = backing.copy()
        scores[:, 0], scores[:, 1] = found.scores, found.scores[partners]
        odds = np.log((backing[:, :1] + _FLOOR) / (backing + _FLOOR))

        to_joints = _distances(places, found.joints[None]) / length  # (L, C, L)
        lengths = (to_joints * (bones & found.visible)[:, None]).sum(axis=-1)
        costs = _SAY * np.maximum(odds, 0) + np.maximum(lengths - lengths[:, :1], 0) / _STRETCH
        costs[:, 1] += _STRAY
        rival = to_joints[np.arange(len(places)), :, np.arange(len(places))] > 2 * _REACH
        rival[:, 2:] &= backing[:, 2:] >= _LEAST
        costs[:, 1:] = np.where(rival[:, 1:], costs[:, 1:], np.inf)
        return cls(
            places.astype(np.float32),
            scores.astype(np.float32),
            costs,
            np.log((own + _FLOOR) / (other + _FLOOR)),
        )

    def reordered(self, order: Array) -> "Rivals":
        return Rivals(self.places[order], self.scores[order], self.costs[order], self.odds[order])

    def shared(self, partners: Array, length: float) -> Array:
        """Which of a joint's places lie on which of its partner's, (L, C, C), unless both are fused."""
        same = _distances(self.places, self.places[partners]) < _REACH * length
        same[:, 0, 0] = same[partners == np.arange(len(partners))] = False
        return same


def _distances(first: Array, second: Array) -> Array:
    """Between points (L, A, 2) and (L, B, 2), as (L, A, B)."""
    across, down = (first[:, :, None, axis] - second[:, None, :, axis] for axis in range(2))
    return np.sqrt(across**2 + down**2)
