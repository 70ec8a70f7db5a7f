"""How well the detector did: its boxes' AP, and how often a photo of nobody got a pose."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from dscnn_tf.evaluation.detection_files import Detections
from dscnn_tf.evaluation.scores import labelled_area
from dscnn_tf.evaluation.subset import Subset
from dscnn_tf.metrics.oks import Detection, GroundTruth, box_statistics
from dscnn_tf.prediction.results import Result
from dscnn_tf.records.scenes import LEAVE_BYSTANDERS, subject_box


@dataclass(frozen=True)
class DetectorScores:
    boxes: dict[str, float | None]  # COCO's figures, in percent.
    empty_photos: int
    empty_photos_with_pose: int

    def describe(self) -> str:
        alarms = f" {self.empty_photos_with_pose:,} of the {self.empty_photos:,} photos of nobody got a pose."
        return f"The detector's box AP is {self.boxes['ap'] or 0:.1f}.{alarms if self.empty_photos else ''}"


def score_detector(
    subset: Subset, detections: Mapping[Path, Detections], results: Mapping[Path, Result]
) -> DetectorScores | None:
    """None for labels that leave bystanders out."""
    if subset.dataset.format in LEAVE_BYSTANDERS:
        return None
    numbers = {photo: number for number, photo in enumerate(subset.photos)}
    truths = [
        GroundTruth(numbers[person.image], person.joints, box, labelled_area(person, box), person.crowd)
        for person in subset.people + subset.ignored
        if (box := subject_box(person, subset.dataset.framing)) is not None
    ]
    found = [
        Detection(numbers[photo], box, float(confidence))
        for photo, own in detections.items()
        for box, confidence in zip(*own, strict=True)
    ]
    shown = {truth.photo for truth in truths}
    empty = [photo for photo, number in numbers.items() if number not in shown]
    boxes = {
        name: None if math.isnan(value) else value for name, value in box_statistics(truths, found).items()
    }
    return DetectorScores(boxes, len(empty), sum(bool(results[photo].poses) for photo in empty))
