"""An int8 model in LiteRT, which needs no TensorFlow."""

import os
import threading
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from dscnn_tf.backend import quiet
from dscnn_tf.errors import InputError
from dscnn_tf.geometry import Array
from dscnn_tf.spec import ModelSpec

FILE = "model.tflite"
_THREADS = 2


class Runtime:
    def __init__(self, folder: Path, _: ModelSpec) -> None:
        self._lock = threading.Lock()  # An interpreter has one set of buffers.
        try:
            with quiet():
                interpreter = Interpreter(str(folder / FILE), num_threads=min(_THREADS, os.cpu_count() or 1))
                interpreter.allocate_tensors()
        except ValueError as error:
            raise InputError(f"{folder / FILE}: missing or damaged. Export it again.") from error
        self._run = interpreter.get_signature_runner()

    def __call__(self, crops: Array) -> dict[str, Array]:
        with self._lock:
            found = [self._run(crop=crop[None]) for crop in crops]
        return {name: np.concatenate([one[name] for one in found]) for name in found[0]}
