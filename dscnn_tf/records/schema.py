"""An `Example` or a `Scene` as a `tf.train.Example`, and back."""

import numpy as np
import tensorflow as tf

from dscnn_tf.geometry import tight_box
from dscnn_tf.records.example import Example
from dscnn_tf.records.scenes import Scene


def serialize(record: Example | Scene) -> bytes:
    message = tf.train.Example()
    feature = message.features.feature
    feature["name"].bytes_list.value.append(record.name.encode(errors="replace"))
    feature["image"].bytes_list.value.append(record.jpeg)
    floats, integers = (
        (["boxes"], ["source", "crowd"])
        if isinstance(record, Scene)
        else (["reference", "joints", "box"], ["source", "occluded", "absent", "parts", "bodies", "pairing"])
    )
    for name in floats:
        feature[name].float_list.value.extend(np.ravel(getattr(record, name)).tolist())
    for name in integers:
        feature[name].int64_list.value.extend(np.ravel(getattr(record, name)).astype(int).tolist())
    return bytes(message.SerializeToString(deterministic=True))


def parse_scene(record: bytes) -> Scene:
    feature = tf.train.Example.FromString(record).features.feature
    return Scene(
        name=feature["name"].bytes_list.value[0].decode(),
        source=feature["source"].int64_list.value[0],
        jpeg=feature["image"].bytes_list.value[0],
        boxes=np.array(feature["boxes"].float_list.value, np.float32).reshape(-1, 4),
        crowd=np.array(feature["crowd"].int64_list.value, bool),
    )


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
