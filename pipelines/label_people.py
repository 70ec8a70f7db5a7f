"""Has DETR find the people in unlabelled photos, for our detector to learn from.

python -m pipelines.label_people --photos=unlabelled --output=labelled/people.json [--bfloat16]
python -m pipelines.label_people --data=lspet --output=labelled/athletes.json

`--data` takes the training photos of a data set that labels one person in each, and leaves out bystanders.
That person's box stands in for DETR's where it has none that fits, as it often cuts a gymnast in two.

The result is a COCO file, marked as model-labelled, which `dscnn preprocess` reads. It keeps every box,
whatever the pose model makes of it. A box of which DETR is unsure is a crowd, so that it teaches nothing.
"""

import os
from pathlib import Path

import numpy as np
from absl import app, flags

from dscnn_tf import Predictor, geometry
from dscnn_tf.backend import keep_freed_memory, start_tensorflow
from dscnn_tf.geometry import Array
from dscnn_tf.labelling.annotations import Entry, annotation, write_labels
from dscnn_tf.labels.load import load_labels
from dscnn_tf.media.images import read_image
from dscnn_tf.prediction.detection.detector import LazyDetr
from dscnn_tf.prediction.files.sources import Report, find_sources
from dscnn_tf.progress import progress

PHOTOS = flags.DEFINE_string("photos", None, "A folder of photos.")
DATA = flags.DEFINE_string("data", None, "Or a data set with one labelled person in each photo.")
OUTPUT = flags.DEFINE_string("output", "", "The new labels file, which must not exist.")
MODEL = flags.DEFINE_string("model", None, "The pose model, which labels the joints in each box.")
BFLOAT16 = flags.DEFINE_bool("bfloat16", False, "Run DETR in that type: quicker on a processor that has it.")

_FITS, _PART = 0.6, 0.7  # The IoU of a box that fits a person, and the share within theirs of one of a part.
_LEAST_JOINTS = 10  # Fewer do not say where the rest of a person is.


def corrected(boxes: Array, unsure: Array, joints: Array) -> tuple[Array, Array]:
    """DETR's boxes (N, 4) and which are unsure, with a sure one for the person who has these joints."""
    own = geometry.tight_box(joints)
    overlaps = geometry.pairwise_iou(boxes, own[None])[:, 0]
    if overlaps.max(initial=0) >= _FITS:
        return boxes, unsure & (overlaps < overlaps.max())
    within = geometry.sizes(np.clip(boxes, np.tile(own[:2], 2), np.tile(own[2:], 2))).prod(axis=-1)
    parts = within > _PART * geometry.sizes(boxes).prod(axis=-1)
    return np.vstack([boxes, own]), np.append(unsure | parts, geometry.labelled(joints).sum() < _LEAST_JOINTS)


def photos() -> dict[Path, Array | None]:
    """Each photo, with its labelled person's joints if it has any."""
    if DATA.value:
        (dataset,) = load_labels([Path(DATA.value)])
        return {one.image: one.joints for one in dataset.people if one.split == "train"}
    return {
        one.path: None for one in find_sources([Path(PHOTOS.value or "")], [], Report()) if not one.is_video
    }


def main(_: list[str]) -> None:
    if (output := Path(OUTPUT.value)).exists():
        raise SystemExit(f"{output}: exists. Name another file.")
    keep_freed_memory()
    start_tensorflow()
    import tensorflow as tf

    tf.config.optimizer.set_experimental_options({"auto_mixed_precision_onednn_bfloat16": BFLOAT16.value})
    predictor, detr, images, annotations = Predictor(MODEL.value), LazyDetr(), list[Entry](), []
    for number, (path, joints) in enumerate(progress(photos().items(), unit="photo"), 1):
        image = read_image(path)
        height, width, _channels = image.shape
        name = os.path.relpath(path, output.parent)
        images.append({"id": number, "file_name": name, "width": width, "height": height})
        boxes, confidences = detr(image, quick=True)
        unsure = confidences < detr.min_score
        if joints is not None:
            boxes, unsure = corrected(boxes, unsure, joints)
        for pose, crowd in zip(predictor(image, detections=boxes), unsure, strict=True):
            annotations.append(annotation(pose, width, height) | {"image_id": number, "iscrowd": int(crowd)})
    output.parent.mkdir(parents=True, exist_ok=True)
    about = "Model-labelled: the boxes by DETR, and the joints by dscnn-tf."
    write_labels(output, predictor.skeleton, images, annotations, about, predictor.framing)


if __name__ == "__main__":
    flags.register_validator("output", bool, "--output is required.")
    flags.mark_flags_as_mutual_exclusive(["photos", "data"], required=True)
    app.run(main)
