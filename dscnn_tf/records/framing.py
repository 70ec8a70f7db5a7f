"""A random view of a person: mirror, rotation, body patch, and how much of the scene shows."""

from dataclasses import dataclass

import numpy as np

from dscnn_tf import geometry
from dscnn_tf.geometry import Array
from dscnn_tf.media.crops import patch_to_crop, transform
from dscnn_tf.records.example import Example
from dscnn_tf.records.manifest import Subject
from dscnn_tf.records.settings import PairSettings
from dscnn_tf.skeleton import Skeleton

_FILLS = (0.58, 0.95)  # The least and greatest share of the body patch that the joints span.
_CUT_SIDES = (0.1, 0.06, 0.1, 0.74)  # How often a cut takes the left, top, right or bottom.
_STOOD_UP = 0.75  # The share of those cut off who are first turned upright, as in everyday photos.
_TRIMMED = 0.25  # The share of whole people shown as in a photo that was trimmed to them.
_WHOLE_FRAMES = 0.35  # The share of wide views, for subjects that prediction first seeks in a whole frame.
_EVERYTHING = np.array([-1e6, -1e6, 1e6, 1e6])


@dataclass(frozen=True)
class View:
    """In units of the body patch's side."""

    matrix: Array  # (2, 3), from the stored image.
    joints: Array  # (L, 2); NaN if unlabelled or cut off.
    unlabelled: Array  # (L,). A joint that is cut off is known to be absent, so it is not among these.
    shown: Array  # (4,): the scene ends at this box.
    cut: bool  # Whether scenery may stand beyond it, in place of padding.
    parts: Array  # (P, 4): the proposals that go with this body patch.


def draw_view(
    example: Example, size: Array, subject: Subject, settings: PairSettings, rng: np.random.Generator
) -> View:
    """`size` is the stored image's width and height."""
    proposed = settings.body_proposals and len(example.pairing) > 0
    cut = not proposed and subject.framing == "person" and rng.random() < settings.cut_off
    angle, joints = _angle(subject, settings, rng), example.joints
    mirror = 1
    if settings.mirror and subject.skeleton.flip_pairs and rng.random() < 0.5:
        mirror, joints = -1, joints[subject.skeleton.mirrored()]
    if cut and rng.random() < _STOOD_UP:
        angle = _lean(joints * (mirror, 1), subject.skeleton) + rng.normal() * np.radians(12)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * (mirror, 1)
    joints = joints @ turn.T
    unlabelled = ~geometry.labelled(joints)
    parts, shown = example.parts, _EVERYTHING

    if proposed:
        body = rng.choice(example.pairing)
        parts, patch = parts[example.pairing == body], _turned(example.bodies[body], turn)
    elif subject.framing == "frame" and rng.random() < _WHOLE_FRAMES:
        patch = _around(geometry.bounds(joints), size.max() * rng.uniform(0.5, 1.1), rng)
    else:
        extent = geometry.bounds(joints)
        if cut:
            shown = _cut(extent, example.reference, rng)
            joints = np.where(
                geometry.inside(geometry.to_patch_frame(joints, shown))[:, None], joints, np.nan
            )
            extent = _up_to(shown, extent, geometry.bounds(joints))
        span = max(geometry.sizes(extent).max(), example.reference)
        if subject.framing == "person" and rng.random() < (settings.boxed if cut else _TRIMMED):
            box = extent + span * rng.uniform(0.05, 0.25, 4) * (-1, -1, 1, 1)
            shown = np.concatenate([np.maximum(box, shown)[:2], np.minimum(box, shown)[2:]])
            cut = False
        patch = _around(extent, span / rng.uniform(*_FILLS), rng)

    scale = patch_to_crop(patch, 1)
    return View(
        matrix=np.column_stack([scale[:, :2] @ turn, scale[:, 2]]),
        joints=transform(joints, scale),
        unlabelled=unlabelled,
        shown=_moved(shown, scale),
        cut=cut,
        parts=_moved(_turned(parts, turn), scale),
    )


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


def _cut(extent: Array, reference: float, rng: np.random.Generator) -> Array:
    """The half plane, as a box, that keeps a part of the joints' extent."""
    side = rng.choice(4, p=_CUT_SIDES)
    near, far = extent[(side + 2) % 4], extent[side]
    kept = max(abs(far - near) * rng.uniform(0.25, 0.85), 0.5 * reference)
    shown = _EVERYTHING.copy()
    shown[side] = near + (kept if side >= 2 else -kept)
    return shown


def _up_to(shown: Array, whole: Array, kept: Array) -> Array:
    """The kept joints' box, drawn out to the cut, as a detector's box of that person would be."""
    crossed = (shown - whole) * (-1, -1, 1, 1) < 0
    return np.where(crossed, shown, np.where(np.isnan(kept), whole, kept))


def _around(extent: Array, side: float, rng: np.random.Generator) -> Array:
    """A square that holds the extent, off centre."""
    slack = np.maximum(side - geometry.sizes(extent), 0) / 2
    if side * _FILLS[0] <= geometry.sizes(extent).max():  # Near the middle says which person is meant.
        slack = np.minimum(slack, 0.12 * side)
    return geometry.squares(geometry.centres(extent) + slack * rng.triangular(-1, 0, 1, 2), side)


def _turned(boxes: Array, turn: Array) -> Array:
    """Upright boxes of the same size, about the turned centres."""
    centres, halves = geometry.centres(boxes) @ turn.T, geometry.sizes(boxes) / 2
    return np.concatenate([centres - halves, centres + halves], axis=-1)


def _moved(boxes: Array, scale: Array) -> Array:
    return transform(boxes.reshape(-1, 2), scale).reshape(boxes.shape)
