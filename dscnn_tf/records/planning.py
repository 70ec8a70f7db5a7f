"""What the labels alone decide: who goes into which shard, and the subject's proportions."""

import itertools
from collections import Counter, deque
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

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

T = TypeVar("T")
_SHARD = 64  # Records. It does not depend on the runner or its workers, so neither do the records.
_MOVED, _REMEMBERED = 0.25, 32  # A new pose is this share of its span away from each of so many earlier ones.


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
    whole = in_whole_frames(framing, _accompanied(entries))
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


def _shards(name: str, records: list[T]) -> Iterator[tuple[str, list[T]]]:
    count = -(-len(records) // _SHARD)
    for index in range(count):
        yield f"{name}-{index:05}-of-{count:05}.tfrecord", records[index::count]


def describe_subject(dataset: Dataset, training: list[Entry], frame_shares: list[float]) -> Subject:
    joints = np.stack([entry.person.joints for entry in training])
    ratios = [entry.reference for entry in training] / geometry.sizes(geometry.body_patch(joints))[:, 0]
    ratio, share = (round(float(np.median(values)), 4) for values in (ratios, frame_shares))
    upright = dataset.framing == "person" or _upright(joints, dataset.skeleton)
    return Subject(dataset.skeleton, dataset.framing, ratio, share, upright, _accompanied(training))


def _accompanied(entries: list[Entry]) -> float:
    company = Counter(entry.person.image for entry in entries if entry.person.split == "train")
    return round(sum(count for count in company.values() if count > 1) / max(company.total(), 1), 4)


def count_distinct(training: list[Entry]) -> int:
    """The subjects, less those who have hardly moved since an earlier frame of their video."""
    poses: dict[Path, list[Array]] = {}
    for entry in training:
        poses.setdefault(entry.person.image, []).append(entry.person.joints)
    count = 0
    for video in sequences(poses):
        earlier = deque[Array](maxlen=_REMEMBERED)
        for joints in (joints for shot in video for photo in shot for joints in poses[photo]):
            moved = np.fmax.reduce(np.linalg.norm(np.array([*earlier, joints]) - joints, axis=-1), axis=-1)[
                :-1
            ]
            if not (moved < _MOVED * geometry.sizes(geometry.bounds(joints)).max()).any():
                earlier.append(joints)
                count += 1
    return count


def _upright(joints: Array, skeleton: Skeleton) -> bool:
    """Whether the subject's long axis keeps to one direction, mirror images aside.

    One that lies across the frame with its left always on the same hand is seen from above. It may have kept
    still while it was labelled, but it can turn.
    """
    axes = (joints[:, a] - joints[:, b] for a, b in itertools.combinations(range(joints.shape[1]), 2))
    axis = max(axes, key=lambda vectors: np.nansum(np.linalg.norm(vectors, axis=-1)))
    angles = np.arctan2(axis[:, 1], np.abs(axis[:, 0]))[np.linalg.norm(axis, axis=-1) > 0]
    across = sum((np.nan_to_num(joints[:, a] - joints[:, b]) for a, b in skeleton.flip_pairs), 0 * axis)
    hands = np.sign(np.nan_to_num(axis[:, 0] * across[:, 1] - axis[:, 1] * across[:, 0]))
    from_above = abs(angles.mean()) < np.radians(60) and abs(hands.sum()) > 0.9 * np.abs(hands).sum()
    return bool(angles.std() < np.radians(30) and not from_above)
