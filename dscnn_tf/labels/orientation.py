"""Labels on EXIF-rotated photos: some tools label the pixels as stored, others as a viewer shows them."""

import contextlib
import struct
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import PIL.ExifTags

from dscnn_tf.errors import InputError, require
from dscnn_tf.geometry import Array, bounds
from dscnn_tf.labels.dataset import Person
from dscnn_tf.media.images import open_picture

Size = tuple[int, int]  # Width and height.

_MIRRORED_AXES = {2: [0], 3: [0, 1], 4: [1], 6: [1], 7: [0, 1], 8: [0]}  # Of the stored pixels.
OVERHANG = 1.1  # Labels may reach this far, as a share of the photo's side, and still fit it.


@dataclass(frozen=True)
class Header:
    stored: Size
    orientation: int  # EXIF's, from 1 to 8.

    @property
    def shown(self) -> Size:
        return self.stored[::-1] if self.orientation > 4 else self.stored

    def to_shown(self, points: Array) -> Array:
        """Points (..., 2) of the stored pixels, where a viewer shows them."""
        mirrored = np.isin([0, 1], _MIRRORED_AXES.get(self.orientation, []))
        points = np.where(mirrored, self.stored - points, points)
        return points[..., ::-1] if self.orientation > 4 else points


def read_header(photo: Path) -> Header | None:
    """None for a missing or unreadable photo, which is reported when its pixels are needed."""
    try:
        with open_picture(photo) as image:
            size, tag = image.size, None
            with contextlib.suppress(
                SyntaxError, struct.error
            ):  # A photo with damaged EXIF is shown upright.
                tag = image.getexif().get(PIL.ExifTags.Base.Orientation)
            orientation = int(tag) if tag is not None and tag in range(1, 9) else 1
            turned = image.format == "TIFF" and orientation > 4  # Pillow gives a TIFF's size as shown.
            return Header(size[::-1] if turned else size, orientation)
    except InputError:
        return None


def read_headers(people: Iterable[Person]) -> dict[Path, Header]:
    """The headers of those of their photos that can be read."""
    photos = dict.fromkeys(person.image for person in people)
    return {photo: header for photo in photos if (header := read_header(photo))}


def as_shown(
    people: list[Person], orientation: str, headers: Mapping[Path, Header], declared: Mapping[Path, Size]
) -> list[Person]:
    """The people in the frame that a viewer shows. `declared` has the photos' sizes, if the labels give them.

    With `orientation` "auto", a photo that gives no sign of its labels' frame follows those that do.
    """
    joints: dict[Path, list[Array]] = {}
    for person in people:
        joints.setdefault(person.image, []).append(person.joints)
    rotated: dict[Path, Header] = {}
    for photo in joints:
        if header := headers.get(photo):
            width, height = declared.get(photo, header.shown)
            require(
                (width, height) in (header.shown, header.stored),
                f"{photo}: is {header.shown[0]} x {header.shown[1]} pixels, but was labelled at {width} x "
                f"{height}. Use the photo that was labelled, or correct the labels.",
            )
            if header.orientation > 1:
                rotated[photo] = header

    signs = {
        photo: _sign_of_stored(header, np.concatenate(joints[photo]), declared.get(photo))
        if orientation == "auto"
        else (1 if orientation == "stored" else -1)
        for photo, header in rotated.items()
    }
    usual = sum(signs.values())
    stored = {photo for photo, sign in signs.items() if (sign or usual) > 0}
    return [turned(person, rotated[person.image]) if person.image in stored else person for person in people]


def turned(person: Person, header: Header) -> Person:
    """A person labelled on the stored pixels, as a viewer shows them."""
    box = None if person.box is None else bounds(header.to_shown(person.box.reshape(2, 2)))
    return replace(person, joints=header.to_shown(person.joints), box=box)


def _sign_of_stored(header: Header, joints: Array, declared: Size | None) -> int:
    """1 if the joints fit only the stored frame, or else its size is declared; -1 for the shown; else 0."""
    stored, shown = (
        not (joints > np.multiply(size, OVERHANG)).any() for size in (header.stored, header.shown)
    )
    return (stored - shown) or (declared == header.stored) - (declared == header.shown)
