"""A model's poses for the people of a subset, found as the data set's own protocol asks."""

from pathlib import Path

import numpy as np

from dscnn_tf.evaluation.method import JointOrder, Method, best_matches
from dscnn_tf.evaluation.subset import Subset
from dscnn_tf.geometry import Image, body_patch
from dscnn_tf.labels.dataset import Person
from dscnn_tf.labels.load import require_photos
from dscnn_tf.media.images import read_image
from dscnn_tf.prediction.pose import Pose
from dscnn_tf.prediction.predictor import Predictor
from dscnn_tf.progress import progress

PROTOCOLS = {
    "whole": "Each whole photo was taken as one subject.",
    "labels": "Each subject's body patch came from its labels.",
    "detector": "The person detector found the people, and each labelled one took the nearest pose.",
}
_BY_FORMAT = {"lsp": "whole", "lspet": "labels", "flic": "labels"}


def choose_protocol(predictor: Predictor, subset: Subset, patches: str = "auto") -> str:
    """One of `PROTOCOLS`: for "auto", the data set's own, or else what `predict` would do."""
    chosen = _BY_FORMAT.get(subset.dataset.format, "detector") if patches == "auto" else patches
    return "whole" if chosen == "detector" and predictor.detector is None else chosen


def run_model(
    predictor: Predictor, subset: Subset, protocol: str, name: str = "model"
) -> tuple[Method, dict[Path, list[Pose]]]:
    """The method to score, and the poses in each photo as the model gave them."""
    order = JointOrder(predictor.skeleton.joints, subset, name)
    rows: dict[Path, list[int]] = {}
    for row, person in enumerate(subset.people):
        rows.setdefault(person.image, []).append(row)
    # Only a detector is judged on photos with nobody to find: the others give a pose whatever they see.
    require_photos(subset.people + subset.ignored if protocol == "detector" else subset.people)
    photos = subset.photos if protocol == "detector" else list(rows)
    finder = predictor if protocol == "detector" else Predictor(predictor.model)

    poses: dict[Path, list[Pose]] = {}
    for photo in progress(photos, desc="Predicting", unit="photo"):
        image = read_image(photo)
        if protocol == "labels":
            poses[photo] = [_in_patch(predictor, image, subset.people[row]) for row in rows[photo]]
        else:
            poses[photo] = finder(image)

    found = {photo: [(order(pose.joints), pose.score) for pose in own] for photo, own in poses.items()}
    if protocol == "labels":
        joints = np.empty_like(subset.truth)
        for photo, own in rows.items():
            joints[own] = [points for points, _ in found[photo]]
    else:
        joints = best_matches(subset, order.scored, found)
    return Method(name, joints, order.scored, found), poses


def _in_patch(predictor: Predictor, image: Image, person: Person) -> Pose:
    """The pose in the data set's own crop, or else in the labelled box, or else around the joints."""
    if person.patch is not None or person.box is None:
        return predictor(image, [body_patch(person.joints) if person.patch is None else person.patch])[0]
    pose = predictor.detected(image, person.box[None].astype(np.float32), np.ones(1))[0]
    return Pose(pose.joints, pose.scores, pose.box, float(pose.scores.mean()))
