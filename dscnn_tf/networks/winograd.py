"""3 x 3 convolutions of small maps by Winograd's method (Lavin and Gray, 2016), for training on a CPU.

It takes a quarter of the multiplications, in the gradients too. Each transform is one matrix product over all
the cells of a map, which is quick only while the map is small beside its channels.
"""

import functools
from typing import Any

import numpy as np
from keras import ops

from dscnn_tf.geometry import Array

Tensor = Any
_TILE = 4
_POINTS = (0, 1, -1, 2, -2)  # Where the polynomials are evaluated, besides infinity.


def _evaluation(terms: int) -> Array:
    """From a polynomial's coefficients to its values at the points, (6, terms)."""
    return np.vstack([np.vander(_POINTS, terms, increasing=True), np.eye(terms)[-1]])


def _along(cells: int) -> tuple[Array, Array]:
    """The transforms along one axis: into tiles (6, T, cells), with zeros around, and back (cells, 6, T)."""
    tiles, span = -(-cells // _TILE), _TILE + 2
    into, back = np.zeros((span, tiles, tiles * _TILE + 2)), np.zeros((tiles * _TILE, span, tiles))
    for tile in range(tiles):
        into[:, tile, tile * _TILE : tile * _TILE + span] = np.linalg.inv(_evaluation(span)).T
        back[tile * _TILE : (tile + 1) * _TILE, :, tile] = _evaluation(_TILE).T
    return into[..., 1 : cells + 1], back[:cells]


@functools.cache
def _transforms(height: int, width: int) -> tuple[Array, Array, Array]:
    """Of the kernel, of the map, and of their product back to a map."""
    (down, up), (across, back) = _along(height), _along(width)
    return (
        np.kron(_evaluation(3), _evaluation(3)).astype(np.float32),
        np.einsum("ath,buw->abtuhw", down, across).reshape(-1, height * width).astype(np.float32),
        np.einsum("hat,wbu->hwabtu", up, back).reshape(height * width, -1).astype(np.float32),
    )


def convolve(inputs: Tensor, kernel: Tensor) -> Tensor:
    """A map (B, H, W, C) under a kernel (3, 3, C, F), with zeros around it."""
    (_, height, width, channels), filters = inputs.shape, kernel.shape[-1]
    of_kernel, into, back = _transforms(height, width)
    weights = ops.reshape(ops.matmul(of_kernel, ops.reshape(kernel, (9, -1))), (-1, channels, filters))
    cells = ops.reshape(ops.transpose(inputs, (1, 2, 0, 3)), (height * width, -1))
    products = ops.matmul(ops.reshape(ops.matmul(into, cells), (len(of_kernel), -1, channels)), weights)
    cells = ops.matmul(back, ops.reshape(products, (back.shape[1], -1)))
    return ops.transpose(ops.reshape(cells, (height, width, -1, filters)), (2, 0, 1, 3))
