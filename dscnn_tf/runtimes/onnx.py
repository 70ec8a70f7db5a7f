"""A float model in ONNX Runtime, which needs no TensorFlow."""

import os
from pathlib import Path

from dscnn_tf.errors import InputError
from dscnn_tf.geometry import Array
from dscnn_tf.spec import ModelSpec

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # It reports to Microsoft unless told before it starts.

import onnxruntime

FILE = "model.onnx"


class Runtime:
    def __init__(self, folder: Path, _: ModelSpec) -> None:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4  # It logs each error that it then raises.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # The detector runs next.
        try:
            self._session = onnxruntime.InferenceSession(
                folder / FILE, options, ["CPUExecutionProvider"], enable_fallback=False
            )
        except Exception as error:  # Its errors have no base class of their own.
            raise InputError(f"{folder / FILE}: missing or damaged. Export it again.") from error
        self._names = [output.name for output in self._session.get_outputs()]

    def __call__(self, crops: Array) -> dict[str, Array]:
        return dict(zip(self._names, self._session.run(self._names, {"crop": crops}), strict=True))
