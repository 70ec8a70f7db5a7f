"""A detector's boxes as COCO detection results, so that a slow detector has to run only once."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from dscnn_tf.errors import require
from dscnn_tf.evaluation.subset import Subset
from dscnn_tf.geometry import Array, sizes
from dscnn_tf.labels.files import expecting, read_json
from dscnn_tf.prediction.inputs import checked_detections

Detections = tuple[Array, Array]  # Tight boxes (N, 4), and their confidences (N,).
NOBODY: Detections = np.zeros((0, 4), np.float32), np.zeros(0)

_PERSON = 1  # COCO's category.


def read_detections(path: Path, subset: Subset) -> dict[Path, Detections]:
    """The boxes in each of the subset's photos that has any. Of several categories, only people count."""
    entries = read_json(path)
    require(isinstance(entries, list), f"{path}: not COCO detection results, which are a list of boxes.")
    by_category: dict[int, dict[str, list[list[float]]]] = {}
    for number, entry in enumerate(entries, 1):
        with expecting(f"{path}: result {number}", "a COCO detection result"):
            x, y, width, height = map(float, entry["bbox"])
            own = by_category.setdefault(int(entry.get("category_id", _PERSON)), {})
            rows = own.setdefault(subset.source(entry, path), [])
            if width and height:  # Detectors leave boxes with no area when they clip them to the photo.
                rows.append([x, y, x + width, y + height, float(entry.get("score", 1))])
    require(
        len(by_category) < 2 or _PERSON in by_category,
        f"{path}: has several categories, and none is COCO's person, {_PERSON}. Keep the subject's alone.",
    )
    found = by_category.get(_PERSON) or next(iter(by_category.values()), {})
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
