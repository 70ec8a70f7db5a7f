import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dscnn_tf.skeleton import LSP, Skeleton, reference_lengths


@pytest.mark.parametrize("skeleton", [LSP, Skeleton(("snout", "tail"))])
def test_a_skeleton_survives_json(skeleton):
    assert Skeleton.from_json(json.loads(json.dumps(skeleton.to_json()))) == skeleton


def test_a_mirror_swaps_left_and_right():
    other = {"left": "right", "right": "left"}
    expected = ["_".join(other.get(word, word) for word in name.split("_")) for name in LSP.joints]
    assert [LSP.joints[joint] for joint in LSP.mirrored()] == expected


def test_lsp_measures_its_torso_diagonal():
    joints = np.zeros((1, 14, 2))
    joints[0, LSP.joints.index("left_shoulder")] = 0, -40
    joints[0, LSP.joints.index("right_hip")] = 30, 0
    assert reference_lengths(joints, LSP) == 50


def test_without_reference_joints_the_length_follows_the_diameter():
    joints = np.array([[[0, 0], [0, 100], [0, 20]], [[0, 0], [np.nan] * 2, [np.nan] * 2]])
    np.testing.assert_allclose(reference_lengths(joints, Skeleton(("a", "b", "c"))), [35, np.nan])


@given(st.integers(0, 2**32 - 1), st.floats(0.1, 10))
def test_a_missing_reference_is_estimated_from_the_proportions_of_others(seed, scale):
    pose = np.random.default_rng(seed).uniform(0, 100, (14, 2))
    partial = pose * scale
    partial[LSP.reference[0]] = np.nan
    whole, estimated = reference_lengths(np.stack([pose, partial]), LSP)
    assert estimated == pytest.approx(whole * scale)
