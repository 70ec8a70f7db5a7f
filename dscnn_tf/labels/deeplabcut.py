"""DeepLabCut projects: `config.yaml`, and a `CollectedData_*.csv` in each folder of `labeled-data/`."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from dscnn_tf.errors import InputError, require
from dscnn_tf.geometry import labelled
from dscnn_tf.labels.dataset import Dataset, Person
from dscnn_tf.labels.files import Finder, expecting, fold, listing, read_yaml
from dscnn_tf.labels.options import LabelOptions
from dscnn_tf.labels.orientation import as_shown
from dscnn_tf.labels.tables import Numbers, Row, read_rows
from dscnn_tf.names import find_joints, is_human, match_joints
from dscnn_tf.skeleton import skeleton_from_names

TABLES = "collecteddata*.csv"

Column = tuple[str, str, int]  # An individual, a body part, and 0 for x or 1 for y.


def read(source: Path, options: LabelOptions) -> Dataset:
    """A project's folder or `config.yaml`, or only one folder or table of its labelled frames."""
    above = [folder.parent for folder in (source, *source.parents[:2]) if fold(folder.name) == "labeled-data"]
    root = above[0] if above else source if source.is_dir() else source.parent
    configs = [source] if source.suffix.lower() in (".yaml", ".yml") else listing(root, "config.yaml")
    config = (read_yaml(configs[0]) if configs else None) or {}
    with expecting(configs[0] if configs else source, "a DeepLabCut configuration"):
        parts = config.get("multianimalbodyparts" if config.get("multianimalproject") else "bodyparts")
        names = [str(part).strip() for part in parts or []]
        edges = [[str(a), str(b)] for a, b in config.get("skeleton") or []]

    paths = (
        [source] if source.suffix.lower() == ".csv" else _tables(root if source.is_file() else source, config)
    )
    tables = {path: _header(path, read_rows(path, "bodyparts")) for path in paths}
    seen = list(dict.fromkeys(part for columns, _ in tables.values() for _, part, _ in columns.values()))
    if names and not len(names) == len(seen) == len(match_joints(names, seen)):
        raise InputError(
            f"{configs[0]}: lists {len(names)} body parts ({', '.join(names)}), but {paths[0].name} has "
            f"{len(seen)} ({', '.join(seen)}). Make them agree."
        )
    names = names or seen

    people, skipped = [], Counter[str]()
    for path, (columns, rows) in tables.items():
        people += _people(path, columns, rows, names, Finder([path.parent, root]), skipped)
    # A new project's configuration joins body parts that do not exist, and DeepLabCut lets that pass.
    limbs = [(ends[0], ends[1]) for edge in edges if (ends := find_joints(edge, names))]
    skeleton, people = skeleton_from_names(names, limbs), as_shown(people, options.orientation, {})
    return Dataset(source, "deeplabcut", skeleton, "person" if is_human(names) else "frame", people, skipped)


def _tables(source: Path, config: dict[str, Any]) -> list[Path]:
    tops = listing(source, "labeled-data") or [source]
    tables = []
    for folder in (tops[0], *listing(tops[0])):
        found = listing(folder, TABLES)
        if not found and (binary := listing(folder, "collecteddata*.h5")):
            raise InputError(f"{binary[0]}: has no CSV file beside it. Save the labels again in DeepLabCut.")
        own = [path for path in found if fold(path.stem) == fold(f"CollectedData_{config.get('scorer')}")]
        require(
            len(own or found) < 2,
            f"{folder}: holds the labels of {len(found)} scorers. Name one as `scorer` in config.yaml.",
        )
        tables += own or found
    require(tables, f"{source}: has no annotations: no labeled-data/*/CollectedData_*.csv.")
    return tables


def _header(path: Path, rows: list[Row]) -> tuple[dict[int, Column], list[Row]]:
    """What each column of coordinates holds, and the rows of frames."""
    titles = [next(filter(None, cells)).lower() for _, cells in rows]
    require("coords" in titles and "bodyparts" in titles, f"{path}: lacks its `bodyparts` or `coords` row.")
    axes = [cell.lower() for cell in rows[titles.index("coords")][1]]

    def filled(title: str) -> list[str]:
        """A header row, where a merged cell names the columns to its right as well."""
        cells = rows[titles.index(title)][1] if title in titles else []
        cells = cells + [""] * (len(axes) - len(cells))
        for index in range(1, len(cells)):
            cells[index] = cells[index] or cells[index - 1]
        return cells

    individuals, parts = filled("individuals"), filled("bodyparts")
    columns = {
        index: (individuals[index], parts[index], "xy".index(axis))
        for index, axis in enumerate(axes)
        if axis in ("x", "y") and individuals[index] != "single"  # Its points are the scene's landmarks.
    }
    counts = Counter(column[:2] for column in columns.values())
    require(
        set(counts.values()) == {2} and len(set(columns.values())) == len(columns),
        f"{path}: its header must give each body part one x and one y column.",
    )
    start = max(titles.index("coords"), titles.index("bodyparts")) + 1
    headers = ("scorer", "individuals", "bodyparts", "coords")
    frames = [row for row, title in zip(rows[start:], titles[start:], strict=True) if title not in headers]
    for line, cells in frames:
        require(
            not any(cells[len(axes) :]),
            f"{path}: line {line} has {len(cells)} cells, but the header has {len(axes)}. "
            "With decimal commas, separate the cells by semicolons.",
        )
    first = min(index for index, axis in enumerate(axes) if axis in ("x", "y"))
    # The cells before the coordinates hold the frame's path: in one piece, or since version 2.2 in three.
    return columns, [(line, ["/".join(filter(None, cells[:first])), *cells[1:]]) for line, cells in frames]


def _people(
    path: Path,
    columns: dict[int, Column],
    rows: list[Row],
    names: list[str],
    finder: Finder,
    skipped: Counter[str],
) -> list[Person]:
    individuals = list(dict.fromkeys(individual for individual, _, _ in columns.values()))
    joint = {part: find_joints([part], names)[0] for _, part, _ in columns.values()}
    number, frames = Numbers(path), dict[Path, np.ndarray]()
    for line, cells in rows:
        poses = np.full((len(individuals), len(names), 2), np.nan)
        for index, (individual, part, axis) in columns.items():
            if index < len(cells):
                poses[individuals.index(individual), joint[part], axis] = number(cells[index], line)
        poses[~labelled(poses)] = np.nan
        if np.isnan(poses).all():
            skipped["no keypoints"] += 1
            continue
        require(cells[0], f"{path}: line {line} names no frame.")
        photo = finder.photo(cells[0])
        require(
            np.array_equal(frames.setdefault(photo, poses), poses, equal_nan=True),
            f"{path}: line {line} labels {photo.name} again, and differently. Delete one of the rows.",
        )
    return [
        Person(photo, joints, np.zeros(len(names), bool))
        for photo, poses in frames.items()
        for joints in poses
        if labelled(joints).any()
    ]
