"""When the detector runs."""

import math

from dscnn_tf.geometry import Array, Image, pairwise_iou
from dscnn_tf.prediction.tracking.appearance import Scene
from dscnn_tf.prediction.tracking.track import Track

# Times are in seconds.
_URGENT = 0.25  # The share of the interval after which a newcomer is checked, or a lost subject sought,
_SEARCH = 0.3  # for this long.
_MOVING = 0.5  # The longest wait while someone moves,
_STILL = 5.0  # and while nothing does.
_ROUNDING = 1e-6  # Of frames' times.


class Schedule:
    """Spends the detector on the frames in which it may find something that following the poses does not."""

    def __init__(self, interval: float) -> None:
        self.interval = interval
        self._scene: Scene | None = None
        self._ran = -math.inf

    def due(self, image: Image, tracks: list[Track], time: float) -> bool:
        waited = time - self._ran + _ROUNDING
        if self._scene is None or not self.interval or waited >= max(_STILL, self.interval):
            return True
        if any(self._urgent(track, time) for track in tracks):
            return waited >= _URGENT * self.interval
        if waited < self.interval:
            return False
        moved = [track for track in tracks if track.moved > self._ran]
        return (
            bool(moved and waited >= _MOVING)
            or any(track.lost or track.reshaped or _touches(track, tracks) for track in moved)
            or self._scene.changed(image, _boxes(tracks))
        )

    def ran(self, image: Image, tracks: list[Track], time: float) -> None:
        self._ran = time
        self._scene = Scene(image, _boxes(tracks))

    def _urgent(self, track: Track, time: float) -> bool:
        if track.lost:
            return track.seen >= self._ran or (not track.at_edge and time - track.seen <= _SEARCH)
        return not track.number


def _boxes(tracks: list[Track]) -> list[Array]:
    return [track.pose.box for track in tracks if not track.lost]


def _touches(track: Track, tracks: list[Track]) -> bool:
    others = (box for box in _boxes(tracks) if box is not track.pose.box)
    return any(pairwise_iou(track.pose.box[None], box[None]).item() > 0 for box in others)
