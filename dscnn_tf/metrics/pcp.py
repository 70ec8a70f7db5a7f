"""The percentage of correct parts, PCP (Table 1)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dscnn_tf.geometry import Array
from dscnn_tf.metrics.pck import distances

THRESHOLD = 0.5  # Of a stick's true length.


@dataclass(frozen=True)
class Stick:
    """A limb. Each end is the mean of some joints, as a torso runs from mid-hips to mid-shoulders."""

    name: str
    kind: str  # What it shares with its mirror image: a column of Table 1.
    start: tuple[int, ...]
    end: tuple[int, ...]


def stick_errors(predicted: Array, truth: Array, sticks: Sequence[Stick]) -> tuple[Array, Array]:
    """Errors over each stick's true length, (N, sticks): the worse end's (strict) and the mean (loose).

    NaN for a stick with an unlabelled end, infinite for one with an end that was not predicted.
    """
    strict, loose = np.empty((2, len(truth), len(sticks)))
    for index, stick in enumerate(sticks):
        true = _ends(truth, stick)
        length = np.linalg.norm(true[:, 0] - true[:, 1], axis=-1)
        errors = distances(_ends(predicted, stick), true) / np.maximum(length, 1e-12)[:, None]
        strict[:, index], loose[:, index] = errors.max(axis=1), errors.mean(axis=1)
    return strict, loose


def _ends(joints: Array, stick: Stick) -> Array:
    return np.stack([joints[:, list(end)].mean(axis=1) for end in (stick.start, stick.end)], axis=1)
