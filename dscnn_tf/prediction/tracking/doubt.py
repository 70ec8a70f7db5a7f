"""Where a joint is shown when a frame leaves its place in doubt. Points are complex numbers."""

import numpy as np

from dscnn_tf.geometry import Array
from dscnn_tf.media.drawing import VISIBLE

_SURE, _UNSURE = (
    0.7,
    0.4,
)  # A joint so trusted is shown where it was found; one so little, where its filter is.
_BENDING = (
    10.0  # Radians a second: the fastest that a knee or elbow is guessed to bend, unless it is seen to.
)
_SHORT = 3  # A bone this many times shorter than the next says too little of that one's place.
_ASTRAY = 0.08  # In body lengths. A joint that is shown this far from where it was found scores half.
_STEPS = np.linspace(0, 1, 9)


def shown_places(found: Array, filtered: Array, trust: Array, before: Array, elapsed: float) -> Array:
    """The joints (P, 2) of two limbs, from the frame's, the filters' and those that were shown `before`."""
    shown = found + (filtered - found) * np.clip((_SURE - trust) / (_SURE - _UNSURE), 0, 1)
    if len(shown) == 3:
        for side in np.flatnonzero(trust.min(axis=0) < VISIBLE):
            shown[:, side] = _bent(
                before[:, side], shown[:, side], int(trust[:, side].argmin()), _BENDING * elapsed
            )
    return shown


def shown_scores(scores: Array, moved: Array) -> Array:
    """A joint that is shown far from where the model found it is a guess, and may not count as in view."""
    return scores / (1 + (moved / _ASTRAY) ** 4)


def _bent(before: Array, after: Array, unseen: int, most: float) -> Array:
    """A limb (3,) with its unseen joint moved just so far that its bend changes by at most `most` radians."""
    first, second = (joint for joint in range(3) if joint != unseen)
    base, reach = before[second] - before[first], before[unseen] - before[first]
    if abs(_bend(after) - _bend(before)) <= most or abs(reach) >= _SHORT * abs(base):
        return after
    held = after[first] + (after[second] - after[first]) * reach / base  # The limb's shape as it was.
    trials = np.tile(after, (len(_STEPS), 1))
    trials[:, unseen] += _STEPS * (held - after[unseen])
    return trials[(np.abs(_bend(trials) - _bend(before)) <= most).argmax()]


def _bend(limbs: Array) -> Array:
    return np.abs(np.angle((limbs[..., 0] - limbs[..., 1]) * np.conj(limbs[..., 2] - limbs[..., 1])))
