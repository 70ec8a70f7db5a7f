"""From labels with several subjects in a frame to a model that finds any number of them."""

import dataclasses
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter

from dscnn_tf import InputError, Predictor
from dscnn_tf.export import graph
from dscnn_tf.geometry import pairwise_iou, tight_box
from dscnn_tf.media.images import write_image
from dscnn_tf.training.runs import Checkpoint, DetectorRun, Run
from tests.synthetic import dscnn, herd, refusal

VERSION_1 = Path(__file__).parents[1] / "records/samples/v1/records"
PHOTO = Path(__file__).parent / "photos/astronaut.jpg"
FORMATS = ("savedmodel", "litert", "onnx")
HERDS = [herd(np.random.default_rng(100 + count), count) for count in range(5)]
RECIPE = ("--task=detector", "--detector_size=128", "--batch_size=8", "--steps=250", "--colour=0")


@pytest.fixture(scope="module")
def detector_run(herd_records, tmp_path_factory):
    folder = tmp_path_factory.mktemp("detector")
    dscnn("train", f"--records={herd_records}", f"--output={folder}", "--save_every=250", *RECIPE)
    return folder


@pytest.fixture(scope="module")
def models(trained, detector_run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for form in FORMATS:
        flags = f"--run={trained}", f"--detector_run={detector_run}", f"--format={form}"
        dscnn("export", *flags, f"--output={folder / form}")
    return folder


def joints(poses):
    """From left to right and top to bottom, by quarters."""
    return np.array(sorted(poses, key=lambda pose: (pose.mean(axis=0) // (96, 80)).tolist())).reshape(
        -1, 3, 2
    )


def test_tensorboard_shows_the_box_ap_and_pictures(detector_run):
    events = (
        event
        for file in (detector_run / "logs").iterdir()
        for event in tf.compat.v1.train.summary_iterator(str(file))
    )
    logged = {value.tag: value.tensor for event in events for value in event.summary.value}
    assert tf.make_ndarray(logged["validation/box_ap"]) > 40
    assert {"validation/boxes", "loss/total"} <= logged.keys()
    assert Checkpoint.read(detector_run).step == 250


@pytest.mark.parametrize("form", FORMATS)
def test_default_flags_find_each_subject_or_nobody(models, form):
    predictor = Predictor.load(models / form)
    for image, truth in HERDS:
        found = joints([pose.joints for pose in predictor(image)])
        assert found.shape == truth.shape
        assert (np.median(np.linalg.norm(found - joints(truth), axis=-1), axis=-1) < 5).all()


def test_int8_does_not_round_the_cells(models):
    run = Interpreter(str(models / "litert/detector.tflite")).get_signature_runner()
    cells = run(image=HERDS[4][0][None])["cells"]
    assert len(np.unique(cells)) > 0.9 * cells.size


def test_onnx_gives_the_savedmodels_joints_from_whole_photos(models):
    first, second = (
        joints([pose.joints for pose in Predictor.load(models / form)(HERDS[3][0])])
        for form in ("onnx", "savedmodel")
    )
    assert np.linalg.norm(first - second, axis=-1).max() < 0.5


def test_the_graph_gives_the_predictors_poses_for_a_batch_of_files(models):
    model, predictor = tf.saved_model.load(str(models / "savedmodel")), Predictor.load(models / "savedmodel")
    files = [
        tf.io.encode_png(HERDS[2][0]),
        tf.io.encode_png(HERDS[0][0]),
        tf.io.encode_jpeg(HERDS[4][0][:90]),
    ]
    found = {
        name: value.numpy() for name, value in model.signatures["people"](images=tf.stack(files)).items()
    }
    assert found["count"].tolist() == [2, 0, 2]
    for n, file in enumerate(files):
        poses, count = predictor(file.numpy()), found["count"][n]
        np.testing.assert_allclose(
            joints(found["joints"][n, :count]), joints([pose.joints for pose in poses]), atol=0.5
        )
        np.testing.assert_allclose(found["pose_scores"][n, :count], [pose.score for pose in poses], atol=0.02)
        np.testing.assert_allclose(found["boxes"][n, :count].sum(0), sum(p.box for p in poses), atol=1)
        np.testing.assert_allclose(found["scores"][n, :count].sum(0), sum(p.scores for p in poses), atol=0.05)
    assert not found["scores"][1].any()
    assert model.signatures["people"](images=tf.constant([], tf.string))["count"].shape == (0,)


def test_evaluate_uses_the_detector_and_scores_it(models, herds, tmp_path):
    dscnn(
        "evaluate",
        f"--data={herds}",
        "--validation=0.2",
        f"--model={models / 'litert'}",
        f"--output={tmp_path}",
    )
    figures = json.loads((tmp_path / "metrics.json").read_text())
    assert (figures["patches"], figures["subjects_without_pose"]) == ("detector", 0)
    assert figures["detector"]["boxes"]["ap50"] > 90
    assert (figures["detector"]["empty_photos"], figures["detector"]["empty_photos_with_pose"]) == (4, 0)


def test_a_detector_exports_alone_and_serves_another_model(detector_run, exported, tmp_path):
    dscnn("export", f"--run={detector_run}", f"--output={tmp_path}", "--format=onnx")
    image, truth = HERDS[3]
    boxes = np.array(
        [
            pose.box
            for pose in Predictor.load(exported, tmp_path)(np.kron(image, np.ones((3, 3, 1), np.uint8)))
        ]
    )
    assert len(boxes) == 3
    assert (pairwise_iou(3 * tight_box(truth), boxes).max(axis=1) > 0.5).all()
    with pytest.raises(InputError, match="without a detector"):
        Predictor.load(exported, exported)
    with pytest.raises(InputError, match="DETR finds only people"):
        Predictor.load(exported, "detr")


def test_a_model_that_needs_a_detector_says_what_to_run(trained, tmp_path, capsys):
    folder, run, model = shutil.copytree(trained, tmp_path / "run"), Run.read(trained), tmp_path / "model"
    dataclasses.replace(run, subject=dataclasses.replace(run.subject, accompanied=1)).write(folder)
    dscnn("export", f"--run={folder}", f"--output={model}", "--format=onnx")
    assert "dscnn train --task=detector" in capsys.readouterr().err
    image, truth = HERDS[2]
    write_image(tmp_path / "herd.png", image)
    assert "--detector_run" in refusal(capsys, "predict", tmp_path / "herd.png", f"--model={model}")
    assert len(Predictor.load(model)(image, detections=tight_box(truth))) == 2


@pytest.mark.parametrize(
    "file", ["litert/detector.tflite", "onnx/detector.onnx", "litert/assets/detector.json"]
)
def test_a_truncated_detector_is_named(models, tmp_path, file):
    form = file.partition("/")[0]
    shutil.copytree(models / form, tmp_path / form)
    (tmp_path / file).write_bytes((models / file).read_bytes()[:200])
    with pytest.raises(InputError, match=r"detector\..*damaged"):
        Predictor.load(tmp_path / form)


def test_a_detector_that_differs_from_its_network_is_not_written(detector_run, tmp_path, capsys, monkeypatch):
    halved = graph.halved
    spoilt = {f"cells{stride}/bias": np.ones(5, np.float32) for stride in (8, 16, 32)}
    monkeypatch.setattr(graph, "halved", lambda weights: halved(weights | spoilt))
    assert "not written" in refusal(
        capsys, "export", f"--run={detector_run}", f"--output={tmp_path / 'model'}"
    )


def test_the_two_kinds_of_run_are_not_confused(trained, detector_run, herd_records, tmp_path, capsys):
    new, records = f"--output={tmp_path / 'new'}", f"--records={herd_records}"
    for cause, *command in (
        ("--task=detector", "train", records, f"--output={detector_run}"),
        ("--crop_size", "train", records, new, "--task=detector", "--crop_size=64"),
        ("--detector_size", "train", records, new, "--detector_size=64"),
        ("multiple of 32", "train", records, new, "--task=detector", "--detector_size=100"),
        ("not of a detector", "train", records, new, "--task=detector", f"--start={trained}"),
        ("not of a pose model", "train", records, new, f"--start={detector_run}"),
        ("not of a detector", "export", f"--run={trained}", f"--detector_run={trained}", new),
        ("a detector's run", "export", f"--run={detector_run}", f"--detector_run={trained}", new),
        ("is a training run", "predict", PHOTO, f"--detector={detector_run}"),
        ("no whole photos", "train", f"--records={VERSION_1}", new, "--task=detector"),
    ):
        assert cause in refusal(capsys, *command)
    assert DetectorRun.read(detector_run).recipe.training.start == "shipped"
    assert not list(tmp_path.iterdir())
