"""A figure 100 px tall, and a model that errs about it in known ways."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dscnn_tf.prediction.angles import angle
from dscnn_tf.prediction.tracking.sides import Sides, limb_pairs
from dscnn_tf.skeleton import COCO, LSP, Skeleton
from tests.prediction.fakes import candidate

PARTS = {"shoulder": (12, 18), "elbow": (16, 35), "wrist": (18, 50), "hip": (8, 50), "knee": (9, 73)}
PARTS |= {"ankle": (10, 96), "eye": (2, 6), "ear": (5, 7)}
FRONT = np.array([PARTS.get(name.partition("_")[2], (0, 8)) for name in COCO.joints], float)
FRONT[[name.startswith("right") for name in COCO.joints], 0] *= -1
BOX, SURE, MIRROR = [-25, 0, 25, 100], np.full(len(COCO), 0.8), COCO.mirrored()
RATES = pytest.mark.parametrize("rate", [15, 30, 60])


def named(*words):
    return np.array([any(word in name for word in words) for name in COCO.joints])


LEGS = named("hip", "knee", "ankle")


def seen(joints, exchanged=False, doubt=0.0):
    """The pose as a model reads it: with these joints' sides exchanged, and `doubt` for the other reading."""
    order = np.where(exchanged, MIRROR, np.arange(len(COCO)))
    return candidate(joints[order], SURE - doubt, BOX, joints[MIRROR[order]], doubt)


def steadied(frames, rate, skeleton=COCO):
    sides = Sides(skeleton, frames[0], 0)
    later = [sides(frame, index / rate).joints for index, frame in enumerate(frames[1:], 1)]
    return np.array([frames[0].joints, *later])


def walking(time):
    """From the side, with each limb swinging past its partner twice a second."""
    swing = np.sin(2 * np.pi * time + 1) * np.sign(FRONT[:, 0])
    reach = 12 * named("knee") + 24 * named("ankle") - 8 * named("elbow") - 16 * named("wrist")
    return np.column_stack([80 * time + swing * reach, FRONT[:, 1]])


@RATES
@pytest.mark.parametrize("exchanged", [True, LEGS, named("ankle"), named("knee", "ankle"), named("wrist")])
def test_a_moment_of_doubt_swaps_nothing(rate, exchanged):
    frames = [seen(FRONT)] * rate + [seen(FRONT, exchanged, 0.2)] * (rate // 10) + [seen(FRONT)] * 3
    assert np.abs(steadied(frames, rate) - FRONT).max() < 0.5


def test_one_frame_that_is_sure_and_wrong_swaps_nothing():
    assert np.abs(steadied([seen(FRONT)] * 9 + [seen(FRONT, True), seen(FRONT)], 30) - FRONT).max() < 0.5


@RATES
def test_a_wrong_first_frame_is_soon_put_right(rate):
    joints = steadied([seen(FRONT, True)] + [seen(FRONT, doubt=0.1)] * rate, rate)
    assert np.abs(joints[rate // 4 :] - FRONT).max() < 0.5


@RATES
def test_lasting_evidence_overturns_a_long_history(rate):
    joints = steadied([seen(FRONT, True)] * 3 * rate + [seen(FRONT)] * rate, rate)
    assert np.abs(joints[-rate // 4 :] - FRONT).max() < 0.5


@RATES
@pytest.mark.parametrize("seconds", [0.4, 2])
def test_someone_who_turns_round_is_followed(rate, seconds):
    turns = np.pi * np.clip(np.arange(-0.5, seconds + 0.3, 1 / rate) / seconds, 0, 1)
    truth = np.array([FRONT * [np.cos(turn), 1] for turn in turns])
    assert np.abs(steadied([seen(joints, doubt=0.1) for joints in truth], rate) - truth).max() < 3


@settings(max_examples=6)
@given(st.integers(0, 1000), st.sampled_from([25, 30, 60]), st.sampled_from([1, 4]))
def test_a_walker_keeps_their_legs_though_a_fifth_of_the_frames_swap_them(seed, rate, repeats):
    random = np.random.default_rng(seed)
    truth = np.array([walking(time) for time in np.arange(2 * rate) / rate])
    noisy, wrong = truth + random.normal(0, 0.7, truth.shape), random.random(len(truth)) < 0.2
    wrong[0] = False
    frames = [seen(joints, LEGS & swap, 0.25) for joints, swap in zip(noisy, wrong, strict=True)]
    shown = steadied([frame for frame in frames for _ in range(repeats)], rate * repeats)[::repeats]
    assert np.abs(shown - truth)[:, LEGS].max() < 10


@RATES
def test_a_kick_that_is_seen_from_the_side_keeps_its_speed(rate):
    leg, truth = np.flatnonzero(named("left_hip", "left_knee", "left_ankle")), []
    for time in np.arange(0, 1, 1 / rate):
        joints, bend = FRONT * [0.1, 1], np.radians(np.clip((time - 0.6) * 1000, 0, 110))
        joints[leg[1:]] = (12, 70), (12 + 23 * np.cos(1 + bend), 70 + 23 * np.sin(1 + bend))
        truth.append(joints)
    truth = truth + np.random.default_rng(0).normal(0, 0.3, np.shape(truth))
    shown = steadied([candidate(joints, SURE + 0.1, BOX) for joints in truth], rate)
    assert max(abs(angle(a[leg]) - angle(b[leg])) for a, b in zip(shown, truth, strict=True)) < 4


@RATES
def test_a_stray_joint_takes_its_rival_place_until_the_frames_insist(rate):
    moved = FRONT + np.outer(named("left_wrist"), [10, -10])
    frames = [seen(FRONT)] * rate + [candidate(moved, SURE - 0.3, BOX, FRONT, 0.4)] * (rate // 5)
    joints = steadied(frames + [candidate(moved, SURE, BOX, FRONT, 0.16)] * (rate // 2), rate)
    assert np.abs(joints[: len(frames)] - FRONT).max() < 0.5
    assert np.abs(joints[-rate // 5 :] - moved).max() < 0.5


@RATES
def test_legs_cross_in_each_stride_though_the_model_leans_to_the_left_one_behind(rate):
    truth = np.array([walking(time) for time in np.arange(3 * rate) / rate])
    behind = np.diff(truth[:, named("ankle"), 0])[:, 0] < 0
    frames = [seen(each) if sure else seen(each, LEGS, 0.3) for each, sure in zip(truth, behind, strict=True)]
    assert np.abs(steadied(frames, rate) - truth)[:, LEGS].max() < 5


@RATES
def test_a_punch_is_followed_without_lag(rate):
    reach = np.clip(np.arange(-0.5, 0.4, 1 / rate) / 0.12, 0, 1)[:, None, None]
    truth = FRONT + reach * (
        np.outer(named("left_wrist"), [26, -32]) + np.outer(named("left_elbow"), [12, -17])
    )
    assert np.abs(steadied([seen(joints) for joints in truth], rate) - truth).max() < 0.5


def test_a_leg_that_is_found_on_the_other_one_stays_where_it_was_but_is_not_in_view():
    apart = FRONT * np.where(named("knee", "ankle")[:, None], [1.6, 1], 1)
    left = named("left_knee", "left_ankle")
    sides = Sides(COCO, seen(apart), 0)
    for index in range(1, 10):
        sides(seen(apart), index / 30)
    pose = sides(seen(np.where(left[:, None], apart[MIRROR], apart)), 10 / 30)
    assert np.abs(pose.joints - apart).max() < 3
    assert (pose.visible == ~left).all()


def test_a_knee_out_of_view_is_not_guessed_to_snap_about():
    random, knee = np.random.default_rng(0), named("left_knee")
    guesses = FRONT + knee[:, None] * random.normal(0, 12, (60, 1, 2))
    joints = steadied([candidate(each, np.where(knee, 0.25, SURE), BOX) for each in guesses], 30)
    bends = [angle(each[named("left") & LEGS]) for each in joints]
    assert np.abs(np.diff(bends)).max() < 20
    assert np.abs(joints - FRONT)[:, ~knee].max() < 0.5


def test_hands_that_clap_do_not_pass_through_each_other():
    spread = np.abs(np.sin(np.arange(1, 40) / 30 * 2 * np.pi))
    truth = np.array([FRONT * np.where(named("wrist")[:, None], [1.5 * each, 1], 1) for each in spread])
    assert np.abs(steadied([seen(joints) for joints in truth], 30) - truth).max() < 0.5


def test_frames_far_apart_are_each_taken_as_they_are():
    frames = [seen(FRONT), seen(FRONT, True), seen(FRONT)]
    assert (steadied(frames, 0.5) == [frame.joints for frame in frames]).all()


@pytest.mark.parametrize(
    ("skeleton", "sizes"),
    [
        (COCO, [4, 6, 6]),
        (LSP, [6, 6]),
        (Skeleton(("a", "b", "c"), (), ((0, 2),)), [2]),
        (Skeleton(("a",)), []),
    ],
)
def test_any_skeleton_is_steadied_by_its_own_pairs(skeleton, sizes):
    assert [pairs.size for pairs in limb_pairs(skeleton)] == sizes
    frame = candidate(FRONT[-len(skeleton) :], SURE[: len(skeleton)], BOX)
    assert (steadied([frame] * 3, 30, skeleton) == frame.joints).all()
