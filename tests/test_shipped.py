"""The shipped models on real photos."""

import json

import numpy as np
import PIL.Image
import pytest
import tensorflow as tf

from dscnn_tf import Predictor
from dscnn_tf.media.drawing import VISIBLE
from dscnn_tf.media.images import read_image
from dscnn_tf.skeleton import LSP
from dscnn_tf.spec import find_model
from tests.synthetic import dscnn


@pytest.fixture(scope="module", params=[None, "int8"])
def predictor(request):
    return Predictor.load(request.param, detector="none")


def test_a_blank_photo_gives_finite_joints_that_are_not_drawn(predictor):
    (pose,) = predictor(np.full((200, 120, 3), 200, np.uint8))
    assert predictor.skeleton == LSP
    assert np.isfinite(pose.joints).all()
    assert pose.scores.max() < VISIBLE


def test_the_savedmodel_takes_a_photo_with_nobody():
    model = tf.saved_model.load(str(find_model(None)))
    found = model.signatures["serving_default"](image=tf.zeros((9, 9, 3), tf.uint8), boxes=tf.zeros((0, 4)))
    assert found["joints"].shape == (0, 14, 2)


def test_both_models_beat_the_published_predictions_and_mediapipe_on_lsp(data, tmp_path):
    pck = {}
    for name, flags in {"default": (), "int8": ("--model=int8",)}.items():
        dscnn("evaluate", f"--data={data / 'lsp'}", *flags, f"--output={tmp_path / name}")
        figures = json.loads((tmp_path / name / "metrics.json").read_text())
        assert figures["pck"] >= 85
        assert figures["pcp"] >= 82
        assert figures["pck_limb_joints"] > 82.6
        pck[name] = figures["pck"]
    assert pck["default"] - pck["int8"] <= 0.7


def test_most_limb_joints_are_found_in_everyday_photos(data, tmp_path):
    dscnn("evaluate", f"--data={data / 'coco'}", f"--output={tmp_path}")
    assert json.loads((tmp_path / "metrics.json").read_text())["pck_everyday"] >= 60


def test_legs_that_are_cut_off_score_low(predictor, data):
    whole, cut = [], []
    for number in range(1, 41):
        photo = read_image(data / f"lsp/images/im{number:04}.jpg")
        whole.append(predictor(photo)[0].scores[[0, 5]])
        cut.append(predictor(photo[: len(photo) * 45 // 100])[0].scores[[0, 5]])
    assert np.mean(np.array(whole) >= VISIBLE) > 0.8
    assert np.mean(np.array(cut) >= VISIBLE) < 0.2


def test_a_photo_gives_the_same_pose_in_any_form(predictor, data, tmp_path):
    photo = PIL.Image.open(data / "lsp/images/im0002.jpg")
    turned = PIL.Image.Exif()
    turned[0x0112] = 6
    photo.transpose(PIL.Image.Transpose.ROTATE_90).save(tmp_path / "turned.png", exif=turned)
    photo.convert("CMYK").save(tmp_path / "cmyk.tif")
    photo.convert("RGBA").save(tmp_path / "ålpha.WEBP", lossless=True)
    photo.resize((photo.width * 20, photo.height * 20), PIL.Image.Resampling.LANCZOS).save(
        tmp_path / "large.bmp"
    )
    (expected,) = predictor(np.asarray(photo))
    for file in tmp_path.iterdir():
        scale = 20 if file.stem == "large" else 1
        errors = np.linalg.norm(predictor(file)[0].joints / scale - expected.joints, axis=-1)
        assert np.median(errors) < 1 if scale > 1 else errors.max() == 0
