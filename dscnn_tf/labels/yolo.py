"""YOLO-pose, as Ultralytics, CVAT and Roboflow write it: a YAML file, and a text file for each photo."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from dscnn_tf.errors import InputError, require
from dscnn_tf.geometry import Array, labelled
from dscnn_tf.labels.dataset import (
    Dataset,
    Person,
    Split,
    box_with_area,
    empty_photos,
    flagged_points,
    nobody,
)
from dscnn_tf.labels.files import Finder, expecting, fold, listing, path_parts, read_text, read_yaml
from dscnn_tf.labels.options import LabelOptions
from dscnn_tf.labels.orientation import read_header, turned
from dscnn_tf.labels.splits import merge, named_split
from dscnn_tf.names import COCO_JOINTS, default_names, is_human, means_people
from dscnn_tf.skeleton import Skeleton, skeleton_from_names

_PHOTOS = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff", ".avif", ".jfif")
_KEYS: dict[str, Split] = {"train": "train", "val": "validation", "valid": "validation", "test": "test"}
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
    with expecting(path, "a YOLO-pose description"):
        joints, values = map(int, config["kpt_shape"])
        require(joints > 0 and values in (2, 3), f"{path}: `kpt_shape` must be [points, 2] or [points, 3].")
        names = config.get("names") or {}
        classes = {
            int(k): str(v) for k, v in (names.items() if isinstance(names, dict) else enumerate(names))
        }
        project = _Project(path, joints, values, classes, options.orientation == "stored")
        sources = [(split, list(_pairs(source))) for split, source in _sources(path.parent, config)]
    wanted = {key for key, name in classes.items() if fold(name.strip()) == fold(options.category.strip())}
    require(
        wanted or not options.category,
        f"{path}: has no class `{options.category}`, only {', '.join(classes.values())}.",
    )

    parts, listed, used, skipped = [], [], set(), Counter[str]()
    for split, pairs in sources:
        parts.append(list[Person]())
        for photo, labels in pairs:
            listed.append(nobody(photo, joints, split))
            rows = _rows(labels, project) if labels else []
            chosen = [row for row in rows if not wanted or row[0] in wanted]
            skipped["another category"] += len(rows) - len(chosen)
            used |= {int(row[0]) for row in chosen if len(row) > 5}
            parts[-1] += _people(chosen, listed[-1], project)
    require(any(parts), f"{path}: has no annotations: no `labels` folder beside its `images` holds any.")
    require(used, f"{path}: its labels have boxes only, and no keypoints. Export them as YOLO-pose.")

    people_named = means_people(classes.get(key, "") for key in used)
    with expecting(path, "a YOLO-pose description"):
        skeleton = _skeleton(config, project, used, people_named)
    human, people = people_named or is_human(skeleton.joints), merge(parts)
    empty = empty_photos(listed, people)
    return Dataset(path, "yolo", skeleton, "person" if human else "frame", people, +skipped, empty)


def _skeleton(config: dict[str, Any], project: _Project, used: set[int], people: bool) -> Skeleton:
    mirror = [int(index) for index in config.get("flip_idx") or range(project.joints)]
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
    require(
        sorted(mirror) == list(range(len(names))) and all(mirror[b] == a for a, b in enumerate(mirror)),
        f"{project.path}: `flip_idx` must swap pairs among the points 0 to {len(names) - 1}, not {mirror}.",
    )
    skeleton = skeleton_from_names(names)
    pairs = tuple((a, b) for a, b in enumerate(mirror) if a < b)
    return replace(skeleton, flip_pairs=pairs or skeleton.flip_pairs)


def _sources(root: Path, config: dict[str, Any]) -> list[tuple[Split, Path]]:
    """Each split's folders of photos, or text files that list them."""
    bases = [root]
    if config.get("path") and (base := Finder([root]).find(str(config["path"]))):
        bases.append(base)
    finder, sources = Finder(bases), []
    for key, split in _KEYS.items():
        entries = config.get(key) or []
        for entry in map(str, entries if isinstance(entries, list) else [entries]):
            inner = "/".join(part for part in path_parts(entry) if part != "..")  # Roboflow's lead one up.
            if found := finder.find(inner) or finder.find(entry):
                sources.append((split, found))
            elif labels := finder.find(_swapped(Path(inner), "images", "labels").as_posix()):
                sources.append((split, _swapped(labels, "labels", "images")))
    if sources:
        return sources
    for folder in [*listing(root, "labels"), *(f for top in listing(root) for f in listing(top, "labels"))]:
        for labels in [below for below in listing(folder) if below.is_dir()] or [folder]:
            split = named_split(str(labels.relative_to(root))) or "train"
            sources.append((split, _swapped(labels, "labels", "images")))
    return sources


def _swapped(path: Path, old: str, new: str) -> Path:
    """A path with its last step named `old` changed to `new`, in the letter case that it has on disk."""
    for index in reversed(range(len(path.parts))):
        if path.parts[index].lower() == old:
            above = Path(*path.parts[:index])
            found = listing(above, new) if path.is_absolute() else []
            return (found[0] if found else above / new).joinpath(*path.parts[index + 1 :])
    return path


def _pairs(source: Path) -> Iterator[tuple[Path, Path | None]]:
    """Each photo, or where it was expected, with its label file if it has one."""
    if source.is_file():
        finder = Finder([source.parent])
        photos = [finder.photo(line) for line in read_text(source).splitlines() if line.strip()]
        folders = {photo.parent: _swapped(photo.parent, "images", "labels") for photo in photos}
        found = {folder: _by_stem(labels, (".txt",)) for folder, labels in folders.items()}
        yield from ((photo, found[photo.parent].get(fold(photo.stem))) for photo in dict.fromkeys(photos))
        return
    folder = _swapped(source, "images", "labels")
    images, labels = _by_stem(source, _PHOTOS), _by_stem(folder if folder.is_dir() else source, (".txt",))
    for stem in sorted(images.keys() | (labels.keys() - {"classes", "labels"})):
        yield images.get(stem) or source / f"{labels[stem].stem}.jpg", labels.get(stem)
    for name in sorted({below.name for top in (source, folder) for below in listing(top) if below.is_dir()}):
        yield from _pairs(source / name)


def _by_stem(folder: Path, suffixes: tuple[str, ...]) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for file in listing(folder):
        if file.suffix.lower() in suffixes and files.setdefault(fold(file.stem), file) != file:
            raise InputError(f"{file}: has the same name as {files[fold(file.stem)].name}. Rename one.")
    return files


def _rows(path: Path, project: _Project) -> list[Array]:
    rows, length = [], 5 + project.joints * project.values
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
            not (np.append(row[1:5], _points(row, project)[0]) > _FARTHEST).any(),
            f"{where} has coordinates in pixels. YOLO's are shares of the photo's width and height.",
        )
        rows.append(row)
    return rows


def _points(row: Array, project: _Project) -> tuple[Array, Array]:
    """Joints and occlusion. Without flags, a point at (0, 0) or below zero has no label."""
    points = row[5:].reshape(-1, project.values) if len(row) > 5 else np.zeros((project.joints, 3))
    if points.shape[1] == 2:
        known = labelled(points) & (points >= 0).all(axis=1) & points.any(axis=1)
        points = np.column_stack([points, 2 * known])
    return flagged_points(points)


def _people(rows: list[Array], photo: Person, project: _Project) -> list[Person]:
    if not rows:
        return []
    header = read_header(photo.image)
    if header is None:
        problem = "not a readable image" if photo.image.exists() else "no such photo, with any extension"
        raise InputError(f"{photo.image}: {problem}. YOLO labels are shares of their photo's size.")
    size, people = header.stored if project.stored else header.shown, []
    for row in rows:
        joints, occluded = _points(row, project)
        box = box_with_area((row[1:3] - row[3:5] / 2) * size, row[3:5] * size)
        person = replace(photo, joints=joints * size, occluded=occluded, box=box)
        people.append(turned(person, header) if project.stored else person)
    return people
