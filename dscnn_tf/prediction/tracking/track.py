"""One person, from one run of the detector to the next."""

import dataclasses

import numpy as np

from dscnn_tf.geometry import Array, Image, bounds, centres, sizes, whole_image
from dscnn_tf.media.drawing import VISIBLE
from dscnn_tf.prediction.candidates import Candidate
from dscnn_tf.prediction.tracking.appearance import colours, difference

_FADED = 0.5  # A person is lost when their joints' scores fall to this share of those at detection,
_UNLIKE = 0.4  # or their box's colours differ this much from then,
_IN_FRAME = 0.3  # or less than this share of their box is in the frame.
_EDGE = 0.02  # A box this near to the frame's edge, as a share of its long side, is cut off by it.
_MOMENTUM = 0.15  # Seconds over which velocity is averaged.
_COAST = 0.7  # Seconds for which an unseen person is expected to keep their velocity.


class Track:
    def __init__(self, number: int, image: Image, pose: Candidate, time: float) -> None:
        self.number = number
        self.seen = time
        self._frame = whole_image(image)
        self._velocity = np.zeros(2)
        self.anchor(image, pose, time)

    def anchor(self, image: Image, pose: Candidate, time: float) -> None:
        """Starts afresh from the pose in a detector's box."""
        self.pose = self._anchor = pose
        self.colours = colours(image, pose.box)
        self.seen, self.lost = time, False
        self._box, self._shift = pose.box, np.zeros(2)

    def expected(self, time: float) -> Array:
        """Where the person's box should be by now, (4,)."""
        return self._box + np.tile(self._velocity * min(time - self.seen, _COAST), 2)

    def follow(self, image: Image, pose: Candidate, time: float) -> None:
        """Moves the box with the pose found in the `expected` one, or marks the person as lost.

        The box moves by how far the joints are from where they were at detection, not in the last frame, so
        that errors do not add up; and it keeps the detector's size, which a half-hidden pose does not tell.
        """
        weights = (pose.scores * self._anchor.scores) ** 2 + 1e-9
        shift = np.average(pose.joints - self._anchor.joints, axis=0, weights=weights)
        box = self._anchor.box + np.tile(shift, 2)
        box = bounds(np.concatenate([box.reshape(2, 2), pose.joints[pose.scores >= VISIBLE]]))
        framed = np.clip(box, 0, np.tile(self._frame[2:], 2)).astype(np.float32)
        self.lost = bool(
            pose.scores.mean() < _FADED * self._anchor.scores.mean()
            or sizes(framed).prod() <= _IN_FRAME * sizes(box).prod()
            or difference(colours(image, framed), self.colours) > _UNLIKE
        )
        if self.lost:
            return
        if (elapsed := time - self.seen) > 0:
            self._velocity += (shift - self._shift - self._velocity * elapsed) / (elapsed + _MOMENTUM)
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
        part, whole = sorted([box, self._anchor.box], key=lambda each: sizes(each).prod())
        at_edge = (np.abs(part - self._frame) < _EDGE * self._frame.max()).any()
        shared = np.sqrt(sizes(part).prod() / sizes(whole).prod()) if at_edge else 1
        return float(distance), float(shared * difference(look, self.colours))
