"""A random view of a person: mirror, rotation, body patch, and how much of the scene shows."""

from dataclasses import dataclass

import numpy as np

from dscnn_tf import geometry
from dscnn_tf.geometry import Array
from dscnn_tf.records.example import Example
from dscnn_tf.records.manifest import Subject
from dscnn_tf.records.settings import PairSettings
from dscnn_tf.records.warp import after_turn, log_uniform, to_shares, transform
from dscnn_tf.skeleton import Skeleton

_ZOOMS = (0.817, 1.25)  # The least and greatest size of the body patch, over its size in prediction.
_FALSE_BOXES = (0.1, 1.0)  # Those of a random box in a photo of nobody, over its short side.
_SHIFT = 0.1  # How far a subject may be off centre, as a share of the patch. The middle says who is meant.
_KEPT = (
    0.2,
    0.85,
)  # The least and greatest share of a person that a cut leaves: a portrait, or all but feet.
_CUT_SIDES = (0.1, 0.1, 0.1, 0.7)  # How often a cut takes the left, top, right or bottom.
_STOOD_UP = 0.75  # The share of those cut off who are first turned upright, as in everyday photos.
_TRIMMED = 0.15  # The share of whole people shown as in a photo that was trimmed to them.
_WHOLE_FRAMES = 0.35  # The share of wide views, for subjects that prediction first seeks in a whole frame.
_OUTWARD = np.array([-1, -1, 1, 1])
_EVERYTHING = 1e6 * _OUTWARD


@dataclass(frozen=True)
class View:
    """In shares of the body patch's width and height."""

    matrix: Array  # (2, 3), from the stored image.
    joints: Array  # (L, 2); NaN if unlabelled or cut off.
    unknown: Array  # (L,): neither labelled nor known to be out of view, as a joint that is cut off is.
    shown: Array  # (4,): the scene ends at this box.
    cut: bool  # Whether scenery may stand beyond it, in place of padding.
    parts: Array  # (P, 4): the proposals that go with this body patch.


def draw_view(
    example: Example,
    size: Array,
    aspect: float,
    subject: Subject,
    settings: PairSettings,
    rng: np.random.Generator,
) -> View:
    """`size` is the stored image's width and height, and `aspect` the crop's width over its height."""
    if not geometry.labelled(example.joints).any():
        return _of_nobody(example, size, aspect, subject, settings, rng)
    proposed = settings.body_proposals and len(example.pairing) > 0
    cut = not proposed and subject.framing == "person" and rng.random() < settings.cut_off
    angle, mirror, order = _angle(subject, settings, rng), 1, np.arange(len(subject.skeleton))
    if settings.mirror and subject.skeleton.flip_pairs and rng.random() < 0.5:
        mirror, order = -1, subject.skeleton.mirrored()
    joints = example.joints[order]
    if cut and rng.random() < _STOOD_UP:
        angle = _lean(joints * (mirror, 1), subject.skeleton) + rng.normal() * np.radians(12)
    elif settings.stand_up and rng.random() < settings.stand_up:
        angle += np.pi / 2 * round(_lean(joints * (mirror, 1), subject.skeleton) / (np.pi / 2))
    turn = _turn(angle, mirror)
    joints = joints @ turn.T
    unknown = example.unknown[order]
    box, parts, shown = _turned_box(example, turn), example.parts, _EVERYTHING

    if proposed:
        body = rng.choice(example.pairing)
        parts = parts[example.pairing == body]
        patch = geometry.fitted(_turned(example.bodies[body], turn), aspect)
    elif subject.whole_frames and rng.random() < _WHOLE_FRAMES:
        patch = _anywhere_around(box, aspect, (size / (aspect, 1)).max() * rng.uniform(0.5, 1.1), rng)
    else:
        if cut:
            shown, box, joints = _cut(box, joints, example.reference, rng)
        if subject.framing == "person" and rng.random() < (settings.boxed if cut else _TRIMMED):
            trimmed = box + geometry.sizes(box).max() * rng.uniform(0, 0.18, 4) * _OUTWARD
            shown, cut = _shared(trimmed, shown), False
        # Labels that do not say what is out of view may be of a part of the subject, such as one hand.
        patch = _around(
            box, aspect, settings.patch_scale, 0 if example.absent.any() else example.reference, rng
        )

    scale = to_shares(patch)
    return View(
        matrix=after_turn(scale, turn),
        joints=transform(joints, scale),
        unknown=unknown,
        shown=_moved(shown, scale),
        cut=cut,
        parts=_moved(_turned(parts, turn), scale),
    )


def _of_nobody(
    example: Example,
    size: Array,
    aspect: float,
    subject: Subject,
    settings: PairSettings,
    rng: np.random.Generator,
) -> View:
    """Around a false box, or else anywhere. It is turned as a subject would be."""
    box = example.box
    if np.isnan(box).any():
        side = size.min() * log_uniform(_FALSE_BOXES, rng)
        box = geometry.squares(size / 2 + (size - side) / 2 * rng.triangular(-1, 0, 1, 2), side)
    turn = _turn(_angle(subject, settings, rng), -1 if settings.mirror and rng.random() < 0.5 else 1)
    patch = _around(_turned(box, turn), aspect, settings.patch_scale, 0, rng)
    return View(
        after_turn(to_shares(patch), turn), example.joints, example.unknown, _EVERYTHING, False, example.parts
    )


def _turn(angle: float, mirror: int) -> Array:
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * (mirror, 1)


def _angle(subject: Subject, settings: PairSettings, rng: np.random.Generator) -> float:
    if not subject.upright or rng.random() < settings.tumble:
        return rng.uniform(-np.pi, np.pi)
    return float(np.radians(settings.rotation) * rng.normal() * (rng.random() < 0.75))


def _lean(joints: Array, skeleton: Skeleton) -> float:
    """The turn that puts the first reference joint (a shoulder) above the second (a hip); 0 if unknown."""
    if skeleton.reference is None:
        return 0.0
    ends = np.array(skeleton.reference)
    sides = joints[np.stack([ends, skeleton.mirrored()[ends]])]
    top, bottom = np.fmax.reduce(sides) + np.fmin.reduce(sides)  # Twice the middle of the labelled sides.
    return float(np.nan_to_num(np.arctan2(*(bottom - top))))


def _turned_box(example: Example, turn: Array) -> Array:
    """The tight box after a turn: that of the turned joints, with the margins that they had, turned too.

    A margin is negative where a hidden joint lies outside the box, as it will lie outside a detector's.
    """
    before, after = geometry.bounds(example.joints), geometry.bounds(example.joints @ turn.T)
    facing = np.concatenate([-turn, turn])  # Where each new side faces, in the stored image.
    margins = np.maximum(np.concatenate([-facing, facing], axis=1), 0) * (example.box - before) * _OUTWARD
    outward, inward = (np.linalg.norm(np.maximum(sign * margins, 0), axis=1) for sign in (1, -1))
    box = after + (outward - inward) * _OUTWARD
    half = np.maximum(geometry.sizes(box), geometry.sizes(example.box).min()) / 2
    return np.concatenate([geometry.centres(box) - half, geometry.centres(box) + half])


def _cut(box: Array, joints: Array, reference: float, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """A half plane, as a box, that keeps a part of the subject; that part's tight box; and its joints."""
    side = rng.choice(4, p=_CUT_SIDES)
    near, far = box[(side + 2) % 4], box[side]
    shown = _EVERYTHING.copy()
    shown[side] = near + max(abs(far - near) * rng.uniform(*_KEPT), 0.6 * reference) * _OUTWARD[side]
    kept = np.where(geometry.inside(geometry.to_patch_frame(joints, shown))[:, None], joints, np.nan)
    around = geometry.bounds(kept) + 0.3 * reference * _OUTWARD  # What is left may be narrower.
    left = _shared(np.where(np.arange(4) % 2 == side % 2, box, _shared(box, around)), shown)
    if not geometry.labelled(kept).any() or (geometry.sizes(left) <= 0).any():
        return _EVERYTHING, box, joints
    return shown, left, kept


def _shared(first: Array, second: Array) -> Array:
    return np.concatenate([np.maximum(first, second)[:2], np.minimum(first, second)[2:]])


def _around(box: Array, aspect: float, usual: float, least: float, rng: np.random.Generator) -> Array:
    """A body patch of about the `usual` scale and at least about that height, a little off centre."""
    scale = least / geometry.sizes(geometry.fitted(box, aspect))[1]
    patch = geometry.fitted(box, aspect, max(1, scale) * usual * log_uniform(_ZOOMS, rng))
    slack = np.maximum(geometry.sizes(patch) - geometry.JOINT_SPAN * geometry.sizes(box), 0) / 2
    return patch + np.tile(np.minimum(slack, _SHIFT * geometry.sizes(patch)) * rng.triangular(-1, 0, 1, 2), 2)


def _anywhere_around(box: Array, aspect: float, height: float, rng: np.random.Generator) -> Array:
    """A patch of that height, with the box anywhere in it."""
    patch = geometry.fitted(box, aspect, height / geometry.sizes(geometry.fitted(box, aspect))[1])
    slack = np.maximum(geometry.sizes(patch) - geometry.sizes(box), 0) / 2
    return patch + np.tile(slack * rng.triangular(-1, 0, 1, 2), 2)


def _turned(boxes: Array, turn: Array) -> Array:
    """Upright boxes of the same size, about the turned centres."""
    centres, halves = geometry.centres(boxes) @ turn.T, geometry.sizes(boxes) / 2
    return np.concatenate([centres - halves, centres + halves], axis=-1)


def _moved(boxes: Array, scale: Array) -> Array:
    return transform(boxes.reshape(-1, 2), scale).reshape(boxes.shape)
