"""The `fast` network as one LiteRT model, from a crop to its joints: int8 layers, and fusion in float."""

import contextlib
import io
import re
import warnings

import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter

from dscnn_tf.backend import quiet
from dscnn_tf.export.tracing import traced
from dscnn_tf.geometry import Array
from dscnn_tf.networks.weights import Weights
from dscnn_tf.training.runs import Run

# Fusion compares likelihoods finely. Attention is quicker in float, for want of good int8 kernels.
_FLOAT = re.compile(r"fusion|_attend|/detection|/localisation|StatefulPartitionedCall")


def to_litert(run: Run, weights: Weights, crops: Array) -> bytes:
    """The model, calibrated on crops (N, H, W, 3). It gives joints in shares of the crop."""
    module = traced(run, weights, batch=1)

    def converter() -> tf.lite.TFLiteConverter:
        return tf.lite.TFLiteConverter.from_concrete_functions([module.pose.get_concrete_function()], module)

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
