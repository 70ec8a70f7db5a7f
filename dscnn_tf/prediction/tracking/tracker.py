"""From a video's frames to poses with track numbers."""

import dataclasses
import itertools
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from dscnn_tf.errors import require
from dscnn_tf.geometry import Array, Image, bounds, sizes
from dscnn_tf.prediction.candidates import Candidate, in_detections, pose_nms
from dscnn_tf.prediction.detection.detector import Detector
from dscnn_tf.prediction.inputs import as_pixels
from dscnn_tf.prediction.pose import Pose
from dscnn_tf.prediction.tracking.appearance import Scene, colours
from dscnn_tf.prediction.tracking.smoothing import Smoother
from dscnn_tf.prediction.tracking.track import Track
from dscnn_tf.settings import Settings, setting

if TYPE_CHECKING:
    from dscnn_tf.prediction.predictor import Predictor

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
    """Follows the people of one video or camera. Call it on each frame in turn.

    Args:
        predictor: What finds the poses. Several trackers may share one.
        settings: How to track.
        boxes: Body patches (N, 4) for every frame. Each is one track throughout, as is the whole frame for a
            predictor without a detector.
        detections: The same, for tight boxes.
        first_track: The number that the first new track gets.
    """

    def __init__(
        self,
        predictor: "Predictor",
        settings: TrackSettings | None = None,
        boxes: ArrayLike | None = None,
        *,
        detections: ArrayLike | None = None,
        first_track: int = 1,
    ) -> None:
        self._predictor, self._settings = predictor, settings or TrackSettings()
        self._boxes, self._detections = boxes, detections
        self._tracks: list[Track] = []
        self._next = first_track
        self._smoothers: dict[int | None, Smoother] = {}
        self._scene: Scene | None = None  # At the detector's last run.
        self._detected = self._time = -math.inf

    def __call__(
        self,
        image: Image,
        time: float,
        *,
        boxes: ArrayLike | None = None,
        detections: ArrayLike | None = None,
    ) -> list[Pose]:
        """The poses in the RGB frame shown at `time` seconds, in the order of their tracks.

        This frame's own `boxes` or `detections` take the detector's place. Each gets one pose, in order.
        """
        require(
            self._time <= time < math.inf,
            f"time={time}: must be in seconds, and no earlier than the last frame's.",
        )
        predictor, image, self._time = self._predictor, as_pixels(image), time
        fixed = self._boxes is not None or self._detections is not None
        if boxes is not None or detections is not None:
            require(not fixed, "pass boxes or detections, not both.")
            found = predictor.candidates(image, boxes, detections)
            tracks = self._assign(found, np.ones(len(found), bool), image, time)
            poses = [predictor.pose(track.pose, track.number) for track in tracks]
        elif fixed or predictor.detector is None:
            found = predictor.candidates(image, self._boxes, self._detections)
            poses = [predictor.pose(each, number) for number, each in enumerate(found, 1)]
        else:
            if self._due(image, time):
                self._detect(predictor.detector, image, time)
            else:
                self._follow(image, time)
            poses = [predictor.pose(track.pose, track.number) for track in self._tracks if not track.lost]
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
        model = self._predictor.model
        found = in_detections(model, image, *detector(image, self._settings.quick_detector))
        sure = np.array([each.confidence >= self._predictor.min_score for each in found], bool)
        kept = sorted(pose_nms(found, model.info.skeleton, sure + np.array([each.score for each in found])))
        tracks = self._assign([found[index] for index in kept], sure[kept], image, time)
        self._scene = Scene(image, [track.pose.box for track in tracks])

    def _assign(self, found: list[Candidate], sure: Array, image: Image, time: float) -> list[Track]:
        """Gives each detection to its track. Only a confident one starts a track, but any can keep one."""
        patience = self._settings.forget_after
        self._tracks = [
            track
            for track in self._tracks
            if track.seen >= self._detected or time - track.seen <= patience  # Each gets one more look.
        ]
        boxes = np.array([each.box for each in found]).reshape(-1, 4)
        owners = _match(self._tracks, image, boxes, np.flatnonzero(sure), time)
        left = [track for track in self._tracks if track not in owners.values()]
        owners |= _match(left, image, boxes, np.flatnonzero(~sure), time)
        for track in self._tracks:
            track.lost = True
        for index, pose in enumerate(found):
            if index in owners:
                owners[index].anchor(image, pose, time)
            elif sure[index]:
                owners[index] = Track(self._next, image, pose, time)
                self._tracks.append(owners[index])
                self._next += 1
        self._detected = time
        return [owners[index] for index in sorted(owners)]

    def _follow(self, image: Image, time: float) -> None:
        tracks = [track for track in self._tracks if not track.lost]
        boxes = np.array([track.expected(time) for track in tracks], np.float32).reshape(-1, 4)
        confidences = np.array([track.pose.confidence for track in tracks])
        poses = in_detections(self._predictor.model, image, boxes, confidences, _LEEWAY)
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
