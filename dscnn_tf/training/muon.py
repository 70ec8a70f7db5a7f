"""Muon (Jordan et al., 2024): momentum, with each kernel's update made orthogonal."""

import math
from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from dscnn_tf.networks.layers import Tensor

_MOMENTUM = 0.9
_ADAM_SIZE = 0.2  # The usual root mean square of AdamW's update, so that both take one learning rate.
_NARROW = ("detection", "localisation", "dense", "f6_place")
_FEWEST_OUTPUTS = 8  # Depthwise kernels and a detector's heads have fewer.
_QUINTIC = 3.4445, -4.775, 2.0315  # Four rounds of it take any value from 0.005 to 1 to between 0.6 and 1.3.
_ROUNDS = 4


def orthogonal(matrix: Tensor, dtype: str = "float32") -> Tensor:
    """Brings the singular values of a matrix whose norm is 1 near to 1, by Newton-Schulz iteration.

    Each round multiplies the matrix by a polynomial of its Gram matrix. In float32, which is fine enough
    for it, the rounds run on the Gram matrix alone, and a long matrix is multiplied once by their product.
    """
    if matrix.shape[0] < matrix.shape[1]:
        return ops.transpose(orthogonal(ops.transpose(matrix), dtype))
    a, b, c = _QUINTIC
    identity = ops.eye(matrix.shape[1], dtype=dtype)

    def factor(gram: Tensor) -> Tensor:
        return a * identity + b * gram + c * ops.matmul(gram, gram)

    matrix = ops.cast(matrix, dtype)
    if dtype != "float32" or matrix.shape[0] < 2 * matrix.shape[1]:
        for _ in range(_ROUNDS):
            matrix = ops.matmul(matrix, factor(ops.matmul(ops.transpose(matrix), matrix)))
        return matrix
    gram = ops.matmul(ops.transpose(matrix), matrix)
    product = last = factor(gram)
    for _ in range(_ROUNDS - 1):
        gram = ops.matmul(last, ops.matmul(gram, last))
        last = factor(gram)
        product = ops.matmul(product, last)
    return ops.matmul(matrix, product)


class Muon(keras.optimizers.AdamW):
    """Keras's own Muon leaves convolutions to AdamW. This one takes every kernel but the narrow ones."""

    def __init__(self, compute_dtype: str, **options: Any) -> None:
        super().__init__(**options)
        self.compute_dtype = compute_dtype

    def build(self, variables: Sequence[keras.Variable]) -> None:
        super().build(variables)
        self._hidden = {
            self._get_variable_index(v)
            for v in variables
            if v.name == "kernel" and v.shape[-1] >= _FEWEST_OUTPUTS and v.path.split("/")[-2] not in _NARROW
        }

    def update_step(self, gradient: Tensor, variable: Tensor, learning_rate: Tensor) -> None:
        index = self._get_variable_index(variable)
        if index not in self._hidden:
            super().update_step(gradient, variable, learning_rate)
            return
        momentum = _MOMENTUM * self._momentums[index] + gradient
        self.assign(self._momentums[index], momentum)
        ahead = ops.reshape(_MOMENTUM * momentum + gradient, (-1, variable.shape[-1]))
        unit = ahead * ops.rsqrt(ops.sum(ops.square(ahead)) + 1e-30)
        update = ops.cast(orthogonal(unit, self.compute_dtype), variable.dtype)
        size = learning_rate * (_ADAM_SIZE * math.sqrt(max(ahead.shape)))
        self.assign_sub(variable, size * ops.reshape(update, variable.shape))
