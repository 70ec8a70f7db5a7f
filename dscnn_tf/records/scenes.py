"""Whole photos with every subject's box, from which a detector learns."""

from collections.abc import Set
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dscnn_tf import geometry
from dscnn_tf.geometry import Array, Image
from dscnn_tf.labels.dataset import Dataset, Person, Split
from dscnn_tf.labels.frames import sequences
from dscnn_tf.media.images import decode_image
from dscnn_tf.skeleton import Framing

LEAVE_BYSTANDERS = ("lsp", "lspet", "flic")  # These label one person, whoever else is in the photo.
_LEAST_LABELLED = 0.5  # The share of a subject's joints that its box can be taken from.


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
    """The photos in which the labels account for every subject, those that surely show nobody included."""
    if dataset.format in LEAVE_BYSTANDERS:
        return []
    usual = np.median([geometry.sizes(geometry.tight_box(one.joints)).max() for one in dataset.people])
    splits = {one.image: one.split for one in (*dataset.ignored, *dataset.people)}
    rows: dict[Path, list[tuple[Array, bool]]] = {}
    for one in (*dataset.people, *dataset.ignored):
        if (box := subject_box(one, dataset.framing)) is None:
            continue
        # A few joints do not say where the rest of the subject is.
        vague = box is not one.box and geometry.labelled(one.joints).mean() < _LEAST_LABELLED
        if vague:
            box = geometry.squares(geometry.centres(box), 2 * usual) if one.box is None else one.box
        rows.setdefault(one.image, []).append((box, one.crowd or bool(vague)))
    rows |= {photo: [] for photo in _showing_nobody(dataset, splits.keys() - rows.keys(), rows.keys())}
    return [
        LabelledPhoto(
            photo,
            source,
            split,
            np.array([box for box, _ in rows[photo]], np.float32).reshape(-1, 4),
            np.array([crowd for _, crowd in rows[photo]], bool),
        )
        for photo, split in splits.items()
        if photo in rows
    ]


def _showing_nobody(dataset: Dataset, blank: Set[Path], labelled: Set[Path]) -> Set[Path]:
    """A blank frame of a video that has labelled ones may only be waiting for its labels.

    So may any blank row of DeepLabCut's. SLEAP lists a blank frame only if someone marked it as empty.
    """
    if dataset.format == "sleap":
        return blank
    if dataset.format not in ("coco", "yolo"):
        return set()
    videos = ({photo for shot in video for photo in shot} for video in sequences(blank | labelled))
    return set().union(*(video for video in videos if video <= blank))
