import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dscnn_tf.evaluation.rotation import Rotation


@given(st.integers(0, 3), st.integers(1, 9), st.integers(1, 9))
def test_each_point_follows_its_pixel_and_comes_back(quarters, height, width):
    pixels = np.dstack(np.meshgrid(np.arange(width), np.arange(height)))  # Each holds its own x and y.
    rotation = Rotation(quarters, height, width)
    turned = rotation.points(pixels + 0.5)
    x, y = np.moveaxis(turned.astype(int), -1, 0)
    np.testing.assert_array_equal(rotation.image(pixels)[y, x], pixels)
    np.testing.assert_array_equal(rotation.inverse().points(turned), pixels + 0.5)
