"""The one decoder for users' photos."""

import contextlib
import io
import struct
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO, cast

import numpy as np
import PIL.Image
from PIL import ExifTags, ImageFilter

from dscnn_tf.errors import InputError, require, writing
from dscnn_tf.geometry import Array, Image
from dscnn_tf.media import colour, depth

MAX_PIXELS = 150_000_000

_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "WEBP", "AVIF", "TIFF")  # Pillow loads the last three late.
_UPRIGHT = {  # What undoes each EXIF orientation.
    2: PIL.Image.Transpose.FLIP_LEFT_RIGHT,
    3: PIL.Image.Transpose.ROTATE_180,
    4: PIL.Image.Transpose.FLIP_TOP_BOTTOM,
    5: PIL.Image.Transpose.TRANSPOSE,
    6: PIL.Image.Transpose.ROTATE_270,
    7: PIL.Image.Transpose.TRANSVERSE,
    8: PIL.Image.Transpose.ROTATE_90,
}
_BIG_TIFF = (b"II+\0", b"MM\0+")
_STRIP_PIXELS = 2**18  # So many are converted at a time: they stay in the cache, and no whole copy is made.
_WARNINGS = threading.Lock()  # The filters are global. It is held for headers only, never for pixels.


class TooManyPixels(InputError):
    """An image refused on its header alone."""


def decode_image(data: bytes, name: str) -> Image:
    """sRGB pixels as a viewer shows them: upright, 8 bits, white where transparent. `name` is for errors."""
    return _decode(io.BytesIO(data), name)[0]


def read_image(path: Path) -> Image:
    """`decode_image`, of a file."""
    return decode_reduced(path, 0)[0]


def decode_reduced(source: Path | bytes, side: int) -> tuple[Image, int]:
    """A file's pixels, and how many times smaller than the photo they are along each side.

    A JPEG decodes quicker at a half, a quarter or an eighth. Its long side stays at least `side`, if not 0.
    """
    if isinstance(source, bytes):
        return _decode(io.BytesIO(source), "image", side)
    with _file(source) as file:
        return _decode(file, str(source), side)


def from_pil(picture: PIL.Image.Image) -> Image:
    """`decode_image`, of a PIL image."""
    stated = _stated_white(picture)
    picture.load()
    orientation = _orientation(picture)
    if picture.mode.startswith(("I", "F")):  # Deep grey, which Pillow's own conversion clips at 255.
        samples = np.asarray(picture)
        picture = _shallow(picture, samples, _white(samples, stated))
    return _upright(picture, orientation, _to_srgb(picture))


@contextlib.contextmanager
def open_picture(path: Path) -> Iterator[PIL.Image.Image]:
    """A photo with only its header read. Any failure of the block becomes an `InputError`."""
    with _file(path) as file, _opened(file, str(path), MAX_PIXELS) as picture:
        yield picture


def is_sequence(path: Path) -> bool:
    """Whether a photo has more pages or frames than the first. Those of a phone's JPEG are only previews."""
    with contextlib.suppress(InputError), open_picture(path) as picture:
        return picture.format != "MPO" and getattr(picture, "is_animated", False)
    return False


def check_header(data: bytes, name: str, max_pixels: int) -> None:
    """Refuses what is not an image, or is too large a one, without the time and memory of decoding it."""
    with _opened(io.BytesIO(data), name, max_pixels):
        return


def write_image(path: Path, image: Image) -> None:
    """Writes the format that the suffix names."""
    encoded = io.BytesIO()  # Given a file, Pillow takes a write that a full disk cuts short for a whole one.
    encoded.name = path.name
    PIL.Image.fromarray(image).save(encoded, quality=92)
    with writing(path):
        path.write_bytes(encoded.getvalue())


@contextlib.contextmanager
def _file(path: Path) -> Iterator[BinaryIO]:
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error


def _decode(file: BinaryIO, name: str, side: int = 0) -> tuple[Image, int]:
    with _opened(file, name, MAX_PIXELS) as picture:
        if picture.format == "AVIF":
            picture.info["nclx_profile"] = _avif_code_points(file)
        if _is_deep_colour(picture):
            return _deep_colour(picture, file, name), 1
        width, height = picture.size
        factors = (
            n for n in (8, 4, 2) if 0 < side * n <= max(width, height) and not (width % n or height % n)
        )
        if factor := next(factors, None):
            picture.draft(None, (width // factor, height // factor))
        factor = width // picture.width
        return from_pil(picture), factor


@contextlib.contextmanager
def _opened(file: BinaryIO, name: str, max_pixels: int) -> Iterator[PIL.Image.Image]:
    """Reads the header, and turns any failure of the block into an `InputError`."""
    require(file.seekable(), f"{name}: is a pipe. Save the image as a file.")
    require(file.read(1), f"{name}: is empty, not an image.")
    try:
        picture = _header(file)
        if picture.width * picture.height > max_pixels:
            raise PIL.Image.DecompressionBombError
        yield picture
    except PIL.Image.DecompressionBombError:
        raise TooManyPixels(f"{name}: is over the limit of {max_pixels:,} pixels. Scale it down.") from None
    except PIL.UnidentifiedImageError:
        raise InputError(
            f"{name}: not a readable image. Save it as JPEG, PNG, HEIC, WebP, AVIF, TIFF, BMP or GIF."
        ) from None
    except InputError:
        raise
    except Exception as error:  # Each decoder fails in its own way.
        cause = " ".join(str(error).split())
        raise InputError(f"{name}: not a readable image: damaged or cut short ({cause}).") from error


def _header(file: BinaryIO) -> PIL.Image.Image:
    try:
        with _WARNINGS, warnings.catch_warnings(action="ignore"):  # Of odd metadata, and of large images.
            return PIL.Image.open(file, formats=_FORMATS)
    except PIL.UnidentifiedImageError:
        import pillow_heif

        file.seek(0)
        if not pillow_heif.is_supported(file):
            raise
        return pillow_heif.HeifImageFile(file)


def _orientation(picture: PIL.Image.Image) -> int:
    """1, upright, where the metadata is damaged: a viewer shows such a photo all the same."""
    with contextlib.suppress(SyntaxError, struct.error), _WARNINGS, warnings.catch_warnings(action="ignore"):
        orientation = picture.getexif().get(ExifTags.Base.Orientation)
        return orientation if orientation in _UPRIGHT else 1
    return 1


def _avif_code_points(file: BinaryIO) -> dict[str, int]:
    """An AVIF's primaries and transfer function, which Pillow does not give, in the form of a HEIC's."""
    import av

    file.seek(0)
    with contextlib.suppress(av.FFmpegError, UnicodeError), av.open(file, "r", "mov") as container:
        for codec in (stream.codec_context for stream in container.streams.video):
            return {"color_primaries": codec.color_primaries, "transfer_characteristics": codec.color_trc}
    return {}


def _is_deep_colour(picture: PIL.Image.Image) -> bool:
    """Whether a file that is not yet loaded has 16-bit colour, of which Pillow keeps only the top 8 bits."""
    if picture.mode not in ("RGB", "RGBA") or picture.format not in ("PNG", "TIFF", "PPM"):
        return False
    layout, bits = getattr(picture, "tile", [])[0].args, _tags(picture).get(ExifTags.Base.BitsPerSample, ())
    return 16 in bits or ";16" in str(layout) or layout == ("RGB", depth.FULL)


def _deep_colour(picture: PIL.Image.Image, file: BinaryIO, name: str) -> Image:
    """Where the top 8 bits are nearly black, FFmpeg reads all 16: the picture may be in the lower ones.

    It also reads a TIFF that has an uncompressed plane for each colour, which Pillow takes for 8 bits.
    """
    stored = _orientation(picture) if picture.format == "TIFF" else None  # Loading a TIFF applies it.
    stated, tags = _stated_white(picture), _tags(picture)
    misread = tags.get(ExifTags.Base.PlanarConfiguration) == 2 and picture.info["compression"] == "raw"
    counts = np.reshape(picture.histogram(), (-1, 256))[:3]
    bright = counts[:, round((stated or depth.TWELVE_BITS) / 257) + 1 :].sum() > depth.STRAY * counts.sum()
    if not misread and (stated == depth.FULL or bright):
        return from_pil(picture)
    import av

    file.seek(0)
    content = file.read()
    require(
        ExifTags.Base.TileWidth not in tags and not content.startswith(_BIG_TIFF),
        f"{name}: this kind of 16-bit colour is not read from a tiled TIFF or a BigTIFF. Save it as PNG.",
    )
    decoder = av.CodecContext.create(str(picture.format).lower(), "r")
    (frame,) = cast(av.VideoCodecContext, decoder).decode(av.Packet(content))
    samples = frame.to_ndarray(format="rgb48le")
    if (white := _white(samples, stated)) == depth.FULL and not misread:
        return from_pil(picture)
    whole = _shallow(picture, samples, white)
    return _upright(whole, stored or _orientation(picture), _to_srgb(whole))


def _tags(picture: PIL.Image.Image) -> Mapping[int, Any]:
    """A TIFF's tags. Other formats have none."""
    return getattr(picture, "tag_v2", {})


def _shallow(picture: PIL.Image.Image, samples: Array, white: int) -> PIL.Image.Image:
    """A picture's deep samples in 8 bits, with its colour profile."""
    shallow = PIL.Image.fromarray(depth.eight_bits(samples, white))
    shallow.info["icc_profile"] = picture.info.get("icc_profile")
    return shallow


def _stated_white(picture: PIL.Image.Image) -> int | None:
    """The deep sample that stands for white, if the header tells. To be asked before the pixels load."""
    tags = _tags(picture)
    if tags.get(ExifTags.Base.BitsPerSample) == (12,):
        return depth.TWELVE_BITS
    highest = np.max(tags.get(ExifTags.Base.MaxSampleValue, 0))
    if highest in (depth.TEN_BITS, depth.TWELVE_BITS, 2**14 - 1):
        return int(highest)
    decoders = [tile[0] for tile in getattr(picture, "tile", [])]
    scaled = picture.mode == "I" and "ppm" in decoders  # Pillow scales a PGM to 16 bits as it loads.
    developed = picture.info.get("icc_profile") or "srgb" in picture.info  # For viewing, however dark.
    return depth.FULL if scaled or developed else None


def _white(samples: Array, stated: int | None) -> int:
    """The sample that stands for white: the stated one if it holds them all, or else by their range."""
    if samples.dtype.kind == "f":  # White is 1, unless these are whole levels that were saved as floats.
        highest = np.max(samples, initial=0, where=np.isfinite(samples))
        whites = (255, depth.TEN_BITS, depth.TWELVE_BITS)
        return 1 if highest < 16 else next((white for white in whites if highest <= white), depth.FULL)
    return stated if stated and samples.max() <= stated else depth.white_level([samples])


def _to_srgb(picture: PIL.Image.Image) -> Callable[[PIL.Image.Image], PIL.Image.Image]:
    """The conversion of any part of a picture to opaque sRGB."""
    mode = {"L": "L", "LA": "L", "CMYK": "CMYK"}.get(picture.mode, "RGB")
    profile, codes = picture.info.get("icc_profile"), picture.info.get("nclx_profile")
    transform = colour.profile_transform(profile, mode) if profile and isinstance(profile, bytes) else None
    table = None
    if codes and not profile:
        table = colour.srgb_lut(codes["color_primaries"], codes["transfer_characteristics"])
    lut = None if table is None else ImageFilter.Color3DLUT(colour.LUT_SIDE, np.ravel(table))

    def convert(part: PIL.Image.Image) -> PIL.Image.Image:
        alpha = None
        if part.has_transparency_data:
            part = part.convert("RGBA")
            alpha = part.getchannel("A")
        wanted = mode if transform else "RGB"
        part = part if part.mode == wanted else part.convert(wanted)
        if transform:
            part = transform.apply(part)
        elif lut:
            part = part.filter(lut)
        return PIL.Image.composite(part, PIL.Image.new("RGB", part.size, "white"), alpha) if alpha else part

    return convert


def _upright(
    picture: PIL.Image.Image, orientation: int, convert: Callable[[PIL.Image.Image], PIL.Image.Image]
) -> Image:
    """The pixels with an EXIF orientation undone, each strip of rows passing through `convert`."""
    sideways, backwards = orientation > 4, orientation in (3, 4, 7, 8)
    height, width = picture.size if sideways else picture.size[::-1]
    image = np.empty((height, width, 3), np.uint8)
    rows = max(_STRIP_PIXELS // max(width, 1), 1)
    for top in range(0, height, rows):
        bottom = min(top + rows, height)
        low, high = (height - bottom, height - top) if backwards else (top, bottom)
        strip = convert(picture.crop((low, 0, high, width) if sideways else (0, low, width, high)))
        image[top:bottom] = np.asarray(strip.transpose(_UPRIGHT[orientation]) if orientation > 1 else strip)
    return image
