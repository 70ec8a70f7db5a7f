"""One subject's pose."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from dscnn_tf.geometry import Array
from dscnn_tf.media.drawing import VISIBLE
from dscnn_tf.prediction.angles import angle, angle_joints
from dscnn_tf.skeleton import Skeleton


class Joint(NamedTuple):
    x: float
    y: float
    score: float


@dataclass(frozen=True, eq=False)
class Pose:
    """A subject's joints, in pixels. `pose["left_wrist"]` gives one of them as (x, y, score)."""

    joints: Array  # (L, 2), in the skeleton's order.
    scores: Array  # (L,), from 0 to 1.
    box: Array  # (4,)
    score: float  # From 0 to 1. It ranks whole poses.
    skeleton: Skeleton = field(repr=False)
    track: int | None = None  # In a video, the same number for the same subject.

    def __getitem__(self, name: str) -> Joint:
        if name not in self:
            raise KeyError(f"{name!r} is not one of this pose's joints: {', '.join(self.skeleton.joints)}")
        index = self.skeleton.joints.index(name)
        x, y = self.joints[index].tolist()
        return Joint(x, y, float(self.scores[index]))

    def __contains__(self, name: str) -> bool:
        return name in self.skeleton.joints

    @property
    def visible(self) -> Array:
        """Which joints are in view, (L,): those that score 0.3 or more."""
        return self.scores >= VISIBLE

    def angles(self) -> dict[str, float | None]:
        """The angle at each elbow, shoulder, hip and knee, such as "left_knee", in degrees from 0 to 180.

        A straight limb has 180. An angle is None when one of its three joints is out of view.
        """
        visible = self.visible
        return {
            name: angle(self.joints[list(chain)]) if visible[list(chain)].all() else None
            for name, chain in angle_joints(self.skeleton).items()
        }

    def to_dict(self, angles: bool = False) -> dict[str, Any]:
        """The pose in plain, rounded numbers, as `dscnn predict` writes a person."""
        rows = zip(self.skeleton.joints, _rounded(self.joints, 2), _rounded(self.scores, 3), strict=True)
        person = {
            "box": _rounded(self.box, 2),
            "score": round(self.score, 3),
            **({} if self.track is None else {"track": self.track}),
            "joints": {name: [*point, score] for name, point, score in rows},
        }
        if angles:
            person["angles"] = {name: value and round(value, 1) for name, value in self.angles().items()}
        return person


def _rounded(values: Array, places: int) -> Any:
    return np.round(values.astype(np.float64), places).tolist()
