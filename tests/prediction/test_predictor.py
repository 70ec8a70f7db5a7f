import numpy as np
import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dscnn_tf import InputError, Predictor, draw
from dscnn_tf.media.drawing import LEFT
from dscnn_tf.media.images import write_image
from dscnn_tf.prediction.candidates import pose_nms
from dscnn_tf.skeleton import BODY, COCO, LSP
from tests.prediction.fakes import BLUE, RED, SKELETON, Detector, Model, candidate, joints_of, scene

PEOPLE = {RED: [20, 10, 50, 110], BLUE: [140, 40, 160, 90]}


@pytest.fixture(scope="module")
def shipped():
    return Predictor()


def test_each_detected_person_gets_a_pose_from_a_patch_with_a_margin():
    model = Model()
    poses = Predictor(model, Detector())(scene(PEOPLE))
    assert [pose.box.tolist() for pose in poses] == list(PEOPLE.values())
    assert [pose.score for pose in poses] == pytest.approx([0.99**0.5 * 0.8] * 2)
    assert poses[1].joints == pytest.approx(joints_of(PEOPLE[BLUE]))
    corner = [15, 5, 15, 5]  # Of the pixels that the model is shown.
    assert model.patches[0][0] + corner == pytest.approx([-25, 0, 95, 120], abs=1e-4)


@pytest.mark.parametrize(("least_area", "count"), [(1000, 2), (1001, 1), (3001, 0)])
def test_a_box_that_is_too_small_costs_no_pass_unless_it_is_given(least_area, count):
    model, detector = Model(), Detector()
    detector.least_area = least_area
    predictor = Predictor(model, detector)
    assert len(predictor(scene(PEOPLE))) == len(model.patches) == count
    assert len(next(predictor.stream([scene(PEOPLE)])).poses) == count
    assert len(predictor(scene(PEOPLE), detections=list(PEOPLE.values()))) == 2


@settings(max_examples=8)
@given(st.integers(-400, 400), st.integers(-400, 400))
def test_a_given_detection_anywhere_gives_joints_in_its_own_patch(shipped, x, y):
    (pose,) = shipped(scene(), detections=[[x, y, x + 30, y + 100]])
    assert np.abs(pose.joints - [x + 15, y + 50]).max() < 100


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


def test_a_model_of_whole_frames_refines_its_patch_and_gets_no_person_detector():
    model = Model("frame", refinements=1)
    (pose,) = Predictor(model, "auto")(scene({BLUE: PEOPLE[BLUE]}))
    assert np.concatenate(model.patches) == pytest.approx(np.array([[0, 0, 200, 120], [120, 35, 180, 95]]))
    assert pose.box.tolist() == [0, 0, 200, 120]


@given(st.lists(st.tuples(*[st.integers(-300, 300)] * 2, *[st.integers(1, 500)] * 2), max_size=5))
def test_given_boxes_are_used_as_they_are(corners_and_sizes):
    boxes = [[x, y, x + width + 3, y + height] for x, y, width, height in corners_and_sizes]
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


@pytest.mark.parametrize("image", [scene() / 255, scene().transpose(2, 0, 1), scene()[:0], None])
def test_pixels_of_another_kind_are_refused(image):
    with pytest.raises(InputError, match="RGB uint8"):
        Predictor(Model())(image)


@pytest.mark.parametrize("score", [0.1, 90, np.nan])
def test_a_score_that_the_detector_cannot_honour_is_refused(score):
    with pytest.raises(InputError, match="--min_score"):
        Predictor(Model(), Detector(), score)


def test_every_form_of_an_image_gives_the_same_pose(tmp_path):
    image, path = scene({RED: PEOPLE[RED]}), tmp_path / "a.png"
    write_image(path, image)
    seen = []
    predictor = Predictor(Model(), lambda pixels: seen.append(pixels) or [PEOPLE[RED]])
    with PIL.Image.open(path) as picture:
        found = [predictor(form) for form in (image, path, str(path), path.read_bytes(), picture)]
    found.append(predictor(image[..., ::-1], bgr=True))
    assert all((pixels == image).all() for pixels in seen)
    assert [pose["left_hand"] for (pose,) in found] == [pytest.approx((47, 60, 0.8))] * 6


def test_grey_pixels_are_taken_as_a_grey_photo():
    (pose,) = Predictor(Model())(scene({RED: PEOPLE[RED]})[..., RED])
    assert pose.joints == pytest.approx(joints_of(PEOPLE[RED]))


@pytest.mark.parametrize(
    ("detector", "confidence"),
    [
        (lambda image: list(PEOPLE.values()), 1),
        (lambda image: tuple(PEOPLE.values()), 1),
        (lambda image: [*PEOPLE.values(), [200, 0, 200, 50]], 1),
        (lambda image: np.array([[*box, 0.25] for box in PEOPLE.values()]), 0.25),
        (lambda image: (list(PEOPLE.values()), [0.25, 0.25]), 0.25),
        (lambda image, quick=False: (np.array(list(PEOPLE.values())), np.full(2, 0.25)), 0.25),
    ],
)
def test_any_callable_is_a_detector(detector, confidence):
    poses = Predictor(Model(), detector)(scene(PEOPLE))
    assert [pose.box.tolist() for pose in poses] == list(PEOPLE.values())
    assert [pose.score for pose in poses] == pytest.approx([0.8 * confidence**0.5] * 2)
    assert len(Predictor(Model(), detector, min_score=0.5)(scene(PEOPLE))) == (2 if confidence == 1 else 0)


@pytest.mark.parametrize("nobody", [[], (), ([], []), np.zeros((0, 4)), (np.zeros((0, 4)), np.zeros(0))])
def test_a_callable_may_find_nobody(nobody):
    assert Predictor(Model(), lambda image: nobody)(scene(PEOPLE)) == []


@pytest.mark.parametrize("found", [None, [[20, 10, 5, 100]], ([PEOPLE[RED]], [1, 1]), ([PEOPLE[RED]], [90])])
def test_a_callable_that_returns_something_else_is_named(found):
    with pytest.raises(InputError, match="the detector's result: "):
        Predictor(Model(), lambda image: found)(scene(PEOPLE))


def test_a_model_is_named_beside_ones_own_detector(person):
    (pose,) = Predictor("int8", lambda image, quick=False: (np.array([person.box]), np.ones(1)))(person.path)
    assert pose.to_dict() == Predictor.load("int8")(person.path, detections=[person.box])[0].to_dict()


def test_a_detectors_duplicates_and_empty_boxes_go_but_a_users_stay():
    boxes = [[*PEOPLE[BLUE], 0.5], [80, 0, 100, 30, 1], [19, 9, 51, 111, 0.8], [*PEOPLE[RED], 0.9]]
    detected = Predictor(Model(), lambda image: boxes)(scene(PEOPLE))
    assert [pose.box.tolist() for pose in detected] == list(PEOPLE.values())
    given = Predictor(Model(), Detector())(scene(PEOPLE), detections=boxes)
    assert [pose.box.tolist() for pose in given] == [box[:4] for box in boxes]


def test_half_of_a_person_scores_well_and_repeats_the_whole():
    joints, box = joints_of(PEOPLE[RED]), np.array(PEOPLE[RED])
    whole = candidate(joints, np.array([0.9, 0.9, 0.8, 0.8]), box)
    half = candidate(joints * [[1], [1], [0], [0]], np.array([0.9, 0.8, 0, 0]), box)
    scrap = candidate(joints + 40, np.array([0.9, 0, 0, 0]), box + 40)
    assert whole.score > half.score > 0.8 > 0.5 > scrap.score
    assert pose_nms([scrap, half, whole], SKELETON) == [2, 0]


class Numbered(Model):
    """Puts each joint at its own number."""

    def poses(self, image, boxes):
        numbers = np.arange(len(BODY), dtype=np.float32)
        return np.tile(numbers[:, None], (len(boxes), 1, 2)), np.tile(numbers / 20, (len(boxes), 1))


@pytest.mark.parametrize(("joints", "skeleton"), [("all", BODY), ("coco", COCO), ("lsp", LSP)])
def test_joints_are_chosen_by_name_and_leave_the_score_alone(joints, skeleton):
    predictor = Predictor(Numbered(skeleton=BODY), joints=joints)
    (pose,) = predictor(scene())
    assert predictor.skeleton == pose.skeleton == skeleton
    assert pose.joints[:, 0].tolist() == [BODY.joints.index(name) for name in skeleton.joints]
    assert pose["left_wrist"] == pytest.approx((9, 9, 0.45))
    assert pose.score == Predictor(Numbered(skeleton=BODY))(scene())[0].score


def test_bad_choices_are_refused():
    with pytest.raises(InputError, match=r"--joints=coco: the model lacks .* head, left_hand"):
        Predictor(Model(), joints="coco")
    with pytest.raises(InputError, match="--joints=mpii: must be one of all, coco, lsp"):
        Predictor(Model(), joints="mpii")
    with pytest.raises(InputError, match="not both"):
        Predictor(Model())(scene(), [PEOPLE[RED]], detections=[PEOPLE[RED]])
    for kind in ("boxes", "detections"):
        with pytest.raises(InputError, match=f"{kind}: .* shares of the image"):
            Predictor(Model())(scene(), **{kind: [[0.1, 0.2, 0.6, 0.9]]})


def test_drawing_takes_and_gives_either_order_of_channels():
    image = scene(PEOPLE)
    poses = Predictor(Model(), Detector())(image)
    drawn = draw(image, poses)
    assert (image == scene(PEOPLE)).all()
    assert tuple(drawn[60, 47]) == LEFT
    assert (draw(image[..., ::-1], poses, bgr=True) == drawn[..., ::-1]).all()
