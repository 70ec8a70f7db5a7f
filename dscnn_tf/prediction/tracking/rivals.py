"""The places that one frame offers for each pair of mirror joints: their two fused ones, and a rival."""

from dataclasses import dataclass

import numpy as np

from dscnn_tf.geometry import Array, sizes
from dscnn_tf.prediction.candidates import Candidate
from dscnn_tf.prediction.tracking.motion import as_complex

_REACH = 0.03  # In body lengths: the standard deviation with which a vote backs the places near it.
_PRECISE = 0.45  # It is at most this share of a joint's OKS sigma, so that two eyes are told apart.


@dataclass(frozen=True)
class Rivals:
    """Three places for each of P pairs: its first joint's, its second's, and the best backed other one."""

    places: Array  # (P, 3), as complex numbers.
    scores: Array  # (P, 3): what a joint scores there.
    backing: Array  # (P, 2, 3): the likelihood that each of the two joints lies there.
    merged: Array  # (P, 3, 3): 1 for two places that coincide, and 0 for two that are well apart.

    @classmethod
    def of(cls, found: Candidate, pairs: Array, sigmas: Array) -> Rivals:
        """`pairs` (P, 2) holds the joints' indices, and `sigmas` (L,) are those of OKS."""
        count = len(pairs)
        reach = np.minimum(_PRECISE * sigmas[pairs[:, 0]], _REACH)[:, None, None] * sizes(found.box).max()

        def gaussian(steps: Array) -> Array:
            return np.exp(np.abs(steps) ** 2 / (-2 * reach**2))

        def nearness(first: Array, second: Array) -> Array:
            return gaussian(first[:, :, None] - second[:, None])

        fused, scores = as_complex(found.joints[pairs]), found.scores[pairs]
        votes, likelihoods = as_complex(found.places[pairs]), found.likelihoods[pairs] + 1e-9  # (P, 2, V)
        # Models scale their votes differently, so the votes for each fused place are given its score.
        own = (gaussian(fused[..., None] - votes) * likelihoods).sum(axis=-1)
        likelihoods = likelihoods * (scores / np.maximum(own, likelihoods.max(axis=-1)))[..., None]

        votes = votes.reshape(count, -1)
        unspent = likelihoods.reshape(count, -1) * (1 - np.sqrt(nearness(fused, votes).max(axis=1))) + 1e-12
        weights = nearness(votes, votes) * unspent[:, None]
        weights = weights[np.arange(count), weights.sum(axis=-1).argmax(axis=-1)]
        total = weights.sum(axis=-1)
        places = np.column_stack([fused, (weights * votes).sum(axis=-1) / total])
        return cls(
            places,
            np.column_stack([scores, np.minimum(total, scores.max(axis=-1))]),
            np.einsum("pcsv,psv->psc", nearness(places, votes).reshape(count, 3, 2, -1), likelihoods),
            nearness(places, places),
        )

    def __getitem__(self, rows: slice) -> Rivals:
        return Rivals(self.places[rows], self.scores[rows], self.backing[rows], self.merged[rows])
