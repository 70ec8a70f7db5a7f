"""What a detector is."""

from pathlib import Path

from dscnn_tf.geometry import Array, Image, sizes


class Detector:
    """Finds the subjects in an image. Each kind has its own thresholds, as each has its own scale."""

    min_score = 0.0  # The confidence at which a detection counts, unless the user sets another.
    least_score = 0.0  # It reports nobody below this confidence.
    min_pose_score = 0.0  # A box whose pose scores less was a false one.
    least_area = 0  # A box of fewer pixels is too small to show a pose.
    folder: Path | None = None  # That of an exported one.
    interval = 0.1  # The seconds of video between its runs that its cost allows.
    enough_side = 0  # A photo may be reduced to this long side for it; 0 if it may not.
    needs_one_core = False  # Whether it runs well on several images at once.

    def __call__(self, image: Image, quick: bool = False) -> tuple[Array, Array]:
        """A tight box around each subject, (N, 4), and its confidence, (N,).

        `quick`, for video, lets a slow detector give up the smallest subjects for speed.
        """
        raise NotImplementedError

    def confident(self, image: Image, least: float, quick: bool = False) -> tuple[Array, Array]:
        """The detections with at least that confidence."""
        boxes, confidences = self(image, quick)
        return boxes[confidences >= least], confidences[confidences >= least]

    def large_enough(self, boxes: Array) -> Array:
        """Which boxes (N, 4) can show a pose."""
        return sizes(boxes).prod(axis=-1) >= self.least_area
