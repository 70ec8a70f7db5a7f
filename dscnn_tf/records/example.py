"""One person as the records hold them. `records/README.md` describes the format."""

from dataclasses import dataclass

from dscnn_tf.geometry import Array, Image, labelled
from dscnn_tf.media.images import decode_image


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

    @property
    def unknown(self) -> Array:
        """Which joints have no label, yet may be in view, (L,)."""
        return ~labelled(self.joints) & ~self.absent

    def image(self) -> Image:
        return decode_image(self.jpeg, self.name)
