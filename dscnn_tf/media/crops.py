"""Crops of an image, without aliasing."""

import numpy as np
import PIL.Image

from dscnn_tf import cores
from dscnn_tf.geometry import PADDING, Array, Image, Size, sizes

_REDUCING_GAP = 2.0  # A far larger patch is first reduced by whole blocks of pixels, which is much quicker.
_BLOCK_ROWS = range(3, 257)  # NumPy reduces by so many rows quicker than Pillow, and their sum fits 16 bits.
_TWO_BANDS = 2**17
_STRIP_BYTES = 2**18  # The sums of so many samples stay in the cache.


def cut_out(image: Image, box: Array) -> tuple[Image, Array]:
    """A view of the pixels in a box, or of the nearest if it lies outside, and their top left corner."""
    limit = np.array(image.shape[1::-1])
    low = np.clip(np.floor(box[:2]), 0, limit - 1).astype(int)
    high = np.clip(np.ceil(box[2:]), low + 1, limit).astype(int)
    return image[low[1] : high[1], low[0] : high[0]], low


def crop(image: Image, patch: Array, size: Size) -> Image:
    """A patch (4,) scaled to that width and height, with padding where it reaches beyond the image."""
    corner, step = patch[:2].astype(np.float64), sizes(patch.astype(np.float64)) / size
    limit = np.array(image.shape[1::-1])
    first = np.clip(np.ceil(-corner / step - 1e-6), 0, size).astype(int)  # The pixels wholly in the image.
    last = np.clip(np.floor((limit - corner) / step + 1e-6), 0, size).astype(int)
    canvas = np.empty((size[1], size[0], 3), np.uint8)
    if first.any() or (last < size).any():
        canvas[:] = np.tile(np.array(PADDING, np.uint8), (size[0], 1))
    (left, top), (right, bottom) = first.tolist(), last.tolist()

    def fill(rows: tuple[int, int]) -> None:
        box = corner + np.array([[left, rows[0]], [right, rows[1]]]) * step
        band = canvas[rows[0] : rows[1], left:right]
        band[:] = _resized(image, np.clip(box, 0, limit).ravel(), (band.shape[1], band.shape[0]))

    if right > left and bottom > top:
        whole = step[1] >= 2 * _REDUCING_GAP  # Blocks of rows must not start anew in the middle.
        cores.each(fill, _bands(top, bottom, 0 if whole else ((last - first) * step).prod()))
    return canvas


def _bands(top: int, bottom: int, pixels: float) -> list[tuple[int, int]]:
    """Rows in halves, for two cores, if they take so many pixels of the image that this is quicker."""
    middle = (top + bottom) // 2
    return [(top, middle), (middle, bottom)] if pixels >= _TWO_BANDS and middle > top else [(top, bottom)]


def _resized(image: Image, box: Array, size: Size) -> Image:
    step = sizes(box) / size
    region, low = cut_out(image, box + (step.max() + 1) * np.array([-1, -1, 1, 1]))
    box = box - np.tile(low, 2)
    if (rows := min(int(step[1] / _REDUCING_GAP), _BLOCK_ROWS[-1])) in _BLOCK_ROWS:
        region, box = _reduce_rows(region, rows), box / (1, rows, 1, rows)
    picture = PIL.Image.fromarray(region)
    return np.asarray(picture.resize(size, PIL.Image.Resampling.BILINEAR, tuple(box.tolist()), _REDUCING_GAP))


def _reduce_rows(image: Image, rows: int) -> Image:
    """The mean of each block of rows, the last of which may be short.

    It reads the pixels where they are, whereas Pillow would first copy them all into a layout of its own.
    """
    whole, rest = divmod(len(image), rows)
    reduced = np.empty((whole + bool(rest), *image.shape[1:]), np.uint8)
    blocks = image[: whole * rows].reshape(whole, rows, *image.shape[1:])
    strip = max(_STRIP_BYTES // image[0].size, 1)

    def fill(band: tuple[int, int]) -> None:
        for top in range(*band, strip):
            sums = blocks[top : min(top + strip, band[1])].sum(axis=1, dtype=np.uint16, initial=rows // 2)
            reduced[top : top + len(sums)] = sums // rows

    cores.each(fill, _bands(0, whole, image.size / 3))
    if rest:
        reduced[-1] = image[-rest:].mean(axis=0).round()
    return reduced
