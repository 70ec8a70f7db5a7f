"""A detector's boxes as COCO detection results, so that a slow detector has to run only once."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from dscnn_tf.evaluation.subset import Subset
from dscnn_tf.geometry import Array, sizes
from dscnn_tf.prediction.files.detections import read_detections
from dscnn_tf.prediction.inputs import checked_detections

Detections = tuple[Array, Array]  # Tight boxes (N, 4), and their confidences (N,).
NOBODY: Detections = np.zeros((0, 4), np.float32), np.zeros(0)

_PERSON = 1  # COCO's category.


def detections_by_photo(path: Path, subset: Subset) -> dict[Path, Detections]:
    """The subjects' boxes in each of the subset's photos that has any."""
    found: dict[str, list[list[float]]] = {}
    for entry in read_detections(path):
        source = entry.file_name or subset.photo_of_id(entry.image_id, path)
        found.setdefault(source, []).append([*entry.box, entry.score])
    return {
        photo: checked_detections(found[source], f"{path}: {photo.name}")
        for source, photo in subset.match(found, path).items()
    }


def write_detections(path: Path, detections: Mapping[Path, Detections], subset: Subset) -> None:
    """Nothing is rounded, so the boxes that are read back give the very same poses."""
    entries = (
        {
            **({"image_id": subset.image_ids[photo]} if photo in subset.image_ids else {}),
            "file_name": str(photo),
            "category_id": _PERSON,
            "bbox": [*box[:2].tolist(), *sizes(box).tolist()],
            "score": float(confidence),
        }
        for photo, (boxes, confidences) in detections.items()
        for box, confidence in zip(boxes.astype(np.float64), confidences, strict=True)
    )
    path.write_text("[\n" + ",\n".join(map(json.dumps, entries)) + "\n]\n", encoding="utf-8")
