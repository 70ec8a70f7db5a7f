"""Scenes in which a person is a rectangle of one colour on grey, and models that see such people exactly."""

import contextlib
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from dscnn_tf.geometry import PATCH_SCALE, centres, grown, patch_around, sizes
from dscnn_tf.media.crops import cut_out
from dscnn_tf.media.video import VideoWriter
from dscnn_tf.prediction.candidates import Candidate
from dscnn_tf.prediction.detection import base
from dscnn_tf.prediction.estimator import Estimate
from dscnn_tf.skeleton import Skeleton
from dscnn_tf.voting import Votes

RED, GREEN, BLUE = range(3)
SKELETON = Skeleton(("head", "left_hand", "right_hand", "foot"), ((0, 3), (1, 2)), ((1, 2),))
_PLACES = np.array([[0.5, 0.05], [0.9, 0.5], [0.1, 0.5], [0.5, 0.95]])


def scene(people=None, height=120, width=200):
    """An image of {colour: box}, the later ones in front."""
    image = np.full((height, width, 3), 128, np.uint8)
    for colour, box in (people or {}).items():
        x0, y0, x1, y1 = np.maximum(np.round(box), 0).astype(int)
        image[y0:y1, x0:x1] = 255 * np.eye(3)[colour]
    return image


def film(path, frames):
    """Writes scenes at ten a second."""
    with contextlib.closing(VideoWriter(path, Fraction(10))) as writer:
        for index, image in enumerate(frames):
            writer.write(image, index / 10)
    return path


def joints_of(box):
    box = np.asarray(box, np.float32)
    return box[:2] + _PLACES * sizes(box)


def candidate(joints, scores, box, rivals=None, likelihoods=0):
    """A pose with a vote for each joint's place, and another for its rival."""
    places = np.stack([joints, joints if rivals is None else rivals], axis=1)
    return Candidate(
        joints, scores, places, np.stack([scores, likelihoods + 0 * scores], axis=1), np.array(box)
    )


def _estimate(joints, scores):
    return Estimate(joints, scores, lambda: Votes(joints[:, None], scores[:, None]))


def _people(image):
    places = [np.nonzero(image[..., colour] > 200) for colour in range(3)]
    boxes = [[x.min(), y.min(), x.max() + 1, y.max() + 1] for y, x in places if len(x)]
    return np.array(boxes, np.float32).reshape(-1, 4)


class Model:
    """An estimator that finds the person nearest each patch's middle, or gives low scores for nobody."""

    needs_one_core = False

    def __init__(self, framing="person", refinements=0, skeleton=SKELETON, jitter=0.0):
        self.spec = SimpleNamespace(skeleton=skeleton, framing=framing, refinements=refinements, aspect=1.0)
        self.spec.patch_scale = PATCH_SCALE
        self.spec.whole_frames, self.folder = True, Path("no-such-model")
        self.patches = []
        self._jitter, self._random = jitter, np.random.default_rng(0)

    def __call__(self, image, patches, corner=0):
        poses = zip(*self.poses(image, patches), strict=True) if len(patches) else []
        return [_estimate(joints + corner, scores) for joints, scores in poses]

    def detected(self, image, boxes, margin):
        """It sees only what lies within the margin of each box."""
        found = []
        for box in boxes:
            view, corner = cut_out(image, grown(box, margin))
            found += self(view, patch_around(box)[None] - np.tile(corner, 2), corner)
        return found

    def poses(self, image, boxes):
        self.patches.append(boxes)
        people = _people(image)
        joints, scores = np.array([joints_of(box) for box in boxes]), np.full((len(boxes), 4), 0.05)
        for index, patch in enumerate(boxes):
            away = np.abs(centres(people) - centres(patch)).max(axis=-1)
            if (away < sizes(patch).max() / 2).any():
                joints[index], scores[index] = joints_of(people[away.argmin()]), 0.8
        joints = joints + self._random.normal(0, self._jitter, joints.shape)
        return joints.astype(np.float32), scores.astype(np.float32)


class Detector(base.Detector):
    min_score, least_score = 0.9, 0.5

    def __init__(self, confidence=0.99):
        self.confidence, self.calls = confidence, 0

    def __call__(self, image, quick=False):
        self.calls += 1
        boxes = _people(image)
        return boxes, np.full(len(boxes), self.confidence)
