import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dscnn_tf.metrics.pcp import Stick, stick_errors

ARM = Stick("arm", "arm", (0,), (1,))
TORSO = Stick("torso", "torso", (0, 1), (2, 3))


def test_strict_takes_the_worse_end_and_loose_the_mean():
    strict, loose = stick_errors(np.array([[[7, 0], [1, 10]]]), np.array([[[0, 0], [0, 10]]]), [ARM])
    np.testing.assert_allclose([strict.item(), loose.item()], [0.7, 0.4])


def test_a_torso_runs_between_midpoints_so_swapped_sides_do_not_matter():
    truth = np.array([[[0, 0], [8, 0], [0, 20], [8, 20]]])
    assert stick_errors(truth[:, [1, 0, 3, 2]] + [0, 5], truth, [TORSO])[0] == 0.25


def test_an_unlabelled_end_is_not_scored_and_an_unpredicted_one_is_wrong():
    whole, broken = np.array([[[0, 0], [0, 10]]]), np.array([[[0, 0], [np.nan, np.nan]]])
    assert np.isnan(stick_errors(whole, broken, [ARM])).all()
    assert np.isnan(stick_errors(broken[:, ::-1], broken, [ARM])).all()
    assert np.isinf(stick_errors(broken, whole, [ARM])).all()


@given(st.integers(0, 2**32 - 1))
def test_loose_is_never_stricter(seed):
    truth, predicted = np.random.default_rng(seed).uniform(0, 50, (2, 6, 4, 2))
    strict, loose = stick_errors(predicted, truth, [ARM, TORSO])
    assert ((strict / 2 <= loose) & (loose <= strict)).all()
