import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dscnn_tf import Pose
from dscnn_tf.skeleton import COCO
from tests.prediction.fakes import SKELETON

PLACES = {
    "left_shoulder": (0, 0),
    "left_elbow": (10, 10),
    "left_wrist": (20, 0),
    "left_hip": (0, 30),
    "left_knee": (0, 50),
    "left_ankle": (-20, 70),
}
ANGLES = {"left_elbow": 90, "left_shoulder": 45, "left_hip": 180, "left_knee": 135}


def pose_of(places):
    joints = np.array([places.get(name, (5, 5)) for name in COCO.joints], np.float32)
    scores = np.array([0.3 if name in places else 0.29 for name in COCO.joints], np.float32)
    return Pose(joints, scores, np.array([0, 0, 9, 9]), 0.5, COCO)


@given(st.floats(0, 7), st.floats(0.1, 50), st.sampled_from([1, -1]))
def test_angles_do_not_depend_on_turn_scale_or_mirror(turn, scale, mirror):
    matrix = scale * np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]]) * [1, mirror]
    angles = pose_of({name: matrix @ place for name, place in PLACES.items()}).angles()
    unseen = {name.replace("left", "right"): None for name in ANGLES}
    assert angles == pytest.approx(ANGLES | unseen, abs=0.01)


def test_an_angle_needs_three_joints_in_view_and_apart():
    without_hip = pose_of({name: place for name, place in PLACES.items() if name != "left_hip"})
    assert [name for name, angle in without_hip.angles().items() if angle is not None] == ["left_elbow"]
    assert pose_of(PLACES | {"left_ankle": PLACES["left_knee"]}).angles()["left_knee"] is None
    assert Pose(np.ones((4, 2)), np.ones(4), np.ones(4), 1, SKELETON).angles() == {}


def test_a_pose_is_plain_json_with_angles_on_request():
    pose = pose_of(PLACES)
    assert list(pose.to_dict()) == ["box", "score", "joints"]
    person = json.loads(json.dumps(pose.to_dict(angles=True)))
    assert person["joints"]["left_wrist"] == [20, 0, 0.3]
    assert (person["angles"]["left_knee"], person["angles"]["right_knee"]) == (135, None)


def test_an_unknown_joint_is_answered_with_the_known_ones():
    pose = pose_of(PLACES)
    assert (pose["left_wrist"].x, "nose" in pose, "tail" in pose) == (20, True, False)
    with pytest.raises(KeyError, match=r"'tail' is not .*: nose, left_eye"):
        pose["tail"]
