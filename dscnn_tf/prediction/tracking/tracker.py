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
from dscnn_tf.prediction.tracking.matching import match
from dscnn_tf.prediction.tracking.sides import Sides
from dscnn_tf.prediction.tracking.smoothing import Smoother
from dscnn_tf.prediction.tracking.track import Track
from dscnn_tf.settings import Settings, setting

if TYPE_CHECKING:
    from dscnn_tf.prediction.predictor import Predictor

_STILL = 8  # The detector's interval is this many times longer while nothing changes.
_SEARCHES = 4  # Someone lost is sought this many times as often, for as many runs in a row.
_LEEWAY = 0.15  # How far beyond their expected box, in body lengths, a person is sought in the next frame.
_ROUNDING = 1e-6  # Of frames' times, in seconds.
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
    subjects: int = setting(
        0, "The most subjects in a closed arena, who keep their numbers throughout; 0 for no limit.", low=0
    )
    keep_sides: bool = setting(True, "Use earlier frames to keep each track's left and right.")
    smooth: bool = setting(False, "Smooth each track's joints over time.")


class Tracker:
    """Follows the people of one video or camera. Call it on each frame in turn.

    Args:
        predictor: What finds the poses. Several trackers may share one.
        settings: How to track.
        boxes: Body patches (N, 4) for every frame. Each is one track throughout, as is the whole frame for a
            predictor without a detector.
        detections: The same, for tight boxes.
    """

    def __init__(
        self,
        predictor: "Predictor",
        settings: TrackSettings | None = None,
        boxes: ArrayLike | None = None,
        *,
        detections: ArrayLike | None = None,
    ) -> None:
        self._predictor, self._settings = predictor, settings or TrackSettings()
        self._boxes, self._detections = boxes, detections
        self._tracks: list[Track] = []
        self._next = 1
        self._spare = float(_SEARCHES)  # Runs of the detector that may be spent on seeking someone lost.
        self._sides: dict[int, Sides] = {}
        self._smoothers: dict[int, Smoother] = {}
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
        if interval := self._settings.detect_every:
            self._spare = min(self._spare + (time - self._time) / interval, _SEARCHES)
        self._time = time
        found = self._identify(as_pixels(image), time, boxes, detections)
        known = {*found, *(track.number for track in self._tracks)}
        for filters in (self._sides, self._smoothers):
            for number in filters.keys() - known:
                del filters[number]
        return [
            self._predictor.pose(self._steady(number, pose, time), number) for number, pose in found.items()
        ]

    def _identify(
        self, image: Image, time: float, boxes: ArrayLike | None, detections: ArrayLike | None
    ) -> dict[int, Candidate]:
        """The frame's poses, by the numbers of their tracks."""
        predictor, fixed = self._predictor, self._boxes is not None or self._detections is not None
        if boxes is not None or detections is not None:
            require(not fixed, "pass boxes or detections, not both.")
            found = self._given(image, boxes, detections)
            tracks = self._assign(found, np.ones(len(found), bool), image, time)
        elif fixed or predictor.detector is None:
            return dict(enumerate(self._given(image, self._boxes, self._detections), 1))
        else:
            if not (due := self._due(image, time)):
                self._follow(image, time)
            if due or self._seeks(time):
                self._detect(predictor.detector, image, time)
            tracks = [track for track in self._tracks if not track.lost]
        return {track.number: track.pose for track in tracks}

    def _given(self, image: Image, boxes: ArrayLike | None, detections: ArrayLike | None) -> list[Candidate]:
        found, most = self._predictor.candidates(image, boxes, detections), self._settings.subjects
        require(
            not 0 < most < len(found),
            f"--subjects={most}: a frame is given {len(found)} boxes. Give no more than that.",
        )
        return found

    def _steady(self, number: int, pose: Candidate, time: float) -> Candidate:
        if self._settings.keep_sides:
            if number in self._sides:
                pose = self._sides[number](pose, time)
            else:
                self._sides[number] = Sides(self._predictor.model.spec.skeleton, pose, time)
        if self._settings.smooth:
            smoother = self._smoothers.setdefault(number, Smoother(pose.joints, time))
            length = max(float(sizes(bounds(pose.joints)).max()), 1.0)
            pose = dataclasses.replace(pose, joints=smoother(pose.joints, length, time))
        return pose

    def _due(self, image: Image, time: float) -> bool:
        waited = time - self._detected + _ROUNDING
        if self._scene is None or waited >= _STILL * self._settings.detect_every:
            return True
        return waited >= self._settings.detect_every and (
            any(track.seen >= self._detected and (track.lost or track.reshaped) for track in self._tracks)
            or self._scene.changed(image)
        )

    def _seeks(self, time: float) -> bool:
        """Whether to spend a spare run of the detector on someone who was just lost within the frame."""
        interval = self._settings.detect_every
        missed = any(
            track.lost and not track.at_edge and time - track.seen <= interval for track in self._tracks
        )
        seeks = missed and self._spare >= 1 and time - self._detected + _ROUNDING >= interval / _SEARCHES
        self._spare -= seeks
        return seeks

    def _detect(self, detector: Detector, image: Image, time: float) -> None:
        model = self._predictor.model
        boxes, confidences = detector(image, self._settings.quick_detector)
        wanted = (confidences >= self._predictor.min_score) | bool(self._tracks)
        found = in_detections(model, image, boxes[wanted], confidences[wanted])
        sure = confidences[wanted] >= self._predictor.min_score
        kept = pose_nms(found, model.spec.skeleton, sure + np.array([each.score for each in found]))
        tracks = self._assign([found[index] for index in kept], sure[kept], image, time)
        self._scene = Scene(image, [track.pose.box for track in tracks])

    def _assign(self, found: list[Candidate], sure: Array, image: Image, time: float) -> list[Track]:
        """Gives each detection to its track. Only a confident one starts a track, but any can keep one."""
        most, patience = self._settings.subjects, self._settings.forget_after
        self._tracks = [
            track
            for track in self._tracks
            if most
            or track.seen >= self._detected
            or time - track.seen <= patience  # Each gets one more look.
        ]
        boxes, owners = np.array([each.box for each in found]), dict[int, Track]()

        def claim(wanted: Array, gated: bool = True) -> None:
            tracks = [track for track in self._tracks if track not in owners.values()]
            free = [index for index in range(len(found)) if wanted[index] and index not in owners]
            owners.update({free[row]: track for row, track in match(tracks, image, boxes[free], time, gated)})

        claim(sure)
        claim(~sure)
        for index in np.flatnonzero(sure).tolist():
            if index not in owners and not 0 < most <= len(self._tracks):
                owners[index] = Track(self._next, image, found[index], time)
                self._tracks.append(owners[index])
                self._next += 1
        if most:  # Nobody can be new, so whoever is left over is one of the lost, however far away.
            claim(sure, gated=False)
        for track in self._tracks:
            track.lost = True
        for index, track in owners.items():
            track.anchor(image, found[index], time)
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
