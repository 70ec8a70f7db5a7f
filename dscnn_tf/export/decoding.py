"""From a photo's bytes to its upright pixels, in TensorFlow, whose decoders ignore the EXIF orientation."""

import numpy as np
import tensorflow as tf

_HEAD = 1 << 17  # The bytes in which the orientation is sought.
_TIFF_HEADERS = (b"II*\0", b"MM\0*")  # With the least significant byte first, and last.
_EXIF_MARKS = (b"if\0\0", b"eXIf")  # What stands before the header in a JPEG, and in a PNG.
_ORIENTATION, _ENTRY = 274, 12  # The tag, and the bytes of each.


def decode(encoded: tf.Tensor) -> tf.Tensor:
    """The RGB pixels of a JPEG or a PNG, as a viewer shows them."""
    image = tf.io.decode_jpeg(encoded, channels=3, dct_method="INTEGER_ACCURATE")  # The op reads PNG too.
    orientation = _orientation(encoded)
    flips = tf.gather([[0, 0], [0, 0], [0, 1], [1, 1], [1, 0], [0, 0], [0, 1], [1, 1], [1, 0]], orientation)
    image = tf.cond(orientation > 4, lambda: tf.transpose(image, (1, 0, 2)), lambda: image)
    return tf.ensure_shape(tf.reverse(image, tf.where(flips > 0)[:, 0]), (None, None, 3))


def _orientation(encoded: tf.Tensor) -> tf.Tensor:
    """From 1 to 8, or 0 if the file does not say."""
    data = tf.cast(tf.io.decode_raw(encoded, tf.uint8, fixed_length=_HEAD), tf.int64)
    words = tf.add_n([data[n : _HEAD - 4 + n] * 256**n for n in range(4)])

    def any_of(texts: tuple[bytes, ...]) -> tf.Tensor:
        return tf.reduce_any(words[:, None] == [int.from_bytes(text, "little") for text in texts], axis=-1)

    found = any_of(_EXIF_MARKS)[:-4] & any_of(_TIFF_HEADERS)[4:]
    start = tf.argmax(tf.cast(found, tf.int32)) + 4

    def number(offsets: tf.Tensor, length: int) -> tf.Tensor:
        powers = 256 ** np.arange(length)
        own = tf.gather(data, tf.minimum(start + offsets[..., None] + np.arange(length), _HEAD - 1))
        return tf.reduce_sum(own * tf.where(data[start] == ord("I"), powers, powers[::-1]), axis=-1)

    directory = number(tf.constant(4, tf.int64), 4)
    entries = directory + 2 + _ENTRY * tf.range(number(directory, 2))
    values = tf.where(number(entries, 2) == _ORIENTATION, number(entries + 8, 2), 0)
    value = tf.reduce_max(tf.pad(values, [[0, 1]]))
    return tf.where(tf.reduce_any(found) & (value <= 8), value, 0)
