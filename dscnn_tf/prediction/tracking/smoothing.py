"""The 1 euro filter (Casiez et al., CHI 2012): steady at rest, with little lag in motion."""

import numpy as np

from dscnn_tf.geometry import Array

_REST_CUTOFF = 0.7  # Hz.
_SPEED_CUTOFF = 1.0  # Hz, for the estimate of speed.
_GAIN = 6.0  # Hz more for each body length a second.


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
            self._joints = self._joints + _weight(cutoff, elapsed) * (joints - self._joints)
            self._time = time
        return self._joints


def _weight(cutoff: Array | float, elapsed: float) -> Array | float:
    """A new value's share in a low-pass filter."""
    return 1 / (1 + 1 / (2 * np.pi * cutoff * elapsed))
