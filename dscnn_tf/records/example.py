"""One person as the records hold them. `records/README.md` describes the format."""

from dataclasses import dataclass

import numpy as np

from dscnn_tf.geometry import Array, Image, labelled
from dscnn_tf.media.images import decode_image
from dscnn_tf.records.scenes import Scene


@dataclass(frozen=True)
class Example:
    """Coordinates are pixels of the stored image, which may be a scaled part of the photo."""

    name: str
    source: int  # Which of the `--data` paths it came from.
    jpeg: bytes
    joints: Array  # (L, 2)
    occluded: Array  # (L,)
    absent: Array  # (L,): known not to be in view. Of another joint without a label, nothing is known.
    box: Array  # (4,): the tight box, as a detector would give it.
    reference: float  # d(J)
    parts: Array  # (P, 4): the part patches (Eq. 3).
    bodies: Array  # (Q, 4): the body patches (Eq. 4).
    pairing: Array  # (P,): each part patch's body patch; empty if there is none.

    @classmethod
    def of_nobody(cls, scene: Scene, joints: int) -> Example:
        """A photo that shows nobody, as a person whose joints are all out of view. It has no box."""
        nowhere, none = np.full((joints, 2), np.nan, np.float32), np.zeros((0, 4), np.float32)
        flags = np.zeros(joints, bool), np.ones(joints, bool)
        box, pairing = np.full(4, np.nan, np.float32), np.zeros(0, int)
        return cls(scene.name, scene.source, scene.jpeg, nowhere, *flags, box, 0.0, none, none, pairing)

    @property
    def unknown(self) -> Array:
        """Which joints have no label, yet may be in view, (L,)."""
        return ~labelled(self.joints) & ~self.absent

    def image(self) -> Image:
        return decode_image(self.jpeg, self.name)
