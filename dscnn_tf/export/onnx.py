"""The `fast` network as one ONNX model in float, from any number of crops to their joints."""

import tf2onnx

from dscnn_tf.backend import quiet
from dscnn_tf.export.tracing import traced
from dscnn_tf.networks.weights import Weights
from dscnn_tf.training.runs import Run

_OPSET = 17


def to_onnx(run: Run, weights: Weights) -> bytes:
    """The model. It gives joints in shares of the crop."""
    module = traced(run, weights, batch=None)
    pose = module.pose.get_concrete_function()
    inputs = {"crop:0": "crop"}
    outputs = {tensor.name: name for name, tensor in pose.structured_outputs.items()}
    with quiet():  # In two steps, since `convert.from_function` takes a captured constant for an input.
        frozen = tf2onnx.tf_loader.from_function(pose, list(inputs), list(outputs))
        model, _ = tf2onnx.convert.from_graph_def(
            frozen, "dscnn", list(inputs), list(outputs), _OPSET, tensors_to_rename=inputs | outputs
        )
    return bytes(model.SerializeToString())
