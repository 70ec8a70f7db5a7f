"""From a video's frames to poses with track numbers."""

import dataclasses
import itertools
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from dscnn_tf.geometry import Array, Image, bounds, sizes
from dscnn_tf.prediction.detection.detector import Detector
from dscnn_tf.prediction.pose import Pose
from dscnn_tf.prediction.predictor import Predictor
from dscnn_tf.prediction.tracking.appearance import Scene, colours
from dscnn_tf.prediction.tracking.smoothing import Smoother
from dscnn_tf.prediction.tracking.track import Track
from dscnn_tf.settings import Settings, setting

_STILL = 8  # The detector's interval is this many times longer while nothing changes.
_LEEWAY = 0.15  # How far beyond their expected box, in body lengths, a person is sought in the next frame.
_COLOUR_WEIGHT = 1.5  # What a complete change of colours counts for, in body lengths of distance.
_NO_MATCH = 1.2  # The distance, so counted, from which a detection is of someone else.
_SAME_POSE = 0.05  # The median distance between joints, in body lengths, of two poses of one person.


@dataclass(frozen=True)
class TrackSettings(Settings):
    detect_every: float = setting(
        0.6,
        "Seconds of video between runs of the detector while the scene changes; 0 for every frame.",
        low=0,
    )
    quick_detector: bool = setting(
        True, "Detect people in video at 480 px, not 800: faster, but misses small ones."
    )
    forget_after: float = setting(1.5, "Seconds for which a person out of sight keeps their track.", low=0)
    smooth: bool = setting(False, "Smooth each track's joints over time.")


class Tracker:
    """Follows the people of one video. Call it on each frame in turn.

    With `boxes`, or a predictor without a detector, each box or the whole frame is one track throughout.
    """

    def __init__(
        self, predictor: Predictor, settings: TrackSettings | None = None, boxes: ArrayLike | None = None
    ) -> None:
        self._predictor, self._settings, self._boxes = predictor, settings or TrackSettings(), boxes
        self._tracks: list[Track] = []
        self._numbers = itertools.count(1)
        self._smoothers: dict[int | None, Smoother] = {}
        self._scene: Scene | None = None  # At the detector's last run.
        self._detected = -math.inf

    def __call__(self, image: Image, time: float) -> list[Pose]:
        """The poses in the RGB frame shown at `time` seconds, in the order of their tracks."""
        detector = self._predictor.detector
        if detector is None or self._boxes is not None:
            found = self._predictor(image, self._boxes)
            poses = [dataclasses.replace(pose, track=number) for number, pose in enumerate(found, 1)]
        else:
            if self._due(image, time):
                self._detect(detector, image, time)
            else:
                self._follow(image, time)
            poses = [track.pose for track in self._tracks if not track.lost]
        return self._smoothed(poses, time) if self._settings.smooth else poses

    def _due(self, image: Image, time: float) -> bool:
        waited = time - self._detected + 1e-6  # Frame times are rounded.
        if self._scene is None or waited >= _STILL * self._settings.detect_every:
            return True
        return waited >= self._settings.detect_every and (
            any(track.lost and track.seen >= self._detected for track in self._tracks)
            or self._scene.changed(image)
        )

    def _detect(self, detector: Detector, image: Image, time: float) -> None:
        """Gives each detection to its track. It takes a sure one to start a track, but not to keep one."""
        patience = self._settings.forget_after
        self._tracks = [
            track
            for track in self._tracks
            if track.seen >= self._detected or time - track.seen <= patience  # Each gets one more look.
        ]
        boxes, confidences = detector(image, self._settings.quick_detector)
        sure = confidences >= self._predictor.min_score
        owners = _match(self._tracks, image, boxes, np.flatnonzero(sure), time)
        left = [track for track in self._tracks if track not in owners.values()]
        owners |= _match(left, image, boxes, np.flatnonzero(~sure), time)
        for track in self._tracks:
            track.lost = True
        kept = [index for index in range(len(boxes)) if sure[index] or index in owners]
        poses = self._predictor.detected(image, boxes[kept], confidences[kept])
        for index, pose in zip(kept, poses, strict=True):
            if index in owners:
                owners[index].anchor(image, pose, time)
            else:
                self._tracks.append(Track(next(self._numbers), image, pose, time))
        self._scene, self._detected = Scene(image, [pose.box for pose in poses]), time

    def _follow(self, image: Image, time: float) -> None:
        tracks = [track for track in self._tracks if not track.lost]
        boxes = np.array([track.expected(time) for track in tracks], np.float32).reshape(-1, 4)
        confidences = np.array([track.pose.score for track in tracks])
        poses = self._predictor.detected(image, boxes, confidences, _LEEWAY)
        for track, pose in zip(tracks, poses, strict=True):
            track.follow(image, pose, time)
        for pair in itertools.combinations(tracks, 2):  # Where two people cross, both tracks may take one.
            first, second = (track.pose for track in pair)
            apart = np.median(np.linalg.norm(first.joints - second.joints, axis=-1))
            if not any(track.lost for track in pair) and apart < _SAME_POSE * sizes(first.box).max():
                look = colours(image, first.box)
                max(pair, key=lambda track: track.mismatch(first.box, look, time)[1]).lost = True

    def _smoothed(self, poses: list[Pose], time: float) -> list[Pose]:
        self._smoothers = {
            pose.track: self._smoothers.get(pose.track) or Smoother(pose.joints, time) for pose in poses
        }
        lengths = [max(float(sizes(bounds(pose.joints)).max()), 1.0) for pose in poses]
        return [
            dataclasses.replace(pose, joints=self._smoothers[pose.track](pose.joints, length, time))
            for pose, length in zip(poses, lengths, strict=True)
        ]


def _match(tracks: list[Track], image: Image, boxes: Array, among: Array, time: float) -> dict[int, Track]:
    """The track of each box, `among` these indices, that has one: the pairing of least total mismatch."""
    from scipy.optimize import linear_sum_assignment  # Slow to import, and photos never need it.

    costs = np.zeros((len(among), len(tracks)))
    for row, box in enumerate(boxes[among]):
        look = colours(image, box)
        for column, track in enumerate(tracks):
            distance, colour = track.mismatch(box, look, time)
            costs[row, column] = min(distance + _COLOUR_WEIGHT * colour, _NO_MATCH)
    pairs = zip(*linear_sum_assignment(costs), strict=True)
    return {int(among[row]): tracks[column] for row, column in pairs if costs[row, column] < _NO_MATCH}
