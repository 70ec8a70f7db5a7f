"""Finding the subjects in each frame: by their last poses, and by the detector when it is due."""

import dataclasses
from typing import TYPE_CHECKING

import numpy as np

from dscnn_tf.geometry import Array, Image
from dscnn_tf.prediction.candidates import Candidate, in_detections, pose_nms
from dscnn_tf.prediction.detection.base import Detector
from dscnn_tf.prediction.tracking.matching import NEAR, match, mismatches, overlap, pose_box, strays
from dscnn_tf.prediction.tracking.roster import Roster
from dscnn_tf.prediction.tracking.schedule import Schedule
from dscnn_tf.prediction.tracking.track import Track

if TYPE_CHECKING:
    from dscnn_tf.prediction.predictor import Predictor

_KEEPING = 0.2  # The share of the least confidence that starts a track, which is enough to keep one.
_LEEWAY = 0.15  # How far beyond their expected box, in body lengths, a subject is sought in the next frame.


class Following:
    """A pose costs more than a small detector's run, so a detection gets one only if no track explains it."""

    def __init__(self, predictor: Predictor, interval: float | None, quick: bool) -> None:
        self._predictor, self._quick = predictor, quick
        self._schedule = Schedule((predictor.detector or Detector).interval if interval is None else interval)
        self._begun = False

    def __call__(self, roster: Roster, detector: Detector, image: Image, time: float) -> None:
        """Brings the roster's tracks up to this frame."""
        self._follow(roster, image, time)
        if self._schedule.due(image, roster.tracks, time):
            roster.forget(time)
            self._detect(roster, detector, image, time)
            newcomers = [track for track in roster.in_sight if not track.number]
            # The first frame is taken as a photo is, so that a video begins with everyone who is in it.
            roster.admit(image, [track for track in newcomers if track.believed or not self._begun], time)
            self._schedule.ran(image, roster.tracks, time)
        self._begun = True

    def _follow(self, roster: Roster, image: Image, time: float) -> None:
        tracks = roster.in_sight
        moving = [track for track in tracks if not (self._schedule.interval and track.stays(image, time))]
        if not moving:
            return
        boxes = np.array([track.expected(time) for track in moving], np.float32)
        confidences = np.array([track.pose.confidence for track in moving])
        found = in_detections(self._predictor.model, image, boxes, confidences, _LEEWAY)
        poses = dict(zip(moving, found, strict=True))
        self._lose_repeats({track: poses.get(track, track.pose) for track in tracks}, image, time)
        for track in strays(poses, roster.tracks, image, time):
            track.lost = True
        for track, pose in poses.items():
            if not track.lost:
                track.follow(image, pose, time)

    def _detect(self, roster: Roster, detector: Detector, image: Image, time: float) -> None:
        """A weak detection can keep a track. Only a confident one corrects its box or starts a new one."""
        boxes, confidences = detector.confident(image, _KEEPING * self._predictor.min_score, self._quick)
        sure = confidences >= self._predictor.min_score
        agreed = overlap(roster.in_sight, boxes, sure)
        for n, track in agreed.items():
            if sure[n] and track.moved == time:
                box = (boxes[n] + track.pose.box) / 2  # Steadier than either.
                pose = dataclasses.replace(track.pose, box=box, confidence=float(confidences[n]))
                track.anchor(image, pose, time)
            else:
                track.hit()

        others = [track for track in roster.tracks if track not in agreed.values()]
        spare = [n for n in range(len(boxes)) if n not in agreed]
        owners = match(others, image, {n: boxes[n] for n in spare if sure[n]}, time, NEAR)
        lost = [track for track in others if track.lost and track not in owners.values()]
        owners |= match(lost, image, {n: boxes[n] for n in spare if not sure[n]}, time, NEAR)
        for track in others:
            track.miss()

        large = detector.large_enough(boxes)
        wanted = [n for n in spare if n in owners or (sure[n] and large[n] and roster.has_room)]
        found = self._fresh(image, boxes, confidences, wanted, [track.pose for track in agreed.values()])
        astray = strays({owners[n]: found[n] for n in found if n in owners}, roster.tracks, image, time)
        for n, pose in found.items():
            good = sure[n] and pose.score >= detector.min_pose_score
            if n not in owners:
                roster.tracks += [Track(image, pose, time)] if good else []
            elif owners[n] not in astray and (good or owners[n].may_be(pose)):
                owners[n].anchor(image, pose, time)
        self._lose_repeats({track: track.pose for track in roster.in_sight}, image, time)

    def _fresh(
        self, image: Image, boxes: Array, confidences: Array, wanted: list[int], known: list[Candidate]
    ) -> dict[int, Candidate]:
        """The poses in the `wanted` boxes, best first, that repeat neither each other nor a `known` one."""
        found = in_detections(self._predictor.model, image, boxes[wanted], confidences[wanted])
        ranks = np.array([pose.score for pose in found] + [np.inf] * len(known))
        return {wanted[n]: found[n] for n in self._distinct(found + known, ranks) if n < len(found)}

    def _lose_repeats(self, poses: dict[Track, Candidate], image: Image, time: float) -> None:
        """Where two tracks have found one subject, only the one that fits the subject better goes on."""

        def fit(track: Track, pose: Candidate) -> float:
            return -mismatches([track], image, [pose_box(pose)], time).item() if track.number else -np.inf

        found = list(poses.values())
        if len(self._distinct(found)) < len(found):
            kept = self._distinct(found, np.array([fit(*each) for each in poses.items()]))
            for index, track in enumerate(poses):
                track.lost = index not in kept

    def _distinct(self, poses: list[Candidate], ranks: Array | None = None) -> list[int]:
        return pose_nms(poses, self._predictor.model.spec.skeleton, ranks)
