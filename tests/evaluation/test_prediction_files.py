import json

import numpy as np
import pytest
import scipy.io

from dscnn_tf.errors import InputError
from dscnn_tf.evaluation.prediction_files import read_predictions
from dscnn_tf.evaluation.subset import select
from dscnn_tf.prediction.files.deeplabcut import save_table
from dscnn_tf.prediction.files.formats import CocoResults, Csv, JsonLines
from dscnn_tf.prediction.files.image_ids import ImageIds
from dscnn_tf.prediction.pose import Pose
from dscnn_tf.prediction.results import Result
from dscnn_tf.skeleton import BODY, COCO, LSP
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


def save(path, records, skeleton):
    """Writes results in the format of `dscnn predict` that the file's name stands for."""
    if path.suffix == ".slp":
        pytest.importorskip("sleap_io")
        from dscnn_tf.prediction.files.sleap import save_project

        return save_project(path, lambda: iter(records), skeleton)
    if path.stem == "deeplabcut":
        return save_table(path, lambda: iter(records), skeleton.joints)
    form = {
        ".jsonl": JsonLines(),
        ".csv": Csv(skeleton.joints, ["left_knee"]),
        ".json": CocoResults(skeleton.joints, ImageIds({record["source"]: 0 for record in records})),
    }[path.suffix]
    return path.write_bytes(b"".join(map(form.encode, records)) + form.ending)


@pytest.mark.parametrize("bystander", [False, True])
@pytest.mark.parametrize("name", ["p.jsonl", "p.csv", "p.json", "p.slp", "deeplabcut.csv"])
def test_what_predict_writes_from_another_folder(tmp_path, dataset, name, bystander):
    records, scores = [], np.array([0.25, 0.5, 0.75])
    for row in (2, 1, 0):
        joints = [POSES[row] + 500] * (bystander and row == 1) + [POSES[row]]
        poses = [Pose(own, scores, np.array([0, 0, 9, 9]), 0.5, dataset.skeleton) for own in joints]
        records.append(Result(f"elsewhere/{PHOTOS[row]}", dataset.skeleton, poses, time=1.5).to_dict())
        for person in records[-1]["people"]:
            person["angles"] = {"left_knee": 90.5}
    save(tmp_path / name, records, dataset.skeleton)
    found = read_predictions(tmp_path / name, select(dataset, "all"), "other")
    np.testing.assert_array_equal(found.joints[:3], POSES[:3])
    assert np.isnan(found.joints[3]).all()
    poses = [pose for own in found.instances.values() for pose in own]
    assert [(pose.score, pose.scores.tolist()) for pose in poses] == [(0.5, scores.tolist())] * (
        3 + bystander
    )


@pytest.mark.parametrize("merged", ["snout;snout", "snout;"])
def test_deeplabcuts_table_with_a_cell_for_each_folder_and_a_column_of_notes(tmp_path, dataset, merged):
    text = f"bodyparts;;{merged};\ncoords;;x;y;note\ntwo;a.jpg;1,5;2;checked\n"
    assert read(write(tmp_path / "p.csv", text), dataset)[1, 0].tolist() == [1.5, 2]


def test_coco_results_as_pandas_writes_them(tmp_path, dataset):
    file = write(tmp_path / "p.json", '[{"image_id": 2.0, "keypoints": [1,2,1,3,4,1,5,6,1], "score": NaN}]')
    found = read_predictions(file, select(dataset, "all"), "other")
    assert (found.joints[2, 0].tolist(), found.instances[tmp_path / PHOTOS[2]][0].score) == ([1, 2], 0)


def test_an_unfinished_file_is_refused(tmp_path, dataset):
    write(tmp_path / "p.jsonl.unfinished", "")
    with pytest.raises(InputError, match=r"p\.jsonl: is unfinished"):
        read(write(tmp_path / "p.jsonl", line("b.jpg")), dataset)


def test_a_table_as_a_spreadsheet_saves_it(tmp_path, dataset):
    text = "\ufeffMy poses\r\nSource;Snout_X;Snout_Y;L_ear_x;L_ear_y\r\ntwo\\B.jpg;1,5;2;;\r\n;;;;\r\n"
    method = read_predictions(write(tmp_path / "p.csv", text), select(dataset, "all"), "other")
    assert (method.joints[2, 0].tolist(), method.scored.tolist()) == ([1.5, 2], [True, True, False])


def test_a_pose_for_a_namesake_in_another_folder_is_not_borrowed(tmp_path, dataset):
    found = read(write(tmp_path / "p.jsonl", line("two/a.jpg")), dataset)
    assert np.isfinite(found[:, 0, 0]).tolist() == [False, True, False, False]


@pytest.mark.parametrize("model", [LSP, COCO, BODY])
@pytest.mark.parametrize("labelled", [LSP, COCO])
def test_coco_results_of_people_are_known_by_their_count(tmp_path, model, labelled):
    labels = coco(
        tmp_path / "labels.json", [annotation(keypoints=[10, 20, 2] * len(labelled))], labelled.joints
    )
    results = [{"image_id": 1, "keypoints": np.repeat(np.arange(len(model)), 3).tolist(), "score": 1}]
    found = read(write(tmp_path / "p.json", json.dumps(results)), load(labels))
    assert found[0, labelled.joints.index("left_wrist"), 0] == model.joints.index("left_wrist")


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
        ("p.csv", "bodyparts,snout\ncoords,z\nb.jpg,1", "one x and one y column"),
        ("p.npy", "", "not a NumPy array"),
        ("p.txt", "", "not a predictions file"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, dataset, name, text, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read(write(tmp_path / name, text), dataset)


def test_an_image_id_means_a_photo_of_the_split_that_is_scored(tmp_path):
    for split in ("train", "valid"):
        coco(tmp_path / f"export/{split}/_annotations.coco.json")
    file = write(tmp_path / "p.json", '[{"image_id": 1, "keypoints": [1,2,1,3,4,1,5,6,1]}]')
    dataset = load(tmp_path / "export")
    found = read_predictions(file, select(dataset, "validation"), "other")
    assert list(found.instances) == [tmp_path / "export/valid/a.jpg"]
    with pytest.raises(InputError, match="two labelled photos have the id 1"):
        read(file, dataset)


def test_results_of_other_categories_and_photos_are_left_out_and_counted(tmp_path, dataset):
    def results(*keys):
        entries = [{"image_id": n, "category_id": kind, "keypoints": [5, 6, 1] * 3} for n, kind in keys]
        file = write(tmp_path / "p.json", json.dumps(entries))
        return read_predictions(file, select(dataset, "all"), "other")

    found = results((0, 1), (1, 2), (99, 1))
    assert (list(found.instances), found.unused) == ([tmp_path / PHOTOS[0]], 2)
    assert results((0, 0), (1, 0)).unused == 0
    with pytest.raises(InputError, match="none is a category of"):
        results((0, 2), (1, 3))


def test_joints_that_are_shares_of_the_photo_are_refused(tmp_path, dataset):
    np.save(tmp_path / "p.npy", POSES / 25)
    with pytest.raises(InputError, match=r"p\.npy: its joints are shares of the photo"):
        read(tmp_path / "p.npy", dataset)
