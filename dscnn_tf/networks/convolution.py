"""A convolution for training, which takes whichever way to its result and gradients is quickest on a CPU."""

import itertools
from collections.abc import Callable
from typing import Any

import tensorflow as tf
from keras import layers

from dscnn_tf.networks import winograd

Tensor = Any


class QuickConv2D(layers.Conv2D):
    """A `Conv2D`. TensorFlow's own is slow for 3 x 3 kernels on a map that is small beside its channels."""

    def convolution_op(self, inputs: Tensor, kernel: Tensor) -> Tensor:
        _, height, width, channels = inputs.shape
        suits = (self.kernel_size, self.strides) == ((3, 3), (1, 1)) and height and width
        if not suits or not 16 <= height * width <= channels // 2 or tf.config.list_physical_devices("GPU"):
            return super().convolution_op(inputs, kernel)
        # bfloat16 is too coarse for Winograd's method.
        convolve = winograd.convolve if self.compute_dtype == "float32" else with_quick_gradient
        return convolve(inputs, tf.convert_to_tensor(kernel))


@tf.custom_gradient
def with_quick_gradient(inputs: Tensor, kernel: Tensor) -> tuple[Tensor, Callable[[Tensor], Any]]:
    """A 3 x 3 convolution, whose kernel's gradient is nine matrix products. They take half the time."""

    def gradients(upstream: Tensor) -> tuple[Tensor, Tensor]:
        count, width = tf.shape(inputs)[0], inputs.shape[2]
        # With the batch innermost and one column of zeros between rows, a shifted map is a run of rows.
        cells, errors = (
            tf.reshape(tf.pad(tf.transpose(x, (1, 2, 0, 3)), [*padding, [0, 0], [0, 0]]), (-1, x.shape[3]))
            for x, padding in ((inputs, ([1, 2], [1, 0])), (upstream, ([0, 0], [0, 1])))
        )
        starts = ((y * (width + 1) + x) * count for y, x in itertools.product(range(3), repeat=2))
        taps = [tf.matmul(cells[n : n + tf.shape(errors)[0]], errors, transpose_a=True) for n in starts]
        of_inputs = tf.nn.conv2d_transpose(upstream, kernel, tf.shape(inputs), 1)
        return of_inputs, tf.reshape(tf.stack(taps), kernel.shape)

    return tf.nn.conv2d(inputs, kernel, 1, "SAME"), gradients
