from collections import Counter

import numpy as np
import pytest
import scipy.io

from dscnn_tf.geometry import inside, labelled, to_patch_frame
from tests.labels.builders import load, refusal, write


def test_lsps_third_value_means_occluded(tmp_path):
    table = np.ones((3, 14, 1001))
    table[:, 0, 0] = 5, 6, 0
    scipy.io.savemat(tmp_path / "joints.mat", {"joints": table})
    first, *_, last = load(tmp_path).people
    assert (first.joints[:2].tolist(), first.occluded[:2].tolist()) == ([[5, 6], [1, 1]], [False, True])
    assert (first.split, last.split, last.image) == ("train", "test", tmp_path / "images/im1001.jpg")


def test_lsp_extendeds_third_value_means_labelled(tmp_path):
    table = np.ones((14, 3, 2))
    table[0, :, 0] = 5, 6, 0
    scipy.io.savemat(tmp_path / "joints.mat", {"joints": table})
    person = load(tmp_path).people[0]
    assert labelled(person.joints).tolist() == [False] + [True] * 13
    assert (person.image.name, person.occluded.any()) == ("im00001.jpg", False)


def test_flics_columns_splits_and_crop(tmp_path):
    coords = np.arange(58.0).reshape(2, 29)
    fields = [(name, object) for name in ("coords", "torsobox", "filepath", "istrain", "istest")]
    rows = [(coords, [10, 0, 30, 50], "a.jpg", train, test) for train, test in ((1, 0), (0, 1), (0, 0))]
    scipy.io.savemat(tmp_path / "examples.mat", {"examples": np.array(rows, fields)})
    dataset = load(tmp_path)
    assert [person.split for person in dataset.people] == ["train", "test"]
    assert dataset.people[0].joints[dataset.skeleton.joints.index("right_hip")].tolist() == [9, 38]
    assert dataset.people[0].patch.tolist() == [-40, -40, 80, 80]
    assert dataset.skipped == {"in neither split": 1}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("joints.mat", {"joints": np.ones((3, 13, 5))}, "joints.mat: `joints` has shape (3, 13, 5)"),
        ("joints.mat", {"other": 1}, "joints.mat: has no array of numbers named `joints`"),
        ("examples.mat", {"examples": 1}, "examples.mat: has no struct `examples`"),
    ],
)
def test_a_wrong_shape_names_the_file(tmp_path, name, content, cause):
    scipy.io.savemat(tmp_path / name, content)
    assert cause in refusal(tmp_path)


def test_what_is_no_label_file(tmp_path):
    assert "nowhere: no such file or folder" in refusal(tmp_path / "nowhere")
    assert "holds no labels" in refusal(tmp_path)
    assert "a.doc: not a label file" in refusal(write(tmp_path / "a.doc", ""))
    assert "joints.mat: not a MATLAB file" in refusal(write(tmp_path / "joints.mat", "<html>"))


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("lsp", {"train": 950, "validation": 50, "test": 1000}),
        ("lspet", {"train": 9500, "validation": 500}),
        ("flic", {"train": 3795, "validation": 192, "test": 1016}),
    ],
)
def test_real_splits(data, name, counts):
    assert Counter(person.split for person in load(data / name, validation=0.05).people) == counts


def test_real_flic_crops_hold_their_joints(data):
    people = load(data / "flic").people
    assert np.mean([inside(to_patch_frame(p.joints, p.patch[None])) for p in people]) > 0.98
    assert people[2].image.is_file()
    assert people[4432].image.is_file()
