"""Has a model label what a data set lacks, such as the face in LSP, and keeps every other label.

python -m pipelines.fill_joints --data=lsp --output=filled/lsp [--model=DIR] [--anew]

A box with no joints gets a pose if it is large enough and the model is sure. The result is a folder of COCO
files for `dscnn preprocess`, marked as model-labelled: train.json, and val.json, in which nothing is added.
Test photos are left out.
"""

import dataclasses
import itertools
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from absl import app, flags

from dscnn_tf import Predictor, geometry
from dscnn_tf.artifacts import new_folder
from dscnn_tf.geometry import Array, Image
from dscnn_tf.labelling.annotations import AnnotationSettings, Entry, annotation, filled, write_labels
from dscnn_tf.labels.dataset import Dataset, Person
from dscnn_tf.labels.load import LabelOptions, load_labels, require_photos
from dscnn_tf.media.images import read_image
from dscnn_tf.prediction.candidates import in_detections, pose_nms
from dscnn_tf.progress import progress
from dscnn_tf.records.scenes import LEAVE_BYSTANDERS, subject_box

DATA = flags.DEFINE_string("data", "", "The labelled data set.")
OUTPUT = flags.DEFINE_string("output", "", "The new folder, which must not exist.")
MODEL = flags.DEFINE_string("model", None, "The model, which has all of the data set's joints and more.")
ANEW = flags.DEFINE_bool("anew", False, "Keep only the boxes, as when an earlier model labelled the joints.")

# On val2017, 7 in 10 of the joints that just reach this score are right, as are those of such poses.
_SURE = AnnotationSettings(labelled_from=0.4)
_LEAST_POSE_SCORE, _LEAST_SIDE = 0.5, 64


def as_annotation(person: Person, box: Array) -> Entry:
    labelled = geometry.labelled(person.joints)
    points = np.column_stack([np.nan_to_num(person.joints), labelled * (2 - person.occluded)])
    unknown = ~labelled if person.absent is None else ~labelled & ~person.absent
    return {
        "keypoints": points.ravel().tolist(),
        "unknown_keypoints": np.flatnonzero(unknown).tolist(),
        **box_only(box, person.crowd),
    }


def box_only(box: Array, crowd: bool) -> Entry:
    return {"bbox": [*box[:2].tolist(), *geometry.sizes(box).tolist()], "iscrowd": int(crowd)}


def annotate(predictor: Predictor, image: Image, people: list[Person], dataset: Dataset) -> Iterator[Entry]:
    """The annotations of one photo."""
    height, width, _ = image.shape
    boxed = [(one, box) for one in people if (box := subject_box(one, dataset.framing)) is not None]
    posed = np.array([geometry.labelled(one.joints).any() and not one.crowd for one, _ in boxed], bool)
    training = people[0].split == "train"
    looked = [
        n
        for n, (one, box) in enumerate(boxed)
        if posed[n] or (training and not one.crowd and geometry.sizes(box).max() >= _LEAST_SIDE)
    ]
    boxes = np.array([boxed[n][1] for n in looked], np.float32).reshape(-1, 4)
    found = in_detections(predictor.model, image, boxes, np.ones(len(boxes)))
    # Where two boxes gave one pose, the model took the wrong person in one of them.
    distinct = pose_nms(found, predictor.skeleton, posed[looked] + np.array([one.score for one in found]))
    for n, (person, box) in enumerate(boxed):
        index = looked.index(n) if n in looked else None
        if index is not None and posed[n]:
            pose = predictor.pose(found[index])
            if not training:
                pose = dataclasses.replace(pose, scores=0 * pose.scores)
            yield filled(as_annotation(person, box), dataset.skeleton.joints, pose, width, height, _SURE)
        elif index in distinct and found[index].score >= _LEAST_POSE_SCORE:
            yield annotation(predictor.pose(found[index]), width, height, _SURE)
        else:
            yield box_only(box, person.crowd)
    if dataset.format in LEAVE_BYSTANDERS:
        yield box_only(geometry.whole_image(image), crowd=True)


def fill(data: Path, output: Path, predictor: Predictor, anew: bool = False) -> None:
    """With `anew`, no validation photos are drawn, since a model's labels are no measure of its pupil."""
    (dataset,) = load_labels([data], LabelOptions(validation=0) if anew else LabelOptions())
    require_photos(one for one in dataset.people if one.split != "test")
    everyone = [
        dataclasses.replace(one, joints=one.joints * np.nan) if anew and one.split == "train" else one
        for one in (*dataset.people, *dataset.ignored)
        if one.image.is_file()  # Labels often list more photos of nobody than were kept with them.
    ]
    about = f"The labels of {dataset.path.name}. The joints that it lacks are model-labelled."
    with new_folder(output, ()) as folder:
        for split, file in (("train", "train.json"), ("validation", "val.json")):
            people = sorted((one for one in everyone if one.split == split), key=lambda one: one.image)
            images, annotations = list[Entry](), list[Entry]()
            for path, own in itertools.groupby(progress(people, unit="person"), key=lambda one: one.image):
                image, number = read_image(path), len(images) + 1
                name, size = os.path.relpath(path, output), {"width": image.shape[1], "height": len(image)}
                images.append({"id": number, "file_name": name, **size})
                found = annotate(predictor, image, list(own), dataset)
                annotations += (one | {"image_id": number} for one in found)
            if images:
                write_labels(folder / file, predictor.skeleton, images, annotations, about, predictor.framing)


def main(_: list[str]) -> None:
    if (output := Path(OUTPUT.value)).exists():
        raise SystemExit(f"{output}: exists. Name another folder.")
    fill(Path(DATA.value), output, Predictor(MODEL.value), ANEW.value)


if __name__ == "__main__":
    for name in ("data", "output"):
        flags.register_validator(name, bool, f"--{name} is required.")
    app.run(main)
