import json

import pytest

from dscnn_tf import Predictor
from dscnn_tf.cli import label, main, predict
from tests.prediction.fakes import Detector, Model


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder, and returns the status, the objects printed, and standard error."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments, detector=None, model=None, name="predict"):
        def load(values):
            alone = values.detector == "none" or (model and model.spec.framing == "frame")
            finder = None if alone else detector or Detector()
            return Predictor(model or Model(), finder, joints=values.joints)

        for module in (predict, label):
            monkeypatch.setattr(module, "load_predictor", load)
        status = main.run([name, *arguments])
        printed = capsys.readouterr()
        lines = printed.out.splitlines()
        return status, list(map(json.loads, lines)) if name == "predict" else lines, printed.err

    return command
