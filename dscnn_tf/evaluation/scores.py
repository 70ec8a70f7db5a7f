"""Every figure for one set of predictions, as `metrics.json` holds them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from dscnn_tf.errors import require
from dscnn_tf.evaluation import anatomy
from dscnn_tf.evaluation.predictions import JointOrder, Predictions
from dscnn_tf.evaluation.subset import Subset, select
from dscnn_tf.geometry import Array, bounds, labelled, sizes
from dscnn_tf.labels.dataset import Dataset, Person
from dscnn_tf.media.drawing import VISIBLE
from dscnn_tf.metrics import pcp
from dscnn_tf.metrics.misses import misses_by_kind
from dscnn_tf.metrics.oks import Detection, GroundTruth, oks_statistics
from dscnn_tf.metrics.pck import auc, curve, distances, percent_within, relative_errors
from dscnn_tf.metrics.visibility import joint_visibility, leg_visibility
from dscnn_tf.names import LIMB_JOINTS, find_joints, match_joints
from dscnn_tf.ranking import BODY_SHARE
from dscnn_tf.records.scenes import LEAVE_BYSTANDERS
from dscnn_tf.skeleton import oks_sigmas

Scores = dict[str, Any]

THRESHOLD = 0.2
CURVE_THRESHOLDS = np.arange(51) / 100

# The everyday-photo figure: whose joints count, and the share of the box's long side that they may be off.
_LEAST_SIDE, _LEAST_JOINTS, _BOX_THRESHOLD = 100, 4, 0.1
_LEGS = ("left_knee", "right_knee", "left_ankle", "right_ankle")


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
    return score(Predictions("poses", order(joints), order.scored), subset)


def score(predictions: Predictions, subset: Subset) -> Scores:
    """Shares are in percent. A figure that has nothing to measure is None."""
    skeleton, truth = subset.skeleton, predictions.truth(subset)
    pixels, errors = (
        distances(predictions.joints, truth),
        relative_errors(predictions.joints, truth, subset.reference),
    )
    limb_joints = list(find_joints(LIMB_JOINTS, skeleton.joints))
    if not predictions.scored[limb_joints].all():
        limb_joints = []

    def of_joints(chosen: Any) -> Scores:
        return {
            "pck": percent_within(errors[:, chosen], THRESHOLD),
            "auc": auc(errors[:, chosen]),
            **_pixel_errors(pixels[:, chosen]),
        }

    def with_curve(chosen: Any) -> Scores:
        return {**of_joints(chosen), "curve": curve(errors[:, chosen], CURVE_THRESHOLDS).tolist()}

    everyday, oks = _everyday(pixels, subset), _oks(predictions, subset)
    parts = {
        name: joints for name, joints in anatomy.parts(skeleton).items() if predictions.scored[joints].any()
    }
    figures = {
        "method": predictions.name,
        **of_joints(slice(None)),
        "pck_limb_joints": percent_within(errors[:, limb_joints], THRESHOLD),
        "pck_everyday": everyday and everyday["pck"],
        "oks_ap": oks and oks["ap"],
        **_pcp(predictions, subset),
        "misses": misses_by_kind(predictions.joints, truth, subset.reference, skeleton.mirrored(), THRESHOLD),
        "everyday": everyday,
        "oks": oks,
        "visibility": _visibility(predictions, subset),
        "joints": {name: of_joints([j]) for j, name in enumerate(skeleton.joints) if predictions.scored[j]},
        "parts": {name: with_curve(joints) for name, joints in parts.items()},
        "curve": curve(errors, CURVE_THRESHOLDS).tolist(),
        "subjects_without_pose": int((~labelled(predictions.joints).any(axis=1)).sum()),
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


def _pcp(predictions: Predictions, subset: Subset) -> Scores:
    sticks = [s for s in anatomy.sticks(subset.skeleton) if predictions.scored[[*s.start, *s.end]].all()]
    strict, loose = pcp.stick_errors(predictions.joints, subset.truth, sticks)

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
    sides = _long_sides(subset)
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


def _long_sides(subset: Subset) -> Array:
    """Of each person's labelled box, (N,); 0 without one."""
    return np.array([0 if person.box is None else sizes(person.box).max() for person in subset.people])


def _visibility(predictions: Predictions, subset: Subset) -> Scores | None:
    """None for poses whose joints have no scores, and for labels that do not say what is out of view."""
    if predictions.scores is None or all(person.absent is None for person in subset.people):
        return None
    scored, unknown = predictions.scored, np.zeros(len(subset.skeleton), bool)
    reported = (predictions.scores >= VISIBLE) & labelled(predictions.joints)
    visible = labelled(subset.truth) & ~np.stack([person.occluded for person in subset.people]) & scored
    absent = (
        np.stack([unknown if person.absent is None else person.absent for person in subset.people]) & scored
    )

    def of(chosen: Any) -> tuple[Array, Array, Array]:
        return reported[chosen], visible[chosen], absent[chosen]

    legs, large = list(find_joints(_LEGS, subset.skeleton.joints)), _long_sides(subset) >= _LEAST_SIDE
    parts = {name: joints for name, joints in anatomy.parts(subset.skeleton).items() if scored[joints].any()}
    return {
        **joint_visibility(reported, visible, absent),
        "legs": leg_visibility(*of(np.ix_(large, np.array(legs)))) if legs and scored[legs].all() else None,
        "parts": {name: joint_visibility(*of(np.s_[:, joints])) for name, joints in parts.items()},
    }


def _oks(predictions: Predictions, subset: Subset) -> Scores | None:
    """None for LSP and FLIC, which leave bystanders unlabelled, and for poses that have no scores."""
    if predictions.instances is None or subset.dataset.format in LEAVE_BYSTANDERS:
        return None
    # Among poses of equal score, pycocotools ranks those of the lower image id first.
    ids = {photo: subset.image_ids.get(photo, 0) for photo in subset.photos}
    ranked = sorted(ids, key=lambda photo: (isinstance(ids[photo], str), ids[photo]))
    numbers = {photo: number for number, photo in enumerate(ranked)}
    truths = []
    for person in subset.people + subset.ignored:
        box = bounds(person.joints) if person.box is None else person.box
        if np.isfinite(box).all():
            area = labelled_area(person, box)
            truths.append(
                GroundTruth(numbers[person.image], person.joints[predictions.scored], box, area, person.crowd)
            )
    detections = [
        Detection(number, pose.joints[predictions.scored], pose.score)
        for photo, number in numbers.items()
        for pose in predictions.instances.get(photo, [])
    ]
    return oks_statistics(truths, detections, oks_sigmas(subset.skeleton)[predictions.scored])


def labelled_area(person: Person, box: Array) -> float:
    """That of the subject's outline, which is estimated from their box where the labels have none."""
    return person.area or BODY_SHARE * float(sizes(box).prod())


def _finite(value: Any) -> Any:
    """Nested figures with None for each number that JSON cannot hold."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
