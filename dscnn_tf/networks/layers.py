"""The small parts that both networks are made of."""

import functools
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops

from dscnn_tf.networks.convolution import QuickConv2D

Tensor = Any
EPSILON = 1e-5  # Of batch normalisation, as in the ImageNet weights.
_MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32) * 255
_GREY = 115  # About that mean.


def standardise(pixels: Tensor) -> Tensor:
    """RGB values from 0 to 255, on the scale that ImageNet networks expect."""
    return (ops.cast(pixels, "float32") - _MEAN) * (1 / _DEVIATION)


def centre(pixels: Tensor) -> Tensor:
    """Stands in for `standardise`, which would take LiteRT a third of its time. See `for_centred`."""
    return ops.cast(pixels, "float32") - _GREY


def for_centred(kernel: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
    """A first convolution that takes centred pixels. Only its padding differs: grey, for the mean colour."""
    kernel = kernel / _DEVIATION[:, None]
    return kernel, bias + ops.sum(kernel * (_GREY - _MEAN)[:, None], axis=(0, 1, 2))


class FusedNormalization(layers.BatchNormalization):
    """Batch normalisation as one TensorFlow op, which takes a third of the time of Keras's many on a CPU."""

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        learning = bool(training and self.trainable)
        known = (None, None) if learning else (self.moving_mean, self.moving_variance)
        y, mean, variance = tf.compat.v1.nn.fused_batch_norm(
            x, self.gamma, self.beta, *known, epsilon=self.epsilon, is_training=learning
        )
        if learning:
            count = ops.cast(ops.size(x) // x.shape[-1], "float32")
            variance *= (count - 1) / count  # The op gives the unbiased estimate, and Keras keeps the other.
            for moving, value in ((self.moving_mean, mean), (self.moving_variance, variance)):
                moving.assign(self.momentum * moving + (1 - self.momentum) * value)
        return y


@dataclass(frozen=True)
class Convolutions:
    """Makes convolutions with batch normalisation, which is part of the kernel if `folded`."""

    folded: bool = False
    synchronized: bool = False  # Takes a batch's statistics over all replicas.

    def __call__(
        self,
        x: Tensor,
        name: str,
        filters: int | None,
        size: int = 1,
        stride: int = 1,
        relu: bool = True,
        gain: float = 1,
    ) -> Tensor:
        """With no `filters`, the convolution is depthwise."""
        if 1 < stride < size:  # Keras pads a strided convolution on one side, PyTorch on both.
            x = layers.ZeroPadding2D(size // 2)(x)
        if filters is None:
            kind = functools.partial(layers.DepthwiseConv2D, depthwise_initializer="he_normal")
        else:
            whole = layers.Conv2D if self.folded else QuickConv2D
            kind = functools.partial(whole, filters, kernel_initializer="he_normal")
        x = kind(size, stride, "same" if stride == 1 else "valid", use_bias=self.folded, name=name)(x)
        if not self.folded:
            x = (layers.BatchNormalization if self.synchronized else FusedNormalization)(
                momentum=0.9,
                epsilon=EPSILON,
                gamma_initializer=keras.initializers.Constant(gain),
                synchronized=self.synchronized,
                name=f"{name}_norm",
            )(x)
        return layers.ReLU()(x) if relu else x


def residual(x: Tensor, change: Tensor, dropout: float) -> Tensor:
    """The sum; in training, a share of the people skip the change."""
    if dropout:
        change = layers.Dropout(dropout, noise_shape=(None, 1, 1, 1))(change)
    return layers.Add()([x, change])


class Positions(layers.Layer):
    """Adds a learned vector to each cell of a feature map."""

    def build(self, shape: tuple[int, ...]) -> None:
        self.table = self.add_weight(shape[1:], keras.initializers.RandomNormal(stddev=0.2), name="table")

    def call(self, x: Tensor) -> Tensor:
        return x + self.table


class Attend(layers.Layer):
    """Attention among the cells of a feature map, from their queries, keys and values (B, H, W, C)."""

    HEAD = 32  # Channels.

    def call(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        _, height, width, channels = values.shape

        def by_head(x: Tensor, order: tuple[int, ...] = (0, 2, 1, 3)) -> Tensor:
            return ops.transpose(
                ops.reshape(x, (-1, height * width, channels // self.HEAD, self.HEAD)), order
            )

        affinity = ops.matmul(by_head(queries), by_head(keys, (0, 2, 3, 1)))
        weights = ops.cast(ops.softmax(ops.cast(affinity, "float32") * self.HEAD**-0.5), self.compute_dtype)
        mixed = ops.transpose(ops.matmul(weights, by_head(values)), (0, 2, 1, 3))
        return ops.reshape(mixed, (-1, height, width, channels))

    def compute_output_shape(self, queries_shape: Any, keys_shape: Any, values_shape: Any) -> Any:
        return values_shape


def heads(f6: Tensor, joints: int, dropout: float = 0) -> dict[str, Tensor]:
    """F7 and the two tasks' outputs, from F6's activations (B, K, width)."""
    f7 = layers.Dense(f6.shape[-1], "relu", kernel_initializer="he_normal", name="f7")(
        layers.Dropout(dropout)(f6)
    )
    shared = layers.Dropout(dropout)(f7)

    def output(name: str, units: int) -> Tensor:
        small = keras.initializers.RandomNormal(stddev=0.001)
        return layers.Dense(units, kernel_initializer=small, dtype="float32", name=name)(shared)

    offsets = layers.Reshape((-1, joints, 2), dtype="float32")(output("localisation", 2 * joints))
    return {"logits": output("detection", joints + 1), "offsets": offsets}
