"""COCO's keypoint average precision, by object keypoint similarity (OKS), through pycocotools."""

import contextlib
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dscnn_tf.geometry import Array, bounds, labelled, sizes

STATISTICS = ("ap", "ap50", "ap75", "ap_medium", "ap_large", "ar", "ar50", "ar75", "ar_medium", "ar_large")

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
    """A predicted pose."""

    photo: int
    joints: Array  # (L, 2)
    score: float


def oks_statistics(
    truths: Sequence[GroundTruth], detections: Sequence[Detection], sigmas: Array
) -> dict[str, float]:
    """COCO's ten figures in percent, NaN for a size that no subject has. `sigmas` (L,) are the tolerances."""
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    photos = sorted({truth.photo for truth in truths} | {detection.photo for detection in detections})

    def indexed(annotations: list[dict[str, Any]]) -> COCO:
        coco = COCO()
        coco.dataset = {
            "images": [{"id": photo} for photo in photos],
            "categories": [{"id": 1}],
            "annotations": [{"id": n, "category_id": 1, **entry} for n, entry in enumerate(annotations, 1)],
        }
        coco.createIndex()
        return coco

    with contextlib.redirect_stdout(io.StringIO()):
        evaluation = COCOeval(
            indexed(list(map(_annotation, truths))), indexed(list(map(_result, detections))), "keypoints"
        )
        evaluation.params.kpt_oks_sigmas = sigmas
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    percents = np.where(evaluation.stats < 0, np.nan, 100 * evaluation.stats)
    return dict(zip(STATISTICS, percents.tolist(), strict=True))


def _annotation(truth: GroundTruth) -> dict[str, Any]:
    return {
        "image_id": truth.photo,
        "keypoints": _keypoints(truth.joints),
        "num_keypoints": int(labelled(truth.joints).sum()),
        "bbox": [*truth.box[:2], *sizes(truth.box)],
        "area": truth.area,
        "iscrowd": int(truth.crowd),
    }


def _result(detection: Detection) -> dict[str, Any]:
    area = float(np.nan_to_num(sizes(bounds(detection.joints)).prod()))
    return {
        "image_id": detection.photo,
        "keypoints": _keypoints(detection.joints),
        "area": area,
        "score": detection.score,
    }


def _keypoints(joints: Array) -> list[float]:
    known = labelled(joints)
    return np.column_stack([np.where(known[:, None], joints, _NOWHERE), 2 * known]).ravel().tolist()
