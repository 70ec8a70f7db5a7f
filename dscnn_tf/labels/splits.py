"""Which photos train, validate and test. All the people of a photo go together."""

import glob
import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from dscnn_tf.errors import require
from dscnn_tf.labels.dataset import Dataset, Person, Split
from dscnn_tf.labels.files import fold, path_parts, read_text
from dscnn_tf.labels.options import LabelOptions

SPLITS: tuple[Split, ...] = ("train", "validation", "test")


def named_split(name: str) -> Split | None:
    """The split that a file's or a folder's name stands for."""
    words = set(re.findall("[a-z]+", name.lower()))
    if words & {"train", "training", "trainval"}:
        return "train"
    if words & {"val", "valid", "validation", "minival"}:
        return "validation"
    return "test" if words & {"test", "testing"} else None


def folder_split(folder: Path) -> Split | None:
    """The split of a folder that is named for one and for nothing else, unlike `my_test_project`."""
    return named_split(folder.name) if re.fullmatch(r"[a-z]+\d*", folder.name.lower()) else None


def merge(parts: Sequence[list[Person]]) -> list[Person]:
    """The people of several files or folders. A photo that is in more than one counts once, held out.

    A part that repeats all the training photos, as YOLO's `val` often does, holds nothing out.
    """
    training = {person.image for part in parts for person in part if person.split == "train"}
    owner: dict[Path, int] = {}
    for split in SPLITS:
        for index, part in enumerate(parts):
            photos = {person.image for person in part if person.split == split}
            if split == "train" or photos != training:
                owner.update(dict.fromkeys(photos, index))
    return [person for index, part in enumerate(parts) for person in part if owner.get(person.image) == index]


def assign_splits(datasets: Sequence[Dataset], options: LabelOptions) -> list[Dataset]:
    held_out = _held_out(datasets, options.holdout.strip())
    result = []
    for dataset in datasets:
        drawn = _validation(dataset, held_out, options)
        people, ignored = (_moved(group, held_out, drawn) for group in (dataset.people, dataset.ignored))
        result.append(replace(dataset, people=people, ignored=ignored, seeded_validation=bool(drawn)))
    return result


def _moved(people: list[Person], held_out: set[Path], drawn: set[Path]) -> list[Person]:
    def moved(person: Person) -> Person:
        if person.image in held_out:
            return replace(person, split="test")
        if person.image in drawn and person.split == "train":
            return replace(person, split="validation")
        return person

    return list(map(moved, people))


def _validation(dataset: Dataset, held_out: set[Path], options: LabelOptions) -> set[Path]:
    """The first photos in an order that only the seed and their names decide.

    They are drawn before any are held out. So `evaluate`, given no `--holdout`, still finds none among them
    that a model with one was trained on.
    """
    if options.validation == 0 or any(person.split == "validation" for person in dataset.people):
        return set()

    def rank(photo: Path) -> tuple[bytes, tuple[str, ...]]:
        return hashlib.sha256(ascii((options.split_seed, fold(photo.name))).encode()).digest(), photo.parts

    photos = sorted({person.image for person in dataset.people if person.split == "train"}, key=rank)
    drawn = set(photos[: round(options.validation * len(photos))]) - held_out
    free = [photo for photo in photos if photo not in held_out]
    return set(free[: min(max(len(drawn), 1), len(free) - 1)])


def _held_out(datasets: Sequence[Dataset], holdout: str) -> set[Path]:
    if not holdout:
        return set()
    photos = [{person.image for person in dataset.people} for dataset in datasets]
    if holdout.lower().startswith("last:"):
        count = holdout[len("last:") :].strip()
        require(count.isdecimal() and int(count) > 0, f"--holdout={holdout}: give a count, as in last:20.")
        for dataset, own in zip(datasets, photos, strict=True):
            require(int(count) <= len(own), f"--holdout={holdout}: {dataset.path} has {len(own)} photos.")
        return {photo for own in photos for photo in sorted(own, key=_natural)[-int(count) :]}

    if holdout.lower().endswith((".txt", ".csv", ".lst")):
        source = Path(holdout).expanduser()
        lines = (line.strip().strip('"') for line in read_text(source).splitlines())
        return _matching([line for line in lines if not line.startswith("#")], photos, str(source))
    return _matching(holdout.split(","), photos, "--holdout")


def _matching(patterns: Iterable[str], photos: list[set[Path]], source: str) -> set[Path]:
    """The photos whose paths end in one of these names or globs, with or without their extension."""
    by_name: dict[str, list[tuple[Path, tuple[str, ...]]]] = {}
    for photo in set().union(*photos):
        folders = path_parts(fold(str(photo.absolute().parent)))
        for name in (photo.name, photo.stem):
            by_name.setdefault(fold(name), []).append((photo, folders))

    def fits(name: str, pattern: str) -> bool:
        return name == pattern or fnmatchcase(name, pattern)

    chosen: set[Path] = set()
    for pattern in patterns:
        if not path_parts(pattern):
            continue
        *above, last = path_parts(fold(pattern))
        names = [name for name in by_name if fits(name, last)] if glob.has_magic(last) else [last]
        found = {
            photo
            for name in names
            for photo, folders in by_name.get(name, [])
            if all(map(fits, reversed(folders), reversed(above)))
        }
        require(found, f"{source}: `{pattern}` matches no labelled photo, such as {min(photos[0]).name}.")
        chosen |= found
    require(chosen, f"{source}: names no photo.")
    return chosen


def _natural(photo: Path) -> list[str | int]:
    """A key that puts frame9 before frame10."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", photo.as_posix())]
