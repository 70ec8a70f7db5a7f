"""One subject's pose."""

from dataclasses import dataclass

from dscnn_tf.geometry import Array


@dataclass(frozen=True)
class Pose:
    joints: Array  # (L, 2), in the skeleton's order.
    scores: Array  # (L,), from 0 to 1.
    box: Array  # (4,)
    score: float  # The detector's confidence, or without a detector the mean of `scores`.
    track: int | None = None  # In a video, the same number for the same subject.
