"""One skeleton for all the labels: overridden by a file, agreed between data sets, and given limbs."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from dscnn_tf.errors import InputError, require
from dscnn_tf.geometry import Array
from dscnn_tf.labels.dataset import Dataset, Person
from dscnn_tf.labels.files import expecting, read_json, read_yaml
from dscnn_tf.labels.names import find_joints, is_human, match_joints, skeleton_from_names
from dscnn_tf.skeleton import Pair, Skeleton

_KEYS = ("joints", "limbs", "flip_pairs", "reference")


def shared_skeleton(datasets: Sequence[Dataset], file: Path | None) -> list[Dataset]:
    """The data sets on the first one's skeleton, as a skeleton file changes it."""
    content = _read(file) if file else {}
    if file and content.get("joints"):
        with expecting(file, "a skeleton"):
            names = _distinct([str(name).strip() for name in content["joints"]], file)
        datasets = [_with_joints(dataset, names, file) for dataset in datasets]
    first = datasets[0]
    skeleton, agreed = first.skeleton, [first]
    _distinct(skeleton.joints, first.path)
    for dataset in datasets[1:]:
        order = find_joints(skeleton.joints, dataset.skeleton.joints)
        require(
            len(order) == len(dataset.skeleton),
            f"{dataset.path}: its joints ({', '.join(dataset.skeleton.joints)}) are not those of "
            f"{first.path} ({', '.join(skeleton.joints)}). List the ones they share in a --skeleton file.",
        )
        agreed.append(_selected(dataset, order))
    if not skeleton.limbs and (joints := [person.joints for dataset in agreed for person in dataset.people]):
        skeleton = replace(skeleton, limbs=spanning_limbs(np.stack(joints)))
    if file:
        with expecting(file, "a skeleton"):
            skeleton = _overridden(skeleton, content, file)
    return [replace(dataset, skeleton=skeleton) for dataset in agreed]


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


def _with_joints(dataset: Dataset, names: Sequence[str], file: Path) -> Dataset:
    """Picks joints that the labels name, or else renames them all by position."""
    own = dataset.skeleton
    found = match_joints(names, own.joints)
    if len(found) == len(names):
        order = tuple(found.values())
    elif len(names) == len(own) and all(new == old for new, old in found.items()):
        order = tuple(range(len(own)))
    else:
        raise InputError(
            f"{file}: its {len(names)} joints are neither among those of {dataset.path} "
            f"({', '.join(own.joints)}), nor new names for all {len(own)} in their order."
        )

    def kept(pairs: Sequence[Pair]) -> tuple[Pair, ...]:
        return tuple((order.index(a), order.index(b)) for a, b in pairs if a in order and b in order)

    skeleton = skeleton_from_names(names, kept(own.limbs))
    if not skeleton.flip_pairs and set(own.mirrored()[list(order)]) == set(order):
        skeleton = replace(skeleton, flip_pairs=kept(own.flip_pairs))
    framing = "person" if is_human(names) else dataset.framing
    return replace(_selected(dataset, order), skeleton=skeleton, framing=framing)


def _selected(dataset: Dataset, order: Sequence[int]) -> Dataset:
    def select(people: list[Person]) -> list[Person]:
        return [replace(p, joints=p.joints[list(order)], occluded=p.occluded[list(order)]) for p in people]

    return replace(dataset, people=select(dataset.people), ignored=select(dataset.ignored))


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
