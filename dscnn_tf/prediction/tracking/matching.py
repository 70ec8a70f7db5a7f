"""Pairing a frame's detections with the tracks: by IoU, or by distance and colours."""

import lap
import numpy as np

from dscnn_tf.geometry import Array, Image, centres, pairwise_iou, sizes, tight_box
from dscnn_tf.prediction.candidates import Candidate
from dscnn_tf.prediction.tracking.appearance import colours
from dscnn_tf.prediction.tracking.track import Track

# Mismatches are in body lengths of distance.
NEAR = 0.7  # Up to this one, a detection is taken for a track's subject,
FAR = 1.2  # and up to this one, a newcomer is taken for a subject who was lost.
_ASTRAY = 0.3  # A pose that fits another track better than its own by this much is the other's.
_COLOUR_WEIGHT = 1.5  # What a complete change of colours counts for.
_SAME_BOX = 0.6  # The IoU above which a detection is of the pose that a track already has.
_UNSURE = 0.5  # The factor by which an unsure detection's lead over that IoU counts less.


def overlap(tracks: list[Track], boxes: Array, sure: Array) -> dict[int, Track]:
    """The track on which each box (N, 4) lies, by the box's index. A newcomer needs one that is `sure`."""
    if not (tracks and len(boxes)):
        return {}
    leads = pairwise_iou(boxes, np.array([track.pose.box for track in tracks])) - _SAME_BOX
    weights = np.where(sure[:, None], 1, [_UNSURE * (track.number > 0) for track in tracks])
    return {row: tracks[column] for row, column in _cheapest(-leads * weights, 0)}


def match(
    tracks: list[Track], image: Image, boxes: dict[int, Array], time: float, limit: float
) -> dict[int, Track]:
    """A track for each box's key, with the least total mismatch, and none that reaches `limit`."""
    if not (tracks and boxes):
        return {}
    keys, costs = list(boxes), mismatches(tracks, image, list(boxes.values()), time)
    return {keys[row]: tracks[column] for row, column in _cheapest(costs, limit)}


def strays(poses: dict[Track, Candidate], tracks: list[Track], image: Image, time: float) -> list[Track]:
    """The tracks whose new poses have leapt to where another of `tracks` was expected."""

    def astray(track: Track, box: Array) -> bool:
        expected = track.expected(time)
        if np.linalg.norm(centres(box) - centres(expected)) < _ASTRAY * sizes(expected).max():
            return False
        (costs,) = mismatches(tracks, image, [box], time)
        return bool(costs.min() + _ASTRAY < costs[tracks.index(track)])

    return [track for track, pose in poses.items() if len(tracks) > 1 and astray(track, pose_box(pose))]


def pose_box(pose: Candidate) -> Array:
    """The tight box of the joints in view, wherever they were sought."""
    return tight_box(pose.joints[pose.visible]) if pose.visible.any() else pose.box


def mismatches(tracks: list[Track], image: Image, boxes: list[Array], time: float) -> Array:
    """How unlike each box is to each track's subject, (boxes, tracks)."""
    looks = [(box, colours(image, box)) for box in boxes]
    each = np.array([[track.mismatch(box, look, time) for track in tracks] for box, look in looks])
    return each @ [1, _COLOUR_WEIGHT]


def _cheapest(costs: Array, limit: float) -> list[tuple[int, int]]:
    """The rows and columns of the assignment with the least total cost, less the pairs that reach `limit`."""
    _, columns, _ = lap.lapjv(np.minimum(costs, limit, dtype=np.float64), extend_cost=True)
    return [(row, column) for row, column in enumerate(columns) if column >= 0 and costs[row, column] < limit]
