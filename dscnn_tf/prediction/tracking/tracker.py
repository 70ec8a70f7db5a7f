"""From a video's frames to poses with track numbers."""

import dataclasses
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from dscnn_tf.errors import require
from dscnn_tf.geometry import Image, bounds, sizes
from dscnn_tf.prediction.candidates import Candidate
from dscnn_tf.prediction.inputs import ImageLike, as_pixels
from dscnn_tf.prediction.pose import Pose
from dscnn_tf.prediction.tracking.following import Following
from dscnn_tf.prediction.tracking.roster import Roster
from dscnn_tf.prediction.tracking.sides import Sides
from dscnn_tf.prediction.tracking.smoothing import Smoother
from dscnn_tf.settings import Settings, setting

if TYPE_CHECKING:
    from dscnn_tf.prediction.predictor import Predictor

_STALL = 9  # A coarse clock may give a few frames one time, but so many in a row mean that it stands still.


@dataclass(frozen=True)
class TrackSettings(Settings):
    detect_every: float | None = setting(
        None,
        "Seconds of video between runs of the detector while the scene changes, instead of the detector's "
        "own; 0 runs the detector and the model on every frame.",
        low=0,
    )
    quick_detector: bool = setting(
        True, "Let DETR see a video at 480 px, not 800: faster, but it misses small people."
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
        predictor: Predictor,
        settings: TrackSettings | None = None,
        boxes: ArrayLike | None = None,
        *,
        detections: ArrayLike | None = None,
    ) -> None:
        self._predictor, self._settings = predictor, settings or TrackSettings()
        self._boxes, self._detections = boxes, detections
        self._roster = Roster(self._settings.subjects, self._settings.forget_after)
        self._following = Following(predictor, self._settings.detect_every, self._settings.quick_detector)
        self._sides: dict[int, Sides] = {}
        self._smoothers: dict[int, Smoother] = {}
        self._time, self._stalled = -math.inf, 0

    def __call__(
        self,
        image: ImageLike,
        time: float,
        *,
        boxes: ArrayLike | None = None,
        detections: ArrayLike | None = None,
        bgr: bool = False,
    ) -> list[Pose]:
        """The poses in the frame shown at `time` seconds, in the order of their tracks.

        This frame's own `boxes` or `detections` take the detector's place. Each gets one pose, in order.
        `bgr` says that the pixels are in OpenCV's order.
        """
        require(
            self._time <= time < math.inf,
            f"time={time}: must be in seconds, and no earlier than the last frame's.",
        )
        self._time, self._stalled = time, self._stalled + 1 if time == self._time else 0
        require(self._stalled < _STALL, f"time={time}: {_STALL + 1} frames have had it. Give each its own.")
        found = self._identify(as_pixels(image, bgr), time, boxes, detections)
        known = {*found, *(track.number for track in self._roster.tracks)}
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
            return dict(zip(self._roster.number(image, found, time), found, strict=True))
        if fixed or predictor.detector is None:
            return dict(enumerate(self._given(image, self._boxes, self._detections), 1))
        self._following(self._roster, predictor.detector, image, time)
        return {track.number: track.pose for track in self._roster.in_sight if track.number}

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
