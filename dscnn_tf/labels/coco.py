"""COCO keypoints, as COCO, CVAT (Datumaro) and Roboflow write them."""

import contextlib
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, permutations
from pathlib import Path
from typing import Any

import numpy as np

from dscnn_tf.errors import InputError, require
from dscnn_tf.geometry import bounds, labelled, sizes
from dscnn_tf.labels.dataset import (
    Dataset,
    Person,
    Split,
    box_with_area,
    empty_photos,
    flagged_points,
    nobody,
)
from dscnn_tf.labels.files import expecting, read_json
from dscnn_tf.labels.merging import merge
from dscnn_tf.labels.options import LabelOptions
from dscnn_tf.labels.orientation import Size, as_shown, read_headers
from dscnn_tf.labels.pixels import require_pixels, without_placeholders
from dscnn_tf.labels.splits import folder_split, named_split
from dscnn_tf.names import default_names, match_joints, means_people
from dscnn_tf.paths import Finder, fold, listing
from dscnn_tf.skeleton import Skeleton, skeleton_from_names

_FORM = "COCO keypoints"
_SAME_SUBJECT = 0.2  # Two poses are of one subject if no joint differs by more than this share of its size.


@dataclass(frozen=True)
class _File:
    path: Path
    images: list[dict[str, Any]]
    annotations: list[dict[str, Any]]  # Those of `categories`.
    categories: dict[str, dict[str, Any]]  # By id: the chosen ones, where an annotation has keypoints.
    others: int  # How many annotations are of other categories.


def candidates(folder: Path) -> list[Path]:
    """The JSON files in a folder or one step down, less COCO's captions and boxes beside its keypoints."""
    files = [file for place in (folder, *listing(folder)) for file in listing(place, "*.json")]
    keypoints = [file for file in files if "keypoints" in file.name.lower()]
    others = ("instances", "captions", "stuff", "panoptic", "image_info", "labels_")
    return [file for file in files if file in keypoints or not (keypoints and file.name.startswith(others))]


def has_keypoints(path: Path) -> bool:
    """Whether a file is COCO labels with a keypoint in them."""
    with contextlib.suppress(InputError), expecting(path, _FORM):
        return any(entry.get("keypoints") for entry in read_json(path)["annotations"])
    return False


def read(source: Path, options: LabelOptions) -> Dataset:
    """One file, or all those of a folder."""
    contents = {path: read_json(path) for path in (candidates(source) if source.is_dir() else [source])}
    contents = {
        path: found for path, found in contents.items() if isinstance(found, dict) and "images" in found
    }
    require(contents, f"{source}: holds no COCO labels, which list `images`, `annotations` and `categories`.")
    files = [_open(path, content, options.category) for path, content in contents.items()]
    where = files[0].path if len(files) == 1 else source
    require(any(file.others or file.annotations for file in files), f"{where}: has no annotations.")
    if options.category and not any(file.categories for file in files):
        raise InputError(f"{where}: has no keypoints in a category named `{options.category}`.")
    require(
        any(file.categories for file in files),
        f"{where}: has boxes only, and no keypoints. Export it as COCO keypoints, from a keypoint project.",
    )

    categories = [(file, category) for file in files for category in file.categories.values()]
    names, skipped = _subject_names(category for _, category in categories), Counter[str]()
    skeleton = _skeleton(categories, bool(means_people(names)), skipped)
    parts, listed, declared = [], list[list[Person]](), dict[Path, Size]()
    for file in files:
        with expecting(file.path, _FORM):
            photos, stated = _photos(file, len(skeleton))
            parts.append((file.path, [_person(file, entry, photos, skeleton) for entry in file.annotations]))
        _require_distinct(*parts[-1])
        listed.append(list(photos.values()))
        declared |= stated
        skipped["another category"] += file.others
    people = merge(parts, skipped)
    _require_no_deletions(parts, listed)
    headers = read_headers(people)
    people = as_shown(people, options.orientation, headers, declared)
    for path, own in parts:
        shown = {person.image for person in own}
        require_pixels(path, [person for person in people if person.image in shown], headers)
    empty = empty_photos(chain(*listed), people)
    ids = frozenset(key for file in files for key in file.categories)
    return Dataset(
        source, "coco", skeleton, "frame", people, +skipped, empty, categories=names, category_ids=ids
    )


def _require_distinct(path: Path, people: list[Person]) -> None:
    """Some files list a photo once for each subject. Merged exports list the same subject twice."""
    photos: dict[Path, list[Person]] = {}
    for person in people:
        for other in photos.setdefault(person.image, []):
            if other.image_id != person.image_id and (both := labelled(person.joints - other.joints)).any():
                apart = np.abs(person.joints - other.joints)[both].max()
                require(
                    apart > _SAME_SUBJECT * sizes(bounds(person.joints)).max(),
                    f"{path}: images {other.image_id} and {person.image_id} are both {person.image.name}, "
                    "and label the same subject. Delete one of them.",
                )
        photos[person.image].append(person)


def _require_no_deletions(parts: list[tuple[Path, list[Person]]], listed: list[list[Person]]) -> None:
    """Refuses two versions of one split's labels, of which one lists as empty a photo that the other labels.

    Files that share no labelled photo are no such versions: scripts often split only the annotations.
    """
    posed = [{(person.image, person.split) for person in people} for _, people in parts]
    for one, other in permutations(range(len(parts)), 2):
        if not posed[one].isdisjoint(posed[other]):
            empty = {(photo.image, photo.split) for photo in listed[other]} - posed[other]
            if disputed := empty & posed[one]:
                raise InputError(
                    f"{parts[one][0]}: labels {min(disputed)[0].name}, in which {parts[other][0]} has "
                    "nobody. Name the one to read, or move the other away."
                )


def _subject_names(categories: Iterable[dict[str, Any]]) -> tuple[str, ...]:
    """The categories' names. A supercategory is often left over from COCO's own, so only `animal` counts."""
    names = []
    for category in categories:
        names.append(str(category.get("name") or "").strip())
        if fold(str(category.get("supercategory"))) in ("animal", "animals"):
            names.append("animal")
    return tuple(dict.fromkeys(names))


def _open(path: Path, content: dict[str, Any], wanted: str) -> _File:
    with expecting(path, _FORM):
        annotations = content.get("annotations") or []
        listed = {str(category["id"]): category for category in content["categories"]} if annotations else {}
        posed = {str(entry["category_id"]) for entry in annotations if entry.get("keypoints")}
        # A category whose keypoints are only ever zeros has boxes only.
        posed = {str(one["category_id"]) for one in annotations if np.any(one.get("keypoints"))} or posed
        if unknown := posed - set(listed):
            raise InputError(f"{path}: an annotation has category {min(unknown)}, which `categories` lacks.")
        unnamed = any(not listed[key].get("keypoints") for key in posed)  # Datumaro names them in one only.
        categories = {
            key: category
            for key, category in listed.items()
            if (key in posed or (unnamed and category.get("keypoints")))
            and (not wanted or fold(str(category["name"]).strip()) == fold(wanted.strip()))
        }
        chosen = [entry for entry in annotations if str(entry["category_id"]) in categories]
        return _File(path, list(content["images"]), chosen, categories, len(annotations) - len(chosen))


def _names(category: dict[str, Any]) -> list[str]:
    return [str(name).strip() for name in category.get("keypoints") or []]


def _skeleton(
    categories: list[tuple[_File, dict[str, Any]]], people: bool, skipped: Counter[str]
) -> Skeleton:
    file, first = next((entry for entry in categories if entry[1].get("keypoints")), categories[0])
    with expecting(file.path, _FORM):
        points: Any = next((entry["keypoints"] for entry in file.annotations if entry.get("keypoints")), [])
        names = _names(first) or list(default_names(np.size(points) // 3, people))
        for other_file, other in categories:
            own = _names(other) or names
            require(
                own == names or len(own) == len(names) == len(match_joints(names, own)),
                f'{other_file.path}: category "{other.get("name")}" has other keypoints than '
                f'"{first.get("name")}" in {file.path.name}. '
                "Choose one with --category, or name one file.",
            )
        edges = np.array(first.get("skeleton") or [], int).reshape(-1, 2)
    edges -= int(not (edges == 0).any())  # COCO counts from 1, and Datumaro from 0.
    limbs = [(a, b) for a, b in edges.tolist() if 0 <= min(a, b) < max(a, b) < len(names)]
    skipped["limb to a keypoint that is not listed"] += len(edges) - len(limbs)
    return skeleton_from_names(names, limbs)


def _photos(file: _File, joints: int) -> tuple[dict[str, Person], dict[Path, Size]]:
    """A `nobody` for each photo by its id, and the sizes that the file declares."""
    split = named_split(file.path.stem) or folder_split(file.path.parent) or "train"
    finder = _finder(file.path, split)
    photos: dict[str, Person] = {}
    declared: dict[Path, Size] = {}
    names: dict[Path, str] = {}
    for image in file.images:
        key, name = str(image["id"]), image["file_name"]
        photo = finder.photo(name)
        require(
            key not in photos or photos[key].image == photo,
            f"{file.path}: two images have the id {key}. Give each its own.",
        )
        require(
            names.setdefault(photo, name) == name,
            f"{file.path}: `{names[photo]}` and `{name}` both lead to {photo}. Keep their folders apart.",
        )
        photos[key] = nobody(photo, joints, split, key)
        with expecting(f"{file.path}: image {key}", "given numbers as its `width` and `height`"):
            size = round(float(image.get("width") or 0)), round(float(image.get("height") or 0))
        if min(size) > 0:
            declared[photo] = size
    return photos, declared


def _finder(path: Path, split: Split) -> Finder:
    """Looks beside the file, and then where each writer puts a file's photos."""
    beside = path.parent.name.lower() not in ("annotations", "annotation", "labels")
    root = path.parent if beside else path.parent.parent
    tops = [*listing(root, "images"), root]
    below = [folder for top in tops for folder in listing(top) if folder.is_dir() and folder != path.parent]
    stem = fold(path.stem)
    named = [folder for folder in below if re.search(rf"(\b|_){re.escape(fold(folder.name))}$", stem)]
    own = [folder for folder in below if named_split(folder.name) == split]
    # Splits often share photo names, so another split's folder never serves.
    others = [folder for folder in below if not named_split(folder.name)]
    if not named_split(path.stem) and not folder_split(path.parent):  # Nothing ties the file to `train`.
        own, others = [], [folder for folder in below if not named]
    roots = [*tops, path.parent, *named, *own]
    return Finder(path, [[path.parent], named, own, tops, others], roots, [] if named or own else below)


def _person(file: _File, entry: dict[str, Any], photos: dict[str, Person], skeleton: Skeleton) -> Person:
    name, category = f"{file.path}: annotation {entry.get('id')}", file.categories[str(entry["category_id"])]
    require(
        str(entry["image_id"]) in photos, f"{name} is on image {entry['image_id']}, which `images` lacks."
    )
    photo, crowd = photos[str(entry["image_id"])], bool(int(entry.get("iscrowd") or 0))
    with expecting(name, "an annotation of numbers"):
        values = np.array(entry.get("keypoints") or [0] * 3 * len(skeleton), np.float64).ravel()
        corner, size = np.array(entry.get("bbox") or [0] * 4, np.float64).reshape(2, 2)
        area = float(entry.get("area") or 0)
        unsure = [int(index) for index in entry.get("unknown_keypoints") or []]
    require(
        len(values) == 3 * len(skeleton),
        f"{name} has {len(values) / 3:.4g} keypoints ({len(values)} values), but its category "
        f'"{category.get("name")}" has {len(skeleton)}. Export it again with every point as x, y, v.',
    )
    require(
        set(unsure) <= set(range(len(skeleton))),
        f"{name} has `unknown_keypoints` {unsure}, but its keypoints are 0 to {len(skeleton) - 1}.",
    )
    points = without_placeholders(values.reshape(-1, 3))
    absent = (points[:, 2] == 0) & bool(entry.get("keypoints"))
    absent[unsure] = False
    if (own := tuple(_names(category))) and own != skeleton.joints:
        order = list(match_joints(skeleton.joints, own).values())
        points, absent = points[order], absent[order]
    return Person(
        photo.image,
        *flagged_points(points),
        photo.split,
        box=box_with_area(corner, size),
        area=area if area > 0 else None,
        crowd=crowd,
        image_id=photo.image_id,
        absent=absent,
    )
