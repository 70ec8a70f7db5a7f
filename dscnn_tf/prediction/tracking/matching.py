"""Pairing a frame's detections with the tracks, by distance and colours."""

import lap
import numpy as np

from dscnn_tf.geometry import Array, Image
from dscnn_tf.prediction.tracking.appearance import colours
from dscnn_tf.prediction.tracking.track import Track

_COLOUR_WEIGHT = 1.5  # What a complete change of colours counts for, in body lengths of distance.
_NO_MATCH = 1.2  # The distance, so counted, from which a detection is of someone else.


def match(
    tracks: list[Track], image: Image, boxes: Array, time: float, gated: bool
) -> list[tuple[int, Track]]:
    """The pairs of a box's index and a track with the least total mismatch; if `gated`, only close ones."""
    if not (tracks and len(boxes)):
        return []
    looks = [(box, colours(image, box)) for box in boxes]
    mismatches = np.array([[track.mismatch(box, look, time) for track in tracks] for box, look in looks])
    limit = _NO_MATCH if gated else np.inf
    costs = np.minimum(mismatches @ [1, _COLOUR_WEIGHT], limit)
    _, columns, _ = lap.lapjv(costs, extend_cost=True)
    pairs = [(row, column) for row, column in enumerate(columns) if column >= 0]
    return [(row, tracks[column]) for row, column in pairs if costs[row, column] < limit]
