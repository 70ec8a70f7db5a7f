"""Kalman filters that say where joints should be next, and how sure that is.

Points are complex numbers, x + iy, so that one array holds both axes and `abs` gives a distance.
"""

import math
from dataclasses import dataclass

import numpy as np

from dscnn_tf.geometry import Array

# Lengths are in body lengths, so that resolution does not matter.
_NOISE = 0.008  # The usual error of a joint that scores 1.
_AGILITY = 5.0  # The variance that a joint's speed gains in a second.
_FIRST_SPEED = 1.0  # The standard deviation of a speed that is not known yet.
_BRAKING = 0.4  # Seconds after which a joint's speed says little.
_FREEDOM = 2.0  # Of the errors' Student t distribution, whose long tails allow for a misplaced joint.
_UTMOST = 8.0  # Nats. All places this surprising are alike, so that after a cut the frame alone decides.
_DOUBT = 0.1  # The share of a squared error that was not followed which is added to the place's variance.


def as_complex(points: Array) -> Array:
    return points[..., 0] + 1j * points[..., 1].astype(np.float64)


def noise_of(scores: Array, length: float) -> Array:
    """The variance of the places that a model gives with these scores, for a subject so many pixels long."""
    return (_NOISE * length / np.maximum(scores, 0.05)) ** 2


@dataclass(frozen=True)
class Motion:
    """Joints in an array of any shape. Both axes share one covariance."""

    places: Array
    velocities: Array
    covariances: Array  # (..., 3): the place's variance, its covariance with the velocity, the velocity's.

    @classmethod
    def starting(cls, places: Array, noise: Array, length: float) -> Motion:
        return cls(places, 0 * places, noise[..., None] * [1, 0, 0] + [0, 0, (_FIRST_SPEED * length) ** 2])

    def __getitem__(self, index: tuple[Array, ...]) -> Motion:
        return Motion(self.places[index], self.velocities[index], self.covariances[index])

    def advanced(self, elapsed: float, length: float) -> Motion:
        """The joints `elapsed` seconds on, of a subject `length` pixels long."""
        kept = math.exp(-elapsed / _BRAKING)
        way = _BRAKING * (1 - kept)
        step = np.array([[1, 0, 0], [2 * way, kept, 0], [way**2, way * kept, kept**2]])
        drift = _AGILITY * length**2 * np.array([elapsed**3 / 3, elapsed**2 / 2, elapsed])
        return Motion(
            self.places + way * self.velocities, kept * self.velocities, self.covariances @ step + drift
        )

    def shifted(self, shift: complex) -> Motion:
        return Motion(self.places + shift, self.velocities, self.covariances)

    def surprise(self, places: Array, noise: Array) -> Array:
        """How unlikely each joint is at each of some places (..., C) with that noise, in nats.

        The first axis holds rival accounts of the same joints. It is 0 for the most exact foresight possible.
        """
        variances = self.covariances[..., :1] + noise
        misses = np.abs(places - self.places[..., None]) ** 2 / variances
        vagueness = np.log(variances / variances.min(axis=(0, -1), keepdims=True))
        return np.minimum(vagueness + (_FREEDOM + 2) / 2 * np.log1p(misses / _FREEDOM), _UTMOST)

    def observed(self, places: Array, noise: Array) -> Motion:
        """What follows from finding the joints there. A leap is believed only if it lasts."""
        errors, (place, both, speed) = places - self.places, np.moveaxis(self.covariances, -1, 0)
        leaps = np.abs(errors) ** 2 / (place + noise)
        total = place + noise * np.maximum((_FREEDOM + leaps) / (_FREEDOM + 2), 1)
        gain, push = place / total, both / total
        doubt = _DOUBT * gain * (1 - gain) * np.abs(errors) ** 2
        covariances = np.stack([place * (1 - gain) + doubt, both * (1 - gain), speed - push * both], axis=-1)
        return Motion(self.places + gain * errors, self.velocities + push * errors, covariances)
