"""DINOv2 (Oquab et al., 2024), a vision transformer: too slow to ship, but a good teacher from few labels.

A layer named `STEM.NAME` starts from the weights of NAME in Hugging Face's layout.
"""

import re

import keras
import numpy as np
from keras import layers, ops

from dscnn_tf.geometry import Array
from dscnn_tf.networks.layers import Tensor, residual

WIDTHS = {"dinov2-small": 384, "dinov2-base": 768}
_BLOCKS, _PATCH, _HEAD, _STRIDE = 12, 14, 64, 16
_LAST_SHARE, _SHARE_DECAY = 0.1, 0.8  # Of the learning rate: after the last block, and for each block before.
_PRETRAINED = re.compile(r"\.(?:(embeddings)|encoder\.layer\.(\d+)|layernorm)\b")


def dinov2(x: Tensor, backbone: str, stem: str, dropout: float) -> Tensor:
    """Features at stride 16. The crop is first shrunk, since a patch has only 14 pixels."""
    width, rows, columns = WIDTHS[backbone], x.shape[1] // _STRIDE, x.shape[2] // _STRIDE
    x = layers.Resizing(rows * _PATCH, columns * _PATCH)(x)
    x = layers.Conv2D(width, _PATCH, _PATCH, name=f"{stem}.embeddings.patch_embeddings.projection")(x)
    x = _Tokens(name=f"{stem}.embeddings")(x)
    for block in range(_BLOCKS):
        x = _block(x, f"{stem}.encoder.layer.{block}", dropout * block / (_BLOCKS - 1))
    x = layers.LayerNormalization(epsilon=1e-6, name=f"{stem}.layernorm")(x)
    return layers.Reshape((rows, columns, width))(x[:, 1:])


def _block(x: Tensor, name: str, dropout: float) -> Tensor:
    width = x.shape[-1]
    y = layers.LayerNormalization(epsilon=1e-6, name=f"{name}.norm1")(x)
    parts = (layers.Dense(width, name=f"{name}.attention.attention.{n}") for n in ("query", "key", "value"))
    y = ops.dot_product_attention(*(layers.Reshape((-1, width // _HEAD, _HEAD))(part(y)) for part in parts))
    y = layers.Dense(width, name=f"{name}.attention.output.dense")(layers.Reshape((-1, width))(y))
    x = residual(x, _LayerScale(name=f"{name}.layer_scale1")(y), dropout)
    y = layers.LayerNormalization(epsilon=1e-6, name=f"{name}.norm2")(x)
    y = layers.Dense(width, name=f"{name}.mlp.fc2")(
        layers.Dense(4 * width, "gelu", name=f"{name}.mlp.fc1")(y)
    )
    return residual(x, _LayerScale(name=f"{name}.layer_scale2")(y), dropout)


class _Tokens(layers.Layer):
    """From a map (B, H, W, C) to the class token and then its cells, each with a learned position."""

    def build(self, shape: tuple[int, ...]) -> None:
        self.table = self.add_weight(shape[1:], keras.initializers.RandomNormal(stddev=0.02), name="table")
        self.token = self.add_weight(shape[-1:], "zeros", name="token")

    def call(self, x: Tensor) -> Tensor:
        cells = ops.reshape(x + self.table, (-1, x.shape[1] * x.shape[2], x.shape[3]))
        return ops.concatenate([ops.zeros_like(cells[:, :1]) + self.token, cells], axis=1)


class _LayerScale(layers.Layer):
    def build(self, shape: tuple[int, ...]) -> None:
        self.scale = self.add_weight(shape[-1:], "ones", name="lambda1")

    def call(self, x: Tensor) -> Tensor:
        return x * self.scale


def token_weights(tensors: dict[str, Array]) -> dict[str, Array]:
    """Those of `_Tokens`, if the tensors are DINOv2's. The table is square, and has yet to be resized."""
    if "embeddings.position_embeddings" not in tensors:
        return {}
    (positions,), token = tensors["embeddings.position_embeddings"], tensors["embeddings.cls_token"].ravel()
    side = round(np.sqrt(len(positions) - 1))
    return {
        "embeddings.token": token + positions[0],
        "embeddings.table": positions[1:].reshape(side, side, -1),
    }


def rate_share(layer: str) -> float:
    """A layer's share of the learning rate: layer-wise decay in the transformer, and 1 elsewhere."""
    if not (found := _PRETRAINED.search(layer)):
        return 1
    depth = -1 if found[1] else int(found[2] or _BLOCKS)
    return _LAST_SHARE * _SHARE_DECAY ** (_BLOCKS - depth)
