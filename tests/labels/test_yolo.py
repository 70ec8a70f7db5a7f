import numpy as np
import pillow_heif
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
    assert (flagged.absent.tolist(), plain.absent.tolist()) == ([True, False, False], [True, False, True])


def test_a_point_that_ultralytics_zeroed_for_its_low_confidence_is_no_label(tmp_path):
    (person,) = load(yolo(tmp_path, f"{BOX} 0.1 0.4 0.98 0 0 0.02 0.505 0.12 0.6")).people
    np.testing.assert_allclose(person.joints, [JOINTS[0], [np.nan] * 2, JOINTS[2]])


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
        (ROW, "kpt_shape: [3, 3]\nflip_idx: [[0, 2], [0, 1]]", "data.yaml: `flip_idx` must swap pairs"),
        (ROW, "kpt_shape: [3, 3]\nflip_idx: [[0, 3]]", "data.yaml: `flip_idx` must swap pairs"),
        (ROW, "kpt_shape: [3, 3]\nflip_idx: [a, b, c]", "data.yaml: `flip_idx` must swap pairs"),
        (ROW, "kpt_shape: [3, 3]\nflip_idx: 2", "data.yaml: `flip_idx` must swap pairs"),
        (ROW, "kpt_shape: 3", "`kpt_shape` is [points, 2] or [points, 3]"),
        (f"1{ROW[1:]}", "kpt_shape: [3, 3]\nnames: [mouse]", "a.txt: line 1 has class 1"),
        (ROW, "kpt_shape: [3, 3", "data.yaml: not valid YAML"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, row, config, cause):
    assert cause in refusal(yolo(tmp_path, row, config))


def fill(root, *folders):
    """A labelled photo in each folder, whose labels are where Ultralytics looks."""
    for folder in folders:
        write(root / folder.replace("images", "labels") / "a.txt", ROW)
    return [photo(root / folder / "a.jpg") for folder in folders]


def described(root, entries):
    return write(root / "data.yaml", f"kpt_shape: [3, 3]\n{entries}\n")


def splits(path):
    return [(person.split, person.image) for person in load(path).people]


@pytest.mark.parametrize("key", ["val", "validation", "valid", "Val"])
def test_each_spelling_of_the_validation_key(tmp_path, key):
    train, val = fill(tmp_path, "train/images", "held/images")
    described(tmp_path, f"train: ./train/images/\n{key}: ./held/images/\ntest_size: 0.2")
    assert splits(tmp_path) == [("train", train), ("validation", val)]


def test_cvats_subsets(tmp_path):
    names = {"train": "train", "Validation": "validation", "Test": "test", "train_2": "train"}
    photos = fill(tmp_path, *(f"images/{name}" for name in (*names, "extra")))
    for name in (*names, "extra"):
        write(tmp_path / f"{name}.txt", f"data/images/{name}/a.jpg\n")
    entries = "path: .\n" + "".join(f"{name}: {name}.txt\n" for name in names)
    assert splits(described(tmp_path, entries)) == list(zip(names.values(), photos, strict=False))
    assert "which split `extra` is" in refusal(described(tmp_path, f"{entries}extra: extra.txt"))
    assert splits(described(tmp_path, "extra: extra.txt")) == [("train", photos[-1])]


def test_cvats_list_does_not_lead_to_another_export_in_the_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    other, own = fill(tmp_path, "data/images/train", "new/images/train")
    write(tmp_path / "new/train.txt", "data/images/train/a.jpg")
    assert splits(described(tmp_path / "new", "path: .\ntrain: train.txt")) == [("train", own)]
    own.unlink()
    assert splits(tmp_path / "new") == [("train", other)]


@pytest.mark.parametrize("start", ["..", "mice-1", "/content/mice-1"])
def test_roboflows_entries_as_its_site_and_its_library_write_them(tmp_path, start):
    photos = fill(tmp_path / "mice-1", "train/images", "valid/images", "test/images")
    write(tmp_path / "train/script.py", "")
    entries = f"train: {start}/train/images\nval: {start}/valid/images\ntest: ../test/images"
    assert [image for _, image in splits(described(tmp_path / "mice-1", entries))] == photos


@pytest.mark.parametrize("inside", ["images", "images/day1", "day1/images", "."])
def test_an_entry_is_searched_at_any_depth(tmp_path, inside):
    train, val = fill(tmp_path, f"train/{inside}", f"val/{inside}")
    assert splits(described(tmp_path, "train: train\nval: val")) == [("train", train), ("validation", val)]


def test_a_data_set_may_lie_in_a_folder_named_images(tmp_path):
    (image,) = fill(tmp_path / "images/mice", "train/images")
    assert splits(described(tmp_path / "images/mice", "train: train")) == [("train", image)]


def test_a_list_may_lead_to_another_data_set(tmp_path):
    photos = fill(tmp_path, "A/images/train", "B/images/train")
    both = "[images/train, ../B/images/train]"
    for entries in (f"train: {both}", f"train: {both}\nval: {both}"):
        assert splits(described(tmp_path / "A", entries)) == [("train", image) for image in photos]


@pytest.mark.parametrize("path", ["{}/far", "../far", "far"])
def test_path_wins_over_photos_beside_the_description(tmp_path, path):
    _, far = fill(tmp_path, "near/images/train", "far/images/train")
    described(tmp_path / "near", f"path: {path.format(tmp_path)}\ntrain: images/train")
    assert splits(tmp_path / "near") == [("train", far)]


@pytest.mark.parametrize("path", ["mice", "../datasets/mice", "/nowhere/mice", "D:\\data\\Mice\\"])
def test_a_data_set_that_has_moved_with_its_description(tmp_path, path):
    (image,) = fill(tmp_path, "mice/images/train")
    assert splits(described(tmp_path / "mice", f"path: {path}\ntrain: images/train")) == [("train", image)]


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ("train: ../train/images\nval: ../valid/images\ntest: ../test/images", "names `../valid/images`"),
        ("train: [train/images, ../B/train/images]", "names `../B/train/images`"),
        ("train: train/images\nval: /nowhere/B/val/images", "`/nowhere/B/val/images` fits only"),
        ("train: train.txt", "names `train.txt`"),
        ("train: train/images\ntest: [val/images, more/images]", "names `more/images`"),
        ("path: /nowhere/other\ntrain: train/images", "its `path`, /nowhere/other, is not there"),
        ("train: train/images\nval: bare/images", "bare/labels: no such folder"),
        ("train: [train/images, bare/images]", "bare/labels: no such folder"),
        ("train: train/images\nval: unmatched/images", "none of its photos has a label file"),
        ("train: train/images\nval: empty", "empty: holds no photos"),
        ("train: list.txt", "b.jpg, but there is no such photo"),
    ],
)
def test_what_is_missing_is_refused_by_name(tmp_path, entries, cause):
    root = tmp_path / "mice"
    fill(root, "train/images", "val/images")
    photo(root / "bare/images/a.jpg")
    photo(root / "unmatched/images/a.jpg")
    (root / "unmatched/labels").mkdir()
    (root / "empty").mkdir()
    write(root / "list.txt", "./train/images/a.jpg\n./train/images/b.jpg")
    assert cause in refusal(described(root, entries))


def test_a_test_split_may_be_missing_or_unlabelled_but_not_misnamed(tmp_path):
    fill(tmp_path, "train/images")
    described(tmp_path, "train: train/images\ntest: test/images")
    assert load(tmp_path).skipped == {"test entry `test/images`, which is not there": 1}
    photo(tmp_path / "testing/images/a.jpg")
    assert "names `test/images`" in refusal(tmp_path)
    (tmp_path / "testing").rename(tmp_path / "test")
    dataset = load(tmp_path)
    assert (dataset.skipped, dataset.ignored) == ({"test photo without labels": 1}, [])


def test_an_entry_that_is_a_link(tmp_path):
    fill(tmp_path, "store/images/train")
    (tmp_path / "train").symlink_to(tmp_path / "store/images/train")
    assert splits(described(tmp_path, "train: train")) == [("train", tmp_path / "train/a.jpg")]


@pytest.mark.parametrize("pairs", ["[[0, 2]]", "[[2, 0], [0, 2], [1, 1]]"])
def test_flip_idx_as_pairs(tmp_path, pairs):
    assert load(yolo(tmp_path, ROW, f"kpt_shape: [3, 3]\nflip_idx: {pairs}")).skeleton.flip_pairs == ((0, 2),)


def test_a_heic_photo(tmp_path):
    (yolo(tmp_path, ROW) / "images/train/a.jpg").unlink()
    pillow_heif.from_bytes("RGB", (100, 50), bytes(15000)).save(tmp_path / "images/train/a.HEIC")
    np.testing.assert_allclose(load(tmp_path).people[0].joints, JOINTS)


def test_a_repeated_row_counts_once(tmp_path):
    dataset = load(yolo(tmp_path, f"{ROW}\n{ROW}"))
    assert (len(dataset.people), dataset.skipped) == (1, {"repeated row": 1})


def test_a_missing_photo(tmp_path):
    (yolo(tmp_path, ROW) / "images/train/a.jpg").unlink()
    assert all(part in refusal(tmp_path) for part in ("a.jpg: no such photo", "labels/train/a.txt"))


@pytest.mark.parametrize("name", ["yolov8_pose", "yolov8_pose_two_values_per_point"])
def test_real_exports(data, name):
    (person,) = load(data / "exports" / name).people
    np.testing.assert_allclose(person.joints, [[1.5, 2], [4.5, 4], [7.5, 6]])


@pytest.mark.parametrize("points", ["", " 0" * 9])
def test_a_class_without_keypoints_is_not_the_subject(tmp_path, points):
    rows = f"{ROW}\n1 0.8 0.5 0.1 0.1{points}"
    dataset = load(yolo(tmp_path, rows, "kpt_shape: [3, 3]\nnames: [mouse, feeder]"))
    assert (len(dataset.people), dataset.ignored, dataset.categories) == (1, [], ("mouse",))
