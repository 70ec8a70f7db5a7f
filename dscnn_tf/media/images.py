"""The one decoder for users' images."""

import contextlib
import io
import struct
import threading
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
import PIL.Image
from PIL import ExifTags, ImageCms

from dscnn_tf.errors import InputError, require
from dscnn_tf.geometry import Image

MAX_PIXELS = 150_000_000

# The suffixes of photos. HEIC cannot be read, and is listed so that a folder's are reported, not passed over.
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".avif", ".tif", ".tiff", ".bmp", ".gif"}
    | {".pgm", ".ppm", ".heic", ".heif"}
)

_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "TIFF", "BMP", "GIF", "PPM")
_UPRIGHT = {  # What undoes each EXIF orientation.
    2: PIL.Image.Transpose.FLIP_LEFT_RIGHT,
    3: PIL.Image.Transpose.ROTATE_180,
    4: PIL.Image.Transpose.FLIP_TOP_BOTTOM,
    5: PIL.Image.Transpose.TRANSPOSE,
    6: PIL.Image.Transpose.ROTATE_270,
    7: PIL.Image.Transpose.TRANSVERSE,
    8: PIL.Image.Transpose.ROTATE_90,
}
_WARNINGS = threading.Lock()  # The filters are global.


class TooManyPixels(InputError):
    """An image refused on its header alone."""


def decode_image(data: bytes, name: str) -> Image:
    """RGB pixels as a viewer shows them: upright, 8 bits, white where transparent. `name` is for errors."""
    return _decode(io.BytesIO(data), name)


def read_image(path: Path) -> Image:
    """`decode_image`, of a file."""
    try:
        with path.open("rb") as file:
            return _decode(file, str(path))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error


def check_header(data: bytes, name: str, max_pixels: int) -> None:
    """Refuses what is not an image, or is too large a one, without the time and memory of decoding it."""
    with _opened(io.BytesIO(data), name, max_pixels):
        return


def write_image(path: Path, image: Image) -> None:
    """Writes the format that the suffix names."""
    PIL.Image.fromarray(image).save(path, quality=92)


def _decode(file: BinaryIO, name: str) -> Image:
    with _opened(file, name, MAX_PIXELS) as picture:
        picture.load()
        turn = _UPRIGHT.get(_orientation(picture))
        rgb = _as_rgb(picture)
        return np.array(rgb if turn is None else rgb.transpose(turn))


@contextlib.contextmanager
def _opened(file: BinaryIO, name: str, max_pixels: int) -> Iterator[PIL.Image.Image]:
    """Reads the header, and turns any failure of the block into an `InputError`."""
    require(file.seekable(), f"{name}: is a pipe. Save the image as a file.")
    require(file.read(1), f"{name}: is empty, not an image.")
    try:
        with _WARNINGS, warnings.catch_warnings(action="ignore"):  # Of odd metadata, and of large images.
            picture = PIL.Image.open(file, formats=_FORMATS)
        if picture.width * picture.height > max_pixels:
            raise PIL.Image.DecompressionBombError
        yield picture
    except PIL.Image.DecompressionBombError:
        raise TooManyPixels(f"{name}: is over the limit of {max_pixels:,} pixels. Scale it down.") from None
    except PIL.UnidentifiedImageError:
        raise InputError(
            f"{name}: not a readable image. Save it as JPEG, PNG, WebP, AVIF, TIFF, BMP or GIF."
        ) from None
    except Exception as error:  # Each of Pillow's decoders fails in its own way.
        raise InputError(f"{name}: not a readable image: damaged or cut short ({error}).") from error


def _orientation(picture: PIL.Image.Image) -> int:
    """1, upright, where the metadata is damaged: a viewer shows such a photo all the same."""
    with contextlib.suppress(SyntaxError, struct.error), _WARNINGS, warnings.catch_warnings(action="ignore"):
        return picture.getexif().get(ExifTags.Base.Orientation, 1)
    return 1


def _as_rgb(picture: PIL.Image.Image) -> PIL.Image.Image:
    if picture.mode.startswith(("I", "F")):  # Deep grey, which Pillow's own conversion clips at 255.
        white = 1 if picture.mode == "F" else 2**16 - 1
        levels = np.rint(np.asarray(picture, np.float32) * (255 / white))
        picture = PIL.Image.fromarray(np.clip(levels, 0, 255).astype(np.uint8))
    elif picture.mode == "CMYK" and (profile := picture.info.get("icc_profile")):
        inks = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if inks.profile.xcolor_space == "CMYK":  # Some converters leave the original's RGB profile.
            picture = ImageCms.buildTransform(inks, ImageCms.createProfile("sRGB"), "CMYK", "RGB").apply(
                picture
            )
    elif picture.has_transparency_data:
        paper = PIL.Image.new("RGBA", picture.size, "white")
        picture = PIL.Image.alpha_composite(paper, picture.convert("RGBA"))
    return picture if picture.mode == "RGB" else picture.convert("RGB")
