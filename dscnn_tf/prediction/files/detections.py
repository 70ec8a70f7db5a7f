"""Boxes in COCO's two layouts: a list of results, or a file of annotations."""

import collections
import contextlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dscnn_tf.errors import InputError, require
from dscnn_tf.names import means_people


@dataclass(frozen=True)
class Detection:
    image_id: Any
    file_name: str | None
    box: tuple[float, float, float, float]  # (x0, y0, x1, y1)
    score: float  # 1 where the file gives none.
    frame: int | None = None


def read_detections(path: Path) -> list[Detection]:
    """The subjects' boxes in a file of COCO results or annotations, less crowds and boxes without area."""
    return detections_in(load_json(path), path)


def detections_in(content: Any, path: Path) -> list[Detection]:
    """`read_detections`, of what `load_json` gave."""
    names = None if isinstance(content, list) else coco_images(content, path)
    wanted = subject_categories(content, path)
    found = []
    for number, entry in enumerate(_entries(content), 1):
        with _expecting(f"{path}: entry {number}"):
            if _category(entry) not in wanted or int(entry.get("iscrowd") or 0):
                continue
            x, y, width, height = map(float, entry["bbox"])
            box = (x, y, x + width, y + height)
            if "keypoints" in entry and "box" in entry:  # A result of `dscnn predict`.
                x0, y0, x1, y1 = map(float, entry["box"])
                box = (x0, y0, x1, y1)
            name = entry.get("file_name") if names is None else names.get(_id(entry["image_id"]))
            require(names is None or name, f"{path}: entry {number} is on an image that `images` lacks.")
            image = _id(entry.get("image_id") if name else entry["image_id"])
            frame = None if entry.get("frame") is None else int(entry["frame"])
            if width and height:
                found.append(Detection(image, name and str(name), box, float(entry.get("score", 1)), frame))
    return found


def load_json(path: Path) -> Any:
    """A JSON file's content. A key that stands twice in an object is refused, since one would be lost."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(content := dict(pairs)) < len(pairs):
            ((key, count),) = collections.Counter(key for key, _ in pairs).most_common(1)
            raise InputError(f'{path}: lists "{key}" {count} times. Join them in one.')
        return content

    try:
        return json.loads(path.read_bytes(), object_pairs_hook=unique)
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not JSON in UTF-8 ({error}).") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error


def is_annotations(content: Any) -> bool:
    return isinstance(content, dict) and "images" in content


def coco_images(content: Any, path: Path) -> dict[Any, str]:
    """The file name of each image in a file of annotations, by its id."""
    require(is_annotations(content), f"{path}: not COCO labels, which list their `images`.")
    with _expecting(str(path)):
        images = {(_id(image["id"]), str(image["file_name"])) for image in content["images"]}
    for side, what in enumerate(("id", "file_name")):
        seen = set()
        for value in (image[side] for image in images):
            require(value not in seen, f"{path}: two images have the {what} {value}. Give each its own.")
            seen.add(value)
    return dict(images)


def subject_categories(content: Any, path: Path) -> set[int]:
    """The categories of people, or else those that have keypoints, or else the only one."""
    with _expecting(str(path)):
        used = {_category(entry) for entry in _entries(content)}
        listed = [] if isinstance(content, list) else content.get("categories") or []
        people = {int(each["id"]) for each in listed if means_people([str(each.get("name"))])}
        posed = {int(each["id"]) for each in listed if each.get("keypoints")}
        # Roboflow lists a project's name as the unused parent of its categories.
        parents = {
            each.get("supercategory") for each in listed if each.get("supercategory") != each.get("name")
        }
        people -= {int(each["id"]) for each in listed if each.get("name") in parents} - used
    if chosen := people & used or posed & used or people or (not used and posed):
        return chosen
    if len(used) < 2:
        return used
    require(
        not listed and 0 not in used,  # COCO's own numbers start with 1, a person. YOLO's start with 0.
        f"{path}: has boxes of {len(used)} categories, and does not say which is `person`. Keep only one.",
    )
    return {1}


def _entries(content: Any) -> list[Any]:
    return content if isinstance(content, list) else content.get("annotations") or []


def _category(entry: dict[str, Any]) -> int:
    return int(entry.get("category_id", 1))


def _id(value: Any) -> Any:
    """One form for 7, 7.0 and "7"."""
    with contextlib.suppress(ValueError, TypeError, OverflowError):
        if not isinstance(value, float) or value.is_integer():
            return int(value)
    return value if value is None else str(value)


@contextlib.contextmanager
def _expecting(where: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (LookupError, ValueError, TypeError, AttributeError, OverflowError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(
            f"{where}: not in COCO's form, with `bbox` as [x, y, width, height]: {cause}."
        ) from error
