"""What every label reader returns."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np

from dscnn_tf.geometry import Array, labelled
from dscnn_tf.skeleton import Framing, Skeleton

Split = Literal["train", "validation", "test"]


@dataclass(frozen=True)
class Person:
    """One labelled subject, human or not."""

    image: Path
    joints: Array  # (L, 2) float; NaN where there is no label.
    occluded: Array  # (L,) bool: labelled, but hidden.
    split: Split = "train"
    patch: Array | None = None  # (4,): the body patch that the data set's own protocol gives, if any.
    box: Array | None = None  # (4,): the labelled box, if it has an area.
    area: float | None = None  # The labelled outline's, in square pixels.
    crowd: bool = False
    image_id: str | None = None  # In COCO labels, whose results name a photo by it.
    # (L,) bool: known not to be in view. Of any other joint without a label, nothing is known.
    absent: Array | None = None


@dataclass(frozen=True)
class Dataset:
    path: Path
    format: str
    skeleton: Skeleton
    framing: Framing
    people: list[Person]  # Each has at least one labelled joint.
    skipped: Counter[str] = field(default_factory=Counter)  # Annotations left out, by reason.
    # Crowds and subjects with no labelled joint. In OKS AP, finding one of them is no error. A photo of
    # nobody stands here as a subject with neither joints nor a box.
    ignored: list[Person] = field(default_factory=list)
    seeded_validation: bool = False  # Whether the validation split was drawn, as the labels have none.
    categories: tuple[str, ...] = ()  # What the labels call their subjects, if they say.
    category_ids: frozenset[str] = frozenset()  # In COCO labels, whose results name a category by one.

    def sifted(self) -> Dataset:
        """With crowds and subjects that have no labelled joint counted, and moved to `ignored`."""
        people, ignored, skipped = [], list(self.ignored), self.skipped.copy()
        for person in self.people:
            if person.crowd or not labelled(person.joints).any():
                ignored.append(person)
                skipped["crowd" if person.crowd else "no keypoints"] += 1
            else:
                people.append(person)
        return replace(self, people=people, ignored=ignored, skipped=skipped)


def flagged_points(points: Array) -> tuple[Array, Array]:
    """Joints and occlusion from COCO's (L, 3), whose flag is 0 for no label, 1 for hidden, 2 for visible."""
    known = (points[:, 2] > 0) & labelled(points)
    return np.where(known[:, None], points[:, :2], np.nan), known & (points[:, 2] == 1)


def box_with_area(corner: Array, size: Array) -> Array | None:
    box = np.concatenate([corner, corner + size])
    return box if np.isfinite(box).all() and (size > 0).all() else None


def nobody(image: Path, joints: int, split: Split, image_id: str | None = None) -> Person:
    return Person(image, np.full((joints, 2), np.nan), np.zeros(joints, bool), split, image_id=image_id)


def empty_photos(listed: Iterable[Person], people: Iterable[Person]) -> list[Person]:
    """Of a `nobody` for each listed photo, those whose photos show none of the people."""
    taken = {person.image for person in people}
    return list({entry.image: entry for entry in listed if entry.image not in taken}.values())
