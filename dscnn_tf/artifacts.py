"""What records, runs and exported models share: a versioned description, and folders that appear whole."""

import contextlib
import fnmatch
import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dscnn_tf.errors import InputError, require, writing
from dscnn_tf.ownership import LEDGER, Ledger

_CLUTTER = (".DS_Store", "Thumbs.db")  # File browsers leave these.


@dataclass(frozen=True)
class Format:
    """A kind of folder, described by one JSON file in it that carries a format version."""

    noun: str
    file: str
    version: int
    command: str

    def write(self, folder: Path, content: dict[str, Any]) -> None:
        path = folder / self.file
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as partial:
            text = json.dumps({"format_version": self.version, **content}, indent=1, ensure_ascii=False)
            partial.write_text(text + "\n", encoding="utf-8")

    def read[T](self, folder: Path, parse: Callable[[dict[str, Any]], T]) -> T:
        path = folder / self.file
        require(folder.is_dir(), f"{folder}: no such folder. `{self.command}` writes {self.noun}.")
        require(
            path.is_file(),
            f"{folder}: has no {self.file}, so it is not {self.noun}, or `{self.command}` did not finish.",
        )
        try:
            content = json.loads(path.read_bytes())
            version = content.pop("format_version")
            if version <= self.version:
                return parse(content)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(f"{path}: damaged ({error!r}). Run `{self.command}` again.") from error
        raise InputError(
            f"{path}: format version {version} is newer than this release's {self.version}. Upgrade dscnn-tf."
        )


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a name to write to, which becomes `path` in one step if the block succeeds."""
    partial = partial_path(path)
    try:
        with _standing_for(partial, path):
            yield partial
            partial.replace(path)
    finally:
        with contextlib.suppress(OSError):  # It would hide why the block failed.
            partial.unlink()


def partial_path(path: Path) -> Path:
    """The hidden file beside `path` in which this process writes it."""
    return path.with_name(f".partial-{os.getpid()}-{_shortened(path).name}")


def remove_partials(paths: Iterable[Path]) -> None:
    """Removes what killed processes left of their `replacing` of these paths."""
    wanted = set(map(_shortened, paths))
    for folder in {path.parent for path in wanted}:
        for partial in folder.glob(".partial-[0-9]*-*"):
            if folder / partial.name.split("-", 2)[2] in wanted and partial.is_file():
                partial.unlink()


def check_free(folder: Path, own: Sequence[str], overwrite: bool) -> None:
    """Refuses an output folder that holds anything, except on request this command's earlier output.

    That is the files that fit the patterns `own`, and are still as dscnn wrote them.
    """
    require(not folder.is_file(), f"{folder}: is a file. Name a folder for the output.")
    ledger, found = Ledger(folder), False
    for name in _files(folder):
        require(
            found := any(fnmatch.fnmatchcase(name, pattern) for pattern in own) and ledger.owns(name),
            f"{folder}: holds {name}, which this command did not write, or which has changed since. "
            "Name a new or empty folder.",
        )
    require(
        overwrite or not found, f"{folder}: holds earlier output. Name another folder, or pass --overwrite."
    )


@contextlib.contextmanager
def new_folder(folder: Path, own: Sequence[str], overwrite: bool = False) -> Iterator[Path]:
    """Yields a hidden folder to fill, which takes `folder`'s place only if the block succeeds.

    A killed command thus leaves nothing that looks finished, and a failed one keeps the earlier output.
    """
    check_free(folder, own, overwrite)
    target = folder.resolve()
    require(target != Path.cwd(), f"{folder}: is the current folder. Name a folder inside it.")
    require(not target.is_mount(), f"{folder}: is a mount point. Name a folder inside it.")
    target.parent.mkdir(parents=True, exist_ok=True)
    work = Path(tempfile.mkdtemp(prefix=f".partial-{target.name}-", dir=target.parent))
    new = work / "new"
    try:
        with _standing_for(new, folder):
            new.mkdir()
            yield new
            ledger = Ledger(new)
            for name in sorted(_files(new)):
                ledger.add(name, new / name)
        check_free(folder, own, overwrite)
        if target.exists():
            target.rename(work / "old")
        new.rename(target)
    finally:
        shutil.rmtree(work, ignore_errors=True)  # A failed pipeline's other workers may still be writing.


def _shortened(path: Path) -> Path:
    """Leaves room for a prefix. A name may have 255 bytes, and downloaded videos' often do."""
    return path if len(os.fsencode(path.name)) <= 200 else path.with_name(path.name[-50:])


def _files(folder: Path) -> Iterator[str]:
    for path in folder.rglob("*"):
        if (not path.is_dir() or path.is_symlink()) and path.name not in (*_CLUTTER, LEDGER):
            yield path.relative_to(folder).as_posix()


@contextlib.contextmanager
def _standing_for(hidden: Path, shown: Path) -> Iterator[None]:
    """Makes an error about a hidden file or folder name the one that the user asked for."""
    try:
        with writing(shown):
            yield
    except OSError as error:
        _, found, rest = str(error.filename).partition(str(hidden))
        if not found and error.filename == os.fspath(shown):  # TensorFlow and Beam only quote the file.
            quoted = re.search(re.escape(str(hidden)) + r"""([^\s;'"]*)""", str(error.__cause__))
            found, rest = (
                (quoted[0], re.sub(r"\.partial-\d+-|\.tmp\w+$", "", quoted[1])) if quoted else ("", "")
            )
        if not found:
            raise
        raise OSError(error.errno, error.strerror, f"{shown}{rest}") from error
