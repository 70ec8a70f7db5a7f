"""What `geometry` and `media.crops` do to boxes and pixels, in TensorFlow. Tests hold the two together."""

import numpy as np
import tensorflow as tf

from dscnn_tf.geometry import FILL, JOINT_SPAN, PADDING, Size, centres, sizes

_OUTWARD = np.array([-1, -1, 1, 1], np.float32)


def whole_image(image: tf.Tensor) -> tf.Tensor:
    return tf.pad(tf.cast(tf.gather(tf.shape(image), [1, 0]), tf.float32), [[2, 0]])


def fitted(boxes: tf.Tensor, aspect: float | tf.Tensor) -> tf.Tensor:
    """`aspect` may be one for each box, (..., 1). No patch is empty."""
    shape = aspect * tf.constant([1.0, 0.0]) + tf.constant([0.0, 1.0])
    half = tf.maximum(tf.reduce_max(sizes(boxes) / shape, axis=-1, keepdims=True), 1e-3) * shape / 2
    return tf.concat([centres(boxes) - half, centres(boxes) + half], axis=-1)


def tight_box(joints: tf.Tensor) -> tf.Tensor:
    box = tf.concat([tf.reduce_min(joints, axis=-2), tf.reduce_max(joints, axis=-2)], axis=-1)
    span = tf.reduce_max(sizes(box), axis=-1, keepdims=True)
    return box + (tf.maximum(span, FILL) / JOINT_SPAN - span) / 2 * _OUTWARD


def grown(boxes: tf.Tensor, margin: float) -> tf.Tensor:
    return boxes + margin * tf.reduce_max(sizes(boxes), axis=-1, keepdims=True) * _OUTWARD


def cut_out(image: tf.Tensor, box: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    limit = whole_image(image)[2:]
    low = tf.clip_by_value(tf.floor(box[:2]), 0, limit - 1)
    high = tf.clip_by_value(tf.math.ceil(box[2:]), low + 1, limit)
    x0, y0, x1, y1 = tf.unstack(tf.cast(tf.concat([low, high], 0), tf.int32), 4)
    return image[y0:y1, x0:x1], low


def crop(image: tf.Tensor, patch: tf.Tensor, size: Size | tf.Tensor) -> tf.Tensor:
    """No aliasing, and padding beyond the image."""
    size = tf.convert_to_tensor(size, tf.int32)
    step, limit = sizes(patch) / tf.cast(size, tf.float32), whole_image(image)[2:]
    region, low = cut_out(image, patch + tf.tile(step + 1, [2]) * _OUTWARD)
    pixels = tf.raw_ops.ScaleAndTranslate(
        images=region[None],
        size=size[::-1],
        scale=1 / step[::-1],
        translation=((low - patch[:2]) / step)[::-1],
        kernel_type="triangle",
    )[0]
    starts = [patch[axis] + step[axis] * tf.cast(tf.range(size[axis]), tf.float32) for axis in (0, 1)]
    columns, rows = (
        (start > -1e-3) & (start + step[axis] < limit[axis] + 1e-2) for axis, start in enumerate(starts)
    )
    return tf.cast(
        tf.where((rows[:, None] & columns)[..., None], pixels + 0.5, np.array(PADDING, np.float32)), tf.uint8
    )


def turned(image: tf.Tensor, turns: tf.Tensor) -> tf.Tensor:
    """`numpy.rot90`, for a number of turns that is a tensor."""
    flipped = tf.cast(tf.where([turns >= 2, (turns == 1) | (turns == 2)])[:, 0], tf.int32)
    return tf.transpose(tf.reverse(image, flipped), tf.where(turns % 2 == 0, [0, 1, 2], [1, 0, 2]))
