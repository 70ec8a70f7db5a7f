import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dscnn_tf import upright
from dscnn_tf.skeleton import BODY, LSP, skeleton_from_names

TURNS = st.integers(0, 3)
STANDING = {
    **{"nose": (0, -50), "left_shoulder": (15, -30), "right_shoulder": (-15, -30)},
    **{"left_hip": (10, 20), "right_hip": (-10, 20), "left_ankle": (90, -90)},
}


def person(degrees, shown=STANDING):
    """Joints and scores of someone who is turned clockwise. What is out of view lies far off."""
    angle = np.radians(degrees)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    joints = np.array([STANDING[name] if name in shown else (400, -400) for name in BODY.joints]) @ turn
    return joints + 200, np.array([0.9 * (name in shown) for name in BODY.joints])


@given(TURNS, st.floats(-44, 44))
def test_the_nearest_quarter_turn_stands_a_person_up(turns, lean):
    assert upright.turns(*person(90 * turns + lean), BODY) == turns


@given(TURNS)
def test_a_head_and_shoulders_are_enough(turns):
    assert upright.turns(*person(90 * turns, ("nose", "left_shoulder", "right_shoulder")), BODY) == turns


@given(TURNS, st.integers(0, 4), st.integers(0, 2))
def test_a_pixel_is_turned_back_to_where_it_was(turns, x, y):
    image = np.zeros((3, 5))
    image[y, x] = 1
    turned = np.rot90(image, turns)
    shares = (np.argwhere(turned)[0, ::-1] + 0.5) / turned.shape[::-1]
    np.testing.assert_allclose(upright.turned_back(shares, turns) * (5, 3), (x + 0.5, y + 0.5))


def test_only_a_skeleton_with_a_trunk_shows_which_way_is_down():
    assert upright.has_trunk(LSP)
    assert not upright.has_trunk(skeleton_from_names(["nose", "left_eye", "left_wrist"]))
