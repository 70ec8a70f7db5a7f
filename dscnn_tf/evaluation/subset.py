"""The people of a data set that an evaluation scores."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np

from dscnn_tf.errors import require
from dscnn_tf.geometry import Array
from dscnn_tf.labels.dataset import Dataset, Person
from dscnn_tf.paths import match_paths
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

    @cached_property
    def image_ids(self) -> dict[Path, int | str]:
        """The id of each of the data set's photos, where the labels give one."""
        ids = {person.image: person.image_id for person in self.dataset.people + self.dataset.ignored}
        return {photo: int(key) if key.isdecimal() else key for photo, key in ids.items() if key is not None}

    @cached_property
    def _by_id(self) -> dict[str, list[Path]]:
        """The split's photos. Roboflow and CVAT start the ids of each split anew."""
        everyone = self.dataset.people + self.dataset.ignored
        photos: dict[str, list[Path]] = {}
        for photo in {person.image for person in everyone if self.split in ("all", person.split)}:
            if photo in self.image_ids:
                photos.setdefault(str(self.image_ids[photo]), []).append(photo)
        return photos

    def photo_of_id(self, image_id: object, file: Path) -> str:
        """The path of the photo that a `file` of COCO results means by an id, or else a name for the id."""
        key = str(image_id).strip().removesuffix(".0")
        key = str(int(key)) if key.isdecimal() else key
        photos = self._by_id.get(key, [])
        require(len(photos) < 2, f"{file}: two labelled photos have the id {key}. Name one label file.")
        return str(photos[0]) if photos else f"image {key}"

    def match(self, sources: Collection[str], file: Path) -> dict[str, Path]:
        """The subset's photo that each of a `file`'s sources stands for. Other sources are left out."""
        labelled = (person.image for person in self.dataset.people + self.dataset.ignored)
        named = match_paths(sources, labelled, file, moved=True)
        photos = {named[photo]: photo for photo in self.photos if photo in named}
        require(
            photos,
            f"{file}: names no photo of split `{self.split}`, such as {self.photos[0].name}. "
            f"It has {f'`{min(sources)}`' if sources else 'no results'}.",
        )
        return photos

    def describe(self) -> str:
        total = len(self.dataset.people)
        skipped = ", ".join(f"{why} ({count:,})" for why, count in self.dataset.skipped.items())
        return (
            f"{self.dataset.path}, split `{self.split}`: {len(self.people):,} of the {total:,} labelled "
            f"subjects, in {len(self.photos):,} photos."
        ) + (skipped and f" Skipped in the labels: {skipped}.")


def select(
    dataset: Dataset, split: str = "test", limit: int = 0, unseen: Callable[[Path], bool] | None = None
) -> Subset:
    """The people of a split, or of "all", in its first `limit` photos that are `unseen`."""
    members = [index for index, person in enumerate(dataset.people) if split in ("all", person.split)]
    require(
        members,
        f"{dataset.path}: has no {split} split. Choose another with --split, or name test photos with "
        "--holdout.",
    )
    people = [dataset.people[index] for index in members]
    ignored = [person for person in dataset.ignored if split in ("all", person.split)]
    listed = dict.fromkeys(person.image for person in people + ignored)
    photos = list(islice(filter(unseen, listed), limit or None))
    taken = set(photos)
    rows = np.flatnonzero([person.image in taken for person in people])
    require(
        len(rows),
        f"{dataset.path}: every labelled photo of split `{split}` trained the model, so none is left to "
        "score. Use other photos, train again with --holdout, or pass --include_trained.",
    )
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


def default_split(dataset: Dataset, cautious: bool = False) -> str:
    """The labels' test split, or else their own validation split, or else all of them.

    `cautious` takes the seeded validation split in place of all. It is for a model that does not list all
    its training photos: whatever its joints are called, it may have been trained on these labels.
    """
    splits = {person.split for person in dataset.people}
    if "test" in splits:
        return "test"
    return "validation" if "validation" in splits and (cautious or not dataset.seeded_validation) else "all"
