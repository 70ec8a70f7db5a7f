import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from dscnn_tf.fusion.mirror import SecondLook

PARTNERS = np.array([1, 0, 2])  # Left, right and middle.


def look(joints, scores):
    return np.float32([joints]), np.float32([scores])


def in_mirror(joints, scores):
    return np.float32(joints[:, PARTNERS] * (-1, 1) + (1, 0)), scores[:, PARTNERS]


FIRST = look([[0.2, 0.5], [0.2, 0.5], [0.5, 0.1]], [0.9, 0.3, 0.8])
SECOND = look([[0.8, 0.5], [0.7, 0.6], [0.54, 0.12]], [0.5, 0.7, 0.6])


@pytest.mark.parametrize("xp", [np, tf.experimental.numpy], ids=["numpy", "tensorflow"])
def test_looks_that_agree_are_averaged_and_otherwise_the_surer_wins(xp):
    joints, scores = SecondLook(0.4, PARTNERS, 0.3).merge(FIRST, in_mirror(*SECOND), xp)
    np.testing.assert_allclose(joints[0], [[0.2, 0.5], [0.7, 0.6], [0.52, 0.11]], atol=1e-6)
    np.testing.assert_allclose(scores[0], [0.9, 0.7, 0.7], atol=1e-6)


def test_a_person_who_scores_above_the_threshold_keeps_the_first_look():
    merged = SecondLook(0.29, PARTNERS, 0.3).merge(FIRST, in_mirror(*SECOND))
    for found, expected in zip(merged, FIRST, strict=True):
        np.testing.assert_array_equal(found, expected)


@given(st.integers(0, 2**32 - 1))
def test_it_does_not_matter_which_look_came_first(seed):
    rng, always = np.random.default_rng(seed), SecondLook(1, PARTNERS, 1.5)
    one, other = (look(rng.random((3, 2)), rng.random(3)) for _ in range(2))
    for found, expected in zip(always.merge(one, other), in_mirror(*always.merge(other, one)), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-6)
