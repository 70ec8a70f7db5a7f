"""A traced network as a LiteRT model: int8 layers, and the heads and fusion in float."""

import contextlib
import io
import re
import warnings

import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter

from dscnn_tf.backend import quiet
from dscnn_tf.geometry import Array

# Fusion compares likelihoods finely. Attention is quicker in float, for want of good int8 kernels.
_FLOAT = re.compile(r"fusion|_attend|/detection|/localisation|/cells|StatefulPartitionedCall")


def to_litert(module: tf.Module, crops: Array) -> bytes:
    """The model, calibrated on its inputs (N, H, W, 3)."""

    def converter() -> tf.lite.TFLiteConverter:
        return tf.lite.TFLiteConverter.from_concrete_functions([module.call.get_concrete_function()], module)

    with quiet(), warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
        tensors = Interpreter(model_content=converter().convert()).get_tensor_details()
        # A tensor is named for all the ops that were merged to make it, and the quantiser may go by any one.
        names = sorted({name for tensor in tensors for name in (tensor["name"], *tensor["name"].split(";"))})
        quantiser = converter()
        quantiser.optimizations = [tf.lite.Optimize.DEFAULT]
        quantiser.representative_dataset = lambda: ([crop[None]] for crop in crops)
        options = tf.lite.experimental.QuantizationDebugOptions(
            denylisted_nodes=list(filter(_FLOAT.search, names))
        )
        debugger = tf.lite.experimental.QuantizationDebugger(
            converter=quantiser, debug_dataset=quantiser.representative_dataset, debug_options=options
        )
        return bytes(debugger.get_nondebug_quantized_model())
