"""The functions that LiteRT and ONNX files hold. Each is the `call` of a module that keeps its variables."""

from typing import Any

import keras
import tensorflow as tf

from dscnn_tf.networks.weights import Weights, fold, set_weights
from dscnn_tf.training.runs import DetectorRun, Run


def traced(run: Run, weights: Weights, batch: int | None, centred: bool = False) -> tf.Module:
    """The `fast` network, for that many crops, or any number.

    It gives `logits`, `offsets`, `scores`, and `joints` in shares of the crop.
    """
    network = run.network(folded=True, centred=centred, grid=run.grid())
    set_weights(network, fold(weights, centred))
    width, height = run.recipe.network.input_size

    @tf.function(
        input_signature=[tf.TensorSpec((batch, height, width, 3), tf.uint8, "crop")], autograph=False
    )
    def pose(crop: tf.Tensor) -> dict[str, tf.Tensor]:
        outputs = network({"crop": crop})
        with tf.name_scope("fusion"):
            joints, scores = run.fuse(outputs["logits"], outputs["offsets"])
        return {
            "joints": joints,
            "scores": scores,
            "logits": outputs["logits"],
            "offsets": outputs["offsets"],
        }

    return _module(pose, network)


def traced_detector(run: DetectorRun, weights: Weights, centred: bool = False) -> tf.Module:
    """The detector, from one `image` of any size to its `cells`."""
    network = run.network(folded=True, centred=centred)
    set_weights(network, fold(weights, centred))

    @tf.function(input_signature=[tf.TensorSpec((1, None, None, 3), tf.uint8, "image")], autograph=False)
    def cells(image: tf.Tensor) -> dict[str, tf.Tensor]:
        return network({"image": image})

    return _module(cells, network)


def _module(function: Any, network: keras.Model) -> tf.Module:
    module = tf.Module()
    module.call, module.held = function, [variable.value for variable in network.variables]
    return module
