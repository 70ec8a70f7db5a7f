"""A traced network as an ONNX model, in float."""

import tensorflow as tf
import tf2onnx

from dscnn_tf.backend import quiet

_OPSET = 17


def to_onnx(module: tf.Module) -> bytes:
    function = module.call.get_concrete_function()
    inputs = {f"{one.name}:0": one.name for one in module.call.input_signature}
    outputs = {tensor.name: name for name, tensor in function.structured_outputs.items()}
    with quiet():  # In two steps, since `convert.from_function` takes a captured constant for an input.
        frozen = tf2onnx.tf_loader.from_function(function, list(inputs), list(outputs))
        model, _ = tf2onnx.convert.from_graph_def(
            frozen, "dscnn", list(inputs), list(outputs), _OPSET, tensors_to_rename=inputs | outputs
        )
    return bytes(model.SerializeToString())
