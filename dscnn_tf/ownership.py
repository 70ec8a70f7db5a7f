"""Which files in a folder dscnn wrote, so that `--overwrite` replaces nothing else."""

import fnmatch
import hashlib
import json
import os
from pathlib import Path

from dscnn_tf.errors import require, writing

LEDGER = ".dscnn-files"  # A JSON line for each file written: its path within the folder, and its SHA-256.


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Ledger:
    """A folder's list of the files that dscnn wrote. A file that has changed since counts as the user's."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._path = folder, folder / LEDGER
        self._lines = set(self._path.read_bytes().splitlines()) if self._path.is_file() else set()
        self._described = [] if self._lines else _described(folder)

    def owns(self, name: str) -> bool:
        path = self._folder / name
        if not os.path.isfile(path) or path.is_symlink():  # noqa: PTH113 (Path raises for too long a name)
            return False
        if not self._lines:
            return any(fnmatch.fnmatchcase(name, pattern) for pattern in self._described)
        return _line(name, path) in self._lines

    def require_ours(self, name: str) -> None:
        """Refuses a name under which the user has a file."""
        path = self._folder / name
        require(
            not (path.exists() or path.is_symlink()) or self.owns(name),
            f"{path}: dscnn did not write it, or it has changed since, so not even --overwrite "
            "replaces it. Move it, or write to another folder.",
        )

    def add(self, name: str, content: Path) -> None:
        """Notes that the file `content` is, or is about to become, the folder's file `name`."""
        if (line := _line(name, content)) not in self._lines:
            with writing(self._path), self._path.open("ab") as file:
                file.write(b"\n" + line)  # A line that a full disk cut short thus spoils no other.
            self._lines.add(line)


def _line(name: str, content: Path) -> bytes:
    return json.dumps([name, checksum(content)]).encode()


def _described(folder: Path) -> list[str]:
    """Patterns of dscnn's files in a folder without a ledger, as far as the folder's description tells.

    Release 0.3.0 kept no ledger, and a copy may have left the hidden file behind.
    """

    def read(name: str, *keys: str) -> dict:
        try:
            content = json.loads((folder / name).read_bytes())
            return {key: content[key] for key in keys}
        except OSError, ValueError, LookupError, TypeError:
            return {}

    if model := read("assets/model.json", "format_version", "format"):
        saved = ["saved_model.pb", "fingerprint.pb", "variables/variables.*"]
        return ["assets/model.json", *(saved if model["format"] == "savedmodel" else ["model.tflite"])]
    if records := read("manifest.json", "format_version", "subject", "shards"):
        return ["manifest.json", *(shard["file"] for shard in records["shards"])]
    if metrics := read("metrics.json", "curve_thresholds", "compared", "protocol"):
        predicted = [] if metrics["protocol"].startswith("The poses are from") else ["predictions.jsonl"]
        return ["metrics.json", "tables.md", "pdj.png", "poses.jpg", "report.html", *predicted]
    if read("inspection.json", "people", "skipped", "joints"):
        runs = ["unit.jpg", "heatmaps.jpg"] if read("inspection.json", "detection") else []
        return ["inspection.json", "coverage.png", "labels.jpg", "augmented.jpg", "pairs.jpg", *runs]
    return []
