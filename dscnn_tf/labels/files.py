"""Opening label files, and finding the files that they name."""

import contextlib
import json
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import yaml

from dscnn_tf.errors import InputError, require


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text (byte {error.start}). Save it as UTF-8.") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}: not valid JSON at line {error.lineno}: {error.msg}.") from error


def read_yaml(path: Path) -> Any:
    try:
        return yaml.safe_load(read_text(path))
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from error


def read_mat(path: Path) -> dict[str, Any]:
    """The variables of a MATLAB file."""
    import scipy.io

    require(path.is_file(), f"{path}: no such file.")
    try:
        content = scipy.io.loadmat(path)
    except NotImplementedError as error:
        raise InputError(f"{path}: a MATLAB 7.3 file. Save it again with `save -v7`.") from error
    except Exception as error:  # SciPy lets through whatever its parser trips over.
        raise InputError(f"{path}: not a MATLAB file, or a damaged one ({error}).") from error
    return {name: value for name, value in content.items() if not name.startswith("__")}


@contextlib.contextmanager
def expecting(source: Path | str, form: str) -> Iterator[None]:
    """Turns a missing key or a value of the wrong kind, met while taking a file apart, into one line."""
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{source}: not {form}: an entry lacks {error}.") from error
    except (ValueError, TypeError, AttributeError, IndexError, OverflowError) as error:
        raise InputError(f"{source}: not {form} ({error}).") from error


def path_parts(name: str) -> tuple[str, ...]:
    """The steps of a path that was written on any system."""
    return tuple(part for part in re.split(r"[\\/]", name.strip()) if part not in ("", "."))


def listing(folder: Path, pattern: str = "*") -> list[Path]:
    """What a folder holds that matches a lower-case pattern, in any letter case, less hidden files."""
    entries = sorted(folder.iterdir()) if folder.is_dir() else []
    return [
        entry
        for entry in entries
        if not entry.name.startswith((".", "__MACOSX")) and fnmatchcase(entry.name.lower(), pattern)
    ]


class Finder:
    """Finds what a label file names, though it was written in another place or on another system."""

    def __init__(self, folders: Iterable[Path]) -> None:
        self._folders = [folder for folder in dict.fromkeys(folders) if folder.is_dir()]
        self._listings: dict[Path, dict[str, Path]] = {}

    def find(self, name: str) -> Path | None:
        """The longest end of the path `name` that exists in one of the folders, or `name` if absolute."""
        parts = path_parts(name)
        for start in range(len(parts)):
            for folder in self._folders:
                if found := self._descend(folder, parts[start:]):
                    return found
        return Path(name) if name.startswith("/") and os.path.exists(name) else None  # noqa: PTH110

    def photo(self, name: str) -> Path:
        """Where a photo is, or where it was expected."""
        if found := self.find(name):
            return found
        *above, last = path_parts(name) or ("?",)
        folder = self.find("/".join(above)) if above else None
        return folder / last if folder else self._folders[0].joinpath(*above, last)

    def _descend(self, folder: Path, parts: tuple[str, ...]) -> Path | None:
        for part in parts:
            if folder not in self._listings:
                entries = listing(folder)
                loose = {fold(entry.name): entry for entry in entries}
                self._listings[folder] = loose | {entry.name: entry for entry in entries}
            known = self._listings[folder]
            found = folder.parent if part == ".." else known.get(part) or known.get(fold(part))
            if found is None:
                return None
            folder = found
        return folder


def fold(name: str) -> str:
    """A name as Windows and macOS compare it."""
    return unicodedata.normalize("NFC", name).casefold()
