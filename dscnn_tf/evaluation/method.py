"""One method's poses for the people of a subset, in the labels' joint order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dscnn_tf.errors import require
from dscnn_tf.evaluation.subset import Subset
from dscnn_tf.geometry import Array, bounds, sizes
from dscnn_tf.metrics.pck import distances
from dscnn_tf.names import match_joints

Found = tuple[Array, float]  # A pose's joints, (L, 2), and its score.


@dataclass(frozen=True)
class Method:
    name: str
    joints: Array  # (N, L, 2); NaN where nothing was predicted.
    scored: Array  # (L,) bool: the labels' joints that the method knows.
    found: Mapping[Path, Sequence[Found]] | None = None  # Every pose in each photo, if it gives scores.

    def truth(self, subset: Subset) -> Array:
        """The labels (N, L, 2), less the joints that the method does not know."""
        return np.where(self.scored[:, None], subset.truth, np.nan)


class JointOrder:
    """Takes poses from a method's joints to the labels', by name. `source` is for the error."""

    def __init__(self, names: Sequence[str], subset: Subset, source: object) -> None:
        wanted = subset.skeleton.joints
        self._matches = match_joints(wanted, names)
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

    def __call__(self, joints: Array) -> Array:
        """Poses (..., the method's joints, 2) as (..., L, 2), with NaN for what is not finite."""
        ordered = np.full((*joints.shape[:-2], len(self.scored), 2), np.nan)
        ordered[..., list(self._matches), :] = joints[..., list(self._matches.values()), :]
        return np.where(np.isfinite(ordered).all(axis=-1, keepdims=True), ordered, np.nan)


def best_matches(subset: Subset, scored: Array, found: Mapping[Path, Sequence[Found]]) -> Array:
    """For each person, the pose in their photo with the least mean error, (N, L, 2); NaN if it has none.

    No error counts for more than the person's size, so that one stray joint does not decide.
    """
    matches = np.full_like(subset.truth, np.nan)
    for row, person in enumerate(subset.people):
        if poses := [joints for joints, _ in found.get(person.image, [])]:
            size = sizes(bounds(person.joints) if person.box is None else person.box).max() or np.inf
            errors = np.minimum(distances(np.stack(poses), person.joints)[:, scored], size)
            matches[row] = poses[np.nansum(errors, axis=1).argmin()]
    return matches
