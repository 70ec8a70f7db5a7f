"""Samples of more than 8 bits. Many cameras put 10 or 12 bits into a 16-bit file and do not say so."""

from collections.abc import Iterable

import numpy as np

from dscnn_tf.geometry import Array

FULL = 2**16 - 1
TWELVE_BITS = 2**12 - 1
TEN_BITS = 2**10 - 1
STRAY = 0.001  # The share of samples that may be too high: hot pixels, or a counter that the camera writes.


def white_level(pictures: Iterable[Array]) -> int:
    """The sample that stands for white in one photo, or in all the frames of one video, of 16 bits.

    It is the first of 10, 12 and 16 bits that holds them. A 14-bit picture is left as it is, since it cannot
    be told from one of 16 bits that is merely two stops dark.
    """
    highest, widened, shifted = 0, True, True
    for samples in pictures:
        fitting = samples <= TWELVE_BITS
        if np.count_nonzero(~fitting) > STRAY * samples.size:
            return FULL
        samples = samples * fitting
        highest = max(highest, int(samples.max()))
        widened = widened and not (samples % 257).any()  # From 8 bits.
        shifted = shifted and not (samples & 15).any()  # From 12 or fewer, to the top of the 16.
    if widened or shifted:
        return FULL
    return TEN_BITS if highest <= TEN_BITS else TWELVE_BITS


def eight_bits(samples: Array, white: float) -> Array:
    """Samples from 0 to `white` as uint8. NaN becomes black."""
    levels = np.multiply(samples, 255 / white, dtype=np.float32)
    np.fmin(np.fmax(levels, 0, out=levels), 255, out=levels)
    return np.rint(levels, out=levels).astype(np.uint8)
