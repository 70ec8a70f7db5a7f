import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from dscnn_tf.media.drawing import LEFT, RIGHT, VISIBLE, draw_pose, paint_label
from dscnn_tf.skeleton import Skeleton

HANDS = Skeleton(("right_hand", "left_hand"), limbs=((0, 1),), flip_pairs=((0, 1),))
JOINTS = np.array([[20.5, 30.5], [80.5, 30.5]])
BLANK = np.zeros((60, 100, 3), np.uint8)


def test_each_side_has_its_colour_on_a_copy():
    drawn = draw_pose(BLANK, HANDS, JOINTS)
    assert (tuple(drawn[30, 20]), tuple(drawn[30, 80])) == (RIGHT, LEFT)
    assert drawn[30, 50].min() > 200
    assert not BLANK.any()


def test_a_low_or_missing_joint_is_left_out_with_its_limbs():
    low = draw_pose(BLANK, HANDS, JOINTS, np.array([VISIBLE, VISIBLE - 0.01]))
    assert tuple(low[30, 20]) == RIGHT
    assert not low[:, 30:].any()
    assert (draw_pose(BLANK, HANDS, JOINTS * [[1], [np.nan]]) == low).all()


@given(arrays(np.float32, (2,), elements=st.floats(width=32)))
def test_a_joint_anywhere_leaves_the_others_in_place(stray):
    assert tuple(draw_pose(BLANK, HANDS, np.array([stray, JOINTS[1]]))[30, 80]) == LEFT


def test_a_label_stays_in_the_image():
    canvas = BLANK.copy()
    paint_label(canvas, "12", np.array([-500, -500, 10, 10]))
    assert canvas.max() > 200


def test_a_far_subject_is_drawn_as_finely_on_a_large_frame_as_on_a_small_one():
    small, large = (draw_pose(np.zeros((side, side, 3), np.uint8), HANDS, JOINTS) for side in (100, 2000))
    assert (large[:100, :100] == small).all()
    near = draw_pose(np.zeros((900, 2000, 3), np.uint8), HANDS, JOINTS * 20)
    assert (small[:, 50, 0] > 128).sum() == 1
    assert 12 <= (near[:, 1000, 0] > 128).sum() <= 16


@given(st.floats(0, 2 * np.pi), st.floats(0, 1))
def test_a_limb_is_smooth_and_centred_on_its_joints_at_any_angle(turn, shift):
    ends = 150 + shift + 120 * np.outer([1, -1], [np.cos(turn), np.sin(turn)])
    ink = draw_pose(np.zeros((300, 300, 3), np.uint8), Skeleton(("a", "b"), ((0, 1),)), ends)[..., 0]
    middle = [np.average(np.arange(300) + 0.5, weights=ink.sum(axis)) for axis in (0, 1)]
    assert np.abs(middle - ends.mean(axis=0)).max() < 0.5
    assert len(np.unique(ink)) > 6
