"""Whole photos with every subject's box, from which a detector learns."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dscnn_tf import geometry
from dscnn_tf.geometry import Array, Image
from dscnn_tf.labels.dataset import Dataset, Person, Split
from dscnn_tf.media.images import decode_image
from dscnn_tf.skeleton import Framing

LEAVE_BYSTANDERS = ("lsp", "lspet", "flic")  # These label one person, whoever else is in the photo.
_LIST_EMPTY_PHOTOS = ("coco", "yolo", "sleap")  # An empty row of DeepLabCut's may be a frame not yet done.


@dataclass(frozen=True)
class Scene:
    """Boxes are in pixels of the stored image, which is the whole photo, perhaps scaled down."""

    name: str
    source: int  # Which of the `--data` paths it came from.
    jpeg: bytes
    boxes: Array  # (N, 4); there may be none.
    crowd: Array  # (N,): boxes in which a detection is neither right nor wrong.

    def image(self) -> Image:
        return decode_image(self.jpeg, self.name)


@dataclass(frozen=True)
class LabelledPhoto:
    image: Path
    source: int
    split: Split
    boxes: Array
    crowd: Array


def subject_box(person: Person, framing: Framing) -> Array | None:
    """The tight box that a detector should give. Only people's labelled boxes follow one convention."""
    if geometry.labelled(person.joints).any() and (framing != "person" or person.box is None):
        return geometry.tight_box(person.joints)
    return person.box


def labelled_photos(dataset: Dataset, source: int) -> list[LabelledPhoto]:
    """The photos in which the labels account for every subject, those of nobody included."""
    if dataset.format in LEAVE_BYSTANDERS:
        return []
    subjects: dict[Path, list[Person]] = {}
    for person in (*dataset.people, *dataset.ignored):
        subjects.setdefault(person.image, []).append(person)
    photos = []
    for image, own in subjects.items():
        known = [(box, one.crowd) for one in own if (box := subject_box(one, dataset.framing)) is not None]
        if known or (dataset.format in _LIST_EMPTY_PHOTOS and len(own) == 1):
            boxes = np.array([box for box, _ in known], np.float32).reshape(-1, 4)
            crowd = np.array([crowd for _, crowd in known], bool)
            photos.append(LabelledPhoto(image, source, own[0].split, boxes, crowd))
    return photos
