"""Which photos are frames of one video, as far as their names tell."""

import re
from collections.abc import Iterable
from pathlib import Path

from dscnn_tf.paths import natural_order

_ROBOFLOW = re.compile(r"(_(jpe?g|png|bmp|webp))?\.rf\.\w+$", re.IGNORECASE)  # Ends each copy of a photo.
_UPLOAD = re.compile("^[0-9a-f]{8}-(?=[^0-9])")  # Label Studio starts each name with a random number.
_STILLS = re.compile(r"(im\d{4,5}|(COCO_[a-z]+\d{4}_)?\d{12})\.jpg")  # LSP's and COCO's are unrelated.

Shot = list[Path]  # A photo, with the altered copies that Roboflow makes of it.


def sequences(photos: Iterable[Path]) -> list[list[Shot]]:
    """Each video's frames in order, and each other photo on its own.

    Frames of a video are in one folder, and their names differ only in their numbers.
    """
    shots: dict[Path, Shot] = {}
    for photo in sorted(photos):
        stem = _UPLOAD.sub("", _ROBOFLOW.sub("", photo.stem))
        shots.setdefault(photo.parent / (stem + photo.suffix), []).append(photo)
    groups: dict[tuple[Path, str], list[Path]] = {}
    for original in shots:
        name = original.name if _STILLS.fullmatch(original.name) else re.sub(r"\d+", "/", original.name)
        groups.setdefault((original.parent, name), []).append(original)
    return [[shots[original] for original in sorted(group, key=natural_order)] for group in groups.values()]
