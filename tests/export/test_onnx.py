import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from dscnn_tf.prediction.estimator import Estimator
from tests.synthetic import creature, dscnn, refusal

ROOT = Path(__file__).parents[2]
SAMPLE = ROOT / "records" / "samples" / "v1"
IMAGE, TRUTH = creature(np.random.default_rng(99))
PATCHES = np.float32([8, 0, 88, 80]) + np.random.default_rng(0).uniform(-6, 6, (11, 4))  # Batches of 8 and 3.


@pytest.fixture(scope="module")
def onnx(trained, tmp_path_factory):
    folder = tmp_path_factory.mktemp("onnx")
    dscnn("export", f"--run={trained}", f"--output={folder}", "--format=onnx")
    return folder


@pytest.fixture(scope="module")
def sample_onnx(tmp_path_factory):
    """From a run of format version 1, which has the paper's softmax and fusion."""
    folder = tmp_path_factory.mktemp("modèle [1]")
    dscnn("export", f"--run={SAMPLE / 'run'}", f"--output={folder}", "--format=onnx")
    return folder


def assert_same_poses(onnx, savedmodel):
    found, expected = (Estimator.load(folder)(IMAGE, PATCHES) for folder in (onnx, savedmodel))
    for one, other in zip(found, expected, strict=True):
        assert np.linalg.norm(one.joints - other.joints, axis=-1).max() < 0.5
        np.testing.assert_allclose(one.scores, other.scores, atol=2e-5)  # Unrounded kernels would fail this.
    assert np.linalg.norm(np.median([one.joints for one in found], axis=0) - TRUTH, axis=-1).max() < 6


def test_onnx_gives_the_savedmodels_joints(onnx, exported):
    assert_same_poses(onnx, exported)


def test_a_version_1_run_gives_the_joints_of_its_released_savedmodel(sample_onnx):
    assert_same_poses(sample_onnx, SAMPLE / "savedmodel")


def test_prediction_is_quiet_and_has_no_tensorflow_converter_or_telemetry(sample_onnx, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    code = f"""
import os, sys, numpy as np, dscnn_tf
def stop_before_telemetry(event, details):
    if event == "import" and details[0] == "onnxruntime":
        assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
sys.addaudithook(stop_before_telemetry)
dscnn_tf.Predictor.load({str(sample_onnx)!r}, "none")(np.zeros((9, 9, 3), np.uint8))
print(*{{"tensorflow", "keras", "tf2onnx", "onnx", "onnxruntime"}} & set(sys.modules))"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("onnxruntime\n", "")


@pytest.mark.parametrize("kept", [None, 0, 200, -200])
def test_a_missing_or_truncated_file_gets_one_line(sample_onnx, person, tmp_path, capfd, kept):
    file = shutil.copytree(sample_onnx, tmp_path / "copy") / "model.onnx"
    if kept is None:
        file.unlink()
    else:
        file.write_bytes(file.read_bytes()[:kept])
    assert f"{file}: missing or damaged" in refusal(capfd, "predict", person.path, f"--model={file.parent}")


@pytest.mark.parametrize(
    ("command", "package"), [("export", "tf2onnx"), ("export", "onnxruntime"), ("predict", "onnxruntime")]
)
def test_a_missing_extra_is_named(sample_onnx, person, tmp_path, capfd, monkeypatch, command, package):
    monkeypatch.setitem(sys.modules, package, None)
    for module in ("dscnn_tf.export.onnx", "dscnn_tf.runtimes.onnx"):
        monkeypatch.delitem(sys.modules, module)
    flags = {
        "export": (f"--run={SAMPLE / 'run'}", f"--output={tmp_path / 'model'}", "--format=onnx"),
        "predict": (person.path, f"--model={sample_onnx}"),
    }
    assert 'pip install ".[onnx]"' in refusal(capfd, command, *flags[command])
    assert not list(tmp_path.iterdir())


def test_the_manuals_examples_find_the_joints(sample_onnx, exported, tmp_path, monkeypatch):
    shutil.copytree(SAMPLE / "savedmodel", tmp_path / "models" / "mine")
    shutil.copytree(sample_onnx, tmp_path / "models" / "mine-onnx")
    monkeypatch.chdir(tmp_path)
    shutil.copytree(exported, tmp_path / "models" / "shipped")
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "export.md").read_text(), re.DOTALL)
    photo = PIL.Image.fromarray(IMAGE)
    rgb = np.pad(photo.resize((192, 160)), ((20, 20), (0, 0), (0, 0)), mode="edge")[:, 36:]
    photo.save("photo.jpg", quality=95)
    expected = [TRUTH, 2 * TRUTH + (-36, 20), 2 * (TRUTH - (8, 0))]
    for code, truth in zip(blocks, expected, strict=True):
        names = {"rgb": rgb, "patch": photo.crop((8, 0, 88, 80)).resize((160, 160))}
        exec(code, names)
        assert np.linalg.norm(names["joints"][0] - truth, axis=-1).max() < 12
