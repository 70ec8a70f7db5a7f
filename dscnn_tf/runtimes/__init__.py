"""Runtimes run an exported network, and do nothing else: crops in, named arrays out."""

import importlib
from pathlib import Path
from typing import Protocol

from dscnn_tf.errors import require
from dscnn_tf.geometry import Array
from dscnn_tf.spec import ModelSpec

FORMATS = ("savedmodel", "litert", "onnx")  # Each is a module here with a class `Runtime`.


class Runtime(Protocol):
    """Several threads may call one."""

    def __call__(self, crops: Array) -> dict[str, Array]:
        """From crops (N, H, W, 3): `logits`, `offsets`, `scores`, and `joints` in shares of the crop."""


def load_runtime(folder: Path, spec: ModelSpec) -> Runtime:
    """Imports only the library that this model needs."""
    require(spec.format in FORMATS, f"{folder}: has the unknown format `{spec.format}`. Upgrade dscnn-tf.")
    return importlib.import_module(f"{__name__}.{spec.format}").Runtime(folder, spec)
