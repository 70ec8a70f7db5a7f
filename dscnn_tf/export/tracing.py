"""The function that a LiteRT file and an ONNX file both hold: from crops to their joints."""

import tensorflow as tf

from dscnn_tf.networks.weights import Weights, fold, set_weights
from dscnn_tf.training.runs import Run


def traced(run: Run, weights: Weights, batch: int | None) -> tf.Module:
    """A module with the `fast` network's variables, whose `pose` takes that many crops, or any number.

    It gives `logits`, `offsets`, `scores`, and `joints` in shares of the crop.
    """
    network = run.network(folded=True, grid=run.grid())
    set_weights(network, fold(weights))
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

    module = tf.Module()
    module.pose, module.held = pose, [variable.value for variable in network.variables]
    return module
