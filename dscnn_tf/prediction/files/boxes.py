"""Users' own boxes for each photo or video, from a file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from dscnn_tf.errors import InputError, require
from dscnn_tf.geometry import Array
from dscnn_tf.paths import match_paths
from dscnn_tf.prediction.files.detections import (
    Detection,
    coco_images,
    detections_in,
    is_annotations,
    load_json,
)
from dscnn_tf.prediction.files.image_ids import ImageIds
from dscnn_tf.prediction.files.sources import Source
from dscnn_tf.prediction.inputs import checked_boxes, checked_detections


@dataclass(frozen=True)
class Given:
    """What takes the detector's place in one source: at most one of these."""

    boxes: Array | None = None  # Body patches (N, 4), in the photo or in every frame.
    detections: Array | None = None  # Tight boxes and their confidences (N, 5), likewise.
    by_frame: dict[int, Array] | None = None  # Each frame's own detections.

    def in_frame(self, index: int) -> Array | None:
        return None if self.by_frame is None else self.by_frame.get(index, np.zeros((0, 5)))

    def to_json(self) -> Any:
        frames = self.by_frame and {index: rows.tolist() for index, rows in self.by_frame.items()}
        return [*(None if rows is None else rows.tolist() for rows in (self.boxes, self.detections)), frames]


def read_boxes(path: Path, sources: Sequence[Source]) -> dict[Source, Given]:
    """Each source's body patches, from a JSON object whose keys are file names or the ends of paths."""
    content = load_json(path)
    require(
        isinstance(content, dict) and not is_annotations(content),
        f'{path}: must be an object like {{"a.jpg": [[x0, y0, x1, y1]]}}. Pass a COCO file as --detections.',
    )
    listed = {key: checked_boxes(boxes, f'{path}: "{key}"') for key, boxes in content.items()}
    return {source: Given(listed[key]) for source, key in _keys(listed, sources, path).items()}


def read_tight_boxes(
    path: Path, sources: Sequence[Source], ids: Callable[[], ImageIds], min_score: float | None
) -> dict[Source, Given]:
    """Each source's detections, from a file like `read_boxes`'s, or of COCO results or annotations.

    `ids` is asked only for results that name no files.
    """

    def rows(boxes: Any, name: object) -> Array:
        found = np.column_stack(checked_detections(boxes, f'{path}: "{name}"'))
        return found[found[:, 4] >= (min_score or 0)]

    def coco_rows(own: list[Detection], source: Source) -> Array:
        return rows([[*each.box, each.score] for each in own], source.path)

    content = load_json(path)
    if isinstance(content, dict) and not is_annotations(content):
        listed = {key: rows(boxes, key) for key, boxes in content.items()}
        return {source: Given(None, listed[key]) for source, key in _keys(listed, sources, path).items()}
    require(isinstance(content, dict | list), f"{path}: must be an object of boxes, or in COCO's form.")
    given = {}
    for source, own in _by_source(content, path, sources, ids).items():
        frames: dict[Any, list[Detection]] = {}
        for each in own:
            frames.setdefault(each.frame, []).append(each)
        if source.is_video:
            require(None not in frames, f"{path}: the boxes of {source.path} must each give their `frame`.")
            given[source] = Given(by_frame={index: coco_rows(each, source) for index, each in frames.items()})
        else:
            given[source] = Given(None, coco_rows(own, source))
    return given


def _by_source(
    content: Any, path: Path, sources: Sequence[Source], ids: Callable[[], ImageIds]
) -> dict[Source, list[Detection]]:
    """Annotations list every photo, but results leave out those that show nobody."""
    found = detections_in(content, path)
    named = all(each.file_name for each in found)
    groups: dict[Any, list[Detection]] = {}
    for each in found:
        groups.setdefault(each.file_name if named else each.image_id, []).append(each)
    keys: dict[Source, Any]
    if is_annotations(content):
        keys = _keys(list(coco_images(content, path).values()), sources, path, moved=True)
    else:
        if named:
            names = match_paths(groups, [source.path for source in sources], path, moved=True)
            keys = {source: names.get(source.path) for source in sources}
        else:
            for source in sources:
                require(not source.is_video, f"{path}: gives no `file_name` and `frame` for {source.path}.")
            known = ids()
            keys = {source: known.of(str(source.path)) for source in sources}
            if not known.certain and (strays := groups.keys() - keys.values()):
                raise InputError(
                    f"{path}: no input's name gives the image_id {min(strays, key=str)}, so the ids may not "
                    "follow the names. Give each entry a `file_name`, or pass the labels file to "
                    "`dscnn predict` as --image_ids."
                )
        require(
            not groups or groups.keys() & keys.values(),
            f"{path}: has boxes for none of these inputs, such as {sources[0].path}. Its first is for "
            f"{'' if named else 'the image_id '}{next(iter(groups), '')}.",
        )
    return {source: groups.get(key, []) for source, key in keys.items()}


def _keys(names: Any, sources: Sequence[Source], path: Path, moved: bool = False) -> dict[Source, str]:
    matches = match_paths(names, [source.path for source in sources], path, moved=moved)
    for source in sources:
        require(
            source.path in matches, f"{path}: does not list {source.path}. List it, with no boxes for nobody."
        )
    return {source: matches[source.path] for source in sources}
