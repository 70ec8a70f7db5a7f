"""Joining the people of several label files, which may name the same photos."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from dscnn_tf.errors import require
from dscnn_tf.labels.dataset import Person
from dscnn_tf.labels.splits import SPLITS


def merge(parts: Sequence[tuple[Path, list[Person]]], skipped: Counter[str]) -> list[Person]:
    """The people of each file or folder. A photo that several label alike counts once, and is held out.

    A split that repeats all the training photos, as YOLO's `val` often does, holds none of them out.
    """
    labels: dict[Path, dict[int, list[Person]]] = {}
    for index, (_, people) in enumerate(parts):
        for person in people:
            labels.setdefault(person.image, {}).setdefault(index, []).append(person)
    photos = {
        split: {person.image for _, people in parts for person in people if person.split == split}
        for split in SPLITS
    }
    ranks = {
        split: -1 if split != "train" and photos[split] >= photos["train"] else rank
        for rank, split in enumerate(SPLITS)
    }

    owners: dict[Path, int] = {}
    for photo, versions in labels.items():
        owner = owners[photo] = max(versions, key=lambda index: ranks[versions[index][0].split])
        for index in versions.keys() - {owner}:
            require(
                _content(versions[index]) == _content(versions[owner]),
                f"{parts[owner][0]}: labels {photo.name} differently from {parts[index][0]}. Name the one "
                "to read, or move the other away.",
            )
            skipped["photo labelled twice"] += len(versions[index])
    return [
        person
        for index, (_, people) in enumerate(parts)
        for person in people
        if owners[person.image] == index
    ]


def _content(people: list[Person]) -> list[list[float]]:
    """What is said of a photo, in any order of its subjects."""
    values = (np.r_[p.joints.ravel(), p.occluded, [] if p.box is None else p.box] for p in people)
    return sorted(np.nan_to_num(each.round(2), nan=-np.inf).tolist() for each in values)
