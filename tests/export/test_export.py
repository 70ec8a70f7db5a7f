import dataclasses
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter
from hypothesis import given
from hypothesis import strategies as st

from dscnn_tf import InputError, Predictor
from dscnn_tf.export import graph, pixels
from dscnn_tf.geometry import PADDING
from dscnn_tf.media import crops
from dscnn_tf.prediction.estimator import Estimator
from dscnn_tf.runtimes import load_runtime
from dscnn_tf.spec import MODEL, ModelSpec, find_model
from dscnn_tf.training.runs import Run
from tests.synthetic import creature, dscnn, refusal

RECIPES = Path(__file__).parents[2] / "pipelines" / "recipes"
IMAGE, TRUTH = creature(np.random.default_rng(99))
BOX = [[8.0, 0, 88, 80]]
CROPPERS = {
    "pillow": crops.crop,
    "graph": lambda image, box, size: pixels.crop(tf.constant(image), box, size).numpy(),
}


@pytest.fixture(scope="module")
def int8(trained, tmp_path_factory):
    folder = tmp_path_factory.mktemp("int8")
    dscnn("export", f"--run={trained}", f"--output={folder}", "--format=litert")
    return folder


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)


@pytest.mark.parametrize("cropper", CROPPERS)
@given(st.floats(20, 100), st.floats(20, 100), st.floats(8, 130))
def test_a_crops_pixels_come_from_their_places(cropper, x, y, length):
    rows, columns = np.mgrid[:256, :256].astype(np.uint8)
    box = np.array([x, y, x + length, y + length], np.float32)
    cut = CROPPERS[cropper](np.stack([columns, rows, rows], axis=-1), box, (32, 32))
    along = (np.arange(32) + 0.5) * length / 32 - 0.5
    np.testing.assert_allclose(cut[9, :, 0], x + along, atol=1.5)
    np.testing.assert_allclose(cut[:, 9, 1], y + along, atol=1.5)
    assert abs(np.mean(cut[9, :, 0] - x - along)) < 0.6


@pytest.mark.parametrize("cropper", CROPPERS)
def test_a_crop_does_not_alias_and_is_padded_beyond_the_image(cropper):
    stripes = np.tile(np.array([0, 255], np.uint8)[None, :, None], (250, 250, 3))
    cut = CROPPERS[cropper](stripes, np.float32([0, -125, 500, 375]), (32, 32))
    np.testing.assert_allclose(cut[9:23, 1:-1], 127, atol=10)
    assert (cut[:7] == PADDING).all()
    assert (CROPPERS[cropper](stripes, np.array([900, 900, 950, 950], np.float32), (16, 32)) == PADDING).all()


def test_both_formats_find_the_joints_anywhere_in_a_photo(exported, int8):
    scene = np.full((400, 500, 3), 110, np.uint8)
    scene[200:360, 300:492] = IMAGE.repeat(2, 0).repeat(2, 1)
    boxes = [[0, 0, 160, 160]] * 17 + [[316, 200, 476, 360]]
    for folder in (exported, int8):
        *empty, pose = Predictor.load(folder, "none")(scene, boxes)
        assert np.linalg.norm(pose.joints - (2 * TRUTH + (300, 200)), axis=-1).max() < 8
        assert len(empty) == 17
        assert empty[0].scores.mean() < 0.3 < pose.scores.min()


@pytest.mark.parametrize("form", ["savedmodel", "litert"])
def test_the_flip_test_gives_a_mirrored_photo_the_mirrored_pose(trained, records, tmp_path, form):
    """Snout and tail are named a pair, which the network never learnt: one pass would keep their names."""
    folder, run = shutil.copytree(trained, tmp_path / "run"), Run.read(trained)
    skeleton = dataclasses.replace(run.subject.skeleton, flip_pairs=((0, 2),))
    dataclasses.replace(run, subject=dataclasses.replace(run.subject, skeleton=skeleton)).write(folder)
    flags = f"--run={folder}", f"--records={records}", f"--format={form}", "--second_look=1"
    dscnn("export", f"--output={tmp_path / 'model'}", *flags)
    predictor = Predictor.load(tmp_path / "model")
    (_, pose), (mirrored,) = predictor(IMAGE, [[0, 0, 9, 9], *BOX]), predictor(IMAGE[:, ::-1], BOX)
    np.testing.assert_allclose(mirrored.joints[::-1] * (-1, 1) + (96, 0), pose.joints, atol=1)
    assert np.linalg.norm(pose.joints[1] - TRUTH[1]) < 4
    if form == "savedmodel":
        model = tf.saved_model.load(str(tmp_path / "model"))
        served = model.signatures["serving_default"](image=IMAGE, boxes=tf.constant(BOX))
        np.testing.assert_allclose(served["joints"][0, 1], pose.joints[1], atol=0.05)
        np.testing.assert_allclose(served["scores"][0], pose.scores, atol=0.02)


@pytest.mark.parametrize(("score", "cause"), [("0.4", "flip pairs"), ("nan", "0 to 1"), ("40", "0 to 1")])
def test_the_flip_test_needs_a_score_and_a_subject_with_sides(trained, tmp_path, capsys, score, cause):
    flags = f"--run={trained}", f"--output={tmp_path / 'model'}"
    assert cause in refusal(capsys, "export", *flags, f"--second_look={score}")


def test_only_a_subject_that_the_model_is_unsure_of_gets_the_flip_test(int8):
    spec, passes = dataclasses.replace(ModelSpec.read(int8), second_look=0.7), []
    runtime = load_runtime(int8, spec)
    estimator = Estimator(spec, lambda crops: passes.append(len(crops)) or runtime(crops), int8)
    estimator(IMAGE, BOX)
    assert passes == [1]
    estimator(np.tile(IMAGE, (3, 3, 1)), [[0, 0, 288, 240]])
    assert passes == [1, 1, 1]


def test_the_savedmodel_needs_nothing_of_this_package(exported, tmp_path):
    np.save(tmp_path / "image.npy", IMAGE)
    printed = python(f"""
import sys, numpy as np, tensorflow as tf
model = tf.saved_model.load({str(exported)!r})
image, serve = tf.constant(np.load({str(tmp_path / "image.npy")!r})), model.signatures["serving_default"]
assert serve(image=image, boxes=tf.zeros((0, 4)))["joints"].shape == (0, 3, 2)
print(serve(image=image, boxes=tf.constant({BOX}))["joints"].numpy().tolist())
assert "dscnn_tf" not in sys.modules""").stdout
    np.testing.assert_allclose(
        json.loads(printed)[0], Predictor.load(exported)(IMAGE, BOX)[0].joints, atol=0.05
    )


def test_the_graph_finds_the_one_subject_of_an_encoded_frame(exported):
    frame = np.pad(IMAGE, ((9, 0), (0, 13), (0, 0)), mode="edge")
    model = tf.saved_model.load(str(exported))
    found = model.signatures["people"](images=tf.io.encode_png(frame)[None])
    (pose,) = Predictor.load(exported)(frame)
    assert found["count"].numpy().tolist() == [1]
    np.testing.assert_allclose(found["joints"][0, 0], pose.joints, atol=0.3)
    np.testing.assert_allclose(found["pose_scores"][0, 0], pose.score, atol=0.02)


def test_int8_fuses_its_windows_without_rounding(int8):
    spec, model = ModelSpec.read(int8), Interpreter(str(int8 / "model.tflite")).get_signature_runner()
    found = model(crop=crops.crop(IMAGE, np.float32(BOX[0]), spec.size)[None])
    joints, scores = spec.voting().elect([spec.voting().votes(found["logits"], found["offsets"])])
    np.testing.assert_allclose(found["scores"], scores, atol=1e-5)
    np.testing.assert_allclose(found["joints"], joints, atol=1e-5)


def test_int8_runs_quietly_without_tensorflow(int8):
    result = python(f"""
import sys, numpy as np, dscnn_tf
dscnn_tf.Predictor.load({str(int8)!r}, "none")(np.zeros((9, 9, 3), np.uint8))
print(sorted({{"tensorflow", "keras", "cv2"}} & set(sys.modules)))""")
    assert (result.stdout, result.stderr) == ("[]\n", "")


def test_a_heatmap_peaks_at_its_joint(exported):
    model = tf.saved_model.load(str(exported))
    stages = model.signatures
    scored = stages["score"](**stages["crop"](image=IMAGE, boxes=tf.constant(BOX)), chunk=tf.constant(0))
    for heat, joint in zip(
        stages["heatmaps"](logits=scored["logits"])["heatmaps"][0].numpy(), TRUTH, strict=True
    ):
        hot, (x, y) = heat > 0.9 * heat.max(), ((joint - (8, 0)) * 128 / 80).astype(int)
        assert hot[y, x]
        assert hot.mean() <= (24 / 64) ** 2  # No more than a window.


def test_the_paper_network_gives_one_pose_whether_in_stages_or_whole(records, tmp_path, capsys):
    flags = (
        "--patch_size=63",
        "--crop_size=64",
        "--dense_width=8",
        "--batch_size=2",
        "--steps=2",
        "--stride=40",
    )
    run, folder = tmp_path / "run", tmp_path / "model"
    dscnn("train", f"--records={records}", f"--output={run}", f"--flagfile={RECIPES / 'paper.flags'}", *flags)
    assert "random weights" in capsys.readouterr().err
    for flag in ("--format=litert", "--second_look=1"):
        assert "fast" in refusal(capsys, "export", f"--run={run}", f"--output={folder}", flag)
    dscnn("export", f"--run={run}", f"--output={folder}", "--stride=25")
    predictor, model = Predictor.load(folder), tf.saved_model.load(str(folder))
    assert ModelSpec.read(folder).chunks > 1
    whole = model.signatures["serving_default"](image=IMAGE, boxes=tf.constant(BOX * 2))
    np.testing.assert_allclose(whole["joints"][1], predictor(IMAGE, BOX)[0].joints, atol=0.05)


def test_brackets_and_accents_in_a_path_do_no_harm(exported, tmp_path):
    copy = shutil.copytree(exported, tmp_path / "modèle [1]")
    np.testing.assert_array_equal(
        *(Predictor.load(folder)(IMAGE, BOX)[0].joints for folder in (copy, exported))
    )


@pytest.mark.parametrize("name", ["detection/kernel", "localisation/kernel"])
def test_a_model_that_differs_from_its_network_is_not_written(trained, tmp_path, capsys, monkeypatch, name):
    halved = graph.halved
    monkeypatch.setattr(graph, "halved", lambda weights: halved(weights | {name: -weights[name]}))
    assert "not written" in refusal(capsys, "export", f"--run={trained}", f"--output={tmp_path / 'model'}")
    assert not list(tmp_path.iterdir())


def test_an_earlier_model_is_kept_and_the_newest_version_is_found(trained, exported, tmp_path, capsys):
    assert "--overwrite" in refusal(capsys, "export", f"--run={trained}", f"--output={exported}")
    shutil.copytree(exported, tmp_path / "9")
    dscnn("export", f"--run={trained}", f"--output={tmp_path}", "--version=10")
    assert find_model(tmp_path) == tmp_path / "10"


@pytest.mark.parametrize("file", ["saved_model.pb", "model.tflite", MODEL.file])
def test_a_truncated_model_is_named(exported, int8, tmp_path, file):
    copy = shutil.copytree(int8 if file == "model.tflite" else exported, tmp_path / "copy")
    (copy / file).write_bytes((copy / file).read_bytes()[:200])
    with pytest.raises(InputError, match=r"copy.*damaged"):
        Predictor.load(copy)


def test_a_network_keeps_the_windows_that_it_learnt_but_takes_another_stride(trained, tmp_path, capsys):
    dscnn("export", f"--run={trained}", f"--output={tmp_path}", "--window_sizes=2", "--stride=4")
    assert "--window_sizes is left out" in capsys.readouterr().err
    assert (ModelSpec.read(tmp_path).grid.sides, ModelSpec.read(tmp_path).grid.stride) == ((24 / 64,), 4 / 64)
    (pose,) = Predictor.load(tmp_path)(IMAGE, BOX)
    assert np.linalg.norm(pose.joints - TRUTH, axis=-1).max() < 4
