"""Images and boxes as users give them, checked and put in the one form that prediction uses."""

import os
from pathlib import Path

import numpy as np
import PIL.Image
from numpy.typing import ArrayLike

from dscnn_tf.errors import InputError, require
from dscnn_tf.geometry import Array, Image, sizes
from dscnn_tf.media.images import from_pil
from dscnn_tf.media.photo import Photo
from dscnn_tf.media.suffixes import VIDEOS

ImageLike = str | os.PathLike[str] | bytes | bytearray | memoryview | Photo | PIL.Image.Image | Array

_FARTHEST = 1e6  # No coordinate of a box, in pixels, goes beyond it.
_SHARE = 1.5  # Boxes with no coordinate beyond it were given as shares of the image.


def as_photo(image: ImageLike) -> Photo | None:
    """The file that a path or bytes stand for."""
    if isinstance(image, str | os.PathLike):
        path = Path(image).expanduser()
        require(path.suffix.lower() not in VIDEOS, f"{path}: is a video. Pass it to `predictor.stream`.")
        return Photo(path)
    if isinstance(image, bytes | bytearray | memoryview):
        return Photo(bytes(image))
    return image if isinstance(image, Photo) else None


def as_pixels(image: ImageLike, bgr: bool = False) -> Image:
    """The RGB pixels of a path, a file's bytes, a PIL image or an array. `bgr` is an array's order."""
    if photo := as_photo(image):
        return photo.pixels()
    if isinstance(image, PIL.Image.Image):
        return from_pil(image)
    pixels = np.asarray(image)
    given = f"{pixels.dtype} {pixels.shape}" if pixels.ndim else type(image).__name__
    require(
        pixels.dtype == np.uint8 and pixels.ndim > 1 and pixels.shape[2:] in ((), (1,), (3,)) and pixels.size,
        f"image: must be a path, bytes, a PIL image, or RGB uint8 pixels (height, width, 3), not {given}.",
    )
    if pixels.shape[2:] != (3,):
        return np.dstack([pixels] * 3)
    return swap_red_and_blue(pixels) if bgr else np.ascontiguousarray(pixels)


def swap_red_and_blue(image: Image) -> Image:
    """RGB as BGR, or the reverse. Copying whole channels is quicker than copying a reversed view."""
    return np.dstack([image[..., channel] for channel in (2, 1, 0)])


def as_rows(boxes: ArrayLike, name: str, widths: tuple[int, ...] = (4,)) -> Array:
    """Boxes as an array of rows, of one of these widths, whatever their values. `name` is for the error."""
    fifth = " A fifth may be its confidence." * (5 in widths)
    form = f"{name}: must be a list of boxes, each four numbers [x0, y0, x1, y1].{fifth}"
    try:
        array = np.asarray(boxes, np.float64)
    except ValueError, TypeError, OverflowError:
        raise InputError(form) from None
    require(array.shape == (0,) or (array.ndim == 2 and array.shape[1] in widths), form)
    return array if array.ndim == 2 else array.reshape(0, 4)


def checked_boxes(boxes: ArrayLike, name: str = "boxes") -> Array:
    """A user's boxes as (N, 4). `name` is for the error."""
    array = as_rows(boxes, name)
    for box in array:
        require(
            (np.abs(box) <= _FARTHEST).all() and (sizes(box.astype(np.float32)) > 0).all(),
            f"{name}: {box.tolist()} is not a box [x0, y0, x1, y1] in pixels, with x0 < x1 and y0 < y1.",
        )
    require(
        not len(array) or np.abs(array).max() > _SHARE,
        f"{name}: {array[:1].tolist()} looks like shares of the image. Give [x0, y0, x1, y1] in pixels.",
    )
    return array.astype(np.float32)


def checked_detections(detections: ArrayLike, name: str = "detections") -> tuple[Array, Array]:
    """Tight boxes (N, 4) and confidences (N,), from rows whose fifth number, if any, is the confidence."""
    rows = as_rows(detections, name, (4, 5))
    confidences = rows[:, 4] if rows.shape[1] == 5 else np.ones(len(rows))
    for confidence in confidences:
        require(0 <= confidence <= 1, f"{name}: a confidence must be from 0 to 1, not {confidence:g}.")
    return checked_boxes(rows[:, :4], name), confidences


def parse_boxes(texts: list[str], name: str) -> Array:
    """`checked_boxes`, of boxes each written as "x0,y0,x1,y1"."""
    return checked_boxes([text.split(",") for text in texts], f"{name}={' '.join(texts)}")
