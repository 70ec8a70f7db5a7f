"""From the windows' scores to a pose by a vote: each likely window backs the places near its own.

`xp` is NumPy, or `keras.ops` for an exported graph. Arrays may have a batch's axis in front.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from dscnn_tf import geometry
from dscnn_tf.geometry import Array
from dscnn_tf.windows import Grid

Tensor = Any
_VOTERS = 12  # Windows for each joint, from each pass.
_REACH = 0.15  # In d(J): the standard deviation of the Gaussian with which a vote backs the places near it.
_USUAL_WINDOWS = 300


def out_of_view_logit(windows: int) -> float:
    """The logit of "not in view" among a joint's windows. It grows with them, so that any stride serves."""
    return float(np.log(windows / _USUAL_WINDOWS))


def likelihoods(logits: Tensor, softmax: str, xp: ModuleType = np) -> Tensor:
    """Each joint's likelihood in each window, (L, K), from logits (K, L + 1).

    The softmax is spelt out, since LiteRT's quantiser rounds its own op's result to 256ths.
    """
    logits = xp.swapaxes(logits, -1, -2)
    if softmax == "joints":
        powers = xp.exp(logits - xp.max(logits, axis=-2, keepdims=True))
        return (powers * xp.reciprocal(xp.sum(powers, axis=-2, keepdims=True)))[..., 1:, :]
    odds = logits[..., 1:, :] - logits[..., :1, :] - out_of_view_logit(logits.shape[-1])
    top = xp.max(odds, axis=-1, keepdims=True)
    powers = xp.exp(odds - top)
    return powers * xp.reciprocal(xp.sum(powers, axis=-1, keepdims=True) + xp.exp(xp.minimum(-top, 30.0)))


@dataclass(frozen=True)
class Votes:
    """Where each joint's likeliest windows put it. Rival places, such as the other leg, are among them."""

    places: Tensor  # (L, V, 2)
    likelihoods: Tensor  # (L, V)


@dataclass(frozen=True)
class Voting:
    """Places are in shares of the crop's width and height."""

    grid: Grid
    # What competes in the softmax: the "windows" for each joint, or the "joints" for each window (Eq. 6).
    softmax: str
    reference: float  # The usual d(J), as a share of the crop's height.
    xp: ModuleType = np

    @functools.cached_property
    def _windows(self) -> Array:
        return self.grid.windows()

    def _greatest(self, values: Tensor, count: int) -> Tensor:
        """The indices of the greatest values along the last axis."""
        if self.xp is np:
            return np.argpartition(values, -count)[..., -count:]
        return self.xp.top_k(values, count)[1]

    def votes(self, logits: Tensor, offsets: Tensor) -> Votes:
        """From one pass's logits (K, L + 1) and offsets (K, L, 2)."""
        xp, count = self.xp, min(_VOTERS, len(self._windows))
        each = likelihoods(logits, self.softmax, xp)
        best = self._greatest(each, count)
        # The offsets are taken by flat indices, since LiteRT's quantiser would round them to transpose them.
        batch, (windows, joints) = (-1,) * (len(each.shape) - 2), offsets.shape[-3:-1]
        indices = best[..., None] * (2 * joints) + np.arange(2 * joints, dtype=np.int32).reshape(-1, 1, 2)
        own = xp.take_along_axis(
            xp.reshape(offsets, (*batch, windows * joints * 2)),
            xp.reshape(indices, (*batch, joints * count * 2)),
            axis=-1,
        )
        patches = xp.take(self._windows, best, axis=0)
        places = xp.reshape(own, (*batch, joints, count, 2)) * geometry.sizes(patches) + geometry.centres(
            patches
        )
        return Votes(places, xp.take_along_axis(each, best, axis=-1))

    def sureness(self, logits: Tensor, scores: Tensor) -> Tensor:
        """How sure one pass is of its least sure joint: that it is where it was put, or else out of view."""
        if self.softmax == "windows":
            in_view = self.xp.sum(likelihoods(logits, self.softmax, self.xp), axis=-1)
            scores = self.xp.minimum(scores + 1 - in_view, 1.0)
        return self.xp.min(scores, axis=-1)

    def unflipped(self, votes: Votes, partners: Array) -> Votes:
        """The votes of a mirrored crop, in the crop itself. `partners` (L,) are the joints' mirror images."""
        places = geometry.flipped(self.xp.take(votes.places, partners, axis=-3))
        return Votes(places, self.xp.take(votes.likelihoods, partners, axis=-2))

    def pooled(self, passes: Sequence[Votes]) -> Votes:
        return Votes(
            self.xp.concatenate([votes.places for votes in passes], axis=-2),
            self.xp.concatenate([votes.likelihoods for votes in passes], axis=-1),
        )

    def elect(self, passes: Sequence[Votes]) -> tuple[Tensor, Tensor]:
        """Joints (L, 2) and scores (L,): the weighted mean of the votes that back the best backed place."""
        xp, votes = self.xp, self.pooled(passes)
        scaled = votes.places * (self.grid.extent / np.float32(_REACH * self.reference))
        x, y = (scaled[..., axis, None] - scaled[..., None, :, axis] for axis in (0, 1))
        backing = xp.maximum(votes.likelihoods, 1e-20)[..., None, :] * xp.exp(-0.5 * (x * x + y * y))
        winner = self._greatest(xp.sum(backing, axis=-1), 1)
        weights = xp.take_along_axis(backing, winner[..., None], axis=-2)[..., 0, :]
        total = xp.sum(weights, axis=-1)
        joints = xp.sum(weights[..., None] * votes.places, axis=-2) / total[..., None]
        if self.softmax == "windows":  # The chance that the joint is in view, and about here.
            return joints, total / len(passes)
        # Each pass's greatest weight, weighted by itself: a pass that backs another place does not lower it.
        each = xp.stack([xp.max(part, axis=-1) for part in xp.split(weights, len(passes), axis=-1)], axis=-1)
        return joints, xp.sum(each * each, axis=-1) / xp.sum(each, axis=-1)
