import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dscnn_tf.metrics.misses import misses_by_kind
from dscnn_tf.metrics.pck import auc, curve, distances, pck, relative_errors

NAN = [np.nan, np.nan]


def test_the_threshold_is_inclusive_and_a_missing_prediction_is_a_miss():
    truth = np.array([[[0, 0], [0, 0], [0, 0], NAN]])
    predicted = np.array([[[3, 4], [3, 4.1], NAN, [9, 9]]])
    np.testing.assert_array_equal(distances(predicted, truth)[0, [0, 2, 3]], [5, np.inf, np.nan])
    assert pck(predicted, truth, np.array([25.0])) == pytest.approx(100 / 3)


def test_a_person_without_a_reference_length_is_left_out():
    truth, predicted = np.zeros((3, 1, 2)), np.array([[[1, 0]], [[50, 0]], [[50, 0]]])
    assert pck(predicted, truth, np.array([10, 0, np.nan])) == 100
    assert np.isnan(pck(predicted, truth, np.zeros(3)))


def test_unsigned_predictions_do_not_wrap_around():
    assert distances(np.array([[[1, 1]]], np.uint8), np.array([[[4, 5]]], np.uint8)) == 5


def test_auc_by_trapezoids():
    assert auc(np.array([0.0])) == pytest.approx(100)
    assert auc(np.array([0.1])) == pytest.approx(52.5)  # Ten whole steps of twenty, and half of one.
    assert auc(np.array([0.21])) == 0


def test_each_kind_of_miss():
    truth = np.array([[[0, 0], [100, 0], [0, 50], [0, 80], [0, 90], NAN]])
    predicted = np.array([[[101, 0], [100, 1], [4, 50], [4.1, 80], NAN, [0, 0]]])
    kinds = misses_by_kind(predicted, truth, np.array([10.0]), np.array([1, 0, 2, 3, 4, 5]))
    assert kinds == {"swapped": 20, "near": 20, "far": 20, "absent": 20}


@given(st.integers(0, 2**32 - 1))
def test_hits_and_misses_make_a_whole_at_any_scale(seed):
    rng = np.random.default_rng(seed)
    truth, reference = rng.uniform(0, 40, (8, 4, 2)), rng.uniform(20, 60, 8)
    predicted = truth + rng.normal(0, 10, truth.shape)
    truth[1:][rng.random((7, 4)) < 0.2] = predicted[rng.random((8, 4)) < 0.1] = np.nan

    found = pck(predicted, truth, reference)
    misses = misses_by_kind(predicted, truth, reference, np.array([1, 0, 3, 2]))
    assert found + sum(misses.values()) == pytest.approx(100)
    assert pck(4 * predicted + 7, 4 * truth + 7, 4 * reference) == found
    errors = relative_errors(predicted, truth, reference)
    assert (np.diff(curve(errors)) >= 0).all()
    assert auc(errors) <= found + 1e-9
