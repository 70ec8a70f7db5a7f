"""Poses as COCO keypoint annotations, marked as model-labelled.

A joint is labelled (v = 2) or not (v = 0). `unknown_keypoints` lists the unlabelled joints about which the
model was unsure. Of the others it is sure that they are out of view.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from dscnn_tf.artifacts import replacing
from dscnn_tf.errors import require
from dscnn_tf.geometry import Array, bounds, grown, sizes
from dscnn_tf.media.drawing import VISIBLE
from dscnn_tf.names import is_human, match_joints
from dscnn_tf.prediction.pose import Pose
from dscnn_tf.settings import Settings, setting
from dscnn_tf.skeleton import Skeleton

Entry = dict[str, Any]  # One of a COCO file's `images` or `annotations`.

_MARGIN = 0.05  # Around the joints of a subject that has no box, as a share of their long side.


@dataclass(frozen=True)
class AnnotationSettings(Settings):
    labelled_from: float = setting(VISIBLE, "A joint that scores this or more is labelled.", low=0, high=1)
    absent_below: float = setting(
        0.1, "A joint that scores less is surely out of view. In between, it is unknown.", low=0, high=1
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        require(
            self.absent_below <= self.labelled_from,
            f"--absent_below={self.absent_below}: must be at most --labelled_from, {self.labelled_from}.",
        )


_DEFAULTS = AnnotationSettings()


def annotation(
    pose: Pose, width: int, height: int, settings: AnnotationSettings = _DEFAULTS, boxed: bool = True
) -> Entry:
    """A pose's annotation, but for its ids. Unless it is `boxed`, its box is taken from its joints."""
    size = np.array([width, height])
    joints = np.round(pose.joints.astype(np.float64), 2)
    confident, within = pose.scores >= settings.labelled_from, ((joints >= 0) & (joints <= size)).all(axis=-1)
    labelled = confident & within
    absent = (pose.scores < settings.absent_below) | (confident & ~within)
    unknown = ~labelled & ~(absent & labelled.any())  # A model that found nothing is sure of nothing.
    box = pose.box if boxed or labelled.sum() < 2 else grown(bounds(joints[labelled]), _MARGIN)
    box = np.clip(box.astype(np.float64), 0, np.tile(size, 2))
    return {
        **_keypoints(np.column_stack([joints, np.full(len(joints), 2)]) * labelled[:, None], unknown),
        "bbox": np.round([*box[:2], *sizes(box)], 2).tolist(),
        "area": round(float(sizes(box).prod()), 2),
        "iscrowd": 0,
        "segmentation": [],
        "score": round(pose.score, 3),
        "keypoint_scores": np.round(pose.scores.astype(np.float64), 3).tolist(),
    }


def filled(
    known: Entry,
    names: Sequence[str],
    pose: Pose,
    width: int,
    height: int,
    settings: AnnotationSettings = _DEFAULTS,
) -> Entry:
    """An annotation whose joints are `names`, in the pose's skeleton, with the model's labels for the rest.

    Its own joints stay as they are, labelled or not, and score 1.
    """
    places = match_joints(names, pose.skeleton.joints)
    lost = [name for index, name in enumerate(names) if index not in places]
    require(not lost, f"the model has no {', '.join(lost)}, whose labels would be lost.")
    made, order = annotation(pose, width, height, settings), [places[index] for index in range(len(names))]
    points = np.reshape(made["keypoints"], (-1, 3)).astype(np.float64)
    unknown = np.isin(np.arange(len(points)), made["unknown_keypoints"])
    scores = np.array(made["keypoint_scores"])
    points[order] = np.reshape(known["keypoints"], (-1, 3))
    unknown[order] = np.isin(np.arange(len(names)), known.get("unknown_keypoints", []))
    scores[order] = known.get("keypoint_scores", 1)
    return made | known | _keypoints(points, unknown) | {"keypoint_scores": scores.tolist()}


def write_labels(
    path: Path,
    skeleton: Skeleton,
    images: Iterable[Entry],
    annotations: Iterable[Entry],
    description: str,
    framing: str,
) -> None:
    """Writes a COCO file, whole or not at all, one entry at a time.

    Each image has an `id`, and each annotation an `image_id`. Annotations are numbered here.
    """
    # The name decides how the labels are framed when they are read, and "subject" leaves that to the joints.
    category = {
        "id": 1,
        "name": "person" if framing == "person" else "animal" if is_human(skeleton.joints) else "subject",
        "supercategory": "",
        "keypoints": skeleton.joints,
        "skeleton": [[first + 1, second + 1] for first, second in skeleton.limbs],
    }
    info = {"description": description, "model_labelled": True}
    numbered = (entry | {"id": number, "category_id": 1} for number, entry in enumerate(annotations, 1))
    lists = {"licenses": [], "categories": [category], "images": images, "annotations": numbered}
    with replacing(path) as partial, partial.open("w", encoding="ascii") as file:
        file.write(f'{{"info": {json.dumps(info)}')
        for name, entries in lists.items():
            file.write(f',\n"{name}": [')
            file.writelines(f"{',' if n else ''}\n{json.dumps(entry)}" for n, entry in enumerate(entries))
            file.write("\n]")
        file.write("}\n")


def _keypoints(points: Array, unknown: Array) -> Entry:
    """The fields that describe `points` (L, 3), and which of the unlabelled ones are `unknown` (L,)."""
    return {
        "keypoints": [value for x, y, v in points.tolist() for value in ((x, y, int(v)) if v else (0, 0, 0))],
        "num_keypoints": int((points[:, 2] > 0).sum()),
        "unknown_keypoints": np.flatnonzero(unknown).tolist(),
    }
