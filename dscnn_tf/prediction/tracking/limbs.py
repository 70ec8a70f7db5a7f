"""Following a left and a right limb through the frames, by the Viterbi algorithm.

A reading of a frame gives each joint one of its pair's rival places. A path is a reading of each frame so
far. It has Kalman filters of its own, and a cost: how surprising its moves were, and how poorly the frames
backed it. So legs that pass each other in a stride cost less than legs that bounce back, even when a few
frames take one leg for the other, and only lasting evidence pays for exchanging the sides.

Shapes: P pairs of mirror joints along the limb, R readings, H paths. Costs are in nats, times in seconds and
lengths in body lengths.
"""

import functools
import itertools

import numpy as np

from dscnn_tf.geometry import Array
from dscnn_tf.prediction.tracking.doubt import shown_places, shown_scores
from dscnn_tf.prediction.tracking.motion import Motion, noise_of
from dscnn_tf.prediction.tracking.rivals import Rivals

_BEAM = 8  # The paths that are kept, each with its mirror image.
# Frames repeat each other's errors, so only this much video counts as one frame's evidence:
_PLACE_TIME = 0.04  # on where the joints are,
_SIDE_TIME = 0.3  # and on which limb is the left one, about which a model errs for longer.
_EXCHANGE = 4.5  # The cost of exchanging a path's sides.
_LOYALTY = 2.0  # By how much another path must be cheaper to be shown instead of the one that was.
_YOUTH = 0.8  # The time over which a new track gains that loyalty, so that a wrong start is soon put right.
_FLOOR = 0.01  # Added to each place's backing, since a model is sometimes sure and wrong.
_LEAST = 0.15  # The score that a rival place needs.
_SHARED = 0.5  # Two joints in one place each have 1 / (1 + this) of its backing.
_STRETCH = 0.02  # The usual error of a bone's length.
_GROWTH = 0.3  # The time over which a bone's usual length is averaged.
_HIDDEN = 0.3  # What is left of the trust in a joint that has left its course to lie on its partner,
_OFF_COURSE = 0.03  # by this much or more.

_SIDES = np.arange(2)
_CHOICES = np.array(list(itertools.permutations(range(3), 2)))  # (6, 2): the places of one pair's joints.


class Limbs:
    """The best paths of one pair of limbs. The first is the one that is shown."""

    def __init__(self, places: Array, scores: Array, length: float) -> None:
        """From the first frame's joints (P, 2), as complex numbers, and their scores."""
        places, scores = (np.stack([each, each[:, ::-1]]) for each in (places, scores))
        self.motion = Motion.starting(places, noise_of(scores, length), length)  # (H, P, 2)
        self._costs, self._shown, self._age = np.zeros(2), places[0], 0.0
        self._bones = np.abs(np.diff(places[0], axis=0)).mean(axis=-1, keepdims=True)  # (P - 1, 1)

    def __call__(self, rivals: Rivals, elapsed: float, length: float) -> tuple[Array, Array]:
        """The joints (P, 2) and their scores in the frame to which `motion` has been advanced."""
        self._age += elapsed
        readings, _, _ = _readings(len(rivals.places))
        pair = np.arange(len(rivals.places))[:, None]
        places = rivals.places[pair, readings]  # (R, P, 2)
        bones = np.abs(places[:, 1:] - places[:, :-1])
        stretch = np.log1p(((bones - self._bones) / (_STRETCH * length)) ** 2).sum(axis=(1, 2))
        stretch *= min(elapsed / _PLACE_TIME, 1) * max(1 - elapsed / _GROWTH, 0)
        kept, motion = self._extend(rivals, _frame_costs(rivals, elapsed) + stretch, length)

        places, readings = places[kept], readings[kept]
        scores, misses = rivals.scores[pair, readings], np.abs(places - motion.places)
        strayed = misses > np.maximum(misses[..., ::-1], _OFF_COURSE * length)
        hidden = rivals.merged[pair, readings[..., :1], readings[..., 1:]] * strayed
        trust = scores * (1 - (1 - _HIDDEN) * hidden)
        self.motion = motion.observed(places, noise_of(trust, length))

        weights = np.minimum(trust[0, 1:], trust[0, :-1]) * min(elapsed / _GROWTH, 1)
        self._bones = self._bones + (weights * (bones[kept[0]] - self._bones)).mean(axis=-1, keepdims=True)
        self._shown = shown_places(places[0], self.motion.places[0], trust[0], self._shown, elapsed)
        return self._shown, shown_scores(scores[0], np.abs(self._shown - places[0]) / length)

    def _extend(self, rivals: Rivals, frame_costs: Array, length: float) -> tuple[Array, Motion]:
        """Takes the cheapest path to each reading. Returns the readings to keep, and their forecasts."""
        _, totals, mirrors = _readings(len(rivals.places))
        surprise = self.motion.surprise(rivals.places[:, None], noise_of(rivals.scores, length)[:, None])
        moves = surprise[:, :, _SIDES, _CHOICES].sum(axis=-1).reshape(len(surprise), -1) @ totals  # (H, R)
        paths = self._costs[:, None] + moves
        parents, costs = paths.argmin(axis=0), paths.min(axis=0)
        exchanged = costs[mirrors] + _EXCHANGE < costs
        parents = np.where(exchanged, parents[mirrors], parents)
        costs = np.minimum(costs, costs[mirrors] + _EXCHANGE) + frame_costs

        loyalty = _LOYALTY * min(max(self._age / _YOUTH, 0.25), 1)
        shown = (costs + np.minimum((moves[0] - moves[0].min()) / 2, loyalty)).argmin()
        ranks = np.minimum(costs, costs[mirrors])
        ranks[[shown, mirrors[shown]]] = ranks.min() - [2, 1]
        kept = np.argsort(ranks, kind="stable")[: 2 * _BEAM]
        self._costs = costs[kept] - costs.min()
        sides = np.where(exchanged[kept, None, None], 1 - _SIDES, _SIDES)
        return kept, self.motion[parents[kept, None, None], np.arange(len(rivals.places))[:, None], sides]


def _frame_costs(rivals: Rivals, elapsed: float) -> Array:
    """What one frame's votes hold against each reading, (R,)."""
    _, totals, mirrors = _readings(len(rivals.places))
    own, other = (rivals.backing[:, sides, _CHOICES] for sides in (_SIDES, 1 - _SIDES))  # (P, 6, 2)
    merged = rivals.merged[:, _CHOICES[:, :1], _CHOICES[:, 1:]]  # Two joints in one place share its votes.
    places = -np.log(own / (1 + _SHARED * merged) + _FLOOR).sum(axis=-1).ravel() @ totals
    sides = np.log((other + _FLOOR) / (own + _FLOOR)).mean(axis=-1).ravel() @ totals / len(own)
    barred = ((rivals.scores[:, 2:] < _LEAST) & (_CHOICES == 2).any(axis=-1)).ravel() @ totals
    # A reading and its mirror image put the limbs in the same places, and differ only in their sides.
    places = np.minimum(places, places[mirrors])
    return places * min(elapsed / _PLACE_TIME, 1) + sides / 2 * elapsed / _SIDE_TIME + 1e6 * barred


@functools.cache
def _readings(pairs: int) -> tuple[Array, Array, Array]:
    """Each reading's places (R, P, 2), a matrix (6 P, R) that sums its pairs' costs, and its mirror image."""
    choices = np.array(list(itertools.product(range(len(_CHOICES)), repeat=pairs)))
    readings = _CHOICES[choices]
    mirrors = (readings[:, None] == readings[:, :, ::-1]).all(axis=(2, 3)).argmax(axis=-1)
    return readings, np.eye(len(_CHOICES))[choices].reshape(len(choices), -1).T, mirrors
