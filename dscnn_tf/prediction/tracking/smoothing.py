"""The 1 euro filter (Casiez et al., CHI 2012): steady at rest, with little lag in motion.

It does not average across a leap, such as a correction of left and right, which would fold the body up.
"""

import numpy as np

from dscnn_tf.geometry import Array

_REST_CUTOFF = 0.7  # Hz.
_SPEED_CUTOFF = 1.0  # Hz, for the estimate of speed.
_GAIN = 12.0  # Hz more for each body length a second.
_LEAP = 0.05  # In body lengths. A joint that moves so far is followed at once, so it never trails by 0.02.


class Smoother:
    """Filters one subject's joints. It measures speed in body lengths, so resolution does not matter."""

    def __init__(self, joints: Array, time: float) -> None:
        self._joints, self._time = joints, time
        self._velocity = np.zeros_like(joints)

    def __call__(self, joints: Array, length: float, time: float) -> Array:
        """The smoothed joints (L, 2) of a subject `length` pixels long."""
        if (elapsed := time - self._time) > 0:
            velocity = (joints - self._joints) / (elapsed * length)
            self._velocity = self._velocity + _weight(_SPEED_CUTOFF, elapsed) * (velocity - self._velocity)
            cutoff = _REST_CUTOFF + _GAIN * np.linalg.norm(self._velocity, axis=-1, keepdims=True)
            leap = ((joints - self._joints) ** 2).sum(axis=-1, keepdims=True) / (_LEAP * length) ** 2
            self._joints = self._joints + np.clip(leap, _weight(cutoff, elapsed), 1) * (joints - self._joints)
            self._time = time
        else:
            self._joints = joints
        return self._joints


def _weight(cutoff: Array | float, elapsed: float) -> Array | float:
    """A new value's share in a low-pass filter."""
    return 1 / (1 + 1 / (2 * np.pi * cutoff * elapsed))
