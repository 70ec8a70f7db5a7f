"""Where the photos and label files of a YOLO description are, by Ultralytics' rules."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dscnn_tf.errors import InputError, require
from dscnn_tf.labels.dataset import Split
from dscnn_tf.labels.files import read_text
from dscnn_tf.labels.splits import folder_split, named_split
from dscnn_tf.media.suffixes import PHOTOS
from dscnn_tf.paths import Finder, fold, is_absolute, listing, path_parts

_SPLIT_KEY = re.compile("train(ing)?|val(id(ation)?)?|test(ing)?")
_NOT_LABELS = {"classes", "labels"}  # Lists of class names, which labelling tools leave among the labels.

Pair = tuple[Path, Path | None]  # A photo, or where it was expected, and its label file if it has one.


@dataclass(frozen=True)
class Source:
    """A folder of photos, or a text file that lists them."""

    path: Path
    split: Split
    pairs: list[Pair]


def sources(description: Path, config: dict[str, Any], skipped: Counter[str]) -> list[Source]:
    """What each entry holds. As in Ultralytics, only the test split may be missing or have no labels."""
    entries = _entries(description, config)
    base = _base(description, str(config.get("path") or "."), [entry for _, entry in entries])
    found = _located(description, base, entries, skipped) if entries else _unlisted(base)
    result = []
    for split, path in found:
        pairs = _listed(path, base, skipped) if path.is_file() else list(_walked(path))
        if split == "test" and not any(labels for _, labels in pairs):
            skipped["test photo without labels" if pairs else "empty test entry"] += len(pairs) or 1
            continue
        require(
            pairs, f"{path}: holds no photos, though {description.name} names it. Add them, or remove it."
        )
        for photo in (photo for photo, labels in pairs if not labels):
            require(photo.is_file(), f"{path}: lists {photo}, but there is no such photo.")
        for folder in {photo.parent for photo, _ in pairs} - {photo.parent for photo, own in pairs if own}:
            require(
                _labels_folder(folder).is_dir(),
                f"{_labels_folder(folder)}: no such folder, so the photos in {folder} have no labels. If "
                "they show nobody, make it an empty folder.",
            )
        result.append(Source(path, split, pairs))
    for source in result:
        require(
            any(labels for other in result if other.split == source.split for _, labels in other.pairs),
            f"{source.path}: none of its photos has a label file of the same name, such as "
            f"{_labels_folder(source.pairs[0][0].parent) / source.pairs[0][0].stem}.txt.",
        )
    return result


def _entries(description: Path, config: dict[str, Any]) -> list[tuple[Split, str]]:
    """Ultralytics' keys in any spelling, and the subsets that CVAT writes under their own names."""
    entries: list[tuple[Split, str]] = []
    others = []
    for key, value in ((str(key).strip(), value) for key, value in config.items()):
        subset = path_parts(str(value)) in ((f"{key}.txt",), ("images", key))
        if value and (subset or _SPLIT_KEY.fullmatch(key.lower())):
            if not (split := named_split(key)):
                others.append(key)
            entries += [
                (split or "train", str(one)) for one in (value if isinstance(value, list) else [value])
            ]
    if others and len(entries) > len(others):
        raise InputError(
            f"{description}: cannot tell which split `{others[0]}` is. Name it train, val or test."
        )
    return entries


def _base(description: Path, path: str, entries: list[str]) -> Path:
    """The folder that `path:` means: as written, or else one of its name at or beside the description."""
    here, name = description.parent, fold("".join(path_parts(path)[-1:]))
    starts = [here, Path.cwd(), here.parent, here / "datasets"]
    written = [Finder(description, [[start]], []).find(path) for start in starts]
    moved = [folder for folder in (here, *listing(here)) if fold(folder.name) == name]
    bases = [folder for folder in (*written, *moved) if folder and folder.is_dir()]
    require(
        bases,
        f"{description}: its `path`, {path}, is not there. Correct it, or remove it if the photos are beside "
        "this file.",
    )
    if is_absolute(path) or name in ("", ".."):
        return bases[0]
    return next((base for base in bases if any(map(Finder(description, [[base]]).find, entries))), bases[0])


def _located(
    description: Path, base: Path, entries: list[tuple[Split, str]], skipped: Counter[str]
) -> list[tuple[Split, Path]]:
    finder, found, absent = Finder(description, [[base]]), [], []
    for split, entry in entries:
        if path := finder.find(entry):
            found.append((split, path))
        else:
            absent.append((split, entry))
    near = [folder for top in (base, *listing(base, "images")) for folder in listing(top)]
    present = {split for split, _ in found} | {folder_split(folder) for folder in near if folder.is_dir()}
    for split, entry in absent:
        require(
            split == "test" and "test" not in present,
            f"{description}: names `{entry}`, but there is no such folder or file, starting from {base}. "
            "Correct the entry, or remove it.",
        )
        skipped[f"test entry `{entry}`, which is not there"] += 1
    return found


def _unlisted(root: Path) -> list[tuple[Split, Path]]:
    """For a description without entries, the photos of each `labels` folder at most one step down."""
    found: list[tuple[Split, Path]] = []
    for folder in [*listing(root, "labels"), *(f for top in listing(root) for f in listing(top, "labels"))]:
        for labels in [below for below in listing(folder) if below.is_dir()] or [folder]:
            split = named_split(str(labels.relative_to(root))) or "train"
            found.append((split, _swapped(labels, "labels", "images")))
    return found


def _listed(source: Path, base: Path, skipped: Counter[str]) -> list[Pair]:
    finder = Finder(source, [[source.parent], [base], [Path.cwd()]], [source.parent, base])
    beside, photos = Finder(source, [[source.parent]], []), []
    for line in filter(None, (line.strip().strip('"') for line in read_text(source).splitlines())):
        if line.startswith("#") or Path(line).suffix.lower() not in PHOTOS:
            skipped[f"line of {source.name} that names no photo"] += 1
            continue
        # CVAT starts each path with a folder `data` that it does not make. A folder of that name in the
        # working directory may well be another export, whose frames have the same names.
        inner = re.sub(r"^data[\\/]", "", line)
        photo = (beside.find(line) or beside.find(inner)) if inner != line else None
        photos.append(photo or finder.find(line) or finder.photo(inner))
    labels = {folder: _label_files(folder) for folder in {photo.parent for photo in photos}}
    return [(photo, labels[photo.parent].get(fold(photo.stem))) for photo in dict.fromkeys(photos)]


def _walked(folder: Path) -> Iterator[Pair]:
    """The photos at any depth. A label file whose photo is gone stands for it."""
    photos, mirror = _by_stem(folder, PHOTOS), _labels_folder(folder)
    labels = _label_files(folder) if photos or (mirror != folder and mirror.is_dir()) else {}
    for stem in sorted(photos.keys() | (labels.keys() - _NOT_LABELS)):
        yield photos.get(stem) or folder / f"{labels[stem].stem}.jpg", labels.get(stem)
    below = {fold(entry.name): entry.name for entry in listing(mirror) if entry.is_dir()}
    own = [entry.name for entry in listing(folder) if entry.is_dir()]
    for name in sorted({*own, *(name for key, name in below.items() if key not in map(fold, own))}):
        yield from _walked(folder / name)


def _labels_folder(photos: Path) -> Path:
    """The last `images` of the path becomes `labels`, failing that in the path that a link leads to."""
    folders = [_swapped(path, "images", "labels") for path in (photos, photos.resolve())]
    mirrors = [folder for folder in folders if folder not in (photos, photos.resolve()) and folder.is_dir()]
    return (mirrors or folders)[0]


def _label_files(photos: Path) -> dict[str, Path]:
    folder = _labels_folder(photos)
    return _by_stem(folder if folder.is_dir() else photos, frozenset({".txt"}))


def _swapped(path: Path, old: str, new: str) -> Path:
    """A path with its last step named `old` changed to `new`, in the letter case that it has on disk."""
    for index in reversed(range(len(path.parts))):
        if path.parts[index].lower() == old:
            above, below = Path(*path.parts[:index]), Path(new, *path.parts[index + 1 :])
            return Finder(path, [[above]], []).find(below.as_posix()) or above / below
    return path


def _by_stem(folder: Path, suffixes: frozenset[str]) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for file in listing(folder):
        if file.suffix.lower() in suffixes and files.setdefault(fold(file.stem), file) != file:
            raise InputError(f"{file}: has the same name as {files[fold(file.stem)].name}. Rename one.")
    return files
