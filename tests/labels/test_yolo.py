import numpy as np
import pytest

from dscnn_tf.names import COCO_JOINTS
from tests.labels.builders import JOINTS, load, photo, refusal, write, yolo

BOX = "0 0.3 0.5 0.5 0.8"
ROW = f"{BOX} 0.1 0.4 2 0.3 0.8 2 0.505 0.12 2"


@pytest.mark.parametrize(
    ("row", "values"),
    [
        (ROW, 3),
        (f"{BOX} 0.1 0.4 0.3 0.8 0.505 0.12", 2),
        (f"\ufeff{ROW} \r\n\r\n", 3),
        (ROW.replace(".", ",").replace(" ", "\t"), 3),
    ],
)
def test_two_or_three_values_for_each_point(tmp_path, row, values):
    (person,) = load(yolo(tmp_path, row, f"kpt_shape: [3, {values}]")).people
    np.testing.assert_allclose(person.joints, JOINTS)
    np.testing.assert_allclose(person.box, [5, 5, 55, 45])


def test_unlabelled_and_occluded_points(tmp_path):
    (flagged,) = load(yolo(tmp_path / "3", f"{BOX} 0.1 0.4 0 0.3 0.8 1 0.5 0.1 2")).people
    (plain,) = load(yolo(tmp_path / "2", f"{BOX} 0 0 0.3 0.8 -1 -1", "kpt_shape: [3, 2]")).people
    assert np.isnan(flagged.joints[:, 0]).tolist() == [True, False, False]
    assert flagged.occluded.tolist() == [False, True, False]
    assert np.isnan(plain.joints[:, 0]).tolist() == [True, False, True]


def test_names_and_mirror_pairs(tmp_path):
    skeleton = load(
        yolo(tmp_path, ROW, "kpt_shape: [3, 3]\nflip_idx: [2, 1, 0]\nkpt_names: {0: [a, b, c]}")
    ).skeleton
    assert (skeleton.joints, skeleton.flip_pairs) == (("a", "b", "c"), ((0, 2),))
    assert load(yolo(tmp_path, ROW)).skeleton.flip_pairs == ()


def test_seventeen_points_of_a_person_are_cocos(tmp_path):
    dataset = load(yolo(tmp_path, BOX + " 0.5 0.5 2" * 17, "kpt_shape: [17, 3]\nnames: {0: person}"))
    assert (dataset.skeleton.joints, dataset.framing) == (COCO_JOINTS, "person")


@pytest.mark.parametrize("form", ["../{}/images", "C:\\data\\mice\\{}\\images", "{}.txt"])
def test_splits_as_roboflow_windows_and_cvat_name_them(tmp_path, form):
    expected = {}
    for name, split in {"train": "train", "valid": "validation"}.items():
        expected[split] = photo(tmp_path / name / "images/a.PNG")
        write(tmp_path / name / "labels/a.txt", ROW)
        write(tmp_path / f"{name}.txt", f"data/{name}/images/a.PNG\r\n")
    write(
        tmp_path / "data.yaml",
        f"kpt_shape: [3, 3]\ntrain: {form.format('train')}\nval: {form.format('valid')}",
    )
    assert {person.split: person.image for person in load(tmp_path).people} == expected


def test_a_validation_entry_that_repeats_the_training_photos_holds_nothing_out(tmp_path):
    dataset = load(yolo(tmp_path, ROW, "kpt_shape: [3, 3]\nval: images/train"))
    assert [person.split for person in dataset.people] == ["train"]


def test_a_photo_without_labels_shows_nobody(tmp_path):
    empty = photo(yolo(tmp_path, ROW) / "images/train/b.jpg")
    dataset = load(tmp_path)
    assert ([person.image for person in dataset.ignored], dataset.skipped) == ([empty], {})


@pytest.mark.parametrize(
    ("row", "config", "cause"),
    [
        (BOX, "kpt_shape: [3, 3]", "data.yaml: its labels have boxes only"),
        (BOX, "names: [mouse]", "data.yaml: has no `kpt_shape`"),
        ("", "kpt_shape: [3, 3]", "data.yaml: has no annotations"),
        (ROW, "kpt_shape: [4, 3]", "a.txt: line 1 has 14 values"),
        (ROW.replace("0.505", "50.5"), "kpt_shape: [3, 3]", "a.txt: line 1 has coordinates in pixels"),
        (ROW, "kpt_shape: [3, 3]\nflip_idx: [1, 2, 0]", "data.yaml: `flip_idx` must swap pairs"),
        (ROW, "kpt_shape: [3, 3", "data.yaml: not valid YAML"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, row, config, cause):
    assert cause in refusal(yolo(tmp_path, row, config))


def test_a_missing_photo(tmp_path):
    (yolo(tmp_path, ROW) / "images/train/a.jpg").unlink()
    assert "a.jpg: no such photo" in refusal(tmp_path)


@pytest.mark.parametrize("name", ["yolov8_pose", "yolov8_pose_two_values_per_point"])
def test_real_exports(data, name):
    (person,) = load(data / "exports" / name).people
    np.testing.assert_allclose(person.joints, [[1.5, 2], [4.5, 4], [7.5, 6]])
