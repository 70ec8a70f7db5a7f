import dataclasses

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dscnn_tf import geometry
from dscnn_tf.records.example import Example
from dscnn_tf.records.manifest import Subject
from dscnn_tf.records.pairs import UNKNOWN, PairDrawer, label
from dscnn_tf.records.settings import PairSettings
from dscnn_tf.skeleton import Skeleton

SKELETON = Skeleton(("head", "left_foot", "right_foot"), flip_pairs=((1, 2),), reference=(0, 1))
JOINTS = np.array([[100.5, 50.5], [135.5, 150.5], [65.5, 150.5]], np.float32)
CLEAN = PairSettings(colour=0, occluders=0, cut_off=0)


def person(joints=JOINTS, absent=(False,) * 3):
    """Each joint is a disc in a channel of its own."""
    image = np.zeros((200, 200, 3), np.uint8)
    for point, colour in zip(JOINTS, 255 * np.eye(3), strict=True):
        cv2.circle(image, point.astype(int).tolist(), 7, colour.tolist(), cv2.FILLED)
    parts = np.array([[80, 35, 120, 65], [0, 100, 70, 160]], np.float32)
    png = cv2.imencode(".png", image[..., ::-1])[1].tobytes()
    body, box = np.array([[40.0, 30, 160, 170]]), geometry.tight_box(JOINTS)
    return Example(
        "a", 0, png, joints, np.zeros(3, bool), np.array(absent), box, 100, parts, body, np.zeros(2, int)
    )


def drawn(settings, seed=0, framing="person", count=1, size=(128, 128), **labels):
    drawer = PairDrawer(Subject(SKELETON, framing, 0.3, 0.5, True), settings, size, (0.15, 0.3), seed)
    return drawer.batch([person(**labels)] * count, 0)


@given(st.integers(0, 9999), st.sampled_from(["person", "frame"]), st.sampled_from([96, 128]))
def test_joints_follow_the_pixels_and_a_mirror_swaps_their_sides(seed, framing, width):
    batch = drawn(CLEAN, seed, framing, size=(width, 128))
    head, left, right = batch["joints"][0]
    channels = [batch["crop"][0][int(y * 128), int(x * width)].argmax() for x, y in (head, left, right)]
    assert channels in ([0, 1, 2], [0, 2, 1])
    (ax, ay), (bx, by) = left - head, right - head
    assert ax * by - ay * bx > 0  # The left foot stays on the same side of the body, mirrored or not.


def test_half_the_people_are_mirrored_unless_told_otherwise():
    def mirrored(settings):
        batch = drawn(settings, count=60)
        feet = (batch["joints"][:, 1] * 128).astype(int)
        return np.mean(batch["crop"][np.arange(60), feet[:, 1], feet[:, 0]].argmax(axis=-1) == 2)

    assert 0.3 < mirrored(CLEAN) < 0.7
    assert mirrored(dataclasses.replace(CLEAN, mirror=False)) == 0


def test_labels_worked_out_on_paper():
    windows = np.array([[0, 0, 0.4, 0.4], [0.6, 0.6, 1, 1]], np.float32)
    joints = np.array([[0.1, 0.1], [0.2, 0.3], [np.nan, np.nan], [np.nan, np.nan]])
    labels = label(windows, joints, np.array([False, False, True, False]))
    assert labels["classes"].tolist() == [[0, 0, 1, UNKNOWN, 0], [1, 0, 0, UNKNOWN, 0]]
    np.testing.assert_allclose(labels["offsets"][0, :2], [[-0.25, -0.25], [0, 0.25]], atol=1e-6)
    assert np.isnan(labels["offsets"][0, 2:]).all()
    assert np.isnan(labels["offsets"][1]).all()


def test_a_joint_that_is_cut_off_is_absent_and_one_without_a_label_is_unknown():
    cut = drawn(dataclasses.replace(CLEAN, cut_off=1), count=30)
    assert (~geometry.labelled(cut["joints"])).any(axis=1).mean() > 0.7
    assert (cut["classes"] != UNKNOWN).all()
    headless = drawn(CLEAN, joints=np.where([[True], [False], [False]], np.nan, JOINTS), count=5)
    assert (headless["classes"][..., 1] == UNKNOWN).all()


def test_a_joint_that_is_labelled_out_of_view_is_absent_on_its_own_side_of_a_mirror():
    joints = np.where([[False], [True], [False]], np.nan, JOINTS)
    batch = drawn(CLEAN, joints=joints, absent=(False, True, False), count=20)
    assert not batch["unknown"].any()
    assert {tuple(row) for row in geometry.labelled(batch["joints"]).tolist()} == {(1, 0, 1), (1, 1, 0)}
    batch = drawn(CLEAN, joints=joints, count=20)
    np.testing.assert_array_equal(batch["unknown"], ~geometry.labelled(batch["joints"]))


def test_those_cut_off_and_boxed_show_less_of_the_scene():
    def padding(boxed):
        crops = drawn(dataclasses.replace(CLEAN, cut_off=1, boxed=boxed), count=30)["crop"]
        return (crops == geometry.PADDING).all(axis=-1).mean()

    assert padding(1) > padding(0) + 0.1


@given(st.integers(0, 9999))
def test_every_window_has_one_class_and_is_a_square_centred_in_the_crop(seed):
    batch = drawn(PairSettings(), seed, count=2, size=(64, 128))
    assert ((batch["classes"] == 1).sum(axis=-1) == 1).all()
    np.testing.assert_allclose(*(geometry.sizes(batch["windows"]) * (64, 128)).T, atol=1e-3)
    assert (np.abs(geometry.centres(batch["windows"]) - 0.5) < 0.5).all()


def test_the_papers_pairs_are_proposals_clipped_to_the_body_patch_and_squared():
    paper = dataclasses.replace(
        CLEAN, windows=2, proposals=1, body_proposals=True, mirror=False, rotation=0, tumble=0
    )
    in_pixels = drawn(paper)["windows"][0] * 140 + 30  # The body patch, squared, is (30, 30, 170, 170).
    assert sorted(in_pixels.ravel()) == pytest.approx(sorted([80, 30, 120, 70, 20, 100, 80, 160]), abs=1e-3)


def test_a_workers_share_is_a_part_of_the_whole_batch():
    drawer = PairDrawer(Subject(SKELETON, "person", 0.3, 0.5, True), PairSettings(), (64, 64), (0.3,))
    whole, half = drawer.batch([person()] * 4, 7), drawer.batch([person()] * 4, 7, slice(2, 4))
    for key in whole:
        np.testing.assert_array_equal(whole[key][2:], half[key])


def test_the_patch_is_around_the_labelled_box_even_if_a_hidden_joint_lies_outside_it():
    example = dataclasses.replace(person(), box=np.float32([70, 30, 130, 90]), reference=30)
    still = dataclasses.replace(CLEAN, rotation=0, tumble=0)
    batch = PairDrawer(Subject(SKELETON, "person", 0.3, 0.5, True), still, (64, 64)).batch([example] * 20, 0)
    assert (geometry.labelled(batch["joints"]) == [True, False, False]).all()
    assert not batch["unknown"].any()


@pytest.mark.parametrize("stand_up", [0, 1])
def test_someone_who_lies_can_be_stood_up(stand_up):
    settings = dataclasses.replace(CLEAN, rotation=0, tumble=0, stand_up=stand_up)
    head, left, right = drawn(settings, count=8, joints=JOINTS[:, ::-1].copy())["joints"].swapaxes(0, 1)
    across, down = ((left + right) / 2 - head).T
    assert ((down > abs(across)) == stand_up).all()


def test_the_patch_scale_sets_how_much_of_the_crop_a_person_fills():
    def height(scale):
        settings = dataclasses.replace(CLEAN, rotation=0, tumble=0, patch_scale=scale)
        return np.nanmedian(np.ptp(drawn(settings, count=40)["joints"][..., 1], axis=1))

    assert height(1.3) / height(1.95) == pytest.approx(1.5, rel=0.03)
