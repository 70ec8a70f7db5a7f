import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dscnn_tf import InputError, Predictor
from dscnn_tf.media.images import write_image
from tests.prediction.fakes import BLUE, RED, Detector, Model, joints_of, scene

PEOPLE = {RED: [20, 10, 50, 110], BLUE: [140, 40, 160, 90]}


def test_each_detected_person_gets_a_pose_from_a_patch_with_a_margin():
    model = Model()
    poses = Predictor(model, Detector())(scene(PEOPLE))
    assert [pose.box.tolist() for pose in poses] == list(PEOPLE.values())
    assert [pose.score for pose in poses] == [0.99, 0.99]
    assert poses[1].joints == pytest.approx(joints_of(PEOPLE[BLUE]))
    corner = [15, 5, 15, 5]  # Of the pixels that the model is shown.
    assert model.patches[0][0] + corner == pytest.approx([-25, 0, 95, 120], abs=1e-4)


def test_a_neighbour_outside_a_detected_box_is_hidden_from_the_model():
    boxes = np.array([[70, 10, 100, 110]], np.float32)
    (pose,) = Predictor(Model()).detected(scene({BLUE: [110, 10, 140, 110]}), boxes, np.ones(1))
    assert pose.scores == pytest.approx(0.05)


@given(st.integers(-400, 400), st.integers(-400, 400))
def test_a_detected_box_anywhere_gives_joints_in_its_own_patch(x, y):
    box = np.array([x, y, x + 30, y + 100], np.float32)
    (pose,) = Predictor(Model()).detected(scene(), box[None], np.ones(1))
    assert pose.joints == pytest.approx(joints_of([x - 45, y - 10, x + 75, y + 110]), abs=1e-3)


def test_nobody_and_doubtful_people_give_an_empty_list():
    model = Model()
    assert Predictor(model, Detector())(scene()) == []
    assert Predictor(model, Detector(0.7))(scene(PEOPLE)) == []
    assert not model.patches
    assert len(Predictor(model, Detector(0.7), min_score=0.6)(scene(PEOPLE))) == 2


def test_without_a_detector_the_whole_image_is_one_person(tmp_path):
    write_image(tmp_path / "a.png", scene())
    (pose,) = Predictor(Model())(str(tmp_path / "a.png"))
    assert pose.box.tolist() == [0, 0, 200, 120]
    assert pose.score == pytest.approx(0.05)


def test_a_model_of_whole_frames_refines_its_patch_and_never_detects():
    model, detector = Model("frame", refinements=1), Detector()
    (pose,) = Predictor(model, detector)(scene({BLUE: PEOPLE[BLUE]}))
    assert detector.calls == 0
    assert np.concatenate(model.patches) == pytest.approx(np.array([[0, 0, 200, 120], [120, 35, 180, 95]]))
    assert pose.box.tolist() == [0, 0, 200, 120]


@given(st.lists(st.tuples(*[st.integers(-300, 300)] * 2, *[st.integers(1, 500)] * 2), max_size=5))
def test_given_boxes_are_used_as_they_are(corners_and_sizes):
    boxes = [[x, y, x + width, y + height] for x, y, width, height in corners_and_sizes]
    model, detector = Model(refinements=1), Detector()
    poses = Predictor(model, detector)(scene(PEOPLE), boxes)
    assert [pose.box.tolist() for pose in poses] == boxes
    assert [box.tolist() for patches in model.patches for box in patches] == boxes
    assert detector.calls == 0


@pytest.mark.parametrize(
    "boxes",
    [
        [0, 0, 5, 5],
        [[0, 0, 5]],
        [[5, 5, 5, 9]],
        [[9, 0, 5, 5]],
        [[0, 0, np.nan, 5]],
        [[0, 0, 1e40, 5]],
        "abc",
    ],
)
def test_bad_boxes_are_refused(boxes):
    with pytest.raises(InputError, match=r"boxes: .*\[x0, y0, x1, y1\]"):
        Predictor(Model())(scene(), boxes)


@pytest.mark.parametrize("image", [scene() / 255, scene()[..., 0], scene()[:0], None])
def test_pixels_of_another_kind_are_refused(image):
    with pytest.raises(InputError, match="RGB uint8"):
        Predictor(Model())(image)


@pytest.mark.parametrize("score", [0.1, 90, np.nan])
def test_a_score_that_the_detector_cannot_honour_is_refused(score):
    with pytest.raises(InputError, match="--min_score"):
        Predictor(Model(), Detector(), score)
