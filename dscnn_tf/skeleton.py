"""A skeleton is data: joint names, limbs, mirror pairs and the reference length d(J)."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from dscnn_tf.geometry import Array
from dscnn_tf.names import COCO_JOINTS, Pair, find_joints, flip_pairs, is_human, match_joints

# How prediction finds the subject: with the person detector, or as the one subject of a whole frame.
Framing = Literal["person", "frame"]

# Without two reference joints, d(J) is this share of the pose's diameter, about what a torso is of a person.
_REFERENCE_SHARE = 0.35
_COCO_SIGMAS = np.repeat([0.026, 0.025, 0.035, 0.079, 0.072, 0.062, 0.107, 0.087, 0.089], 2)[1:]
_OTHER_SIGMA = 0.1
_HUMAN_LIMBS = (
    *(
        (f"{side}_{upper}", f"{side}_{lower}")
        for side in ("left", "right")
        for upper, lower in (
            *(("shoulder", "elbow"), ("elbow", "wrist"), ("shoulder", "hip")),
            *(("hip", "knee"), ("knee", "ankle"), ("eye", "ear")),
        )
    ),
    *(("left_shoulder", "right_shoulder"), ("left_hip", "right_hip")),
    *(("nose", "left_eye"), ("nose", "right_eye"), ("neck", "headtop")),
)


@dataclass(frozen=True)
class Skeleton:
    joints: tuple[str, ...]
    limbs: tuple[Pair, ...] = ()
    flip_pairs: tuple[Pair, ...] = ()  # Without any, training never mirrors an image.
    reference: Pair | None = None  # The joints whose distance is d(J).

    def __len__(self) -> int:
        return len(self.joints)

    def mirrored(self) -> Array:
        """The joint that each joint becomes in a mirror, (L,)."""
        order = np.arange(len(self))
        for left, right in self.flip_pairs:
            order[[left, right]] = right, left
        return order

    def to_json(self) -> dict[str, Any]:
        def named(pair: Pair) -> list[str]:
            return [self.joints[index] for index in pair]

        return {
            "joints": list(self.joints),
            "limbs": [named(pair) for pair in self.limbs],
            "flip_pairs": [named(pair) for pair in self.flip_pairs],
            "reference": self.reference and named(self.reference),
        }

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Skeleton:
        joints = tuple(content["joints"])

        def indexed(pair: list[str]) -> Pair:
            first, second = pair
            return joints.index(first), joints.index(second)

        return cls(
            joints,
            tuple(map(indexed, content["limbs"])),
            tuple(map(indexed, content["flip_pairs"])),
            indexed(content["reference"]) if content["reference"] else None,
        )


def skeleton_from_names(names: Sequence[str], limbs: Sequence[Pair] = ()) -> Skeleton:
    """A skeleton with the flip pairs, the torso diagonal and, for want of any, the limbs that names imply."""
    if not limbs and is_human(names):
        limbs = [(ends[0], ends[1]) for limb in _HUMAN_LIMBS if (ends := find_joints(limb, names))]
    torso = find_joints(("left_shoulder", "right_hip"), names)
    return Skeleton(tuple(names), tuple(limbs), flip_pairs(names), (torso[0], torso[1]) if torso else None)


def oks_sigmas(skeleton: Skeleton) -> Array:
    """Each joint's tolerance in OKS, (L,): COCO's, for those of a person's joints that COCO has."""
    sigmas = np.full(len(skeleton), _OTHER_SIGMA)
    if is_human(skeleton.joints):
        for joint, there in match_joints(skeleton.joints, COCO_JOINTS).items():
            sigmas[joint] = _COCO_SIGMAS[there]
    return sigmas


def reference_lengths(joints: Array, skeleton: Skeleton) -> Array:
    """d(J) of each pose in `joints` (N, L, 2), as (N,); NaN with fewer than two labelled joints.

    Where a reference joint has no label, d(J) is estimated from the distances between the labelled joints,
    by the proportions of the poses that have one.
    """

    def distance(pair: tuple[int, ...]) -> Array:
        return np.asarray(np.linalg.norm(joints[:, pair[0]] - joints[:, pair[1]], axis=-1))

    pairs = list(itertools.combinations(range(len(skeleton)), 2))
    by_diameter = np.full(len(joints), np.nan)
    for pair in pairs:
        by_diameter = np.fmax(by_diameter, distance(pair) * _REFERENCE_SHARE)
    if skeleton.reference is None:
        return by_diameter

    measured = distance(skeleton.reference)
    seen, expected = np.zeros(len(joints)), np.zeros(len(joints))
    for pair in pairs:
        lengths = distance(pair)
        known = np.isfinite(lengths)
        if (both := known & (measured > 0)).any():
            seen[known] += lengths[known]
            expected[known] += np.median(lengths[both] / measured[both])
    estimated = np.divide(seen, expected, out=by_diameter, where=expected > 0)
    return np.where(measured > 0, measured, estimated)


LSP = Skeleton(
    joints=(
        *("right_ankle", "right_knee", "right_hip", "left_hip", "left_knee", "left_ankle"),
        *("right_wrist", "right_elbow", "right_shoulder", "left_shoulder", "left_elbow", "left_wrist"),
        *("neck", "head_top"),
    ),
    limbs=(
        *((0, 1), (1, 2), (3, 4), (4, 5), (6, 7), (7, 8), (9, 10), (10, 11)),
        *((2, 3), (2, 8), (3, 9), (8, 12), (9, 12), (12, 13)),
    ),
    flip_pairs=((0, 5), (1, 4), (2, 3), (6, 11), (7, 10), (8, 9)),
    reference=(9, 2),
)
COCO = skeleton_from_names(COCO_JOINTS)
BODY = skeleton_from_names((*COCO_JOINTS, "head_top", "neck"))  # The union of the two.
