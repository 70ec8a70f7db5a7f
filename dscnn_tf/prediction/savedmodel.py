"""Running an exported SavedModel."""

from pathlib import Path

import numpy as np
import tensorflow as tf

from dscnn_tf.export.info import ModelInfo
from dscnn_tf.export.savedmodel import open_savedmodel
from dscnn_tf.geometry import Array, Image
from dscnn_tf.progress import progress

_BATCH = 8  # People, which bounds the memory that a crowd takes.


class SavedModel:
    def __init__(self, folder: Path, info: ModelInfo) -> None:
        self.info = info
        self._loaded = open_savedmodel(folder)
        self._stages = self._loaded.signatures
        self._chunks = info.chunks

    def __call__(self, image: Image, boxes: Array) -> tuple[Array, Array]:
        pixels, boxes = tf.constant(image), np.asarray(boxes, np.float32)
        if self._chunks == 1:
            batches = np.split(boxes, range(_BATCH, len(boxes), _BATCH))
            found = [
                self._stages["serving_default"](image=pixels, boxes=tf.constant(some)) for some in batches
            ]
        else:
            found = [
                self._stages["fuse"](**self._scored(pixels, box), boxes=tf.constant(box[None]))
                for box in boxes
            ]
        joints, scores = (np.concatenate([part[name] for part in found]) for name in ("joints", "scores"))
        return joints, scores

    def _scored(self, pixels: tf.Tensor, box: Array) -> dict[str, tf.Tensor]:
        """One person, a chunk of windows at a time, so that a slow network shows progress."""
        crops = self._stages["crop"](image=pixels, boxes=tf.constant(box[None]))["crops"]
        chunks = progress(range(self._chunks), desc="windows", unit="chunk", leave=False)
        parts = [self._stages["score"](crops=crops, chunk=tf.constant(chunk)) for chunk in chunks]
        return {name: tf.concat([part[name] for part in parts], axis=1) for name in parts[0]}
