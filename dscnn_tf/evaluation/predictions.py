"""A model's or a file's poses for the people of a subset, in the labels' joint order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dscnn_tf.errors import require
from dscnn_tf.evaluation.subset import Subset
from dscnn_tf.geometry import Array, bounds, grown, inside, labelled, sizes, to_patch_frame
from dscnn_tf.labels.dataset import Person
from dscnn_tf.metrics.pck import distances
from dscnn_tf.names import match_joints

_BOX_MARGIN = 0.1  # A joint this far beyond a labelled box, as a share of its long side, is still on it.


@dataclass(frozen=True)
class Instance:
    """One predicted pose."""

    joints: Array  # (L, 2); NaN where nothing was predicted.
    scores: Array  # (L,); NaN where none was given.
    score: float


Instances = Mapping[Path, Sequence[Instance]]  # Every pose in each photo.


@dataclass(frozen=True)
class Predictions:
    name: str
    joints: Array  # (N, L, 2), a pose for each person; NaN where nothing was predicted.
    scored: Array  # (L,) bool: the labels' joints that the model or the file has.
    scores: Array | None = None  # (N, L): of those joints, if it gives any.
    instances: Instances | None = None  # If it names photos.
    unused: int = 0  # How many of a file's poses are of other photos or categories.

    @classmethod
    def matched(cls, name: str, subset: Subset, scored: Array, instances: Instances) -> Predictions:
        """Gives each person the nearest pose in their photo.

        Someone who was not found thus gets a neighbour's pose. Its joints are misses, and its scores say
        nothing of this person, so they count as 0.
        """
        joints, scores = np.full_like(subset.truth, np.nan), np.zeros(subset.truth.shape[:2])
        for row, person in enumerate(subset.people):
            if rivals := instances.get(person.image):
                nearest = _nearest(rivals, person, scored)
                joints[row] = nearest.joints
                scores[row] = nearest.scores if _lies_on(nearest, person) else 0
        given = any(np.isfinite(pose.scores).any() for poses in instances.values() for pose in poses)
        return cls(name, joints, scored, scores if given else None, instances)

    @classmethod
    def paired(cls, name: str, subset: Subset, scored: Array, poses: Sequence[Instance]) -> Predictions:
        """From one pose for each person of the subset, in its order."""
        instances: dict[Path, list[Instance]] = {}
        for person, pose in zip(subset.people, poses, strict=True):
            instances.setdefault(person.image, []).append(pose)
        joints, scores = np.stack([pose.joints for pose in poses]), np.stack([pose.scores for pose in poses])
        return cls(name, joints, scored, scores, instances)

    def truth(self, subset: Subset) -> Array:
        """The labels (N, L, 2), less the joints that are not scored."""
        return np.where(self.scored[:, None], subset.truth, np.nan)


class JointOrder:
    """Takes poses from a model's or a file's joints to the labels', by name. `source` is for the error."""

    def __init__(self, names: Sequence[str], subset: Subset, source: object) -> None:
        wanted = subset.skeleton.joints
        self._names, self._matches = names, match_joints(wanted, names)
        require(
            self._matches,
            f"{source}: none of its joints ({', '.join(names)}) is among those of {subset.dataset.path} "
            f"({', '.join(wanted)}). Use a model of this subject, or rename joints with --skeleton.",
        )
        self.scored = np.isin(np.arange(len(wanted)), list(self._matches))
        require(
            np.isfinite(subset.truth[:, self.scored]).any(),
            f"{source}: none of its joints has a label in split `{subset.split}` of {subset.dataset.path}.",
        )

    def __call__(self, values: Array) -> Array:
        """Values (..., the source's joints, C) as (..., L, C). A joint with one that is not finite is NaN."""
        ordered = np.full((*values.shape[:-2], len(self.scored), values.shape[-1]), np.nan)
        ordered[..., list(self._matches), :] = values[..., list(self._matches.values()), :]
        return np.where(np.isfinite(ordered).all(axis=-1, keepdims=True), ordered, np.nan)

    def instance(self, keypoints: Mapping[str, Sequence[float]], score: float) -> Instance:
        """From each joint's x, y and score, by name, as `dscnn predict` writes them. NaN ranks last."""
        values = np.array([keypoints.get(name, [np.nan] * 3) for name in self._names], np.float64)
        return Instance(self(values[:, :2]), self(values[:, 2:])[:, 0], float(np.nan_to_num(score)))


def _nearest(poses: Sequence[Instance], person: Person, scored: Array) -> Instance:
    """The pose with the least mean error.

    No error counts for more than the person's size, so that one stray joint does not decide.
    """
    size = sizes(bounds(person.joints) if person.box is None else person.box).max() or np.inf
    errors = distances(np.stack([pose.joints for pose in poses]), person.joints)[:, scored]
    return poses[int(np.nansum(np.minimum(errors, size), axis=1).argmin())]


def _lies_on(pose: Instance, person: Person) -> bool:
    """Whether at least half of the joints that the person has labels for were put in their box."""
    if person.box is None:
        return True
    shared = pose.joints[labelled(person.joints) & labelled(pose.joints)]
    within = inside(to_patch_frame(shared, grown(person.box, _BOX_MARGIN)))
    return bool(len(shared) and within.mean() >= 0.5)
