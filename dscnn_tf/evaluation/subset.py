"""The people of a data set that an evaluation scores."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from dscnn_tf.errors import require
from dscnn_tf.geometry import Array
from dscnn_tf.labels.dataset import Dataset, Person
from dscnn_tf.skeleton import Skeleton, reference_lengths


@dataclass(frozen=True)
class Subset:
    dataset: Dataset
    split: str  # A split's name, or "all".
    people: list[Person]  # N, in the labels' order.
    reference: Array  # (N,): d(J).
    photos: list[Path]  # The people's, then those of nobody.
    ignored: list[Person]  # The data set's, in these photos.
    rows: Array  # (N,): each person's place among those of the whole split.
    split_size: int

    @property
    def skeleton(self) -> Skeleton:
        return self.dataset.skeleton

    @cached_property
    def truth(self) -> Array:
        """The labels, (N, L, 2)."""
        return np.stack([person.joints for person in self.people])

    def describe(self) -> str:
        total = len(self.dataset.people)
        return (
            f"{self.dataset.path}, split `{self.split}`: {len(self.people):,} of the {total:,} labelled "
            f"subjects, in {len(self.photos):,} photos."
        )


def select(dataset: Dataset, split: str = "test", limit: int = 0) -> Subset:
    """The people of a split, or of "all"; with a `limit`, those in its first so many photos."""
    members = [index for index, person in enumerate(dataset.people) if split in ("all", person.split)]
    require(
        members,
        f"{dataset.path}: has no {split} split. Choose another with --split, or name test photos with "
        "--holdout.",
    )
    people = [dataset.people[index] for index in members]
    ignored = [person for person in dataset.ignored if split in ("all", person.split)]
    photos = list(dict.fromkeys(person.image for person in people + ignored))[: limit or None]
    taken = set(photos)
    rows = np.flatnonzero([person.image in taken for person in people])
    # A missing d(J) is estimated from all the labels, so it does not depend on the split or the limit.
    lengths = reference_lengths(np.stack([person.joints for person in dataset.people]), dataset.skeleton)
    return Subset(
        dataset,
        split,
        [people[row] for row in rows],
        lengths[members][rows],
        photos,
        [person for person in ignored if person.image in taken],
        rows,
        len(people),
    )


def default_split(dataset: Dataset, model: Skeleton | None) -> str:
    """The labels' test split, or else their own validation split, or else all of them.

    A model with the labels' joints may have been trained on them, so it gets the seeded validation split in
    place of all.
    """
    splits = {person.split for person in dataset.people}
    if "test" in splits:
        return "test"
    related = model is not None and set(model.joints) == set(dataset.skeleton.joints)
    return "validation" if "validation" in splits and (related or not dataset.seeded_validation) else "all"
