import pytest

from dscnn_tf.labels.framing import framing_note
from dscnn_tf.names import means_people
from tests.labels.builders import NAMES, TABLE, coco, deeplabcut, load, write, yolo

ARMS = ("left_shoulder", "right_shoulder", "left_wrist")


@pytest.mark.parametrize(
    ("verdict", "names"),
    [
        (True, ["person", "People", "tennis-player", "Athlete 2", "person_sitting", "HumanPose", "woman"]),
        (None, ["", "skeleton", "skeleton_label", "class_0", "0", "Pose", "key points", "male", "worker"]),
        (False, ["monkey", "baby macaque", "human hand", "monkey_skeleton", "worker bee", "caiman", "robot"]),
    ],
)
def test_which_names_mean_people(verdict, names):
    assert [means_people([name]) for name in names] == [verdict] * len(names)


def labels(folder, joints, **category):
    return coco(folder / "labels.json", categories=[{"id": 1, "keypoints": joints, **category}])


@pytest.mark.parametrize(
    ("category", "joints", "framing", "flag"),
    [
        ({"name": "monkey"}, ARMS, "frame", "--framing=person"),
        ({"name": "monkey", "supercategory": "person"}, ARMS, "frame", "--framing=person"),
        ({"name": "male", "supercategory": "animal"}, ARMS, "frame", "--framing=person"),
        ({"name": "skeleton"}, ARMS, "person", "--framing=frame"),
        ({"name": "Falling"}, ARMS, "person", "--framing=frame"),
        ({"name": "monkey sitting"}, ARMS, "frame", "--framing=person"),
        ({"name": "skeleton"}, NAMES, "frame", None),
        ({"name": "player"}, ("head", "foot", "racket"), "person", None),
        ({"name": "person"}, ARMS, "person", None),
    ],
)
def test_the_category_decides_and_a_doubt_is_told(tmp_path, category, joints, framing, flag):
    dataset = load(labels(tmp_path, joints, **category))
    assert dataset.framing == framing
    assert flag in framing_note(dataset) if flag else framing_note(dataset) is None


@pytest.mark.parametrize(("name", "framing"), [("monkey", "frame"), ("skeleton", "person")])
def test_new_names_for_the_joints_do_not_make_a_monkey_a_person(tmp_path, name, framing):
    skeleton = write(tmp_path / "skeleton.txt", f"joints: [{', '.join(ARMS)}]")
    assert load(labels(tmp_path, ("a", "b", "c"), name=name), skeleton=str(skeleton)).framing == framing


def test_a_yolo_class_decides_and_the_flag_overrules_it(tmp_path):
    config = f"kpt_shape: [3, 2]\nnames: [macaque]\nkpt_names: [{', '.join(ARMS)}]"
    yolo(tmp_path, "0 0.5 0.5 1 1" + " 0.5" * 6, config)
    assert (load(tmp_path).framing, load(tmp_path, framing="person").framing) == ("frame", "person")


def test_labels_without_categories_go_by_their_joints(tmp_path):
    table = TABLE.replace("snout", "left_shoulder").replace("left_ear", "left_wrist")
    dataset = load(deeplabcut(tmp_path, table, ""))
    assert dataset.framing == "person"
    assert "--framing=frame" in framing_note(dataset)
