"""The examples of docs/serving.md, pointed at a test's own server."""

import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import PIL.Image
import pytest

from tests.serving.servers import IMAGE


@pytest.fixture
def manual(client, tmp_path, monkeypatch):
    (tmp_path / "frames").mkdir()
    for name in ("photo", "frames/0", "frames/1"):
        PIL.Image.fromarray(IMAGE).save(tmp_path / f"{name}.jpg")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    text = (Path(__file__).parents[2] / "docs" / "serving.md").read_text(encoding="utf-8")
    own = text.partition("## TensorFlow Serving")[0]
    return own.replace("127.0.0.1:8000", f"127.0.0.1:{client.base_url.port}")


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not on PATH")
def test_the_curl_commands(manual):
    commands = re.findall(r"^curl .*", manual, re.MULTILINE)
    answers = [json.loads(subprocess.check_output(shlex.split(command))) for command in commands]
    assert [(each["source"], len(each["people"])) for each in answers] == [("upload", 1), ("photo.jpg", 1)]


def test_the_stream_example(manual, capsys):
    (code,) = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    exec(code, {})
    assert capsys.readouterr().out == "0.0 [1]\n0.033333 [1]\n"
