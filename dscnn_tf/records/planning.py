"""What the labels alone decide: who goes into which shard, and the subject's proportions."""

import itertools
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from dscnn_tf import geometry
from dscnn_tf.errors import require
from dscnn_tf.geometry import Array
from dscnn_tf.labels.dataset import Dataset
from dscnn_tf.labels.frames import sequences
from dscnn_tf.records.manifest import Subject, in_whole_frames
from dscnn_tf.records.scenes import labelled_photos
from dscnn_tf.records.shards import Entry, Job, RecordSettings, SceneJob
from dscnn_tf.skeleton import Skeleton, reference_lengths

_SHARD = 64  # Records. It does not depend on the runner or its workers, so neither do the records.
# A subject is new if, against each of so many earlier ones, a joint has moved by this share of its span,
# or its thumbnail has changed by so many grey levels on average.
_REMEMBERED, _MOVED, _CHANGED = 16, 0.25, 10


def plan(datasets: list[Dataset], settings: RecordSettings) -> tuple[list[Job], Counter[str]]:
    """The shards to write, their people shuffled, and how many annotations were left out for what."""
    require(
        len(datasets[0].skeleton) > 1,
        f"{datasets[0].path}: has one joint, but a length on the subject sizes its patches. Label two.",
    )
    skipped = sum((dataset.skipped for dataset in datasets), Counter[str]())
    rng = np.random.default_rng(settings.seed)
    entries = []
    for source, dataset in enumerate(datasets):
        lengths = reference_lengths(np.stack([person.joints for person in dataset.people]), dataset.skeleton)
        for person, length in zip(dataset.people, lengths, strict=True):
            if length > 0:
                entries.append(Entry(person, source, float(length), int(rng.integers(2**32))))
            else:
                skipped["fewer than two distinct joints"] += 1
    entries.sort(key=lambda entry: entry.seed)

    jobs, framing = [], datasets[0].framing
    whole = in_whole_frames(framing, _accompanied(datasets))
    for split in ("train", "validation", "test"):
        chosen = [entry for entry in entries if entry.person.split == split][: settings.limit or None]
        require(
            chosen or split != "train",
            f"{datasets[0].path}: has no training subject with at least two labelled joints.",
        )
        jobs += [Job(file, split, own, framing, whole, settings) for file, own in _shards(split, chosen)]
    return jobs, skipped


def plan_scenes(datasets: list[Dataset], settings: RecordSettings) -> list[SceneJob]:
    """The shards of whole photos. Labels often list more photos of nobody than were kept with them."""
    listed = [photo for source, dataset in enumerate(datasets) for photo in labelled_photos(dataset, source)]
    shown = {photo.image for photo in listed if len(photo.boxes)}
    photos = [photo for photo in listed if (len(photo.boxes) or photo.image not in shown)]
    photos = [photo for photo in photos if photo.image.is_file()]
    if not shown:
        return []
    usual = float(np.median(np.concatenate([geometry.sizes(photo.boxes).max(axis=-1) for photo in listed])))
    order, jobs = np.random.default_rng(settings.seed).permutation(len(photos)), []
    for split in ("train", "validation"):
        chosen = [photos[n] for n in order if photos[n].split == split][: settings.limit or None]
        jobs += [SceneJob(file, split, own, usual) for file, own in _shards(f"scenes-{split}", chosen)]
    return jobs


def _shards[T](name: str, records: list[T]) -> Iterator[tuple[str, list[T]]]:
    count = -(-len(records) // _SHARD)
    for index in range(count):
        yield f"{name}-{index:05}-of-{count:05}.tfrecord", records[index::count]


def describe_subject(datasets: list[Dataset], training: list[Entry], frame_shares: list[float]) -> Subject:
    dataset = datasets[0]
    joints = np.stack([entry.person.joints for entry in training])
    ratios = [entry.reference for entry in training] / geometry.sizes(geometry.body_patch(joints))[:, 0]
    ratio, share = (round(float(np.median(values)), 4) for values in (ratios, frame_shares))
    upright = dataset.framing == "person" or _upright(joints, dataset.skeleton)
    return Subject(dataset.skeleton, dataset.framing, ratio, share, upright, _accompanied(datasets))


def _accompanied(datasets: list[Dataset]) -> float:
    posed = [one.image for dataset in datasets for one in dataset.people if one.split == "train"]
    company = Counter(posed + [one.image for each in datasets for one in each.ignored if one.box is not None])
    return round(sum(company[photo] > 1 for photo in posed) / max(len(posed), 1), 4)


def count_distinct(training: list[Entry], looks: dict[int, Array]) -> int:
    """The subjects, less those who have hardly changed since an earlier frame of their video.

    `looks` are their thumbnails, by their seeds. Aligned faces have one pose, but are no frames of a video.
    """
    entries: dict[Path, list[Entry]] = {}
    for entry in training:
        if entry.seed in looks:
            entries.setdefault(entry.person.image, []).append(entry)

    def alike(one: Entry, other: Entry) -> bool:
        moved = np.fmax.reduce(np.linalg.norm(one.person.joints - other.person.joints, axis=-1))
        span = geometry.sizes(geometry.bounds(one.person.joints)).max()
        return bool(moved < _MOVED * span and np.abs(looks[one.seed] - looks[other.seed]).mean() < _CHANGED)

    count = 0
    for video in sequences(entries):
        earlier = deque[Entry](maxlen=_REMEMBERED)
        for entry in (entry for shot in video for photo in shot for entry in entries[photo]):
            if not any(alike(entry, other) for other in earlier):
                earlier.appendleft(entry)
                count += 1
    return count


def _upright(joints: Array, skeleton: Skeleton) -> bool:
    """Whether the subject's long axis keeps to one direction, mirror images aside.

    One that lies across the frame and is seen from above may have kept still while labelled, but it can turn.
    """
    first, last = _long_axis(joints, range(len(skeleton)))
    axis = joints[:, last] - joints[:, first]
    angles = np.arctan2(axis[:, 1], np.abs(axis[:, 0]))[np.linalg.norm(axis, axis=-1) > 0]
    can_turn = abs(angles.mean()) < np.radians(60) and _from_above(joints, skeleton)
    return bool(angles.std() < np.radians(30) and not can_turn)


def _from_above(joints: Array, skeleton: Skeleton) -> bool:
    """Whether left and right joints mostly lie on opposite sides of the spine."""
    unpaired = np.flatnonzero(skeleton.mirrored() == np.arange(len(skeleton))).tolist()
    if len(unpaired) < 2 or not skeleton.flip_pairs:
        return False
    first, last = _long_axis(joints, unpaired)
    x, y = np.moveaxis(joints - joints[:, first, None], -1, 0)
    sides = (x[:, last, None] * y - y[:, last, None] * x)[:, np.array(skeleton.flip_pairs)].prod(axis=-1)
    return bool((sides < 0).sum() > 2 * (sides > 0).sum())


def _long_axis(joints: Array, among: Iterable[int]) -> tuple[int, int]:
    def length(pair: tuple[int, int]) -> float:
        return float(np.nansum(np.linalg.norm(joints[:, pair[0]] - joints[:, pair[1]], axis=-1)))

    return max(itertools.combinations(among, 2), key=length)
