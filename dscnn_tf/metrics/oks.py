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
class Target:
    """A labelled subject. Finding a crowd, or one with no labelled joint, is neither right nor wrong."""

    photo: int
    joints: Array  # (L, 2)
    box: Array  # (4,)
    area: float
    crowd: bool = False


@dataclass(frozen=True)
class Guess:
    photo: int
    joints: Array  # (L, 2)
    score: float


def oks_statistics(targets: Sequence[Target], guesses: Sequence[Guess], sigmas: Array) -> dict[str, float]:
    """COCO's ten figures in percent, NaN for a size that no target has. `sigmas` (L,) are the tolerances."""
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    photos = sorted({target.photo for target in targets} | {guess.photo for guess in guesses})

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
            indexed(list(map(_annotation, targets))), indexed(list(map(_result, guesses))), "keypoints"
        )
        evaluation.params.kpt_oks_sigmas = sigmas
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    percents = np.where(evaluation.stats < 0, np.nan, 100 * evaluation.stats)
    return dict(zip(STATISTICS, percents.tolist(), strict=True))


def _annotation(target: Target) -> dict[str, Any]:
    return {
        "image_id": target.photo,
        "keypoints": _keypoints(target.joints),
        "num_keypoints": int(labelled(target.joints).sum()),
        "bbox": [*target.box[:2], *sizes(target.box)],
        "area": target.area,
        "iscrowd": int(target.crowd),
    }


def _result(guess: Guess) -> dict[str, Any]:
    area = float(np.nan_to_num(sizes(bounds(guess.joints)).prod()))
    return {
        "image_id": guess.photo,
        "keypoints": _keypoints(guess.joints),
        "area": area,
        "score": guess.score,
    }


def _keypoints(joints: Array) -> list[float]:
    known = labelled(joints)
    return np.column_stack([np.where(known[:, None], joints, _NOWHERE), 2 * known]).ravel().tolist()
