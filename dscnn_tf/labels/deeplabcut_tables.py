"""One of DeepLabCut's tables of labels or predictions, from its `.csv` or `.h5` file."""

import contextlib
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dscnn_tf.errors import InputError, require
from dscnn_tf.geometry import Array, labelled
from dscnn_tf.labels import hdf
from dscnn_tf.labels.tables import Numbers, read_rows
from dscnn_tf.paths import fold, path_parts

_HEADERS = ("scorer", "individuals", "bodyparts", "coords")
_ROUNDING = 0.5  # In pixels: how far a spreadsheet may move a point when it saves a table.

Point = tuple[str, str]  # An individual, which is "" in a project of one animal, and a body part.


@dataclass(frozen=True)
class Table:
    path: Path
    scorers: set[str]
    points: list[Point]  # P of them.
    frames: list[tuple[str, str]]  # F of them: where the row stands, for errors, and its frame's path.
    values: Array  # (F, P, 2); NaN where there is no label.
    likelihoods: Array  # (F, P); NaN but in a table of predictions.


def read_table(files: Sequence[Path]) -> Table:
    """A table from one file, or from both of its files, which must then agree."""
    first, *others = sorted(files, key=lambda path: path.suffix.lower())
    table, copies = _read(first), []
    for path in others:
        with contextlib.suppress(InputError):  # A file that cannot be read contradicts nothing.
            copies.append(_read(path))
    for copy in copies:
        own, other = _labels(table), _labels(copy)
        for frame, point in sorted(own.keys() | other.keys()):
            places = [labels.get((frame, point), (math.nan, math.nan)) for labels in (own, other)]
            require(
                math.dist(*places) <= _ROUNDING,
                f"{first}: labels `{point[1]}` of {frame} differently from {copy.path.name}. Delete the one "
                "that is out of date.",
            )
    return table


def _labels(table: Table) -> dict[tuple[str, Point], tuple[float, float]]:
    frames = [fold("".join(path_parts(frame)[-1:])) for _, frame in table.frames]
    return {
        (frames[row], table.points[column]): tuple(table.values[row, column])
        for row, column in np.argwhere(labelled(table.values))
    }


def _read(path: Path) -> Table:
    return _read_hdf(path) if path.suffix.lower() == ".h5" else _read_csv(path)


def _read_hdf(path: Path) -> Table:
    rows, columns, values = hdf.read_table(path)
    require(
        {len(column) for column in columns} in ({3}, {4}),
        f"{path}: its columns must be named by scorer, body part and coordinate.",
    )
    headings = [(column[0], "".join(column[1:-2]), *column[-2:]) for column in columns]
    frames = [(f"row {number}", "/".join(row)) for number, row in enumerate(rows, 1)]
    return _table(path, headings, frames, values)


def _read_csv(path: Path) -> Table:
    rows = read_rows(path, "bodyparts")
    titles = [next(filter(None, cells)).lower() for _, cells in rows]
    require("coords" in titles and "bodyparts" in titles, f"{path}: lacks its `bodyparts` or `coords` row.")
    axes = [cell.lower() for cell in rows[titles.index("coords")][1]]
    columns = [index for index, axis in enumerate(axes) if axis in ("x", "y", "likelihood")]
    require(columns, f"{path}: its header must give each body part one x and one y column.")

    def filled(title: str) -> list[str]:
        """A header row, where a merged cell names the columns to its right as well."""
        cells = rows[titles.index(title)][1] if title in titles else []
        cells = cells + [""] * (len(axes) - len(cells))
        for index in range(columns[0] + 1, len(cells)):
            cells[index] = cells[index] or cells[index - 1]
        return [cells[index] for index in columns]

    start = max(titles.index("coords"), titles.index("bodyparts")) + 1
    number, frames, values = Numbers(path), [], []
    for (line, cells), title in zip(rows[start:], titles[start:], strict=True):
        if title in _HEADERS:
            own = [cells[index].lower() for index in columns if index < len(cells)]
            require(
                title in titles[:start]
                and all(new in ("", old.lower()) for new, old in zip(own, filled(title), strict=False)),
                f"{path}: line {line} starts a table with another header. Keep one table in a file.",
            )
            continue
        require(
            not any(cells[len(axes) :]),
            f"{path}: line {line} has {len(cells)} cells, but the header has {len(axes)}. "
            "With decimal commas, separate the cells by semicolons.",
        )
        # The cells before the coordinates hold the frame's path: in one piece, or since version 2.2 in three.
        frames.append((f"line {line}", "/".join(filter(None, cells[: columns[0]]))))
        values.append([number(cells[index], line) if index < len(cells) else math.nan for index in columns])
    headings = list(zip(*map(filled, _HEADERS), strict=True))
    return _table(path, headings, frames, np.reshape(values, (len(frames), len(columns))))


def _table(path: Path, headings: Sequence[hdf.Key], frames: list[tuple[str, str]], values: Array) -> Table:
    """`headings` has the scorer, individual, body part and coordinate of each column of `values`."""
    columns = [(individual, part, axis.lower()) for _, individual, part, axis in headings]
    points = list(dict.fromkeys((individual, part) for individual, part, _ in columns))
    counts = Counter(columns)
    require(
        all(counts[*point, axis] == 1 for point in points for axis in "xy"),
        f"{path}: its header must give each body part one x and one y column.",
    )
    places = {column: place for place, column in enumerate(columns)}
    order = [[places.get((*point, axis), -1) for axis in ("x", "y", "likelihood")] for point in points]
    values = np.column_stack([values, np.full(len(values), np.nan)])[:, order]
    values[~labelled(values[..., :2])] = np.nan
    scorers = {heading[0] for heading in headings} - {""}
    return Table(path, scorers, points, frames, values[..., :2], values[..., 2])
