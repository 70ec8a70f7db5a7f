"""One subject, from one run of the detector to the next."""

import dataclasses

import numpy as np

from dscnn_tf.geometry import Array, Image, bounds, centres, sizes, whole_image
from dscnn_tf.prediction.candidates import Candidate
from dscnn_tf.prediction.tracking.appearance import Stillness, colours, difference

_FADED = 0.5  # A subject is lost when their joints' scores fall to this share of their last clear pose's,
_UNLIKE = 0.4  # or their box's colours differ this much from those at detection,
_IN_FRAME = 0.3  # or less than this share of their box is in the frame.
_CONVINCING = 0.7  # A pose with this score starts a track at once. Weaker ones add up, by their squares.
_CLEAR = 0.5  # A pose with a lower score is lost
_MISSES = 3  # once the detector has missed it this many times in a row.
_DIMMING = 0.85  # One clear pose leaves at least this share of the scores that are expected of the next.
_GROWN = 2.5  # A weak pose in a box of this many times the area is of something else.
_EDGE = 0.02  # A box this near to the frame's edge, as a share of its long side, is cut off by it.
_RESHAPED = 1.25  # A box whose length has changed by this factor since detection is due to be checked.
_MOMENTUM = 0.1  # Seconds over which velocity is averaged.
_COAST = 0.7  # Seconds for which an unseen subject is expected to keep their velocity.
_ADAPTING = 0.2  # Each detection's share in a subject's usual colours.
_ROAMING = 0.5  # Seconds out of sight after which distance counts for half as much.


class Track:
    """A subject's latest pose, and what tells where to look for the next."""

    def __init__(self, image: Image, pose: Candidate, time: float) -> None:
        self.number = 0  # A newcomer has none, and is not reported, until the tracker believes in them.
        self.pose, self.lost = pose, False
        self.seen = self.moved = time  # When they were last reported, and when their box's pixels changed.
        self._velocity = np.zeros(2)
        self._usual = colours(image, pose.box)  # Over all detections, so that brief glare changes little.
        self._evidence, self._hits = 0.0, 0
        self._clarity = float(pose.scores.mean())
        self.anchor(image, pose, time)

    def anchor(self, image: Image, pose: Candidate, time: float) -> None:
        """Starts afresh from a pose with a detector's box."""
        if (elapsed := time - self.seen) > 0:
            self._accelerate(centres(pose.box) - centres(self.pose.box), elapsed)
        self._anchor, self._shift = pose, np.zeros(2)
        if pose.score >= _CLEAR:  # Or a row of ever weaker poses would lead the track onto the scenery.
            self._clarity = max(float(pose.scores.mean()), _DIMMING * self._clarity)
        self._take(image, pose, time)
        self._colours = colours(image, pose.box)
        usual = self._usual + _ADAPTING * (self._colours - self._usual)
        self._usual = usual / np.linalg.norm(usual)
        self.hit()

    def hit(self) -> None:
        """Notes that the detector has found the subject where their pose is."""
        self._evidence, self._hits, self._misses = self._evidence + self.pose.score**2, self._hits + 1, 0

    def miss(self) -> None:
        """Notes that it has not. A clear pose may go on alone for as many runs as have found it."""
        self._misses += 1
        doubted = self._misses >= _MISSES and self.pose.score < _CLEAR
        self.lost |= doubted or self._misses > (self._hits if self.number else 1)

    @property
    def believed(self) -> bool:
        """Whether the subject's detections so far are too good to be false."""
        return self._evidence >= _CONVINCING**2

    @property
    def reshaped(self) -> bool:
        """Whether the box has changed so much since detection that it may no longer fit the subject."""
        lengths = sizes(self.pose.box).max(), sizes(self._anchor.box).max()
        return bool(max(lengths) > _RESHAPED * min(lengths))

    @property
    def at_edge(self) -> bool:
        """Whether the subject was last seen at the frame's left or right edge, by which people leave."""
        return bool(self._cut(self.pose.box)[::2].any())

    def expected(self, time: float) -> Array:
        """Where the subject's box should be by now, (4,)."""
        return self.pose.box + np.tile(self._velocity * min(time - self.seen, _COAST), 2)

    def stays(self, image: Image, time: float) -> bool:
        """Keeps the pose if its pixels have not changed since the model read it, and says whether it did."""
        if still := self._stillness.holds(image):
            self._accelerate(np.zeros(2), time - self.seen)
            self.seen = time
        return still

    def faded(self, pose: Candidate) -> bool:
        """Whether a pose is too weak to be this subject's, unless the detector is sure of it."""
        return not pose.visible.any() or bool(pose.scores.mean() < _FADED * self._clarity)

    def may_be(self, pose: Candidate) -> bool:
        """Whether a pose that could start no track can keep this one. Someone who has left needs a better."""
        grown = sizes(pose.box).prod() > _GROWN * sizes(self.pose.box).prod()
        return not (self.faded(pose) or grown or (self.lost and self.at_edge))

    def follow(self, image: Image, pose: Candidate, time: float) -> None:
        """Moves the box with the pose found in the `expected` one, or marks the subject as lost.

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
        framed = np.clip(box, 0, np.tile(whole_image(image)[2:], 2)).astype(np.float32)
        self.lost = bool(
            self.faded(pose)
            or sizes(framed).prod() <= _IN_FRAME * sizes(box).prod()
            or self._unlikeness(colours(image, framed)) > _UNLIKE
        )
        if not self.lost:
            self._accelerate(shift - self._shift, time - self.seen)
            self._shift = shift
            self._take(image, dataclasses.replace(pose, box=framed), time)

    def mismatch(self, box: Array, look: Array, time: float) -> tuple[float, float]:
        """How far a detection is from this subject: in body lengths, and in colour (0 to 1).

        Someone coming into the frame shows only a part, such as hair, whose colours say little of the whole.
        """
        places = [self.expected(time)]
        if self.lost:  # Wrong poses may have led the box astray.
            places.append(self._anchor.box)
        distance = min(
            np.linalg.norm(centres(box) - centres(place)) / max(*sizes(box), *sizes(place))
            for place in places
        )
        if self.lost and not self.at_edge:  # The longer they are unseen, the further they may have gone.
            distance /= 1 + min(time - self.seen, _COAST) / _ROAMING
        part, whole = sorted([box, self._anchor.box], key=lambda each: sizes(each).prod())
        shared = np.sqrt(sizes(part).prod() / sizes(whole).prod()) if self._cut(part).any() else 1
        return float(distance), float(shared * self._unlikeness(look))

    def _take(self, image: Image, pose: Candidate, time: float) -> None:
        self.pose, self.lost, self._stillness = pose, False, Stillness(image, pose.box)
        self.seen = self.moved = time
        self._frame = whole_image(image)

    def _unlikeness(self, look: Array) -> float:
        return min(difference(look, own) for own in (self._colours, self._usual))

    def _accelerate(self, step: Array, elapsed: float) -> None:
        self._velocity += (step - self._velocity * elapsed) / (elapsed + _MOMENTUM)

    def _cut(self, box: Array) -> Array:
        """Which of a box's sides (4,) the frame cuts off."""
        return np.abs(box - self._frame) < _EDGE * self._frame.max()
