"""Keeping a subject's left and right, and each joint on its limb, from one frame to the next."""

import dataclasses
import functools
import statistics

import numpy as np

from dscnn_tf.geometry import Array, sizes
from dscnn_tf.names import find_joints
from dscnn_tf.prediction.candidates import Candidate
from dscnn_tf.prediction.tracking.limbs import Limbs
from dscnn_tf.prediction.tracking.motion import as_complex
from dscnn_tf.prediction.tracking.rivals import Rivals
from dscnn_tf.skeleton import Skeleton, oks_sigmas

_LIMBS = (("eye", "ear"), ("shoulder", "elbow", "wrist"), ("hip", "knee", "ankle"))
# A still subject's pose is given again and again. It has nothing more to teach
_SETTLING = 1.0  # after this many seconds,
_AGREED = 0.02  # or once it is within this many body lengths of the one that is shown.
_REPEATED = 0.11  # For this many seconds, it may only be a frame that a slow camera repeats.


@functools.cache
def limb_pairs(skeleton: Skeleton) -> list[Array]:
    """The joints (P, 2) that change sides together: a person's arms, legs or face, or else a mirror pair."""
    mirror, chains = skeleton.mirrored(), []
    for limb in _LIMBS:
        named = [find_joints([f"left_{part}", f"right_{part}"], skeleton.joints) for part in limb]
        chains.append([pair for pair in named if pair and mirror[pair[0]] == pair[1]])
    taken = {joint for chain in chains for pair in chain for joint in pair}
    chains += [[pair] for pair in skeleton.flip_pairs if pair[0] not in taken]
    return [np.array(chain) for chain in chains if chain]


class Sides:
    """Steadies one subject's poses. Joints without a mirror partner are left as they are."""

    def __init__(self, skeleton: Skeleton, first: Candidate, time: float) -> None:
        self._chains, self._sigmas = limb_pairs(skeleton), oks_sigmas(skeleton)
        self._found = self._shown = first
        self._time = self._changed = time
        places, length = as_complex(first.joints), float(sizes(first.box).max())
        self._limbs = [Limbs(places[pairs], first.scores[pairs], length) for pairs in self._chains]

    def __call__(self, found: Candidate, time: float) -> Candidate:
        if not self._limbs:
            return found
        last, waited = self._found, time - self._changed
        if not (np.array_equal(found.joints, last.joints) and np.array_equal(found.scores, last.scores)):
            self._found, self._changed = found, time
        if self._changed == time or (_REPEATED < waited <= _SETTLING and self._disputes(found)):
            self._shown = self._steadied(found, waited if waited <= _REPEATED else time - self._time)
        self._time = time
        return dataclasses.replace(found, joints=self._shown.joints, scores=self._shown.scores)

    def _disputes(self, found: Candidate) -> bool:
        apart = np.abs(found.joints - self._shown.joints)[found.visible]
        return bool((apart > _AGREED * sizes(found.box).max()).any())

    def _steadied(self, found: Candidate, elapsed: float) -> Candidate:
        length, every = float(sizes(found.box).max()), np.concatenate(self._chains)
        rivals = Rivals.of(found, every, self._sigmas)
        motions = [limbs.motion.advanced(elapsed, length) for limbs in self._limbs]
        shift = _common_shift(rivals, np.concatenate([motion.places[0] for motion in motions]))
        joints, scores, start = found.joints.copy(), found.scores.copy(), 0
        for limbs, pairs, motion in zip(self._limbs, self._chains, motions, strict=True):
            limbs.motion = motion.shifted(shift)
            places, scores[pairs] = limbs(rivals[start : start + len(pairs)], elapsed, length)
            joints[pairs, 0], joints[pairs, 1] = places.real, places.imag
            start += len(pairs)
        return dataclasses.replace(found, joints=joints, scores=scores)


def _common_shift(rivals: Rivals, expected: Array) -> complex:
    """The motion that all joints share, such as a camera's shake, whichever side is which."""
    scores = rivals.scores[:, :2].min(axis=-1)
    errors = (rivals.places[:, :2] - expected).mean(axis=-1)[scores >= scores.max() / 2]
    return complex(statistics.median(errors.real), statistics.median(errors.imag))
