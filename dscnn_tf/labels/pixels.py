"""Refusing keypoints that are plainly not in pixels of their photos."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from dscnn_tf.errors import InputError, require
from dscnn_tf.geometry import Array, labelled
from dscnn_tf.labels.dataset import Person
from dscnn_tf.labels.orientation import OVERHANG, Header

_LARGEST_SHARE = 1.5  # A joint may lie a little outside its photo.
_MANY_PHOTOS, _LARGE_SIDE = 10, 400  # So many subjects do not keep to one corner of such photos by chance.


def require_pixels(
    source: Path, people: Sequence[Person], headers: Mapping[Path, Header], outside: float = 0.75
) -> None:
    """Refuses shares or percentages of a photo, and keypoints of which the share `outside` miss theirs."""
    posed = [(person, points) for person in people if len(points := person.joints[labelled(person.joints)])]
    shares = [(person, points) for person, points in posed if are_shares(points)]
    for person, points in shares:
        x, y = points[0]
        require(
            len(points) == 1 and len(shares) < len(posed),  # One point alone can be in the very corner.
            f"{source}: the keypoints of {person.image.name}, such as ({x:g}, {y:g}), are shares of the "
            "photo, not pixels. Multiply them by its width and height.",
        )
    if boxed := [(person.box, points) for person, points in posed if person.box is not None]:
        require(
            not all(are_shares(box) for box, _ in boxed),
            f"{source}: its boxes are shares of the photo, not pixels. Multiply them by its size.",
        )
        require(
            not _are_percentages(boxed),
            f"{source}: its keypoints miss their boxes and none is over 100, so they are percentages of the "
            "photo, not pixels. Convert them to pixels.",
        )
    sides = {person.image: min(headers[person.image].shown) for person, _ in posed if person.image in headers}
    require(
        sum(side >= _LARGE_SIDE for side in sides.values()) < _MANY_PHOTOS
        or any(points.max() > 100 * OVERHANG for _, points in posed)
        or not any((points % 1).any() for _, points in posed),
        f"{source}: all its keypoints lie in the top left 100 x 100 pixels of much larger photos, so they "
        "are percentages of the photo. Convert them to pixels.",
    )
    beyond = [
        (np.abs(points / headers[person.image].shown - 0.5) > OVERHANG - 0.5).any(axis=1)
        for person, points in posed
        if person.image in headers
    ]
    if beyond and (missed := np.concatenate(beyond)).mean() >= outside:
        raise InputError(
            f"{source}: {missed.sum()} of its {len(missed)} keypoints lie outside their photos, so they are "
            "not pixels of these photos. Use the photos at the size that was labelled."
        )


def without_placeholders(points: Array) -> Array:
    """Points (L, 3) with the flag 0 for those that stand for none: (-1, -1), or (0, 0) with a confidence."""
    places, flags = points[:, :2], points[:, 2]
    empty = (places == -1).all(axis=1) | (~places.any(axis=1) & (flags < 1))
    return np.column_stack([places, np.where(empty, 0, flags)])


def are_shares(values: Array) -> bool:
    """Whether coordinates are plainly shares of a photo's size."""
    return bool(np.abs(values).max() <= _LARGEST_SHARE and (values % 1).any())


def _are_percentages(boxed: list[tuple[Array, Array]]) -> bool:
    """Whether points never pass 100 though their boxes do, and most of them miss those boxes."""
    if any(points.max() > 100 for _, points in boxed) or all(box.max() <= 100 for box, _ in boxed):
        return False
    inside = [((points >= box[:2]) & (points <= box[2:])).all(axis=1) for box, points in boxed]
    return bool(np.concatenate(inside).mean() < 0.5)
