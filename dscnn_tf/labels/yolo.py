"""YOLO-pose, as Ultralytics, CVAT and Roboflow write it: a YAML file, and a text file for each photo."""

import contextlib
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from dscnn_tf.errors import InputError, require
from dscnn_tf.geometry import Array, labelled
from dscnn_tf.labels.dataset import (
    Dataset,
    Person,
    box_with_area,
    empty_photos,
    flagged_points,
    nobody,
)
from dscnn_tf.labels.files import expecting, read_text, read_yaml
from dscnn_tf.labels.merging import merge
from dscnn_tf.labels.options import LabelOptions
from dscnn_tf.labels.orientation import read_header, turned
from dscnn_tf.labels.pixels import without_placeholders
from dscnn_tf.labels.yolo_layout import sources
from dscnn_tf.names import COCO_JOINTS, default_names, means_people
from dscnn_tf.paths import fold
from dscnn_tf.skeleton import Skeleton, skeleton_from_names

_COCO_MIRROR = skeleton_from_names(COCO_JOINTS).mirrored().tolist()
_FARTHEST = 2  # In photo sides. A coordinate beyond it is in pixels.


@dataclass(frozen=True)
class _Project:
    path: Path
    joints: int
    values: int  # For each point: 2, or 3 with its flag.
    classes: dict[int, str]
    stored: bool  # Whether the labels are on a rotated photo's stored pixels.


def read(path: Path, options: LabelOptions) -> Dataset:
    config = read_yaml(path)
    require(
        isinstance(config, dict) and "kpt_shape" in config,
        f"{path}: has no `kpt_shape`, so it describes boxes only, or is not YOLO's. Export it as YOLO-pose.",
    )
    shape = config["kpt_shape"]
    with expecting(path, "a YOLO-pose description, whose `kpt_shape` is [points, 2] or [points, 3]"):
        joints, values = map(int, shape if isinstance(shape, list) else [shape])
    require(joints > 0 and values in (2, 3), f"{path}: `kpt_shape` must be [points, 2] or [points, 3].")
    with expecting(path, "a YOLO-pose description, whose `names` are a list or are numbered"):
        names = config.get("names") or {}
        names = [names] if isinstance(names, str) else names
        classes = {
            int(k): str(v) for k, v in (names.items() if isinstance(names, dict) else enumerate(names))
        }
    project = _Project(path, joints, values, classes, options.orientation == "stored")
    wanted = {key for key, name in classes.items() if fold(name.strip()) == fold(options.category.strip())}
    require(
        wanted or not options.category,
        f"{path}: has no class `{options.category}`, only {', '.join(classes.values())}.",
    )

    skipped = Counter[str]()
    read = [
        (source, [_rows(labels, project, skipped) if labels else [] for _, labels in source.pairs])
        for source in sources(path, config, skipped)
    ]
    # A class whose keypoints are missing, or only ever zeros, is not the subject.
    wanted = wanted or {int(row[0]) for _, files in read for rows in files for row in rows if any(row[5:])}
    parts, listed, used = [], [], set()
    for source, files in read:
        people = list[Person]()
        for (photo, labels), rows in zip(source.pairs, files, strict=True):
            listed.append(nobody(photo, joints, source.split))
            chosen = [row for row in rows if not wanted or row[0] in wanted]
            skipped["another category"] += len(rows) - len(chosen)
            used |= {int(row[0]) for row in chosen if len(row) > 5}
            require(
                not chosen or photo.exists(),
                f"{photo}: no such photo, with any extension, for the labels in {labels}. Restore the photo, "
                "or rename or delete that file.",
            )
            people += _people(chosen, listed[-1], project)
        parts.append((source.path, people))
    people = merge(parts, skipped)
    require(people, f"{path}: has no annotations: no `labels` folder beside its `images` holds any.")
    require(used, f"{path}: its labels have boxes only, and no keypoints. Export them as YOLO-pose.")

    categories = tuple(classes.get(key, "") for key in sorted(used))
    with expecting(path, "a YOLO-pose description"):
        skeleton = _skeleton(config, project, used, bool(means_people(categories)))
    empty = empty_photos(listed, people)
    return Dataset(path, "yolo", skeleton, "frame", people, +skipped, empty, categories=categories)


def _skeleton(config: dict[str, Any], project: _Project, used: set[int], people: bool) -> Skeleton:
    mirror = _mirror(config.get("flip_idx") or [], project)
    given = config.get("kpt_names") or {}
    if isinstance(given, dict):
        lists = [given.get(key) or given.get(str(key)) or given.get(project.classes.get(key)) for key in used]
    else:
        lists = [given]
    named = {tuple(str(name).strip() for name in names) for names in lists if names}
    require(len(named) < 2, f"{project.path}: its classes have different keypoints. Choose with --category.")
    names = named.pop() if named else default_names(project.joints, people or mirror == _COCO_MIRROR)
    require(
        len(names) == project.joints,
        f"{project.path}: `kpt_names` lists {len(names)} keypoints, but `kpt_shape` says {project.joints}.",
    )
    skeleton = skeleton_from_names(names)
    pairs = tuple((a, b) for a, b in enumerate(mirror) if a < b)
    return replace(skeleton, flip_pairs=pairs or skeleton.flip_pairs)


def _mirror(given: Any, project: _Project) -> list[int]:
    """Each point's mirror image, from a `flip_idx` that lists those, or the pairs that swap."""
    points = list(range(project.joints))
    with contextlib.suppress(TypeError, ValueError):
        if all(isinstance(pair, list) for pair in given):
            swaps = [(int(a), int(b)) for pair in given for a, b in (pair, pair[::-1])]
            partners = dict(swaps)
            valid = set(swaps) == partners.items() and set(partners) <= set(points)
            mirror = [partners.get(point, point) for point in points] if valid else []
        else:
            mirror = [int(index) for index in given]
        if sorted(mirror) == points and all(mirror[b] == a for a, b in enumerate(mirror)):
            return mirror
    raise InputError(
        f"{project.path}: `flip_idx` must swap pairs among the points 0 to {points[-1]}, not {given}."
    )


def _rows(path: Path, project: _Project, skipped: Counter[str]) -> list[Array]:
    """A row that is repeated counts once, as in Ultralytics."""
    rows, length = dict[bytes, Array](), 5 + project.joints * project.values
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if not (cells := line.partition("#")[0].replace(",", ".").split()):
            continue
        where = f"{path}: line {number}"
        with expecting(where, "numbers with spaces between"):
            row = np.array(cells, np.float64)
        require(
            len(row) in (5, length),
            f"{where} has {len(row)} values, but a class, a box and the {project.joints} keypoints of "
            f"`kpt_shape` make {length}. Correct {project.path.name}, or export the labels again.",
        )
        require(row[0].is_integer(), f"{where} starts with {cells[0]}, which is not a class number.")
        require(
            not project.classes or row[0] in project.classes,
            f"{where} has class {cells[0]}, which the `names` of {project.path.name} lack.",
        )
        require(
            not (np.append(row[1:5], _points(row, project)[0]) > _FARTHEST).any(),
            f"{where} has coordinates in pixels. YOLO's are shares of the photo's width and height.",
        )
        skipped["repeated row"] += row.tobytes() in rows
        rows[row.tobytes()] = row
    return list(rows.values())


def _points(row: Array, project: _Project) -> tuple[Array, Array]:
    """Joints and occlusion. Without flags, a point at (0, 0) or below zero has no label."""
    points = row[5:].reshape(-1, project.values) if len(row) > 5 else np.zeros((project.joints, 3))
    if points.shape[1] == 2:
        known = labelled(points) & (points >= 0).all(axis=1) & points.any(axis=1)
        points = np.column_stack([points, 2 * known])
    return flagged_points(without_placeholders(points))


def _people(rows: list[Array], photo: Person, project: _Project) -> list[Person]:
    if not rows:
        return []
    header = read_header(photo.image)
    if header is None:
        raise InputError(
            f"{photo.image}: not a readable image. YOLO labels are shares of their photo's size."
        )
    size, people = header.stored if project.stored else header.shown, []
    for row in rows:
        joints, occluded = _points(row, project)
        box = box_with_area((row[1:3] - row[3:5] / 2) * size, row[3:5] * size)
        absent = ~labelled(joints) if len(row) > 5 else None  # A box alone says nothing of the joints.
        person = replace(photo, joints=joints * size, occluded=occluded, box=box, absent=absent)
        people.append(turned(person, header) if project.stored else person)
    return people
