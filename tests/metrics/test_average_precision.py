import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dscnn_tf.metrics.detection import average_precision
from dscnn_tf.metrics.oks import Detection, GroundTruth, oks_statistics

JOINTS, BOX, SIGMAS = np.array([[10.0, 10], [60, 90]]), np.array([0, 0, 100, 100]), np.full(2, 0.1)
TRUTH = GroundTruth(0, JOINTS, BOX, 10_000)


def test_detection_ap_worked_out_on_paper():
    assert average_precision(np.array([0.9, 0.8, 0.7]), np.array([1, 0, 1])) == pytest.approx(250 / 3)
    assert np.isnan(average_precision(np.array([0.9]), np.array([0])))


@given(st.lists(st.tuples(st.integers(0, 4), st.booleans()), min_size=1).filter(lambda rows: rows[0][1]))
def test_detection_ap_follows_its_definition_with_ties(rows):
    scores, positive = map(np.array, zip(*rows, strict=True))
    precisions = [positive[scores >= score].mean() for score in scores[positive]]
    assert average_precision(scores, positive) == pytest.approx(100 * np.mean(precisions))


def test_oks_ap_counts_the_thresholds_that_a_pose_passes(capsys):
    shift = np.sqrt(-2 * 10_000 * 0.2**2 * np.log(0.72))  # An OKS of 0.72 passes five of the ten.
    figures = oks_statistics([TRUTH], [Detection(0, JOINTS + np.array([shift, 0]), 0.9)], SIGMAS)
    assert [figures[key] for key in ("ap", "ap50", "ap75")] == pytest.approx([50, 100, 0])
    assert np.isnan(figures["ap_medium"])
    assert not capsys.readouterr().out


def test_a_false_pose_costs_unless_it_is_in_a_crowd():
    detections = [Detection(0, JOINTS, 0.5), Detection(1, JOINTS, 0.9)]
    crowd = GroundTruth(1, np.full((2, 2), np.nan), BOX, 10_000, crowd=True)
    assert oks_statistics([TRUTH], detections, SIGMAS)["ap"] == pytest.approx(50)
    assert oks_statistics([TRUTH, crowd], detections, SIGMAS)["ap"] == pytest.approx(100)


def test_no_poses_or_no_joints_score_zero():
    assert oks_statistics([TRUTH], [], SIGMAS)["ap"] == 0
    assert oks_statistics([TRUTH], [Detection(0, np.full((2, 2), np.nan), 1)], SIGMAS)["ar"] == 0
