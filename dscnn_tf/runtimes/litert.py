"""An int8 model in LiteRT, which needs no TensorFlow."""

import os
import threading
from collections.abc import Callable
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from dscnn_tf.backend import quiet
from dscnn_tf.errors import InputError
from dscnn_tf.geometry import Array
from dscnn_tf.spec import ModelSpec

FILE, DETECTOR_FILE = "model.tflite", "detector.tflite"
_THREADS = 2
_SHAPES = 8  # Two looks at wide and tall photos of the two usual proportions.
_Run = Callable[..., dict[str, Array]]


class Runtime:
    def __init__(self, folder: Path, _: ModelSpec) -> None:
        self._run, self._lock = _open(folder / FILE), threading.Lock()  # It has one set of buffers.

    def __call__(self, crops: Array) -> dict[str, Array]:
        with self._lock:
            found = [self._run(crop=crop[None]) for crop in crops]
        return {name: np.concatenate([one[name] for one in found]) for name in found[0]}


class DetectorRuntime:
    """An interpreter takes nearly as long to change its input's shape as to run, so each shape has one."""

    def __init__(self, folder: Path) -> None:
        self._path, self._lock = folder / DETECTOR_FILE, threading.Lock()
        self._spare, self._by_shape = [_open(self._path)], dict[tuple[int, ...], _Run]()

    def __call__(self, image: Array) -> Array:
        with self._lock:
            if len(self._by_shape) == _SHAPES and image.shape not in self._by_shape:
                self._spare.append(self._by_shape.pop(next(iter(self._by_shape))))  # The longest unused.
            run = self._by_shape.pop(image.shape, None) or (self._spare or [_open(self._path)]).pop()
            self._by_shape[image.shape] = run
            return run(image=image)["cells"]


def _open(path: Path) -> _Run:
    try:
        with quiet():
            interpreter = Interpreter(str(path), num_threads=min(_THREADS, os.cpu_count() or 1))
            interpreter.allocate_tensors()
    except ValueError as error:
        raise InputError(f"{path}: missing or damaged. Export it again.") from error
    return interpreter.get_signature_runner()
