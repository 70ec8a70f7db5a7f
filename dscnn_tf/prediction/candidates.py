"""Top-down pose estimation: a scored pose for each box, and NMS among the poses."""

from dataclasses import dataclass, replace

import numpy as np

from dscnn_tf.geometry import Array, Image, body_patch, nms, whole_image
from dscnn_tf.media.drawing import VISIBLE
from dscnn_tf.prediction.estimator import Estimate, Estimator
from dscnn_tf.ranking import SAME_POSE, pairwise_oks, pose_scores
from dscnn_tf.skeleton import Skeleton
from dscnn_tf.spec import MASK_MARGIN


@dataclass(frozen=True, eq=False)
class Candidate:
    """A pose with all of the model's joints, before NMS, tracking and the choice of joints."""

    joints: Array  # (L, 2)
    scores: Array  # (L,)
    places: Array  # (L, V, 2): where the fusion's votes put each joint,
    likelihoods: Array  # (L, V): and how likely each vote is.
    box: Array  # (4,)
    confidence: float = 1.0  # The detector's.

    @classmethod
    def of(cls, estimate: Estimate, box: Array, confidence: float = 1.0) -> Candidate:
        votes = estimate.votes
        return cls(estimate.joints, estimate.scores, votes.places, votes.likelihoods, box, float(confidence))

    def enlarged(self, factor: int) -> Candidate:
        """In the pixels of an image that is so many times as large."""
        return replace(self, joints=self.joints * factor, places=self.places * factor, box=self.box * factor)

    @property
    def visible(self) -> Array:
        return self.scores >= VISIBLE

    @property
    def score(self) -> float:
        return float(pose_scores(self.scores, self.confidence))


def in_patches(model: Estimator, image: Image, patches: Array) -> list[Candidate]:
    """A pose in each body patch (N, 4)."""
    return [Candidate.of(*each) for each in zip(model(image, patches), patches, strict=True)]


def in_whole_image(model: Estimator, image: Image) -> Candidate:
    """The pose of an image's one subject."""
    (estimate,) = model(image, whole_image(image)[None])
    for _ in range(model.spec.refinements):
        (estimate,) = model(
            image, body_patch(estimate.joints[None], model.spec.aspect, model.spec.patch_scale)
        )
    return Candidate.of(estimate, whole_image(image))


def in_detections(
    model: Estimator, image: Image, boxes: Array, confidences: Array, margin: float = MASK_MARGIN
) -> list[Candidate]:
    """A pose in each tight box (N, 4). `margin` is that of `Estimator.detected`."""
    estimates = model.detected(image, boxes, margin)
    return [Candidate.of(*each) for each in zip(estimates, boxes, confidences, strict=True)]


def pose_nms(candidates: list[Candidate], skeleton: Skeleton, ranks: Array | None = None) -> list[int]:
    """The poses that have a joint in view and repeat no better one, best first by `ranks` or by score."""
    order = [index for index, each in enumerate(candidates) if each.visible.any()]
    if len(order) < 2:
        return order
    joints, visible, boxes, scores = (
        np.array([getattr(candidates[index], name) for index in order], np.float32)
        for name in ("joints", "visible", "box", "score")
    )
    similarity = pairwise_oks(joints, visible, boxes, skeleton)
    return [order[n] for n in nms(similarity, scores if ranks is None else ranks[order], SAME_POSE)]
