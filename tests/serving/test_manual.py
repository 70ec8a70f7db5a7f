"""The examples of the manual that call `dscnn serve`, pointed at a test's own server."""

import json
import shutil
import subprocess
from dataclasses import replace

import PIL.Image
import pytest

from tests.manual.pages import BLOCKS
from tests.serving.servers import IMAGE

_USUAL = "127.0.0.1:8000"


@pytest.fixture
def manual(client, tmp_path, monkeypatch):
    (tmp_path / "frames").mkdir()
    for name in ("photo", "frames/0", "frames/1"):
        PIL.Image.fromarray(IMAGE).save(tmp_path / f"{name}.jpg")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    address = f"127.0.0.1:{client.base_url.port}"
    return [
        replace(block, code=block.code.replace(_USUAL, address)) for block in BLOCKS if _USUAL in block.code
    ]


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not on PATH")
def test_the_curl_commands(manual):
    commands = [words for block in manual if block.language != "python" for words in block.commands()]
    answers = [json.loads(subprocess.check_output(words)) for words in commands if words[0] == "curl"]
    assert {(each["source"], len(each["people"])) for each in answers} == {("upload", 1), ("photo.jpg", 1)}


def test_the_stream_example(manual, capsys):
    (code,) = (block.code for block in manual if block.language == "python")
    exec(code, {})
    assert capsys.readouterr().out == "0.0 [1]\n0.033333 [1]\n"
