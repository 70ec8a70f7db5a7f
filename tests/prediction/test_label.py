"""`dscnn label`, and the annotations that it writes."""

import functools
import itertools
import shutil
from pathlib import Path

import numpy as np
import pytest

from dscnn_tf import Pose
from dscnn_tf.errors import InputError
from dscnn_tf.labelling import doubt
from dscnn_tf.labelling.annotations import annotation, filled, write_labels
from dscnn_tf.media.images import read_image
from dscnn_tf.skeleton import COCO
from tests.full_disk import room
from tests.prediction.commands import BOX, Stopping, load, photos, save, walk
from tests.prediction.fakes import RED, SKELETON, Detector, Model, film, scene

POINTS = [40, 15, 2, 56, 60, 2, 24, 60, 2, 40, 105, 2]


@pytest.fixture
def label(run):
    return functools.partial(run, name="label")


def pose(scores, joints=((10, 10), (20, 20), (30, 30), (40, 40))):
    return Pose(np.array(joints, "f4"), np.array(scores, "f4"), np.array([-5, 0, 60, 50]), 0.5, SKELETON)


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("[!.]*.*")}


def test_photos_give_a_coco_file_that_says_what_it_is(label):
    photos("in/a.png")
    photos("in/nobody.png", people={})
    assert label("in", "--output=out/labels.json")[0] == 0
    content = load("out/labels.json")
    assert content["info"]["model_labelled"] is True
    assert content["info"]["description"].startswith("Model-labelled")
    assert content["images"] == [
        {"id": number, "file_name": f"labels_images/{name}.png", "width": 200, "height": 120}
        for number, name in enumerate(["a", "nobody"], 1)
    ]
    assert content["categories"][0]["skeleton"] == [[1, 4], [2, 3]]
    assert content["annotations"] == [
        {"id": 1, "image_id": 1, "category_id": 1, "iscrowd": 0, "segmentation": []}
        | {"keypoints": POINTS, "num_keypoints": 4, "bbox": [20, 10, 40, 100], "area": 4000}
        | {"score": 0.796, "keypoint_scores": [0.8] * 4, "unknown_keypoints": []}
    ]
    assert files("out/labels_images") == files("in")
    assert "pass --overwrite" in label("in", "--output=out/labels.json")[2]


@pytest.mark.parametrize(
    "output", ["labels.json", "set/labels.json", "set/annotations/person_keypoints_a.json"]
)
def test_the_label_reader_finds_the_photos_and_the_frames(label, output):
    from dscnn_tf.labels.load import LabelOptions, load_labels

    photos("x/a.png", "y/a.png")
    walk("x/clip.mp4", 7)
    assert label("x", "y", f"--output={output}", "--every=3", "--detections=" + tight())[0] == 0
    (dataset,) = load_labels([Path(output)], LabelOptions())
    people = {person.image.resolve(): person for person in dataset.people}
    assert dataset.skeleton.joints == SKELETON.joints
    assert len(people) == 5
    assert dataset.people[-1].joints.tolist() == np.reshape(POINTS, (4, 3))[:, :2].tolist()
    (last,) = (path for path in people if path.name == "frame000006.jpg")
    assert np.flatnonzero(read_image(last)[60, :, 0] > 200)[0] == pytest.approx(32, abs=1)
    assert people[last].joints[0].tolist() == pytest.approx([52, 15], abs=1.5)
    assert [image.get("time") for image in load(output)["images"]] == [None, 0, 0.3, 0.6, None]


def tight():
    return save("d.json", {"x/a.png": [BOX], "y/a.png": [BOX], "clip.mp4": [[10, 10, 80, 110]]})


@pytest.mark.parametrize(
    ("flags", "name"),
    [
        (["--output=labels.json"], "in/a.png"),
        (["--output=out/labels.json", "--nocopy_photos"], "../in/a.png"),
    ],
)
def test_photos_may_stay_where_they_are(label, flags, name):
    photos("in/a.png")
    label("in", *flags)
    assert load(flags[0].partition("=")[2])["images"][0]["file_name"] == name
    assert not list(Path().rglob("labels_images"))


def test_given_detections_take_the_detectors_place(label):
    photos("x/a.png")
    label("x", "--output=a.json", f"--detections={tight()}", detector=(unused := Detector()))
    assert (load("a.json")["annotations"][0]["keypoints"], unused.calls) == (POINTS, 0)


def test_without_a_detector_the_box_is_around_the_joints(label):
    photos("a.png")
    label("a.png", "--output=a.json", model=Model("frame"))
    assert load("a.json")["annotations"][0]["bbox"] == [19.5, 10.5, 41, 99]


def test_a_joint_is_labelled_or_out_of_view_or_unknown():
    entry = annotation(pose([0.9, 0.2, 0.05, 0.9], [(10, 10), (20, 20), (30, 30), (40, 140)]), 50, 100)
    assert entry["keypoints"] == [10, 10, 2] + [0] * 9
    assert (entry["num_keypoints"], entry["unknown_keypoints"], entry["bbox"]) == (1, [1], [0, 0, 50, 50])
    assert annotation(pose([0.01] * 4), 50, 100)["unknown_keypoints"] == [0, 1, 2, 3]


def test_filling_keeps_every_label_that_there_was():
    known = {"image_id": 9, "keypoints": [7, 8, 1, 0, 0, 0], "bbox": [1, 2, 3, 4]}
    entry = filled(known, ["foot", "L_hand"], pose([0.9, 0.9, 0.2, 0.9]), 50, 100)
    assert entry["keypoints"] == [10, 10, 2, 0, 0, 0, 0, 0, 0, 7, 8, 1]
    assert (entry["unknown_keypoints"], entry["keypoint_scores"]) == ([2], [0.9, 1, 0.2, 1])
    assert (entry["image_id"], entry["bbox"], entry["num_keypoints"]) == (9, [1, 2, 3, 4], 2)
    with pytest.raises(InputError, match="has no tail"):
        filled(known, ["foot", "tail"], pose([1] * 4), 50, 100)


class Unsure(Model):
    """Is less sure the further right the subject stands."""

    def poses(self, image, boxes):
        joints, scores = super().poses(image, boxes)
        return joints, scores - joints[:, :1, 0] / 500


def test_doubtful_frames_are_unsure_and_unlike_each_other(label):
    places = [0, 30, 60, 110, 110, 110, 150, 150, 150, 150, 10]
    film(Path("a.mp4"), [scene({RED: [x, 10, x + 40, 110]}) for x in places])
    assert label("a.mp4", "--output=a.json", "--doubtful=2", model=Unsure("frame"))[0] == 0
    images = load("a.json")["images"]
    assert [places[image["frame"]] for image in images] == [110, 150]
    assert sorted(map(str, Path("a_images").rglob("*.jpg"))) == [image["file_name"] for image in images]
    assert [entry["image_id"] for entry in load("a.json")["annotations"]] == [1, 2]
    label("a.mp4", "--output=b.json", "--doubtful=99")
    assert len(load("b.json")["images"]) == len(places)


def test_a_person_who_is_cut_off_is_not_doubtful_but_a_lost_tail_is():
    entry = annotation(pose([0.9, 0.9, 0.9, 0]), 50, 100)
    assert (doubt.doubt([entry], True), doubt.doubt([entry], False)) == pytest.approx((0.1, 0.325))
    assert doubt.doubt([], True) == 0


def test_the_pool_is_bounded_and_a_long_doubtful_stretch_does_not_fill_it(monkeypatch):
    monkeypatch.setattr(doubt, "_POOL", 16)
    held, varied = [], doubt._varied
    monkeypatch.setattr(doubt, "_varied", lambda pool, count: held.append(len(pool)) or varied(pool, count))
    frames = [(0.1, bytes([200] * 4)), (0.6, bytes([100] * 4)), *itertools.repeat((0.9, bytes(4)), 200)]
    assert doubt.most_doubtful(frames, 2) == {1, 2}
    assert max(held) == 16


@pytest.mark.parametrize("flags", [[], ["--doubtful=3"]])
@pytest.mark.parametrize("full", [False, True])
def test_a_stopped_run_resumes(label, flags, full):
    photos("in/a.png")
    walk("in/b.mp4", 9)
    shutil.copytree("in", "whole")
    label("whole", "--output=whole/a.json", *flags)
    with room(4000 if full else 10**9):
        status, _, _ = label("in", "--output=in/a.json", *flags, model=None if full else Stopping(5))
    assert status == (1 if full else 130)
    assert [path.name for path in Path("in").glob("a.json*")] == ["a.json.unfinished"]
    assert label("in", "--output=in/a.json", *flags, model=(rest := Model()))[0] == 0
    assert files("in") == files("whole")
    assert len(rest.patches) < 9


def test_corrected_labels_are_never_replaced(label):
    photos("a.png")
    for _ in range(2):
        assert label("a.png", "--output=a.json", "--overwrite")[0] == 0
    corrected = load("a.json") | {"annotations": []}
    status, _, errors = label("a.png", f"--output={save('a.json', corrected)}", "--overwrite")
    assert (status, load("a.json")) == (2, corrected)
    assert "has changed since" in errors


def test_a_users_frame_is_never_replaced(label):
    walk("a.mp4", 2)
    photos(mine := "a_images/a/frame000001.jpg")
    before = Path(mine).read_bytes()
    assert label("a.mp4", "--output=a.json", "--overwrite")[0] == 2
    assert Path(mine).read_bytes() == before


@pytest.mark.parametrize("framing", ["person", "frame"])
def test_labels_with_a_persons_joints_keep_their_models_framing(tmp_path, framing):
    from dscnn_tf.labels.load import load_labels

    photos(tmp_path / "a.png")
    image = {"id": 1, "file_name": "a.png"}
    write_labels(
        tmp_path / "a.json", COCO, [image], [{"image_id": 1, "keypoints": [9, 9, 2] * 17}], "", framing
    )
    assert load_labels([tmp_path / "a.json"])[0].framing == framing
