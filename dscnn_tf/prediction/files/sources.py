"""The photos and videos that a command's paths stand for."""

import hashlib
import json
import os
import sys
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dscnn_tf.media.suffixes import PHOTOS, VIDEOS
from dscnn_tf.prediction.files.progress import print_line


@dataclass(frozen=True)
class Source:
    path: Path
    name: Path  # Its path within the folder that the user named, or else its file name.

    @property
    def is_video(self) -> bool:
        return self.path.suffix.lower() in VIDEOS

    def stamp(self, *more: Any) -> tuple[str, str]:
        """Its path, and a digest that changes with the file or with `more` that its results depend on."""
        facts = json.dumps([version_of(self.path), str(self.name), *more])
        return str(self.path), hashlib.sha256(facts.encode()).hexdigest()[:16]


class Report:
    """Tells the user about their files, on standard error."""

    def __init__(self) -> None:
        self.problems = 0

    def note(self, line: str) -> None:
        print_line(f"dscnn: {' '.join(line.splitlines())}", sys.stderr)

    def problem(self, line: str) -> None:
        self.problems += 1
        self.note(line)

    def passed_over(self, where: Path, files: list[Path], why: str) -> None:
        if files:
            count = f"{len(files):,} files, such as" if len(files) > 1 else "1 file,"
            self.note(f"{where}: passed over {count} {min(files)}: {why}.")


def find_sources(paths: Iterable[Path], outputs: Collection[Path], report: Report) -> list[Source]:
    """Each file named, and the photos and videos anywhere in each folder named, once each.

    A folder's hidden entries, and the command's own `outputs` within it, are left out. Its other files are
    counted, and a path that gives nothing is reported.
    """
    found: dict[str, Source] = {}
    own = set(map(os.path.realpath, outputs))
    for path in paths:
        if path.is_dir():
            others: list[Path] = []
            files = sorted(_media_in(path, own, others, report))
            sources = [Source(file, file.relative_to(path)) for file in files]
            if sources:
                report.passed_over(path, others, "not named as a photo or a video")
            else:
                rest = f", only {len(others):,} other, such as {min(others)}" if others else ""
                report.problem(f"{path}: holds no photos or videos{rest}.")
        elif not (sources := [Source(path, Path(path.name))] if path.exists() else []):
            report.problem(f"{path}: no such file or folder.")
        for source in sources:
            found.setdefault(os.path.realpath(source.path.parent) + os.sep + source.path.name, source)
    return list(found.values())


def version_of(path: Path) -> list[int]:
    """A file's size and the time of its last change; nothing for a file that is gone."""
    try:
        status = path.stat()
    except OSError:
        return []
    return [status.st_size, status.st_mtime_ns]


def _media_in(folder: Path, own: set[str], others: list[Path], report: Report) -> Iterator[Path]:
    visited = {os.path.realpath(folder), *own}
    walk = os.walk(folder, onerror=lambda e: report.problem(f"{e.filename}: {e.strerror}."), followlinks=True)
    for parent, folders, files in walk:
        shown = (name for name in sorted(folders) if not name.startswith("."))
        inner = {os.path.realpath(Path(parent, name)): name for name in shown}
        folders[:] = [name for real, name in inner.items() if real not in visited]  # Links may form a loop.
        visited.update(inner)
        for path in (Path(parent, name) for name in files if not name.startswith(".")):
            if path.suffix.lower() not in PHOTOS | VIDEOS:
                if os.path.realpath(path) not in own:
                    others.append(path)
            elif path.is_file():
                yield path
            else:  # Opening a pipe would wait for ever.
                report.problem(f"{path}: is a broken link, or not an ordinary file.")
