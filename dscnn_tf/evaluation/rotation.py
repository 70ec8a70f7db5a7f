"""Quarter turns of a photo, anticlockwise, which lose no pixel."""

from dataclasses import dataclass, replace

import numpy as np

from dscnn_tf.geometry import Array, Image, bounds
from dscnn_tf.prediction.pose import Pose


@dataclass(frozen=True)
class Rotation:
    quarters: int
    height: int  # Of the photo before it is turned.
    width: int

    def inverse(self) -> Rotation:
        height, width = (self.width, self.height) if self.quarters % 2 else (self.height, self.width)
        return Rotation(-self.quarters % 4, height, width)

    def image(self, image: Image) -> Image:
        return np.ascontiguousarray(np.rot90(image, self.quarters))

    def points(self, points: Array) -> Array:
        """Where points (..., 2) of the photo lie once it is turned."""
        for width in (self.width, self.height, self.width)[: self.quarters]:
            points = np.stack([points[..., 1], width - points[..., 0]], axis=-1)
        return points

    def boxes(self, boxes: Array) -> Array:
        """The same for boxes (..., 4)."""
        return bounds(self.points(boxes.reshape(*boxes.shape[:-1], 2, 2)))

    def pose(self, pose: Pose) -> Pose:
        return replace(pose, joints=self.points(pose.joints), box=self.boxes(pose.box))
