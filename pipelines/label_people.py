"""Has DETR find the people in unlabelled photos, for our detector to learn from.

python -m pipelines.label_people --photos=unlabelled --output=labelled/people.json [--bfloat16]

The result is a COCO file, marked as model-labelled, which `dscnn preprocess` reads. It keeps every box,
whatever the pose model makes of it. A box of which DETR is unsure is a crowd, so that it teaches nothing.
"""

import os
from pathlib import Path

from absl import app, flags

from dscnn_tf import Predictor
from dscnn_tf.backend import keep_freed_memory, start_tensorflow
from dscnn_tf.labelling.annotations import Entry, annotation, write_labels
from dscnn_tf.media.images import read_image
from dscnn_tf.prediction.detection.detector import LazyDetr
from dscnn_tf.prediction.files.sources import Report, find_sources
from dscnn_tf.progress import progress

PHOTOS = flags.DEFINE_string("photos", None, "A folder of photos.", required=True)
OUTPUT = flags.DEFINE_string("output", None, "The new labels file, which must not exist.", required=True)
MODEL = flags.DEFINE_string("model", None, "The pose model, which labels the joints in each box.")
BFLOAT16 = flags.DEFINE_bool("bfloat16", False, "Run DETR in that type: quicker on a processor that has it.")


def main(_: list[str]) -> None:
    if (output := Path(OUTPUT.value)).exists():
        raise SystemExit(f"{output}: exists. Name another file.")
    keep_freed_memory()
    start_tensorflow()
    import tensorflow as tf

    tf.config.optimizer.set_experimental_options({"auto_mixed_precision_onednn_bfloat16": BFLOAT16.value})
    predictor, detr, images, annotations = Predictor(MODEL.value), LazyDetr(), list[Entry](), []
    photos = [one.path for one in find_sources([Path(PHOTOS.value)], [], Report()) if not one.is_video]
    for number, path in enumerate(progress(photos, unit="photo"), 1):
        image = read_image(path)
        height, width, _channels = image.shape
        name = os.path.relpath(path, output.parent)
        images.append({"id": number, "file_name": name, "width": width, "height": height})
        boxes, confidences = detr(image, quick=True)
        for pose, confidence in zip(predictor(image, detections=boxes), confidences, strict=True):
            crowd = int(confidence < detr.min_score)
            annotations.append(annotation(pose, width, height) | {"image_id": number, "iscrowd": crowd})
    output.parent.mkdir(parents=True, exist_ok=True)
    about = "Model-labelled: the boxes by DETR, and the joints by dscnn-tf."
    write_labels(output, predictor.skeleton, images, annotations, about, predictor.framing)


if __name__ == "__main__":
    app.run(main)
