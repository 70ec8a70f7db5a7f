import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dscnn_tf import geometry

SEEDS = st.integers(0, 2**32 - 1)


def random_boxes(rng, count):
    corners = rng.uniform(-50, 50, (count, 2))
    return np.hstack([corners, corners + rng.uniform(1, 80, (count, 2))])


def test_a_box_is_squared_about_its_centre():
    assert geometry.squared(np.array([0, 0, 10, 30])).tolist() == [-10, 0, 20, 30]
    assert geometry.squared(np.array([0, 0, 10, 30]), 2).tolist() == [-25, -15, 35, 45]
    assert geometry.whole_image(np.zeros((3, 5, 3), np.uint8)).tolist() == [0, 0, 5, 3]


def test_a_body_patch_frames_the_labelled_joints():
    joints = np.array([[0, 0], [np.nan, np.nan], [10, 30]])
    assert geometry.bounds(joints).tolist() == [0, 0, 10, 30]
    assert geometry.sizes(geometry.body_patch(joints)) == pytest.approx(30 / geometry.FILL)
    assert geometry.sizes(geometry.body_patch(joints[:1])) == pytest.approx(1)


def test_a_patch_takes_the_class_of_the_joint_nearest_its_centre():
    joints = np.array([[0, 0], [6, 5], [np.nan, np.nan]])
    offsets = geometry.to_patch_frame(joints, np.array([[0, 0, 10, 10], [-4, -4, 4, 4], [20, 20, 30, 30]]))
    np.testing.assert_allclose(offsets[0, :2], [[-0.5, -0.5], [0.1, 0]])
    assert geometry.inside(offsets).tolist() == [[True, True, False], [True, False, False], [False] * 3]
    assert geometry.nearest_joint(offsets).tolist() == [2, 1, 0]


def test_overlaps_worked_out_on_paper():
    others = np.array([[5, 0, 15, 10], [10, 10, 20, 20], [3, 3, 3, 3]])
    np.testing.assert_allclose(geometry.pairwise_iou(np.array([[0, 0, 10, 10]]), others), [[1 / 3, 0, 0]])


@given(SEEDS)
def test_the_patch_frame_is_undone(seed):
    rng = np.random.default_rng(seed)
    joints, patches = rng.uniform(-99, 99, (5, 2)), random_boxes(rng, 4)
    restored = geometry.from_patch_frame(geometry.to_patch_frame(joints, patches), patches)
    np.testing.assert_allclose(restored, np.broadcast_to(joints, (4, 5, 2)), atol=1e-9)


@given(SEEDS)
def test_overlaps_are_symmetric_shares(seed):
    boxes = random_boxes(np.random.default_rng(seed), 6)
    shares = geometry.pairwise_iou(boxes, boxes)
    np.testing.assert_allclose(shares, shares.T)
    np.testing.assert_allclose(shares.diagonal(), 1)
    assert 0 <= shares.min() <= shares.max() <= 1 + 1e-12
