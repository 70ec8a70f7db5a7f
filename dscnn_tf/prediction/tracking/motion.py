"""A Kalman filter that says where each of a subject's joints should be next, and how sure that is."""

import numpy as np

from dscnn_tf.geometry import Array

# Lengths are in body lengths, so that resolution does not matter.
_NOISE = 0.012  # The usual error of a joint that scores 1.
_AGILITY = 4.0  # The variance that a joint's speed gains in a second.
_FIRST_SPEED = 1.0  # The standard deviation of a speed that is not known yet.
_BRAKING = 1.0  # Seconds after which a joint's speed says little.
_FREEDOM = 4.0  # Of the errors' Student t distribution, whose long tails allow for a misplaced joint.
_UTMOST = 7.0  # Nats. All places this surprising are alike, so that after a cut the frame alone decides.


class Motion:
    """Each joint has a place and a velocity, with one covariance (2, 2) for both axes."""

    def __init__(self, joints: Array, scores: Array, length: float) -> None:
        self._length = length
        self._states = np.stack([joints, np.zeros_like(joints)], axis=1).astype(np.float64)  # (L, 2, 2)
        self._covariances = np.zeros((len(joints), 2, 2))
        self._covariances[:, 0, 0], self._covariances[:, 1, 1] = (
            self._noise(scores),
            (_FIRST_SPEED * length) ** 2,
        )

    @property
    def places(self) -> Array:
        """Where the joints are expected, (L, 2): a view, which may be moved."""
        return self._states[:, 0]

    def advance(self, elapsed: float, length: float) -> None:
        """Moves on by `elapsed` seconds, to a frame in which the subject is `length` pixels long."""
        kept = np.exp(-elapsed / _BRAKING)
        step = np.array([[1, _BRAKING * (1 - kept)], [0, kept]])
        drift = np.array([[elapsed**3 / 3, elapsed**2 / 2], [elapsed**2 / 2, elapsed]])
        self._states = step @ self._states
        self._covariances = step @ self._covariances @ step.T + _AGILITY * length**2 * drift
        self._length = length

    def surprise(self, places: Array, scores: Array) -> Array:
        """How unlikely each joint is at each of its places (L, C, 2), given its score (L,), in nats."""
        squares = ((places - self.places[:, None]) ** 2).sum(axis=-1)
        variances = (self._covariances[:, 0, 0] + self._noise(scores))[:, None]
        return np.minimum((_FREEDOM + 2) / 2 * np.log1p(squares / (_FREEDOM * variances)), _UTMOST)

    def observe(self, joints: Array, scores: Array) -> None:
        """Learns from a pose, and less from a joint that scores low or has leapt."""
        errors, noise = joints - self.places, self._noise(scores)
        leaps = (errors**2).sum(axis=-1) / (self._covariances[:, 0, 0] + noise)
        noise = noise * np.maximum((_FREEDOM + leaps) / (_FREEDOM + 2), 1)
        gains = self._covariances[:, :, :1] / (self._covariances[:, 0, 0] + noise)[:, None, None]
        self._states = self._states + gains * errors[:, None]
        self._covariances = self._covariances - gains * self._covariances[:, :1]

    def reorder(self, order: Array) -> None:
        self._states, self._covariances = self._states[order], self._covariances[order]

    def _noise(self, scores: Array) -> Array:
        return (_NOISE * self._length / np.maximum(scores, 0.05)) ** 2
