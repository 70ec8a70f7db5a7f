"""A float model in ONNX Runtime, which needs no TensorFlow."""

import os
from pathlib import Path

from dscnn_tf.errors import InputError
from dscnn_tf.geometry import Array
from dscnn_tf.spec import ModelSpec

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # It reports to Microsoft unless told before it starts.

import onnxruntime

FILE, DETECTOR_FILE = "model.onnx", "detector.onnx"


class Runtime:
    def __init__(self, folder: Path, _: ModelSpec) -> None:
        self._session = _open(folder / FILE)
        self._names = [output.name for output in self._session.get_outputs()]

    def __call__(self, crops: Array) -> dict[str, Array]:
        return dict(zip(self._names, self._session.run(self._names, {"crop": crops}), strict=True))


class DetectorRuntime:
    def __init__(self, folder: Path) -> None:
        self._session = _open(folder / DETECTOR_FILE)

    def __call__(self, image: Array) -> Array:
        return self._session.run(["cells"], {"image": image})[0]


def _open(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # It logs each error that it then raises.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # Another network runs next.
    try:
        return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"], enable_fallback=False)
    except Exception as error:  # Its errors have no base class of their own.
        raise InputError(f"{path}: missing or damaged. Export it again.") from error
