"""The base install predicts, each extra adds what it promises, and whatever needs one says so in a line."""

import json
import os
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest

from dscnn_tf import extras
from dscnn_tf.cli.main import COMMANDS
from dscnn_tf.media.video import VideoWriter
from tests import installs
from tests.media.stills import saved

ROOT = Path(__file__).parents[1]
SAMPLES = ROOT / "records" / "samples" / "v2"


def environment():
    return os.environ | {"PYTHONPATH": str(ROOT), "HF_HUB_OFFLINE": "1"}


def need(*names):
    try:
        installs.distributions(*names)
    except metadata.PackageNotFoundError as error:
        pytest.skip(f"{error.name} is not installed")


@pytest.fixture
def run_with(person, tmp_path):
    """Runs commands beside a photo and a clip with only one extra, and gives each status and its errors."""
    shutil.copy(person.path, tmp_path / "photo.jpg")
    (tmp_path / "photo.heic").write_bytes(saved(person.image[:64, :64], "HEIF"))
    with VideoWriter(tmp_path / "clip.mp4", 10) as writer:
        for time in (0, 0.1):
            writer.write(person.image, time)

    def run(extra, *commands):
        need(*filter(None, [extra]))
        command = [sys.executable, "-m", "tests.installs", extra, *commands]
        done = subprocess.run(command, cwd=tmp_path, env=environment(), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return dict(zip(commands, map(json.loads, done.stdout.splitlines()), strict=True))

    return run


def assert_all_succeed(results):
    assert {command: errors for command, (status, errors) in results.items() if status} == {}


def test_the_base_install_writes_every_format_but_sleaps(run_with, tmp_path):
    boxes = [[20, 15, 180, 485], [300, 15, 180, 485]]  # With two people, the tracker needs its solver.
    rows = [
        {"image_id": 1, "file_name": "clip.mp4", "frame": n, "bbox": box} for n in (0, 1) for box in boxes
    ]
    (tmp_path / "boxes.json").write_text(json.dumps([row | {"score": 1, "category_id": 1} for row in rows]))
    commands = [
        "predict --help",
        "label --help",
        "predict photo.jpg photo.heic clip.mp4 --overlay=out --angles --output=a.csv",
        "predict photo.jpg --output=a.json",
        "predict clip.mp4 --detections=boxes.json --smooth --output=a.jsonl",
        "predict clip.mp4 --output=b.csv --deeplabcut",
        "label photo.jpg clip.mp4 --doubtful=2 --output=labels/labels.json",
    ]
    assert_all_succeed(run_with("", *commands))
    frames = map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines())
    assert [[person["track"] for person in frame["people"]] for frame in frames] == [[1, 2], [1, 2]]


def test_whatever_needs_an_extra_names_it_in_one_line_and_leaves_nothing(run_with, tmp_path):
    spec = shutil.copytree(SAMPLES / "litert", tmp_path / "onnx") / "assets" / "model.json"
    spec.write_text(spec.read_text().replace('"litert"', '"onnx"'))
    needs = {
        f"{command} {flag}": "serve" if command == "serve" else "train"
        for command in COMMANDS.keys() - {"predict", "label"}
        for flag in ("", "--help")
    }
    for command in ("predict photo.jpg --output=a.csv --overlay=out", "label clip.mp4 --output=a.json"):
        needs |= {f"{command} --detector=detr": "train", f"{command} --model=savedmodel": "train"}
        needs[f"{command} --model=onnx"] = "onnx"
    needs["predict photo.jpg --output=a.slp"] = "sleap"
    before = set(tmp_path.rglob("*"))
    for command, (status, errors) in run_with("", *needs).items():
        assert status == 2, command
        (line,) = errors.splitlines()
        assert f'pip install ".[{needs[command]}]"' in line, command
    assert set(tmp_path.rglob("*")) == before


def test_sleap_alone_writes_a_project(run_with, tmp_path):
    assert_all_succeed(run_with("sleap", "predict photo.jpg clip.mp4 --output=a.slp"))
    assert (tmp_path / "a.slp").stat().st_size


def test_onnx_alone_runs_a_model(run_with, tmp_path):
    need("train", "onnx")
    from tests.synthetic import dscnn

    dscnn("export", f"--run={SAMPLES / 'run'}", f"--output={tmp_path / 'model'}", "--format=onnx")
    assert_all_succeed(run_with("onnx", "predict photo.jpg --model=model"))


def test_serve_alone_answers_a_form(person):
    need("serve")
    httpx = pytest.importorskip("httpx")
    script = "from tests import installs as i; i.keep_only(i.distributions('serve')); "
    script += "from dscnn_tf.cli.main import main; main()"
    command = [sys.executable, "-c", script, "serve", "--port=0"]
    with subprocess.Popen(command, env=environment(), stderr=subprocess.PIPE, text=True) as server:
        try:
            notice = server.stderr.readline()
            assert notice.startswith("Serving on "), notice + server.stderr.read()
            form = {"image": person.path.read_bytes()}
            answer = httpx.post(f"{notice.split()[-1]}/predict", files=form, trust_env=False, timeout=60)
        finally:
            server.kill()
    assert len(answer.json()["people"]) == 1


def test_train_alone_goes_from_labels_to_a_scored_model(run_with, request):
    need("train")
    creatures, tiny = request.getfixturevalue("creatures"), request.getfixturevalue("synthetic").TINY
    commands = [
        f"preprocess --data={creatures} --output=records --part_patches=0 --body_patches=0",
        f"train --records=records --output=run --steps=1 {' '.join(tiny)}",
        "export --run=run --output=model",
        f"evaluate --data={creatures} --model=model --output=scores",
        f"preprocess --data={creatures} --output=shared --runner=DaskRunner",
    ]
    results = run_with("train", *commands)
    status, errors = results.pop(commands[-1])
    assert_all_succeed(results)
    assert status == 2
    assert 'pip install ".[dask]"' in errors


def test_dask_brings_what_preprocessing_needs():
    assert set(installs.requirements("train")) < set(installs.requirements("dask"))


def test_only_train_and_dask_bring_tensorflow_beam_or_opencv():
    need("serve", "onnx", "sleap")
    names = installs.distributions("serve", "onnx", "sleap")
    assert "numpy" in names
    assert not [name for name in names if name.startswith(("tensorflow", "keras", "apache-beam", "opencv"))]


@pytest.mark.parametrize("extra", extras.PACKAGES)
def test_the_packages_named_for_an_extra_are_those_of_setup_cfg(extra):
    need(extra)
    named, listed = set(extras.PACKAGES[extra]), set(installs.requirements(extra))
    assert named <= installs.packages(installs.distributions(extra)) - installs.packages(
        installs.distributions()
    )
    for requirement in listed - set(installs.requirements("train") if extra == "dask" else ()):
        assert installs.packages([requirement.name]) & named, requirement
