"""One skeleton for all the labels: overridden by a file, agreed between data sets, and given limbs."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from dscnn_tf.errors import require
from dscnn_tf.geometry import Array
from dscnn_tf.labels.dataset import Dataset, Person
from dscnn_tf.labels.files import expecting, read_json, read_yaml
from dscnn_tf.names import Pair, default_names, find_joints, match_joints
from dscnn_tf.skeleton import BODY, Skeleton, skeleton_from_names

_KEYS = ("joints", "limbs", "flip_pairs", "reference")


def shared_skeleton(datasets: Sequence[Dataset], file: Path | None) -> list[Dataset]:
    """The data sets on the union of their skeletons, as a skeleton file changes it."""
    content = _read(file) if file else {}
    if file and content.get("joints"):
        with expecting(file, "a skeleton"):
            names = _distinct([str(name).strip() for name in content["joints"]], file)
        if not all(_order(dataset.skeleton, names) for dataset in datasets):
            datasets = _united(datasets)  # Each joint need only be in one of them.
        datasets = [_with_joints(dataset, names, file) for dataset in datasets]
    agreed = _united(datasets)
    skeleton = agreed[0].skeleton
    if not skeleton.limbs and (joints := [person.joints for dataset in agreed for person in dataset.people]):
        skeleton = replace(skeleton, limbs=spanning_limbs(np.stack(joints)))
    if file:
        with expecting(file, "a skeleton"):
            skeleton = _overridden(skeleton, content, file)
    return [replace(dataset, skeleton=skeleton) for dataset in agreed]


def _united(datasets: Sequence[Dataset]) -> list[Dataset]:
    skeleton, united = _union(datasets), []
    for dataset in datasets:
        found = match_joints(skeleton.joints, dataset.skeleton.joints)
        order = [found.get(joint, -1) for joint in range(len(skeleton))]
        united.append(replace(_selected(dataset, order), skeleton=skeleton))
    return united


def _union(datasets: Sequence[Dataset]) -> Skeleton:
    """The first data set's joints, then those that each later one adds. COCO's and LSP's make `BODY`."""
    first = datasets[0]
    names: list[str] = []
    for dataset in datasets:
        own = _distinct(dataset.skeleton.joints, dataset.path)
        shared = match_joints(own, names)
        unnamed = any(joints == default_names(len(joints), False) for joints in (own, first.skeleton.joints))
        require(
            not names or len(shared) == len(own) == len(names) or (len(shared) > 1 and not unnamed),
            f"{dataset.path}: its joints ({', '.join(own)}) cannot be matched by name to those of "
            f"{first.path} ({', '.join(names)}). Give the same joints the same names.",
        )
        names += [name for joint, name in enumerate(own) if joint not in shared]
    if len(names) == len(first.skeleton):
        return first.skeleton
    if len(names) == len(find_joints(BODY.joints, names)):
        return BODY

    def joined(kind: str) -> tuple[Pair, ...]:
        named = (pair for dataset in datasets for pair in dataset.skeleton.to_json()[kind])
        ends = {frozenset(pair): pair for pair in (find_joints(pair, names) for pair in named)}
        return tuple((a, b) for a, b in ends.values())

    skeleton = skeleton_from_names(names, joined("limbs"))
    if not skeleton.flip_pairs and all(dataset.skeleton.flip_pairs for dataset in datasets):
        return replace(skeleton, flip_pairs=joined("flip_pairs"))
    return skeleton


def spanning_limbs(joints: Array) -> tuple[Pair, ...]:
    """The shortest tree through the joints of poses (N, L, 2), by their median distances."""
    from scipy.sparse.csgraph import minimum_spanning_tree

    sample = joints[:: max(1, len(joints) // 500)]
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # Joints never seen together.
        lengths = np.nanmedian(np.linalg.norm(sample[:, :, None] - sample[:, None], axis=-1), axis=0)
    starts, ends = minimum_spanning_tree(np.triu(np.nan_to_num(lengths + 1), 1)).nonzero()
    return tuple(sorted(zip(starts.tolist(), ends.tolist(), strict=True)))


def _read(file: Path) -> dict[str, Any]:
    content = read_json(file) if file.suffix.lower() == ".json" else read_yaml(file)
    require(isinstance(content, dict) and content, f"{file}: must hold some of the keys {', '.join(_KEYS)}.")
    content = {str(key).strip().lower(): value for key, value in content.items()}
    for key, value in content.items():
        require(key in _KEYS, f"{file}: has the key `{key}`. A skeleton has {', '.join(_KEYS)}.")
        require(value is None or isinstance(value, list), f"{file}: `{key}` must be a list, not `{value}`.")
    return content


def _distinct(names: Sequence[str], source: Path) -> Sequence[str]:
    for name in names:
        require(names.count(name) == 1, f"{source}: two joints are named `{name}`. Give each its own name.")
    return names


def _order(own: Skeleton, names: Sequence[str]) -> tuple[int, ...]:
    """The joints that these names pick, or else all if they are renamed by position, or else none."""
    found = match_joints(names, own.joints)
    if len(found) == len(names):
        return tuple(found.values())
    renamed = len(names) == len(own) and all(new == old for new, old in found.items())
    return tuple(range(len(own))) if renamed else ()


def _with_joints(dataset: Dataset, names: Sequence[str], file: Path) -> Dataset:
    own, order = dataset.skeleton, _order(dataset.skeleton, names)
    require(
        order,
        f"{file}: its {len(names)} joints are neither among those of {dataset.path} "
        f"({', '.join(own.joints)}), nor new names for all {len(own)} in their order.",
    )

    def kept(pairs: Sequence[Pair]) -> tuple[Pair, ...]:
        return tuple((order.index(a), order.index(b)) for a, b in pairs if a in order and b in order)

    skeleton = skeleton_from_names(names, kept(own.limbs))
    if not skeleton.flip_pairs and set(own.mirrored()[list(order)]) == set(order):
        skeleton = replace(skeleton, flip_pairs=kept(own.flip_pairs))
    return replace(_selected(dataset, order), skeleton=skeleton)


def _selected(dataset: Dataset, order: Sequence[int]) -> Dataset:
    """The labels with their joints in that order, where -1 stands for a joint of which nothing is known."""
    index = list(order)

    def select(person: Person) -> Person:
        return replace(
            person,
            joints=np.vstack([person.joints, [np.nan, np.nan]])[index],
            occluded=np.append(person.occluded, False)[index],
            absent=None if person.absent is None else np.append(person.absent, False)[index],
        )

    return replace(dataset, people=[*map(select, dataset.people)], ignored=[*map(select, dataset.ignored)])


def _overridden(skeleton: Skeleton, content: dict[str, Any], file: Path) -> Skeleton:
    def pair(names: Any) -> Pair:
        listed = isinstance(names, list)
        ends = find_joints([str(name) for name in names], skeleton.joints) if listed else ()
        require(
            len(set(ends)) == len(ends) == 2,
            f"{file}: {names} is not a pair of two of the joints {', '.join(skeleton.joints)}.",
        )
        return ends[0], ends[1]

    changes: dict[str, Any] = {
        key: tuple(map(pair, content[key] or [])) for key in ("limbs", "flip_pairs") if key in content
    }
    if "reference" in content:
        changes["reference"] = pair(content["reference"]) if content["reference"] else None
    flipped = [joint for ends in changes.get("flip_pairs", ()) for joint in ends]
    require(len(set(flipped)) == len(flipped), f"{file}: a joint is in two of the `flip_pairs`.")
    return replace(skeleton, **changes)
