"""Every code block of the manual runs, each in an empty folder, unless a reason is given here.

If a new block fails, give the file that it names a stand-in in `props.PROPS`, or add a reason to `NOT_RUN`.
A `dscnn` command that is not run must still have valid flags.
"""

import importlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import uvicorn
import yaml
from absl import flags

from dscnn_tf.cli import main
from tests import installs
from tests.labels import builders
from tests.manual import props
from tests.manual.pages import BLOCKS, ROOT, Block, parse

NOT_RUN = {  # A pattern that is sought in a command or a Python block, and the reason.
    r"^dscnn train|pipelines\.build_model": "It trains for long. Later commands get a sample run instead.",
    r"--detector_run": "It needs a trained detector. tests/test_several_subjects.py exports one.",
    r"(runs|models)/paper": "It needs the paper's network, trained for long.",
    r"tcp://scheduler|TF_CONFIG=": "It needs a cluster. tests/records and tests/training start their own.",
    r"^docker |:8501/": "It needs TensorFlow Serving.",
    r"^tensorboard ": "It is TensorBoard's own server.",
    r"^(pytest|\.ci/run)\b": "It is this suite.",
    r"--(mediapipe|yolo)=|build_yolo|-m venv|/bin/pip ": "It needs another project's environment.",
    r"127\.0\.0\.1:8000": "tests/serving/test_manual.py runs it against a server of its own.",
}
PYTHON_RUN_BY = {  # Pages whose every Python block another test runs, and checks the results of.
    "docs/python.md": "tests/manual/test_results.py",
    "docs/video.md": "tests/manual/test_results.py",
    "docs/export.md": "tests/export/test_onnx.py",
}
ADDED_FLAGS = {
    "--holdout=clip_001": "--holdout=clip_000003.jpg",
    "--holdout=last:300": "--holdout=last:2",
    r"^dscnn serve": "--port=0",
    r"benchmark_(video|first_pose).* -- ": "--detector=none",
}
_OUTPUTS = ("--output=", "--overlay=")


def excused(text):
    if any(re.search(pattern, text) for pattern in NOT_RUN):
        return True
    assert "://" not in re.sub(r"--allow_origin=\S+", "", text), f"A test must not reach out: {text}"
    return False


def inputs(words):
    """The words, and the flags' values, that may name a file to read."""
    values = (word.rpartition("=")[2] for word in words if not word.startswith(_OUTPUTS))
    return [name for value in values for name in value.split(",")]


def check_flags(name, *arguments):
    command, values = importlib.import_module(f"dscnn_tf.cli.{name}"), flags.FlagValues()
    command.define(values)
    props.provide(word.partition("=")[2] for word in arguments if word.startswith("--flagfile="))
    rest = values([name, *arguments], known_only=getattr(command, "TAKES", None) == "flags")[1:]
    assert hasattr(command, "TAKES") or not rest


def check_install(words):
    """Installing takes minutes, so it only has to name what there is."""
    for extras in re.findall(r"\.\[(.*)\]", " ".join(words)):
        assert set(extras.split(",")) <= set(installs.SETUP["options.extras_require"])


def run_command(words):
    text = shlex.join(words)
    if excused(text):
        return words[0] == "dscnn" and check_flags(*words[1:])
    if words[:2] == ["pip", "install"]:
        return check_install(words)
    outputs = [word.partition("=")[2] for word in words if word.startswith(_OUTPUTS)]
    if words[0] == "ffmpeg":
        *words, output = words
        props.provide(inputs(words))
        program = shutil.which("ffmpeg") or pytest.importorskip("imageio_ffmpeg").get_ffmpeg_exe()
        subprocess.run([program, *words[1:], output], stdin=subprocess.DEVNULL, check=True)
        outputs = [output]
    else:
        props.provide(inputs(words))
        arguments = words[1:] + [flag for pattern, flag in ADDED_FLAGS.items() if re.search(pattern, text)]
        if words[0] == "dscnn":
            assert main.run(arguments) == 0, text
        else:
            assert text.startswith("python -m pipelines."), f"No test runs `{text}`. See NOT_RUN."
            subprocess.run(
                [sys.executable, *arguments], env=os.environ | {"PYTHONPATH": str(ROOT)}, check=True
            )
    for output in map(Path, outputs):
        assert any(output.iterdir()) if output.is_dir() else output.stat().st_size, text


def run_shell(block):
    assert block.commands()
    for words in block.commands():
        run_command(words)


def run_python(block):
    code = compile(block.code, str(block), "exec")
    if block.page in PYTHON_RUN_BY:
        assert Path(block.page).name in (ROOT / PYTHON_RUN_BY[block.page]).read_text()
    elif not excused(block.code):
        props.provide(re.findall(r'(?<!save\()"([\w./]+)"', block.code))
        exec(code, {"joints": props.poses()})


def read_skeleton(block):
    """The manual's YAML is a `--skeleton` file."""
    joints, file = yaml.safe_load(block.code)["joints"], builders.write(Path("skeleton.yaml"), block.code)
    annotation = builders.annotation(keypoints=[value for n in range(len(joints)) for value in (5 + n, 9, 2)])
    labels = builders.coco(Path("labels.json"), [annotation], joints[::-1])
    assert builders.load(labels, skeleton=str(file)).skeleton.joints == tuple(joints)


def not_code(block):
    assert not re.search(r"^(\$ |dscnn |pip |python |import |from \S+ import )", block.code, re.MULTILINE)


LANGUAGES = {
    **dict.fromkeys(("sh", "bash", "console"), run_shell),
    **dict.fromkeys(("", "text", "mermaid"), not_code),
    "python": run_python,
    "json": lambda block: json.loads(block.code),
    "yaml": read_skeleton,
}


@pytest.mark.parametrize("block", BLOCKS, ids=str)
def test_each_block_runs(block, monkeypatch):
    monkeypatch.setattr(uvicorn.Server, "run", lambda *_: None)  # `dscnn serve` starts, and ends at once.
    assert block.language in LANGUAGES, f"No test reads `{block.language}`."
    LANGUAGES[block.language](block)


@pytest.mark.parametrize(
    "code",
    [
        "dscnn predict nowhere",
        "dscnn train --records=a --output=b --no_such_flag",
        'pip install ".[no_such_extra]"',
        "no-such-program",
    ],
)
def test_a_wrong_command_would_fail(code):
    with pytest.raises((AssertionError, flags.Error)):
        run_shell(Block("page", 1, "sh", code))


def test_blocks_are_found_in_lists_and_split_into_commands():
    (block,) = parse("page", "1. Run:\n\n   ```sh\n   a 'b c' && d \\\n     e  # f && g\n\n   h\n   ```\n")
    assert (str(block), block.commands()) == ("page:3", [["a", "b c"], ["d", "e"], ["h"]])
