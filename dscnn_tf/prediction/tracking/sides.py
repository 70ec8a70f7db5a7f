"""Keeping a subject's left and right, and each joint on its limb, from one frame to the next.

One frame often leaves open which leg is the left one. So each limb is first followed by its motion, and the
frames' evidence on its side is then added up over time. Only lasting evidence changes a limb's side.
"""

import dataclasses
import functools

import numpy as np

from dscnn_tf.geometry import Array, sizes
from dscnn_tf.names import find_joints
from dscnn_tf.prediction.candidates import Candidate
from dscnn_tf.prediction.tracking.motion import Motion
from dscnn_tf.prediction.tracking.rivals import Rivals
from dscnn_tf.skeleton import Skeleton

_LIMBS = (("eye", "ear"), ("shoulder", "elbow", "wrist"), ("hip", "knee", "ankle"))
_VOICE = 0.9  # The weight of one frame's evidence on a limb's side, against that of the limb's motion.
_CLEAR = 1.0  # In nats: a limb that is followed by a smaller margin loses much of its saved evidence.
_CREDIT = 0.6  # The most evidence, in nat-seconds, that a limb's side can have saved up.
_PATIENCE = 0.7  # The contrary evidence, in nat-seconds, that changes a limb's side. A sure frame has 2 nats.
_SETTLED = 1.0  # Seconds over which a new track gains that patience, so that a wrong start is soon put right.
_DETOUR = 0.25  # Seconds for which a joint may keep away from its fused place.
_MERGED = 0.04  # In body lengths. Of two partners that are nearer, one may be hidden behind the other,
_HIDDEN = 0.4  # and its score then counts for this much in its motion.


@functools.cache
def limb_members(skeleton: Skeleton) -> Array:
    """Which joints (G, L) change sides together: a person's arms, legs or face, or else a mirror pair."""
    chains = [
        [find_joints([f"left_{part}", f"right_{part}"], skeleton.joints) for part in limb] for limb in _LIMBS
    ]
    groups = [{joint for pair in chain for joint in pair} for chain in chains]
    groups += [set(pair) for pair in skeleton.flip_pairs if not any(pair[0] in group for group in groups)]
    paired = skeleton.mirrored() != np.arange(len(skeleton))
    rows = np.array([[joint in group for joint in range(len(skeleton))] for group in groups]) & paired
    return rows[rows.any(axis=-1)]


class Sides:
    """Steadies one subject's poses. It reports only places that the model found in the same frame."""

    def __init__(self, skeleton: Skeleton, first: Candidate, time: float) -> None:
        self._members, self._partners = limb_members(skeleton), skeleton.mirrored()
        self._bones = np.zeros((len(skeleton), len(skeleton)), bool)  # Within one side of one limb.
        for a, b in skeleton.limbs:
            within = (self._members[:, a] & self._members[:, b]).any() and self._partners[a] != b
            self._bones[a, b] = self._bones[b, a] = within
        self._motion = Motion(first.joints, first.scores, float(sizes(first.box).max()))
        self._began = self._time = time
        self._credit = np.zeros(len(self._members))  # The evidence for each limb's sides as they are.
        self._away = np.zeros(len(skeleton))  # Seconds for which each joint has lately preferred a rival.

    def __call__(self, found: Candidate, time: float) -> Candidate:
        elapsed, self._time, length = time - self._time, time, float(sizes(found.box).max())
        self._motion.advance(elapsed, length)
        self._move_with_body(found)
        rivals = self._follow_limbs(Rivals.of(found, self._partners, self._bones), elapsed)
        joints, scores = self._choose_places(rivals, elapsed, length)
        self._motion.observe(joints, scores * self._unhidden(joints, length))
        order = self._correct_sides()
        return dataclasses.replace(found, joints=joints[order], scores=scores[order])

    def _move_with_body(self, found: Candidate) -> None:
        """Takes out the motion that all joints share, such as a camera's shake, whichever side is which."""
        if (seen := found.visible & found.visible[self._partners]).any():
            errors = found.joints - self._motion.places
            self._motion.places[:] += np.median((errors + errors[self._partners])[seen] / 2, axis=0)

    def _follow_limbs(self, rivals: Rivals, elapsed: float) -> Rivals:
        """Exchanges the sides of each limb that moves more plausibly so, and saves the frame's evidence."""
        as_found, exchanged = (
            self._members @ self._costs(reading).min(axis=-1)
            for reading in (rivals, rivals.reordered(self._partners))
        )
        odds = self._members @ rivals.odds / self._members.sum(axis=-1)
        margin = exchanged - as_found + _VOICE * odds
        evidence = np.where(margin < 0, -odds, odds)
        self._credit = np.minimum(
            self._credit * np.tanh(np.abs(margin) / _CLEAR) + evidence * elapsed, _CREDIT
        )
        return rivals.reordered(self._order(margin < 0))

    def _choose_places(self, rivals: Rivals, elapsed: float, length: float) -> tuple[Array, Array]:
        """The joints and scores that cost least. Partners are chosen together, so as not to coincide."""
        costs, shared = self._costs(rivals), rivals.shared(self._partners, length)

        def cheapest() -> Array:
            together = np.where(shared, np.inf, costs[:, :, None] + costs[self._partners, None])
            return together.min(axis=-1).argmin(axis=-1)

        choice = cheapest()
        self._away = np.clip(self._away + np.where(choice > 0, elapsed, -elapsed), 0, 2 * _DETOUR)
        if (overdue := self._away > _DETOUR).any():
            costs[overdue, 1:] = np.inf
            choice = cheapest()
        each = np.arange(len(choice))
        return rivals.places[each, choice], rivals.scores[each, choice]

    def _correct_sides(self) -> Array:
        """Exchanges the sides of the limbs that have long been contradicted. Returns the new order (L,)."""
        wrong = self._credit < -_PATIENCE * np.clip((self._time - self._began) / _SETTLED, 0.25, 1)
        order = self._order(wrong)
        self._credit, self._away = np.where(wrong, -self._credit, self._credit), self._away[order]
        self._motion.reorder(order)
        return order

    def _costs(self, rivals: Rivals) -> Array:
        return rivals.costs + self._motion.surprise(rivals.places, rivals.scores[:, 0])

    def _unhidden(self, joints: Array, length: float) -> Array:
        """A weight (L,) that is low for a joint that has left its course to lie on its partner."""
        misses = np.linalg.norm(joints - self._motion.places, axis=-1)
        merged = np.linalg.norm(joints - joints[self._partners], axis=-1) < _MERGED * length
        return np.where(merged & (misses > misses[self._partners]), _HIDDEN, 1)

    def _order(self, exchanged: Array) -> Array:
        """The joints' order (L,) with the sides of these limbs (G,) exchanged."""
        return np.where(exchanged @ self._members, self._partners, np.arange(len(self._partners)))
