import contextlib
import json
from pathlib import Path

import numpy as np
import pytest
import scipy.io

from dscnn_tf.errors import InputError
from dscnn_tf.evaluation.prediction_files import read_predictions
from dscnn_tf.evaluation.subset import select
from dscnn_tf.names import COCO_JOINTS
from dscnn_tf.prediction.files.formats import CocoResults, Csv, JsonLines
from dscnn_tf.prediction.files.image_ids import ImageIds
from dscnn_tf.prediction.files.writers import GrowingWriter
from dscnn_tf.prediction.pose import Pose
from dscnn_tf.prediction.results import Result
from dscnn_tf.skeleton import LSP
from tests.labels.builders import NAMES, annotation, coco, frames, load, photo, write

PHOTOS = ["one/a.jpg", "two/a.jpg", "two/b.jpg", "two/c.jpg"]
POSES = np.arange(24).reshape(4, 3, 2) + 0.5


@pytest.fixture
def dataset(tmp_path):
    for name in PHOTOS:
        photo(tmp_path / name)
    return load(frames(tmp_path / "labels.json", PHOTOS))


def read(path, dataset, limit=0):
    return read_predictions(path, select(dataset, "all", limit), "other").joints


def line(source, joints=POSES[0]):
    return json.dumps(
        {"source": source, "people": [{"joints": dict(zip(NAMES, joints.tolist(), strict=True))}]}
    )


@pytest.mark.parametrize("axes", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
def test_matlab_arrays_in_each_published_layout(tmp_path, dataset, axes):
    scipy.io.savemat(tmp_path / "p.mat", {"any_name": POSES.transpose(axes), "note": "text"})
    np.testing.assert_array_equal(read(tmp_path / "p.mat", dataset), POSES)


def test_a_numpy_array_with_scores_and_a_limit(tmp_path, dataset):
    np.save(tmp_path / "p.npy", np.dstack([POSES, np.ones((4, 3))]))
    np.testing.assert_array_equal(read(tmp_path / "p.npy", dataset, limit=2), POSES[:2])


def test_an_array_of_the_wrong_or_an_ambiguous_shape(tmp_path, dataset):
    np.save(tmp_path / "p.npy", POSES[:3])
    with pytest.raises(InputError, match=r"p\.npy: holds 3 x 3 x 2, .* needs 4 people x 3 joints x 2"):
        read(tmp_path / "p.npy", dataset)
    scipy.io.savemat(tmp_path / "p.mat", {"pred": POSES[:2]})
    with pytest.raises(InputError, match="can be read in 2 ways"):
        read(tmp_path / "p.mat", load(frames(tmp_path / "two.json", PHOTOS[:2])))


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".json"])
def test_what_predict_writes_from_another_folder(tmp_path, dataset, suffix):
    path = tmp_path / f"poses{suffix}"
    joints, ids = dataset.skeleton.joints, ImageIds({f"elsewhere/{name}": 0 for name in PHOTOS})
    form = {".jsonl": JsonLines(), ".csv": Csv(joints), ".json": CocoResults(joints, ids)}[suffix]
    with contextlib.closing(GrowingWriter(path, form, False)) as writer:
        for name, joints in reversed(list(zip(PHOTOS[:3], POSES, strict=False))):
            pose = Pose(joints, np.ones(3), np.array([0, 0, 9, 9]), 0.5)
            writer.write(Result(str(Path("elsewhere", name)), dataset.skeleton, [pose]).to_json())
    found = read(path, dataset)
    np.testing.assert_array_equal(found[:3], POSES[:3])
    assert np.isnan(found[3]).all()


def test_a_table_as_a_spreadsheet_saves_it(tmp_path, dataset):
    text = "\ufeffMy poses\r\nSource;Snout_X;Snout_Y;L_ear_x;L_ear_y\r\ntwo\\B.jpg;1,5;2;;\r\n;;;;\r\n"
    method = read_predictions(write(tmp_path / "p.csv", text), select(dataset, "all"), "other")
    assert (method.joints[2, 0].tolist(), method.scored.tolist()) == ([1.5, 2], [True, True, False])


def test_a_pose_for_a_namesake_in_another_folder_is_not_borrowed(tmp_path, dataset):
    found = read(write(tmp_path / "p.jsonl", line("two/a.jpg")), dataset)
    assert np.isfinite(found[:, 0, 0]).tolist() == [False, True, False, False]


def test_the_shipped_models_coco_results_on_coco_labels(tmp_path):
    labels = coco(tmp_path / "labels.json", [annotation(keypoints=[1, 2, 2] * 17)], COCO_JOINTS)
    results = [{"image_id": 1, "keypoints": np.repeat(np.arange(14), 3).tolist(), "score": 1}]
    found = read(write(tmp_path / "p.json", json.dumps(results)), load(labels))
    assert found[0, COCO_JOINTS.index("left_wrist"), 0] == LSP.joints.index("left_wrist")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("p.jsonl", line("a.jpg"), "fits both"),
        ("p.jsonl", line("z.jpg"), "names no photo"),
        ("p.jsonl", "", "no results"),
        ("p.jsonl", line("b.jpg") + "\n" + line("c.jpg")[:30], "line 2: not a result"),
        ("p.jsonl", '{"source": "b.jpg", "people": [{"joints": {"tail": [1, 2]}}]}', "none of its joints"),
        ("p.json", '[{"image_id": 1, "keypoints": [1, 2, 2]}]', "result 1 has 1 keypoints"),
        ("p.json", '[{"image_id": 1, "bbox": [1, 2, 2, 2]}]', "lacks 'keypoints'"),
        ("p.json", "{}", "not COCO results"),
        ("p.csv", "source,score\nb.jpg,1", "no columns of joints"),
        ("p.npy", "", "not a NumPy array"),
        ("p.txt", "", "not a predictions file"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, dataset, name, text, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read(write(tmp_path / name, text), dataset)
