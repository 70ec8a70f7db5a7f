"""Every figure for one method, as `metrics.json` holds them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from dscnn_tf.errors import require
from dscnn_tf.evaluation import anatomy
from dscnn_tf.evaluation.method import JointOrder, Method
from dscnn_tf.evaluation.subset import Subset, select
from dscnn_tf.geometry import Array, bounds, labelled, sizes
from dscnn_tf.labels.dataset import Dataset
from dscnn_tf.metrics import pcp
from dscnn_tf.metrics.misses import misses_by_kind
from dscnn_tf.metrics.oks import Guess, Target, oks_statistics
from dscnn_tf.metrics.pck import auc, curve, distances, percent_within, relative_errors
from dscnn_tf.names import LIMB_JOINTS, find_joints, match_joints
from dscnn_tf.skeleton import oks_sigmas

Scores = dict[str, Any]

THRESHOLD = 0.2
CURVE_THRESHOLDS = np.arange(51) / 100

# The everyday-photo figure: whose joints count, and the share of the box's long side that they may be off.
_LEAST_SIDE, _LEAST_JOINTS, _BOX_THRESHOLD = 100, 4, 0.1
_OUTLINE_SHARE = 0.53  # Of a box's area, for labels that have no outline.


def score_poses(
    joints: Array, dataset: Dataset, split: str = "test", names: Sequence[str] | None = None
) -> Scores:
    """The figures for poses (N, L, 2), one for each person of a split in the labels' order.

    `names` are the poses' joints, if they are not the labels' own. A NaN joint is a miss.
    """
    subset, joints = select(dataset, split), np.asarray(joints, np.float64)
    names = dataset.skeleton.joints if names is None else names
    shape = (len(subset.people), len(names), 2)
    require(joints.shape == shape, f"joints: have shape {joints.shape}, but split `{split}` needs {shape}.")
    order = JointOrder(names, subset, "joints")
    return score(Method("poses", order(joints), order.scored), subset)


def score(method: Method, subset: Subset) -> Scores:
    """Shares are in percent. A figure that has nothing to measure is None."""
    skeleton, truth = subset.skeleton, method.truth(subset)
    pixels, errors = distances(method.joints, truth), relative_errors(method.joints, truth, subset.reference)
    limb_joints = list(find_joints(LIMB_JOINTS, skeleton.joints))
    if not method.scored[limb_joints].all():
        limb_joints = []

    def of_joints(chosen: Any) -> Scores:
        return {
            "pck": percent_within(errors[:, chosen], THRESHOLD),
            "auc": auc(errors[:, chosen]),
            **_pixel_errors(pixels[:, chosen]),
        }

    def with_curve(chosen: Any) -> Scores:
        return {**of_joints(chosen), "curve": curve(errors[:, chosen], CURVE_THRESHOLDS).tolist()}

    everyday, oks = _everyday(pixels, subset), _oks(method, subset)
    parts = {name: joints for name, joints in anatomy.parts(skeleton).items() if method.scored[joints].any()}
    figures = {
        "method": method.name,
        **of_joints(slice(None)),
        "pck_limb_joints": percent_within(errors[:, limb_joints], THRESHOLD),
        "pck_everyday": everyday and everyday["pck"],
        "oks_ap": oks and oks["ap"],
        **_pcp(method, subset),
        "misses": misses_by_kind(method.joints, truth, subset.reference, skeleton.mirrored(), THRESHOLD),
        "everyday": everyday,
        "oks": oks,
        "joints": {name: of_joints([j]) for j, name in enumerate(skeleton.joints) if method.scored[j]},
        "parts": {name: with_curve(joints) for name, joints in parts.items()},
        "curve": curve(errors, CURVE_THRESHOLDS).tolist(),
        "subjects_without_pose": int((~labelled(method.joints).any(axis=1)).sum()),
    }
    return _finite(figures)


def _pixel_errors(pixels: Array) -> Scores:
    """A joint that was not predicted is an infinite error in the median, and left out of the mean."""
    counted, predicted = pixels[~np.isnan(pixels)], pixels[np.isfinite(pixels)]
    return {
        "median_error_px": float(np.median(counted)) if len(counted) else None,
        "mean_error_px": float(predicted.mean()) if len(predicted) else None,
        "labelled_joints": len(counted),
    }


def _pcp(method: Method, subset: Subset) -> Scores:
    sticks = [s for s in anatomy.sticks(subset.skeleton) if method.scored[[*s.start, *s.end]].all()]
    strict, loose = pcp.stick_errors(method.joints, subset.truth, sticks)

    def of_sticks(chosen: Any) -> Scores:
        return {
            "pcp": percent_within(strict[:, chosen], pcp.THRESHOLD),
            "pcp_loose": percent_within(loose[:, chosen], pcp.THRESHOLD),
        }

    return {
        **of_sticks(slice(None)),
        "limbs": {stick.name: of_sticks([index]) for index, stick in enumerate(sticks)},
        "limb_kinds": {s.kind: of_sticks([other.kind == s.kind for other in sticks]) for s in sticks},
    }


def _everyday(pixels: Array, subset: Subset) -> Scores | None:
    """PCK of the limb joints by the labelled box, for people large and visible enough to be judged."""
    joints = match_joints(LIMB_JOINTS, subset.skeleton.joints)
    sides = np.array([0 if person.box is None else sizes(person.box).max() for person in subset.people])
    errors = pixels[:, list(joints.values())]
    chosen = (sides >= _LEAST_SIDE) & ((~np.isnan(errors)).sum(axis=1) >= _LEAST_JOINTS)
    if not chosen.any():
        return None
    errors = errors[chosen] / sides[chosen, None]
    ankles = ~np.isnan(errors[:, [LIMB_JOINTS[joint].endswith("ankle") for joint in joints]]).all(axis=1)
    return {
        "pck": percent_within(errors, _BOX_THRESHOLD),
        "pck_with_ankle": percent_within(errors[ankles], _BOX_THRESHOLD),
        "pck_without_ankle": percent_within(errors[~ankles], _BOX_THRESHOLD),
        "subjects": len(errors),
        "labelled_joints": int((~np.isnan(errors)).sum()),
    }


def _oks(method: Method, subset: Subset) -> Scores | None:
    """None for LSP and FLIC, which leave bystanders unlabelled, and for poses that have no scores."""
    if method.found is None or subset.dataset.format in ("lsp", "lspet", "flic"):
        return None
    numbers = {photo: number for number, photo in enumerate(subset.photos)}
    targets = []
    for person in subset.people + subset.ignored:
        box = bounds(person.joints) if person.box is None else person.box
        if np.isfinite(box).all():
            area = person.area or _OUTLINE_SHARE * float(sizes(box).prod())
            targets.append(
                Target(numbers[person.image], person.joints[method.scored], box, area, person.crowd)
            )
    guesses = [
        Guess(number, joints[method.scored], confidence)
        for photo, number in numbers.items()
        for joints, confidence in method.found.get(photo, [])
    ]
    return oks_statistics(targets, guesses, oks_sigmas(subset.skeleton)[method.scored])


def _finite(value: Any) -> Any:
    """Nested figures with None for each number that JSON cannot hold."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
