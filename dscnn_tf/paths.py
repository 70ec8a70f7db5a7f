"""Which file a written path means, though it was written in another place or on another system.

A path that exists as written wins. Either slash separates folders, and letter case and Unicode form count
only where they tell two files apart. A path that fits two files, or only a file in a folder of another name,
is refused.
"""

import filecmp
import glob
import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from itertools import dropwhile, takewhile
from operator import eq
from pathlib import Path

from dscnn_tf.errors import InputError, require

Steps = tuple[str, ...]


def fold(name: str) -> str:
    """A name as Windows and macOS compare it."""
    return unicodedata.normalize("NFC", name).casefold()


def path_parts(name: str) -> Steps:
    """The steps of a path that was written on any system."""
    return tuple(part for part in re.split(r"[\\/]", name.strip()) if part not in ("", "."))


def is_absolute(name: str) -> bool:
    """Whether a path starts at the top of a disk or a server, on any system."""
    return bool(re.match(r"[\\/]|[A-Za-z]+:[\\/]|~[\\/]", name.strip()))


def natural_order(path: Path) -> list[str | int]:
    """A sorting key that puts frame9 before frame10."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", path.as_posix())]


def listing(folder: Path, pattern: str = "*") -> list[Path]:
    """What a folder holds that matches a lower-case pattern, in any letter case, less hidden files."""
    return [
        entry
        for entry in _entries(folder)
        if not entry.name.startswith((".", "__MACOSX")) and fnmatchcase(entry.name.lower(), pattern)
    ]


def match_paths(
    names: Iterable[str], files: Iterable[Path], source: Path | str, *, moved: bool = False
) -> dict[Path, str]:
    """For each file that is named, the one name in `source` that means it. Other names are passed over.

    A name means a file if it is the file's path or an end of it, and the fullest name wins. With `moved`,
    the two may also start differently, as long as they end in the same folder and file; a file that is
    named only in another folder is then refused.
    """
    known = _by_name(files)
    claims: dict[Path, dict[str, tuple[bool, int, bool]]] = {}
    rivals: dict[str, list[Path]] = {}
    strays: dict[Path, str] = {}
    for name in dict.fromkeys(names):
        namesakes = known.get(_folded(name)[-1:], [])
        fits = {file: fit for file in namesakes if (fit := _fit(name, file, moved))}
        rivals[name] = [file for file, fit in fits.items() if fit == max(fits.values())]
        for file in rivals[name]:
            claims.setdefault(file, {})[name] = fits[file]
        if not fits:
            strays.update(dict.fromkeys(namesakes, name))

    matches: dict[Path, str] = {}
    for file, own in claims.items():
        name, *others = (name for name, fit in own.items() if fit == max(own.values()))
        if others:
            raise InputError(f"{source}: `{name}` and `{others[0]}` both lead to {file}. Name it once.")
        matches[file] = name
    for name, fitting in rivals.items():
        if len(taken := [file for file in fitting if matches[file] == name]) > 1:
            raise _ambiguous(source, name, taken)
    for file, name in strays.items():
        if moved and file not in matches:
            raise _misplaced(source, name, file)
    return matches


class PathIndex:
    """Files to choose from by name or glob."""

    def __init__(self, files: Iterable[Path]) -> None:
        self._by_name: dict[str, list[Path]] = {}
        for file in files:
            for name in {fold(file.name), fold(file.stem)}:
                self._by_name.setdefault(name, []).append(file)

    def select(self, pattern: str, source: Path | str) -> list[Path]:
        """The files whose paths end in a glob, with or without their extension. A plain name picks one."""

        def fits(step: str, wanted: str) -> bool:
            return step == wanted or fnmatchcase(step, wanted)

        *above, last = _folded(pattern) or ("",)
        names = [name for name in self._by_name if fits(name, last)] if glob.has_magic(last) else [last]
        found = {
            file
            for name in names
            for file in self._by_name.get(name, [])
            if all(map(fits, reversed(_folded(_whole(file))[:-1]), reversed(above), strict=False))
        }
        if len(found) > 1 and not glob.has_magic(pattern):
            found = {file for file in found if _whole(file) == _whole(pattern.strip())} or found
            if len(found) > 1:
                raise _ambiguous(source, pattern.strip(), sorted(found))
        return sorted(found)


class Finder:
    """Finds on disk what the file `source` names.

    `places` are groups of folders in which a whole path is looked for. The first group that has it wins.
    `roots` are the folders where a project starts, for a path that spells out the way to the project too.
    A photo that is only in one of the `foreign` folders is refused.
    """

    def __init__(
        self,
        source: Path,
        places: Sequence[Sequence[Path]],
        roots: Sequence[Path] | None = None,
        foreign: Sequence[Path] = (),
    ) -> None:
        self._source, self._foreign = source, foreign
        self._places = [[folder for folder in group if folder.is_dir()] for group in places]
        self._folders = list(dict.fromkeys(folder for group in self._places for folder in group))
        self._roots = self._folders if roots is None else list(dict.fromkeys(roots))
        self._listings: dict[Path, dict[str, list[Path]]] = {}
        self._names: dict[Path, str] = {}  # How each file that was found was named.
        self._origins: dict[Steps, tuple[str, Path]] = {}  # By where it puts the project: a name, its file.

    def find(self, name: str) -> Path | None:
        """The one file or folder that `name` means, if it is there."""
        found = self._as_written(name) or self._moved(name)
        if not found:
            return None
        if len(found) > 1 and len({path.resolve() for path in found}) > 1:
            raise _ambiguous(self._source, name, found)
        if (first := self._names.setdefault(found[0], name)) != name:
            steps = [tuple(step for step in _folded(each) if step != "..") for each in (first, name)]
            require(
                _shared(*steps) == min(map(len, steps)),
                f"{self._source}: `{first}` and `{name}` both lead to {found[0]}. Keep their folders apart.",
            )
        self._require_one_origin(name, found[0])
        return found[0]

    def photo(self, name: str) -> Path:
        """Where a photo is, or where it was expected."""
        if found := self.find(name):
            return found
        parts = path_parts(name) or ("?",)
        for start in range(len(parts)):
            if namesakes := self._within([*self._folders, *self._foreign], parts[start:]):
                raise _misplaced(self._source, name, namesakes[0])
        if above := self._as_written(_folder_of(name)):
            return above[0] / parts[-1]
        return Path("/" if name.startswith("/") else self._source.parent, *parts)

    def _as_written(self, name: str) -> list[Path]:
        if is_absolute(name):
            path = os.path.expanduser(name.strip())  # noqa: PTH111
            return [Path(_whole(path))] if os.path.exists(path) else []  # noqa: PTH110 - Path's can raise.
        parts = path_parts(name)
        return next(filter(None, (self._within(group, parts) for group in self._places)), [])

    def _moved(self, name: str) -> list[Path]:
        """The longest end of a path that is in a root, where the rest can be the way to that root."""
        parts, absolute = path_parts(name), is_absolute(name)
        inner = tuple(dropwhile(lambda step: step == "..", parts))
        if (absolute or inner != parts) and (found := self._within(self._roots, inner)):
            return found  # Roboflow starts its paths with `../`, and some tools with `/`.
        if any(map(self._listing, self._as_written(_folder_of(name)))):
            return []  # Its folder has not moved, so the file is missing.
        for start in range(1, len(parts)):
            folder, end = parts[start - 1], parts[start:]
            roots = [
                root
                for root in self._roots
                if fold(folder) == fold(root.name)
                # A project may be renamed when it is moved, but the folders inside it keep their names.
                or (absolute and len(end) > 1 and not self._within([root.parent], (folder, *end)))
            ]
            if found := self._within(roots, end):
                return found
        # Labelling tools export their uploads to `images`, but name them by where they were stored.
        gathered = [root for root in self._roots if fold(root.name) == "images"]
        return self._within(gathered, parts[-1:]) if absolute or inner != parts else []

    def _require_one_origin(self, name: str, found: Path) -> None:
        """A project had one name. Of paths that give it two, one means another project's namesake."""
        depths = [len(found.parts) - len(root.parts) for root in self._roots if found.is_relative_to(root)]
        if not depths:
            return
        steps = tuple(step for step in _folded(name) if step != "..")
        shared = _shared(steps, _folded(str(found)))
        origin = steps[: len(steps) - shared] if shared <= max(depths) else ()
        self._origins.setdefault(origin, (name, found))
        if len(self._origins) > 1:
            raise _misplaced(self._source, *self._origins[max(self._origins)])

    def _within(self, folders: Sequence[Path], parts: Steps) -> list[Path]:
        found = list(folders)
        for part in parts:
            found = [entry for folder in found for entry in self._step(folder, part)]
        return list(dict.fromkeys(found))

    def _step(self, folder: Path, part: str) -> list[Path]:
        if part == "..":
            return [folder.parent]
        alike = self._listing(folder).get(fold(part), [])
        return [entry for entry in alike if entry.name == part] or alike

    def _listing(self, folder: Path) -> dict[str, list[Path]]:
        """A folder's entries, by their folded names."""
        if folder not in self._listings:
            self._listings[folder] = {}
            for entry in _entries(folder):
                self._listings[folder].setdefault(fold(entry.name), []).append(entry)
        return self._listings[folder]


def _entries(folder: Path) -> list[Path]:
    try:
        return [folder / name for name in sorted(os.listdir(folder))]  # noqa: PTH208 - names sort quicker.
    except FileNotFoundError, NotADirectoryError:
        return []


def _folder_of(name: str) -> str:
    return re.sub(r"[^\\/]*[\\/]*$", "", name.strip(), count=1)


def _whole(path: Path | str) -> str:
    return os.path.abspath(path)  # noqa: PTH100 - `resolve` would follow links.


def _folded(name: str) -> Steps:
    return path_parts(fold(name))


def _by_name(files: Iterable[Path]) -> dict[Steps, list[Path]]:
    groups: dict[Steps, list[Path]] = {}
    for file in dict.fromkeys(files):
        groups.setdefault(_folded(file.name)[-1:], []).append(file)
    return groups


def _shared(one: Steps, other: Steps) -> int:
    """How many of their last steps two paths share."""
    return sum(takewhile(bool, map(eq, reversed(one), reversed(other), strict=False)))


def _fit(name: str, file: Path, moved: bool) -> tuple[bool, int, bool] | None:
    """How well a name fits a file: as written, by how many steps, and in the same letter case."""
    whole, steps = _whole(file), tuple(step for step in _folded(name) if step != "..")
    shared = _shared(steps, _folded(whole))
    exists = os.path.isfile(name)  # noqa: PTH113 - Path's can raise.
    as_written = exists and file.exists() and file.samefile(name)
    if not as_written and shared < len(steps):
        another = exists and file.is_file() and not filecmp.cmp(name, file, shallow=False)
        if not moved or shared < 2 or another:
            return None
    return as_written, shared, _shared(path_parts(name), path_parts(whole)) == shared


def _ambiguous(source: Path | str, name: str, files: Sequence[Path]) -> InputError:
    return InputError(f"{source}: `{name}` fits both {files[0]} and {files[1]}. Name it with its folder.")


def _misplaced(source: Path | str, name: str, file: Path) -> InputError:
    return InputError(
        f"{source}: `{name}` fits only {file}, which is in another folder. If that is the file, correct the "
        "path or rename the folder."
    )
