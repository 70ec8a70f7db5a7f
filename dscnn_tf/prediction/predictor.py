"""From an image, or a video, to its poses."""

import os
from collections.abc import Iterator
from typing import Any

from numpy.typing import ArrayLike

from dscnn_tf.errors import require
from dscnn_tf.geometry import Array, Image
from dscnn_tf.media.photo import Photo
from dscnn_tf.names import find_joints
from dscnn_tf.prediction.candidates import Candidate, in_detections, in_patches, in_whole_image, pose_nms
from dscnn_tf.prediction.detection.base import Detector
from dscnn_tf.prediction.detection.detector import DetectorLike, as_detector
from dscnn_tf.prediction.estimator import Estimator
from dscnn_tf.prediction.inputs import ImageLike, as_photo, as_pixels, checked_boxes, checked_detections
from dscnn_tf.prediction.pose import Pose
from dscnn_tf.prediction.results import Result
from dscnn_tf.prediction.stream import FrameBoxes, Frames, stream
from dscnn_tf.prediction.tracking.tracker import TrackSettings
from dscnn_tf.skeleton import COCO, LSP, Skeleton

JOINT_SETS = {"all": None, "coco": COCO, "lsp": LSP}


class Predictor:
    """Finds poses in images and videos. Several threads may share one.

    It takes the arguments of `load`, but has no detector unless it is given one.
    """

    def __init__(
        self,
        model: Estimator | str | os.PathLike[str] | None = None,
        detector: DetectorLike = None,
        min_score: float | None = None,
        joints: str = "all",
    ) -> None:
        require(joints in JOINT_SETS, f"--joints={joints}: must be one of {', '.join(JOINT_SETS)}.")
        if model is None or isinstance(model, str | os.PathLike):
            model = Estimator.load(model)
        self.model, self.detector = model, as_detector(detector, model)
        least, usual = (self.detector.least_score, self.detector.min_score) if self.detector else (0, 0)
        self.min_score = usual if min_score is None else min_score
        require(least <= self.min_score <= 1, f"--min_score={min_score}: must be from {least} to 1.")
        self.skeleton: Skeleton = JOINT_SETS[joints] or model.spec.skeleton
        offered = model.spec.skeleton.joints
        self._chosen = list(find_joints(self.skeleton.joints, offered))
        require(
            self._chosen, f"--joints={joints}: the model lacks some of them. It has {', '.join(offered)}."
        )

    @classmethod
    def load(
        cls,
        model: str | os.PathLike[str] | None = None,
        detector: DetectorLike = "auto",
        min_score: float | None = None,
        joints: str = "all",
    ) -> Predictor:
        """Loads a pose model and its detector. DETR is loaded only when it is first needed.

        Args:
            model: "int8", "savedmodel" or an exported folder; None for the default model.
            detector: "auto" for the model's own, or for people the shipped one; "detr"; a folder with an
                exported detector or DETR's weights; "none" (or None) to take each whole image as one subject;
                or any callable from RGB pixels to tight boxes, or to boxes and confidences.
            min_score: The least confidence at which a detection counts, instead of the detector's own.
            joints: The joints to report: "all" of the model's, or those of "coco" or "lsp" in that order.
        """
        return cls(model, detector, min_score, joints)

    @property
    def framing(self) -> str:
        """Either "person", for people, or "frame", for any other subject."""
        return self.model.spec.framing

    @property
    def needs_one_core(self) -> bool:
        """Whether several photos are best worked on at once. Float networks fill the processor with one."""
        return self.model.needs_one_core and (self.detector is None or self.detector.needs_one_core)

    def __call__(
        self,
        image: ImageLike,
        boxes: ArrayLike | None = None,
        *,
        detections: ArrayLike | None = None,
        bgr: bool = False,
    ) -> list[Pose]:
        """The poses in an image, the best first; or one pose for each box that is given, in their order.

        Args:
            image: A path, a file's bytes, a PIL image, or uint8 pixels (height, width, 3).
            boxes: Body patches (N, 4), which are used as they are.
            detections: Tight boxes (N, 4), as a detector gives them. A fifth column is their confidence.
            bgr: Whether the pixels are in OpenCV's order of channels.
        """
        if self.detector and boxes is None and detections is None and (photo := as_photo(image)):
            return list(map(self.pose, self._in_photo(photo, self.detector)))
        return list(map(self.pose, self.candidates(as_pixels(image, bgr), boxes, detections)))

    def stream(
        self,
        source: Frames,
        *,
        bgr: bool = False,
        fps: float | None = None,
        boxes: FrameBoxes = None,
        detections: FrameBoxes = None,
        **settings: Any,
    ) -> Iterator[Result]:
        """Follows the people in a video, and yields a result for each frame as soon as it is read.

        Args:
            source: A video's path, or any iterable of images or of (image, time in seconds) pairs.
            bgr: Whether the frames that are given, and each `result.image`, are in OpenCV's order.
            fps: The rate of images that come without times. By default a list's images are 1/30 s apart, and
                those of an iterator, such as a camera, are timed as they arrive.
            boxes: Body patches (N, 4) for every frame, each of which is one track throughout; or a mapping
                from a frame's number to its own patches, in which a frame that is left out shows nobody.
            detections: The same, for tight boxes.
            **settings: The fields of `TrackSettings`, such as `smooth=True`.
        """
        known = vars(TrackSettings())
        for name in settings:
            require(name in known, f"{name}=: is no setting of a stream. They are {', '.join(known)}.")
        return stream(self, source, TrackSettings(**settings), bgr, fps, boxes, detections)

    def candidates(
        self, image: Image, boxes: ArrayLike | None, detections: ArrayLike | None
    ) -> list[Candidate]:
        """What a call finds, with all of the model's joints."""
        require(boxes is None or detections is None, "pass boxes or detections, not both.")
        if boxes is not None:
            return in_patches(self.model, image, checked_boxes(boxes))
        if detections is not None:
            return in_detections(self.model, image, *checked_detections(detections))
        if self.detector is None:
            return [in_whole_image(self.model, image)]
        return self._believed(image, self.detector, *self.detector.confident(image, self.min_score))

    def _in_photo(self, photo: Photo, detector: Detector) -> list[Candidate]:
        """A large JPEG is decoded in full only if someone would not fill the model's crop without that."""
        image, factor = photo.preview(detector.enough_side)
        boxes, confidences = detector.confident(image, self.min_score)
        if factor > 1 and not self.model.fills_crop(boxes).all():
            image, boxes, factor = photo.pixels(), boxes * factor, 1
        return [each.enlarged(factor) for each in self._believed(image, detector, boxes, confidences)]

    def _believed(
        self, image: Image, detector: Detector, boxes: Array, confidences: Array
    ) -> list[Candidate]:
        """The distinct poses in a detector's boxes that are good enough to be of a subject."""
        large = detector.large_enough(boxes)
        found = in_detections(self.model, image, boxes[large], confidences[large])
        found = [each for each in found if each.score >= detector.min_pose_score]
        return [found[index] for index in pose_nms(found, self.model.spec.skeleton)]

    def pose(self, found: Candidate, track: int | None = None) -> Pose:
        """A candidate as it is reported, with the chosen joints."""
        joints, scores = found.joints[self._chosen], found.scores[self._chosen]
        return Pose(joints, scores, found.box.copy(), found.score, self.skeleton, track)
