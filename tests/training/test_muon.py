import keras
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dscnn_tf.training.muon import Muon, orthogonal


@given(st.integers(0, 999), st.integers(2, 12), st.integers(2, 12))
def test_singular_values_come_near_one_and_singular_vectors_stay(seed, rows, columns):
    rng = np.random.default_rng(seed)
    left, _, right = np.linalg.svd(rng.normal(size=(rows, columns)), full_matrices=False)
    values = 10 ** rng.uniform(-1.7, 0, len(right))
    matrix = (left * values / np.linalg.norm(values) @ right).astype(np.float32)
    inner = left.T @ np.asarray(orthogonal(matrix)) @ right.T
    np.testing.assert_allclose(inner, np.diag(np.diag(inner)), atol=1e-3)
    assert 0.6 < np.diag(inner).min() <= np.diag(inner).max() < 1.3


def step(optimizer, layer, gradient):
    """How far the first step moves a convolution's kernel."""
    convolution = keras.layers.Conv2D(8, 3, kernel_initializer="zeros", name=layer)
    convolution.build((1, 3, 3, 2))
    optimizer.apply([keras.ops.convert_to_tensor(gradient)], [convolution.kernel])
    return convolution.kernel.numpy()


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("scale", [1e-6, 1e3])
def test_a_hidden_kernel_moves_downhill_by_a_fifth_of_the_rate(scale, dtype):
    gradient = np.random.default_rng(0).normal(0, scale, (3, 3, 2, 8)).astype(np.float32)
    moved = step(Muon(dtype, learning_rate=1.0), "hidden", gradient)
    assert np.sqrt(np.mean(moved**2)) == pytest.approx(0.2, rel=0.35)
    assert np.corrcoef(moved.ravel(), gradient.ravel())[0, 1] < -0.9


def test_no_gradient_moves_nothing():
    assert not step(Muon("bfloat16"), "hidden", np.zeros((3, 3, 2, 8), np.float32)).any()


def test_an_output_layer_is_left_to_adamw():
    gradient = np.random.default_rng(0).normal(size=(3, 3, 2, 8)).astype(np.float32)
    found, expected = (step(each, "dense", gradient) for each in (Muon("float32"), keras.optimizers.AdamW()))
    np.testing.assert_array_equal(found, expected)
