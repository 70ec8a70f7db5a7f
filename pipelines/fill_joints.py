"""Has a model label the joints that a data set lacks, such as the face in LSP, and keeps every other label.

python -m pipelines.fill_joints --data=lsp --output=filled/lsp_train.json [--model=DIR]

The result is a COCO file of the training people, marked as model-labelled, which `dscnn preprocess` reads.
"""

import itertools
from pathlib import Path

import numpy as np
from absl import app, flags

from dscnn_tf import Predictor, geometry
from dscnn_tf.labelling.annotations import Entry, filled, write_labels
from dscnn_tf.labels.dataset import Person
from dscnn_tf.labels.load import LabelOptions, load_labels
from dscnn_tf.media.images import read_image
from dscnn_tf.progress import progress

DATA = flags.DEFINE_string("data", None, "The labelled data set.", required=True)
OUTPUT = flags.DEFINE_string("output", None, "The new labels file, which must not exist.", required=True)
MODEL = flags.DEFINE_string("model", None, "The model, which has all of the data set's joints and more.")


def as_annotation(person: Person, box: geometry.Array) -> Entry:
    labelled = geometry.labelled(person.joints)
    points = np.column_stack([np.nan_to_num(person.joints), labelled * (2 - person.occluded)])
    unknown = ~labelled if person.absent is None else ~labelled & ~person.absent
    return {
        "keypoints": points.ravel().tolist(),
        "unknown_keypoints": np.flatnonzero(unknown).tolist(),
        "bbox": [*box[:2].tolist(), *geometry.sizes(box).tolist()],
    }


def main(_: list[str]) -> None:
    if (output := Path(OUTPUT.value)).exists():
        raise SystemExit(f"{output}: exists. Name another file.")
    (dataset,) = load_labels([Path(DATA.value)], LabelOptions(validation=0))
    predictor, images, annotations = Predictor(MODEL.value), list[Entry](), []
    people = sorted((one for one in dataset.people if one.split == "train"), key=lambda one: one.image)
    for path, group in itertools.groupby(progress(people, unit="person"), key=lambda one: one.image):
        image = read_image(path)
        height, width, _channels = image.shape
        images.append({"id": len(images) + 1, "file_name": str(path), "width": width, "height": height})
        for person in group:
            box = geometry.tight_box(person.joints) if person.box is None else person.box
            (pose,) = predictor(image, detections=[box])
            entry = filled(as_annotation(person, box), dataset.skeleton.joints, pose, width, height)
            annotations.append(entry | {"image_id": len(images)})
    output.parent.mkdir(parents=True, exist_ok=True)
    about = f"The labels of {dataset.path.name}. The joints that it lacks are model-labelled."
    write_labels(output, predictor.skeleton, images, annotations, about, predictor.framing)


if __name__ == "__main__":
    app.run(main)
