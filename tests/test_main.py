"""What every command shares: a failure is one line."""

import errno
import io
import os
import sys

import pytest

from dscnn_tf.cli import main, predict


def failing(monkeypatch, error):
    def run(*_):
        raise error

    monkeypatch.setattr(predict, "run", run)


def test_a_librarys_own_error_for_a_full_disk_names_the_output(monkeypatch, capsys):
    failing(monkeypatch, RuntimeError(f"{{{{node SaveV2}}}}\n{os.strerror(errno.ENOSPC)}"))
    assert main.run(["predict", "--output=a.csv"]) == 1
    assert capsys.readouterr().err == f"dscnn: a.csv: {os.strerror(errno.ENOSPC)}.\n"


def test_a_missing_extra_is_named(monkeypatch, capsys):
    failing(monkeypatch, ModuleNotFoundError(name="tensorflow.python"))
    assert main.run(["predict"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert 'pip install ".[train]"' in line


@pytest.mark.parametrize("arguments", [["--version"], ["predict", "--help"]])
def test_a_full_standard_output_is_named(monkeypatch, capsys, arguments):
    class Full(io.StringIO):
        def write(self, _):
            raise OSError(errno.ENOSPC, "")

    monkeypatch.setattr(sys, "stdout", Full())
    assert main.run(arguments) == 1
    assert capsys.readouterr().err.startswith("dscnn: standard output: ")
