"""One pose from two looks at a person, by a vote among both looks' windows. It needs no TensorFlow.

A place that both looks hold fairly likely can win here, though neither look chose it.
"""

from dataclasses import dataclass

import numpy as np

from dscnn_tf import geometry
from dscnn_tf.geometry import Array

_VOTERS = 12  # Windows for each joint, from each look.
_REACH = 0.15  # In d(J): the standard deviation of the Gaussian with which a vote backs the places near it.


@dataclass(frozen=True)
class Votes:
    """Where each joint's likeliest windows put it."""

    places: Array  # (L, V, 2), in units of the crop's side.
    likelihoods: Array  # (L, V)

    @classmethod
    def of(cls, logits: Array, offsets: Array, windows: Array) -> "Votes":
        """From one look's logits (K, L + 1) and offsets (K, L, 2) in its windows (K, 4)."""
        powers = np.exp(logits - logits.max(axis=-1, keepdims=True))  # SciPy's softmax would slow start-up.
        each = (powers / powers.sum(axis=-1, keepdims=True))[:, 1:].T
        best = np.argsort(each, axis=-1)[:, -_VOTERS:]
        joints = np.arange(len(each))[:, None]
        places = geometry.from_patch_frame(offsets[best, joints, None], windows[best])[:, :, 0]
        return cls(places, each[joints, best])

    def mirrored(self, partners: Array) -> "Votes":
        """`partners` (L,) holds each joint's number in the mirror."""
        places = self.places[partners]
        return Votes(np.stack([1 - places[..., 0], places[..., 1]], axis=-1), self.likelihoods[partners])


def elect(looks: list[Votes], reference: float) -> tuple[Array, Array]:
    """Joints (L, 2) and scores (L,). `reference` is the usual d(J), in units of the crop's side.

    A joint goes to the weighted mean of the votes that back its best backed place. Its score is the mean of
    each look's greatest weight, weighted by itself: a doubting look lowers it, and one that backs another
    place does not.
    """
    places = np.concatenate([look.places for look in looks], axis=1)
    likelihoods = np.concatenate([look.likelihoods for look in looks], axis=1)
    squares = np.sum((places[:, :, None] - places[:, None]) ** 2, axis=-1)
    backing = np.maximum(likelihoods, 1e-20)[:, None] * np.exp(-squares / (2 * (_REACH * reference) ** 2))
    weights = backing[np.arange(len(places)), backing.sum(axis=-1).argmax(axis=-1)]
    shares = weights / weights.sum(axis=-1, keepdims=True)
    each = weights.reshape(len(weights), len(looks), -1).max(axis=-1)
    return np.sum(shares[..., None] * places, axis=1), np.sum(each**2, axis=-1) / each.sum(axis=-1)
