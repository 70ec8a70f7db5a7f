"""COCO's average precision of poses, by object keypoint similarity (OKS), and of boxes."""

import contextlib
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dscnn_tf.geometry import Array, bounds, labelled, sizes

STATISTICS = ("ap", "ap50", "ap75", "ap_medium", "ap_large", "ar", "ar50", "ar75", "ar_medium", "ar_large")
BOX_STATISTICS = ("ap", "ap50", "ap75", "ap_small", "ap_medium", "ap_large")

_NOWHERE = -1e9  # Where a joint that was not predicted stands.


@dataclass(frozen=True)
class GroundTruth:
    """A labelled subject. Finding a crowd, or one with no labelled joint, is neither right nor wrong."""

    photo: int
    joints: Array  # (L, 2)
    box: Array  # (4,)
    area: float
    crowd: bool = False


@dataclass(frozen=True)
class Detection:
    """A predicted pose or box."""

    photo: int
    place: Array  # Joints (L, 2), or a box (4,).
    score: float


def oks_statistics(
    truths: Sequence[GroundTruth], detections: Sequence[Detection], sigmas: Array
) -> dict[str, float]:
    """COCO's ten figures in percent, NaN for a size that no subject has. `sigmas` (L,) are the tolerances."""
    percents = _evaluate(list(map(_annotation, truths)), list(map(_result, detections)), sigmas)
    return dict(zip(STATISTICS, percents, strict=True))


def box_statistics(truths: Sequence[GroundTruth], detections: Sequence[Detection]) -> dict[str, float]:
    """COCO's six average precisions of boxes, in percent."""
    results = [
        {"image_id": one.photo, "bbox": _bbox(one.place), "area": sizes(one.place).prod(), "score": one.score}
        for one in detections
    ]
    return dict(zip(BOX_STATISTICS, _evaluate(list(map(_annotation, truths)), results), strict=False))


def _evaluate(
    annotations: list[dict[str, Any]], results: list[dict[str, Any]], sigmas: Array | None = None
) -> list[float]:
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    photos = sorted({entry["image_id"] for entry in (*annotations, *results)})

    def indexed(entries: list[dict[str, Any]]) -> COCO:
        coco = COCO()
        coco.dataset = {
            "images": [{"id": photo} for photo in photos],
            "categories": [{"id": 1}],
            "annotations": [{"id": n, "category_id": 1, **entry} for n, entry in enumerate(entries, 1)],
        }
        coco.createIndex()
        return coco

    with contextlib.redirect_stdout(io.StringIO()):
        kind = "bbox" if sigmas is None else "keypoints"
        evaluation = COCOeval(indexed(annotations), indexed(results), kind)
        evaluation.params.kpt_oks_sigmas = sigmas
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return list(np.where(evaluation.stats < 0, np.nan, 100 * evaluation.stats).tolist())


def _bbox(box: Array) -> list[float]:
    return [*box[:2].tolist(), *sizes(box).tolist()]


def _annotation(truth: GroundTruth) -> dict[str, Any]:
    return {
        "image_id": truth.photo,
        "keypoints": _keypoints(truth.joints),
        "num_keypoints": int(labelled(truth.joints).sum()),
        "bbox": _bbox(truth.box),
        "area": truth.area,
        "iscrowd": int(truth.crowd),
    }


def _result(detection: Detection) -> dict[str, Any]:
    area = float(np.nan_to_num(sizes(bounds(detection.place)).prod()))
    return {
        "image_id": detection.photo,
        "keypoints": _keypoints(detection.place),
        "area": area,
        "score": detection.score,
    }


def _keypoints(joints: Array) -> list[float]:
    known = labelled(joints)
    return np.column_stack([np.where(known[:, None], joints, _NOWHERE), 2 * known]).ravel().tolist()
