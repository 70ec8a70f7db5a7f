"""A model's poses for the people of a subset, found as the data set's own protocol asks."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dscnn_tf.errors import require
from dscnn_tf.evaluation.detection_files import NOBODY, Detections
from dscnn_tf.evaluation.predictions import Instance, JointOrder, Predictions
from dscnn_tf.evaluation.rotation import Rotation
from dscnn_tf.evaluation.subset import Subset
from dscnn_tf.geometry import Image, body_patch
from dscnn_tf.labels.dataset import Person
from dscnn_tf.labels.load import require_photos
from dscnn_tf.media.images import read_image
from dscnn_tf.prediction.detection.detector import OwnDetector
from dscnn_tf.prediction.pose import Pose
from dscnn_tf.prediction.predictor import Predictor
from dscnn_tf.prediction.results import Result
from dscnn_tf.progress import progress

PROTOCOLS = {
    "whole": "Each whole photo was taken as one subject.",
    "labels": "Each subject's body patch came from its labels.",
    "detector": "The detector found the subjects, and each labelled one took the nearest pose.",
}
_BY_FORMAT = {"lsp": "whole", "lspet": "labels", "flic": "labels"}


@dataclass(frozen=True)
class Inference:
    """What a model gave, in the pixels of the photos as they are labelled."""

    results: dict[str, dict[Path, Result]]  # By protocol.
    detections: dict[Path, Detections] = field(default_factory=dict)  # If its detector ran.

    def predictions(self, protocol: str, subset: Subset, order: JointOrder, name: str) -> Predictions:
        """The poses rounded as their file holds them, so that scoring that file gives the same figures."""

        def instances(result: Result) -> list[Instance]:
            return [order.instance(pose["joints"], pose["score"]) for pose in result.to_dict()["people"]]

        found = {photo: instances(result) for photo, result in self.results[protocol].items()}
        if protocol != "labels":
            return Predictions.matched(name, subset, order.scored, found)
        poses = [found[person.image].pop(0) for person in subset.people]
        return Predictions.paired(name, subset, order.scored, poses)


def choose_protocols(predictor: Predictor, subset: Subset, patches: str = "auto") -> list[str]:
    """Keys of `PROTOCOLS`, the main one first.

    For "auto" that is the data set's own, or else what `predict` would do. True boxes then stand beside a
    detector's, which shows how much of the error is the detector's.
    """
    if patches != "auto":
        require(
            patches != "detector" or predictor.detector is not None,
            "--patches=detector: needs a detector, but the model has none, or --detector=none was passed.",
        )
        return [patches]
    if own := _BY_FORMAT.get(subset.dataset.format):
        return [own]
    if predictor.detector is None:
        return ["whole"]
    boxed = any(person.box is not None for person in subset.people)
    return ["detector", "labels"] if boxed else ["detector"]


def with_detections(predictor: Predictor, detections: Detections | None) -> Predictor:
    """The predictor as if its detector found these in every image, or for None as if it had no detector."""
    twin = copy.copy(predictor)
    twin.detector = None if detections is None else OwnDetector(lambda image: detections)
    if twin.detector and predictor.detector:
        twin.detector.min_pose_score = predictor.detector.min_pose_score
        twin.detector.least_area = predictor.detector.least_area
    return twin


def run_inference(
    predictor: Predictor,
    subset: Subset,
    protocols: Sequence[str],
    degrees: int = 0,
    saved: Mapping[Path, Detections] | None = None,
) -> Inference:
    """Reads each photo once, turns it by `degrees`, and runs each protocol on it.

    Detections that were `saved` stand in for the detector.
    """
    people: dict[Path, list[Person]] = {}
    for person in subset.people:
        people.setdefault(person.image, []).append(person)
    # Only a detector is judged on photos with nobody to find: the others give a pose whatever they see.
    require_photos(subset.people + subset.ignored if "detector" in protocols else subset.people)
    photos = subset.photos if "detector" in protocols else list(people)
    inference = Inference({protocol: {} for protocol in protocols})

    def detect(photo: Path, image: Image, rotation: Rotation) -> Detections:
        if saved is not None or predictor.detector is None:
            boxes, confidences = (saved or {}).get(photo, NOBODY)
            return rotation.boxes(boxes), confidences
        boxes, confidences = predictor.detector(image)
        inference.detections[photo] = rotation.inverse().boxes(boxes), confidences
        return boxes, confidences

    for photo in progress(photos, desc="Predicting", unit="photo"):
        upright = read_image(photo)
        rotation = Rotation(degrees // 90, *upright.shape[:2])
        image = rotation.image(upright)
        for protocol, results in inference.results.items():
            if protocol == "labels":
                poses = [_in_true_box(predictor, image, one, rotation) for one in people.get(photo, [])]
            else:
                found = detect(photo, image, rotation) if protocol == "detector" else None
                poses = with_detections(predictor, found)(image)
            results[photo] = Result(str(photo), predictor.skeleton, list(map(rotation.inverse().pose, poses)))
    return inference


def _in_true_box(predictor: Predictor, image: Image, person: Person, rotation: Rotation) -> Pose:
    """The pose in the data set's own crop, or else in the labelled box, or else around the joints."""
    if person.patch is None and person.box is not None:
        return predictor(image, detections=rotation.boxes(person.box[None]))[0]
    patch = (
        body_patch(person.joints, 1, predictor.model.spec.patch_scale)
        if person.patch is None
        else person.patch
    )
    return predictor(image, boxes=rotation.boxes(patch[None]))[0]
