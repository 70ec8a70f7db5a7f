"""What is reported for one photo or frame: an object for JSON, and a picture."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from dscnn_tf.errors import require
from dscnn_tf.geometry import Image
from dscnn_tf.media.drawing import paint_label, paint_pose
from dscnn_tf.prediction.inputs import ImageLike, as_pixels, swap_red_and_blue
from dscnn_tf.prediction.pose import Pose
from dscnn_tf.skeleton import Skeleton


@dataclass(frozen=True, eq=False)
class Result:
    """The poses in one photo, or in one frame of a video."""

    source: str
    skeleton: Skeleton = field(repr=False)
    poses: list[Pose]
    frame: int | None = None  # From 0.
    time: float | None = None  # In seconds.
    image: Image | None = field(default=None, repr=False)

    def to_dict(self, angles: bool = False) -> dict[str, Any]:
        """What a line of `dscnn predict` holds, with or without `--angles`."""
        return {
            "source": self.source,
            **({} if self.frame is None else {"frame": self.frame}),
            **({} if self.time is None else {"time": round(self.time, 6)}),
            "people": [pose.to_dict(angles) for pose in self.poses],
        }


def draw(image: ImageLike, poses: Iterable[Pose] | Pose, bgr: bool = False) -> Image:
    """A copy of an image with poses drawn on it: the left side in orange, the right in blue.

    Args:
        image: A path, a file's bytes, a PIL image or an array.
        poses: What a predictor gave for it. A pose from a video also gets its track's number.
        bgr: Whether an array that is given, and the one returned, are in OpenCV's order of channels.

    Returns:
        The picture, as uint8 (height, width, 3).
    """
    canvas = as_pixels(image, bgr).copy()
    for pose in [poses] if isinstance(poses, Pose) else poses:
        require(isinstance(pose, Pose), f"poses: must be a predictor's poses, not {type(pose).__name__}.")
        paint_pose(canvas, pose.skeleton, pose.joints, pose.scores)
        if pose.track is not None:
            paint_label(canvas, str(pose.track), pose.box)
    return swap_red_and_blue(canvas) if bgr else canvas
