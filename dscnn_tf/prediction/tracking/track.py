"""One person, from one run of the detector to the next."""

import dataclasses

import numpy as np

from dscnn_tf.geometry import Array, Image, bounds, centres, sizes, whole_image
from dscnn_tf.prediction.candidates import Candidate
from dscnn_tf.prediction.tracking.appearance import colours, difference

_FADED = 0.5  # A person is lost when their joints' scores fall to this share of those at detection,
_UNLIKE = 0.4  # or their box's colours differ this much from then,
_IN_FRAME = 0.3  # or less than this share of their box is in the frame.
_EDGE = 0.02  # A box this near to the frame's edge, as a share of its long side, is cut off by it.
_SHRUNK = 0.8  # Of its length at detection: a box that is shorter is due to be checked.
_MOMENTUM = 0.15  # Seconds over which velocity is averaged.
_COAST = 0.7  # Seconds for which an unseen person is expected to keep their velocity.
_ADAPTING = 0.2  # Each detection's share in a person's usual colours.
_ROAMING = 0.5  # Seconds out of sight after which distance counts for half as much.


class Track:
    def __init__(self, number: int, image: Image, pose: Candidate, time: float) -> None:
        self.number = number
        self.seen = time
        self._frame = whole_image(image)
        self._box: Array = pose.box
        self._velocity = np.zeros(2)
        self._usual = colours(image, pose.box)  # Over all detections, so that brief glare changes little.
        self.anchor(image, pose, time)

    def anchor(self, image: Image, pose: Candidate, time: float) -> None:
        """Starts afresh from the pose in a detector's box."""
        if (elapsed := time - self.seen) > 0:
            self._accelerate(centres(pose.box) - centres(self._box), elapsed)
        self.pose = self._anchor = pose
        self.colours = colours(image, pose.box)
        usual = self._usual + _ADAPTING * (self.colours - self._usual)
        self._usual = usual / np.linalg.norm(usual)
        self.seen, self.lost = time, False
        self._box, self._shift = pose.box, np.zeros(2)

    def expected(self, time: float) -> Array:
        """Where the person's box should be by now, (4,)."""
        return self._box + np.tile(self._velocity * min(time - self.seen, _COAST), 2)

    @property
    def reshaped(self) -> bool:
        """Whether the box has shrunk so much since detection that part of the person may be left out."""
        return bool(sizes(self._box).max() < _SHRUNK * sizes(self._anchor.box).max())

    @property
    def at_edge(self) -> bool:
        """Whether the person was last seen at the frame's left or right edge, by which people leave."""
        return bool(self._cut(self._box)[::2].any())

    def follow(self, image: Image, pose: Candidate, time: float) -> None:
        """Moves the box with the pose found in the `expected` one, or marks the person as lost.

        The box keeps the margins that it had around the joints at detection, not in the last frame, so that
        errors do not add up. A joint that has gone out of view since is taken to move with the others.
        """
        anchor = self._anchor
        weights = (pose.scores * anchor.scores) ** 2 + 1e-9
        shift = np.average(pose.joints - anchor.joints, axis=0, weights=weights)
        joints = np.where(pose.visible[:, None], pose.joints, anchor.joints + shift)
        known = anchor.visible if anchor.visible.any() else ~anchor.visible
        box = anchor.box + bounds(joints[known]) - bounds(anchor.joints[known])
        box = bounds(np.concatenate([box.reshape(2, 2), pose.joints[pose.visible]]))
        framed = np.clip(box, 0, np.tile(self._frame[2:], 2)).astype(np.float32)
        self.lost = bool(
            pose.scores.mean() < _FADED * self._anchor.scores.mean()
            or sizes(framed).prod() <= _IN_FRAME * sizes(box).prod()
            or difference(colours(image, framed), self.colours) > _UNLIKE
        )
        if self.lost:
            return
        if (elapsed := time - self.seen) > 0:
            self._accelerate(shift - self._shift, elapsed)
        self.pose = dataclasses.replace(pose, box=framed)
        self.seen, self._box, self._shift = time, framed, shift

    def mismatch(self, box: Array, look: Array, time: float) -> tuple[float, float]:
        """How far a detection is from this person: in body lengths, and in colour (0 to 1).

        Someone coming into the frame shows only a part, such as hair, whose colours say little of the whole.
        """
        places = [self.expected(time)]
        if self.lost:  # Wrong poses may have led the box astray.
            places.append(self._anchor.box)
        distance = min(
            np.linalg.norm(centres(box) - centres(place)) / max(*sizes(box), *sizes(place))
            for place in places
        )
        if (
            self.lost and not self.at_edge
        ):  # The longer they have been unseen, the further they may have gone.
            distance /= 1 + min(time - self.seen, _COAST) / _ROAMING
        part, whole = sorted([box, self._anchor.box], key=lambda each: sizes(each).prod())
        shared = np.sqrt(sizes(part).prod() / sizes(whole).prod()) if self._cut(part).any() else 1
        return float(distance), float(
            shared * min(difference(look, own) for own in (self.colours, self._usual))
        )

    def _accelerate(self, step: Array, elapsed: float) -> None:
        self._velocity += (step - self._velocity * elapsed) / (elapsed + _MOMENTUM)

    def _cut(self, box: Array) -> Array:
        """Which of a box's sides (4,) the frame cuts off."""
        return np.abs(box - self._frame) < _EDGE * self._frame.max()
