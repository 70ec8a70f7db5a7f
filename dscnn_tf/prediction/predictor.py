"""From an image to its poses."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from dscnn_tf.errors import InputError, require
from dscnn_tf.geometry import FILL, Array, Image, body_patch, grown, sizes, squared, whole_image
from dscnn_tf.media.crops import cut_out
from dscnn_tf.media.images import read_image
from dscnn_tf.prediction.detection.detector import DEFAULT, LEAST_SCORE, MIN_SCORE, Detector, LazyDetr
from dscnn_tf.prediction.pose import Pose
from dscnn_tf.skeleton import Skeleton

if TYPE_CHECKING:
    from dscnn_tf.prediction.models import PoseModel

_JOINT_SPAN = 0.9  # The share of a person's tight box that their joints span: feet and hands reach further.
_MARGIN = 0.05  # Around a tight box, which gives about the margin that training leaves around the joints.
_FARTHEST = 1e6  # No coordinate of a box, in pixels, goes beyond it.


class Predictor:
    """Finds poses in images. Several threads may share one."""

    def __init__(
        self, model: "PoseModel", detector: Detector | None = None, min_score: float = MIN_SCORE
    ) -> None:
        require(LEAST_SCORE <= min_score <= 1, f"--min_score={min_score}: must be from {LEAST_SCORE} to 1.")
        self.model = model
        self.min_score = min_score
        self.detector = detector if model.info.framing == "person" else None

    @classmethod
    def load(
        cls,
        model: str | Path | None = None,
        detector: str | Path | None = "auto",
        min_score: float = MIN_SCORE,
    ) -> "Predictor":
        """Loads a pose model now, and the detector when it is first needed.

        Args:
            model: An exported folder, "int8", or None for the shipped model.
            detector: "auto", DETR's weights as a hub repository or a folder, or "none" (or None) to take each
                whole image as one person.
            min_score: The detector's least confidence in a person.
        """
        from dscnn_tf.prediction.models import load_model

        source = DEFAULT if detector == "auto" else str(detector)
        return cls(load_model(model), None if detector in (None, "none") else LazyDetr(source), min_score)

    @property
    def skeleton(self) -> Skeleton:
        return self.model.info.skeleton

    @property
    def framing(self) -> str:
        """Either "person", for subjects that the detector finds, or "frame", for one in each whole image."""
        return self.model.info.framing

    def __call__(self, image: str | os.PathLike[str] | Image, boxes: ArrayLike | None = None) -> list[Pose]:
        """The poses in a photo's file or in RGB pixels: one for each of `boxes` (N, 4), if given."""
        patches = None if boxes is None else checked_boxes(boxes)
        pixels = read_image(Path(image)) if isinstance(image, str | os.PathLike) else _checked_pixels(image)
        if patches is not None:
            return self._poses(pixels, patches, patches)
        if self.detector is not None:
            found, confidences = self.detector(pixels)
            sure = confidences >= self.min_score
            return self.detected(pixels, found[sure], confidences[sure])
        patches = whole = whole_image(pixels)[None]
        for _ in range(self.model.info.refinements):
            patches = body_patch(self.model(pixels, patches)[0])
        return self._poses(pixels, patches, whole)

    def detected(self, image: Image, boxes: Array, confidences: Array, margin: float = _MARGIN) -> list[Pose]:
        """The poses of people whose tight boxes (N, 4) are known, as a detector gives them.

        A standing person fills little of a square patch, and a neighbour in the rest would draw joints away.
        So the model sees padding from `margin` beyond each box, as a share of its long side.
        """
        poses = []
        patches = squared(boxes, _JOINT_SPAN / FILL)
        for box, patch, confidence in zip(boxes, patches, confidences, strict=True):
            view, low = cut_out(image, grown(box, margin) if self.framing == "person" else patch)
            pixels, corner = np.ascontiguousarray(view), low.astype(np.float32)
            (joints,), (scores,) = self.model(pixels, patch[None] - np.tile(corner, 2))
            poses.append(Pose(joints + corner, scores, box, float(confidence)))
        return poses

    def _poses(self, image: Image, patches: Array, boxes: Array) -> list[Pose]:
        if not len(patches):
            return []
        joints, scores = self.model(image, patches)
        return [Pose(joints[n], scores[n], boxes[n], float(scores[n].mean())) for n in range(len(boxes))]


def checked_boxes(boxes: ArrayLike, name: str = "boxes") -> Array:
    """A user's boxes as (N, 4). `name` is for the error."""
    form = f"{name}: must be a list of boxes, each four numbers [x0, y0, x1, y1]."
    try:
        array = np.asarray(boxes, np.float64)
    except (ValueError, TypeError, OverflowError):
        raise InputError(form) from None
    require(array.shape == (0,) or (array.ndim == 2 and array.shape[1] == 4), form)
    for box in (array := array.reshape(-1, 4)):
        require(
            (np.abs(box) <= _FARTHEST).all() and (sizes(box.astype(np.float32)) > 0).all(),
            f"{name}: {box.tolist()} is not a box [x0, y0, x1, y1] in pixels, with x0 < x1 and y0 < y1.",
        )
    return array.astype(np.float32)


def parse_boxes(texts: list[str], name: str) -> Array:
    """`checked_boxes`, of boxes each written as "x0,y0,x1,y1"."""
    return checked_boxes([text.split(",") for text in texts], f"{name}={' '.join(texts)}")


def _checked_pixels(image: ArrayLike) -> Image:
    pixels = np.asarray(image)
    require(
        pixels.dtype == np.uint8 and pixels.ndim == 3 and pixels.shape[2] == 3 and pixels.size,
        f"image: must be a path or RGB uint8 pixels (height, width, 3), not {pixels.dtype} {pixels.shape}.",
    )
    return np.ascontiguousarray(pixels)
