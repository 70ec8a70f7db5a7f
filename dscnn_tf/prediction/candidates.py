"""Top-down pose estimation: a scored pose for each box, and NMS among the poses."""

import math
from dataclasses import dataclass

import numpy as np

from dscnn_tf.geometry import Array, Image, body_patch, nms, sizes, whole_image
from dscnn_tf.media.drawing import VISIBLE
from dscnn_tf.prediction.estimator import Estimate, Estimator
from dscnn_tf.skeleton import Skeleton, oks_sigmas
from dscnn_tf.spec import MASK_MARGIN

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

    @classmethod
    def of(cls, estimate: Estimate, box: Array, confidence: float = 1.0) -> "Candidate":
        votes = estimate.votes
        return cls(estimate.joints, estimate.scores, votes.places, votes.likelihoods, box, float(confidence))

    @property
    def visible(self) -> Array:
        return self.scores >= VISIBLE

    @property
    def score(self) -> float:
        """The root of the detector's confidence, times the mean score of the best joints."""
        best = np.sort(self.scores)[-math.ceil(_BEST_SHARE * len(self.scores)) :]
        return math.sqrt(self.confidence) * float(best.mean())


def in_patches(model: Estimator, image: Image, patches: Array) -> list[Candidate]:
    """A pose in each body patch (N, 4)."""
    return [Candidate.of(*each) for each in zip(model(image, patches), patches, strict=True)]


def in_whole_image(model: Estimator, image: Image) -> Candidate:
    """The pose of an image's one subject."""
    (estimate,) = model(image, whole_image(image)[None])
    for _ in range(model.spec.refinements):
        (estimate,) = model(image, body_patch(estimate.joints[None], model.spec.aspect))
    return Candidate.of(estimate, whole_image(image))


def in_detections(
    model: Estimator, image: Image, boxes: Array, confidences: Array, margin: float = MASK_MARGIN
) -> list[Candidate]:
    """A pose in each tight box (N, 4). `margin` is that of `Estimator.detected`."""
    estimates = model.detected(image, boxes, margin)
    return [Candidate.of(*each) for each in zip(estimates, boxes, confidences, strict=True)]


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
