"""Top-down pose estimation: a scored pose for each box, and NMS among the poses."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from dscnn_tf.geometry import FILL, Array, Image, body_patch, grown, nms, sizes, squared, whole_image
from dscnn_tf.media.crops import cut_out
from dscnn_tf.media.drawing import VISIBLE
from dscnn_tf.skeleton import Skeleton, oks_sigmas

if TYPE_CHECKING:
    from dscnn_tf.prediction.models import PoseModel

_JOINT_SPAN = 0.9  # The share of a person's tight box that their joints span: feet and hands reach further.
_MARGIN = 0.05  # Around a tight box, which gives about the margin that training leaves around the joints.
_BEST_SHARE = 0.5  # A pose is scored on this share of its joints, so that half of a person can score well.
_BODY_SHARE = 0.53  # The share of a tight box that a person covers, which OKS takes as their area.
_SAME_POSE = 0.7  # The OKS above which two poses are of one person.


@dataclass(frozen=True, eq=False)
class Candidate:
    """A pose with all of the model's joints, before NMS, tracking and the choice of joints."""

    joints: Array  # (L, 2)
    scores: Array  # (L,)
    places: Array  # (L, V, 2): where the fusion's votes put each joint,
    likelihoods: Array  # (L, V): and how likely each vote is.
    box: Array  # (4,)
    confidence: float = 1.0  # The detector's.

    @property
    def visible(self) -> Array:
        return self.scores >= VISIBLE

    @property
    def score(self) -> float:
        """The root of the detector's confidence, times the mean score of the best joints."""
        best = np.sort(self.scores)[-math.ceil(_BEST_SHARE * len(self.scores)) :]
        return math.sqrt(self.confidence) * float(best.mean())


def _candidate(joints: Array, scores: Array, box: Array, confidence: float = 1.0) -> Candidate:
    return Candidate(joints, scores, joints[:, None], scores[:, None], box, confidence)


def in_patches(model: "PoseModel", image: Image, patches: Array) -> list[Candidate]:
    """A pose in each body patch (N, 4)."""
    if not len(patches):
        return []
    return [_candidate(*each) for each in zip(*model(image, patches), patches, strict=True)]


def in_whole_image(model: "PoseModel", image: Image) -> Candidate:
    """The pose of an image's one subject."""
    patches = whole_image(image)[None]
    for _ in range(model.info.refinements):
        patches = body_patch(model(image, patches)[0])
    (joints,), (scores,) = model(image, patches)
    return _candidate(joints, scores, whole_image(image))


def in_detections(
    model: "PoseModel", image: Image, boxes: Array, confidences: Array, margin: float = _MARGIN
) -> list[Candidate]:
    """A pose in each tight box (N, 4)."""
    found = []
    for box, patch, confidence in zip(boxes, squared(boxes, _JOINT_SPAN / FILL), confidences, strict=True):
        view, low = cut_out(image, grown(box, margin) if model.info.framing == "person" else patch)
        pixels, corner = np.ascontiguousarray(view), low.astype(np.float32)
        (joints,), (scores,) = model(pixels, patch[None] - np.tile(corner, 2))
        found.append(_candidate(joints + corner, scores, box, float(confidence)))
    return found


def pairwise_oks(candidates: list[Candidate], skeleton: Skeleton) -> Array:
    """Object keypoint similarity (N, N), over the joints in view in whichever pose shows fewer.

    A pose of part of a person is thus like the pose of the whole. Distances are measured against the smaller
    box, so that a child is not taken for the adult behind them.
    """
    joints, visible, boxes = (
        np.array([getattr(each, name) for each in candidates]) for name in ("joints", "visible", "box")
    )
    areas, counts = _BODY_SHARE * sizes(boxes).prod(axis=-1), visible.sum(axis=-1)
    variances = np.minimum.outer(areas, areas)[..., None] * (2 * oks_sigmas(skeleton)) ** 2
    each = np.exp(-((joints[:, None] - joints) ** 2).sum(axis=-1) / (2 * variances))
    return (each * (visible[:, None] & visible)).sum(axis=-1) / np.minimum.outer(counts, counts).clip(1)


def pose_nms(candidates: list[Candidate], skeleton: Skeleton, ranks: Array | None = None) -> list[int]:
    """The poses that have a joint in view and repeat no better one, best first by `ranks` or by score."""
    order = [0] if candidates else []
    if len(candidates) > 1:
        ranks = np.array([each.score for each in candidates]) if ranks is None else ranks
        order = nms(pairwise_oks(candidates, skeleton), ranks, _SAME_POSE)
    return [index for index in order if candidates[index].visible.any()]
