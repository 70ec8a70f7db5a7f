"""What the examples of docs/python.md and docs/video.md give."""

import math
import re
import shlex
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from dscnn_tf import Predictor
from dscnn_tf.cli.main import run
from tests.manual import props
from tests.manual.pages import blocks


@pytest.fixture(autouse=True)
def files(readers_folder):
    props.provide(["photo.jpg", "clip.mp4"])


@pytest.mark.parametrize(
    "code", blocks("python.md", "python")[1:], ids=lambda code: code.split("\n")[-2].strip()
)
def test_each_python_example_finds_the_person(code, person, monkeypatch):
    shown = []
    if "VideoCapture" in code:
        camera = SimpleNamespace(read=iter([(True, person.image[..., ::-1]), (False, None)]).__next__)
        opencv = {
            "VideoCapture": lambda _: camera,
            "imshow": lambda _, image: shown.append(image),
            "waitKey": int,
        }
        monkeypatch.setitem(sys.modules, "cv2", SimpleNamespace(**opencv))
    names = {}
    exec(blocks("python.md", "python")[0] + code, names)
    (pose,) = names["result"].poses if "result" in names else names["poses"]
    assert pose["neck" if "neck" in pose else "nose"].score >= 0.3
    assert len(shown) == code.count("imshow")
    assert all(Path(name).stat().st_size for name in re.findall(r"\w+\.png", code))


@pytest.mark.parametrize("line", "".join(blocks("video.md", "sh")).splitlines())
def test_each_command_writes_times_and_an_overlay(line):
    assert run(shlex.split(line)[1:]) == 0
    output, overlay = (Path(re.search(rf"--{flag}=(\S+)", line)[1]) for flag in ("output", "overlay"))
    assert "time" in output.read_text()
    assert ("left_elbow_angle" in output.read_text()) == ("--angles" in line)
    assert (overlay / "clip.mp4").is_file()


def test_the_worked_example_plots_both_knees_over_time():
    plt = pytest.importorskip("matplotlib.pyplot")
    plt.close("all")
    (code,) = blocks("video.md", "python")
    assert run(shlex.split(blocks("video.md", "sh")[-1])[1:]) == 0
    exec(code, {})
    poses = [result.poses[0] for result in Predictor.load().stream("clip.mp4", smooth=True)]
    for line, knee in zip(plt.gca().lines, ("left_knee", "right_knee"), strict=True):
        assert list(line.get_xdata()) == pytest.approx([0, 0.1])
        angles = [pose.angles()[knee] or math.nan for pose in poses]
        assert list(line.get_ydata()) == pytest.approx(angles, abs=0.1, nan_ok=True)
    assert Path("knees.png").stat().st_size
    plt.close("all")
