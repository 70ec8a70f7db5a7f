"""Files of predictions: arrays with a pose for each person, or results that name their photos."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from dscnn_tf.errors import require
from dscnn_tf.evaluation.predictions import Instance, JointOrder, Predictions
from dscnn_tf.evaluation.subset import Subset
from dscnn_tf.geometry import Array, labelled
from dscnn_tf.labels.deeplabcut_tables import read_table
from dscnn_tf.labels.files import expecting, read_json, read_mat, read_text
from dscnn_tf.labels.pixels import are_shares
from dscnn_tf.labels.sleap import open_project
from dscnn_tf.labels.tables import Numbers, read_rows
from dscnn_tf.names import is_human
from dscnn_tf.prediction.files import journal
from dscnn_tf.skeleton import BODY, COCO, LSP

_MAT_LAYOUTS = [(2, 1, 0), (2, 0, 1), (0, 1, 2)]  # The axes of people, joints and coordinates.


@dataclass(frozen=True)
class _Result:
    """A pose in the photo that a file names; without joints, a photo of nobody."""

    source: str
    joints: dict[str, list[float]]  # Each one's x, y and score, with NaN for what is not given.
    score: float = 1.0
    category: str = ""


def read_predictions(path: Path, subset: Subset, name: str) -> Predictions:
    require(path.is_file(), f"{path}: no such file.")
    require(
        not journal.journal_beside(path).exists(),
        f"{path}: is unfinished, so photos would count as missed. Run the same `dscnn predict` to finish it.",
    )
    if path.suffix.lower() in (".mat", ".npy"):
        order = JointOrder(subset.skeleton.joints, subset, path)
        predictions = Predictions(name, order(_read_array(path, subset)[subset.rows]), order.scored)
    else:
        predictions = _read_results(path, subset, name)
    points = predictions.joints[labelled(predictions.joints)]
    require(
        not (len(points) and are_shares(points)),
        f"{path}: its joints are shares of the photo, not pixels. Multiply them by its width and height.",
    )
    return predictions


def _read_results(path: Path, subset: Subset, name: str) -> Predictions:
    suffix = path.suffix.lower()
    readers: dict[str, Callable[[Path, Subset], Iterator[_Result]]] = {
        ".jsonl": _read_lines,
        ".csv": _read_table,
        ".json": _read_coco,
        ".slp": _read_sleap,
    }
    require(suffix in readers, f"{path}: not a predictions file: .mat, .npy, .jsonl, .csv, .json or .slp.")
    results = list(readers[suffix](path, subset))
    names = list(dict.fromkeys(joint for result in results for joint in result.joints))
    order = JointOrder(names or subset.skeleton.joints, subset, path)
    photos = subset.match({result.source for result in results}, path)
    instances: dict[Path, list[Instance]] = {}
    poses, categories = [result for result in results if result.joints], _categories(results, subset, path)
    for pose in poses:
        if pose.source in photos and pose.category in categories:
            instances.setdefault(photos[pose.source], []).append(order.instance(pose.joints, pose.score))
    predictions = Predictions.matched(name, subset, order.scored, instances)
    return replace(predictions, unused=len(poses) - sum(map(len, instances.values())))


def _categories(results: list[_Result], subset: Subset, path: Path) -> set[str]:
    """The categories to score: the file's only one, whatever its id, or else those of the labels."""
    used = {result.category for result in results}
    if len(used) < 2 or not subset.dataset.category_ids:
        return used
    require(
        shared := used & subset.dataset.category_ids,
        f"{path}: has poses of {len(used)} categories, and none is a category of {subset.dataset.path}.",
    )
    return shared


def _read_array(path: Path, subset: Subset) -> Array:
    """A pose for each person of the whole split, (N, L, 2). A third value for each joint is dropped."""
    if path.suffix.lower() == ".mat":
        arrays, layouts = list(read_mat(path).values()), _MAT_LAYOUTS
    else:
        with expecting(path, "a NumPy array of numbers"), path.open("rb") as file:
            arrays, layouts = [np.lib.format.read_array(file)], _MAT_LAYOUTS[2:]
    people, joints = subset.split_size, len(subset.skeleton)
    fitting = [
        turned[..., :2]
        for array in arrays
        if np.ndim(array) == 3 and array.dtype.kind in "fiu"
        for layout in layouts
        if (turned := array.transpose(layout)).shape in ((people, joints, 2), (people, joints, 3))
    ]
    shapes = ", ".join(" x ".join(map(str, np.shape(array))) for array in arrays) or "no array"
    require(
        fitting,
        f"{path}: holds {shapes}, but split `{subset.split}` of {subset.dataset.path} needs "
        f"{people} people x {joints} joints x 2. Choose the people with --split.",
    )
    require(
        len(fitting) == 1,
        f"{path}: holds {shapes}, which can be read in {len(fitting)} ways. Save one array of "
        f"{people} x {joints} x 2 as .npy.",
    )
    return fitting[0].astype(np.float64)


def _read_lines(path: Path, subset: Subset) -> Iterator[_Result]:
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        with expecting(f"{path}: line {number}", "a result of `dscnn predict`"):
            entry = json.loads(line)
            yield _Result(str(entry["source"]), {})
            for person in entry["people"]:
                joints = {name: _keypoint(values) for name, values in person["joints"].items()}
                yield _Result(str(entry["source"]), joints, float(person.get("score", 1)))


def _read_table(path: Path, subset: Subset) -> Iterator[_Result]:
    if re.search(r'^[ ",;\t|]*bodyparts[ "]*[,;\t|]', read_text(path), re.IGNORECASE | re.MULTILINE):
        yield from _read_deeplabcut(path)
        return
    rows, number = read_rows(path, "source"), Numbers(path)
    start = next(index for index, (_, cells) in enumerate(rows) if "source" in map(str.lower, cells))
    header = rows[start][1]
    columns = {heading.lower(): index for index, heading in enumerate(header)}
    names = [h[:-2] for h in header if h.lower().endswith("_x") and f"{h[:-2].lower()}_y" in columns]
    require(names, f"{path}: has no columns of joints, such as left_knee_x and left_knee_y.")
    for line, cells in rows[start + 1 :]:
        if cells == header:
            continue
        require(
            not any(cells[len(header) :]),
            f"{path}: line {line} has {len(cells)} cells, but the header has {len(header)}.",
        )
        cells = cells + [""] * (len(header) - len(cells))
        row = {heading: cells[index] for heading, index in columns.items()}
        joints = {
            name: [number(row.get(f"{name.lower()}_{part}", ""), line) for part in ("x", "y", "score")]
            for name in names
        }
        score = number(row["score"], line) if "score" in row else 1.0
        yield _Result(row["source"], joints, score)


def _read_deeplabcut(path: Path) -> Iterator[_Result]:
    """The table gives whole poses no score, so each takes the mean of its joints'."""
    table = read_table([path])
    for (_, source), points in zip(table.frames, np.dstack([table.values, table.likelihoods]), strict=True):
        subjects: dict[str, dict[str, list[float]]] = {}
        for (subject, part), point in zip(table.points, points.tolist(), strict=True):
            subjects.setdefault(subject, {})[part] = point
        yield _Result(source, {})
        for pose in subjects.values():
            if np.isfinite(own := np.array(list(pose.values()))).any():
                yield _Result(source, pose, float(np.nan_to_num(own[:, 2]).mean()))


def _read_sleap(path: Path, subset: Subset) -> Iterator[_Result]:
    """The predictions in a project whose videos are photos."""
    for frame in open_project(path):
        names = frame.video.filename
        yield _Result(source := names if isinstance(names, str) else names[frame.frame_idx], {})
        for pose in frame.predicted_instances:
            joints = zip(pose.skeleton.node_names, pose.numpy(scores=True).tolist(), strict=True)
            yield _Result(source, dict(joints), float(pose.score))


def _read_coco(path: Path, subset: Subset) -> Iterator[_Result]:
    """COCO results name no joints. They are the labels', or by their count LSP's, COCO's or both."""
    own, entries = subset.skeleton.joints, read_json(path)
    require(isinstance(entries, list), f"{path}: not COCO results, which are a list of poses.")
    by_count = {len(known): known.joints for known in (LSP, COCO, BODY) if is_human(own)} | {len(own): own}
    for number, entry in enumerate(entries, 1):
        with expecting(f"{path}: result {number}", "a COCO keypoint result"):
            values = np.array(entry["keypoints"], np.float64).ravel()
            require(
                len(values) % 3 == 0 and len(values) // 3 in by_count,
                f"{path}: result {number} has {len(values) / 3:.4g} keypoints, but {subset.dataset.path} "
                f"has {len(own)}. Write the poses as .jsonl, which names their joints.",
            )
            joints = zip(by_count[len(values) // 3], values.reshape(-1, 3).tolist(), strict=True)
            source = entry.get("file_name") or subset.photo_of_id(entry["image_id"], path)
            category = str(entry.get("category_id", 1)).removesuffix(".0")
            yield _Result(str(source), dict(joints), float(entry.get("score", 1)), category)


def _keypoint(values: Any) -> list[float]:
    x, y, *rest = np.array([None, None] if values is None else values, np.float64).tolist()
    return [x, y, rest[0] if rest else np.nan]
