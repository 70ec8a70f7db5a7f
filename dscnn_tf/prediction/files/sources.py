"""The photos and videos that a command's paths stand for, and where their overlays go."""

import itertools
import os
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from dscnn_tf.errors import require
from dscnn_tf.media import images, video


@dataclass(frozen=True)
class Source:
    path: Path
    name: Path  # Its path within the folder that the user named, or else its file name.

    @property
    def is_video(self) -> bool:
        return self.path.suffix.lower() in video.SUFFIXES


def find_sources(paths: Iterable[Path], overlay: Path | None, report: Callable[[str], None]) -> list[Source]:
    """Each file named, and the photos and videos anywhere in each folder named, once each.

    A folder's hidden entries, and the `overlay` folder within it, are left out. A path that gives nothing is
    reported.
    """
    found: dict[str, Source] = {}
    for path in paths:
        if path.is_dir():
            files = sorted(_media_in(path, overlay, report))
            sources = [Source(file, file.relative_to(path)) for file in files]
        else:
            sources = [Source(path, Path(path.name))] if path.exists() else []
        if not sources:
            report(f"{path}: {'holds no photos or videos' if path.is_dir() else 'no such file or folder'}.")
        for source in sources:
            found.setdefault(os.path.realpath(source.path.parent) + os.sep + source.path.name, source)
    return list(found.values())


def plan_overlays(sources: list[Source], folder: Path, overwrite: bool) -> dict[Source, Path]:
    """A file of its own in `folder` for each source: under the source's name, numbered if that is taken."""
    require(not folder.is_file(), f"{folder}: is a file. Name a folder for the overlays.")
    inputs = {_identity(source.path) for source in sources if source.path.exists()}
    plan: dict[Source, Path] = {}
    taken: set[str] = set()
    for source in sources:
        name = source.name
        if name.suffix.lower() not in (".jpg", ".jpeg", ".png"):
            name = name.with_suffix(".mp4" if source.is_video else ".jpg")
        numbered = (name.with_stem(f"{name.stem}-{number}") for number in itertools.count(2))
        free = next(option for option in itertools.chain([name], numbered) if _folded(option) not in taken)
        taken.add(_folded(free))
        plan[source] = target = folder / free
        if target.exists():
            require(_identity(target) not in inputs, f"{target}: is an input. Name another --overlay folder.")
            require(overwrite, f"{target}: exists. Name another --overlay folder, or pass --overwrite.")
    return plan


def _media_in(folder: Path, overlay: Path | None, report: Callable[[str], None]) -> Iterator[Path]:
    visited = {folder.resolve(), *([overlay.resolve()] if overlay else [])}
    walk = os.walk(folder, onerror=lambda e: report(f"{e.filename}: {e.strerror}."), followlinks=True)
    for parent, folders, files in walk:
        inner = {Path(parent, name).resolve(): name for name in sorted(folders) if not name.startswith(".")}
        folders[:] = [name for real, name in inner.items() if real not in visited]  # Links may form a loop.
        visited.update(inner)
        for path in (Path(parent, name) for name in files if not name.startswith(".")):
            if path.suffix.lower() not in images.SUFFIXES | video.SUFFIXES:
                continue
            if path.is_file():
                yield path
            else:  # Opening a pipe would wait for ever.
                report(f"{path}: is a broken link, or not an ordinary file.")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _folded(name: Path) -> str:
    """The same for names that macOS or Windows takes for one."""
    return unicodedata.normalize("NFC", str(name)).casefold()
