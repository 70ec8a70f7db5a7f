"""An `Example` as a `tf.train.Example`, and back."""

import numpy as np
import tensorflow as tf

from dscnn_tf.geometry import tight_box
from dscnn_tf.records.example import Example


def serialize(example: Example) -> bytes:
    message = tf.train.Example()
    feature = message.features.feature
    feature["name"].bytes_list.value.append(example.name.encode(errors="replace"))
    feature["image"].bytes_list.value.append(example.jpeg)
    feature["source"].int64_list.value.append(example.source)
    feature["reference"].float_list.value.append(example.reference)
    feature["joints"].float_list.value.extend(example.joints.ravel().tolist())
    feature["box"].float_list.value.extend(example.box.tolist())
    for name in ("occluded", "absent", "parts", "bodies", "pairing"):
        feature[name].int64_list.value.extend(getattr(example, name).astype(int).ravel().tolist())
    return bytes(message.SerializeToString(deterministic=True))


def parse(record: bytes) -> Example:
    feature = tf.train.Example.FromString(record).features.feature
    joints = np.array(feature["joints"].float_list.value, np.float32).reshape(-1, 2)
    return Example(
        name=feature["name"].bytes_list.value[0].decode(),
        source=feature["source"].int64_list.value[0],
        jpeg=feature["image"].bytes_list.value[0],
        joints=joints,
        absent=np.array(feature["absent"].int64_list.value or [0] * len(joints), bool),  # Not in version 1.
        box=np.array(feature["box"].float_list.value or tight_box(joints), np.float32),  # Nor is this.
        occluded=np.array(feature["occluded"].int64_list.value, bool),
        reference=feature["reference"].float_list.value[0],
        parts=np.array(feature["parts"].int64_list.value, np.float32).reshape(-1, 4),
        bodies=np.array(feature["bodies"].int64_list.value, np.float32).reshape(-1, 4),
        pairing=np.array(feature["pairing"].int64_list.value, int),
    )
