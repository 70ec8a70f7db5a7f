"""Runtimes run an exported network, and do nothing else: pixels in, arrays out."""

import importlib
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Protocol

from dscnn_tf.errors import require
from dscnn_tf.geometry import Array
from dscnn_tf.spec import DetectorSpec, ModelSpec

FORMATS = ("savedmodel", "litert", "onnx")  # Each is a module here with a `Runtime` and a `DetectorRuntime`.


class Runtime(Protocol):
    """Several threads may call one."""

    def __call__(self, crops: Array) -> dict[str, Array]:
        """From crops (N, H, W, 3): `logits`, `offsets`, `scores`, and `joints` in shares of the crop."""


def load_runtime(folder: Path, spec: ModelSpec) -> Runtime:
    return _module(folder, spec.format).Runtime(folder, spec)


def load_detector_runtime(folder: Path, spec: DetectorSpec) -> Callable[[Array], Array]:
    """From an image (1, H, W, 3) to its cells (1, A, 5). Several threads may call it."""
    return _module(folder, spec.format).DetectorRuntime(folder)


def _module(folder: Path, form: str) -> ModuleType:
    """Imports only the library that this model needs."""
    require(form in FORMATS, f"{folder}: has the unknown format `{form}`. Upgrade dscnn-tf.")
    return importlib.import_module(f"{__name__}.{form}")
