"""The shipped models on real photos. Only the SavedModel's tests need TensorFlow."""

import io
import json

import numpy as np
import PIL.Image
import pytest

from dscnn_tf import Predictor
from dscnn_tf.cli.main import run
from dscnn_tf.media.drawing import VISIBLE
from dscnn_tf.media.images import decode_reduced, read_image
from dscnn_tf.media.video import VideoWriter
from dscnn_tf.skeleton import BODY, LSP
from dscnn_tf.spec import find_model
from tests.media.stills import saved
from tests.photos import ASTRONAUT, CAMERAMAN

NEAR = 45  # Pixels, in the test photos: about a quarter of a head's height, and a tenth of the person's.


@pytest.fixture(scope="module", params=["int8", "savedmodel"])
def predictor(request):
    return Predictor.load(request.param, detector="none")


def evaluate(folder, *flags):
    assert run(["evaluate", *flags, f"--output={folder}"]) == 0
    return json.loads((folder / "metrics.json").read_text())


def test_the_head_is_found_from_the_front_and_the_side(predictor):
    for photo in (ASTRONAUT, CAMERAMAN):
        (pose,) = predictor(photo.path, detections=[photo.box])
        errors = photo.errors(predictor.skeleton.joints, pose.joints)
        for name in {"head_top", "neck"} | ({"nose", "right_eye", "right_ear"} & errors.keys()):
            assert errors[name] < NEAR, (photo.name, name)
            assert pose.scores[predictor.skeleton.joints.index(name)] >= VISIBLE, (photo.name, name)


def test_most_of_the_arms_joints_are_found(predictor):
    (pose,) = predictor(CAMERAMAN.path, detections=[CAMERAMAN.box])
    errors = CAMERAMAN.errors(predictor.skeleton.joints, pose.joints)
    arms = [error for name, error in errors.items() if name.endswith(("shoulder", "elbow", "wrist"))]
    assert len(arms) == 5
    assert np.median(arms) < NEAR, errors


def test_a_portrait_gets_a_face_and_no_legs(predictor):
    (pose,) = predictor(ASTRONAUT.image[:330], detections=[(60, 15, 350, 330)])
    errors = ASTRONAUT.errors(predictor.skeleton.joints, pose.joints)
    assert max(errors[name] for name in ("nose", "left_eye", "right_eye")) < 10
    seen = {name.partition("_")[2] for name in np.array(predictor.skeleton.joints)[pose.visible]}
    assert "shoulder" in seen
    assert not seen & {"hip", "knee", "ankle"}


def test_the_joints_are_cocos_and_then_lsps_two(predictor):
    assert predictor.skeleton == BODY
    assert Predictor(predictor.model, joints="lsp").skeleton == LSP


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_person_who_is_not_upright_gets_the_upright_pose(predictor, turns):
    (upright,) = predictor(CAMERAMAN.image)
    (pose,) = predictor(np.rot90(CAMERAMAN.image, turns))
    joints = pose.joints
    for _ in range(turns):
        joints = np.column_stack([len(CAMERAMAN.image) - joints[:, 1], joints[:, 0]])  # It is square.
    assert np.median(np.linalg.norm(joints - upright.joints, axis=-1)[upright.visible]) < 2


def test_the_savedmodels_own_graph_gives_the_estimators_poses():
    import tensorflow as tf

    model = tf.saved_model.load(str(find_model("savedmodel")))
    image = np.hstack([np.rot90(CAMERAMAN.image, turns) for turns in range(4)])
    boxes = np.float32([[left, 10, left + 490, 512] for left in range(0, 2048, 512)])
    found = model.signatures["serving_default"](image=tf.constant(image), boxes=tf.constant(boxes))
    for joints, pose in zip(found["joints"], Predictor("savedmodel")(image, boxes), strict=True):
        assert np.median(np.linalg.norm(joints - pose.joints, axis=-1)) < 0.5
    nobody = model.signatures["serving_default"](image=tf.zeros((9, 9, 3), tf.uint8), boxes=tf.zeros((0, 4)))
    assert nobody["joints"].shape == (0, len(BODY), 2)


def test_the_command_finds_the_person_in_a_heic_photo_and_in_each_frame_of_a_video(tmp_path):
    image = CAMERAMAN.image
    (tmp_path / "in").mkdir()
    (tmp_path / "in/photo.heic").write_bytes(saved(image, "HEIF", enc_params={"preset": "ultrafast"}))
    with VideoWriter(tmp_path / "in/clip.mp4", 10) as writer:
        for time in (0, 0.1, 0.5):
            writer.write(image, time)
    outputs = [f"--output={tmp_path / 'poses.jsonl'}", f"--overlay={tmp_path / 'out'}"]
    assert run(["predict", str(tmp_path / "in"), "--model=int8", "--detector=none", *outputs]) == 0
    lines = [json.loads(line) for line in (tmp_path / "poses.jsonl").read_text().splitlines()]
    assert [line.get("time") for line in lines] == [0, 0.1, 0.5, None]
    for line in lines:
        joints = line["people"][0]["joints"]
        errors = CAMERAMAN.errors(joints, np.array(list(joints.values()))[:, :2])
        assert np.median(list(errors.values())) < NEAR
    assert sorted(file.name for file in (tmp_path / "out").glob("[!.]*")) == ["clip.mp4", "photo.jpg"]


def test_default_settings_find_each_person_or_nobody():
    predictor = Predictor.load()
    for photo in (ASTRONAUT, CAMERAMAN):
        pose, *_ = predictor(photo.path)
        assert photo.errors(predictor.skeleton.joints, pose.joints)["neck"] < NEAR
    assert len(predictor(np.hstack([ASTRONAUT.image, ASTRONAUT.image[:, ::-1]]))) == 2
    assert len(predictor(ASTRONAUT.image[30:260, 120:330])) == 1  # A close-up.
    assert not predictor(np.full((200, 120, 3), 200, np.uint8))


def test_the_savedmodel_is_written_to_a_folder_and_finds_people_in_files(tmp_path):
    import tensorflow as tf

    assert run(["export", "--run=shipped", f"--output={tmp_path}"]) == 0
    model, photo = tf.saved_model.load(str(tmp_path)), CAMERAMAN.path.read_bytes()
    found, poses = model.signatures["people"](images=tf.constant([photo])), Predictor.load(tmp_path)(photo)
    assert found["count"].numpy().tolist() == [len(poses)]
    assert np.median(np.linalg.norm(found["joints"][0, 0] - poses[0].joints, axis=-1)) < 1


def test_the_detector_finds_people_in_everyday_photos(data, tmp_path):
    figures = evaluate(tmp_path, f"--data={data / 'coco_val'}", "--patches=detector", "--limit=60")
    assert figures["detector"]["boxes"]["ap"] >= 20
    assert figures["oks_ap"] >= 20


def test_a_blank_photo_gives_finite_joints_that_are_not_drawn(predictor):
    (pose,) = predictor(np.full((200, 120, 3), 200, np.uint8))
    assert np.isfinite(pose.joints).all()
    assert pose.scores.max() < VISIBLE


def test_a_photo_gives_the_same_pose_in_any_form(predictor, tmp_path):
    photo = PIL.Image.fromarray(CAMERAMAN.image)
    turned = PIL.Image.Exif()
    turned[0x0112] = 6
    photo.transpose(PIL.Image.Transpose.ROTATE_90).save(tmp_path / "turned.png", exif=turned)
    photo.convert("CMYK").save(tmp_path / "cmyk.tif")
    photo.convert("RGBA").save(tmp_path / "ålpha.WEBP", lossless=True, method=0)
    photo.resize((photo.width * 6, photo.height * 6), PIL.Image.Resampling.LANCZOS).save(
        tmp_path / "large.bmp"
    )
    (expected,) = predictor(np.asarray(photo))
    seen = expected.scores >= VISIBLE
    for file in tmp_path.iterdir():
        scale = 6 if file.stem == "large" else 1
        errors = np.linalg.norm(predictor(file)[0].joints / scale - expected.joints, axis=-1)
        assert np.median(errors[seen]) < 4 if scale > 1 else errors.max() == 0


def test_int8_and_the_savedmodel_are_accurate_on_lsp(data, tmp_path):
    """On 150 of the 1,000 test photos. The bounds allow for so small a sample."""
    pck = []
    for model in ("int8", "savedmodel"):
        flags = (f"--data={data / 'lsp'}", f"--model={model}", "--limit=150")
        figures = evaluate(tmp_path / model, *flags)
        assert figures["pck"] >= 82
        assert figures["pcp"] >= 78
        assert figures["pck_limb_joints"] >= 80
        pck.append(figures["pck"])
    assert abs(pck[0] - pck[1]) <= 1.5


def test_everyday_photos_get_their_joints_and_no_invented_legs(data, tmp_path):
    """These 60 photos score well below the whole of val2017."""
    figures = evaluate(tmp_path, f"--data={data / 'coco_val'}", "--patches=labels", "--limit=60")
    assert figures["pck_everyday"] >= 70
    assert figures["oks_ap"] >= 32
    assert figures["visibility"]["legs"]["invented"] <= 15
    assert figures["visibility"]["legs"]["visible_reported"] >= 75


def test_legs_that_are_cut_off_score_low(predictor, data):
    ankles = [predictor.skeleton.joints.index(name) for name in ("left_ankle", "right_ankle")]
    whole, cut = [], []
    for number in range(1, 41):
        photo = read_image(data / f"lsp/images/im{number:04}.jpg")
        whole.append(predictor(photo)[0].scores[ankles])
        cut.append(predictor(photo[: len(photo) * 45 // 100])[0].scores[ankles])
    assert np.mean(np.array(whole) >= VISIBLE) > 0.8
    assert np.mean(np.array(cut) >= VISIBLE) < 0.2


def test_the_detector_gives_a_photo_the_same_boxes_after_many_of_other_shapes():
    detector = Predictor.load().detector
    first = detector(ASTRONAUT.image)[0]
    for height in range(40, 512, 40):
        detector(ASTRONAUT.image[:height])
    np.testing.assert_array_equal(detector(ASTRONAUT.image)[0], first)


def test_a_folder_and_a_crowd_give_the_poses_of_one_at_a_time(tmp_path, capsys):
    predictor, image = Predictor.load(), np.hstack([ASTRONAUT.image] * 3)
    boxes = [np.add(ASTRONAUT.box, [512 * n, 0, 512 * n, 0]) for n in range(3)]
    for box, pose in zip(boxes, predictor(image, detections=boxes), strict=True):
        np.testing.assert_allclose(pose.joints, predictor(image, detections=[box])[0].joints, atol=0.01)
    images = [image, CAMERAMAN.image, ASTRONAUT.image[:, ::-1], ASTRONAUT.image[:400]] * 2
    for number, pixels in enumerate(images):
        PIL.Image.fromarray(pixels).save(tmp_path / f"{number}.bmp")
    assert run(["predict", str(tmp_path)]) == 0
    for line, pixels in zip(capsys.readouterr().out.splitlines(), images, strict=True):
        assert json.loads(line)["people"] == [pose.to_dict() for pose in predictor(pixels)]


@pytest.mark.parametrize("orientation", [1, 6])
@pytest.mark.parametrize(("length", "factors"), [(1500, [2]), (480, [2, 1])])
def test_a_large_jpeg_is_decoded_in_full_only_for_a_small_person(length, factors, orientation, monkeypatch):
    picture, exif, encoded = PIL.Image.new("RGB", (3200, 1800), "grey"), PIL.Image.Exif(), io.BytesIO()
    picture.paste(PIL.Image.fromarray(ASTRONAUT.image).resize((length, length)), (900, 1800 - length))
    exif[0x0112] = orientation
    picture.rotate(90 * (orientation == 6), expand=True).save(encoded, "JPEG", quality=95, exif=exif)
    used = []

    def decode(source, side):
        used.append((found := decode_reduced(source, side))[1])
        return found

    monkeypatch.setattr("dscnn_tf.media.photo.decode_reduced", decode)
    predictor = Predictor.load()
    pose, expected = predictor(encoded.getvalue())[0], predictor(np.asarray(picture))[0]
    assert used == factors
    np.testing.assert_allclose(pose.joints[:5], expected.joints[:5], atol=0.02 * length)
    np.testing.assert_allclose(pose.box, expected.box, atol=0.05 * length)
