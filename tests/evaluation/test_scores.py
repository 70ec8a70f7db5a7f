import contextlib
import io
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from dscnn_tf import skeleton
from dscnn_tf.errors import InputError
from dscnn_tf.evaluation import anatomy
from dscnn_tf.evaluation.prediction_files import read_predictions
from dscnn_tf.evaluation.predictions import Instance, Predictions
from dscnn_tf.evaluation.scores import score, score_poses
from dscnn_tf.evaluation.subset import select
from dscnn_tf.labels.dataset import Dataset, Person
from dscnn_tf.labels.flic import FLIC
from dscnn_tf.names import COCO_JOINTS, LIMB_JOINTS
from dscnn_tf.skeleton import BODY, LSP, Skeleton, skeleton_from_names
from tests.labels.builders import annotation, coco, load, write


def dataset_of(truth, joint_set=LSP, boxes=None):
    people = [
        Person(
            Path(f"{n}.jpg"), joints, np.zeros(len(joint_set), bool), "test", box=boxes and np.array(boxes[n])
        )
        for n, joints in enumerate(truth)
    ]
    return Dataset(Path("labels"), "coco", joint_set, "person", people)


def poses(count, joints=14, seed=0):
    return np.random.default_rng(seed).uniform(0, 200, (count, joints, 2))


def test_one_wrong_wrist():
    truth = poses(1)
    predicted = truth.copy()
    predicted[0, LSP.joints.index("left_wrist")] += 3000, 4000
    scores = score_poses(predicted, dataset_of(truth))
    assert [scores[key] for key in ("pck", "pck_limb_joints", "pcp", "pcp_loose")] == pytest.approx(
        [1300 / 14, 1100 / 12, 90, 90]
    )
    assert (scores["median_error_px"], scores["mean_error_px"]) == pytest.approx((0, 5000 / 14))
    assert (scores["parts"]["wrist"]["pck"], scores["joints"]["left_wrist"]["pck"]) == (50, 0)
    assert (scores["limb_kinds"]["lower_arm"]["pcp"], scores["limbs"]["left_lower_arm"]["pcp"]) == (50, 0)


def test_nothing_predicted_is_zero_and_still_json():
    scores = score_poses(np.full((2, 14, 2), np.nan), dataset_of(poses(2)))
    assert json.loads(json.dumps(scores, allow_nan=False)) == scores
    assert [scores[key] for key in ("pck", "auc", "pcp", "pcp_loose")] == [0] * 4
    assert (scores["median_error_px"], scores["misses"]["absent"]) == (None, 100)


@given(st.permutations(range(14)), st.integers(0, 999))
def test_the_order_of_a_methods_joints_does_not_matter(order, seed):
    truth = poses(3, seed=seed)
    predicted, dataset = truth + poses(3, seed=seed + 1) / 10, dataset_of(truth)
    names = [LSP.joints[joint] for joint in order]
    assert score_poses(predicted[:, order], dataset, names=names) == score_poses(predicted, dataset)


def test_a_wrong_shape_is_refused():
    with pytest.raises(InputError, match=r"needs \(2, 14, 2\)"):
        score_poses(poses(1), dataset_of(poses(2)))


def test_the_everyday_figure_counts_large_people_with_four_limb_joints():
    truth = poses(4, 12)
    truth[1, 4:] = truth[2, 3:] = np.nan
    predicted = truth.copy()
    predicted[0, :3, 0] += 21
    predicted[0, 3:, 0] += 19
    predicted[2:] += 500
    boxes = [[0, 0, 50, 200], [0, 0, 100, 20], [0, 0, 200, 200], [0, 0, 99, 99]]
    scores = score_poses(predicted, dataset_of(truth, skeleton_from_names(LIMB_JOINTS), boxes))
    assert scores["pck_everyday"] == pytest.approx(1300 / 16)
    assert [scores["everyday"][key] for key in ("subjects", "pck_with_ankle", "pck_without_ankle")] == [
        2,
        75,
        100,
    ]


def test_one_stray_joint_does_not_decide_the_match():
    subset = select(dataset_of(poses(2)))
    own, neighbour = subset.truth[0].copy(), subset.truth[0] + 40
    own[0] = 1e6
    found = {Path("0.jpg"): [Instance(neighbour, np.ones(14), 1), Instance(own, np.ones(14), 0.1)]}
    matches = Predictions.matched("poses", subset, np.ones(14, bool), found).joints
    np.testing.assert_array_equal(matches[0], own)
    assert np.isnan(matches[1]).all()


def test_joints_out_of_view_and_invented_legs_worked_out_on_paper(tmp_path):
    def person(number, legs, side=100):
        """Thirteen visible joints, and these flags for the knees and ankles."""
        points = np.column_stack([np.linspace([0, 0], [40, 80], 17), [2] * 13 + legs]).ravel().tolist()
        return annotation(id=number, image_id=number, keypoints=points, bbox=[0, 0, 40, side])

    def pose(number, legs, shift=0):
        points = np.column_stack([np.linspace([0, 0], [40, 80], 17) + shift, [0.9] * 13 + legs])
        return {"image_id": number, "keypoints": points.ravel().tolist(), "score": 1}

    none = [0] * 4
    cases = [
        (person(0, none), pose(0, [0.3, 0.9, 0, 0])),  # Invented.
        (person(1, none), pose(1, [0.29] * 4)),
        (person(2, none), pose(2, [0.9] * 4, shift=300)),  # A neighbour's pose.
        (person(3, none), pose(3, none)),
        (person(4, none, side=99), pose(4, [0.9] * 4)),  # Too small for the figure on legs.
        (person(5, [2, 2, 1, 0]), pose(5, [0.3, 0.1, 0.9, 0.9])),  # The hidden ankle counts neither way.
    ]
    people, results = zip(*cases, strict=True)
    images = [{"id": number, "file_name": f"{number}.jpg"} for number in range(6)]
    subset = select(load(coco(tmp_path / "labels.json", people, COCO_JOINTS, images=images)), "all")
    file = write(tmp_path / "results.json", json.dumps(results))
    figures = score(read_predictions(file, subset, "results"), subset)["visibility"]
    assert figures["legs"] == {
        "invented": 25,
        "visible_reported": 50,
        "subjects_without_legs": 4,
        "visible_joints": 2,
    }
    assert (figures["out_of_view_joints"], figures["visible_joints"]) == (21, 80)
    assert figures["out_of_view_reported"] == pytest.approx(100 * 7 / 21)
    assert figures["visible_reported"] == pytest.approx(100 * 66 / 80)
    assert figures["parts"]["knee"]["out_of_view_reported"] == 40


def test_labels_that_do_not_say_what_is_out_of_view_give_no_such_figure():
    subset = select(dataset_of(poses(1)))
    found = [Instance(subset.truth[0], np.ones(14), 1)]
    assert score(Predictions.paired("poses", subset, np.ones(14, bool), found), subset)["visibility"] is None


@pytest.mark.parametrize(
    ("model", "labels", "shared"), [(BODY, skeleton.COCO, 17), (BODY, LSP, 14), (LSP, skeleton.COCO, 12)]
)
def test_a_model_is_scored_on_the_joints_that_it_shares_with_the_labels(model, labels, shared):
    places = dict(zip(BODY.joints, poses(1, 19)[0], strict=True))
    predicted, truth = (np.array([[places[name] for name in own.joints]]) for own in (model, labels))
    left, right = (model.joints.index(f"{side}_wrist") for side in ("left", "right"))
    predicted[0, left] = predicted[0, right]
    scores = score_poses(predicted, dataset_of(truth, labels), names=model.joints)
    assert scores["labelled_joints"] == shared
    assert (scores["pck"], scores["misses"]["swapped"]) == pytest.approx((100 - 100 / shared, 100 / shared))


def test_sticks_are_table_1s_for_people_and_limbs_for_others():
    assert len(anatomy.sticks(LSP)) == 10
    assert {stick.kind for stick in anatomy.sticks(FLIC)} == {"upper_arm", "lower_arm", "torso"}
    assert [stick.name for stick in anatomy.sticks(Skeleton(("snout", "tail"), ((0, 1),)))] == ["snout-tail"]


def assert_oks_is_pycocotools(labels, folder):
    """Scores are coarse, so that the order of ties counts too."""
    rng, content = np.random.default_rng(0), json.loads(labels.read_text())
    results = []
    for entry in content["annotations"] * 2:
        x, y, width, height = entry["bbox"]
        points = np.reshape(entry["keypoints"], (17, 3)).astype(float)
        points[points[:, 2] == 0, :2] = x + width / 2, y + height / 2
        points[:, :2] += rng.normal(0, rng.uniform(0.01, 0.06) * height, (17, 2))
        results.append(
            {
                "image_id": entry["image_id"],
                "category_id": 1,
                "keypoints": points.ravel().tolist(),
                "score": round(rng.random(), 1),
            }
        )
    file, subset = write(folder / "results.json", json.dumps(results)), select(load(labels), "all")
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(labels)
        truth.dataset.setdefault("info", {})
        reference = COCOeval(truth, truth.loadRes(str(file)), "keypoints")
        reference.evaluate(), reference.accumulate(), reference.summarize()
    ours = score(read_predictions(file, subset, "results"), subset)["oks"]
    assert 5 < ours["ap"] < 95
    assert list(ours.values()) == pytest.approx(100 * reference.stats)


def test_oks_matches_pycocotools_on_its_own_files(tmp_path):
    entries = []
    for number, joints in enumerate(poses(16, 17)):
        side, count = (200, 17) if number % 2 else (80, 17 * (number > 3))
        points = np.column_stack([joints * side / 200, np.arange(17) < count]).ravel().tolist()
        shape = {"bbox": [0, 0, side, side], "area": side**2 / 2, "iscrowd": int(number == 0)}
        entries.append(
            annotation(id=number + 1, image_id=number // 3, keypoints=points, num_keypoints=count, **shape)
        )
    images = [{"id": number, "file_name": f"{number}.jpg"} for number in range(7)]
    assert_oks_is_pycocotools(
        coco(tmp_path / "labels.json", entries[::-1], COCO_JOINTS, images=images), tmp_path
    )


def test_oks_matches_pycocotools_on_real_labels(data, tmp_path):
    assert_oks_is_pycocotools(data / "coco/annotations/person_keypoints_train2017.json", tmp_path)
