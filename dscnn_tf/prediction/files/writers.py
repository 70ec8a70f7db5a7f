"""Results as JSON Lines, CSV or COCO results. A file is valid after each photo or frame."""

import csv
import io
import itertools
import json
import re
import sys
from pathlib import Path
from typing import Any, BinaryIO

from dscnn_tf.errors import require
from dscnn_tf.prediction.files.progress import print_line
from dscnn_tf.prediction.files.sources import Source
from dscnn_tf.prediction.results import Result

_FORMULA = tuple("=+-@\t\r")  # What makes a spreadsheet run a cell.


class Writer:
    """Prints JSON Lines."""

    def write(self, result: Result) -> None:
        print_line(json.dumps(result.to_json()), sys.stdout)

    def close(self) -> None:
        pass


class _JsonLines(Writer):
    """The file is created at the first result, so a run that has none leaves earlier output alone."""

    def __init__(self, path: Path, overwrite: bool) -> None:
        self._path, self._overwrite = path, overwrite
        self._file: BinaryIO | None = None

    def write(self, result: Result) -> None:
        if self._file is None:
            self._file = self._path.open("wb") if self._overwrite else self._path.open("xb")
        self._append(self._file, result)
        self._file.flush()

    def close(self) -> None:
        if self._file is not None:
            self._file.close()

    def _append(self, file: BinaryIO, result: Result) -> None:
        file.write(json.dumps(result.to_json()).encode() + b"\n")


class _Csv(_JsonLines):
    """A row for each person."""

    def _append(self, file: BinaryIO, result: Result) -> None:
        text = io.StringIO()
        table = csv.writer(text)
        if not file.tell():
            names = [f"'{name}" if name.startswith(_FORMULA) else name for name in result.skeleton.joints]
            joints = [f"{name}_{part}" for name in names for part in ("x", "y", "score")]
            table.writerow(["source", "frame", "track", "score", "x0", "y0", "x1", "y1", *joints])
        source = f"./{result.source}" if result.source.startswith(_FORMULA) else result.source
        for person in result.to_json()["people"]:
            head = [source, result.frame, person.get("track"), person["score"], *person["box"]]
            table.writerow(head + _keypoints(person))
        file.write(text.getvalue().encode(errors="backslashreplace"))


class _Coco(_JsonLines):
    """One list, whose closing bracket each result overwrites."""

    _END = b"\n]\n"

    def __init__(self, path: Path, overwrite: bool, sources: list[Source]) -> None:
        super().__init__(path, overwrite)
        self._ids = _image_ids(sources)
        self._counter = itertools.count(1)
        self._comma = b""

    def _append(self, file: BinaryIO, result: Result) -> None:
        text = b"" if file.tell() else b"["
        image = self._ids[result.source] if self._ids else next(self._counter)
        for person in result.to_json()["people"]:
            x0, y0, x1, y1 = person["box"]
            entry = {
                "image_id": image,
                "category_id": 1,
                "keypoints": _keypoints(person),
                "score": person["score"],
                "bbox": [x0, y0, round(x1 - x0, 2), round(y1 - y0, 2)],
                "file_name": result.source,
                **({} if result.frame is None else {"frame": result.frame, "track_id": person["track"]}),
            }
            text += self._comma + b"\n" + json.dumps(entry).encode()
            self._comma = b","
        file.seek(max(file.tell() - len(self._END), 0))
        file.write(text + self._END)


def open_writer(path: Path | None, sources: list[Source], overwrite: bool) -> Writer:
    """The writer for a file's suffix, or without a file for standard output."""
    if path is None:
        return Writer()
    suffix = path.suffix.lower()
    require(
        suffix in (".jsonl", ".csv", ".json"),
        f"{path}: --output must end in .jsonl (JSON Lines), .csv or .json (COCO results).",
    )
    require(not path.is_dir(), f"{path}: is a folder. Name a file for --output.")
    require(overwrite or not path.exists(), f"{path}: exists. Name another file, or pass --overwrite.")
    path.parent.mkdir(parents=True, exist_ok=True)
    if suffix == ".json":
        return _Coco(path, overwrite, sources)
    return _Csv(path, overwrite) if suffix == ".csv" else _JsonLines(path, overwrite)


def _keypoints(person: dict[str, Any]) -> list[float]:
    return list(itertools.chain(*person["joints"].values()))


def _image_ids(sources: list[Source]) -> dict[str, int]:
    """The number that ends each photo's name, as in COCO; nothing, unless each source has its own."""
    ends = {str(s.path): re.search(r"\d{1,15}$", s.path.stem) for s in sources if not s.is_video}
    ids = {source: int(end[0]) for source, end in ends.items() if end}
    return ids if len(set(ids.values())) == len(sources) else {}
