"""DeepLabCut projects: `config.yaml`, and a `CollectedData` table in each folder of `labeled-data/`.

As in DeepLabCut, the configuration says which body parts, which scorer and which videos count.
"""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

import numpy as np

from dscnn_tf.errors import InputError, require
from dscnn_tf.geometry import Array, labelled
from dscnn_tf.labels.dataset import Dataset, Person
from dscnn_tf.labels.deeplabcut_tables import Table, read_table
from dscnn_tf.labels.files import expecting, read_yaml
from dscnn_tf.labels.merging import merge
from dscnn_tf.labels.options import LabelOptions
from dscnn_tf.labels.orientation import Header, as_shown, read_headers
from dscnn_tf.labels.pixels import require_pixels
from dscnn_tf.names import find_joints, match_joints
from dscnn_tf.paths import Finder, fold, listing
from dscnn_tf.skeleton import skeleton_from_names

SUFFIXES = (".csv", ".h5")
_SCENE = "single"  # The individual whose points are the scene's landmarks.


@dataclass(frozen=True)
class _Config:
    path: Path
    parts: list[str]
    edges: list[list[str]]
    scorer: str
    videos: set[str]  # The folded names of their folders.


def read(source: Path, options: LabelOptions) -> Dataset:
    """A project's folder or `config.yaml`, or only one folder or table of its labelled frames."""
    above = [folder.parent for folder in (source, *source.parents[:2]) if fold(folder.name) == "labeled-data"]
    root = above[0] if above else source if source.is_dir() else source.parent
    configs = [source] if source.suffix.lower() in (".yaml", ".yml") else listing(root, "config.yaml")
    config = _read_config(configs[0]) if configs else _Config(source, [], [], "", set())
    skipped = Counter[str]()
    if source.suffix.lower() in SUFFIXES:
        tables = [read_table([source])]
    else:
        tables = _tables(root if source.is_file() else source, config, skipped)

    seen = list(dict.fromkeys(part for table in tables for part in _parts(table)))
    require(
        not config.parts or match_joints(config.parts, seen),
        f"{config.path}: lists the body parts {', '.join(config.parts)}, but {tables[0].path.name} has "
        f"{', '.join(seen)}. Make them agree.",
    )
    names = config.parts or seen
    parts = [(table.path, _people(table, names, root, skipped)) for table in tables]
    people = merge(parts, skipped)
    headers = read_headers(people)
    for path, own in parts:
        require_pixels(path, own, {})
    people = as_shown(people, options.orientation, headers, {})
    require_pixels(source, people, headers, outside=1)
    people = [_within_frame(person, headers.get(person.image), skipped) for person in people]
    # A new project's configuration joins body parts that do not exist, and DeepLabCut lets that pass.
    limbs = [(ends[0], ends[1]) for edge in config.edges if (ends := find_joints(edge, names))]
    return Dataset(source, "deeplabcut", skeleton_from_names(names, limbs), "frame", people, +skipped)


def _read_config(path: Path) -> _Config:
    content = read_yaml(path, as_text=True) or {}
    with expecting(path, "a DeepLabCut configuration"):
        several = content.get("multianimalproject", "").lower() in ("true", "yes")
        key = "multianimalbodyparts" if several or content.get("bodyparts") == "MULTI!" else "bodyparts"
        parts = content.get(key) or []
        require(isinstance(parts, list), f"{path}: `{key}` must be a list, not `{parts}`.")
        edges = content.get("skeleton")
        videos = content.get("video_sets")
        return _Config(
            path,
            [part.strip() for part in parts],
            [[a, b] for a, b in edges] if isinstance(edges, list) else [],
            content.get("scorer", "").strip(),
            {fold(PureWindowsPath(video).stem) for video in videos or []},
        )


def _tables(source: Path, config: _Config, skipped: Counter[str]) -> list[Table]:
    """The scorer's table of each listed video; of every video if none of those has one, as in DeepLabCut."""
    (top, *_) = listing(source, "labeled-data") or [source]
    files: dict[Path, list[Path]] = {}  # A table's one or two, by their path without its suffix.
    for path in (path for folder in (top, *listing(top)) for path in listing(folder, "collecteddata*")):
        if path.suffix.lower() in SUFFIXES:
            files.setdefault(path.with_name(fold(path.stem)), []).append(path)
    require(files, f"{source}: has no annotations: no labeled-data/*/CollectedData_*.csv or .h5.")

    own = [key for key in files if not config.scorer or key.name == fold(f"CollectedData_{config.scorer}")]
    for folder, count in Counter(key.parent for key in own).items():
        require(
            count == 1, f"{folder}: holds the labels of {count} scorers. Name one as `scorer` in config.yaml."
        )
    listed = [key for key in own if fold(key.parent.name) in config.videos] or own
    tables = []
    for key, paths in files.items():
        if key not in listed:
            reason = "video that `video_sets` does not list" if key in own else "another scorer"
            try:
                skipped[reason] += _subjects(read_table(paths[:1]))
            except InputError:
                skipped[f"unreadable table ({reason})"] += 1
            continue
        table = read_table(paths)
        if config.scorer and set(map(fold, table.scorers)) - {fold(config.scorer)}:
            skipped["another scorer"] += _subjects(table)
        else:
            tables.append(table)
    require(
        tables,
        f"{config.path}: its scorer is `{config.scorer}`, but the name or the `scorer` row of "
        f"{files[next(iter(listed or files))][0]} has another. Correct `scorer`, or name that table.",
    )
    return tables


def _parts(table: Table) -> list[str]:
    return list(dict.fromkeys(part for individual, part in table.points if individual != _SCENE))


def _subjects(table: Table) -> int:
    marked = np.argwhere(labelled(table.values))
    return len(
        {(row, table.points[column][0]) for row, column in marked if table.points[column][0] != _SCENE}
    )


def _people(table: Table, names: list[str], root: Path, skipped: Counter[str]) -> list[Person]:
    """An empty cell says that a part is out of view. Of a part without columns, the table says nothing."""
    individuals = list(dict.fromkeys(individual for individual, _ in table.points if individual != _SCENE))
    own = _parts(table)
    joint = {own[there]: index for index, there in match_joints(names, own).items()}
    poses = np.full((len(table.frames), len(individuals), len(names), 2), np.nan)
    asked = np.zeros((len(individuals), len(names)), bool)
    for column, (individual, part) in enumerate(table.points):
        if individual != _SCENE and part in joint:
            poses[:, individuals.index(individual), joint[part]] = table.values[:, column]
            asked[individuals.index(individual), joint[part]] = True
        else:
            kind = "the scene" if individual == _SCENE else f"`{part}`, which the configuration does not list"
            skipped[f"point of {kind}"] += int(labelled(table.values[:, column]).sum())

    finder, frames = Finder(table.path, [[table.path.parent], [root]]), dict[Path, Array]()
    for (where, frame), pose in zip(table.frames, poses, strict=True):
        if np.isnan(pose).all():
            skipped["no keypoints"] += 1
            continue
        require(frame, f"{table.path}: {where} names no frame.")
        photo = finder.photo(frame)
        require(
            np.array_equal(frames.setdefault(photo, pose), pose, equal_nan=True),
            f"{table.path}: {where} labels {photo.name} again, and differently. Delete one of the rows.",
        )
    return [
        Person(photo, joints, np.zeros(len(names), bool), absent=columns & ~labelled(joints))
        for photo, pose in frames.items()
        for joints, columns in zip(pose, asked, strict=True)
        if labelled(joints).any()
    ]


def _within_frame(person: Person, header: Header | None, skipped: Counter[str]) -> Person:
    """A point on or beyond the frame's edge is DeepLabCut's other way to say that a part is out of view."""
    x, y = ((person.joints <= 0) | (person.joints >= (header.shown if header else np.inf))).T
    outside = x | y
    skipped["point outside its frame"] += int(outside.sum())
    joints = np.where(outside[:, None], np.nan, person.joints)
    return replace(
        person, joints=joints, absent=outside if person.absent is None else outside | person.absent
    )
