"""Which photos train, validate and test. All the people of a photo go together."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from dscnn_tf.errors import InputError, require
from dscnn_tf.labels.dataset import Dataset, Person, Split
from dscnn_tf.labels.files import read_text
from dscnn_tf.labels.frames import Shot, sequences
from dscnn_tf.labels.options import LabelOptions
from dscnn_tf.paths import PathIndex, fold, natural_order, path_parts

SPLITS: tuple[Split, ...] = ("train", "validation", "test")
_STRETCH = 10  # The fewest neighbouring frames to validate on, where that many are wanted.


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


def assign_splits(
    datasets: Sequence[Dataset], options: LabelOptions, stretches: bool = True
) -> list[Dataset]:
    held_out = _held_out(datasets, options.holdout.strip())
    result = []
    for dataset in datasets:
        drawn = _validation(dataset, held_out, options, stretches)
        drawn |= _validation_without_poses(dataset, drawn, options) if drawn else set()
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


def _validation(
    dataset: Dataset, held_out: set[Path], options: LabelOptions, in_stretches: bool
) -> set[Path]:
    """The first photos in an order that only the seed and their names decide.

    Frames of a video come in stretches, since a frame between two training frames tests nothing. The order
    is fixed before any are held out. So `evaluate`, given no `--holdout`, still finds none among the first
    that a model with one was trained on.
    """
    if options.validation == 0 or any(person.split == "validation" for person in dataset.people):
        return set()

    photos = {person.image for person in dataset.people if person.split == "train"}
    videos = sequences(photos) if in_stretches else [[[photo]] for photo in photos]
    wanted = round(options.validation * sum(map(len, videos)))
    stretches = []
    for video in videos:
        length = max(1, min(wanted, _STRETCH), round(options.validation * len(video)))
        count = max(1, len(video) // length)
        stretches += [video[len(video) * n // count : len(video) * (n + 1) // count] for n in range(count)]
    shots = [
        [photo for photo in shot if photo not in held_out]
        for stretch in sorted(stretches, key=lambda stretch: _rank(stretch[0][0], options))
        for shot in stretch
    ]
    free, drawn = list(filter(None, shots)), sum(map(bool, shots[:wanted]))
    if len(videos) < len(shots):  # A hold-out can take a whole stretch, which must not leave too few.
        drawn = max(drawn, round(options.validation * len(free)))
    return {photo for shot in free[: min(max(drawn, 1), len(free) - 1)] for photo in shot}


def _validation_without_poses(dataset: Dataset, drawn: set[Path], options: LabelOptions) -> set[Path]:
    """Of the photos with no labelled joint. A video's frame goes with the posed one before it."""
    posed = {one.image for one in dataset.people}
    listed = {one.image for one in (*dataset.people, *dataset.ignored) if one.split == "train"}
    chosen, unposed = set[Path](), list[Shot]()
    for video in sorted(sequences(listed), key=lambda video: _rank(video[0][0], options)):
        last = next((photo for shot in video for photo in shot if photo in posed), None)
        unposed += [] if last else video
        for photo in (photo for shot in video for photo in shot):
            last = photo if photo in posed else last
            chosen |= {photo} if last in drawn else set()
    return chosen.union(*unposed[: round(options.validation * len(unposed))])


def _rank(photo: Path, options: LabelOptions) -> tuple[bytes, tuple[str, ...]]:
    return hashlib.sha256(ascii((options.split_seed, fold(photo.name))).encode()).digest(), photo.parts


def _held_out(datasets: Sequence[Dataset], holdout: str) -> set[Path]:
    if not holdout:
        return set()
    photos = [{person.image for person in dataset.people} for dataset in datasets]
    listed = [own | {one.image for one in each.ignored} for each, own in zip(datasets, photos, strict=True)]
    if holdout.lower().startswith("last:"):
        count = holdout[len("last:") :].strip()
        require(count.isdecimal() and int(count) > 0, f"--holdout={holdout}: give a count, as in last:20.")
        for dataset, own in zip(datasets, photos, strict=True):
            require(int(count) <= len(own), f"--holdout={holdout}: {dataset.path} has {len(own)} photos.")
        firsts = (sorted(map(natural_order, own))[-int(count)] for own in photos)
        return {  # With the photos among and after them that have no labelled joint.
            photo
            for first, own in zip(firsts, listed, strict=True)
            for photo in own
            if natural_order(photo) >= first
        }

    if holdout.lower().endswith((".txt", ".csv", ".lst")):
        source = Path(holdout).expanduser()
        lines = (line.strip().strip('"') for line in read_text(source).splitlines())
        return _matching([line for line in lines if not line.startswith("#")], listed, str(source))
    return _matching(holdout.split(","), listed, "--holdout")


def _matching(patterns: Iterable[str], photos: list[set[Path]], source: str) -> set[Path]:
    """The photos that these names or globs pick."""
    index, chosen = PathIndex(set().union(*photos)), set[Path]()
    for pattern in filter(path_parts, patterns):
        if not (found := index.select(pattern, source)):
            raise InputError(
                f"{source}: `{pattern}` matches no labelled photo, such as {min(photos[0]).name}."
            )
        chosen.update(found)
    require(chosen, f"{source}: names no photo.")
    return chosen
