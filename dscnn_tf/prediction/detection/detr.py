"""DETR as a person detector: what goes into its network, and what is kept of what comes out."""

from pathlib import Path

import numpy as np
import PIL.Image
import tensorflow as tf
from safetensors import SafetensorError
from safetensors.numpy import load_file

from dscnn_tf.errors import InputError
from dscnn_tf.geometry import Array, Image, distinct, whole_image
from dscnn_tf.prediction.detection.network import build_detr

_PERSON = 1  # COCO's category.
_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)
_SIDE, _QUICK_SIDE = 800, 480  # The largest and smallest short side that DETR was trained on.
_LONG_SIDE = 1333 / 800  # The most that the long side may be, as a multiple of the short side asked for.
_SAME_PERSON = 0.7  # The IoU above which two boxes are of one person.


class Detr:
    """DETR from a safetensors file in the layout of `facebook/detr-resnet-50`."""

    def __init__(self, path: Path, least_score: float) -> None:
        self._least_score = least_score
        try:
            self._network = build_detr(load_file(path))
        except (SafetensorError, KeyError, ValueError) as error:
            raise InputError(f"{path}: damaged, or not the weights of a DETR with a ResNet-50.") from error
        self._run = tf.function(self._people, input_signature=[tf.TensorSpec((None, None, 3), tf.uint8)])

    def __call__(self, image: Image, quick: bool = False) -> tuple[Array, Array]:
        side = _QUICK_SIDE if quick else _SIDE
        shares, confidences = (output.numpy() for output in self._run(resized(image, side)))
        boxes = np.clip(shares, 0, 1) * np.tile(whole_image(image)[2:], 2)
        likely = np.flatnonzero(confidences >= self._least_score)
        kept = likely[distinct(boxes[likely], confidences[likely], _SAME_PERSON)]
        return boxes[kept], confidences[kept]

    def _people(self, image: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Each query's box, in shares of the image's sides (Q, 4), and its chance of being a person (Q,)."""
        logits, boxes = self._network((tf.cast(image, tf.float32)[None] / 255 - _MEAN) / _DEVIATION)
        centres, halves = boxes[0, :, :2], boxes[0, :, 2:] / 2
        return tf.concat([centres - halves, centres + halves], -1), tf.nn.softmax(logits[0])[:, _PERSON]


def resized(image: Image, side: int) -> Image:
    """The image with its short side at `side`, or less if it is very long, as in DETR's training."""
    size = np.array(image.shape[1::-1])
    scale = min(side / size.min(), side * _LONG_SIDE / size.max())
    rounding = np.where(size == size.min(), 0.5, 1e-6)  # The reference rounds the long side down.
    width, height = np.maximum(size * scale + rounding, 1).astype(int).tolist()
    return np.asarray(PIL.Image.fromarray(image).resize((width, height), PIL.Image.Resampling.BILINEAR))
