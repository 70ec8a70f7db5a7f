"""What is reported for one photo or frame: an object for JSON, and a picture."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dscnn_tf.geometry import Array, Image
from dscnn_tf.media.drawing import paint_label, paint_pose
from dscnn_tf.prediction.pose import Pose
from dscnn_tf.skeleton import Skeleton


@dataclass(frozen=True)
class Result:
    source: str
    skeleton: Skeleton
    poses: list[Pose]
    frame: int | None = None

    def to_json(self) -> dict[str, Any]:
        frame = {} if self.frame is None else {"frame": self.frame}
        return {"source": self.source, **frame, "people": [self._person(pose) for pose in self.poses]}

    def drawn_on(self, image: Image) -> Image:
        """A copy of the image with each pose on it, and in a video its track's number."""
        canvas = image.copy()
        for pose in self.poses:
            paint_pose(canvas, self.skeleton, pose.joints, pose.scores)
            if pose.track is not None:
                paint_label(canvas, str(pose.track), pose.box)
        return canvas

    def _person(self, pose: Pose) -> dict[str, Any]:
        track = {} if pose.track is None else {"track": pose.track}
        rows = zip(self.skeleton.joints, _rounded(pose.joints, 2), _rounded(pose.scores, 3), strict=True)
        return {
            "box": _rounded(pose.box, 2),
            "score": round(pose.score, 3),
            **track,
            "joints": {name: [*point, score] for name, point, score in rows},
        }


def _rounded(values: Array, places: int) -> Any:
    return np.round(values.astype(np.float64), places).tolist()
