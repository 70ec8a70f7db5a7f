"""Results as JSON Lines, CSV or COCO results, one photo or frame at a time."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from dscnn_tf.geometry import bounds, sizes
from dscnn_tf.prediction.files.image_ids import ImageIds
from dscnn_tf.prediction.files.journal import Record

_FORMULA = tuple("=+-@\t\r")  # What makes a spreadsheet run a cell.


class JsonLines:
    ending = b""  # What follows the last result.

    def encode(self, record: Record) -> bytes:
        return json.dumps(record).encode() + b"\n"


class Csv(JsonLines):
    """A row for each person. The time and the `angles` come last, so that no other column moves for them."""

    def __init__(self, joints: Sequence[str], angles: Sequence[str] = ()) -> None:
        self._joints, self._angles = joints, angles
        points = [f"{name}_{part}" for name in joints for part in ("x", "y", "score")]
        head = ["source", "frame", "track", "score", "x0", "y0", "x1", "y1"]
        tail = ["time", *(f"{name}_angle" for name in angles)]
        self._header: list[list[Any]] = [list(map(as_text, [*head, *points, *tail]))]

    def encode(self, record: Record) -> bytes:
        rows, self._header = self._header, []
        source = as_text(record["source"], "./")
        for person in record["people"]:
            head = [source, record.get("frame"), person.get("track"), person["score"], *person["box"]]
            angles = [person["angles"][name] for name in self._angles]
            rows.append([*head, *keypoints(person, self._joints), record.get("time"), *angles])
        return csv_rows(rows)


class CocoResults(JsonLines):
    """One list. pycocotools takes a pose's area from `bbox`, so that is the box around the keypoints."""

    ending = b"\n]\n"

    def __init__(self, joints: Sequence[str], ids: ImageIds) -> None:
        self._joints, self._ids = joints, ids
        self._opening, self._comma = b"[", b""

    def encode(self, record: Record) -> bytes:
        text, self._opening = self._opening, b""
        for person in record["people"]:
            points = keypoints(person, self._joints)
            box = bounds(np.reshape(points, (-1, 3))[:, :2])
            entry = {
                "image_id": self._ids.of(record["source"], record.get("frame")),
                "category_id": self._ids.category,
                "keypoints": points,
                "score": person["score"],
                "bbox": np.round([*box[:2], *sizes(box)], 2).tolist(),
                "box": person["box"],
                "file_name": record["source"],
            }
            if "frame" in record:
                entry |= {"frame": record["frame"], "time": record["time"], "track_id": person["track"]}
            if "angles" in person:
                entry["angles"] = person["angles"]
            text += self._comma + b"\n" + json.dumps(entry).encode()
            self._comma = b","
        return text


def keypoints(person: dict[str, Any], joints: Sequence[str]) -> list[float]:
    """x, y and score of each of these joints, in one list."""
    return [value for name in joints for value in person["joints"][name]]


def as_text(cell: str, guard: str = "'") -> str:
    """The cell, with `guard` in front if a spreadsheet would take it for a formula."""
    return guard + cell if cell.startswith(_FORMULA) else cell


def csv_rows(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode(errors="backslashreplace")
