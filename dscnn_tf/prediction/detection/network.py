"""DETR's network (Carion et al., ECCV 2020) in Keras, from weights in Hugging Face's layout."""

import math
from collections.abc import Mapping
from typing import Any

import keras
import numpy as np
from keras import layers, ops

from dscnn_tf.geometry import Array

Weights = Mapping[str, Array]
Tensor = Any

_BACKBONE = "model.backbone.conv_encoder.model"
_HEADS = 8
_EPSILON = 1e-5


def build_detr(weights: Weights) -> keras.Model:
    """A model from one normalised image (1, H, W, 3) to class logits (1, Q, C + 1) and boxes (1, Q, 4).

    A box is a centre and a size, as shares of the image's. Depths and widths are those of the weights.
    """
    image = keras.Input((None, None, 3), batch_size=1)
    features = _convolution(
        _resnet(image, weights),
        weights["model.input_projection.weight"],
        weights["model.input_projection.bias"],
    )
    positions = _SinePositions()(features)
    memory = ops.reshape(features, (1, -1, features.shape[-1]))
    for name in _numbered(weights, "model.encoder.layers"):
        placed = memory + positions
        memory = _attention(memory, placed, placed, memory, weights, f"{name}.self_attn")
        memory = _feed_forward(memory, weights, name)

    queries = weights["model.query_position_embeddings.weight"][None]
    placed_memory = memory + positions
    state = _Zeros(queries.shape)(memory)
    for name in _numbered(weights, "model.decoder.layers"):
        placed = state + queries
        state = _attention(state, placed, placed, state, weights, f"{name}.self_attn")
        state = _attention(state, state + queries, placed_memory, memory, weights, f"{name}.encoder_attn")
        state = _feed_forward(state, weights, name)
    state = boxes = _normalise(state, weights, "model.decoder.layernorm")

    for index, activation in enumerate(("relu", "relu", "sigmoid")):
        boxes = _dense(boxes, weights, f"bbox_predictor.layers.{index}", activation)
    return keras.Model(image, (_dense(state, weights, "class_labels_classifier"), boxes), name="detr")


def _resnet(image: Tensor, weights: Weights) -> Tensor:
    def folded(x: Tensor, convolution: str, norm: str, stride: int = 1) -> Tensor:
        """A convolution with the batch norm after it folded in."""
        scale = weights[f"{norm}.weight"] / np.sqrt(weights[f"{norm}.running_var"] + _EPSILON)
        kernel = weights[f"{convolution}.weight"] * scale[:, None, None, None]
        return _convolution(
            x, kernel, weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * scale, stride
        )

    x = ops.relu(folded(image, f"{_BACKBONE}.conv1", f"{_BACKBONE}.bn1", 2))
    x = layers.MaxPooling2D(3, 2)(layers.ZeroPadding2D(1)(x))
    for stage in range(1, 5):
        for index, name in enumerate(_numbered(weights, f"{_BACKBONE}.layer{stage}")):
            stride = 2 if stage > 1 and index == 0 else 1
            shortcut = x if index else folded(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
            x = ops.relu(folded(x, f"{name}.conv1", f"{name}.bn1"))
            x = ops.relu(folded(x, f"{name}.conv2", f"{name}.bn2", stride))
            x = ops.relu(folded(x, f"{name}.conv3", f"{name}.bn3") + shortcut)
    return x


def _attention(x: Tensor, query: Tensor, key: Tensor, value: Tensor, weights: Weights, name: str) -> Tensor:
    """`x` plus multi-head attention, normalised."""
    width = x.shape[-1]

    def heads(tokens: Tensor, part: str) -> Tensor:
        projected = _dense(tokens, weights, f"{name}.{part}_proj")
        return ops.transpose(ops.reshape(projected, (-1, _HEADS, width // _HEADS)), (1, 0, 2))

    scaled = heads(query, "q") / math.sqrt(width // _HEADS)
    attention = ops.softmax(ops.matmul(scaled, ops.transpose(heads(key, "k"), (0, 2, 1))))
    mixed = ops.reshape(ops.transpose(ops.matmul(attention, heads(value, "v")), (1, 0, 2)), (1, -1, width))
    return _normalise(x + _dense(mixed, weights, f"{name}.out_proj"), weights, f"{name}_layer_norm")


def _feed_forward(x: Tensor, weights: Weights, name: str) -> Tensor:
    hidden = _dense(x, weights, f"{name}.fc1", "relu")
    return _normalise(x + _dense(hidden, weights, f"{name}.fc2"), weights, f"{name}.final_layer_norm")


def _convolution(x: Tensor, kernel: Array, bias: Array, stride: int = 1) -> Tensor:
    """Takes PyTorch's kernel (out, in, k, k), and pads evenly as it does, unlike "same" at stride 2."""
    filters, _, side, _ = kernel.shape
    if stride > 1 and side > 1:
        x = layers.ZeroPadding2D(side // 2)(x)
    layer = layers.Conv2D(
        filters, side, stride, "same" if stride == 1 else "valid", kernel_initializer="zeros"
    )
    return _apply(layer, x, kernel.transpose(2, 3, 1, 0), bias)


def _dense(x: Tensor, weights: Weights, name: str, activation: str | None = None) -> Tensor:
    kernel = weights[f"{name}.weight"]
    layer = layers.Dense(len(kernel), activation, kernel_initializer="zeros")
    return _apply(layer, x, kernel.T, weights[f"{name}.bias"])


def _normalise(x: Tensor, weights: Weights, name: str) -> Tensor:
    layer = layers.LayerNormalization(epsilon=_EPSILON)
    return _apply(layer, x, weights[f"{name}.weight"], weights[f"{name}.bias"])


def _apply(layer: layers.Layer, x: Tensor, *values: Array) -> Tensor:
    layer.build(x.shape)
    layer.set_weights(values)
    return layer(x)


def _numbered(weights: Weights, prefix: str) -> list[str]:
    """The names `prefix.0`, `prefix.1`, ... that the weights have."""
    count = len(
        {key.removeprefix(f"{prefix}.").split(".")[0] for key in weights if key.startswith(f"{prefix}.")}
    )
    return [f"{prefix}.{index}" for index in range(count)]


class _SinePositions(layers.Layer):
    """Each cell's row, then its column, as sines and cosines: (1, H, W, D) to (1, H * W, D)."""

    def call(self, features: Tensor) -> Tensor:
        _, height, width, depth = ops.shape(features)
        channels = np.arange(depth // 2)
        frequencies = (2 * np.pi / 10_000 ** (channels // 2 * 2 / len(channels))).astype(np.float32)
        phases = (channels % 2 * np.pi / 2).astype(np.float32)

        def waves(count: Tensor) -> Tensor:
            places = ops.cast(ops.arange(1, count + 1), "float32") / ops.cast(count, "float32")
            return ops.sin(places[:, None] * frequencies + phases)

        rows, columns = ops.repeat(waves(height), width, axis=0), ops.tile(waves(width), (height, 1))
        return ops.cast(
            ops.reshape(ops.concatenate([rows, columns], axis=-1), (1, -1, depth)), features.dtype
        )

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int | None, ...]:
        return 1, None, shape[-1]


class _Zeros(layers.Layer):
    def __init__(self, shape: tuple[int, ...]) -> None:
        super().__init__()
        self.shape = shape

    def call(self, like: Tensor) -> Tensor:
        return ops.zeros(self.shape, like.dtype)
