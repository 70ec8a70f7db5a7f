import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dscnn_tf.errors import InputError
from dscnn_tf.labels.load import LabelOptions, load_labels
from dscnn_tf.names import COCO_JOINTS, flip_pairs, is_human, match_joints
from dscnn_tf.skeleton import LSP, skeleton_from_names
from tests.labels.builders import JOINTS, NAMES, coco, load, refusal, write


@pytest.mark.parametrize(
    "pair",
    [
        "left_wrist/right_wrist",
        "leftear/rightear",
        "L_knee/R_knee",
        "LShoulder/RShoulder",
        "leftEye/rightEye",
        "paw.L/paw.R",
        "paw FL/paw FR",
        "Ear Left/Ear Right",
        "lsho/rsho",
    ],
)
def test_flip_pairs_follow_from_names(pair):
    left, right = pair.split("/")
    assert flip_pairs([right, "tail", left]) == ((2, 0),)


@pytest.mark.parametrize(
    "names",
    [
        "point_1 point_2",
        "leftear rightear paw1 paw2",
        "leftear rightear left_paw",
        "leftear rightear lpaw_x L_toe",
    ],
)
def test_where_sides_cannot_be_told_nothing_is_flipped(names):
    assert flip_pairs(names.split()) == ()


def test_numbered_points_of_the_midline_do_not_stop_flipping():
    assert flip_pairs(["tail1", "tail2", "leftear", "rightear"]) == ((2, 3),)


@given(st.permutations(LSP.joints))
def test_names_give_the_same_mirror_and_torso_in_any_order(names):
    derived, known = skeleton_from_names(names).to_json(), LSP.to_json()
    assert sorted(map(sorted, derived["flip_pairs"])) == sorted(map(sorted, known["flip_pairs"]))
    assert derived["reference"] == known["reference"]


def test_joints_match_under_any_spelling():
    assert match_joints(["left_knee", "head_top", "nose"], ["HeadTop", "knee L"]) == {0: 1, 1: 0}
    assert len(match_joints(COCO_JOINTS, LSP.joints)) == 12
    assert is_human(COCO_JOINTS)
    assert not is_human([*COCO_JOINTS, "tail"])


def test_a_file_overrides_the_skeleton(tmp_path):
    file = write(
        tmp_path / "s.yaml", "limbs: [[snout, left_ear]]\nflip_pairs: []\nreference: [snout, right_ear]"
    )
    skeleton = load(coco(tmp_path / "labels.json"), skeleton=str(file)).skeleton
    assert (skeleton.limbs, skeleton.flip_pairs, skeleton.reference) == (((0, 1),), (), (0, 2))


def test_a_file_picks_or_renames_joints(tmp_path):
    labels = coco(tmp_path / "labels.json")
    picked = load(labels, skeleton=str(write(tmp_path / "s.yaml", "joints: [right_ear, snout]")))
    assert (picked.people[0].joints.tolist(), picked.skeleton.flip_pairs) == ([JOINTS[2], JOINTS[0]], ())
    renamed = load(labels, skeleton=str(write(tmp_path / "s.json", '{"joints": ["tip", "a", "b"]}')))
    assert (renamed.skeleton.joints, renamed.skeleton.flip_pairs) == (("tip", "a", "b"), ((1, 2),))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("bones: []", "has the key `bones`"),
        ("limbs: [[snout, tail]]", "is not a pair"),
        ("joints: [snout, tail]", "neither among"),
        ("flip_pairs: [[snout, left_ear], [snout, right_ear]]", "in two of the `flip_pairs`"),
    ],
)
def test_a_bad_skeleton_file(tmp_path, text, cause):
    file = write(tmp_path / "s.yaml", text)
    message = refusal(coco(tmp_path / "labels.json"), skeleton=str(file))
    assert message.startswith(str(file))
    assert cause in message


def test_data_sets_are_joined_by_joint_name(tmp_path):
    first = coco(tmp_path / "a/labels.json")
    _, second = load_labels([first, coco(tmp_path / "b/labels.json", names=["R_ear", "L_ear", "Snout"])])
    assert (second.skeleton.joints, second.people[0].joints.tolist()) == (NAMES, JOINTS[::-1])
    with pytest.raises(InputError, match="cannot be matched by name"):
        load_labels([first, coco(tmp_path / "c/labels.json", names=["a", "b", "c"])])


def test_a_joint_that_a_data_set_lacks_is_unknown_there(tmp_path):
    paths = [
        coco(tmp_path / "a/labels.json"),
        coco(tmp_path / "b/labels.json", names=["tail", "R_ear", "L_ear"]),
    ]
    first, second = load_labels(paths)
    assert first.skeleton.joints == (*NAMES, "tail")
    assert first.skeleton.flip_pairs == ((1, 2),)
    np.testing.assert_equal(first.people[0].joints, [*JOINTS, [np.nan, np.nan]])
    np.testing.assert_equal(second.people[0].joints, [[np.nan, np.nan], JOINTS[2], JOINTS[1], JOINTS[0]])
    assert not first.people[0].absent.any()
    assert not second.people[0].absent.any()


def test_a_skeleton_file_picks_from_the_union_of_several_data_sets(tmp_path):
    mice, rats = coco(tmp_path / "a/l.json"), coco(tmp_path / "b/l.json", names=[*NAMES[:2], "tail"])
    skeleton = write(tmp_path / "skeleton.yaml", "joints: [tail, right_ear]")
    datasets = load_labels([mice, rats], LabelOptions(skeleton=str(skeleton)))
    assert datasets[0].skeleton.joints == ("tail", "right_ear")
    np.testing.assert_array_equal(
        [dataset.people[0].joints for dataset in datasets],
        [[[np.nan] * 2, JOINTS[2]], [JOINTS[2], [np.nan] * 2]],
    )
